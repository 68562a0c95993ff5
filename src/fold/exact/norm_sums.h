// The state of the exact norms, and of the gradients of var, std and norm: the sums of digits.h, of
// x and of the gradient g.
//
// There are four kinds: squares, values, dots of x and g, and gradients. A variant keeps those that
// it needs.
#include "fold/exact/digits.h"

#define WF_IS_CENTRED ((WF_VARIANT & WF_EXACT_NORMS_CENTRED) != 0)
#define WF_IS_BACKWARD ((WF_VARIANT & WF_NORMS_GRADIENT) != 0)
#define WF_HAS_MAGNITUDES ((WF_VARIANT & WF_EXACT_NORMS_MAGNITUDES) != 0)

// Where each kind starts among the sums.
#define WF_VALUES_FROM (WF_HAS_MAGNITUDES ? 0 : WF_DIGITS * (WF_DIGITS + 1) / 2)
#define WF_DOTS_FROM (WF_VALUES_FROM + (WF_IS_CENTRED || WF_HAS_MAGNITUDES ? WF_DIGITS : 0))
#define WF_GRADIENTS_FROM (WF_DOTS_FROM + (WF_IS_BACKWARD ? WF_DIGITS * WF_DIGITS : 0))
#define WF_SUM_COUNT (WF_GRADIENTS_FROM + (WF_IS_BACKWARD && WF_IS_CENTRED ? WF_DIGITS : 0))

// With magnitudes, `count` is of those that equal the peak. Once a peak is not finite, the sums
// mean nothing.
typedef struct {
  wf_digit_sum sum[WF_SUM_COUNT];
  wf_u64 count;
  WF_WORD peak, gradient_peak;
} WF_NAME(state);
typedef wf_params WF_NAME(params);

// The digits that sum number `at` is made of: of x, of x again, and of g; -1 for none.
typedef struct {
  int x, again, g;
} WF_NAME(factors);

WF_FN WF_NAME(factors) WF_NAME(factors_of)(int at) {
  WF_NAME(factors) f = {-1, -1, -1};
  if (at < WF_VALUES_FROM) { // each pair once: 00, 01, 11, 02, 12, 22
    f.again = at < 1 ? 0 : at < 3 ? 1 : 2;
    f.x = at - f.again * (f.again + 1) / 2;
  } else if (at < WF_DOTS_FROM) {
    f.x = at - WF_VALUES_FROM;
  } else if (at < WF_GRADIENTS_FROM) {
    f.x = (at - WF_DOTS_FROM) / WF_DIGITS;
    f.g = (at - WF_DOTS_FROM) % WF_DIGITS;
  } else {
    f.g = at - WF_GRADIENTS_FROM;
  }
  return f;
}

// Moves the digits of x, or else those of g, down by a place.
WF_FN WF_NAME(state) WF_NAME(one_place_up)(WF_NAME(state) s, bool of_x) {
  WF_UNROLL
  for (int at = WF_SUM_COUNT - 1; at >= 0; at--) {
    const WF_NAME(factors) f = WF_NAME(factors_of)(at);
    const int digit = of_x ? f.x : f.g;
    const int back = !of_x ? 1 : f.again >= 0 ? f.again + 1 : f.g >= 0 ? WF_DIGITS : 1;
    if (digit == 0) s.sum[at] = wf_digit_sum_of(0);
    if (digit > 0) s.sum[at] = s.sum[at >= back ? at - back : 0];
  }
  return s;
}

