// How exponentials.h turns a value into weight * 2^power.

// Scales that come in a tensor are not checked beforehand. A bad one gives NaN.
WF_FN bool WF_NAME(scale_is_valid)(wf_params p) {
  return (WF_WORD)((WF_WORD)p.real - 1) < WF_MATH(bits)(WF_INFINITY) - 1;
}

// The nearest positive, normal, finite number.
WF_FN WF_REAL WF_NAME(normal)(WF_WORD bits) {
  WF_WORD least = (WF_WORD)1 << WF_FRACTION_BITS, greatest = WF_MATH(bits)(WF_INFINITY) - 1;
  return WF_FROM_BITS(bits < least ? least : bits > greatest ? greatest : bits);
}

WF_FN WF_REAL WF_NAME(rate)(wf_params p) {
  return (WF_VARIANT & WF_SOFTMAX_BIASED) ? 1 : WF_NAME(normal)((WF_WORD)p.real);
}

// The rate in base 2.
WF_FN WF_REAL WF_NAME(slope)(wf_params p) {
  return WF_NAME(normal)(WF_MATH(bits)(WF_NAME(rate)(p) * WF_CONSTANT(1.4426950408889634)));
}

// `variant` stands for WF_VARIANT.
WF_FN WF_REAL WF_NAME(value_of)(WF_REAL x, WF_REAL bias, wf_params p, wf_u32 variant) {
  WF_REAL scale = WF_NAME(normal)((WF_WORD)p.real);
  WF_REAL addend = WF_NAME(flushed)(bias); // a subnormal could still break a tie
  if (variant & WF_SOFTMAX_CAPPED)
    return WF_NAME(soft_cap)(x, scale, WF_NAME(parameter)(p, 1)).value + addend;
  return (variant & WF_SOFTMAX_BIASED) ? WF_NAME(scale_add)(x, scale, addend) : x;
}

// Whether a tiny value that was computed has survived depends on the device.
WF_FN WF_REAL WF_NAME(as_peak)(WF_REAL value) {
  return (WF_VARIANT & WF_SOFTMAX_BIASED) ? WF_NAME(flushed)(value) : value;
}

// slope * value + 16 as a whole number, modulo 2^32, and the rest.
typedef struct {
  wf_u32 power;
  WF_REAL fraction;
} WF_NAME(place);

// The power, in the low bits of a float whose others order it, if the value is near.
WF_FN WF_REAL WF_NAME(near_power)(WF_REAL value, WF_REAL slope) {
  return WF_NAME(scale_add)(value, slope, WF_PLACER);
}

WF_FN WF_REAL WF_NAME(near_fraction)(WF_REAL value, WF_REAL slope, WF_REAL power) {
  return WF_NAME(scale_add)(value, slope, WF_PLACER - power);
}

// Whether every value that counts under this peak is near. Not so if the peak is not finite.
WF_FN bool WF_NAME(all_are_near)(WF_REAL peak, WF_REAL slope) {
  return WF_MATH(abs)(peak * slope) < WF_NEAR / 2;
}

WF_FN wf_u32 WF_NAME(whole_power)(WF_REAL rounded) {
  return (wf_u32)(WF_MATH(bits)(rounded) - WF_MATH(bits)(WF_ROUNDER));
}

WF_FN WF_NAME(place) WF_NAME(near_place)(WF_REAL value, WF_REAL slope) {
  WF_REAL rounded = WF_NAME(near_power)(value, slope);
  WF_NAME(place)
  place = {WF_NAME(whole_power)(rounded), WF_NAME(near_fraction)(value, slope, rounded)};
  return place;
}

WF_FN WF_NAME(place) WF_NAME(place_of)(WF_REAL value, wf_params p) {
  WF_REAL slope = WF_NAME(slope)(p), product = WF_NAME(scale_add)(value, slope, 0);
  WF_NAME(place) place = WF_NAME(near_place)(value, slope);
  if (!(WF_MATH(abs)(product) < WF_NEAR)) {
    // Further out still, neighbouring values are too far apart to meet in any sum.
    bool alone = !(WF_MATH(abs)(product) < WF_POWER_OF_TWO(WF_FRACTION_BITS + 10));
    wf_i64 whole = (wf_i64)(alone ? 0 : product);
    WF_REAL rest = alone ? 0 : (product - (WF_REAL)whole) + WF_MATH(fma)(value, slope, -product);
    WF_REAL rounded = rest + WF_PLACER;
    place.power = (wf_u32)whole + WF_NAME(whole_power)(rounded);
    place.fraction = rest + (WF_PLACER - rounded);
  }
  return place;
}

// 2^(fraction + WF_WEIGHT_BITS) to the nearest integer, in the low bits of a float.
WF_FN WF_REAL WF_NAME(raised_weight)(WF_REAL fraction) {
  return WF_NAME(exp2_near_zero)(fraction, WF_POWER_OF_TWO(WF_WEIGHT_BITS),
                                 WF_POWER_OF_TWO(WF_FRACTION_BITS));
}

WF_FN WF_WORD WF_NAME(weight)(WF_REAL fraction) {
  return WF_MATH(bits)(WF_NAME(raised_weight)(fraction)) & (((WF_WORD)1 << WF_FRACTION_BITS) - 1);
}

// A term in the unit of its bin.
WF_FN WF_REAL WF_NAME(term_at)(WF_NAME(place) place) {
  WF_REAL weight = WF_NAME(raised_weight)(place.fraction) - WF_POWER_OF_TWO(WF_FRACTION_BITS);
  return weight * WF_POWER_OF_TWO(place.power & 31);
}

// The first power of a power's bin, both as from near_power.
WF_FN WF_REAL WF_NAME(edge_under)(WF_REAL rounded) {
  return WF_FROM_BITS(WF_MATH(bits)(rounded) & ~(WF_WORD)31);
}

// How many bins a value lies below the peak. At least WF_BINS if either is not finite.
WF_FN wf_u32 WF_NAME(bins_below)(WF_REAL peak, WF_REAL value, wf_params p) {
  WF_REAL half_gap = WF_CONSTANT(0.5) * peak - WF_CONSTANT(0.5) * value; // cannot overflow
  if (!(half_gap * WF_NAME(slope)(p) < 100)) return WF_BINS;
  return ((WF_NAME(place_of)(peak, p).power | 31) - WF_NAME(place_of)(value, p).power) >> 5;
}
