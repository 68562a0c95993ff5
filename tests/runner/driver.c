// The device "runner": the text that CUDA would get, compiled as C and run on fibers. Its settings
// are listed in docs/backends.md.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/shared_object.h"
#include "gpu/cuda/nvrtc.h"
#include "gpu/drivers.h"
#include "gpu/loaded.h"
#include "runner.h"

typedef struct {
  wf_gpu_traits traits;
  wf_loaded kernels;
  atomic_uint calls;
} runner_device;

typedef struct {
  void *library;
  void (*entry)(const void *arguments, void *const *buffers);
  const struct { uint32_t threads, argument_bytes, buffers; } * signature;
} runner_kernel;

static int setting(const char *name, int otherwise) {
  const char *value = getenv(name);
  return value && *value ? (int)strtol(value, NULL, 10) : otherwise;
}

static int count(void) { return 1; }

static wf_status open_device(int ordinal, void *native, void *native_device, void **self) {
  if (ordinal != 0) return wf_fail(WF_UNAVAILABLE, "there is no runner:%d, only runner:0", ordinal);
  runner_device *device = calloc(1, sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "out of memory opening the runner");
  int architecture = setting("WARPFOLD_RUNNER_SM", 90), warp = setting("WARPFOLD_RUNNER_WARP", 32);
  device->traits = (wf_gpu_traits){
      .processors = setting("WARPFOLD_RUNNER_PROCESSORS", 132),
      .resident_threads = 2048,
      .max_threads = setting("WARPFOLD_RUNNER_THREADS", 1024),
      .shared_bytes = setting("WARPFOLD_RUNNER_SHARED", 48 << 10),
      .warp_size = warp,
      .max_cluster = setting("WARPFOLD_RUNNER_CLUSTER", architecture >= 90 ? 16 : 1),
      .max_argument_bytes = 4096 - WF_GPU_MAX_BUFFERS * sizeof(void *),
      .max_blocks = setting("WARPFOLD_RUNNER_BLOCKS", INT32_MAX),
      .has_f64 = setting("WARPFOLD_RUNNER_F64", 1),
      .has_redux = architecture >= 80 && warp > 1,
      .has_async_copy = architecture >= 80,
      .has_dependent_launch = architecture >= 90,
      .may_truncate = setting("WARPFOLD_RUNNER_TRUNCATES", 0),
  };
  *self = device;
  return WF_OK;
}

static void close_device(void *self) {
  wf_loaded_clear(&((runner_device *)self)->kernels);
  free(self);
}

static void describe(const void *self, wf_device_info *info, wf_gpu_traits *traits) {
  *traits = ((const runner_device *)self)->traits;
  *info = (wf_device_info){
      .size = sizeof *info,
      .name = "runner:0",
      .description = "GPU kernel source on host fibers",
      .caveat = "a test tool, and slow",
      .memory_bytes = (uint64_t)1 << 30,
      .processors = traits->processors,
      .has_f64 = traits->has_f64,
  };
}

static wf_status compile_with_nvrtc(const char *source) {
  wf_text image = {0};
  wf_status status = wf_nvrtc_build(source, setting("WARPFOLD_RUNNER_SM", 90), 13, &image);
  wf_text_free(&image);
  return status;
}

static wf_status compile_as_c(const char *source, void **library) {
  const char *level = getenv("WARPFOLD_RUNNER_OPTIMISE");
  const char *const options[] = {"-std=gnu11",
                                 level ? level : "-O0",
                                 "-pipe",
                                 "-DWF_HOST_RUNNER",
                                 "-I",
                                 RUNNER_FOLDER,
                                 "-ffp-contract=off",
                                 "-fno-strict-aliasing",
                                 "-Werror=implicit-function-declaration",
                                 "-Werror=incompatible-pointer-types",
                                 "-Werror=int-conversion",
                                 "-Werror=return-type",
                                 "-Wno-psabi",
                                 "-lm",
#ifdef RUNNER_SANITIZERS
                                 "-g1",
                                 "-fsanitize=" RUNNER_SANITIZERS,
                                 "-fno-sanitize-recover=all",
#endif
#ifdef __APPLE__
                                 "-Wl,-undefined,dynamic_lookup",
#endif
                                 NULL};
  wf_text text = {0};
  wf_text_print(&text, "%s\n#line 1 \"%s\"\n", source, RUNNER_FOLDER "/entry.h");
  wf_status status = wf_file_read_path(RUNNER_FOLDER "/entry.h", &text)
                         ? wf_shared_object_load(RUNNER_COMPILER, options, text.chars, library)
                         : wf_fail(WF_OUT_OF_MEMORY, "no memory, or no file, to read %s",
                                   RUNNER_FOLDER "/entry.h");
  wf_text_free(&text);
  return status;
}

static void unload(void *handle) {
  dlclose(((runner_kernel *)handle)->library);
  free(handle);
}

