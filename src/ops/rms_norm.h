// rms_norm, normalize and their gradients: the norms that divide a slice by its size, and do not
// centre it. fold/norms.h says how they keep within range. The gradient of norm is here too, as it
// is what normalize gives.
#ifdef WF_DESCRIBING

#define ANY_ORD(bits) (WF_BIT(bits) | WF_BIT(WF_NORMS_MAGNITUDES | (bits)))
#define WF_VARIANTS(t)                                                               \
  (WF_T_IS_FLOAT(t) * (WF_KEEPS_RMS_NORM * (WF_BIT(0) | WF_BIT(WF_NORMS_RESIDUAL)) | \
                       WF_FOR(rms_norm_backward, WF_BIT(WF_NORMS_GRADIENT)) |        \
                       WF_FOR(norm_backward, WF_BIT(WF_NORMS_OF_REDUCTION)) |        \
                       WF_FOR(normalize, ANY_ORD(0)) |                               \
                       WF_FOR(normalize_backward, ANY_ORD(WF_NORMS_GRADIENT))))
#define WF_TRAITS(variant) 0

static void adapt_rms_norm(const wf_request *request, wf_fold_choice *fold,
                           wf_fold_choice *exact_fold) {
  if (request->second) fold->variant |= WF_NORMS_RESIDUAL;
  exact_fold->variant = fold->variant;
  if (request->ord == WF_ORD_2) return;
  fold->variant |= WF_NORMS_MAGNITUDES;
  exact_fold->variant |= WF_EXACT_NORMS_MAGNITUDES;
}

WF_DESCRIPTOR(rms_norm) = {
    .summary = "each element over the root mean square, times a weight",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS) | WF_OPT(WEIGHT_OFFSET),
    .tensors = {WF_RESIDUAL_USE, WF_WEIGHT_USE(true), WF_STATISTIC_USE(RSTD)},
    .second_output = {WF_SECOND_TOTAL, WF_OPT(RESIDUAL)},
    .in_place = true,
    .last_axis = true,
    .eps = 1e-6,
    .fold = {WF_FOLD_RMS_NORM, 0},
    .exact_fold = {WF_FOLD_EXACT_NORMS, 0},
    .adapt = adapt_rms_norm,
};

WF_DESCRIPTOR(rms_norm_backward) = {
    .summary = "the gradient of rms_norm's input",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS) | WF_OPT(WEIGHT_OFFSET),
    .tensors = {WF_GRADIENT_USE, WF_WEIGHT_USE(false), WF_TOTAL_GRADIENT_USE, WF_SAVED_RSTD_USE,
                WF_PARAMETER_GRADIENT_USE(WEIGHT)},
    .in_place = true,
    .last_axis = true,
    .forward = WF_RMS_NORM,
    .fold = {WF_FOLD_RMS_NORM, WF_NORMS_GRADIENT},
    .exact_fold = {WF_FOLD_EXACT_NORMS, WF_NORMS_GRADIENT},
};

WF_DESCRIPTOR(normalize) = {
    .summary = "each element over the vector norm",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS) | WF_OPT(ORD),
    .in_place = true,
    .last_axis = true,
    .eps = 1e-12,
    .fold = {WF_FOLD_RMS_NORM, 0},
    .exact_fold = {WF_FOLD_EXACT_NORMS, 0},
    .adapt = adapt_rms_norm,
};

WF_DESCRIPTOR(normalize_backward) = {
    .summary = "the gradient of normalize",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS) | WF_OPT(ORD),
    .tensors = {WF_GRADIENT_USE},
    .in_place = true,
    .last_axis = true,
    .forward = WF_NORMALIZE,
    .fold = {WF_FOLD_RMS_NORM, WF_NORMS_GRADIENT},
    .exact_fold = {WF_FOLD_EXACT_NORMS, WF_NORMS_GRADIENT},
    .adapt = adapt_rms_norm,
};

static void adapt_norm_backward(const wf_request *request, wf_fold_choice *fold,
                                wf_fold_choice *exact_fold) {
  if (request->ord == WF_ORD_1) *fold = (wf_fold_choice){WF_FOLD_SUM_GRADIENT, WF_ADDS_MAGNITUDES};
  if (request->ord == WF_ORD_INFINITY) *fold = wf_ops[WF_ABSMAX_BACKWARD]->fold;
  if (request->ord != WF_ORD_2) *exact_fold = *fold;
}

