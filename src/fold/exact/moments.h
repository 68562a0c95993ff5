// Exact sums of logits that are weighted by their exponentials, for the losses.
#include "fold/exact/words.h"

// A moment is a sum of weight * value as a long integer. It has room for 2^44 terms whose weights
// are those of one bin.
#define WF_MOMENT_WORDS (WF_REAL_T == WF_T_F32 ? 12 : 70)

// For a positive, normal x.
WF_FN wf_i32 WF_NAME(binade)(WF_REAL x) { return (wf_i32)(WF_MATH(bits)(x) >> WF_FRACTION_BITS); }

// A value enters as a whole number: times 2 to this power, and cut towards 0. What is cut off is
// below an ulp of 1, as an exponent.
WF_FN wf_i32 WF_NAME(fixed_point)(wf_params rate) {
  return WF_NAME(binade)(WF_NAME(rate)(rate)) - WF_NAME(binade)(1) + WF_FRACTION_BITS;
}

// Adds or subtracts a finite value times the unsigned number in `count` words at `weight`.
WF_COLD_FN void WF_NAME(add_to_moment)(WF_PRIVATE wf_u32 *moment, const WF_PRIVATE wf_u32 *weight,
                                       int count, WF_REAL value, bool subtracts, wf_params rate) {
  const wf_term t = wf_term_of_float(WF_MATH(bits)(value), WF_REAL_T == WF_T_F64);
  const wf_i32 position = t.exponent + WF_NAME(fixed_point)(rate);
  if (position <= -64) return;
  wf_words_add_product(moment, WF_MOMENT_WORDS, weight, count,
                       t.significand >> (position < 0 ? -position : 0), position < 0 ? 0 : position,
                       t.negative != subtracts);
}

WF_FN void WF_NAME(merge_moment)(WF_PRIVATE wf_u32 *moment, const WF_PRIVATE wf_u32 *other) {
  wf_u64 carry = 0;
  for (int i = 0; i < WF_MOMENT_WORDS; i++) {
    carry = (carry >> 32) + moment[i] + other[i];
    moment[i] = (wf_u32)carry;
  }
}

WF_FN WF_REAL WF_NAME(significand)(WF_REAL x) {
  return WF_FROM_BITS((WF_MATH(bits)(x) & (((WF_WORD)1 << WF_FRACTION_BITS) - 1)) |
                      WF_MATH(bits)((WF_REAL)1));
}

// moment * 2^shift * rate / divisor, which overflows only if the result does. Uses the moment up.
WF_COLD_FN WF_REAL WF_NAME(mean_of)(WF_PRIVATE wf_u32 *moment, int shift, WF_REAL rate,
                                    WF_REAL divisor) {
  bool negative = wf_words_take_sign(moment, WF_MOMENT_WORDS);
  wf_i32 unit = shift - WF_FRACTION_BITS + WF_NAME(binade)(1) - WF_NAME(binade)(divisor) - 1;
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
  WF_NAME(add_to_moment)(m->moment[bin], words, 3, value, false, rate);
  if (less != 0) WF_NAME(add_to_moment)(m->moment[bin], words, 3, less, true, rate);
}

// ---- A whole run at once, with the same result ----

// Whether values of up to this size are small enough for `fixed`.
WF_FN bool WF_NAME(fits_fixed)(WF_REAL size, wf_params rate) {
  return WF_REAL_T == WF_T_F32 && WF_NAME(fixed_point)(rate) < 100 &&
         WF_NAME(all_are_near)(size, WF_NAME(slope)(rate));
}

WF_FN wf_i64 WF_NAME(fixed)(WF_REAL value, wf_params rate) {
  return (wf_i64)(value * WF_POWER_OF_TWO(WF_NAME(fixed_point)(rate)));
}

// Adds factor * x * 2^shift.
WF_FN wf_window WF_NAME(plus_multiple)(wf_window w, wf_u64 factor, wf_i64 x, wf_u32 shift) {
  const wf_u64 size = x < 0 ? 0 - (wf_u64)x : (wf_u64)x;
  return wf_window_add(w, factor * size, wf_mul_high_u64(factor, size), shift, x < 0);
}

