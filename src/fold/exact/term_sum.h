// A fold's state that is one sum of reals, which does not depend on their order: the sums of their
// digits. It is as good as a sum in a type with 29 more bits than its largest term. Needs math.h.
#include "fold/exact/digits.h"

#define WF_HAS_LARGE_STATE

// Fewer than 2^32 digits cannot overflow 64 bits.
#if WF_INDEX_T == WF_T_U32
typedef wf_i64 WF_NAME(digit_total);
WF_FN wf_i64 WF_NAME(total_of)(wf_i64 x) { return x; }
WF_FN wf_i64 WF_NAME(add_totals)(wf_i64 a, wf_i64 b) { return a + b; }
WF_FN wf_digit_sum WF_NAME(widened)(wf_i64 x) { return wf_digit_sum_of(x); }
#else
typedef wf_digit_sum WF_NAME(digit_total);
WF_FN wf_digit_sum WF_NAME(total_of)(wf_i64 x) { return wf_digit_sum_of(x); }
WF_FN wf_digit_sum WF_NAME(add_totals)(wf_digit_sum a, wf_digit_sum b) {
  return wf_digit_sum_add(a, b);
}
WF_FN wf_digit_sum WF_NAME(widened)(wf_digit_sum x) { return x; }
#endif

typedef struct {
  WF_NAME(digit_total) sum[WF_DIGITS];
  WF_WORD peak;
  WF_REAL special; // the sum of the terms that are not finite. With one, the rest means nothing
} WF_NAME(state);
typedef wf_params WF_NAME(params);

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

// The same state, under a peak that is no lower.
WF_FN WF_NAME(state) WF_NAME(under)(WF_NAME(state) s, WF_WORD peak) {
  const int places = WF_NAME(place_of)(peak) - WF_NAME(place_of)(s.peak);
  WF_NO_UNROLL
  for (int moved = 0; moved < places && moved < WF_DIGITS; moved++) {
    WF_UNROLL
    for (int at = WF_DIGITS - 1; at > 0; at--) s.sum[at] = s.sum[at - 1];
    s.sum[0] = WF_NAME(total_of)(0);
  }
  s.peak = peak;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a = WF_NAME(under)(a, WF_NAME(greater)(a.peak, b.peak));
  b = WF_NAME(under)(b, a.peak);
  WF_UNROLL
  for (int at = 0; at < WF_DIGITS; at++) a.sum[at] = WF_NAME(add_totals)(a.sum[at], b.sum[at]);
  a.special += b.special;
  return a;
}

// Adds the first `length` terms. None may be subnormal.
WF_FN WF_NAME(state) WF_NAME(add_exactly)(WF_NAME(state) s, WF_NAME(terms) terms, int length) {
  WF_WORD peak = s.peak;
  WF_EACH_TERM
  for (int i = 0; i < length; i++) peak = WF_NAME(greater)(peak, WF_NAME(size_bits)(terms.at[i]));
  s = WF_NAME(under)(s, peak);
  if (!WF_NAME(is_finite_size)(peak)) {
    WF_EACH_TERM
    for (int i = 0; i < length; i++)
      if (!WF_NAME(is_finite_size)(WF_NAME(size_bits)(terms.at[i]))) s.special += terms.at[i];
    return s;
  }
  const WF_REAL scale = WF_POWER_OF_TWO(WF_NAME(power_for)(peak));
  wf_i64 own[WF_DIGITS] = {0};
  WF_EACH_TERM
  for (int i = 0; i < length; i++) {
    const WF_NAME(digits) digits = WF_NAME(digits_of)(terms.at[i] * scale);
    WF_UNROLL
    for (int at = 0; at < WF_DIGITS; at++) own[at] += digits.at[at];
  }
  WF_UNROLL
  for (int at = 0; at < WF_DIGITS; at++)
    s.sum[at] = WF_NAME(add_totals)(s.sum[at], WF_NAME(total_of)(own[at]));
  return s;
}

WF_FN WF_REAL WF_NAME(sum_of)(WF_NAME(state) s) {
  if (!WF_NAME(is_finite_size)(s.peak)) return s.special;
  WF_NAME(whole) total = {{0}};
  WF_UNROLL
  for (int at = 0; at < WF_DIGITS; at++)
    total = WF_NAME(plus_shifted)(total, WF_NAME(widened)(s.sum[at]),
                                  (WF_DIGITS - 1 - at) * WF_DIGIT_BITS);
  const int power = WF_NAME(power_for)(s.peak);
  const WF_REAL scaled = WF_NAME(real_of_whole)(total) * WF_NAME(unit_of_whole)(1);
  return WF_NAME(flushed)(scaled * WF_POWER_OF_TWO(-power / 2) *
                          WF_POWER_OF_TWO(power / 2 - power));
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_NAME(result)(WF_NAME(sum_of)(s), p);
}
