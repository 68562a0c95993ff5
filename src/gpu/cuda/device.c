// Loads libcuda, describes its devices and makes their contexts current.
#include "gpu/cuda/device.h"

#include <stdio.h>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/vendor_files.h"
#include "gpu/cuda/nvrtc.h"

enum { MAX_PARAMETER_BYTES = 4096, FIRST_VERSION_TO_CAPTURE_OVERLAP = 12030 };

wf_cuda_api wf_cuda;

static const char *explain(CUresult result) {
  const char *words = NULL;
  return wf_cuda.cuGetErrorString(result, &words) == CUDA_SUCCESS ? words : "unknown error";
}

wf_status wf_cuda_check(CUresult result, const char *doing) {
  wf_status status = WF_DEVICE_FAULT;
  switch (result) {
  case CUDA_SUCCESS: return WF_OK;
  case CUDA_ERROR_OUT_OF_MEMORY: status = WF_OUT_OF_MEMORY; break;
  case CUDA_ERROR_INVALID_CONTEXT:
  case CUDA_ERROR_INVALID_HANDLE: status = WF_INVALID; break;
  case CUDA_ERROR_DEVICE_UNAVAILABLE: status = WF_UNAVAILABLE; break;
  case CUDA_ERROR_NOT_INITIALIZED:
    return wf_fail(WF_UNAVAILABLE, "CUDA is not initialised: it cannot be used after a fork");
  }
  return wf_fail(status, "CUDA failed %s: %s (error %d)", doing, explain(result), (int)result);
}

static char load_failure[320];

static void load_library(void) {
  static const char *const names[] = {WF_CUDA_FUNCTIONS(WF_FUNCTION_NAME) NULL};
  void *library = wf_library_open(WF_CUDA_FILE);
  const char *missing = library ? wf_library_bind(library, names, &wf_cuda) : NULL;
  if (!library)
    snprintf(load_failure, sizeof load_failure,
             "the NVIDIA driver is missing, or does not load (%s)", wf_library_error());
  else if (missing)
    snprintf(load_failure, sizeof load_failure,
             "the NVIDIA driver lacks %s: one for CUDA 12.0 or later is needed", missing);
}

// Gives NULL, or why CUDA cannot be used.
static const char *start(int *count) {
  static wf_once once = WF_ONCE_INIT;
  wf_call_once(&once, load_library);
  if (load_failure[0]) return load_failure;
  CUresult result = wf_cuda.cuInit(0);
  if (result == CUDA_SUCCESS) result = wf_cuda.cuDeviceGetCount(count);
  return result == CUDA_SUCCESS ? NULL : explain(result);
}

int wf_cuda_count(void) {
  int count = 0;
  return start(&count) ? 0 : count;
}

static wf_status acquire_context(wf_cuda_device *device) {
  CUresult result = CUDA_SUCCESS;
  CUcontext context = NULL;
  wf_lock(&device->lock);
  if (!device->context) result = wf_cuda.cuDevicePrimaryCtxRetain(&context, device->id);
  if (result == CUDA_SUCCESS && context) device->context = context;
  wf_unlock(&device->lock);
  return wf_cuda_check(result, "starting the device's context");
}

wf_status wf_cuda_enter(wf_cuda_device *device, wf_cuda_scope *scope) {
  *scope = (wf_cuda_scope){.mode = CU_STREAM_CAPTURE_MODE_RELAXED};
  if (!device->context) WF_TRY(acquire_context(device));
  CUcontext current = NULL;
  CUresult result = wf_cuda.cuCtxGetCurrent(&current);
  if (result == CUDA_SUCCESS && current != device->context) {
    result = wf_cuda.cuCtxPushCurrent_v2(device->context);
    scope->pushed = result == CUDA_SUCCESS;
  }
  return wf_cuda_check(result, "making the context current");
}

wf_status wf_cuda_enter_relaxed(wf_cuda_device *device, wf_cuda_scope *scope) {
  WF_TRY(wf_cuda_enter(device, scope));
  CUresult result = wf_cuda.cuThreadExchangeStreamCaptureMode(&scope->mode);
  scope->relaxed = result == CUDA_SUCCESS;
  return scope->relaxed ? WF_OK : wf_cuda_leave(scope, result, "relaxing the capture mode");
}

wf_status wf_cuda_leave(wf_cuda_scope *scope, CUresult result, const char *doing) {
  CUcontext popped;
  if (scope->relaxed) wf_cuda.cuThreadExchangeStreamCaptureMode(&scope->mode);
  if (scope->pushed) wf_cuda.cuCtxPopCurrent_v2(&popped);
  return wf_cuda_check(result, doing);
}

