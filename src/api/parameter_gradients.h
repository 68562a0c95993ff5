// The steps that give the gradients of a norm's weight and bias, beside that of its input.
#ifndef WF_API_PARAMETER_GRADIENTS_H
#define WF_API_PARAMETER_GRADIENTS_H

#include "api/draft.h"

static inline bool wf_has_parameter_gradients(const wf_options *whole) {
  return whole->weight_gradient || whole->bias_gradient;
}

// Adds all the steps of such a result, for the alignments that are served. `room` is scratch.
wf_status wf_add_parameter_steps(wf_device *device, const wf_call *call, int result,
                                 const bool serves[2], wf_steps *steps, wf_lowered *room);
// Gives the step that maps its wf_problem.sums.
void wf_place_sums(wf_draft *d, const wf_step_folds *step);
// For the purposes from WF_PURPOSE_FACTORS on.
wf_status wf_lower_parameter_step(wf_draft *d, const wf_step_folds *step);

#endif
