// The Metal driver's table: pipelines are built and encoded here. The system keeps its own disk
// cache of compiled shaders.
#include "base/error.h"
#include "gpu/drivers.h"
#include "gpu/metal/device.h"

enum { ARGUMENTS_INDEX = 20 }; // as in prelude.h
_Static_assert(WF_GPU_MAX_BUFFERS <= ARGUMENTS_INDEX, "buffers are bound below the arguments");

static void describe(const void *self, wf_device_info *info, wf_gpu_traits *traits) {
  const wf_metal_device *device = self;
  *info = device->info;
  *traits = device->traits;
}

static void release(void *object) { WF_SEND(object, release); }

static wf_status new_library(const wf_metal_device *device, const char *source, id *library) {
  id text = wf_metal_string(source);
  if (!text) return wf_fail(WF_COMPILE_ERROR, "the kernel's source is not UTF-8, as Metal needs");
  id options = WF_SEND(WF_SEND(wf_metal.objc_getClass("MTLCompileOptions"), alloc), init);
  if (!options) return wf_fail(WF_OUT_OF_MEMORY, "out of memory making Metal's compile options");
  WF_SEND(options, set_fast_math, false);
  WF_SEND(options, set_language, MTLLanguageVersion2_4);
  id error = NULL;
  *library = WF_SEND(device->device, new_library, text, options, &error);
  release(options);
  if (*library) return WF_OK;
  return wf_fail(WF_SEND(error, code) == MTLLibraryErrorCompileFailure ? WF_COMPILE_ERROR
                                                                       : WF_UNAVAILABLE,
                 "Metal cannot compile the kernel:\n%s", wf_metal_explain(error));
}

static wf_status new_pipeline(const wf_metal_device *device, const char *source, id *pipeline) {
  id library = NULL, error = NULL;
  WF_TRY(new_library(device, source, &library));
  id name = wf_metal_string("wf_main");
  id function = name ? WF_SEND(library, new_function, name) : NULL;
  *pipeline = function ? WF_SEND(device->device, new_pipeline, function, &error) : NULL;
  release(function);
  release(library);
  if (*pipeline) return WF_OK;
  return wf_fail(WF_DEVICE_FAULT, "Metal cannot build a pipeline: %s", wf_metal_explain(error));
}

static wf_status compile(void *self, const char *source, wf_gpu_kernel *kernel) {
  wf_metal_device *device = self;
  id pipeline = NULL;
  void *pool = wf_metal.objc_autoreleasePoolPush();
  wf_status status = new_pipeline(device, source, &pipeline);
  wf_metal.objc_autoreleasePoolPop(pool);
  WF_TRY(status);
  int lanes = (int)WF_SEND(pipeline, warp_size), expected = device->traits.warp_size;
  if (expected > 1 && lanes != expected) {
    release(pipeline);
    return wf_fail(WF_UNSUPPORTED, "Metal chose SIMD-groups of %d threads, not %d", lanes,
                   expected);
  }
  *kernel = (wf_gpu_kernel){pipeline, (int)WF_SEND(pipeline, max_threads)};
  return wf_loaded_add(&device->pipelines, pipeline, release);
}

static void encode_one(const wf_metal_device *device, id encoder, const wf_gpu_dispatch *dispatch) {
  WF_SEND(encoder, set_pipeline, dispatch->kernel.handle);
  WF_SEND(encoder, set_bytes, dispatch->arguments, dispatch->argument_bytes, ARGUMENTS_INDEX);
  for (int i = 0; i < dispatch->buffer_count; i++) {
    id buffer = dispatch->buffers[i] ? dispatch->buffers[i] : device->placeholder;
    WF_SEND(encoder, set_buffer, buffer, 0, (NSUInteger)i);
  }
  MTLSize blocks = {dispatch->blocks, 1, 1}, threads = {dispatch->threads, 1, 1};
  WF_SEND(encoder, dispatch, blocks, threads);
}

// The caller's encoder may be concurrent, so barriers give the call the order that a stream has.
static void join_encoder(const wf_metal_device *device, id encoder,
                         const wf_gpu_dispatch *dispatches, int count) {
  WF_SEND(encoder, barrier, MTLBarrierScopeBuffers);
  for (int i = 0; i < count; i++) {
    encode_one(device, encoder, &dispatches[i]);
    WF_SEND(encoder, barrier, MTLBarrierScopeBuffers);
  }
}

// An encoder of our own is serial.
static wf_status join_commands(const wf_metal_device *device, id commands,
                               const wf_gpu_dispatch *dispatches, int count) {
  if (WF_SEND(commands, status) >= MTLCommandBufferStatusCommitted)
    return wf_fail(WF_INVALID, "launch.stream is a command buffer that is already committed");
  id encoder = WF_SEND(commands, encoder);
  if (!encoder) return wf_fail(WF_DEVICE_FAULT, "Metal cannot make a command buffer's encoder");
  for (int i = 0; i < count; i++) encode_one(device, encoder, &dispatches[i]);
  WF_SEND(encoder, end);
  return WF_OK;
}

static wf_status launch_all(void *self, const wf_gpu_dispatch *dispatches, int count,
                            const wf_launch *launch) {
  wf_metal_device *device = self;
  if (launch->encoder) {
    join_encoder(device, launch->encoder, dispatches, count);
    return WF_OK;
  }
  void *pool = wf_metal.objc_autoreleasePoolPush();
  id commands = launch->stream ? launch->stream : WF_SEND(device->queue, command_buffer);
  wf_status status = join_commands(device, commands, dispatches, count);
  if (status == WF_OK && !launch->stream) status = wf_metal_commit(device, commands);
  wf_metal.objc_autoreleasePoolPop(pool);
  return status;
}

const wf_gpu_driver wf_metal_driver = {
    .name = "metal",
    .prelude = "gpu/metal/prelude.h",
    .memory = &wf_metal_memory,
    .count = wf_metal_count,
    .open = wf_metal_open,
    .close = wf_metal_close,
    .describe = describe,
    .compile = compile,
    .launch = launch_all,
};
