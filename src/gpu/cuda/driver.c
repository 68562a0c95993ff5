// The CUDA driver's table: kernels are loaded and launched here.
#include "base/error.h"
#include "gpu/cuda/device.h"
#include "gpu/cuda/nvrtc.h"
#include "gpu/drivers.h"

enum { PORTABLE_CLUSTER = 8 };

static void describe(const void *self, wf_device_info *info, wf_gpu_traits *traits) {
  const wf_cuda_device *device = self;
  *info = device->info;
  *traits = device->traits;
}

static void unload_module(void *module) { wf_cuda.cuModuleUnload(module); }

static CUresult find_entry(const wf_cuda_device *device, CUmodule module, wf_gpu_kernel *kernel) {
  CUfunction function = NULL;
  CUresult result = wf_cuda.cuModuleGetFunction(&function, module, "wf_main");
  if (result == CUDA_SUCCESS)
    result = wf_cuda.cuFuncGetAttribute(&kernel->max_threads,
                                        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
  if (result == CUDA_SUCCESS && device->traits.max_cluster > PORTABLE_CLUSTER)
    result = wf_cuda.cuFuncSetAttribute(function,
                                        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  kernel->handle = function;
  return result;
}

static wf_status load(wf_cuda_device *device, const char *image, wf_gpu_kernel *kernel) {
  wf_cuda_scope scope;
  WF_TRY(wf_cuda_enter_relaxed(device, &scope));
  CUmodule module = NULL;
  wf_status recorded = WF_OK;
  CUresult result = wf_cuda.cuModuleLoadData(&module, image);
  if (result == CUDA_SUCCESS) {
    result = find_entry(device, module, kernel);
    if (result == CUDA_SUCCESS)
      recorded = wf_loaded_add(&device->modules, module, unload_module);
    else
      unload_module(module);
  }
  WF_TRY(wf_cuda_leave(&scope, result, "loading a kernel"));
  return recorded;
}

static wf_status compile(void *self, const char *source, wf_gpu_kernel *kernel) {
  wf_cuda_device *device = self;
  wf_text image = {0};
  wf_status status = wf_nvrtc_build(source, device->architecture, device->driver_major, &image);
  if (status == WF_OK) status = load(device, image.chars, kernel);
  wf_text_free(&image);
  return status;
}

static CUlaunchConfig configure(const wf_gpu_dispatch *dispatch, CUlaunchAttribute attributes[2]) {
  CUlaunchConfig config = {dispatch->blocks, 1, 1, dispatch->threads, 1, 1, .attrs = attributes};
  if (dispatch->cluster > 1)
    attributes[config.numAttrs++] = (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                                        {.clusterDim = {dispatch->cluster, 1, 1}}};
  if (dispatch->overlaps)
    attributes[config.numAttrs++] =
        (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                            {.programmaticStreamSerializationAllowed = 1}};
  return config;
}

static bool fits_cluster(void *self, wf_gpu_kernel kernel, uint32_t threads, uint32_t cluster) {
  if (cluster <= 1) return true;
  wf_gpu_dispatch dispatch = {.blocks = cluster, .threads = threads, .cluster = cluster};
  CUlaunchAttribute attributes[2];
  CUlaunchConfig config = configure(&dispatch, attributes);
  wf_cuda_scope scope;
  if (wf_cuda_enter_relaxed(self, &scope) != WF_OK) return false;
  int resident = 0;
  CUresult result = wf_cuda.cuOccupancyMaxActiveClusters(&resident, kernel.handle, &config);
  wf_cuda_leave(&scope, CUDA_SUCCESS, "asking for occupancy");
  return result == CUDA_SUCCESS && resident > 0;
}

static CUresult launch_one(const wf_gpu_dispatch *dispatch, CUstream stream) {
  void *parameters[1 + WF_GPU_MAX_BUFFERS];
  parameters[0] = (void *)dispatch->arguments;
  for (int i = 0; i < dispatch->buffer_count; i++)
    parameters[1 + i] = (void *)&dispatch->buffers[i];
  CUlaunchAttribute attributes[2];
  CUlaunchConfig config = configure(dispatch, attributes);
  config.hStream = stream;
  return wf_cuda.cuLaunchKernelEx(&config, dispatch->kernel.handle, parameters, NULL);
}

static wf_status launch_all(void *self, const wf_gpu_dispatch *dispatches, int count,
                            const wf_launch *launch) {
  wf_cuda_scope scope;
  WF_TRY(wf_cuda_enter(self, &scope));
  CUresult result = CUDA_SUCCESS;
  for (int i = 0; i < count && result == CUDA_SUCCESS; i++)
    result = launch_one(&dispatches[i], launch->stream);
  return wf_cuda_leave(&scope, result, "launching a kernel");
}

const wf_gpu_driver wf_cuda_driver = {
    .name = "cuda",
    .prelude = "gpu/cuda/prelude.h",
    .memory = &wf_cuda_memory,
    .count = wf_cuda_count,
    .open = wf_cuda_open,
    .close = wf_cuda_close,
    .describe = describe,
    .compile = compile,
    .fits_cluster = fits_cluster,
    .launch = launch_all,
};
