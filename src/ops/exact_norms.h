// All of the norms and their gradients, in exact mode. fold/exact/norm_sums.h adds up in integers,
// and what follows from those sums takes only operations that round alike on every device. x and
// the residual may be subnormal; any other number below the normal range counts as 0.
#ifdef WF_DESCRIBING

#define FORWARD(bits) (WF_BIT(bits) | WF_BIT((bits) | WF_NORMS_RESIDUAL))
#define FOR_ANY_ORD(bits) (WF_BIT(bits) | WF_BIT((bits) | WF_EXACT_NORMS_MAGNITUDES))
#define WF_VARIANTS(t)                                                                      \
  (WF_KEEPS_EXACT * WF_T_IS_FLOAT(t) *                                                      \
   (WF_KEEPS_RMS_NORM * FORWARD(0) | WF_FOR(rms_norm_backward, WF_BIT(WF_NORMS_GRADIENT)) | \
    WF_KEEPS_LAYER_NORM * FORWARD(WF_EXACT_NORMS_CENTRED) |                                 \
    WF_FOR(layer_norm_backward, WF_BIT(WF_EXACT_NORMS_CENTRED | WF_NORMS_GRADIENT)) |       \
    WF_FOR(normalize, FOR_ANY_ORD(0)) |                                                     \
    WF_FOR(normalize_backward, FOR_ANY_ORD(WF_NORMS_GRADIENT))))
#define WF_TRAITS(variant) (WF_SAME_BITS | WF_ASSOCIATIVE)

#else

#include "fold/begin.h"
#include "fold/exact/term.h"
#include "fold/exact/math.h"
#include "fold/exact/result.h"

#define WF_HAS_LARGE_STATE
#include "fold/norms.h"
#include "fold/exact/norm_sums.h"

// ---- The inputs ----

WF_FN WF_REAL WF_NAME(exact_value)(WF_ITEM item, wf_params p) {
  WF_REAL x = WF_EXACT_REAL(WF_X_T, item.x);
  if (!(WF_VARIANT & WF_NORMS_RESIDUAL)) return x;
  // The total as it is stored, which may be narrower than the accumulator.
  const WF_REAL sum = WF_NAME(full_sum)(x, WF_EXACT_REAL(WF_Y_T, item.y));
  const wf_u32 type = WF_NAME(total_type)(p);

#if WF_REAL_T == WF_T_F64
  wf_f32 single = wf_f32_from_bits((wf_u32)wf_carrier_of_f64(sum, WF_T_F32));
#else
  wf_f32 single = sum;
#endif

  const WF_REAL as_f16 = WF_EXACT_REAL(WF_T_F32, wf_f32_from_f16(wf_f16_from_f32(single)));
  const WF_REAL as_bf16 = WF_EXACT_REAL(WF_T_F32, wf_f32_from_bf16(wf_bf16_from_f32(single)));
  const WF_REAL as_wide = WF_PICK(type == WF_T_F32, WF_EXACT_REAL(WF_T_F32, single), sum);
  return WF_PICK(type == WF_T_F16, as_f16, WF_PICK(type == WF_T_BF16, as_bf16, as_wide));
}

WF_FN WF_REAL WF_NAME(exact_weight)(WF_ITEM item, wf_params p) {
  WF_REAL sum =
      WF_NAME(flushed)(WF_NAME(parameter)(p, 1)) + WF_NAME(flushed)(WF_EXACT_REAL(WF_Z_T, item.z));
  return WF_PICK(WF_NAME(inputs)(p) & WF_NORMS_HAS_Z, WF_NAME(flushed)(sum), 1);
}

