// A job under way.
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "bands.h"

typedef struct run {
  job *job;
  call *call;
  banding bands;
  wf_launch launch;
  // Those of operation i start at first_output[i]. A second one may go nowhere.
  output outputs[2 * MAX_OUTPUTS];
  int first_output[MAX_OUTPUTS + 1];
} run;

// Turns the call to a band, once the device is done with the one before.
void aim_run(run *r, int64_t group, int64_t part);
// Hands the band's result of operation `index` to its output.
void emit_result(run *r, int index);

#endif
