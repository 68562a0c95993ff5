#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "oracle.h"

enum { MAX_JOBS = 2 * 11 * 11 };

static void check_block(int which, job j, unsigned threads, const slot *in, const slot *out,
                        tally *t) {
  unsigned count = j.width, stride = j.valid;
  for (unsigned first = 0; first < threads; first++) {
    if (first / stride % count) continue;
    unsigned sum = 0, earlier_sum = 0;
    for (unsigned i = 0; i < count; i++) {
      sum += in[first + i * stride].word[0];
      earlier_sum += in[first + i * stride].word[1];
    }
    unsigned last_word = which == CASE_MERGE_1 ? sum : in[first].word[0];
    for (unsigned i = 0; i < (j.scope == SCOPE_ACROSS ? count : 1); i++) {
      const unsigned *got = out[first + i * stride].word;
      if (newly_wrong(t, got[0] == sum && got[1] == last_word && got[2] && got[3] == earlier_sum))
        printf("merge %d: scope %u, count %u, stride %u, thread %u of %u\n", which - CASE_MERGE_1,
               j.scope, count, stride, first + i * stride, threads);
    }
  }
}

static void check_size(int which, unsigned threads, tally *t) {
  job jobs[MAX_JOBS] = {{0}};
  unsigned blocks = 0;
  for (unsigned count = 1; count <= threads; count *= 2)
    for (unsigned stride = 1; threads % (count * stride) == 0; stride *= 2) {
      jobs[blocks++] = (job){SCOPE_ACROSS, count, stride};
      jobs[blocks++] = (job){SCOPE_ACROSS_FIRST, count, stride};
    }
  size_t total = (size_t)threads * blocks;
  slot *in = calloc(2 * total + 1, sizeof *in), *out = in + total;
  if (!in) abort();
  for (size_t i = 0; i < total; i++)
    in[i] = (slot){{(unsigned)random_bits(), (unsigned)random_bits()}};
  device_run(which, threads, blocks, jobs, in, out);
  for (size_t i = 0; i < blocks; i++)
    check_block(which, jobs[i], threads, in + i * threads, out + i * threads, t);
  free(in);
}

void check_merge(int which, device_traits device, tally *t) {
  check_size(which, which == CASE_MERGE_300 ? 64 : device.max_threads, t);
  if (device.is_slow_to_launch || which == CASE_MERGE_300) return;
  check_size(which, 16, t);
  check_size(which, 192, t);
}
