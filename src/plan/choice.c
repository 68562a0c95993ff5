#include "plan/choice.h"

#include <math.h>

#include "base/error.h"
#include "fold/variants.h"
#include "fold/dtype.h"
#include "ops/select/params.h"
#include "plan/exact.h"
#include "plan/kept.h"
#include "plan/user_fold.h"

// A weighted sum is typed as a mean is.
static wf_op typed_as(const wf_request *request) {
  return request->op == WF_SUM && wf_is_weighted(request) ? WF_MEAN : request->op;
}

wf_dtype wf_default_result(const wf_request *request) {
  wf_dtype input = request->input;
  if (request->op == WF_FOLD) return wf_fold_default_real(request);
  switch (wf_ops[typed_as(request)]->typing) {
  case WF_TYPING_WIDEN:
    if (!wf_is_integer(input)) return wf_arithmetic_dtype(input);
    return input == WF_BOOL || wf_is_signed(input) ? WF_I64 : WF_U64;
  case WF_TYPING_MAGNITUDE: return wf_unsigned_dtype(input);
  case WF_TYPING_INDEX:
  case WF_TYPING_COUNT: return WF_I64;
  case WF_TYPING_TRUTH: return WF_BOOL;
  case WF_TYPING_AVERAGE: return wf_is_integer(input) ? WF_F64 : wf_arithmetic_dtype(input);
  case WF_TYPING_SPREAD:
    return wf_is_integer(input) ? WF_F64 : wf_arithmetic_dtype(wf_real_dtype(input));
  case WF_TYPING_FLOAT: return wf_arithmetic_dtype(input);
  case WF_TYPING_LOSS: return wf_is_narrow_float(input) ? WF_F32 : input;
  default: return input;
  }
}

wf_dtype wf_output_dtype(const wf_request *request, int output) {
  if (request->op == WF_FOLD) return wf_fold_result_dtype(request, output);
  switch (output == 0 ? WF_NO_SECOND_OUTPUT : wf_ops[request->op]->second_output.kind) {
  case WF_SECOND_TOTAL: return (wf_dtype)WF_TOTAL_T(request->input, request->second);
  case WF_SECOND_INDICES: return WF_I64;
  case WF_SECOND_LOG_PROBABILITY: return wf_value_dtype(request->input);
  default: return request->result;
  }
}

wf_dtypes wf_output_dtypes(const wf_request *request, int output) {
  if (request->op == WF_FOLD) return wf_convertible_dtypes(wf_fold_result_dtype(request, output));
  bool is_index = output > 0 && wf_ops[request->op]->second_output.kind == WF_SECOND_INDICES;
  return is_index ? WF_INDEX_DTYPES : WF_DTYPE_BIT(wf_output_dtype(request, output));
}

static bool is_wide_integer(wf_dtype dtype) {
  return wf_is_integer(dtype) && wf_dtype_size(dtype) >= 4;
}

bool wf_gains_from_f64(const wf_request *request) {
  if (wf_needs_f64(request->result)) return false;
  if (!wf_is_weighted(request))
    return wf_ops[request->op]->widens_integers && !request->exact &&
           is_wide_integer(request->input);
  if (wf_needs_f64(request->input) || wf_needs_f64(request->second)) return false;
  // No product of f32 values leaves the range of f64.
  return request->exact ? is_wide_integer(request->input) || is_wide_integer(request->second)
                        : request->op != WF_SUM && request->op != WF_SUM_BACKWARD;
}

wf_dtypes wf_request_result_dtypes(const wf_request *request) {
  return wf_result_dtypes(typed_as(request), request->input);
}

wf_dtypes wf_result_dtypes(wf_op op, wf_dtype input) {
  wf_dtypes convertible = wf_convertible_dtypes(input);
  if (wf_op_selects(op)) convertible &= WF_REALS;
  if (wf_op_sorts(op)) return WF_OFFSET_DTYPES;
  switch (wf_ops[op]->typing) {
  case WF_TYPING_BITS: return convertible & WF_BOOL_AND_INTEGERS;
  case WF_TYPING_INDEX: return WF_INDEX_DTYPES;
  case WF_TYPING_TRUTH: return WF_ALL_DTYPES;
  case WF_TYPING_COUNT: return wf_convertible_dtypes(WF_I64);
  case WF_TYPING_AVERAGE: return convertible & (WF_FLOATS | WF_COMPLEXES);
  case WF_TYPING_SPREAD: return WF_FLOATS | WF_COMPLEXES;
  case WF_TYPING_FLOAT:
  case WF_TYPING_LOSS: return WF_FLOATS;
  default: return convertible;
  }
}

