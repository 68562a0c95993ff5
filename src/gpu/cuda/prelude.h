// Opens every CUDA kernel. The host runner compiles the same text as C.
#include "warpfold/dialect.h"

#ifdef WF_DIALECT_CUDA
#define WF_KERNEL(threads, min_blocks) extern "C" __global__ __launch_bounds__(threads, min_blocks)
#else
#define WF_KERNEL(threads, min_blocks) static
#endif

// Indexing into a grid constant needs no private copy of the whole struct.
#if WF_SM >= 700
#define WF_KERNEL_ARGUMENTS(type, name) const __grid_constant__ type name
#else
#define WF_KERNEL_ARGUMENTS(type, name) const type name
#endif

#define WF_KERNEL_BUFFER(name, slot) , wf_u8 *name