// The same state, under peaks that are no lower.
WF_FN WF_NAME(state) WF_NAME(under)(WF_NAME(state) s, WF_WORD peak, WF_WORD gradient_peak) {
  int places = WF_NAME(place_of)(peak) - WF_NAME(place_of)(s.peak);
  WF_NO_UNROLL
  for (int i = 0; i < places && i < WF_DIGITS; i++) s = WF_NAME(one_place_up)(s, true);
  places =
      WF_IS_BACKWARD ? WF_NAME(place_of)(gradient_peak) - WF_NAME(place_of)(s.gradient_peak) : 0;
  WF_NO_UNROLL
  for (int i = 0; i < places && i < WF_DIGITS; i++) s = WF_NAME(one_place_up)(s, false);
  if (WF_HAS_MAGNITUDES && peak != s.peak) s.count = 0;
  s.peak = peak;
  s.gradient_peak = gradient_peak;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s;
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++) s.sum[at] = wf_digit_sum_of(0);
  s.count = s.peak = s.gradient_peak = 0;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  const WF_WORD peak = WF_NAME(greater)(a.peak, b.peak);
  const WF_WORD gradient_peak = WF_NAME(greater)(a.gradient_peak, b.gradient_peak);
  a = WF_NAME(under)(a, peak, gradient_peak);
  b = WF_NAME(under)(b, peak, gradient_peak);
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++) a.sum[at] = wf_digit_sum_add(a.sum[at], b.sum[at]);
  a.count += b.count;
  return a;
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s = WF_NAME(under)(s, wf_warp_max_u32(g, s.peak),
                     WF_IS_BACKWARD ? wf_warp_max_u32(g, s.gradient_peak) : 0);
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++) s.sum[at] = wf_warp_digit_sum(g, s.sum[at]);
  s.count = wf_warp_sum_u64(g, s.count);
  return s;
}
#endif

WF_FN bool WF_NAME(is_finite)(WF_NAME(state) s) {
  return WF_NAME(is_finite_size)(WF_NAME(greater)(s.peak, s.gradient_peak));
}

// What one position adds to sum number `at`.
WF_FN wf_i64 WF_NAME(term_of)(int at, WF_NAME(digits) x, WF_NAME(digits) g) {
  const WF_NAME(factors) f = WF_NAME(factors_of)(at);
  wf_i32 first = f.x >= 0 ? x.at[f.x >= 0 ? f.x : 0] : 1;
  if (f.g >= 0) return (wf_i64)first * g.at[f.g >= 0 ? f.g : 0];
  if (f.again >= 0) return (wf_i64)first * x.at[f.again >= 0 ? f.again : 0];
  return WF_HAS_MAGNITUDES && first < 0 ? -first : first;
}

// Adds the first `length` values and gradients, which are 0 where `valid` has no bit.
WF_FN WF_NAME(state) WF_NAME(add_values)(WF_NAME(state) s, WF_NAME(terms) x, WF_NAME(terms) g,
                                         wf_u32 valid, int length) {
  WF_WORD peak = s.peak, gradient_peak = s.gradient_peak;
  WF_EACH_TERM
  for (int i = 0; i < length; i++) {
    peak = WF_NAME(greater)(peak, WF_NAME(size_bits)(x.at[i]));
    if (WF_IS_BACKWARD)
      gradient_peak = WF_NAME(greater)(gradient_peak, WF_NAME(size_bits)(g.at[i]));
  }
  s = WF_NAME(under)(s, peak, gradient_peak);
  if (!WF_NAME(is_finite)(s)) return s;
  const WF_REAL scale = WF_POWER_OF_TWO(WF_NAME(power_for)(peak));
  const WF_REAL gradient_scale =
      WF_IS_BACKWARD ? WF_POWER_OF_TWO(WF_NAME(power_for)(gradient_peak)) : 0;
  wf_i64 own[WF_SUM_COUNT];
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++) own[at] = 0;
  WF_EACH_TERM
  for (int i = 0; i < length; i++) {
    const WF_NAME(digits) of_x = WF_NAME(digits_of)(WF_NAME(scaled_less)(x.at[i], scale, 0));
    const WF_NAME(digits) of_g =
        WF_NAME(digits_of)((WF_IS_BACKWARD ? g.at[i] : 0) * gradient_scale);
    WF_UNROLL
    for (int at = 0; at < WF_SUM_COUNT; at++) own[at] += WF_NAME(term_of)(at, of_x, of_g);
    if (WF_HAS_MAGNITUDES && WF_NAME(size_bits)(x.at[i]) != peak) valid &= ~(1u << i);
  }
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++)
    s.sum[at] = wf_digit_sum_add(s.sum[at], wf_digit_sum_of(own[at]));
  s.count += wf_popcount_u32(valid);
  return s;
}

