// What the folds of the norms share. Their inputs are:
//   forward    X, the residual Y, the weight Z and the bias W
//   gradient   X, the result's gradient Y, the weight Z and the total's gradient W
//
// A state holds the peak, which is the largest magnitude so far, and its sums are of the values
// times the power of two that brings the peak near 1. So no square overflows, and one that
// underflows is too small to matter. The peak starts at what eps adds to the divisor, which keeps
// eps in range too.

#define WF_MAP_OUTPUTS (WF_VARIANT & WF_NORMS_RESIDUAL ? 2 : 1)

// The gradient of a reduction has included fold/gradient.h. It has no eps, and keeps `correction`
// in its place.
#ifdef WF_TAKES_RESULT_GRADIENT
WF_FN bool WF_NAME(has_rstd)(wf_params p) { return false; }
WF_FN WF_REAL WF_NAME(eps)(wf_params p) { return 0; }
WF_FN WF_REAL WF_NAME(rough_root_of_eps)(wf_params p) { return 0; }
#else
#define WF_SLICE_ARGUMENTS(X) X(0, WF_REAL_T, real)

WF_FN bool WF_NAME(has_rstd)(wf_params p) {
  return ((WF_ON_GPU ? WF_VARIANT : p.given) & WF_NORMS_HAS_RSTD) != 0;
}

WF_FN WF_REAL WF_NAME(eps)(wf_params p) { return WF_NAME(parameter)(p, 0); }

// Near the root of eps, or the whole divisor if the rstd is given, from the bits.
WF_FN WF_REAL WF_NAME(rough_root_of_eps)(wf_params p) {
  const WF_WORD bits = (WF_WORD)p.real, one = WF_MATH(bits)((WF_REAL)1);
  const WF_REAL divisor = WF_PICK(bits < 2 * one, WF_FROM_BITS(2 * one - bits), 0);
  return WF_PICK(bits != 0,
                 WF_PICK(WF_NAME(has_rstd)(p), divisor, WF_FROM_BITS((bits >> 1) + (one >> 1))), 0);
}
#endif

// A NaN in `x` may be passed over. It shows in the sums.
WF_FN WF_REAL WF_NAME(raised)(WF_REAL peak, WF_REAL x) {
  WF_REAL size = WF_MATH(abs)(x);
  if (WF_ON_GPU && WF_REAL_T == WF_T_F32) return WF_MATH(max)(peak, size);
  return WF_PICK(size > peak, size, peak);
}

// The power of two at or below the peak, within the range where its inverse is normal too.
WF_FN WF_REAL WF_NAME(unit_of)(WF_REAL peak) {
  const int limit = WF_REAL_T == WF_T_F32 ? 126 : 1022;
  const WF_REAL least = WF_POWER_OF_TWO(-limit), most = WF_POWER_OF_TWO(limit);
  WF_REAL unit = WF_FROM_BITS(WF_MATH(bits)(peak) & WF_MATH(bits)(WF_INFINITY));
  if (WF_ON_GPU && WF_REAL_T == WF_T_F32) return WF_MATH(min)(WF_MATH(max)(unit, least), most);
  return WF_PICK(unit < least, least, WF_PICK(unit > most, most, unit));
}

WF_FN WF_REAL WF_NAME(scale_of)(WF_REAL peak) {
  return WF_FROM_BITS(2 * WF_MATH(bits)((WF_REAL)1) - WF_MATH(bits)(WF_NAME(unit_of)(peak)));
}

// What a sum of values must be multiplied by when the peak rises.
WF_FN WF_REAL WF_NAME(shrinkage)(WF_REAL old_peak, WF_REAL peak) {
  return WF_NAME(unit_of)(old_peak) * WF_NAME(scale_of)(peak);
}

// The CPU's loops are compiled for all types at once.
WF_FN wf_u32 WF_NAME(total_type)(wf_params p) {
  return WF_ON_GPU ? WF_TOTAL_T(WF_X_T, WF_Y_T) : p.given >> WF_NORMS_TOTAL_SHIFT;
}

