// The functions of fold/loss.h in exact mode, and exact sums of values that are weighted by their
// exponentials. A logit below the normal range counts as 0.
#include "fold/exact/exponentials.h"
#include "fold/exact/words.h"

#define WF_HAS_LARGE_STATE
#define WF_REAL_OF WF_EXACT_REAL

// The parameters for exponentials.h, which is given finished values and their rate.
WF_FN wf_params WF_NAME(at_rate)(wf_loss_params p) {
  if (p.logits.given & WF_SOFTMAX_BIASED) p.logits.real = WF_MATH(bits)((WF_REAL)1);
  return p.logits;
}

WF_FN WF_REAL WF_NAME(tidy)(WF_REAL x) { return WF_NAME(flushed)(x); }

// Out of line, since one kernel serves calls with a cap and without.
WF_COLD_FN WF_NAME(capped) WF_NAME(cap_of)(WF_REAL x, wf_params p) {
  return WF_NAME(soft_cap)(x, WF_NAME(normal)((WF_WORD)p.real), WF_NAME(parameter)(p, 1));
}

WF_FN WF_REAL WF_NAME(logit)(WF_REAL x, WF_VALUE_TYPE(WF_Y_T) y, wf_loss_params p) {
  WF_REAL bias = WF_NAME(tidy)(WF_EXACT_REAL(WF_Y_T, y));
  x = WF_NAME(tidy)(x);
  if (p.logits.given & WF_SOFTMAX_CAPPED)
    return WF_NAME(tidy)(WF_NAME(cap_of)(x, p.logits).value + bias);
  return WF_NAME(tidy)(WF_NAME(value_of)(x, bias, p.logits, p.logits.given & WF_SOFTMAX_BIASED));
}

WF_FN WF_REAL WF_NAME(cap_slope)(WF_REAL x, wf_loss_params p) {
  return (p.logits.given & WF_SOFTMAX_CAPPED) ? WF_NAME(cap_of)(x, p.logits).slope : 1;
}

WF_FN WF_REAL WF_NAME(exponent)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  return WF_NAME(tidy)(WF_NAME(scale_gap)(value, origin, WF_NAME(rate)(WF_NAME(at_rate)(p)), 0));
}

WF_FN WF_REAL WF_NAME(share)(WF_REAL value, WF_REAL origin, wf_loss_params p) {
  WF_REAL slope = WF_NAME(slope)(WF_NAME(at_rate)(p));
  WF_REAL rounded = WF_NAME(scale_gap)(value, origin, slope, WF_ROUNDER);
  WF_REAL fraction = WF_NAME(scale_gap)(value, origin, slope, WF_ROUNDER - rounded);
  WF_REAL share = WF_NAME(times_power)(WF_NAME(exp2_near_zero)(fraction, 1, 0), rounded);
  return WF_PICK(rounded > WF_ROUNDER - (WF_REAL_T == WF_T_F32 ? 125 : 1021), share, 0);
}

WF_FN WF_REAL WF_NAME(log_of)(WF_REAL x) { return WF_NAME(logarithm)(x); }
WF_FN WF_REAL WF_NAME(inverse_of)(WF_REAL x) { return WF_NAME(quotient)(1, x); }
WF_FN bool WF_NAME(has_valid_scale)(wf_loss_params p) { return WF_NAME(scale_is_valid)(p.logits); }

WF_FN wf_number WF_NAME(outcome)(WF_REAL x, wf_loss_params p) {
  return WF_NAME(map_result)(WF_NAME(tidy)(x), p.logits);
}

WF_FN WF_NAME(mass) WF_NAME(mass_of)(WF_NAME(sums) s, wf_loss_params p) {
  WF_NAME(mass) mass = {s.peak, 0};
  if (WF_MATH(abs)(s.peak) < WF_INFINITY) {
    WF_NAME(totals) totals = WF_NAME(totals_of)(s, WF_NAME(at_rate)(p));
    mass.sum = WF_NAME(quotient)(totals.all, totals.peak);
  }
  return mass;
}

// ---- Moments ----

// A sum of weight * value as a long integer, in units of the least subnormal. It has room for 2^44
// terms whose weights are those of one bin.
#define WF_MOMENT_WORDS (WF_REAL_T == WF_T_F32 ? 12 : 70)

// Adds or subtracts a finite value times the unsigned number in `count` words at `weight`.
WF_COLD_FN void WF_NAME(add_to_moment)(WF_PRIVATE wf_u32 *moment, const WF_PRIVATE wf_u32 *weight,
                                       int count, WF_REAL value, bool subtracts) {
  wf_term t = wf_term_of_float(WF_MATH(bits)(value), WF_REAL_T == WF_T_F64);
  wf_words_add_product(moment, WF_MOMENT_WORDS, weight, count, t.significand,
                       t.exponent - WF_EXACT_UNIT(WF_REAL_T), t.negative != subtracts);
}

WF_FN void WF_NAME(merge_moment)(WF_PRIVATE wf_u32 *moment, const WF_PRIVATE wf_u32 *other) {
  wf_u64 carry = 0;
  for (int i = 0; i < WF_MOMENT_WORDS; i++) {
    carry = (carry >> 32) + moment[i] + other[i];
    moment[i] = (wf_u32)carry;
  }
}