WF_DESCRIPTOR(norm_backward) = {
    WF_GRADIENT_OF(WF_NORM, "norm"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT) | WF_OPT(ORD)),
    .fold = {WF_FOLD_RMS_NORM, WF_NORMS_OF_REDUCTION},
    .exact_fold = {WF_FOLD_EXACT_SPREAD_GRADIENT, 0},
    .adapt = adapt_norm_backward,
};

#else

#include "fold/begin.h"

// `sum` is of the squares, or with WF_NORMS_MAGNITUDES of the magnitudes, and then `count` is of
// those that equal the peak. `dot` is of each value times its gradient.
#if WF_VARIANT & WF_NORMS_GRADIENT
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak) FIELD(WF_REAL, count) FIELD(WF_REAL, sum) FIELD(WF_REAL, dot)
#else
#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, peak) FIELD(WF_REAL, count) FIELD(WF_REAL, sum)
#endif
#include "fold/state.h"

#if WF_VARIANT & WF_NORMS_OF_REDUCTION
#include "fold/gradient.h"
#endif
#include "fold/norms.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.peak = WF_PICK(p.given & WF_NORMS_CLAMPS, WF_NAME(eps)(p), WF_NAME(rough_root_of_eps)(p));
  return s;
}

// The same state, under a peak that is no lower.
WF_FN WF_NAME(state) WF_NAME(under)(WF_NAME(state) s, WF_REAL peak) {
  WF_REAL factor = WF_NAME(shrinkage)(s.peak, peak);
  s.sum *= factor;
#if WF_VARIANT & WF_NORMS_MAGNITUDES
  s.count = WF_PICK(s.peak == peak, s.count, 0);
#else
  s.sum *= factor;
#endif
#if WF_VARIANT & WF_NORMS_GRADIENT
  s.dot *= factor;
#endif
  s.peak = peak;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(add)(WF_NAME(state) a, WF_NAME(state) b) {
  a.count += b.count;
  a.sum += b.sum;
#if WF_VARIANT & WF_NORMS_GRADIENT
  a.dot += b.dot;
#endif
  return a;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  WF_REAL peak = WF_NAME(raised)(a.peak, b.peak);
  return WF_NAME(add)(WF_NAME(under)(a, peak), WF_NAME(under)(b, peak));
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_REAL x = WF_NAME(value)(item, p), peak = WF_NAME(raised)(s.peak, x);
  WF_REAL scaled = x * WF_NAME(scale_of)(peak);
  WF_NAME(state) one = WF_ZEROS;
#if WF_VARIANT & WF_NORMS_MAGNITUDES
  one.count = WF_PICK(WF_MATH(abs)(x) == peak, 1, 0);
  one.sum = WF_MATH(abs)(scaled);
#else
  one.count = 1;
  one.sum = scaled * scaled;
#endif
#if WF_VARIANT & WF_NORMS_GRADIENT
  one.dot = scaled * WF_NAME(gradient)(item, p);
#endif
  return WF_NAME(add)(WF_NAME(under)(s, peak), one);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) values = WF_NAME(values_of)(run, p);
  WF_REAL peak = WF_NAME(peak_of)(s.peak, values), scale = WF_NAME(scale_of)(peak);
  WF_NAME(state) own = WF_ZEROS;
  if (!(WF_VARIANT & WF_NORMS_MAGNITUDES)) own.count = (WF_REAL)wf_popcount_u32(run.valid);
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_REAL scaled = values.at[i] * scale;
#if WF_VARIANT & WF_NORMS_MAGNITUDES
    if (WF_IS_VALID(run, i) && WF_MATH(abs)(values.at[i]) == peak) own.count += 1;
    own.sum += WF_MATH(abs)(scaled);
#else
    own.sum = WF_MATH(fma)(scaled, scaled, own.sum);
#endif
#if WF_VARIANT & WF_NORMS_GRADIENT
    own.dot = WF_MATH(fma)(scaled, WF_NAME(gradient_at)(run, i, p), own.dot);
#endif
  }
  return WF_NAME(add)(WF_NAME(under)(s, peak), own);
}