// What is normalised: x, or its sum with the residual as that is stored.
WF_FN WF_REAL WF_NAME(value)(WF_ITEM item, wf_params p) {
  if (!(WF_VARIANT & WF_NORMS_RESIDUAL)) return (WF_REAL)item.x;
  WF_REAL sum = (WF_REAL)item.x + (WF_REAL)item.y;
  wf_f32 single = (wf_f32)sum;
  wf_f32 as_f16 = wf_f32_from_f16(wf_f16_from_f32(single));
  wf_f32 as_bf16 = wf_f32_from_bf16(wf_bf16_from_f32(single));
  wf_u32 type = WF_NAME(total_type)(p);
  return WF_PICK(type == WF_T_F16, as_f16,
                 WF_PICK(type == WF_T_BF16, as_bf16, WF_PICK(type == WF_T_F32, single, sum)));
}

// Which of WF_NORMS_HAS_Z and WF_NORMS_HAS_W hold. A GPU's kernel is compiled for its inputs.
WF_FN wf_u32 WF_NAME(inputs)(wf_params p) {
  wf_u32 known = 0;
#ifdef WF_HAS_Z
  known |= WF_NORMS_HAS_Z;
#endif
#ifdef WF_HAS_W
  known |= WF_NORMS_HAS_W;
#endif
  return WF_ON_GPU ? known : p.given;
}

WF_FN WF_REAL WF_NAME(weight)(WF_ITEM item, wf_params p) {
  return WF_PICK(WF_NAME(inputs)(p) & WF_NORMS_HAS_Z, WF_NAME(parameter)(p, 1) + (WF_REAL)item.z,
                 1);
}

// x * factor, plus W if that is there.
WF_FN wf_number WF_NAME(outcome)(WF_REAL x, WF_REAL factor, WF_ITEM item, wf_params p) {
  return WF_MATH(number)(WF_PICK(WF_NAME(inputs)(p) & WF_NORMS_HAS_W,
                                 WF_MATH(fma)(x, factor, (WF_REAL)item.w), x * factor));
}

// The gradient of the normalised value, before the weight.
WF_FN WF_REAL WF_NAME(gradient)(WF_ITEM item, wf_params p) {
  return (WF_REAL)item.y * WF_NAME(weight)(item, p);
}

// Beyond its own output, a gradient's map gives the terms of the gradients of the weight (1) and
// of the bias (2), for wf_problem.sums.
WF_FN wf_number WF_NAME(parameter_term)(WF_REAL normalised, WF_ITEM item, int output) {
  return WF_MATH(number)(output == 1 ? normalised * (WF_REAL)item.y : (WF_REAL)item.y);
}

// The values of a run, and 0 where a position is left out.
WF_FN WF_NAME(terms) WF_NAME(values_of)(WF_RUN run, wf_params p) {
  WF_NAME(terms) values;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    values.at[i] = WF_IS_VALID(run, i) ? WF_NAME(value)(WF_NAME(item_of)(run, i), p) : 0;
  return values;
}

WF_FN WF_REAL WF_NAME(gradient_at)(WF_RUN run, int i, wf_params p) {
  return WF_IS_VALID(run, i) ? WF_NAME(gradient)(WF_NAME(item_of)(run, i), p) : 0;
}

WF_FN WF_REAL WF_NAME(peak_of)(WF_REAL peak, WF_NAME(terms) values) {
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) peak = WF_NAME(raised)(peak, values.at[i]);
  return peak;
}

#if WF_ON_GPU && WF_HAS_REDUX && !defined(WF_HAS_LARGE_STATE)
// The default folds have a `warp`, which finds the peak first, and so rescales once.
#define WF_HAS_WARP
WF_FN WF_REAL WF_NAME(warp_greatest_bits)(wf_group g, WF_REAL x) {
  return WF_FROM_BITS(WF_WORD_MATH(warp_max)(g, WF_MATH(bits)(x)));
}
#endif

// An element's outputs, from its normalised value.
WF_FN wf_number WF_NAME(weighted)(WF_REAL normalised, WF_ITEM item, wf_params p, int output) {
  if (output == 1) return WF_MATH(number)(WF_NAME(value)(item, p));
  return WF_NAME(outcome)(normalised, WF_NAME(weight)(item, p), item, p);
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }
