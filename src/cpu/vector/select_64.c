#include "cpu/kept.h"
#if WF_CPU_KEEPS_WIDE_SELECTION
#define REAL_BYTES 8
#define POSITION_BYTES 8
#define SELECTOR selector_64
#include "cpu/vector/select/selector.h"
#endif