// Keeps the first failure in `result`.
static int attribute(const wf_cuda_device *device, CUdevice_attribute which, CUresult *result) {
  int value = 0;
  if (*result == CUDA_SUCCESS) *result = wf_cuda.cuDeviceGetAttribute(&value, which, device->id);
  return value;
}

static CUresult survey(wf_cuda_device *device) {
  char name[64] = "";
  size_t memory = 0;
  int version = 0;
  CUresult result = wf_cuda.cuDeviceGetName(name, sizeof name - 1, device->id);
  if (result == CUDA_SUCCESS) result = wf_cuda.cuDeviceTotalMem_v2(&memory, device->id);
  if (result == CUDA_SUCCESS) result = wf_cuda.cuDriverGetVersion(&version);
  int major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
  int minor = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
  device->architecture = major * 10 + minor;
  device->driver_major = version / 1000;
  device->has_pools = attribute(device, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &result);

  wf_gpu_traits *traits = &device->traits;
  *traits = (wf_gpu_traits){
      .warp_size = 32,
      .max_argument_bytes = MAX_PARAMETER_BYTES - WF_GPU_MAX_BUFFERS * sizeof(void *),
      .has_f64 = true,
      .has_redux = major >= 8,
      .has_async_copy = major >= 8,
      .has_dependent_launch = major >= 9 && version >= FIRST_VERSION_TO_CAPTURE_OVERLAP,
  };
  traits->processors = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
  traits->resident_threads =
      attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &result);
  traits->max_threads = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &result);
  traits->shared_bytes =
      attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, &result);
  traits->max_blocks = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &result);
  // Eight blocks are portable. The data-centre chips take 16, if fits_cluster agrees.
  bool has_clusters = attribute(device, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, &result);
  traits->max_cluster = !has_clusters ? 1 : major == 9 || major == 10 ? 16 : 8;

  wf_device_info *info = &device->info;
  *info = (wf_device_info){.size = sizeof *info,
                           .memory_bytes = memory,
                           .processors = traits->processors,
                           .has_f64 = true};
  const char *trouble = wf_disk_cache_trouble();
  snprintf(info->name, sizeof info->name, "cuda:%d", device->id);
  snprintf(info->description, sizeof info->description, "%s, sm_%d, CUDA %d.%d%s%s", name,
           device->architecture, version / 1000, version % 1000 / 10, trouble ? "; " : "",
           trouble ? trouble : "");
  char compiler[WF_PATH_BYTES];
  if (!wf_nvrtc_find(device->architecture, device->driver_major, compiler))
    snprintf(info->caveat, sizeof info->caveat,
             "NVRTC was not found, so only cached kernels can run");
  return result;
}

static wf_status identify(wf_cuda_device *device, int ordinal) {
  if (!device->is_wrapped)
    return wf_cuda_check(wf_cuda.cuDeviceGet(&device->id, ordinal), "finding the device");
  wf_cuda_scope scope;
  WF_TRY(wf_cuda_enter(device, &scope));
  return wf_cuda_leave(&scope, wf_cuda.cuCtxGetDevice(&device->id), "finding the context's device");
}

wf_status wf_cuda_open(int ordinal, void *native, void *native_device, void **self) {
  int count = 0;
  const char *obstacle = start(&count);
  if (obstacle) return wf_fail(WF_UNAVAILABLE, "CUDA is not available: %s", obstacle);
  if (!native && (ordinal < 0 || ordinal >= count))
    return wf_fail(WF_UNAVAILABLE, "there is no cuda:%d: this machine has %d CUDA device%s",
                   ordinal, count, count == 1 ? "" : "s");
  wf_cuda_device *device = wf_calloc(1, sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "out of memory opening a CUDA device");
  device->is_wrapped = native != NULL;
  device->context = (CUcontext)native;
  wf_status status = identify(device, ordinal);
  if (status == WF_OK) status = wf_cuda_check(survey(device), "describing the device");
  if (status != WF_OK) {
    wf_free(device);
    return status;
  }
  wf_mutex_init(&device->lock);
  *self = device;
  return WF_OK;
}

void wf_cuda_close(void *self) {
  wf_cuda_device *device = self;
  if (device->context) {
    wf_cuda_scope scope;
    bool entered = wf_cuda_enter_relaxed(device, &scope) == WF_OK;
    // Enqueued kernels still need their code.
    if (entered && device->modules.first) wf_cuda.cuCtxSynchronize();
    wf_loaded_clear(&device->modules);
    if (device->pool) wf_cuda.cuMemPoolDestroy(device->pool);
    if (entered) wf_cuda_leave(&scope, CUDA_SUCCESS, "closing the device");
    if (!device->is_wrapped) wf_cuda.cuDevicePrimaryCtxRelease_v2(device->id);
  }
  wf_mutex_destroy(&device->lock);
  wf_free(device);
}
