// The contract's table of operations, written apart from the library's descriptors.
#ifndef CHECK_RULES_H
#define CHECK_RULES_H

#include "number.h"

// The oracle knows the operations and types up to these. The suite skips any that follow. The
// selections and the gradients of reductions come after the other folds, and have cases of their
// own.
#define LAST_FOLDING_OP WF_NORMALIZE_BACKWARD
#define LAST_KNOWN_OP WF_PROD_BACKWARD
#define LAST_KNOWN_DTYPE WF_E5M2

static inline bool is_builtin(wf_op op) { return op != WF_FOLD; }
static inline bool is_arg(wf_op op) { return op == WF_ARGMIN || op == WF_ARGMAX; }
static inline bool is_bitwise(wf_op op) { return op >= WF_BITWISE_AND && op <= WF_BITWISE_XOR; }
static inline bool is_spread(wf_op op) { return op == WF_VAR || op == WF_STD; }
// Of a softmax: its input is that one's result.
static inline bool is_backward(wf_op op) {
  return op == WF_SOFTMAX_BACKWARD || op == WF_LOG_SOFTMAX_BACKWARD;
}
static inline bool is_loss(wf_op op) { return op >= WF_CROSS_ENTROPY && op <= WF_KL_DIV; }
// That of logsumexp too.
static inline bool is_loss_gradient(wf_op op) {
  return (op >= WF_CROSS_ENTROPY_BACKWARD && op <= WF_KL_DIV_BACKWARD_Q) ||
         op == WF_LOGSUMEXP_BACKWARD;
}
static inline bool is_plain_gradient(wf_op op) {
  return (op >= WF_SUM_BACKWARD && op <= WF_NORM_BACKWARD) || op == WF_PROD_BACKWARD;
}
static inline bool takes_result_gradient(wf_op op) {
  return is_loss_gradient(op) || is_plain_gradient(op);
}
static inline bool takes_labels(wf_op op) {
  return op == WF_CROSS_ENTROPY || op == WF_CROSS_ENTROPY_BACKWARD;
}
static inline bool takes_q(wf_op op) {
  return op == WF_KL_DIV || op == WF_KL_DIV_BACKWARD || op == WF_KL_DIV_BACKWARD_Q;
}
// The gradients too.
static inline bool is_norm(wf_op op) { return op >= WF_RMS_NORM && op <= WF_NORMALIZE_BACKWARD; }
static inline bool is_norm_gradient(wf_op op) { return is_norm(op) && op >= WF_RMS_NORM_BACKWARD; }
static inline bool is_normalize(wf_op op) {
  return op == WF_NORMALIZE || op == WF_NORMALIZE_BACKWARD;
}
static inline bool takes_weight(wf_op op) { return is_norm(op) && !is_normalize(op); }
static inline bool has_states(wf_op op) { return !is_backward(op) && !is_norm(op); }
static inline bool keeps_shape(wf_op op) {
  return op == WF_SOFTMAX || op == WF_LOG_SOFTMAX || is_backward(op) || takes_result_gradient(op) ||
         is_norm(op);
}
static inline bool takes_scale(wf_op op) {
  return op == WF_LOGSUMEXP || is_loss(op) ||
         (keeps_shape(op) && !is_norm(op) && !is_plain_gradient(op));
}
static inline bool takes_bias(wf_op op) { return takes_scale(op) && !is_backward(op); }
static inline bool takes_weights(wf_op op) {
  return op == WF_SUM || op == WF_MEAN || op == WF_VAR || op == WF_STD;
}
static inline bool takes_sink(wf_op op) {
  return op == WF_LOGSUMEXP || op == WF_SOFTMAX || op == WF_LOG_SOFTMAX;
}
static inline bool takes_second(wf_op op) {
  return is_backward(op) || is_norm_gradient(op) || op == WF_FOLD;
}
static inline bool takes_initial(wf_op op) { return op <= WF_ABSMAX || is_bitwise(op); }

bool takes_input(wf_op op, wf_dtype input);
bool has_exact_mode(wf_op op); // one that differs from the default
wf_op state_op_of(wf_op op);   // whose partial states serve it
wf_dtype default_result(wf_op op, wf_dtype input);

typedef enum ruling { MUST_WORK, MUST_FAIL, UNSPECIFIED } ruling;
ruling rule_on_result(wf_op op, wf_dtype input, wf_dtype result);

#endif
