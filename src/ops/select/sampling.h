// The arithmetic of sample, which docs/sampling.md defines and later releases keep. Every step is
// an integer operation or one f32 addition or multiplication, so all devices agree on every bit.
//
// A slice is cut into chunks of 128 indices. A token's weight is an integer, measured from its own
// chunk's greatest logit, so one read gives each chunk's maximum and total weight. A draw picks a
// chunk by its mass, and then a token in it by its weight.
#ifndef WF_OPS_SELECT_SAMPLING_H
#define WF_OPS_SELECT_SAMPLING_H

#include "ops/select/params.h"

#define WF_SAMPLE_CHUNK_SHIFT 7
#define WF_SAMPLE_CHUNK (1 << WF_SAMPLE_CHUNK_SHIFT)
#define WF_WEIGHT_SHIFT 40 // a chunk's greatest logit weighs 2^40

// ---- A slice's options ----

#define WF_ONE_BITS 0x3f800000u

typedef struct {
  bool valid, greedy, has_nucleus, has_min_p;
  wf_f32 slope;       // turns a gap between logits into a power of 2
  wf_f32 least_power; // that min_p keeps
  wf_u64 nucleus;     // top_p * 2^64
} wf_sampler;

WF_FN wf_u32 wf_without_minus_zero(wf_u32 bits) { return bits == 0x80000000u ? 0 : bits; }
WF_FN wf_u64 wf_significand_of(wf_u32 bits) { return (bits & 0x7fffffu) | 0x800000u; }

// log2(e) / temperature. Not every device rounds a division correctly. Within these limits a
// subnormal gap, which a device may flush, changes no weight.
WF_FN wf_f32 wf_slope_of(wf_u32 temperature) {
  const wf_u32 least = (127u - 64) << 23, most = (127u + 64) << 23;
  const wf_u64 log2_e = (wf_u64)0x5c55u << 32 | 0x1d94ae0cu; // times 2^46
  wf_u32 bits = temperature < least ? least : temperature > most ? most : temperature;
  wf_f32 quotient = (wf_f32)(wf_u32)(log2_e / wf_significand_of(bits));
  return quotient * wf_f32_from_bits((2 * 127 - 23 - (bits >> 23)) << 23);
}

// log2 of a normal number, rounded down to 17 binary places, each from one squaring.
WF_FN wf_f32 wf_floor_of_log2(wf_u32 bits) {
  wf_u64 power = wf_significand_of(bits) << 8;
  wf_i32 logarithm = (wf_i32)(bits >> 23) - 127;
  WF_NO_UNROLL
  for (int place = 0; place < 17; place++) {
    power = power * power >> 31;
    logarithm = 2 * logarithm + (wf_i32)(power >> 32);
    power >>= power >> 32;
  }
  return (wf_f32)logarithm * (1.0f / 131072);
}

WF_FN wf_sampler wf_sampler_of(wf_selection_params p, wf_u32 variant) {
  const wf_u32 least_normal = 0x800000u;
  wf_u32 temperature = wf_without_minus_zero(p.temperature);
  wf_u32 top_p = (variant & WF_SELECT_TOP_P) ? wf_without_minus_zero(p.top_p) : WF_ONE_BITS;
  wf_u32 min_p = (variant & WF_SELECT_MIN_P) ? wf_without_minus_zero(p.min_p) : 0;
  wf_sampler s;
  s.valid = temperature < 0x7f800000u && top_p <= WF_ONE_BITS && min_p <= WF_ONE_BITS;
  s.greedy = temperature < least_normal;
  s.has_nucleus = top_p < WF_ONE_BITS;
  s.slope = wf_slope_of(temperature);
  s.has_min_p = min_p >= (127u - 48) << 23;
  s.least_power = s.has_min_p ? wf_floor_of_log2(min_p) : wf_f32_from_bits(0xff800000u);
  wf_u32 shift = 126 - (top_p >> 23);
  s.nucleus = shift < 64 ? wf_significand_of(top_p) << 40 >> shift : 0;
  return s;
}

// ---- Weights ----

// The sum is 0 where a device that flushes subnormals might give another.
WF_FN wf_f32 wf_biased_logit_f32(wf_f32 x, wf_f32 bias) {
  wf_f32 sum = x + bias;
  return wf_abs_f32(sum) < wf_f32_from_bits((127u - 100) << 23) ? 0 : sum;
}

WF_FN wf_f32 wf_power_f32(wf_f32 logit, wf_f32 peak, wf_f32 slope) {
  return (logit - peak) * slope;
}

#if WF_HAS_F64
WF_FN wf_f64 wf_biased_logit_f64(wf_f64 x, wf_f64 bias) { return x + bias; }

WF_FN wf_f32 wf_power_f64(wf_f64 logit, wf_f64 peak, wf_f32 slope) {
  return (wf_f32)((logit - peak) * (wf_f64)slope);
}
#endif

#define WF_LEAST_POWER (-48.0f)      // weighs 0
#define WF_POWER_ROUNDER 12582912.0f // adding 1.5 * 2^23 leaves the nearest integer in the low bits