static wf_status compile(void *self, const char *source, wf_gpu_kernel *kernel) {
  if (setting("WARPFOLD_RUNNER_NVRTC", 0)) WF_TRY(compile_with_nvrtc(source));
  void *library = NULL;
  WF_TRY(compile_as_c(source, &library));
  runner_kernel *loaded = malloc(sizeof *loaded);
  if (!loaded) {
    dlclose(library); // NOLINT(clang-analyzer-core.NonNullParamChecker): set on success
    return wf_fail(WF_OUT_OF_MEMORY, "out of memory loading a kernel");
  }
  *loaded = (runner_kernel){library, dlsym(library, "wf_runner_entry"),
                            dlsym(library, "wf_runner_signature")};
  *kernel = (wf_gpu_kernel){loaded, (int)loaded->signature->threads};
  return wf_loaded_add(&((runner_device *)self)->kernels, loaded, unload);
}

static bool fits_cluster(void *self, wf_gpu_kernel kernel, uint32_t threads, uint32_t cluster) {
  return (int)cluster <= setting("WARPFOLD_RUNNER_CLUSTER_FITS", 16);
}

static void run_thread(void *argument) {
  const wf_gpu_dispatch *dispatch = argument;
  ((const runner_kernel *)dispatch->kernel.handle)->entry(dispatch->arguments, dispatch->buffers);
}

// What a real driver would refuse, or worse, not.
static const char *misfit(runner_device *device, const wf_gpu_dispatch *dispatch) {
  const runner_kernel *kernel = dispatch->kernel.handle;
  const wf_gpu_traits *traits = &device->traits;
  if (dispatch->threads != kernel->signature->threads) return "the block size is not WF_THREADS";
  if (dispatch->argument_bytes != kernel->signature->argument_bytes)
    return "the arguments' size is not the kernel's";
  if (dispatch->buffer_count != (int)kernel->signature->buffers)
    return "the number of buffers is not the kernel's";
  if ((int)dispatch->threads > traits->max_threads || dispatch->blocks > traits->max_blocks ||
      (int)dispatch->cluster > traits->max_cluster ||
      (int)dispatch->argument_bytes > traits->max_argument_bytes ||
      !fits_cluster(device, dispatch->kernel, dispatch->threads, dispatch->cluster))
    return "the launch is past the device's limits";
  return NULL;
}

static wf_status launch_all(void *self, const wf_gpu_dispatch *dispatches, int count,
                            const wf_launch *launch) {
  runner_device *device = self;
  bool reversed = setting("WARPFOLD_RUNNER_REVERSED", (int)(device->calls++ % 2));
  for (const wf_gpu_dispatch *d = dispatches; d < dispatches + count; d++) {
    wf_runner_grid grid = {d->blocks,
                           d->threads,
                           d->cluster,
                           (size_t)device->traits.shared_bytes,
                           .reversed = reversed,
                           .truncates = device->traits.may_truncate};
    const char *fault = misfit(device, d);
    if (!fault) fault = wf_runner_run(&grid, run_thread, (void *)d);
    if (fault)
      return wf_fail(WF_DEVICE_FAULT, "pass %d of the runner: %s", (int)(d - dispatches), fault);
  }
  return WF_OK;
}

// Of the exact size, so that AddressSanitizer sees an overrun by one byte.
static wf_status allocate(void *self, size_t bytes, void **data) {
  if (bytes > (size_t)1 << 36 || posix_memalign(data, 256, bytes ? bytes : 1) != 0)
    return wf_fail(WF_OUT_OF_MEMORY, "the runner cannot allocate %zu bytes", bytes);
  return WF_OK;
}

static void release(void *self, void *data) { free(data); }

static wf_status borrow(void *self, size_t bytes, const wf_launch *launch, void **data) {
  WF_TRY(allocate(self, bytes, data));
  memset(*data, 0xff, bytes);
  return WF_OK;
}

static void give_back(void *self, void *data, const wf_launch *launch) { free(data); }

static wf_status write_bytes(void *self, void *data, uint64_t offset, const void *from,
                             size_t bytes) {
  memcpy((char *)data + offset, from, bytes);
  return WF_OK;
}

static wf_status read_bytes(void *self, void *data, uint64_t offset, void *to, size_t bytes) {
  memcpy(to, (char *)data + offset, bytes);
  return WF_OK;
}

static wf_status wait_for(void *self, void *stream) { return WF_OK; }

static const wf_memory memory = {
    .has_addresses = true,
    .allocate = allocate,
    .free = release,
    .borrow = borrow,
    .give_back = give_back,
    .write = write_bytes,
    .read = read_bytes,
    .wait = wait_for,
};

static const wf_gpu_driver runner_driver = {
    .name = "runner",
    .memory = &memory,
    .prelude = "gpu/cuda/prelude.h",
    .count = count,
    .open = open_device,
    .close = close_device,
    .describe = describe,
    .compile = compile,
    .fits_cluster = fits_cluster,
    .launch = launch_all,
};

const wf_gpu_driver *const wf_gpu_drivers[] = {WF_GPU_DRIVERS & runner_driver, NULL};
