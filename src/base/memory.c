#include "base/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

// AddressSanitizer would not know where a block ends within its padding.
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define FORBID ASAN_POISON_MEMORY_REGION
#define ALLOW ASAN_UNPOISON_MEMORY_REGION
#else
#define FORBID(data, bytes)
#define ALLOW(data, bytes)
#endif

// Lies just before each block, so that it goes back to its own allocator whichever is set by then.
typedef struct {
  const wf_host_allocator *allocator; // NULL for the C library's
  void *start;
  size_t bytes;
} block_header;

enum { LEAST_ALIGNMENT = 16 };

static const wf_host_allocator *_Atomic chosen;

wf_status wf_set_host_allocator(const wf_host_allocator *allocator) {
  if (allocator && (!allocator->allocate || !allocator->release))
    return wf_fail(WF_INVALID, "the host allocator's `%s` is NULL",
                   allocator->allocate ? "release" : "allocate");
  atomic_store(&chosen, allocator);
  return WF_OK;
}

void *wf_aligned_alloc(size_t alignment, size_t bytes) {
  if (alignment < LEAST_ALIGNMENT) alignment = LEAST_ALIGNMENT;
  block_header header = {.allocator = atomic_load(&chosen)};
  if (__builtin_add_overflow(bytes, sizeof header + alignment - 1, &header.bytes)) return NULL;
  header.start = header.allocator
                     ? header.allocator->allocate(header.allocator->context, header.bytes)
                     : malloc(header.bytes);
  if (!header.start) return NULL;
  char *data = (char *)header.start + sizeof header;
  data += -(uintptr_t)data % alignment;
  memcpy(data - sizeof header, &header, sizeof header);
  FORBID(header.start, header.bytes);
  ALLOW(data, bytes);
  return data; // NOLINT(clang-analyzer-unix.Malloc): the header keeps the start
}

void *wf_malloc(size_t bytes) { return wf_aligned_alloc(LEAST_ALIGNMENT, bytes); }

void *wf_calloc(size_t count, size_t bytes) {
  void *data = __builtin_mul_overflow(count, bytes, &bytes) ? NULL : wf_malloc(bytes);
  return data ? memset(data, 0, bytes) : NULL;
}

void wf_free(void *data) {
  if (!data) return;
  block_header header;
  ALLOW((char *)data - sizeof header, sizeof header);
  memcpy(&header, (char *)data - sizeof header, sizeof header);
  ALLOW(header.start, header.bytes);
  if (header.allocator)
    header.allocator->release(header.allocator->context, header.start, header.bytes);
  else
    free(header.start);
}