WF_FN void WF_NAME(add_window)(WF_PRIVATE wf_u32 *moment, wf_window w) {
  wf_u64 carry = 0;
  WF_UNROLL
  for (int i = 0; i < WF_MOMENT_WORDS; i++) {
    const wf_u64 pair = i < 2 ? w.low : i < 4 ? w.middle : w.high; // the last is only the sign
    carry = (carry >> 32) + moment[i] + (wf_u32)(pair >> i % 2 * 32);
    moment[i] = (wf_u32)carry;
  }
}

// The cold functions get a copy, so that the caller's own state can stay in registers.
WF_COLD_FN WF_NAME(moments) WF_NAME(with_each)(WF_NAME(moments) m, WF_NAME(terms) values,
                                               WF_NAME(terms) less, wf_params rate) {
  WF_NO_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) WF_NAME(add_moments)(&m, values.at[i], less.at[i], rate);
  return m;
}

WF_FN WF_NAME(moments) WF_NAME(one_bin_up)(WF_NAME(moments) m) {
  WF_UNROLL
  for (int n = WF_BINS * WF_MOMENT_WORDS - 1; n >= 0; n--) {
    const int bin = n / WF_MOMENT_WORDS, i = n % WF_MOMENT_WORDS;
    m.moment[bin][i] = bin > 0 ? m.moment[bin > 0 ? bin - 1 : 0][i] : 0;
  }
  m.sums = WF_NAME(drop_bins)(m.sums, 1);
  return m;
}

// A run's terms, and each value's distance from the peak less that of `less` from its own.
typedef struct {
  WF_NAME(weighed) terms;
  wf_i32 gap[WF_RUN_LENGTH];
  bool fits;
} WF_NAME(measured);

WF_FN WF_NAME(measured) WF_NAME(measure)(WF_NAME(terms) values, WF_REAL peak, WF_NAME(terms) less,
                                         WF_REAL less_peak, wf_params rate) {
  const WF_REAL slope = WF_NAME(slope)(rate),
                edge = WF_NAME(edge_under)(WF_NAME(near_power)(peak, slope));
  const wf_i64 origin = WF_NAME(fixed)(peak, rate) - WF_NAME(fixed)(less_peak, rate);
  WF_NAME(measured) run;
  run.terms = WF_NAME(weigh)(values, slope, edge);
  run.fits = true;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    const bool counts = run.terms.shift[i] + 32 * (WF_BINS - 1) < 32 * WF_BINS;
    const bool is_near = (less_peak - less.at[i]) * slope < 180;
    run.fits &= is_near | !counts;
    run.gap[i] = (wf_i32)(WF_NAME(fixed)(counts ? values.at[i] : peak, rate) -
                          WF_NAME(fixed)(is_near ? less.at[i] : less_peak, rate) - origin);
  }
  return run;
}

// As add_moments for each value. `peak` and `less_peak` are at least the greatest of their terms.
WF_FN WF_NAME(moments) WF_NAME(with_run)(WF_NAME(moments) m, WF_NAME(terms) values, WF_REAL peak,
                                         WF_NAME(terms) less, WF_REAL less_peak, wf_params rate) {
  if (peak == -WF_INFINITY) return m;
  if (!WF_NAME(fits_fixed)(peak, rate) || !WF_NAME(fits_fixed)(less_peak, rate))
    return WF_NAME(with_each)(m, values, less, rate);
  WF_NAME(measured) run = WF_NAME(measure)(values, peak, less, less_peak, rate);
  if (!run.fits) return WF_NAME(with_each)(m, values, less, rate);
  const WF_REAL slope = WF_NAME(slope)(rate),
                edge = WF_NAME(edge_under)(WF_NAME(near_power)(peak, slope));
  const WF_REAL before = WF_NAME(near_power)(m.sums.peak, slope);
  WF_NO_UNROLL
  for (int k = 0; k < WF_BINS; k++)
    if (before < edge - (WF_REAL)(32 * k)) m = WF_NAME(one_bin_up)(m);
  m.sums.peak = peak;
  const wf_i64 origin = WF_NAME(fixed)(peak, rate) - WF_NAME(fixed)(less_peak, rate);
  WF_UNROLL
  for (int bin = 0; bin < WF_BINS; bin++) {
    wf_u64 total = 0;
    wf_i64 low = 0, high = 0; // a weight goes in two halves
    wf_u32 signs = 0;
    WF_EACH_TERM
    for (int i = 0; i < WF_RUN_LENGTH; i++) {
      const wf_u64 weight =
          (wf_u64)(wf_u32)run.terms.weight[i] * wf_one_hot_u32(run.terms.shift[i]);
      total += weight;
      low += (wf_i64)(wf_i32)(weight & 0x3ffffffu) * run.gap[i];
      high += (wf_i64)(wf_i32)(weight >> 26) * run.gap[i];
      signs |= run.terms.shift[i];
      run.terms.shift[i] += 32;
    }
    wf_window sum = {0, 0, 0};
    sum = WF_NAME(plus_multiple)(WF_NAME(plus_multiple)(sum, 1, low, 0), 1, high, 26);
    WF_NAME(add_window)(m.moment[bin], WF_NAME(plus_multiple)(sum, total, origin, 0));
    m.sums = WF_NAME(add_to_bin)(m.sums, bin, total, 0);
    if ((signs >> 31) == 0) return m;
  }
  return m;
}

