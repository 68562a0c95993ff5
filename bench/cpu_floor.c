// The time that a CPU needs just to read memory, or to read and write it.
#include <stddef.h>
#include <stdint.h>

typedef uint64_t line __attribute__((vector_size(64), aligned(1)));

// Four streams a thread keep more cache misses in flight than one does.
uint64_t floor_read(const line *from, size_t bytes) {
  size_t quarter = bytes / sizeof(line) / 4;
  uint64_t total = 0;
#pragma omp parallel reduction(^ : total)
  {
    line seen = {0};
#pragma omp for schedule(static) nowait
    for (size_t i = 0; i < quarter; i++)
      seen ^= from[i] ^ from[i + quarter] ^ from[i + 2 * quarter] ^ from[i + 3 * quarter];
    for (int i = 0; i < 8; i++) total ^= seen[i];
  }
  return total;
}

void floor_copy(const line *from, size_t bytes, line *to) {
#pragma omp parallel for schedule(static)
  for (size_t i = 0; i < bytes / sizeof(line); i++) to[i] = ~from[i];
}
