// The Metal driver's table: pipelines are built and encoded here. The system keeps its own disk
// cache of compiled shaders.
#include <string.h>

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

static void release_object(void *object) { WF_SEND(object, release); }

static wf_status new_library(const wf_metal_device *device, const char *source, id *library) {
  id text = wf_metal_string(source);
  if (!text) return wf_fail(WF_OUT_OF_MEMORY, "out of memory passing a kernel's source to Metal");
  id options = WF_SEND(WF_SEND(wf_metal.objc_getClass("MTLCompileOptions"), alloc), init);
  if (!options) return wf_fail(WF_OUT_OF_MEMORY, "out of memory making Metal's compile options");
  WF_SEND(options, set_fast_math, false);
  WF_SEND(options, set_language, MTLLanguageVersion2_4);
  id error = NULL;
  *library = WF_SEND(device->device, new_library, text, options, &error);
  release_object(options);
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
  release_object(function);
  release_object(library);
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
    release_object(pipeline);
    return wf_fail(WF_UNSUPPORTED, "Metal chose SIMD-groups of %d threads, not %d", lanes,
                   expected);
  }
  *kernel = (wf_gpu_kernel){pipeline, (int)WF_SEND(pipeline, max_threads)};
  return wf_loaded_add(&device->pipelines, pipeline, release_object);
}

// In Metal's language a kernel's buffer arguments cannot alias. So a buffer is bound once, and a
// table after the arguments gives each slot the first slot with its buffer: see prelude.h.
static void encode_one(const wf_metal_device *device, id encoder, const wf_gpu_dispatch *dispatch) {
  unsigned char bytes[WF_METAL_MAX_SET_BYTES], *first_slots = bytes + dispatch->argument_bytes;
  memcpy(bytes, dispatch->arguments, dispatch->argument_bytes);
  memset(first_slots, 0, WF_GPU_MAX_BUFFERS);
  WF_SEND(encoder, set_pipeline, dispatch->kernel.handle);
  for (int slot = 0; slot < dispatch->buffer_count; slot++) {
    id buffer = dispatch->buffers[slot];
    while (dispatch->buffers[first_slots[slot]] != buffer) first_slots[slot]++;
    if (!buffer || first_slots[slot] != slot) buffer = device->placeholders[slot];
    WF_SEND(encoder, set_buffer, buffer, 0, (NSUInteger)slot);
  }
  WF_SEND(encoder, set_bytes, bytes, dispatch->argument_bytes + WF_GPU_MAX_BUFFERS,
          ARGUMENTS_INDEX);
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

static bool has_untracked_buffer(const wf_gpu_dispatch *dispatches, int count) {
  for (const wf_gpu_dispatch *d = dispatches; d < dispatches + count; d++)
    for (int i = 0; i < d->buffer_count; i++)
      if (d->buffers[i] && WF_SEND(d->buffers[i], tracking) != MTLHazardTrackingModeTracked)
        return true;
  return false;
}

// An event is signalled when all earlier commands have finished, and no later one starts before
// that. Does nothing with no event.
static void encode_barrier(id commands, id event, uint64_t value) {
  if (!event) return;
  WF_SEND(commands, signal_event, event, value);
  WF_SEND(commands, await_event, event, value);
}

// An encoder of our own is serial.
static wf_status add_encoder(const wf_metal_device *device, id commands, id event,
                             const wf_gpu_dispatch *dispatches, int count) {
  encode_barrier(commands, event, 1);
  id encoder = WF_SEND(commands, encoder);
  if (!encoder) return wf_fail(WF_DEVICE_FAULT, "Metal cannot make a command buffer's encoder");
  for (int i = 0; i < count; i++) encode_one(device, encoder, &dispatches[i]);
  WF_SEND(encoder, end);
  encode_barrier(commands, event, 2);
  return WF_OK;
}

// Metal orders encoders only by the buffers that it tracks. For others a call makes an event: one
// that calls shared would go wrong where command buffers are not committed in the order encoded.
static wf_status join_commands(wf_metal_device *device, id commands,
                               const wf_gpu_dispatch *dispatches, int count) {
  if (WF_SEND(commands, status) >= MTLCommandBufferStatusCommitted)
    return wf_fail(WF_INVALID, "launch.stream is a command buffer that is already committed");
  if (!commands || !has_untracked_buffer(dispatches, count))
    return add_encoder(device, commands, NULL, dispatches, count);
  id event = WF_SEND(device->device, new_event);
  if (!event) return wf_fail(WF_OUT_OF_MEMORY, "out of memory making a Metal event");
  wf_status status = wf_metal_keep_for(device, commands, event);
  if (status == WF_OK) status = add_encoder(device, commands, event, dispatches, count);
  release_object(event);
  return status;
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
    .needs_self_test = true,
    .count = wf_metal_count,
    .open = wf_metal_open,
    .close = wf_metal_close,
    .describe = describe,
    .compile = compile,
    .launch = launch_all,
};
