#include "cpu/kept.h"
#if WF_KEEPS_SELECTION
#define REAL_BYTES 4
#define POSITION_BYTES 4
#define SELECTOR selector_32
#include "cpu/vector/select/selector.h"
#endif
