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
  output outputs[MAX_FILES];
  int first_output[MAX_OUTPUTS + 1];
  staged statistics[MAX_STATISTICS];
} run;

// Runs a resolved job and writes its files. Results that go to none are left in `outputs`. Where
// the library refuses the job it returns NULL, and sets `problem`.
run *run_job(job *j, const char **problem);
// The name of an output's operation, or of what a second output holds.
const char *output_title(const run *r, int at);
void release_run(run *r);

// Turns the call to a band, once the device is done with the one before.
void aim_run(run *r, int64_t group, int64_t part);
// Hands the band's result of operation `index` to its output.
void emit_result(run *r, int index);
// Shows that so many more bands have been read.
void count_reads(const run *r, int64_t bands);

#endif
