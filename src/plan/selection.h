// The options of top_k, the quantiles and sample, as a variant and run-time parameters.
#ifndef WF_PLAN_SELECTION_H
#define WF_PLAN_SELECTION_H

#include "ops/select/params.h"
#include "plan/problem.h"

// Refuses a `k` that is no whole number from 0 to `length`.
wf_status wf_read_k(const wf_scalar *k, int64_t length, int64_t *value);
// Bits such as WF_SELECT_TOP_P.
int wf_selection_variant(wf_option_set given);
// Refuses values that are out of range.
wf_status wf_encode_selection_params(const wf_request *request, const wf_options *options,
                                     wf_selection_params *params);

#endif