static wf_dtype accumulator_of(const wf_request *request, bool compares) {
  if (compares) return wf_value_dtype(request->input);
  if (wf_is_integer(request->result)) return wf_dtype_size(request->result) == 8 ? WF_U64 : WF_U32;
  bool wide = request->widened || wf_needs_f64(request->input) || wf_needs_f64(request->second) ||
              wf_needs_f64(request->result);
  if (wf_is_complex(request->input)) return wide ? WF_C128 : WF_C64;
  return wide ? WF_F64 : WF_F32;
}

double wf_ord_value(wf_ord ord) { return ord == WF_ORD_1 ? 1 : ord == WF_ORD_2 ? 2 : INFINITY; }

wf_status wf_use_built_in_fold(wf_fold_choice fold, wf_dtype accumulator, wf_fold_use *use) {
  const wf_fold_instance *it = wf_instances_of(fold.kind);
  while (it->accumulator && (it->accumulator != accumulator || it->variant != fold.variant)) it++;
  if (!it->accumulator)
    return wf_fail(WF_UNSUPPORTED, "fold %s has no variant %d in %s", wf_fold_name(fold.kind),
                   fold.variant, wf_dtype_name(accumulator));
  *use = (wf_fold_use){
      .kind = fold.kind,
      .variant = fold.variant,
      .accumulator = accumulator,
      .outputs = 1,
      .param_bytes = it->param_bytes,
      .state_bytes = it->state_bytes,
      .narrow_state_bytes = it->narrow_state_bytes < it->state_bytes ? it->narrow_state_bytes : 0,
      .indexed = it->traits & WF_READS_INDEX,
      .same_bits = it->traits & WF_SAME_BITS,
      .associative = it->traits & (WF_COMPARES | WF_ASSOCIATIVE) || wf_is_integer(accumulator)};
  return WF_OK;
}

static wf_status choose_weighted_fold(const wf_request *request, wf_fold_use *use) {
  const wf_descriptor *op = wf_ops[request->op];
  if (op->forward && request->exact)
    return wf_fail(WF_UNSUPPORTED, "exact is set, but %s does not take it with weights",
                   wf_op_name(request->op));
  const wf_fold_choice fold = {op->forward      ? WF_FOLD_WEIGHTED_GRADIENT
                               : request->exact ? WF_FOLD_EXACT_WEIGHTED
                                                : WF_FOLD_WEIGHTED,
                               op->weighted_variant};
  const wf_dtype accumulator = accumulator_of(request, false);
  if (request->exact && fold.variant == WF_WEIGHTED_SPREAD && accumulator == WF_C128)
    return wf_fail(WF_UNSUPPORTED,
                   "exact is set, but %s of complex numbers takes it with weights only if no type "
                   "has over 32 bits, nor an integer over 16",
                   wf_op_name(request->op));
  return wf_use_built_in_fold(fold, accumulator, use);
}

static wf_status choose_built_in_fold(const wf_request *request, wf_fold_use *use) {
  if (wf_is_weighted(request)) return choose_weighted_fold(request, use);
  const wf_descriptor *op = wf_ops[request->op];
  wf_fold_choice fold = op->fold, exact_fold = op->exact_fold;
  if (op->adapt) op->adapt(request, &fold, &exact_fold);
  bool compares = wf_instances_of(fold.kind)->traits & WF_COMPARES;
  wf_dtype accumulator = accumulator_of(request, compares);

  // Results that involve no rounding are exact as they stand.
  if (!request->exact || compares || wf_is_integer(accumulator))
    return wf_use_built_in_fold(fold, accumulator, use);
  if (!exact_fold.kind)
    return wf_fail(WF_INVALID, "exact is set, but %s takes it only for an integer result, not %s",
                   wf_op_name(request->op), wf_dtype_name(request->result));
  if (!wf_is_exact_fold(exact_fold.kind)) return wf_use_built_in_fold(exact_fold, accumulator, use);
  *use = wf_use_exact_fold(exact_fold, request->input, request->result);
  return WF_OK;
}

wf_status wf_choose_fold(const wf_request *request, wf_fold_use *use) {
  WF_TRY(wf_check_kept(request));
  if (WF_KEEPS(fold) && wf_op_is_users(request->op)) return wf_choose_user_fold(request, use);
  if (wf_op_sorts(request->op))
    *use = (wf_fold_use){.accumulator = WF_U32};
  else if (wf_op_selects(request->op))
    *use = (wf_fold_use){.kind = wf_ops[request->op]->fold.kind,
                         .variant = request->filters,
                         .accumulator = wf_value_dtype(request->input),
                         .param_bytes = sizeof(wf_selection_params),
                         .indexed = request->op == WF_SAMPLE,
                         .same_bits = request->op == WF_SAMPLE};
  else
    WF_TRY(choose_built_in_fold(request, use));
  use->option_bits = wf_option_bits(request);
  if (wf_is_loss_fold(use->kind) && !wf_logit_variant(request)) use->option_bits |= WF_LOSS_PLAIN;
  use->outputs = 1 + request->has_second_output;
  return WF_OK;
}
