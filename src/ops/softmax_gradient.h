// The gradients of softmax and log_softmax, from their output X and its gradient Y:
//   softmax:      scale * x * (y - sum(x * y))
//   log_softmax:  scale * (y - exp(x) * sum(y))
#ifdef WF_DESCRIBING

#define IN_BOTH_MODES(variant) \
  (WF_BIT(variant) | WF_KEEPS_EXACT * WF_BIT((variant) | WF_SOFTMAX_GRADIENT_EXACT))
#define WF_VARIANTS(t)                                              \
  (WF_T_IS_FLOAT(t) * (WF_FOR(softmax_backward, IN_BOTH_MODES(0)) | \
                       WF_FOR(log_softmax_backward, IN_BOTH_MODES(WF_SOFTMAX_LOG))))
#define WF_TRAITS(variant) ((variant)&WF_SOFTMAX_GRADIENT_EXACT ? WF_SAME_BITS | WF_ASSOCIATIVE : 0)

WF_DESCRIPTOR(softmax_backward) = {
    .summary = "the gradient of softmax, from its result and that one's gradient",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(SCALE),
    .tensors = {WF_SCALES_USE, WF_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_SOFTMAX,
    .fold = {WF_FOLD_SOFTMAX_GRADIENT, 0},
    .exact_fold = {WF_FOLD_SOFTMAX_GRADIENT, WF_SOFTMAX_GRADIENT_EXACT},
};

WF_DESCRIPTOR(log_softmax_backward) = {
    .summary = "the gradient of log_softmax, from its result and that one's gradient",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(SCALE),
    .tensors = {WF_SCALES_USE, WF_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_LOG_SOFTMAX,
    .fold = {WF_FOLD_SOFTMAX_GRADIENT, WF_SOFTMAX_LOG},
    .exact_fold = {WF_FOLD_SOFTMAX_GRADIENT, WF_SOFTMAX_GRADIENT_EXACT | WF_SOFTMAX_LOG},
};

#else

#include "fold/begin.h"

#define WF_SLICE_ARGUMENTS(X) X(0, WF_REAL_T, real) // the scale
#define WF_MAP_OUTPUTS 1

#if WF_VARIANT & WF_SOFTMAX_GRADIENT_EXACT
#include "fold/exact/term.h"
#include "fold/exact/math.h"
#include "fold/exact/result.h"
#include "fold/exact/term_sum.h"

WF_FN WF_REAL WF_NAME(term)(WF_ITEM item) {
  const WF_REAL y = WF_NAME(flushed)(WF_EXACT_REAL(WF_Y_T, item.y));
  if (WF_VARIANT & WF_SOFTMAX_LOG) return y;
  return WF_NAME(flushed)(WF_NAME(flushed)(WF_EXACT_REAL(WF_X_T, item.x)) * y);
}

typedef WF_REAL WF_NAME(statistics);

WF_FN WF_REAL WF_NAME(prepare)(WF_NAME(state) s, wf_params p) { return WF_NAME(sum_of)(s); }

WF_FN wf_number WF_NAME(map)(WF_REAL sum, WF_ITEM item, wf_params p, int output) {
  const WF_REAL x = WF_NAME(flushed)(WF_EXACT_REAL(WF_X_T, item.x));
  const WF_REAL y = WF_NAME(flushed)(WF_EXACT_REAL(WF_Y_T, item.y));
  const WF_REAL gradient = (WF_VARIANT & WF_SOFTMAX_LOG)
                               ? WF_MATH(fma)(-WF_NAME(exponential)(x), sum, y)
                               : x * WF_NAME(flushed)(y - sum);
  const WF_REAL scale = WF_NAME(flushed)(WF_NAME(parameter)(p, 0));
  return WF_NAME(map_result)(WF_NAME(flushed)(WF_NAME(flushed)(gradient) * scale), p);
}

#else
#include "fold/real_sum.h"

WF_FN WF_REAL WF_NAME(term)(WF_ITEM item) {
  return (WF_VARIANT & WF_SOFTMAX_LOG) ? (WF_REAL)item.y : (WF_REAL)item.x * (WF_REAL)item.y;
}

typedef WF_NAME(state) WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) { return s; }

WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) s, WF_ITEM item, wf_params p, int output) {
  WF_REAL x = (WF_REAL)item.x, y = (WF_REAL)item.y;
  WF_REAL gradient = (WF_VARIANT & WF_SOFTMAX_LOG) ? y - WF_MATH(exp)(x) * s.sum : x * (y - s.sum);
  return WF_MATH(number)(gradient * WF_NAME(parameter)(p, 0));
}

#endif

#include "fold/sum_of_terms.h"

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