// ---- Merging and finishing ----

// Uses `other` up.
WF_COLD_FN void WF_NAME(merge_moments)(WF_PRIVATE WF_NAME(moments) * m,
                                       WF_PRIVATE WF_NAME(moments) * other, wf_params rate) {
  WF_REAL peak = WF_MATH(max)(m->sums.peak, other->sums.peak);
  WF_NAME(raise_moments)(m, peak, rate);
  WF_NAME(raise_moments)(other, peak, rate);
  m->sums = WF_NAME(merge_sums)(m->sums, other->sums, rate);
  for (int bin = 0; bin < WF_BINS; bin++) WF_NAME(merge_moment)(m->moment[bin], other->moment[bin]);
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
WF_FN WF_NAME(moments) WF_NAME(warp_moments)(wf_group g, WF_NAME(moments) m, wf_params rate) {
  const WF_NAME(sums) sums = WF_NAME(warp_sums)(g, m.sums, rate);
  const int bins = (int)WF_NAME(bins_below)(sums.peak, m.sums.peak, rate);
  WF_NO_UNROLL
  for (int k = 0; k < bins && k < WF_BINS; k++) m = WF_NAME(one_bin_up)(m);
  m.sums = sums;
  wf_u64 carry = 0;
  WF_UNROLL
  for (int n = 0; n < WF_BINS * WF_MOMENT_WORDS; n++) {
    // A word goes in halves, which leaves room for the carries.
    const int bin = n / WF_MOMENT_WORDS, i = n % WF_MOMENT_WORDS;
    carry = (i == 0 ? 0 : carry >> 32) + wf_warp_sum_u32(g, m.moment[bin][i] & 0xffffu);
    carry += (wf_u64)wf_warp_sum_u32(g, m.moment[bin][i] >> 16) << 16;
    m.moment[bin][i] = (wf_u32)carry;
  }
  return m;
}
#endif

// The mean of rate * ((value - peak) - (less - less_peak)), by probability. The peaks are taken off
// in integers, so no offset costs a digit. Uses the moments up.
WF_COLD_FN WF_REAL WF_NAME(mean_exponent)(WF_PRIVATE WF_NAME(moments) * m, WF_REAL less_peak,
                                          wf_params rate) {
  if (!(WF_MATH(abs)(m->sums.peak) < WF_INFINITY && WF_MATH(abs)(less_peak) < WF_INFINITY))
    return WF_NAN;
  WF_REAL mean = 0, total = WF_NAME(sum_of_terms)(m->sums);
  for (int bin = WF_BINS - 1; bin >= 0; bin--) {
    const WF_PRIVATE wf_u32 *weight = &m->sums.word[bin * WF_BINS];
    WF_NAME(add_to_moment)(m->moment[bin], weight, WF_BINS, m->sums.peak, true, rate);
    WF_NAME(add_to_moment)(m->moment[bin], weight, WF_BINS, less_peak, false, rate);
    mean = WF_NAME(tidy)(mean +
                         WF_NAME(mean_of)(m->moment[bin], -32 * bin, WF_NAME(rate)(rate), total));
  }
  return mean;
}
