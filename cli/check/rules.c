#include "check/rules.h"

bool takes_input(wf_op op, wf_dtype input) {
  if (op == WF_ABSMIN || op == WF_ABSMAX) return !is_complex(input);
  if (is_bitwise(op)) return is_integral(input);
  return !(takes_scale(op) || keeps_shape(op)) || is_float(input);
}

wf_dtype default_result(wf_op op, wf_dtype input) {
  number_kind kind = dtypes[input].kind;
  bool selects = (op >= WF_MIN && op <= WF_ABSMAX) || op == WF_TOP_K;
  if (kind == KIND_FLOAT && dtypes[input].bytes == 1 && !selects) input = WF_F32;
  if (is_loss(op)) return is_double(input) ? WF_F64 : WF_F32;
  switch (op) {
  case WF_SUM:
  case WF_PROD: return kind == KIND_UNSIGNED ? WF_U64 : is_integral(input) ? WF_I64 : input;
  case WF_ABSMIN:
  case WF_ABSMAX: return kind == KIND_SIGNED ? input + (WF_U8 - WF_I8) : input;
  case WF_ARGMIN:
  case WF_ARGMAX:
  case WF_FOLD:
  case WF_SAMPLE:
  case WF_COUNT:
  case WF_COUNT_NONZERO: return WF_I64;
  case WF_ANY:
  case WF_ALL: return WF_BOOL;
  case WF_MEDIAN:
  case WF_QUANTILE:
  case WF_MEAN: return is_integral(input) ? WF_F64 : input;
  case WF_VAR:
  case WF_STD:
  case WF_SUM_SQUARES:
  case WF_NORM: return is_integral(input) ? WF_F64 : dtypes[input].part;
  default: return input;
  }
}

ruling rule_on_result(wf_op op, wf_dtype input, wf_dtype result) {
  if (!takes_input(op, input)) return MUST_FAIL;
  wf_dtype natural = default_result(op, input);
  if (result == natural) return MUST_WORK;
  if (is_arg(op)) return result == WF_I32 || result == WF_U32 ? MUST_WORK : MUST_FAIL;
  if (is_complex(natural)) return is_complex(result) ? MUST_WORK : MUST_FAIL;
  if (is_float(natural) && is_integral(result)) return MUST_FAIL;
  if (result == WF_BOOL || is_complex(result)) return UNSPECIFIED;
  return is_float(natural) || op == WF_SUM || op == WF_PROD ? MUST_WORK : UNSPECIFIED;
}

bool has_exact_mode(wf_op op) {
  return op == WF_SUM || (op >= WF_MEAN && op <= WF_LOG_SOFTMAX) || is_loss(op) ||
         is_loss_gradient(op) || is_norm(op) || is_backward(op) ||
         (is_plain_gradient(op) && op != WF_PROD_BACKWARD);
}

wf_op state_op_of(wf_op op) {
  if (!keeps_shape(op)) return op;
  return takes_labels(op)            ? WF_CROSS_ENTROPY
         : takes_q(op)               ? WF_KL_DIV
         : op == WF_ENTROPY_BACKWARD ? WF_ENTROPY
                                     : WF_LOGSUMEXP;
}
