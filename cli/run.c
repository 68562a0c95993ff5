#include "run.h"

#include <stdlib.h>

#include "support.h"

void aim_run(run *r, int64_t group, int64_t part) {
  band b = band_at(&r->bands, group, part);
  require_ok(wf_device_wait(r->job->device, NULL));
  aim_call(r->job, &b, r->call);
}

void emit_result(run *r, int index) {
  result_part whole = part_of_result(r->job, r->call, index);
  for (int at = r->first_output[index]; at < r->first_output[index + 1]; at++) {
    void *copy;
    const staged *result = &r->call->outputs[index][at - r->first_output[index]];
    write_output(&r->outputs[at], &whole.part, fetch_staged(r->job->device, result, &copy));
    free(copy);
  }
}
