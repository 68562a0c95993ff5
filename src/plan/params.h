// The run-time parameters of the built-in folds, from a call's options.
#ifndef WF_PLAN_PARAMS_H
#define WF_PLAN_PARAMS_H

#include "fold/variants.h"
#include "plan/choice.h"

// Refuses values that are out of range. The bits do not depend on the floating-point mode.
wf_status wf_encode_params(const wf_request *request, wf_dtype accumulator,
                           const wf_options *options, wf_params *params);
// The same, for a call that writes states.
wf_status wf_encode_partial_params(const wf_request *request, wf_dtype accumulator,
                                   const wf_options *options, wf_params *params);

// What a call with weights adds to wf_params.given.
uint32_t wf_weighted_bits(const wf_request *request, const wf_options *options);

// Whether the operation is logsumexp or a softmax, whose parameters are these.
static inline bool wf_is_of_logsumexp(wf_op op) {
  return wf_ops[op]->fold.kind == WF_FOLD_LOGSUMEXP;
}
wf_status wf_encode_softmax_params(const wf_request *request, wf_dtype accumulator,
                                   const wf_options *options, wf_softmax_params *params);

// Whether the operation is a loss or a gradient of one, whose parameters are these.
static inline bool wf_is_of_a_loss(wf_op op) { return wf_is_loss_fold(wf_ops[op]->fold.kind); }
wf_status wf_encode_loss_params(const wf_request *request, wf_dtype accumulator,
                                const wf_options *options, int64_t label_end,
                                wf_loss_params *params);
// `ignore_index`, or its default.
wf_status wf_ignored_label(const wf_options *options, int64_t *label);

// Refuses what the encoding of any built-in operation's parameters would.
wf_status wf_check_params(const wf_request *request, wf_dtype accumulator,
                          const wf_options *options);

// The bits of the real and imaginary part of `empty`, as a result of `dtype` holds them.
wf_status wf_encode_empty(const wf_scalar *empty, wf_dtype dtype, uint64_t parts[2]);

// The result over nothing, given parameters that wf_encode_params has made.
wf_scalar wf_identity_of(const wf_request *request, wf_dtype accumulator, const wf_params *params);

#endif
