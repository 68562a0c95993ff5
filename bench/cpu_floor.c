// The time that a CPU needs just to read memory, or to read and write it.
#include <stddef.h>
#include <stdint.h>

// A wider vector than the processor's would go through the stack, which is slower than memory.
#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX2__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif
typedef uint64_t vector __attribute__((vector_size(8 * LANES), aligned(1)));

// Four streams a thread keep more cache misses in flight than one does. They must not lie a
// power of two apart, where they would compete for the same sets of the cache and banks of memory.
uint64_t floor_read(const vector *from, size_t bytes) {
  size_t count = bytes / sizeof(vector), quarter = count / 4 - count / 4093;
  uint64_t total = 0;
#pragma omp parallel reduction(^ : total)
  {
    vector seen = {0};
#pragma omp for schedule(static) nowait
    for (size_t i = 0; i < quarter; i++)
      seen ^= from[i] ^ from[i + quarter] ^ from[i + 2 * quarter] ^ from[i + 3 * quarter];
#pragma omp for schedule(static) nowait
    for (size_t i = 4 * quarter; i < count; i++) seen ^= from[i];
    for (int i = 0; i < LANES; i++) total ^= seen[i];
  }
  return total;
}

void floor_copy(const vector *from, size_t bytes, vector *to) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < bytes / sizeof(vector); i++) to[i] = ~from[i];
}
