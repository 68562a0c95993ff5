// Sums of exponentials that do not depend on their order, for logsumexp and the losses.
//
// Rescaling a sum to a running peak would. Instead exp(rate * value) is taken as weight * 2^power,
// two integers that depend on the value alone. Bin k holds the exact sum of the terms whose power
// is from 32k to 32k + 31. The sums keep the peak's bin and the next few: what lies lower could not
// matter even 2^44 times over, and is dropped in any order of merging.
#include "fold/exact/term.h"
#include "fold/exact/math.h"
#include "fold/softcap.h"

#define WF_BINS WF_EXACT_BINS(WF_REAL_T) // also the words of each
#define WF_WEIGHT_BITS (WF_REAL_T == WF_T_F32 ? 20 : 51)
// Powers are counted from -16, which puts values near 0 in the middle of one bin.
#define WF_PLACER (WF_ROUNDER + 16)
// WF_PLACER finds the power of a value whose exponent of two is less than this.
#define WF_NEAR WF_POWER_OF_TWO(WF_FRACTION_BITS - 2)

// The peak's bin is first. Unless the peak is finite, all are 0.
typedef struct {
  WF_REAL peak;
  wf_u32 word[WF_BINS * WF_BINS];
} WF_NAME(sums);

#include "fold/exact/powers.h"

WF_FN WF_NAME(sums) WF_NAME(no_sums)(void) {
  WF_NAME(sums) s = WF_ZEROS;
  s.peak = -WF_INFINITY;
  return s;
}

WF_FN WF_NAME(sums) WF_NAME(drop_bins)(WF_NAME(sums) s, wf_u32 count) {
  WF_UNROLL
  for (wf_u32 round = 0; round < WF_BINS; round++) {
    WF_UNROLL
    for (int i = WF_BINS * WF_BINS - 1; i >= 0; i--)
      if (round < count) s.word[i] = i >= WF_BINS ? s.word[i >= WF_BINS ? i - WF_BINS : 0] : 0;
  }
  return s;
}

// Adds high:low to a bin.
WF_FN WF_NAME(sums) WF_NAME(add_to_bin)(WF_NAME(sums) s, int bin, wf_u64 low, wf_u64 high) {
  wf_u64 carry = 0;
  WF_UNROLL
  for (int i = 0; i < WF_BINS; i++) {
    carry =
        (carry >> 32) + s.word[bin * WF_BINS + i] + (wf_u32)((i < 2 ? low : high) >> 32 * (i % 2));
    s.word[bin * WF_BINS + i] = (wf_u32)carry;
  }
  return s;
}

// The same sums under a peak that is no lower.
WF_FN WF_NAME(sums) WF_NAME(raise)(WF_NAME(sums) s, WF_REAL peak, wf_params p) {
  wf_u32 count = WF_NAME(bins_below)(peak, s.peak, p);
  if (count != 0) s = WF_NAME(drop_bins)(s, count);
  s.peak = WF_MATH(is_nan)(peak) ? WF_NAN : peak;
  return s;
}

WF_FN WF_NAME(sums) WF_NAME(merge_sums)(WF_NAME(sums) a, WF_NAME(sums) b, wf_params p) {
  WF_REAL peak = WF_MATH(max)(a.peak, b.peak);
  a = WF_NAME(raise)(a, peak, p);
  b = WF_NAME(raise)(b, peak, p);
  wf_u64 carry = 0;
  WF_UNROLL
  for (int i = 0; i < WF_BINS * WF_BINS; i++) {
    carry = (i % WF_BINS == 0 ? 0 : carry >> 32) + a.word[i] + b.word[i];
    a.word[i] = (wf_u32)carry;
  }
  return a;
}

#if WF_ON_GPU && WF_REAL_T == WF_T_F32 && WF_HAS_REDUX
// A bin goes in four pieces of 24 bits, which leaves room for their carries.
WF_FN WF_NAME(sums) WF_NAME(warp_sums)(wf_group g, WF_NAME(sums) s, wf_params p) {
  s = WF_NAME(raise)(s, wf_f32_from_key(wf_warp_max_u32(g, wf_key_f32(s.peak))), p);
  WF_UNROLL
  for (int first = 0; first < 9; first += 3) {
    wf_u32 a = s.word[first], b = s.word[first + 1], c = s.word[first + 2];
    wf_u64 sum = wf_warp_sum_u32(g, a & 0xffffffu);
    sum += (wf_u64)wf_warp_sum_u32(g, wf_funnel_right(a, b, 24) & 0xffffffu) << 24;
    s.word[first] = (wf_u32)sum;
    sum = (sum >> 32) + ((wf_u64)wf_warp_sum_u32(g, wf_funnel_right(b, c, 16) & 0xffffffu) << 16);
    s.word[first + 1] = (wf_u32)sum;
    s.word[first + 2] = (wf_u32)(sum >> 32) + (wf_warp_sum_u32(g, c >> 8) << 8);
  }
  return s;
}
#endif

// Adds a value that is not above the peak.
WF_FN WF_NAME(sums) WF_NAME(add_value)(WF_NAME(sums) s, WF_REAL value, wf_params p) {
  wf_u32 bin = WF_NAME(bins_below)(s.peak, value, p);
  if (bin >= WF_BINS) return s;
  WF_NAME(place) place = WF_NAME(place_of)(value, p);
  wf_u64 weight = WF_NAME(weight)(place.fraction);
  wf_u32 shift = place.power & 31;
  WF_UNROLL
  for (int k = 0; k < WF_BINS; k++) {
    wf_u64 added = bin == (wf_u32)k ? weight : 0;
    s = WF_NAME(add_to_bin)(s, k, added << shift, added >> 1 >> (63 - shift));
  }
  return s;
}

