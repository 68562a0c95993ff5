// Exact-mode logsumexp, softmax and log_softmax. The state is the sums of exponentials.h, and the
// value and the rate are those of fold/logits.h.
#include "fold/begin.h"
#include "fold/exact/exponentials.h"

typedef WF_NAME(sums) WF_NAME(state);
#include "fold/softmax_options.h"

WF_FN WF_REAL WF_NAME(scaled_bias)(WF_REAL bias, WF_NAME(params) p) {
  if (WF_ON_GPU && !(WF_VARIANT & WF_SOFTMAX_BIAS_SCALED)) return bias;
  return WF_NAME(flushed)(bias) * WF_NAME(flushed)(WF_NAME(bias_scale)(p));
}

WF_FN WF_REAL WF_NAME(logit)(WF_X x, WF_VALUE_TYPE(WF_Y_T) bias, WF_NAME(params) p) {
  return WF_NAME(value_of)(WF_EXACT_REAL(WF_X_T, x),
                           WF_NAME(scaled_bias)(WF_EXACT_REAL(WF_Y_T, bias), p), p.logits,
                           WF_VARIANT);
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_softmax_params p) { return WF_NAME(no_sums)(); }

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_softmax_params p) {
  return WF_NAME(merge_sums)(a, b, p.logits);
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_softmax_params p) {
  return WF_NAME(add_any_value)(s, WF_NAME(logit)(item.x, item.y, p), p.logits);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_softmax_params p) {
  WF_NAME(terms) values;
  WF_REAL peak = s.peak;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    values.at[i] = WF_IS_VALID(run, i) ? WF_NAME(logit)(run.x[i], run.y[i], p) : -WF_INFINITY;
    peak = WF_MATH(max)(peak, values.at[i]);
  }
#if defined(WF_RUN_WORDS) && WF_T_BYTES(WF_X_T) == 2 && WF_REAL_T == WF_T_F32 && \
    !(WF_VARIANT & WF_SOFTMAX_BIASED)
  if (WF_IS_FULL(run)) peak = wf_max_f32(s.peak, WF_NAME(packed_extreme)(run, false));
#endif
  return WF_NAME(add_values)(s, values, WF_NAME(as_peak)(peak), p.logits);
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_softmax_params p) {
  return WF_NAME(warp_sums)(g, s, p.logits);
}
#endif

WF_FN WF_REAL WF_NAME(log_of_sum)(WF_NAME(totals) totals) {
  return WF_NAME(logarithm)(WF_NAME(quotient)(totals.all, totals.peak));
}

WF_FN WF_REAL WF_NAME(logsumexp)(WF_REAL peak, WF_NAME(totals) totals, wf_params p) {
  return WF_NAME(flushed)(WF_NAME(scale_add)(peak, WF_NAME(rate)(p), WF_NAME(log_of_sum)(totals)));
}

WF_FN WF_NAME(with_sink) WF_NAME(sunk)(WF_NAME(state) s, wf_softmax_params p) {
  WF_REAL sum = 0;
  if (WF_NAME(has_total)(s, p.logits)) {
    const WF_NAME(totals) totals = WF_NAME(totals_of)(s, p.logits);
    sum = WF_NAME(quotient)(totals.all, totals.peak);
  }
  return WF_NAME(join_sink)(WF_NAME(scale_is_valid)(p.logits) ? s.peak : WF_NAN, sum,
                            WF_NAME(rate)(p.logits), WF_FROM_BITS(p.sink));
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_softmax_params p, int output) {
  if (WF_NAME(has_sink)(p)) return WF_NAME(result)(WF_NAME(sunk)(s, p).logsumexp, p.logits);
  WF_REAL x = WF_NAME(scale_is_valid)(p.logits) ? s.peak : WF_NAN;
  if (WF_NAME(has_total)(s, p.logits))
    x = WF_NAME(logsumexp)(s.peak, WF_NAME(totals_of)(s, p.logits), p.logits);
  return WF_NAME(result)(x, p.logits);
}

// `factor` is 1 / sum, or for log_softmax its logarithm. A softmax is `vanished`, which is 0 or
// NaN, unless its power of two is above `floor`: so no result is subnormal.
typedef struct {
  WF_REAL peak, factor, floor, vanished;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(nan_statistics)(WF_REAL peak) {
  WF_NAME(statistics) slice = {peak, WF_NAN, WF_INFINITY, WF_NAN};
  return slice;
}

WF_FN WF_NAME(statistics) WF_NAME(statistics_by)(WF_REAL peak, WF_REAL factor) {
  WF_WORD field = WF_MATH(bits)(factor) >> WF_FRACTION_BITS;
  WF_NAME(statistics)
  slice = {peak, factor, WF_FROM_BITS(WF_MATH(bits)(WF_ROUNDER) + 1 - field), 0};
  return slice;
}

WF_FN WF_NAME(statistics) WF_NAME(statistics_of)(WF_REAL peak, WF_NAME(totals) totals) {
  return WF_NAME(statistics_by)(peak, (WF_VARIANT & WF_SOFTMAX_LOG)
                                          ? 0 - WF_NAME(log_of_sum)(totals)
                                          : WF_NAME(quotient)(totals.peak, totals.all));
}

WF_FN WF_NAME(statistics) WF_NAME(statistics_with_sink)(WF_NAME(with_sink) joined, bool logs) {
  if (WF_MATH(is_nan)(joined.factor)) return WF_NAME(nan_statistics)(joined.origin);
  return WF_NAME(statistics_by)(joined.origin, logs ? joined.log_factor : joined.factor);
}

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_softmax_params p) {
  if (WF_NAME(has_sink)(p))
    return WF_NAME(statistics_with_sink)(WF_NAME(sunk)(s, p), (WF_VARIANT & WF_SOFTMAX_LOG) != 0);
  if (!WF_NAME(has_total)(s, p.logits)) return WF_NAME(nan_statistics)(s.peak);
  return WF_NAME(statistics_of)(s.peak, WF_NAME(totals_of)(s, p.logits));
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_softmax_params p,
                             int output) {
  WF_REAL value = WF_NAME(logit)(item.x, item.y, p);
#if WF_VARIANT & WF_SOFTMAX_LOG
  value = WF_NAME(as_peak)(value);
  return WF_NAME(result)(
      WF_NAME(scale_gap)(value, slice.peak, WF_NAME(rate)(p.logits), slice.factor), p.logits);
#else
  WF_REAL slope = WF_NAME(slope)(p.logits);
  WF_REAL rounded = WF_NAME(scale_gap)(value, slice.peak, slope, WF_ROUNDER);
  WF_REAL fraction = WF_NAME(scale_gap)(value, slice.peak, slope, WF_ROUNDER - rounded);
  WF_REAL share = WF_NAME(exp2_near_zero)(fraction, 1, 0) * slice.factor;
  share = WF_NAME(times_power)(share, rounded);
  share = rounded > slice.floor ? share : slice.vanished;
  return WF_REAL_T == WF_T_F32 ? WF_MATH(number)(share) : WF_NAME(result)(share, p.logits);
#endif
}

WF_FN wf_number WF_NAME(left_out)(wf_softmax_params p, int output) {
  return WF_NAME(result)((WF_VARIANT & WF_SOFTMAX_LOG) ? -WF_INFINITY : 0, p.logits);
}

#include "fold/end.h"
