#define REAL_BYTES 4
#define POSITION_BYTES 8
#define SELECTOR selector_32_long
#include "cpu/vector/select/selector.h"
