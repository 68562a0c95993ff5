// Buffers, copies, and the command buffers that they must outlive or wait for.
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "gpu/metal/device.h"

static NSUInteger status_of(id commands) { return WF_SEND(commands, status); }

static void drop(wf_metal_pending **link) {
  wf_metal_pending *item = *link;
  *link = item->next;
  WF_SEND(item->commands, release);
  WF_SEND(item->scratch, release);
  wf_free(item);
}

// The lock is held.
static void drop_ended(wf_metal_device *device) {
  for (wf_metal_pending **link = &device->pending; *link;) {
    NSUInteger status = status_of((*link)->commands);
    if (status == MTLCommandBufferStatusError && !(*link)->scratch && !device->failed)
      device->failed = WF_SEND((*link)->commands, retain);
    if (status >= MTLCommandBufferStatusCompleted)
      drop(link);
    else
      link = &(*link)->next;
  }
}

// Commits under the lock, so that whoever finds one of our own in the list can wait for it.
static wf_status track(wf_metal_device *device, id commands, id scratch) {
  wf_metal_pending *item = wf_malloc(sizeof *item);
  if (!item) return wf_fail(WF_OUT_OF_MEMORY, "out of memory tracking a command buffer");
  wf_lock(&device->lock);
  drop_ended(device);
  *item = (wf_metal_pending){device->pending, WF_SEND(commands, retain), WF_SEND(scratch, retain)};
  device->pending = item;
  if (!scratch) WF_SEND(commands, commit);
  wf_unlock(&device->lock);
  return WF_OK;
}

wf_status wf_metal_commit(wf_metal_device *device, id commands) {
  return track(device, commands, NULL);
}

wf_status wf_metal_keep_for(wf_metal_device *device, id commands, id object) {
  return WF_SEND(commands, retains) ? WF_OK : track(device, commands, object);
}

void wf_metal_forget_pending(wf_metal_device *device) {
  while (device->pending) {
    id commands = device->pending->commands;
    if (status_of(commands) >= MTLCommandBufferStatusCommitted) WF_SEND(commands, wait);
    drop(&device->pending);
  }
  WF_SEND(device->failed, release);
}

static wf_status outcome_of(id commands) {
  if (!commands || status_of(commands) != MTLCommandBufferStatusError) return WF_OK;
  void *pool = wf_metal.objc_autoreleasePoolPush();
  id error = WF_SEND(commands, error);
  bool ran_out = WF_SEND(error, code) == MTLCommandBufferErrorOutOfMemory;
  wf_status status = wf_fail(ran_out ? WF_OUT_OF_MEMORY : WF_DEVICE_FAULT,
                             "a Metal command buffer failed: %s", wf_metal_explain(error));
  wf_metal.objc_autoreleasePoolPop(pool);
  return status;
}

static wf_status wait_for_own(wf_metal_device *device) {
  wf_lock(&device->lock);
  for (const wf_metal_pending *item = device->pending; item; item = item->next)
    if (!item->scratch) WF_SEND(item->commands, wait);
  drop_ended(device);
  id failed = device->failed;
  device->failed = NULL;
  wf_unlock(&device->lock);
  wf_status status = outcome_of(failed);
  WF_SEND(failed, release);
  return status;
}

static wf_status wait_for(void *self, void *stream) {
  if (!stream) return wait_for_own(self);
  if (status_of(stream) < MTLCommandBufferStatusCommitted)
    return wf_fail(WF_INVALID, "the command buffer has not been committed, so it would never end");
  WF_SEND(stream, wait);
  return outcome_of(stream);
}

static wf_status new_buffer(const wf_metal_device *device, size_t bytes, NSUInteger options,
                            id *buffer) {
  size_t most = WF_SEND(device->device, max_buffer);
  if (bytes > most)
    return wf_fail(WF_OUT_OF_MEMORY, "%zu bytes are more than the device's largest buffer, of %zu",
                   bytes, most);
  *buffer = WF_SEND(device->device, new_buffer, bytes, options);
  return *buffer ? WF_OK : wf_fail(WF_OUT_OF_MEMORY, "Metal cannot allocate %zu bytes", bytes);
}

wf_status wf_metal_allocate(void *self, size_t bytes, void **data) {
  return new_buffer(self, bytes, MTLResourceStorageModeShared, data);
}

static uint64_t size_of(void *data) { return WF_SEND(data, length); }

static void free_buffer(void *self, void *data) { WF_SEND(data, release); }

static wf_status borrow(void *self, size_t bytes, const wf_launch *launch, void **data) {
  // An encoder does not lead to its command buffer, which alone tells when scratch may go.
  if (launch->encoder && !launch->stream)
    return wf_fail(WF_INVALID,
                   "this call needs %zu bytes of scratch: with launch.encoder, also give "
                   "its command buffer as launch.stream, or a workspace, or an allocator",
                   bytes);
  WF_TRY(new_buffer(self, bytes, MTLResourceStorageModePrivate, data));
  wf_status status = launch->stream ? wf_metal_keep_for(self, launch->stream, *data) : WF_OK;
  if (status != WF_OK) free_buffer(self, *data);
  return status;
}

static void give_back(void *self, void *data, const wf_launch *launch) { free_buffer(self, data); }

static wf_status reach(void *self, id buffer, uint64_t offset, size_t bytes, char **address) {
  uint64_t length = WF_SEND(buffer, length);
  if (offset > length || bytes > length - offset)
    return wf_fail(WF_INVALID,
                   "%zu bytes at offset %" PRIu64 " pass the end of a buffer of %" PRIu64, bytes,
                   offset, length);
  if (WF_SEND(buffer, storage) != MTLStorageModeShared)
    return wf_fail(WF_UNSUPPORTED,
                   "only a buffer of MTLStorageModeShared can be copied to or from");
  *address = (char *)WF_SEND(buffer, contents) + offset;
  return wait_for_own(self);
}

static wf_status copy_in(void *self, void *data, uint64_t offset, const void *from, size_t bytes) {
  char *address = NULL;
  wf_status status = reach(self, data, offset, bytes, &address);
  if (status == WF_OK && address) memcpy(address, from, bytes);
  return status;
}

static wf_status copy_out(void *self, void *data, uint64_t offset, void *to, size_t bytes) {
  char *address = NULL;
  wf_status status = reach(self, data, offset, bytes, &address);
  if (status == WF_OK && address) memcpy(to, address, bytes);
  return status;
}

const wf_memory wf_metal_memory = {
    .size_of = size_of,
    .allocate = wf_metal_allocate,
    .free = free_buffer,
    .borrow = borrow,
    .give_back = give_back,
    .write = copy_in,
    .read = copy_out,
    .wait = wait_for,
};