#ifdef WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s = WF_NAME(under)(s, WF_NAME(warp_greatest_bits)(g, s.peak));
  s.count = WF_MATH(warp_sum)(g, s.count);
  s.sum = WF_MATH(warp_sum)(g, s.sum);
#if WF_VARIANT & WF_NORMS_GRADIENT
  s.dot = WF_MATH(warp_sum)(g, s.dot);
#endif
  return s;
}
#endif

// A value times `scale` times `inverse` is normalised. The gradient is its own, less `slope` times
// the divisor's derivative, over the divisor.
typedef struct {
  WF_REAL scale, inverse;
#if WF_VARIANT & WF_NORMS_GRADIENT
  WF_REAL slope, least; // of the magnitudes that the divisor depends on
#endif
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  const bool clamps =
      (WF_VARIANT & WF_NORMS_OF_REDUCTION) ? true : (p.given & WF_NORMS_CLAMPS) != 0;
  if (WF_NAME(has_rstd)(p))
    s = WF_NAME(under)(s, WF_NAME(raised)(s.peak, WF_NAME(rough_root_of_eps)(p)));
  WF_NAME(statistics) slice = WF_ZEROS;
  slice.scale = WF_NAME(scale_of)(s.peak);
  WF_REAL eps = WF_NAME(eps)(p) * slice.scale;
#if WF_VARIANT & WF_NORMS_MAGNITUDES
  const bool by_peak = (p.given & WF_NORMS_BY_PEAK) != 0;
  WF_REAL size = WF_PICK(by_peak & (s.sum == s.sum), s.peak * slice.scale, s.sum);
  WF_REAL sharers = WF_PICK(by_peak, s.count, 1);
#else
  WF_REAL sharers = WF_PICK(clamps, 1, s.count);
  WF_REAL size =
      WF_MATH(sqrt)(s.sum * WF_MATH(reciprocal)(sharers) + WF_PICK(clamps, 0, eps * slice.scale));
#endif
  const bool is_clamped = clamps & ((size < eps) | ((sharers == 0) & (size == eps)));
  slice.inverse = WF_MATH(reciprocal)(WF_PICK(is_clamped, eps, size));
  slice.inverse = WF_PICK(WF_NAME(has_rstd)(p), WF_NAME(parameter)(p, 0) * WF_NAME(unit_of)(s.peak),
                          slice.inverse);
  if (WF_VARIANT & WF_NORMS_OF_REDUCTION) slice.inverse = WF_PICK(size == 0, 0, slice.inverse);
#if WF_VARIANT & WF_NORMS_GRADIENT
  slice.slope = WF_PICK(is_clamped, 0, s.dot * slice.inverse * WF_MATH(reciprocal)(sharers));
  slice.least = WF_PICK(p.given & WF_NORMS_BY_PEAK, s.peak, 0);
#endif
  return slice;
}

// The rstd, or the factors.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  if (WF_VARIANT & ~(WF_NORMS_RESIDUAL | WF_NORMS_HAS_RSTD)) return WF_MATH(number)(0);
  const WF_NAME(statistics) slice = WF_NAME(prepare)(s, p);
  const WF_REAL factor = WF_PICK(output == 0, slice.scale, slice.inverse);
  return WF_MATH(number)(
      WF_PICK(p.given & WF_NORMS_GIVES_FACTORS, factor, slice.scale * slice.inverse));
}

WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  WF_REAL x = WF_NAME(value)(item, p), normalised = x * slice.scale * slice.inverse;
#if WF_VARIANT & WF_NORMS_GRADIENT
  if (output > 0) return WF_NAME(parameter_term)(normalised, item, output);
  WF_REAL derivative = normalised;
#if WF_VARIANT & WF_NORMS_MAGNITUDES
  WF_REAL size = WF_MATH(abs)(x);
  derivative = WF_PICK((size >= slice.least) & (x != 0), WF_PICK(x < 0, -1, 1), 0);
#endif
  WF_REAL own = WF_MATH(fma)(-derivative, slice.slope, WF_NAME(gradient)(item, p));
  return WF_NAME(outcome)(own * slice.inverse, slice.scale, item, p);
#elif WF_VARIANT & WF_NORMS_OF_REDUCTION
  return WF_MATH(number)(normalised * WF_NAME(result_gradient)(p));
#else
  return WF_NAME(weighted)(normalised, item, p, output);
#endif
}

#include "fold/end.h"

#endif
