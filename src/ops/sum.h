// sum. Integers accumulate as unsigned, and so wrap.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) \
  ((WF_KEEPS(sum) | WF_KEEPS_PARAMETER_GRADIENTS) * !WF_T_IS_SIGNED(t) * WF_BIT(0))
#define WF_TRAITS(variant) WF_IS_CHEAP

// Bools add up to a bool by "or", as in NumPy.
static void adapt_sum(const wf_request *request, wf_fold_choice *fold, wf_fold_choice *exact_fold) {
  if (request->result == WF_BOOL) *fold = (wf_fold_choice){WF_FOLD_BITWISE, WF_BITS_OR};
}

WF_DESCRIPTOR(sum) = {
    .summary = "the sum",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_WIDEN,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .tensors = {WF_WEIGHTS_USE},
    .fold = {WF_FOLD_SUM, 0},
    .weighted_variant = WF_WEIGHTED_SUM,
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_SUM},
    .adapt = adapt_sum,
};

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) ARRAY(WF_REAL, sum, WF_PARTS)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {{0}};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) s.sum[part] += WF_NAME(part)(item.x, part);
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) a.sum[part] += b.sum[part];
  return a;
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++)
    if (p.given) s.sum[part] += WF_NAME(parameter)(p, part);
  return WF_NAME(number)(s.sum[0], s.sum[WF_PARTS - 1]);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
#if WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) <= 2
  s.sum[0] += WF_NAME(part)(WF_NAME(narrow_sum)(run), 0);
#else
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) {
    WF_NAME(terms) terms;
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH; i++)
      terms.at[i] = WF_IS_VALID(run, i) ? WF_NAME(part)(run.x[i], part) : 0;
    s.sum[part] += WF_NAME(add_terms)(terms);
  }
#endif
  return s;
}

#if WF_ON_GPU && WF_T_IS_INTEGER(WF_ACC_T)
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s.sum[0] = WF_MATH(warp_sum)(g, s.sum[0]);
  return s;
}
#endif

#include "fold/end.h"

#endif
