// The options of top_k, the quantiles and sample, as a variant and run-time parameters.
#ifndef WF_PLAN_SELECTION_H
#define WF_PLAN_SELECTION_H

#include "ops/select/params.h"
#include "plan/problem.h"

// A whole number up to `most`, such as k. `limit` comes before that in the message.
wf_status wf_read_count(const char *name, const wf_scalar *count, const char *limit, int64_t most,
                        int64_t *value);
// Bits such as WF_SELECT_TOP_P.
int wf_selection_variant(wf_option_set given);
// Refuses values that are out of range.
wf_status wf_encode_selection_params(const wf_request *request, const wf_options *options,
                                     wf_selection_params *params);

#endif
