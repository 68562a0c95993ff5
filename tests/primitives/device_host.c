// The test kernel compiled as C, on the host runner. Capabilities come from the build.
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "kernel.h"
#include "runner.h"

typedef struct {
  int which;
  const job *jobs;
  const slot *in;
  slot *out;
} launch;

#define RESULT_BYTES(name, Input, Result) sizeof(Result),

// Just what the headers say is needed, so that AddressSanitizer sees them ask for too little.
static size_t scratch_words(int which, job j, wf_u32 threads) {
  static const size_t bytes[] = {CASES_WITHOUT_F64(RESULT_BYTES) CASES_WITH_F64(RESULT_BYTES) 4, 12,
                                 80, 1200, 4};
  if (which == CASE_SCALARS) return 1;
  if (which == CASE_SCAN) return WF_SCAN_SCRATCH_WORDS(threads, sizeof(affine));
  if (which >= CASE_MERGE_1)
    return j.valid == 1 ? WF_MERGE_NEIGHBOUR_SCRATCH_WORDS(threads, bytes[which])
                        : WF_MERGE_SCRATCH_WORDS(threads, bytes[which]);
  if (which == CASE_any || which == CASE_all) return WF_BLOCK_SCRATCH_WORDS(threads, bytes[which]);
  if (j.scope == SCOPE_BLOCK_RAKING) return WF_RAKING_SCRATCH_WORDS(threads, bytes[which]);
  if (j.scope == SCOPE_BLOCK_PARTIALS) return WF_PARTIALS_SCRATCH_WORDS(threads, bytes[which]);
  return WF_BLOCK_SCRATCH_WORDS(threads, bytes[which]);
}

static void kernel(void *argument) {
  const launch *l = argument;
  WF_SHARED_ARRAY(wf_u32, scratch, scratch_words(l->which, *l->jobs, wf_runner_threads()));
  run_case(WF_GROUP(scratch), (wf_u32)l->which, l->jobs, l->in, l->out);
}

bool device_open(const char *name, device_traits *traits) {
  *traits = (device_traits){.warp_size = WF_WARP_SIZE, .max_threads = MAX_THREADS, .has_f64 = true};
  return true;
}

void device_prepare(int first, int end) {}
void device_close(void) {}

void device_run(int which, unsigned threads, unsigned blocks, const job *jobs, const slot *in,
                slot *out) {
  static uint32_t coin;
  // One launch a block, since each has its own size of scratch.
  for (size_t i = 0; i < blocks; i++) {
    launch l = {which, jobs + i, in + i * threads, out + i * threads};
    wf_runner_grid grid = {1, threads, .reversed = (coin += 0x9e3779b9u) >> 31};
    const char *fault = wf_runner_run(&grid, kernel, &l);
    if (!fault) continue;
    printf("case %d, scope %u, %u threads: %s\n", which, jobs[i].scope, threads, fault);
    exit(1);
  }
}
