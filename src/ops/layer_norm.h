// layer_norm and the gradients of it, var and std, which all need the distances from the mean.
// As in ops/moments.h, values are measured from a pivot, itself one of
// them, so that an offset that they share cancels before anything is rounded. fold/norms.h says how
// they keep within range.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                                 \
  (WF_T_IS_FLOAT(t) * (WF_KEEPS_LAYER_NORM * (WF_BIT(0) | WF_BIT(WF_NORMS_RESIDUAL)) | \
                       WF_KEEPS_SPREAD_BACKWARD * WF_BIT(WF_NORMS_OF_REDUCTION) |      \
                       WF_FOR(layer_norm_backward, WF_BIT(WF_NORMS_GRADIENT))))
#define WF_TRAITS(variant) 0

static void adapt_layer_norm(const wf_request *request, wf_fold_choice *fold,
                             wf_fold_choice *exact_fold) {
  if (!request->second) return;
  fold->variant |= WF_NORMS_RESIDUAL;
  exact_fold->variant |= WF_NORMS_RESIDUAL;
}

WF_DESCRIPTOR(layer_norm) = {
    .summary = "each element less the mean, over the standard deviation, with a weight and a bias",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS),
    .tensors =
        {WF_RESIDUAL_USE,
         WF_WEIGHT_USE(true),
         {.option = WF_OPT_BIAS, .operand = WF_OPERAND_W, .dtypes = WF_FLOATS, .map_only = true},
         WF_STATISTIC_USE(RSTD),
         WF_STATISTIC_USE(MEAN)},
    .second_output = {WF_SECOND_TOTAL, WF_OPT(RESIDUAL)},
    .in_place = true,
    .last_axis = true,
    .eps = 1e-5,
    .fold = {WF_FOLD_LAYER_NORM, 0},
    .exact_fold = {WF_FOLD_EXACT_NORMS, WF_EXACT_NORMS_CENTRED},
    .adapt = adapt_layer_norm,
};

WF_DESCRIPTOR(layer_norm_backward) = {
    .summary = "the gradient of layer_norm's input",
    .job = WF_MAPS,
    .inputs = WF_FLOATS,
    .typing = WF_TYPING_FLOAT,
    .options = WF_OPT(EXACT) | WF_OPT(EPS),
    .tensors = {WF_GRADIENT_USE, WF_WEIGHT_USE(false), WF_TOTAL_GRADIENT_USE, WF_SAVED_RSTD_USE,
                WF_PARAMETER_GRADIENT_USE(WEIGHT), WF_PARAMETER_GRADIENT_USE(BIAS)},
    .in_place = true,
    .last_axis = true,
    .forward = WF_LAYER_NORM,
    .fold = {WF_FOLD_LAYER_NORM, WF_NORMS_GRADIENT},
    .exact_fold = {WF_FOLD_EXACT_NORMS, WF_EXACT_NORMS_CENTRED | WF_NORMS_GRADIENT},
};

WF_DESCRIPTOR(var_backward) = {
    WF_GRADIENT_OF(WF_VAR, "var"),
    WF_WITH_WEIGHTS(WF_WEIGHTED_SPREAD, WF_OPT(EXACT) | WF_OPT(CORRECTION)),
    .fold = {WF_FOLD_LAYER_NORM, WF_NORMS_OF_REDUCTION},
    .exact_fold = {WF_FOLD_EXACT_SPREAD_GRADIENT, WF_EXACT_NORMS_CENTRED},
};

WF_DESCRIPTOR(std_backward) = {
    WF_GRADIENT_OF(WF_STD, "std"),
    WF_WITH_WEIGHTS(WF_WEIGHTED_SPREAD, WF_OPT(EXACT) | WF_OPT(CORRECTION)),
    .fold = {WF_FOLD_LAYER_NORM, WF_NORMS_OF_REDUCTION},
    .exact_fold = {WF_FOLD_EXACT_SPREAD_GRADIENT, WF_EXACT_NORMS_CENTRED},
};

#else

#include "fold/begin.h"

// `pivot` alone is not scaled. `mean` is less the pivot, and `squares` is the sum of the squared
// distances from the mean. `dot` is that of each distance times its gradient.
#if WF_VARIANT & WF_NORMS_GRADIENT
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak)         \
  FIELD(WF_REAL, count)        \
  FIELD(WF_REAL, pivot)        \
  FIELD(WF_REAL, mean) FIELD(WF_REAL, squares) FIELD(WF_REAL, gradients) FIELD(WF_REAL, dot)
#else
#define WF_STATE(FIELD, ARRAY) \
  FIELD(WF_REAL, peak)         \
  FIELD(WF_REAL, count) FIELD(WF_REAL, pivot) FIELD(WF_REAL, mean) FIELD(WF_REAL, squares)
