#include "cpu/kept.h"
#if WF_CPU_KEEPS_SUMS && WF_KEEPS_F32
#define REAL_BYTES 4
#include "cpu/vector/real_sums.h"
#endif
