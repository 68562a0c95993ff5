// The CPU's memory, which is the host's.
#include <string.h>

#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "plan/backend.h"

static wf_status allocate(void *self, size_t bytes, void **data) {
  *data = wf_aligned_alloc(64, bytes);
  if (!*data) return wf_fail(WF_OUT_OF_MEMORY, "cannot allocate %zu bytes of host memory", bytes);
  return WF_OK;
}

static void release(void *self, void *data) { wf_free(data); }

// A large workspace is a table of groups or an order, and is read at random.
static wf_status borrow(void *self, size_t bytes, const wf_launch *launch, void **data) {
  *data = bytes > 2 * WF_HUGE_PAGE_BYTES ? wf_aligned_alloc(WF_HUGE_PAGE_BYTES, bytes) : NULL;
  if (!*data) return allocate(self, bytes, data);
  wf_prefer_huge_pages(*data, bytes);
  return WF_OK;
}

static void give_back(void *self, void *data, const wf_launch *launch) { wf_free(data); }

static wf_status copy_in(void *self, void *data, uint64_t offset, const void *from, size_t bytes) {
  if (bytes) memcpy((char *)data + offset, from, bytes);
  return WF_OK;
}

static wf_status copy_out(void *self, void *data, uint64_t offset, void *to, size_t bytes) {
  if (bytes) memcpy(to, (char *)data + offset, bytes);
  return WF_OK;
}

static wf_status wait_for(void *self, void *stream) { return WF_OK; }

const wf_memory wf_cpu_memory = {
    .has_addresses = true,
    .allocate = allocate,
    .free = release,
    .borrow = borrow,
    .give_back = give_back,
    .write = copy_in,
    .read = copy_out,
    .wait = wait_for,
};
