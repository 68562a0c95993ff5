#include "cpu/kept.h"
#if WF_CPU_KEEPS_GRADIENTS && WF_KEEPS_F64
#define REAL_BYTES 8
#include "cpu/vector/real_gradients.h"
#endif
