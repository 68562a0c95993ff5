#include "cuda_stand_in.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/functions.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define DECLARE(result, name, parameters) \
  __attribute__((visibility("default"))) result name parameters;
WF_CUDA_FUNCTIONS(DECLARE)

cuda_stand_in_state cuda_stand_in = {
    .architecture = 90, .version = 13000, .calls_until_failure = -1};
static cuda_stand_in_state *const state = &cuda_stand_in;
static char primary_context;

static void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "CUDA stand-in: %s\n", what);
  abort();
}

static CUresult outcome(void) {
  bool fails = state->calls_until_failure >= 0 && state->calls_until_failure-- == 0;
  return fails ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

static CUresult in_context(void) {
  require(state->stack[state->depth], "no context is current");
  return outcome();
}

static CUresult unsafe_in_capture(void) {
  require(!state->is_capturing || state->capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED,
          "a call has aborted a graph capture");
  return in_context();
}

// Sets `handle`, which points to a pointer or a CUdeviceptr.
static CUresult make(void *handle, size_t bytes) {
  CUresult result = unsafe_in_capture();
  if (result != CUDA_SUCCESS) return result;
  void *memory = malloc(bytes);
  memcpy(handle, &memory, sizeof memory);
  state->live_objects++;
  return CUDA_SUCCESS;
}

static CUresult destroy(void *handle) {
  free(handle);
  state->live_objects--;
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's addresses are integers
static void *pointer_to(CUdeviceptr address) { return (void *)(uintptr_t)address; }

CUresult cuInit(unsigned flags) { return outcome(); }
CUresult cuDriverGetVersion(int *version) { return *version = state->version, outcome(); }
CUresult cuGetErrorString(CUresult result, const char **words) {
  return *words = "planted", CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int *count) { return *count = 1, outcome(); }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return *device = ordinal, outcome(); }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  return snprintf(name, (size_t)size, "Stand-in"), outcome();
}
CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) { return *bytes = 1 << 30, outcome(); }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
  switch (which) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = 1024; break;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *value = INT32_MAX; break;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; break;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = 2048; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = state->architecture / 10; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = state->architecture % 10; break;
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *value = state->architecture >= 80; break;
  case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *value = state->architecture >= 90; break;
  }
  return outcome();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  CUresult result = outcome();
  if (result == CUDA_SUCCESS) *context = (CUcontext)&primary_context, state->live_objects++;
  return result;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) { return destroy(NULL); }
CUresult cuCtxGetCurrent(CUcontext *context) {
  return *context = state->stack[state->depth], outcome();
}
CUresult cuCtxGetDevice(CUdevice *device) { return *device = 0, in_context(); }
CUresult cuCtxSynchronize(void) { return in_context(); }

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  CUresult result = outcome();
  if (result == CUDA_SUCCESS) state->stack[++state->depth] = context, state->pushes++;
  return result;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  require(state->depth > 0, "the caller's context is popped");
  *context = state->stack[state->depth--];
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  CUresult result = *mode == CU_STREAM_CAPTURE_MODE_RELAXED ? outcome() : CUDA_SUCCESS;
  if (result != CUDA_SUCCESS) return result;
  int earlier = state->capture_mode;
  state->capture_mode = (int)*mode;
  *mode = (CUstreamCaptureMode)earlier;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  state->loaded_ptx = memcmp(image, "\177ELF", 4) != 0;
  require(!state->loaded_ptx || strstr(image, ".entry wf_main"),
          "the image is no cubin and no PTX");
  return make(module, 1);
}

CUresult cuModuleUnload(CUmodule module) { return destroy(module); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  *function = (CUfunction)module;
  return unsafe_in_capture();
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute which, CUfunction function) {
  return *value = 1024, in_context();
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  state->allows_large_clusters =
      which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && value;
  return in_context();
}

static void note_attributes(const CUlaunchConfig *config) {
  state->launched.cluster = 1;
  state->launched.overlaps = false;
  for (const CUlaunchAttribute *a = config->attrs; a < config->attrs + config->numAttrs; a++)
    if (a->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      state->launched.cluster =
          a->value.clusterDim.x * a->value.clusterDim.y * a->value.clusterDim.z;
    else
      state->launched.overlaps = a->value.programmaticStreamSerializationAllowed;
  require(config->gridDimX % state->launched.cluster == 0, "the grid is not of whole clusters");
}

CUresult cuOccupancyMaxActiveClusters(int *count, CUfunction function,
                                      const CUlaunchConfig *config) {
  note_attributes(config);
  *count = state->launched.cluster <= (state->allows_large_clusters ? 16u : 8u);
  return in_context();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
  note_attributes(config);
  state->launched.stream = config->hStream;
  state->launched.second_buffer = *(void **)parameters[2];
  return in_context();
}

CUresult cuStreamSynchronize(CUstream stream) {
  require(!state->is_capturing, "a captured stream is synchronised");
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) { return make(address, bytes); }
CUresult cuMemFree_v2(CUdeviceptr address) { return destroy(pointer_to(address)); }
CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  return memcpy(pointer_to(to), from, bytes), in_context();
}
CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  return memcpy(to, pointer_to(from), bytes), in_context();
}
CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties) {
  return make(pool, 1);
}
CUresult cuMemPoolDestroy(CUmemoryPool pool) { return destroy(pool); }
CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute which, void *value) {
  return outcome();
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                 CUstream stream) {
  return make(address, bytes);
}
CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return destroy(pointer_to(address));
}
