#include "cpu/kept.h"
#if WF_CPU_KEEPS_NORMS && WF_KEEPS_F32
#define REAL_BYTES 4
#include "cpu/vector/real_norms.h"
#endif
