// Opens, describes and closes the system's Metal device, or the caller's.
#include "gpu/metal/device.h"

#include <stdio.h>

#include "base/error.h"
#include "base/memory.h"

enum {
  // Metal does not tell how many cores there are. Too high a guess only splits work more finely.
  ASSUMED_PROCESSORS = 32,
};

int wf_metal_count(void) {
  if (wf_metal_load()) return 0;
  id device = wf_metal.MTLCreateSystemDefaultDevice();
  WF_SEND(device, release);
  return device != NULL;
}

static void survey(wf_metal_device *device) {
  // From Apple7 on, SIMD-groups can reduce and are always 32 wide. Elsewhere the width varies.
  bool has_warps = WF_SEND(device->device, supports, MTLGPUFamilyApple7);
  device->traits = (wf_gpu_traits){
      .processors = ASSUMED_PROCESSORS,
      .resident_threads = 2048,
      .max_threads = 1024,
      .shared_bytes = (int)WF_SEND(device->device, max_shared),
      .warp_size = has_warps ? 32 : 1,
      .max_cluster = 1,
      .max_argument_bytes = WF_METAL_MAX_SET_BYTES - WF_GPU_MAX_BUFFERS,
      .max_blocks = UINT32_MAX / 1024, // positions in the grid are 32-bit
      .has_redux = has_warps,
      .flushes_subnormals = true,
      .may_truncate = true,
  };
  device->info = (wf_device_info){
      .size = sizeof device->info,
      .caveat = "not yet run on Apple hardware",
      .memory_bytes = WF_SEND(device->device, memory),
  };
  void *pool = wf_metal.objc_autoreleasePoolPush();
  const char *name = WF_SEND(WF_SEND(device->device, name), utf8);
  snprintf(device->info.description, sizeof device->info.description, "%s, Metal",
           name ? name : "GPU");
  wf_metal.objc_autoreleasePoolPop(pool);
}

static wf_status start(wf_metal_device *device) {
  if (!device->device) return wf_fail(WF_UNAVAILABLE, "Metal is not available: there is no GPU");
  device->queue = WF_SEND(device->device, new_queue);
  if (!device->queue) return wf_fail(WF_OUT_OF_MEMORY, "Metal cannot make a command queue");
  survey(device);
  for (int i = 0; i < WF_GPU_MAX_BUFFERS; i++)
    WF_TRY(wf_metal_allocate(device, 16, &device->placeholders[i]));
  return WF_OK;
}

wf_status wf_metal_open(int ordinal, void *native, void *native_device, void **self) {
  const char *obstacle = wf_metal_load();
  if (obstacle) return wf_fail(WF_UNAVAILABLE, "Metal is not available: %s", obstacle);
  if (!native && ordinal != 0)
    return wf_fail(WF_UNAVAILABLE,
                   "there is no metal:%d: wrap any GPU but the default one, metal:0, "
                   "with wf_device_wrap_metal",
                   ordinal);
  wf_metal_device *device = wf_calloc(1, sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "out of memory opening a Metal device");
  wf_mutex_init(&device->lock);
  device->device = native ? WF_SEND(native, retain) : wf_metal.MTLCreateSystemDefaultDevice();
  wf_status status = start(device);
  if (status == WF_OK)
    *self = device;
  else
    wf_metal_close(device);
  return status;
}

void wf_metal_close(void *self) {
  wf_metal_device *device = self;
  wf_metal_forget_pending(device);
  wf_loaded_clear(&device->pipelines);
  for (int i = 0; i < WF_GPU_MAX_BUFFERS; i++) WF_SEND(device->placeholders[i], release);
  WF_SEND(device->queue, release);
  WF_SEND(device->device, release);
  wf_mutex_destroy(&device->lock);
  wf_free(device);
}