WF_FN WF_REAL WF_NAME(exact_gradient)(WF_ITEM item, wf_params p) {
  if (!WF_IS_BACKWARD) return 0;
  return WF_NAME(flushed)(WF_NAME(flushed)(WF_EXACT_REAL(WF_Y_T, item.y)) *
                          WF_NAME(exact_weight)(item, p));
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(terms) x = {{WF_NAME(exact_value)(item, p)}}, g = {{WF_NAME(exact_gradient)(item, p)}};
  return WF_NAME(add_values)(s, x, g, 1, 1);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) x, g;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    const WF_ITEM item = WF_NAME(item_of)(run, i);
    x.at[i] = WF_PICK(WF_IS_VALID(run, i), WF_NAME(exact_value)(item, p), 0);
    g.at[i] = WF_PICK(WF_IS_VALID(run, i), WF_NAME(exact_gradient)(item, p), 0);
  }
  return WF_NAME(add_values)(s, x, g, run.valid, WF_RUN_LENGTH);
}

// ---- A slice's statistics ----

// A normalised value is (x * scale - pivot - rest) * shrink * inverse. Where eps is far above the
// values, `shrink` keeps the inverse in range.
typedef struct {
  WF_REAL scale, pivot, rest, shrink, inverse;
#if WF_IS_BACKWARD
  // The gradient is (g * gradient_scale - level - slope * the divisor's derivative) * over, times
  // two powers of two.
  WF_REAL gradient_scale, level, slope, over, first_power, second_power;
  WF_WORD least; // of the magnitudes that the divisor depends on
#else
  WF_REAL rstd, mean; // for `finish`
#endif
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  const bool clamps = (p.given & WF_NORMS_CLAMPS) != 0, by_peak = (p.given & WF_NORMS_BY_PEAK) != 0;
  const WF_NAME(means) m = WF_NAME(means_of)(s, p);
  const bool is_constant = WF_IS_CENTRED && m.size == 0;

  // The divisor is found in units of 2^-power, which suit the greater of the values and eps.
  const WF_REAL eps = WF_NAME(eps)(p), least = clamps ? eps : WF_NAME(rough_root_of_eps)(p);
  const int own = WF_NAME(power_for)(s.peak),
            field = (int)(WF_MATH(bits)(least) >> WF_FRACTION_BITS);
  const int of_eps = field < 2 * WF_BIAS ? WF_BIAS - field : 1 - WF_BIAS;
  const int power = p.real != 0 && (is_constant || of_eps < own) ? of_eps : own;
  const int gap = own > power ? own - power : 0, first = gap < WF_BIAS - 27 ? gap : WF_BIAS - 27;
  const WF_REAL shrink = WF_POWER_OF_TWO(-first),
                further = WF_POWER_OF_TWO(gap - first < 90 ? first - gap : -90);
  const WF_REAL scale = WF_POWER_OF_TWO(own), unit = WF_POWER_OF_TWO(power);
  const WF_REAL own_eps = WF_NAME(flushed)(WF_NAME(scaled_less)(eps, unit, 0));

  WF_REAL inverse = WF_INFINITY;
  bool is_clamped = false;
  if (WF_NAME(has_rstd)(p)) {
    inverse = WF_NAME(flushed)(WF_NAME(flushed)(eps) * WF_POWER_OF_TWO(-power / 2) *
                               WF_POWER_OF_TWO(power / 2 - power));
  } else if (clamps) {
    WF_REAL size = by_peak ? WF_NAME(scaled_less)(WF_FROM_BITS(s.peak), scale, 0) : m.size;
    if (!WF_HAS_MAGNITUDES && size > 0) size *= WF_NAME(inverse_root)(size);
    size = WF_NAME(flushed)(size * shrink * further);
    is_clamped = size < own_eps;
    if (size > 0 || own_eps > 0) inverse = WF_NAME(quotient)(1, is_clamped ? own_eps : size);
  } else {
    WF_REAL square = WF_NAME(flushed)(m.size * shrink * shrink) + WF_NAME(flushed)(own_eps * unit);
    if (square > 0) inverse = WF_NAME(inverse_root)(square);
  }
  // An infinity leaves 0 at the other positions, unless it spoils a mean.
  const bool is_plain = !WF_IS_CENTRED && !WF_IS_BACKWARD && s.peak == WF_MATH(bits)(WF_INFINITY);
  const bool is_finite = WF_NAME(is_finite)(s);
  if (!is_finite) inverse = is_plain ? 0 : WF_NAN;

  WF_NAME(statistics) slice;
  slice.scale = is_constant ? 0 : scale;
  slice.pivot = is_constant ? 0 : m.pivot;
  slice.rest = is_constant ? 0 : m.rest;
  slice.shrink = shrink;
  slice.inverse = inverse * further;
#if WF_IS_BACKWARD
  const int of_gradient = WF_NAME(power_for)(s.gradient_peak), back = power - of_gradient;
  slice.gradient_scale = WF_POWER_OF_TWO(of_gradient);
  slice.level = m.level;
  slice.slope = is_clamped ? 0 : WF_NAME(flushed)(WF_NAME(flushed)(m.dot * shrink) * slice.inverse);
  slice.over = inverse;
  slice.first_power = WF_POWER_OF_TWO(back / 2);
  slice.second_power = WF_POWER_OF_TWO(back - back / 2);
  slice.least = by_peak ? s.peak : 1;
#else
  const WF_REAL half_way = WF_NAME(flushed)((m.pivot + m.rest) * WF_POWER_OF_TWO(-own / 2));
  slice.rstd = s.count > 0 ? inverse * unit : WF_NAN;
  slice.mean = is_finite && s.count > 0 ? half_way * WF_POWER_OF_TWO(own / 2 - own) : WF_NAN;
#endif
  return slice;
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
#if WF_IS_BACKWARD || WF_HAS_MAGNITUDES
  return WF_MATH(number)(0);
#else
  const WF_NAME(statistics) slice = WF_NAME(prepare)(s, p);
  const WF_REAL shrunk = output == 0 ? slice.scale : output == 2 ? slice.pivot : slice.rest;
  const WF_REAL factor = output == 1 ? slice.inverse : shrunk * slice.shrink;
  const WF_REAL statistic = output == 0 ? slice.rstd : slice.mean;
  const WF_REAL value = WF_NAME(flushed)((p.given & WF_NORMS_GIVES_FACTORS) ? factor : statistic);
  return WF_MATH(number)(WF_PICK(WF_MATH(is_nan)(value), WF_NAN, value));
#endif
}