#endif
#include "fold/state.h"

#if WF_VARIANT & WF_NORMS_OF_REDUCTION
#include "fold/gradient.h"
#endif
#include "fold/norms.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  s.peak = WF_NAME(rough_root_of_eps)(p);
  return s;
}

// The same state, under a peak that is no lower.
WF_FN WF_NAME(state) WF_NAME(under)(WF_NAME(state) s, WF_REAL peak) {
  WF_REAL factor = WF_NAME(shrinkage)(s.peak, peak);
  s.mean *= factor;
  s.squares = s.squares * factor * factor;
#if WF_VARIANT & WF_NORMS_GRADIENT
  s.dot *= factor;
#endif
  s.peak = peak;
  return s;
}

// Of two states under one peak.
WF_FN WF_NAME(state) WF_NAME(add)(WF_NAME(state) a, WF_NAME(state) b) {
  WF_REAL scale = WF_NAME(scale_of)(a.peak), count = a.count + b.count;
  WF_REAL each = WF_MATH(reciprocal)(WF_PICK(count > 0, count, 1));
  WF_REAL share = b.count * each, rest = a.count * each;
  a.pivot = WF_PICK(a.count > 0, a.pivot, b.pivot);
  WF_REAL gap = (b.pivot * scale - a.pivot * scale) + (b.mean - a.mean);
  a.mean += gap * share;
  a.squares += b.squares + gap * (a.count * share) * gap;
#if WF_VARIANT & WF_NORMS_GRADIENT
  a.dot += b.dot + gap * (b.gradients * rest - a.gradients * share);
  a.gradients += b.gradients;
#endif
  (void)rest;
  a.count = count;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  WF_REAL peak = WF_NAME(raised)(a.peak, b.peak);
  return WF_NAME(add)(WF_NAME(under)(a, peak), WF_NAME(under)(b, peak));
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) one = WF_ZEROS;
  one.pivot = WF_NAME(value)(item, p);
  one.count = 1;
#if WF_VARIANT & WF_NORMS_GRADIENT
  one.gradients = WF_NAME(gradient)(item, p);
#endif
  return WF_NAME(add)(WF_NAME(under)(s, WF_NAME(raised)(s.peak, one.pivot)), one);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) gaps = WF_NAME(values_of)(run, p);
  WF_REAL peak = WF_NAME(peak_of)(s.peak, gaps), scale = WF_NAME(scale_of)(peak);
  WF_NAME(state) own = WF_ZEROS;
  own.count = (WF_REAL)wf_popcount_u32(run.valid);
  WF_UNROLL
  for (int i = WF_RUN_LENGTH - 1; i >= 0; i--)
    own.pivot = WF_IS_VALID(run, i) ? gaps.at[i] : own.pivot;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    gaps.at[i] = WF_IS_VALID(run, i) ? WF_MATH(fma)(gaps.at[i], scale, -own.pivot * scale) : 0;
    own.squares = WF_MATH(fma)(gaps.at[i], gaps.at[i], own.squares);
#if WF_VARIANT & WF_NORMS_GRADIENT
    own.gradients += WF_NAME(gradient_at)(run, i, p);
    own.dot = WF_MATH(fma)(gaps.at[i], WF_NAME(gradient_at)(run, i, p), own.dot);
#endif
  }
  // The pivot is in the run, so these differences cancel by no more than the run's length.
  WF_REAL sum = WF_NAME(add_terms)(gaps);
  own.mean = sum * (WF_IS_FULL(run) ? (WF_REAL)1 / WF_RUN_LENGTH : WF_MATH(reciprocal)(own.count));
  own.squares = WF_MATH(fma)(-sum, own.mean, own.squares);
#if WF_VARIANT & WF_NORMS_GRADIENT
  own.dot = WF_MATH(fma)(-own.gradients, own.mean, own.dot);
#endif
  return WF_NAME(add)(WF_NAME(under)(s, peak), own);
}

#ifdef WF_HAS_WARP
// Any lane's pivot will do, and an empty state's has the least bits.
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s = WF_NAME(under)(s, WF_NAME(warp_greatest_bits)(g, s.peak));
  WF_NAME(state) whole = s;
  whole.pivot = WF_NAME(warp_greatest_bits)(g, s.pivot);
  whole.count = WF_MATH(warp_sum)(g, s.count);
  WF_REAL scale = WF_NAME(scale_of)(s.peak);
  WF_REAL gap = s.count > 0 ? (s.pivot * scale - whole.pivot * scale) + s.mean : 0;
  whole.mean =
      WF_MATH(warp_sum)(g, gap * s.count) * WF_MATH(reciprocal)(whole.count > 0 ? whole.count : 1);
  gap -= whole.mean;
  whole.squares = WF_MATH(warp_sum)(g, WF_MATH(fma)(gap * s.count, gap, s.squares));
