// The gradients of the reductions that add up a function of each element: sum, mean, sum_squares
// and norm with `ord` 1. All that they can need of a slice is its count.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                         \
  (WF_T_IS_FLOAT(t) * (WF_FOR(sum_backward, WF_BIT(WF_ADDS_VALUES)) |          \
                       WF_FOR(mean_backward, WF_BIT(WF_ADDS_SHARES)) |         \
                       WF_FOR(sum_squares_backward, WF_BIT(WF_ADDS_SQUARES)) | \
                       WF_FOR(norm_backward, WF_BIT(WF_ADDS_MAGNITUDES))))
#define WF_TRAITS(variant) WF_ASSOCIATIVE

WF_DESCRIPTOR(sum_backward) = {
    WF_GRADIENT_OF(WF_SUM, "sum"),
    WF_WITH_WEIGHTS(WF_WEIGHTED_SUM, WF_OPT(EXACT)),
    .fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_VALUES},
    .exact_fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_VALUES},
};

WF_DESCRIPTOR(mean_backward) = {
    WF_GRADIENT_OF(WF_MEAN, "mean"),
    WF_WITH_WEIGHTS(WF_WEIGHTED_SPREAD, WF_OPT(EXACT)),
    .fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_SHARES},
    .exact_fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_SHARES},
};

WF_DESCRIPTOR(sum_squares_backward) = {
    WF_GRADIENT_OF(WF_SUM_SQUARES, "sum_squares"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT)),
    .fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_SQUARES},
    .exact_fold = {WF_FOLD_SUM_GRADIENT, WF_ADDS_SQUARES},
};

#else

#include "fold/begin.h"
#include "fold/counter.h"
#include "fold/gradient.h"

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.count += WF_VARIANT == WF_ADDS_SHARES ? 1 : 0;
  return s;
}

typedef WF_REAL WF_NAME(statistics); // what each element's derivative is multiplied by

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  if (WF_VARIANT == WF_ADDS_SHARES) return WF_NAME(share_of_gradient)((WF_REAL)s.count, p);
  return WF_NAME(tidy)(WF_NAME(result_gradient)(p), p);
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) factor, WF_ITEM item, wf_params p, int output) {
#if WF_VARIANT == WF_ADDS_SQUARES
  const WF_REAL half_of_it = WF_NAME(tidy)(WF_NAME(tidy)((WF_REAL)item.x, p) * factor, p);
  return WF_MATH(number)(WF_NAME(one_nan)(half_of_it * 2));
#elif WF_VARIANT == WF_ADDS_MAGNITUDES
  return WF_MATH(number)(WF_NAME(one_nan)(WF_NAME(sign)((WF_REAL)item.x) * factor));
#else
  return WF_MATH(number)(WF_NAME(one_nan)(factor));
#endif
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
