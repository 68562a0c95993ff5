#include "cpu/kept.h"
#if WF_CPU_KEEPS_EXACT_SOFTMAXES && WF_KEEPS_F32
#define REAL_BYTES 4
#define BUILDER WF_ISA_NAME(exact_logsumexp_f32)
#include "cpu/exact/vector/logsumexp_kernel.h"
#endif
