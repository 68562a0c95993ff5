// Compiled against our declarations of a vendor's API, and with THEIRS against the vendor's own
// headers. Both must give the same numbers, and the functions must have the same types.
#include <stddef.h>
#include <stdio.h>

#if defined(CHECK_CUDA) && defined(THEIRS)
#include <cuda.h>
#include <nvrtc.h>
#elif defined(CHECK_CUDA)
#include "gpu/cuda/types.h"
#elif defined(THEIRS)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_ext.h>
#else
#include "gpu/opencl/types.h"
#endif
#include "gpu/cuda/functions.h"
#include "gpu/opencl/functions.h"

#ifdef THEIRS
// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define SAME_TYPE(result, name, parameters) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
// NOLINTEND(bugprone-macro-parentheses)
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#ifdef CHECK_CUDA
WF_CUDA_FUNCTIONS(SAME_TYPE)
WF_NVRTC_FUNCTIONS(SAME_TYPE)
#else
WF_OPENCL_FUNCTIONS(SAME_TYPE)
WF_OPENCL_OPTIONAL_FUNCTIONS(SAME_TYPE)
#endif
#endif

#define SHOW(number) printf("%s = %lld\n", #number, (long long)(number));
#define SHOW_FIELD(type, field) SHOW(offsetof(type, field)) SHOW(sizeof((type){0}.field))

int main(void) {
  CONSTANTS // every enumerator of types.h, listed by the build
#ifdef CHECK_CUDA
      SHOW(sizeof(CUdevice)) SHOW(sizeof(CUdeviceptr)) SHOW(sizeof(CUmemPoolProps))
          SHOW_FIELD(CUmemPoolProps, allocType) SHOW_FIELD(CUmemPoolProps, location.type)
              SHOW_FIELD(CUmemPoolProps, location.id) SHOW(sizeof(CUlaunchAttribute))
                  SHOW_FIELD(CUlaunchAttribute, id) SHOW_FIELD(CUlaunchAttribute, value.clusterDim)
                      SHOW_FIELD(CUlaunchAttribute, value.programmaticStreamSerializationAllowed)
                          SHOW(sizeof(CUlaunchConfig)) SHOW_FIELD(CUlaunchConfig, gridDimX)
                              SHOW_FIELD(CUlaunchConfig, blockDimX)
                                  SHOW_FIELD(CUlaunchConfig, sharedMemBytes)
                                      SHOW_FIELD(CUlaunchConfig, hStream)
                                          SHOW_FIELD(CUlaunchConfig, attrs)
                                              SHOW_FIELD(CUlaunchConfig, numAttrs)
#else
      SHOW(sizeof(cl_int)) SHOW(sizeof(cl_uint)) SHOW(sizeof(cl_ulong))
          SHOW(sizeof(cl_context_properties))
#endif
                                                  return 0;
}
