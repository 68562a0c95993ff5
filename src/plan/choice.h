// From an operation and its types to the fold that computes it.
#ifndef WF_PLAN_CHOICE_H
#define WF_PLAN_CHOICE_H

#include "plan/problem.h"

double wf_ord_value(wf_ord ord);

wf_dtype wf_default_result(const wf_request *request);
// Of each of its outputs: the default type, and all that it may have.
wf_dtype wf_output_dtype(const wf_request *request, int output);
wf_dtypes wf_output_dtypes(const wf_request *request, int output);
// Whether f32 would lose the operation's accuracy, so that it is `widened` where there is f64.
bool wf_gains_from_f64(const wf_request *request);
// The result types that a built-in operation can give for an input type.
wf_dtypes wf_result_dtypes(wf_op op, wf_dtype input);
// The same, given the options too.
wf_dtypes wf_request_result_dtypes(const wf_request *request);

// The types must be ones that the operation takes and gives. Leaves `first_output` and
// `param_offset` 0.
wf_status wf_choose_fold(const wf_request *request, wf_fold_use *use);
// The same for a fold that is chosen already.
wf_status wf_use_built_in_fold(wf_fold_choice fold, wf_dtype accumulator, wf_fold_use *use);

// The bytes of one slice in a partial state.
static inline int wf_stored_bytes(const wf_request *request, const wf_fold_use *use) {
  return use->state_bytes + (request->counted ? (int)sizeof(uint64_t) : 0);
}

#endif
