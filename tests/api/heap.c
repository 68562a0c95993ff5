#include "heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <string.h>

atomic_long heap_requests, heap_failing = -1, heap_live_bytes;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *old, size_t bytes);
int __real_posix_memalign(void **data, size_t alignment, size_t bytes);
void __real_free(void *data);

static bool fails(void) {
  if (heap_requests++ != heap_failing) return false;
  errno = ENOMEM;
  return true;
}

static void *counted(void *data) {
  heap_live_bytes += (long)malloc_usable_size(data);
  return data;
}

void *__wrap_malloc(size_t bytes) { return fails() ? NULL : counted(__real_malloc(bytes)); }

void *__wrap_calloc(size_t count, size_t bytes) {
  return fails() ? NULL : counted(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *old, size_t bytes) {
  if (fails()) return NULL;
  heap_live_bytes -= (long)malloc_usable_size(old);
  return counted(__real_realloc(old, bytes));
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t bytes) {
  if (fails() || __real_posix_memalign(data, alignment, bytes) != 0) return ENOMEM;
  counted(*data);
  return 0;
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  void *data = NULL;
  return __wrap_posix_memalign(&data, alignment, bytes) == 0 ? data : NULL;
}

char *__wrap_strndup(const char *text, size_t most) {
  size_t length = strnlen(text, most);
  char *copy = __wrap_calloc(length + 1, 1);
  return copy ? memcpy(copy, text, length) : NULL;
}

char *__wrap_strdup(const char *text) { return __wrap_strndup(text, strlen(text)); }

void __wrap_free(void *data) {
  heap_live_bytes -= (long)malloc_usable_size(data);
  __real_free(data);
}
// NOLINTEND(bugprone-reserved-identifier)