#if WF_VARIANT & WF_NORMS_GRADIENT
  whole.gradients = WF_MATH(warp_sum)(g, s.gradients);
  whole.dot = WF_MATH(warp_sum)(g, WF_MATH(fma)(gap, s.gradients, s.dot));
#endif
  return whole;
}
#endif

// (value * scale - pivot - mean) * inverse is normalised. The gradient is its own, less `level`,
// less `slope` times that, over the standard deviation.
typedef struct {
  WF_REAL scale, pivot, mean, inverse;
#if WF_VARIANT & WF_NORMS_GRADIENT
  WF_REAL level, slope;
#elif WF_VARIANT & WF_NORMS_OF_REDUCTION
  WF_REAL factor; // of the gradient, apart from `inverse`, since their product may be out of range
#endif
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  if (WF_NAME(has_rstd)(p))
    s = WF_NAME(under)(s, WF_NAME(raised)(s.peak, WF_NAME(rough_root_of_eps)(p)));
  WF_NAME(statistics) slice;
  // Equal values are divided by the root of eps alone, which their scale might flush to 0.
  bool is_constant = (s.squares == 0) & (s.peak > WF_NAME(rough_root_of_eps)(p));
  slice.scale = WF_PICK(is_constant, 1, WF_NAME(scale_of)(s.peak));
  slice.pivot = s.pivot * slice.scale;
  slice.mean = s.mean;
  WF_REAL each = WF_MATH(reciprocal)(s.count);
  slice.inverse = WF_MATH(reciprocal)(
      WF_MATH(sqrt)(s.squares * each + WF_NAME(eps)(p) * slice.scale * slice.scale));
  const WF_REAL saved =
      WF_NAME(parameter)(p, 0) * WF_PICK(is_constant, 1, WF_NAME(unit_of)(s.peak));
  slice.inverse = WF_PICK(WF_NAME(has_rstd)(p), saved, slice.inverse);
#if WF_VARIANT & WF_NORMS_GRADIENT
  slice.level = s.gradients * each;
  slice.slope = s.dot * each * slice.inverse;
#elif WF_VARIANT & WF_NORMS_OF_REDUCTION
  const bool of_std = (p.given & WF_NORMS_OF_STD) != 0;
  const WF_REAL gradient = WF_NAME(result_gradient)(p), excess = s.count - WF_NAME(parameter)(p, 0);
  const WF_REAL freedom = WF_PICK(excess > 0, excess, WF_NAN);
  const WF_REAL over_length = WF_MATH(reciprocal)(WF_MATH(sqrt)(s.squares * freedom));
  slice.inverse =
      WF_PICK(of_std, WF_PICK(s.squares == 0, 0 * freedom, over_length), 2 / freedom * gradient);
  // With an infinity among the values the variance is NaN, and so is all of its gradient.
  slice.factor = WF_PICK(of_std, gradient, WF_NAME(unit_of)(s.peak)) + 0 * s.squares;
#endif
  return slice;
}

// The rstd and the mean, or the factors. The mean is summed under the scale, where it cannot
// overflow.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  if (WF_VARIANT & ~(WF_NORMS_RESIDUAL | WF_NORMS_HAS_RSTD)) return WF_MATH(number)(0);
  const WF_NAME(statistics) slice = WF_NAME(prepare)(s, p);
  const WF_REAL mean = (s.pivot * WF_NAME(scale_of)(s.peak) + s.mean) * WF_NAME(unit_of)(s.peak);
  const WF_REAL statistic =
      WF_PICK(output == 0, slice.scale * slice.inverse, WF_PICK(s.count > 0, mean, WF_NAN));
  const WF_REAL factor = WF_PICK(output < 2, WF_PICK(output == 0, slice.scale, slice.inverse),
                                 WF_PICK(output == 2, slice.pivot, slice.mean));
  return WF_MATH(number)(WF_PICK(p.given & WF_NORMS_GIVES_FACTORS, factor, statistic));
}

WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  WF_REAL gap = WF_MATH(fma)(WF_NAME(value)(item, p), slice.scale, -slice.pivot);
  WF_REAL normalised = (gap - slice.mean) * slice.inverse;
#if WF_VARIANT & WF_NORMS_GRADIENT
  if (output > 0) return WF_NAME(parameter_term)(normalised, item, output);
  WF_REAL own = WF_MATH(fma)(-normalised, slice.slope, WF_NAME(gradient)(item, p) - slice.level);
  return WF_NAME(outcome)(own * slice.inverse, slice.scale, item, p);
#elif WF_VARIANT & WF_NORMS_OF_REDUCTION
  return WF_MATH(number)(normalised * slice.factor);
#else
  return WF_NAME(weighted)(normalised, item, p, output);
#endif
}

#include "fold/end.h"

#endif
