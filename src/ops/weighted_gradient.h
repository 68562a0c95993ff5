// The gradients of sum, mean, var and std with `weights`: by the input, or by the weights. A weight
// of 0 has a gradient too, unless its value is not finite.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                              \
  (WF_KEEPS(weights) * WF_T_IS_FLOAT(t) *           \
   (WF_FOR(sum_backward, WF_BIT(WF_WEIGHTED_SUM)) | \
    (WF_KEEPS(mean_backward) | WF_KEEPS_SPREAD_BACKWARD) * WF_BIT(WF_WEIGHTED_SPREAD)))
#define WF_TRAITS(variant) 0

#else

#include "fold/begin.h"
#include "fold/gradient.h"
#include "fold/weights.h"
#include "fold/weighted_sums.h"

#define WF_HAS_LONG_STEP

// `factor` multiplies every derivative. The mean is pivot + rest.
typedef struct {
  WF_REAL factor;
#if WF_VARIANT == WF_WEIGHTED_SPREAD
  WF_REAL pivot, rest, variance;
#endif
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  WF_NAME(statistics) slice = WF_ZEROS;
  slice.factor = WF_NAME(result_gradient)(p);
#if WF_VARIANT == WF_WEIGHTED_SPREAD
  const bool is_empty = s.mass == 0, of_mean = (p.given & WF_WEIGHTED_OF_MEAN) != 0;
  const WF_REAL variance = WF_NAME(variance)(s, p), freedom = s.weight - WF_NAME(parameter)(p, 0);
  const WF_REAL of_root = WF_PICK(variance == 0, 0, 1 / (2 * WF_MATH(sqrt)(variance)));
  const WF_REAL outer =
      WF_PICK(p.given & WF_WEIGHTED_ROOT, of_root, WF_PICK(WF_MATH(is_nan)(variance), WF_NAN, 1));
  slice.factor = WF_PICK(is_empty, 0, slice.factor / freedom * WF_PICK(of_mean, 1, outer));
  slice.pivot = s.pivot[0];
  slice.rest = WF_PICK(is_empty, 0, s.sum[0] / s.weight);
  slice.variance = WF_PICK(is_empty, 0, variance);
#endif
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  const WF_REAL x = (WF_REAL)item.x, weight = WF_NAME(weight)(item.y);
  const bool by_weights = (p.given & WF_WEIGHTED_BY_WEIGHTS) != 0;
#if WF_VARIANT == WF_WEIGHTED_SPREAD
  const bool of_mean = (p.given & WF_WEIGHTED_OF_MEAN) != 0;
  const WF_REAL gap = x - slice.pivot - slice.rest;
  const WF_REAL derivative = WF_PICK(by_weights, WF_PICK(of_mean, gap, gap * gap - slice.variance),
                                     WF_PICK(of_mean, weight, 2 * weight * gap));
#else
  const WF_REAL derivative = WF_PICK(by_weights, x, weight);
#endif
  const bool may_start_to_count = by_weights & (weight == 0) & (WF_MATH(abs)(x) < WF_INFINITY);
  return WF_MATH(number)(
      WF_PICK(WF_NAME(weighs)(item.y, p) | may_start_to_count, derivative * slice.factor, 0));
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
