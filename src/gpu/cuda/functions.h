// The functions of libcuda and NVRTC that the driver calls. All are in CUDA 12.0.
#ifndef WF_GPU_CUDA_FUNCTIONS_H
#define WF_GPU_CUDA_FUNCTIONS_H

// clang-format off
#define WF_CUDA_FUNCTIONS(X) \
  X(CUresult, cuInit, (unsigned)) \
  X(CUresult, cuDriverGetVersion, (int *)) \
  X(CUresult, cuGetErrorString, (CUresult, const char **)) \
  X(CUresult, cuDeviceGetCount, (int *)) \
  X(CUresult, cuDeviceGet, (CUdevice *, int)) \
  X(CUresult, cuDeviceGetName, (char *, int, CUdevice)) \
  X(CUresult, cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice)) \
  X(CUresult, cuDeviceTotalMem_v2, (size_t *, CUdevice)) \
  X(CUresult, cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice)) \
  X(CUresult, cuDevicePrimaryCtxRelease_v2, (CUdevice)) \
  X(CUresult, cuCtxGetCurrent, (CUcontext *)) \
  X(CUresult, cuCtxGetDevice, (CUdevice *)) \
  X(CUresult, cuCtxPushCurrent_v2, (CUcontext)) \
  X(CUresult, cuCtxPopCurrent_v2, (CUcontext *)) \
  X(CUresult, cuCtxSynchronize, (void)) \
  X(CUresult, cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode *)) \
  X(CUresult, cuModuleLoadData, (CUmodule *, const void *)) \
  X(CUresult, cuModuleUnload, (CUmodule)) \
  X(CUresult, cuModuleGetFunction, (CUfunction *, CUmodule, const char *)) \
  X(CUresult, cuFuncGetAttribute, (int *, CUfunction_attribute, CUfunction)) \
  X(CUresult, cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int)) \
  X(CUresult, cuOccupancyMaxActiveClusters, (int *, CUfunction, const CUlaunchConfig *)) \
  X(CUresult, cuLaunchKernelEx, (const CUlaunchConfig *, CUfunction, void **, void **)) \
  X(CUresult, cuStreamSynchronize, (CUstream)) \
  X(CUresult, cuMemAlloc_v2, (CUdeviceptr *, size_t)) \
  X(CUresult, cuMemFree_v2, (CUdeviceptr)) \
  X(CUresult, cuMemcpyHtoD_v2, (CUdeviceptr, const void *, size_t)) \
  X(CUresult, cuMemcpyDtoH_v2, (void *, CUdeviceptr, size_t)) \
  X(CUresult, cuMemPoolCreate, (CUmemoryPool *, const CUmemPoolProps *)) \
  X(CUresult, cuMemPoolDestroy, (CUmemoryPool)) \
  X(CUresult, cuMemPoolSetAttribute, (CUmemoryPool, CUmemPool_attribute, void *)) \
  X(CUresult, cuMemAllocFromPoolAsync, (CUdeviceptr *, size_t, CUmemoryPool, CUstream)) \
  X(CUresult, cuMemFreeAsync, (CUdeviceptr, CUstream))

#define WF_NVRTC_FUNCTIONS(X) \
  X(nvrtcResult, nvrtcVersion, (int *, int *)) \
  X(const char *, nvrtcGetErrorString, (nvrtcResult)) \
  X(nvrtcResult, nvrtcGetNumSupportedArchs, (int *)) \
  X(nvrtcResult, nvrtcGetSupportedArchs, (int *)) \
  X(nvrtcResult, nvrtcCreateProgram, \
    (nvrtcProgram *, const char *, const char *, int, const char *const *, const char *const *)) \
  X(nvrtcResult, nvrtcDestroyProgram, (nvrtcProgram *)) \
  X(nvrtcResult, nvrtcCompileProgram, (nvrtcProgram, int, const char *const *)) \
  X(nvrtcResult, nvrtcGetProgramLogSize, (nvrtcProgram, size_t *)) \
  X(nvrtcResult, nvrtcGetProgramLog, (nvrtcProgram, char *)) \
  X(nvrtcResult, nvrtcGetCUBINSize, (nvrtcProgram, size_t *)) \
  X(nvrtcResult, nvrtcGetCUBIN, (nvrtcProgram, char *)) \
  X(nvrtcResult, nvrtcGetPTXSize, (nvrtcProgram, size_t *)) \
  X(nvrtcResult, nvrtcGetPTX, (nvrtcProgram, char *))
// clang-format on

#endif
