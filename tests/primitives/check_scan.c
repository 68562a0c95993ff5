#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "oracle.h"

enum { MAX_JOBS = 11 };

static void check_run(unsigned count, const slot *in, const slot *out, tally *t) {
  unsigned before = 0;
  for (unsigned i = 0; i < count; i++) {
    unsigned own = before * in[i].word[0] + in[i].word[1];
    const unsigned *got = out[i].word;
    if (newly_wrong(t, got[0] == own && got[1] == before && got[2] == before &&
                           got[3] == out[count - 1].word[0]))
      printf("scan: thread %u of %u\n", i, count);
    before = own;
  }
}

static void check_size(unsigned threads, tally *t) {
  job jobs[MAX_JOBS] = {{0}};
  unsigned blocks = 0;
  for (unsigned count = 1; threads % count == 0; count *= 2) jobs[blocks++].width = count;
  size_t total = (size_t)threads * blocks;
  slot *in = calloc(2 * total + 1, sizeof *in), *out = in + total;
  if (!in) abort();
  for (size_t i = 0; i < total; i++)
    in[i] = (slot){{(unsigned)random_bits() | 1, (unsigned)random_bits()}};
  device_run(CASE_SCAN, threads, blocks, jobs, in, out);
  for (size_t i = 0; i < total; i += jobs[i / threads].width)
    check_run(jobs[i / threads].width, in + i, out + i, t);
  free(in);
}

void check_scan(device_traits device, tally *t) {
  check_size(device.max_threads, t);
  if (!device.is_slow_to_launch) check_size(192, t);
}
