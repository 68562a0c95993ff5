// The gradient of prod: for each element, the product of the others. Any part of a product may
// overflow where the rest does not, so significands and exponents are multiplied apart. Zeros and
// infinities are counted and not multiplied, and a NaN counts as one of each.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) (WF_T_IS_FLOAT(t) * WF_FOR(prod_backward, WF_BIT(0)))
#define WF_TRAITS(variant) 0

WF_DESCRIPTOR(prod_backward) = {
    WF_GRADIENT_OF(WF_PROD, "prod"),
    WF_WITHOUT_WEIGHTS(WF_OPT(INITIAL)),
    .fold = {WF_FOLD_PRODUCT_GRADIENT, 0},
};

#else

#include "fold/begin.h"

// The product is (high + low) * 2^exponent, with `high` from 1 to 2 in size. `low` keeps the
// rounding errors, which would otherwise add up with the length.
#define WF_STATE(FIELD, ARRAY) \
  FIELD(wf_i64, exponent)      \
  FIELD(WF_REAL, high) FIELD(WF_REAL, low) FIELD(WF_REAL, zeros) FIELD(WF_REAL, infinities)
#include "fold/state.h"

#include "fold/gradient.h"

#define WF_HAS_LONG_STEP
#define WF_BIAS (WF_REAL_T == WF_T_F32 ? 127 : 1023)

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {0, 1, 0, 0, 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(factor)(WF_REAL x) {
  const bool is_tiny = WF_MATH(abs)(x) < WF_POWER_OF_TWO(-64), is_nan = WF_MATH(is_nan)(x);
  const bool is_zero = x == 0, is_infinite = WF_MATH(abs)(x) == WF_INFINITY;
  const WF_REAL normal = WF_PICK(is_zero | is_nan | is_infinite, WF_PICK(x < 0, -1, 1),
                                 WF_PICK(is_tiny, x * WF_POWER_OF_TWO(64), x));
  const WF_WORD bits = WF_MATH(bits)(normal), field = bits & WF_MATH(bits)(WF_INFINITY);
  WF_NAME(state)
  s = {(wf_i32)(field >> WF_FRACTION_BITS) - WF_BIAS - (is_tiny ? 64 : 0),
       WF_FROM_BITS((bits ^ field) | WF_MATH(bits)((WF_REAL)1)), 0, WF_PICK(is_zero | is_nan, 1, 0),
       WF_PICK(is_infinite | is_nan, 1, 0)};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  const WF_REAL high = a.high * b.high;
  const WF_REAL low =
      WF_MATH(fma)(a.high, b.high, -high) + (a.low * (b.high + b.low) + a.high * b.low);
  const bool halves = WF_MATH(abs)(high) >= 2;
  const WF_REAL share = WF_PICK(halves, 0.5f, 1);
  WF_NAME(state)
  s = {a.exponent + b.exponent + (halves ? 1 : 0), high * share, low * share, a.zeros + b.zeros,
       a.infinities + b.infinities};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  return WF_NAME(merge)(s, WF_NAME(factor)((WF_REAL)item.x), p);
}

// Nothing asks for it: a gradient has no partial states.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_MATH(number)(s.high);
}

// The product of the whole slice, `initial` and the result's gradient.
typedef WF_NAME(state) WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  s = WF_NAME(merge)(s, WF_NAME(factor)(WF_PICK(p.given, WF_NAME(parameter)(p, 0), 1)), p);
  s = WF_NAME(merge)(s, WF_NAME(factor)(WF_NAME(result_gradient)(p)), p);
  const wf_i64 far = 4 * (wf_i64)WF_BIAS; // no one factor brings a product back from there
  s.exponent = s.exponent > far ? far : s.exponent < -far ? -far : s.exponent;
  s.high += s.low;
  return s;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) all, WF_ITEM item, wf_params p, int output) {
  const WF_NAME(state) own = WF_NAME(factor)((WF_REAL)item.x);
  const wf_i32 most = 2 * WF_BIAS - 4, gap = (wf_i32)all.exponent - (wf_i32)own.exponent;
  const wf_i32 exponent = gap > most ? most : gap < -most ? -most : gap;
  const WF_REAL significand = all.high / own.high;
  const WF_REAL others =
      significand * WF_POWER_OF_TWO(exponent / 2) * WF_POWER_OF_TWO(exponent - exponent / 2);
  const bool has_zero = all.zeros > own.zeros, has_infinity = all.infinities > own.infinities;
  return WF_MATH(number)(WF_PICK(has_infinity, WF_PICK(has_zero, WF_NAN, significand * WF_INFINITY),
                                 WF_PICK(has_zero, 0, others)));
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