// ---- Each element ----

WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  const WF_REAL x = WF_NAME(exact_value)(item, p);
  if (output == 1) {
    p.result = WF_NAME(total_type)(p);
    return WF_NAME(map_result)(x, p);
  }
  WF_REAL distance = WF_NAME(scaled_less)(x, slice.scale, WF_IS_CENTRED ? slice.pivot : 0);
  if (WF_IS_CENTRED) distance -= slice.rest;
  WF_REAL value = WF_NAME(flushed)(WF_NAME(flushed)(distance * slice.shrink) * slice.inverse);
#if WF_IS_BACKWARD
  if (WF_HAS_MAGNITUDES) {
    const WF_WORD size = WF_NAME(size_bits)(x);
    value =
        WF_PICK((size >= slice.least) & (size != 0), WF_PICK(size != WF_MATH(bits)(x), -1, 1), 0);
  }
  WF_REAL own =
      WF_NAME(flushed)(WF_NAME(exact_gradient)(item, p) * slice.gradient_scale) - slice.level;
  own = WF_NAME(flushed)(WF_MATH(fma)(-value, slice.slope, own));
  value = WF_NAME(flushed)(WF_NAME(flushed)(own * slice.over) * slice.first_power);
  const WF_REAL factor = slice.second_power;
#else
  const WF_REAL factor = WF_NAME(exact_weight)(item, p);
#endif
  const WF_REAL addend = WF_PICK(WF_NAME(inputs)(p) & WF_NORMS_HAS_W,
                                 WF_NAME(flushed)(WF_EXACT_REAL(WF_W_T, item.w)), 0);
  return WF_NAME(map_result)(WF_NAME(flushed)(WF_MATH(fma)(value, factor, addend)), p);
}

#include "fold/end.h"

#endif