// For a positive, normal x.
WF_FN wf_i32 WF_NAME(binade)(WF_REAL x) { return (wf_i32)(WF_MATH(bits)(x) >> WF_FRACTION_BITS); }
WF_FN WF_REAL WF_NAME(significand)(WF_REAL x) {
  return WF_FROM_BITS((WF_MATH(bits)(x) & (((WF_WORD)1 << WF_FRACTION_BITS) - 1)) |
                      WF_MATH(bits)((WF_REAL)1));
}

// moment * 2^shift * rate / divisor, which overflows only if the result does. Uses the moment up.
WF_COLD_FN WF_REAL WF_NAME(mean_of)(WF_PRIVATE wf_u32 *moment, int shift, WF_REAL rate,
                                    WF_REAL divisor) {
  bool negative = wf_words_take_sign(moment, WF_MOMENT_WORDS);
  wf_i32 unit =
      WF_EXACT_UNIT(WF_REAL_T) + shift + WF_NAME(binade)(rate) - WF_NAME(binade)(divisor) - 1;
  WF_REAL near = WF_FROM_BITS(wf_carrier_of_leading(wf_leading_of(moment, WF_MOMENT_WORDS, unit),
                                                    negative, false, WF_REAL_T));
  return WF_NAME(tidy)(WF_NAME(tidy)(near) * WF_NAME(quotient)(2 * WF_NAME(significand)(rate),
                                                               WF_NAME(significand)(divisor)));
}

// Sums of exponentials, and for each bin the moment of the same terms.
typedef struct {
  WF_NAME(sums) sums;
  wf_u32 moment[WF_BINS][WF_MOMENT_WORDS];
} WF_NAME(moments);

// The same under a peak that is no lower.
WF_COLD_FN void WF_NAME(raise_moments)(WF_PRIVATE WF_NAME(moments) * m, WF_REAL peak,
                                       wf_params rate) {
  int count = (int)WF_NAME(bins_below)(peak, m->sums.peak, rate);
  for (int bin = WF_BINS - 1; bin >= 0 && count != 0; bin--)
    for (int i = 0; i < WF_MOMENT_WORDS; i++)
      m->moment[bin][i] = bin >= count ? m->moment[bin - count][i] : 0;
  m->sums = WF_NAME(raise)(m->sums, peak, rate);
}

// Adds the exponential of `value`, and that times (value - less) to the moments. `less` is finite.
WF_COLD_FN void WF_NAME(add_moments)(WF_PRIVATE WF_NAME(moments) * m, WF_REAL value, WF_REAL less,
                                     wf_params rate) {
  if (!(value <= m->sums.peak)) WF_NAME(raise_moments)(m, WF_MATH(max)(m->sums.peak, value), rate);
  wf_u32 bin = WF_NAME(bins_below)(m->sums.peak, value, rate);
  if (bin >= WF_BINS) return;
  WF_NAME(place) place = WF_NAME(place_of)(value, rate);
  wf_u64 weight = WF_NAME(weight)(place.fraction), low = weight << (place.power & 31);
  wf_u64 high = weight >> 1 >> (63 - (place.power & 31));
  wf_u32 words[3] = {(wf_u32)low, (wf_u32)(low >> 32), (wf_u32)high};
  m->sums = WF_NAME(add_to_bin)(m->sums, (int)bin, low, high);
  WF_NAME(add_to_moment)(m->moment[bin], words, 3, value, false);
  if (less != 0) WF_NAME(add_to_moment)(m->moment[bin], words, 3, less, true);
}

// Uses `other` up.
WF_COLD_FN void WF_NAME(merge_moments)(WF_PRIVATE WF_NAME(moments) * m,
                                       WF_PRIVATE WF_NAME(moments) * other, wf_params rate) {
  WF_REAL peak = WF_MATH(max)(m->sums.peak, other->sums.peak);
  WF_NAME(raise_moments)(m, peak, rate);
  WF_NAME(raise_moments)(other, peak, rate);
  m->sums = WF_NAME(merge_sums)(m->sums, other->sums, rate);
  for (int bin = 0; bin < WF_BINS; bin++) WF_NAME(merge_moment)(m->moment[bin], other->moment[bin]);
}

// The mean of rate * ((value - peak) - (less - less_peak)), by probability. The peaks are taken off
// in integers, so no offset costs a digit. Uses the moments up.
WF_COLD_FN WF_REAL WF_NAME(mean_exponent)(WF_PRIVATE WF_NAME(moments) * m, WF_REAL less_peak,
                                          wf_params rate) {
  if (!(WF_MATH(abs)(m->sums.peak) < WF_INFINITY && WF_MATH(abs)(less_peak) < WF_INFINITY))
    return WF_NAN;
  WF_REAL mean = 0, total = WF_NAME(sum_of_terms)(m->sums);
  for (int bin = WF_BINS - 1; bin >= 0; bin--) {
    const WF_PRIVATE wf_u32 *weight = &m->sums.word[bin * WF_BINS];
    WF_NAME(add_to_moment)(m->moment[bin], weight, WF_BINS, m->sums.peak, true);
    WF_NAME(add_to_moment)(m->moment[bin], weight, WF_BINS, less_peak, false);
    mean = WF_NAME(tidy)(mean +
                         WF_NAME(mean_of)(m->moment[bin], -32 * bin, WF_NAME(rate)(rate), total));
  }
  return mean;
}
