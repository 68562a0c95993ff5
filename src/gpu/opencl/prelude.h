// Opens every OpenCL kernel.
#include "warpfold/dialect.h"

#if defined(WF_OPENCL_SETS_WARP) && WF_WARP_SIZE > 1
#define WF_OPENCL_WARP __attribute__((intel_reqd_sub_group_size(WF_WARP_SIZE)))
#else
#define WF_OPENCL_WARP
#endif

#define WF_KERNEL(threads, min_blocks) \
  __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) WF_OPENCL_WARP
#define WF_KERNEL_ARGUMENTS(type, name) const type name
#define WF_KERNEL_BUFFER(name, slot) , __global wf_u8 *name
