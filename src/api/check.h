// Checks of all that a plan depends on. Addresses and run-time values are checked by each run.
#ifndef WF_API_CHECK_H
#define WF_API_CHECK_H

#include "api/call.h"

// Checks the options' size, and that the operation takes those that are set.
wf_status wf_check_options(wf_op op, const wf_options *options);

// Checks one result but for its output, and makes its recipe. `dtype` is the result type, or
// WF_NO_DTYPE for the default.
wf_status wf_check_request(const wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                           const wf_options *options, wf_dtype dtype, wf_recipe *recipe);

// Refuses an index or a count that `positions` would not fit.
wf_status wf_check_positions(const wf_recipe *recipe, int64_t positions);
// Refuses a reduction over nothing that has no identity.
wf_status wf_check_identity(wf_op op, const wf_options *options);

// Checks the whole call, and gives a recipe and a fold for each result.
wf_status wf_check_call(const wf_device *device, const wf_call *call, wf_recipe *recipes,
                        wf_fold_use *uses);

#endif
