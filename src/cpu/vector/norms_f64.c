#include "cpu/kept.h"
#if WF_CPU_KEEPS_NORMS && WF_KEEPS_F64
#define REAL_BYTES 8
#include "cpu/vector/real_norms.h"
#endif
