// The families of operations, as the contract groups them.
#ifndef CLI_OPERATION_H
#define CLI_OPERATION_H

#include <warpfold.h>

static inline bool is_builtin(wf_op op) { return wf_op_name(op) && op != WF_FOLD; }
static inline bool is_arg(wf_op op) { return op == WF_ARGMIN || op == WF_ARGMAX; }
static inline bool is_bitwise(wf_op op) { return op >= WF_BITWISE_AND && op <= WF_BITWISE_XOR; }
static inline bool is_spread(wf_op op) { return op == WF_VAR || op == WF_STD; }
static inline bool is_backward(wf_op op) {
  return op == WF_SOFTMAX_BACKWARD || op == WF_LOG_SOFTMAX_BACKWARD;
}
static inline bool keeps_shape(wf_op op) {
  return op == WF_SOFTMAX || op == WF_LOG_SOFTMAX || is_backward(op);
}
static inline bool takes_scale(wf_op op) { return op == WF_LOGSUMEXP || keeps_shape(op); }
static inline bool takes_bias(wf_op op) { return takes_scale(op) && !is_backward(op); }
static inline bool takes_second(wf_op op) { return is_backward(op) || op == WF_FOLD; }
static inline bool takes_initial(wf_op op) { return op <= WF_ABSMAX || is_bitwise(op); }

#endif
