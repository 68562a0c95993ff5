#include "cpu/kept.h"
#if WF_CPU_KEEPS_GRADIENTS && WF_KEEPS_F32
#define REAL_BYTES 4
#include "cpu/vector/real_gradients.h"
#endif
