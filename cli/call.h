// The library's arguments for one band of a job.
#ifndef CLI_CALL_H
#define CLI_CALL_H

#include "job.h"
#include "staging.h"

// A block of the input, and the slices that it holds or adds to.
typedef struct band {
  box positions, slices;
} band;

// Outputs have the input's rank and order, and no memory until allocate_staged gives them some.
typedef struct call {
  band band;
  staged inputs[MAX_INPUTS], outputs[MAX_OUTPUTS][2]; // an operation may have a second
  wf_tensor tensors[MAX_OUTPUTS][2];                  // those, as the library takes them
  wf_shard shard;                                     // where the band lies, for sample
  int64_t start[WF_MAX_RANK], whole[WF_MAX_RANK];
  const wf_tensor *input;
  wf_options options[MAX_OUTPUTS];
  wf_result results[MAX_OUTPUTS];
  wf_result_info infos[MAX_OUTPUTS]; // of the whole job
} call;

// The whole job, with no data. NULL where the library refuses it.
call *outline_call(job *j);
// Turns it to one band, with its data.
void aim_call(job *j, const band *b, call *c);
// Gives all of its outputs memory.
void allocate_outputs(const job *j, call *c);
void release_call(const job *j, call *c);

// The whole of an operation's outputs, with the reduced axes kept, and the part that a call gives.
typedef struct result_part {
  dense_layout layout;
  box part;
} result_part;
result_part part_of_result(job *j, const call *c, int index);
// What wf_merge and wf_finish must be given again.
wf_options later_options(const call *c, int index);

#endif