WF_FN WF_NAME(sums) WF_NAME(add_any_value)(WF_NAME(sums) s, WF_REAL value, wf_params p) {
  s = WF_NAME(raise)(s, WF_NAME(as_peak)(WF_MATH(max)(s.peak, value)), p);
  return WF_NAME(add_value)(s, value, p);
}

// A run under a peak that is far from 0, or not finite.
WF_COLD_FN WF_NAME(sums)
    WF_NAME(add_far_values)(WF_NAME(sums) s, WF_NAME(terms) values, WF_REAL peak, wf_params p) {
  s = WF_NAME(raise)(s, peak, p);
  WF_NO_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) s = WF_NAME(add_value)(s, values.at[i], p);
  return s;
}

// A run's terms as weight * 2^shift, in units of one bin. Only shifts from 0 to 31 belong to it.
typedef struct {
  WF_WORD weight[WF_RUN_LENGTH];
  wf_u32 shift[WF_RUN_LENGTH];
} WF_NAME(weighed);

// In units of the bin that starts at `edge`.
WF_FN WF_NAME(weighed) WF_NAME(weigh)(WF_NAME(terms) values, WF_REAL slope, WF_REAL edge) {
  WF_NAME(weighed) terms;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_REAL power = WF_NAME(near_power)(values.at[i], slope);
    terms.weight[i] = WF_NAME(weight)(WF_NAME(near_fraction)(values.at[i], slope, power));
    terms.shift[i] = (wf_u32)(WF_MATH(bits)(power) - WF_MATH(bits)(edge));
    if (WF_REAL_T == WF_T_F64 && power < edge - 32 * WF_BINS) terms.shift[i] = 32; // lest it wrap
  }
  return terms;
}

WF_FN WF_NAME(sums) WF_NAME(add_weighed)(WF_NAME(sums) s, int bin, WF_NAME(weighed) terms) {
  wf_u64 low = 0, high = 0; // a weight of f64 goes in two halves
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    wf_u32 factor = wf_one_hot_u32(terms.shift[i]);
    low += (wf_u64)((wf_u32)terms.weight[i] & 0x3ffffffu) * factor;
    if (WF_REAL_T == WF_T_F64) high += (wf_u64)(wf_u32)(terms.weight[i] >> 26) * factor;
  }
  wf_u64 sum = low + (high << 26);
  return WF_NAME(add_to_bin)(s, bin, sum, (high >> 38) + (sum < low ? 1 : 0));
}

// Adds values that are not above `peak`, which is not below that of the sums.
WF_FN WF_NAME(sums)
    WF_NAME(add_values)(WF_NAME(sums) s, WF_NAME(terms) values, WF_REAL peak, wf_params p) {
  WF_REAL slope = WF_NAME(slope)(p);
  if (!WF_NAME(all_are_near)(peak, slope)) {
    if (peak == -WF_INFINITY) return s;
    return WF_NAME(add_far_values)(s, values, peak, p);
  }

  WF_REAL edge = WF_NAME(edge_under)(WF_NAME(near_power)(peak, slope));
  WF_REAL before = WF_NAME(near_power)(s.peak, slope);
  if (before < edge) {
    wf_u32 count = 1;
    WF_UNROLL
    for (int k = 1; k < WF_BINS; k++) count += before < edge - (WF_REAL)(32 * k) ? 1 : 0;
    s = WF_NAME(drop_bins)(s, count);
  }
  s.peak = peak;

  WF_NAME(weighed) terms = WF_NAME(weigh)(values, slope, edge);
  // Lower bins are passed over unless a term needs them: most runs fit in one or two.
  WF_UNROLL
  for (int bin = 0; bin < WF_BINS; bin++) {
    s = WF_NAME(add_weighed)(s, bin, terms);
    wf_u32 signs = 0;
    WF_EACH_TERM
    for (int i = 0; i < WF_RUN_LENGTH; i++) {
      signs |= terms.shift[i];
      terms.shift[i] += 32;
    }
    if ((signs >> 31) == 0) return s;
  }
  return s;
}

// The sum of the terms and the peak's own term, in the same unit, for a finite peak.
typedef struct {
  WF_REAL all, peak;
} WF_NAME(totals);

WF_FN WF_REAL WF_NAME(sum_of_terms)(WF_NAME(sums) s) {
  WF_REAL sum = 0;
  wf_u64 carry = 0;
  // Word i of bin k stands at place i - k. Places below -1 are beyond the precision.
  WF_UNROLL
  for (int place = 1 - WF_BINS; place < WF_BINS; place++) {
    WF_UNROLL
    for (int k = 0; k < WF_BINS; k++)
      if (place + k >= 0 && place + k < WF_BINS) carry += s.word[k * WF_BINS + place + k];
    if (place >= -1) sum = WF_MATH(fma)((WF_REAL)(wf_u32)carry, WF_POWER_OF_TWO(32 * place), sum);
    carry >>= 32;
  }
  return sum;
}

WF_FN WF_NAME(totals) WF_NAME(totals_of)(WF_NAME(sums) s, wf_params p) {
  WF_NAME(totals)
  totals = {WF_NAME(sum_of_terms)(s), WF_NAME(term_at)(WF_NAME(place_of)(s.peak, p))};
  return totals;
}

WF_FN bool WF_NAME(has_total)(WF_NAME(sums) s, wf_params p) {
  return WF_MATH(abs)(s.peak) < WF_INFINITY && WF_NAME(scale_is_valid)(p);
}

#include "fold/exact/result.h"
