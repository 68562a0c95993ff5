// All of the library's host memory, which comes from the caller's allocator if one is set.
#ifndef WF_BASE_MEMORY_H
#define WF_BASE_MEMORY_H

#include <stddef.h>

// As C's functions of these names. Each gives NULL if there is no memory.
void *wf_malloc(size_t bytes);
void *wf_calloc(size_t count, size_t bytes);
// `alignment` is a power of two.
void *wf_aligned_alloc(size_t alignment, size_t bytes);
void wf_free(void *data);

#endif