// The sums from `first` to before `end`, each at its digits' places.
WF_FN WF_NAME(whole) WF_NAME(total)(WF_NAME(state) s, int first, int end) {
  WF_NAME(whole) total = {{0}};
  WF_UNROLL
  for (int at = 0; at < WF_SUM_COUNT; at++) {
    if (at < first || at >= end) continue;
    const WF_NAME(factors) f = WF_NAME(factors_of)(at);
    const int last = WF_DIGITS - 1, doubled = f.again > f.x ? 1 : 0;
    const int places = (f.x < 0 ? 0 : last - f.x) + (f.again < 0 ? 0 : last - f.again) +
                       (f.g < 0 ? 0 : last - f.g);
    total = WF_NAME(plus_shifted)(total, s.sum[at], places * WF_DIGIT_BITS + doubled);
  }
  return total;
}

// The means of a slice, in the units of its scaled values and gradients. With WF_NORMS_CLAMPS they
// are sums. `size` is of the squared distances from the mean, or of the magnitudes.
typedef struct {
  WF_REAL pivot, rest; // the mean is their sum
  WF_REAL size, level, dot;
} WF_NAME(means);

// The mean product of two factors' distances from their means: (count * products - a * b) /
// count^2.
WF_FN WF_REAL WF_NAME(covariance)(WF_NAME(whole) count, WF_NAME(whole) products, WF_NAME(whole) a,
                                  WF_NAME(whole) b, WF_REAL each) {
  WF_NAME(whole) excess = {{0}};
  excess =
      WF_NAME(plus_product)(WF_NAME(plus_product)(excess, count, products), WF_NAME(negated)(a), b);
  return WF_NAME(real_of_whole)(excess) * each * (each * WF_NAME(unit_of_whole)(2));
}

WF_FN WF_NAME(means) WF_NAME(means_of)(WF_NAME(state) s, wf_params p) {
  WF_NAME(means) m = {0, 0, 0, 0, 0};
  const bool divides = !(p.given & WF_NORMS_CLAMPS) || (p.given & WF_NORMS_BY_PEAK);
  // NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): each variant reads only some
  const WF_REAL each = divides && s.count > 0 ? WF_NAME(quotient)(1, (WF_REAL)s.count) : 1;
  const WF_NAME(whole) squares = WF_NAME(total)(s, 0, WF_VALUES_FROM),
                       values = WF_NAME(total)(s, WF_VALUES_FROM, WF_DOTS_FROM);
  const WF_NAME(whole) dots = WF_NAME(total)(s, WF_DOTS_FROM, WF_GRADIENTS_FROM);
  // NOLINTEND(clang-analyzer-deadcode.DeadStores)
#if WF_IS_CENTRED
  const WF_NAME(whole) count = {{(wf_u32)s.count, (wf_u32)(s.count >> 32)}};
  const WF_REAL share = each * WF_NAME(unit_of_whole)(1);
  m.size = WF_NAME(covariance)(count, squares, values, values, each);
  // The pivot is the mean's leading digits, and what the values exceed it by is found exactly.
  const WF_NAME(digits) digits = WF_NAME(digits_of)(WF_NAME(real_of_whole)(values) * share);
  WF_NAME(whole) less = {{0}};
  WF_UNROLL
  for (int i = 0; i < WF_DIGITS; i++) {
    m.pivot += (WF_REAL)digits.at[i] * WF_POWER_OF_TWO(-i * WF_DIGIT_BITS);
    less = WF_NAME(plus_shifted)(less, wf_digit_sum_of(-digits.at[i]),
                                 (WF_DIGITS - 1 - i) * WF_DIGIT_BITS);
  }
  m.rest = WF_NAME(real_of_whole)(WF_NAME(plus_product)(values, count, less)) * share;
  if (WF_IS_BACKWARD) {
    const WF_NAME(whole) gradients = WF_NAME(total)(s, WF_GRADIENTS_FROM, WF_SUM_COUNT);
    m.level = WF_NAME(real_of_whole)(gradients) * share;
    m.dot = WF_NAME(covariance)(count, dots, values, gradients, each);
  }
#else
  m.size = WF_HAS_MAGNITUDES ? WF_NAME(real_of_whole)(values) * WF_NAME(unit_of_whole)(1)
                             : WF_NAME(real_of_whole)(squares) * WF_NAME(unit_of_whole)(2) * each;
  if (WF_IS_BACKWARD) m.dot = WF_NAME(real_of_whole)(dots) * WF_NAME(unit_of_whole)(2) * each;
#endif
  return m;
}
