// A problem on the caller's axes, while its operands are being placed.
#ifndef WF_API_DRAFT_H
#define WF_API_DRAFT_H

#include "api/lower.h"
#include "plan/view.h"

typedef struct wf_draft {
  const wf_call *call;
  const wf_steps *steps;
  wf_problem *problem;
  wf_sources *sources;
  wf_axis *axes;
  int rank;
  wf_axes reduced;
  const wf_options *options; // of the step's first result
  wf_shape slices, results;  // the same, but for a scan
} wf_draft;

// Lines the tensor's axes up with the last of the input's, less those in `absent`.
void wf_place(wf_draft *d, int operand, const wf_tensor *tensor, wf_axes absent);
// In C order, as stored states and temporaries are.
void wf_place_dense(wf_draft *d, int operand, wf_dtype dtype, const wf_shape *shape);
// Says where a run finds the operand, unless it is empty.
void wf_add_source(wf_draft *d, int operand, int result, int role, uint64_t byte_offset);

#endif
