// The gradients of softmax and log_softmax, from their output X and its gradient Y:
//   softmax:      scale * x * (y - sum(x * y))
//   log_softmax:  scale * (y - exp(x) * sum(y))
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) \
  (WF_T_IS_FLOAT(t) *  \
   (WF_FOR(softmax_backward, WF_BIT(0)) | WF_FOR(log_softmax_backward, WF_BIT(WF_SOFTMAX_LOG))))
#define WF_TRAITS(variant) 0

WF_DESCRIPTOR(softmax_backward) = {
    .summary = "the gradient of softmax, from its result and that one's gradient",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(SCALE),
    .tensors = {WF_SCALES_USE, WF_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_SOFTMAX,
    .fold = {WF_FOLD_SOFTMAX_GRADIENT, 0},
};

WF_DESCRIPTOR(log_softmax_backward) = {
    .summary = "the gradient of log_softmax, from its result and that one's gradient",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(SCALE),
    .tensors = {WF_SCALES_USE, WF_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_LOG_SOFTMAX,
    .fold = {WF_FOLD_SOFTMAX_GRADIENT, WF_SOFTMAX_LOG},
};

#else

#include "fold/begin.h"

#include "fold/real_sum.h"

#define WF_SLICE_ARGUMENTS(X) X(0, WF_REAL_T, real) // the scale

WF_FN WF_REAL WF_NAME(term)(WF_X x, WF_VALUE_TYPE(WF_Y_T) y) {
  return (WF_VARIANT & WF_SOFTMAX_LOG) ? (WF_REAL)y : WF_NAME(part)(x, 0) * (WF_REAL)y;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.sum += WF_NAME(term)(item.x, item.y);
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) terms;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    terms.at[i] = WF_IS_VALID(run, i) ? WF_NAME(term)(run.x[i], run.y[i]) : 0;
  s.sum += WF_NAME(add_terms)(terms);
  return s;
}

typedef WF_NAME(state) WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) { return s; }

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) s, WF_ITEM item, wf_params p, int output) {
  WF_REAL x = WF_NAME(part)(item.x, 0), y = (WF_REAL)item.y;
  WF_REAL gradient = (WF_VARIANT & WF_SOFTMAX_LOG) ? y - WF_MATH(exp)(x) * s.sum : x * (y - s.sum);
  return WF_MATH(number)(gradient * WF_NAME(parameter)(p, 0));
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