// 2^22 * 2^f to the nearest integer, in the low 23 bits of a float, for f from -1/2 to 1/2. The
// polynomial is within 3e-6. A macro, since the CPU applies it to vectors.
#define WF_RAISED(f)                                                                        \
  (((((f)*40193.3984375f + 234488.546875f) * (f) + 1007643.75f) * (f) + 2907173.5f) * (f) + \
   12582912.0f)

// 2^(40 + power) as an integer, for a power of 0 or less. A NaN gives 0.
WF_FN wf_u64 wf_weight_of(wf_f32 power) {
  power = power > WF_LEAST_POWER ? power : WF_LEAST_POWER;
  wf_f32 rounded = power + WF_POWER_ROUNDER, rest = power - (rounded - WF_POWER_ROUNDER);
  wf_u64 significand = wf_bits_f32(WF_RAISED(rest)) & 0x7fffffu;
  return significand << (WF_WEIGHT_SHIFT - 22) >>
         (wf_bits_f32(WF_POWER_ROUNDER) - wf_bits_f32(rounded));
}

// A chunk's weight, measured from the slice's greatest logit. `power` is that of its own greatest.
WF_FN wf_u64 wf_mass_of_chunk(wf_u64 weight, wf_f32 power) {
  return wf_mul_high_u64(weight << 12, wf_weight_of(power) << (64 - WF_WEIGHT_SHIFT - 12));
}

// ---- Sums of masses, which can pass 2^64 ----

typedef struct {
  wf_u64 low, high;
} wf_mass;

WF_FN wf_mass wf_mass_of(wf_u64 low) {
  wf_mass mass = {low, 0};
  return mass;
}

WF_FN wf_mass wf_mass_add(wf_mass a, wf_mass b) {
  a.low += b.low;
  a.high += b.high + (a.low < b.low ? 1 : 0);
  return a;
}

WF_FN bool wf_mass_is_less(wf_mass a, wf_mass b) {
  return a.high < b.high || (a.high == b.high && a.low < b.low);
}

// mass * share / 2^64, rounded down.
WF_FN wf_mass wf_share_of_mass(wf_mass mass, wf_u64 share) {
  wf_mass upper = {mass.high * share, wf_mul_high_u64(mass.high, share)};
  return wf_mass_add(upper, wf_mass_of(wf_mul_high_u64(mass.low, share)));
}

// Whether top_p keeps a token, given the mass ranked before it and that of all.
WF_FN bool wf_is_in_nucleus(wf_sampler s, wf_mass before, wf_mass all) {
  return (before.low | before.high) == 0 ||
         wf_mass_is_less(before, wf_share_of_mass(all, s.nucleus));
}

// To find the last token that top_p keeps, a slice's weights are added in 64 bits, less this many.
WF_FN wf_u32 wf_dropped_weight_bits(wf_u64 length) {
  wf_u32 bits = 64 - wf_leading_zeros_u64(length | 1);
  return bits > 23 ? bits - 23 : 0;
}

// The natural logarithm of a token's probability among the kept.
WF_FN wf_f32 wf_log_probability_f32(wf_f32 logit, wf_f32 peak, wf_f32 slope, wf_mass kept) {
  wf_f32 total =
      ((wf_f32)kept.high * 18446744073709551616.0f + (wf_f32)kept.low) / 1099511627776.0f;
  return wf_power_f32(logit, peak, slope) * 0.693147182f - wf_log_f32(total);
}

#if WF_HAS_F64
WF_FN wf_f64 wf_log_probability_f64(wf_f64 logit, wf_f64 peak, wf_f32 slope, wf_mass kept) {
  wf_f64 total = ((wf_f64)kept.high * 18446744073709551616.0 + (wf_f64)kept.low) / 1099511627776.0;
  return (logit - peak) * (wf_f64)slope * 0.6931471805599453 - wf_log_f64(total);
}
#endif

// ---- Random numbers ----

typedef struct {
  wf_u64 chunk, token; // each picks one of those, as a share of 2^64
} wf_draw;

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), with the seed as its key. `position` is the
// slice's, and `attempt` counts the tokens that top_p has rejected.
WF_FN wf_draw wf_draw_for(wf_selection_params p, wf_u64 position, wf_u32 attempt) {
  const wf_u32 multiplier_0 = 0xd2511f53u, multiplier_1 = 0xcd9e8d57u;
  wf_u32 key_0 = (wf_u32)p.seed, key_1 = (wf_u32)(p.seed >> 32);
  wf_u32 a = (wf_u32)p.step, b = (wf_u32)(p.step >> 32);
  wf_u32 c = (wf_u32)position, d = (wf_u32)(position >> 32) ^ attempt << 12;
  WF_UNROLL
  for (int turn = 0; turn < 10; turn++) {
    wf_u32 next_a = wf_mul_high_u32(multiplier_1, c) ^ b ^ key_0;
    wf_u32 next_c = wf_mul_high_u32(multiplier_0, a) ^ d ^ key_1;
    b = multiplier_1 * c;
    d = multiplier_0 * a;
    a = next_a;
    c = next_c;
    key_0 += 0x9e3779b9u;
    key_1 += 0xbb67ae85u;
  }
  wf_draw draw = {(wf_u64)b << 32 | a, (wf_u64)d << 32 | c};
  return draw;
}

#endif
