// The memory floor on a CPU. Threads go through a whole batch without meeting, so the floor pays
// nothing for starting a call.
#include <stdlib.h>

#include "base/thread.h"
#include "bench/bench.h"

#define MAX_THREADS 256
#define STREAMS 4 // keep more cache misses in flight than one does

typedef uint64_t vector __attribute__((vector_size(32), aligned(16)));

typedef struct floor_job {
  void *to;
  int threads;
} floor_job;

typedef struct share {
  const workload *w;
  const floor_job *job;
  int64_t first, count;
  int index;
  volatile uint64_t seen;
} share;

__attribute__((always_inline)) static inline void sweep(share *s) {
  const workload *w = s->w;
  size_t length = w->read_bytes / sizeof(vector) / STREAMS / (size_t)s->job->threads;
  vector seen = {0};
  for (int64_t call = s->first; call < s->first + s->count; call++) {
    size_t start = (size_t)(call % w->copies) * (w->input_pitch / sizeof(vector)) +
                   (size_t)s->index * STREAMS * length;
    const vector *from = (const vector *)w->input + start;
    if (s->job->to) {
      vector *to = (vector *)s->job->to + start;
      for (size_t i = 0; i < STREAMS * length; i++) to[i] = ~from[i];
    } else {
      for (size_t i = 0; i < length; i++)
        seen ^= from[i] ^ from[i + length] ^ from[i + 2 * length] ^ from[i + 3 * length];
    }
  }
  s->seen = seen[0] ^ seen[1] ^ seen[2] ^ seen[3];
}

#if defined(__x86_64__)
__attribute__((target("avx2"))) static void sweep_with_avx2(share *s) { sweep(s); }
#endif

static void run_share(void *s) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) {
    sweep_with_avx2(s);
    return;
  }
#endif
  sweep(s);
}

static void run_batch(const workload *w, const void *context, int64_t first, int64_t count) {
  const floor_job *job = context;
  static wf_thread threads[MAX_THREADS];
  share shares[MAX_THREADS];
  for (int i = job->threads - 1; i >= 0; i--) {
    shares[i] = (share){w, job, first, count, i, 0};
    if (i == 0)
      run_share(shares);
    else if (!wf_thread_start(&threads[i], run_share, &shares[i], 1 << 18))
      die("cannot start a thread");
  }
  for (int i = 1; i < job->threads; i++) wf_thread_join(&threads[i]);
}

double time_cpu_floor(const workload *w, void *to, int threads) {
  floor_job job = {to, threads < MAX_THREADS ? threads : MAX_THREADS};
  return time_calls(w, run_batch, &job);
}
