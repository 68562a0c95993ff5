// Floats with a significand of 64 bits and no limit to their range, in integer arithmetic. They
// hold every finite element, and give the same bits on a device that lacks f64 or flushes
// subnormals. Results are rounded to odd, so rounding one again is as rounding once.
#ifndef WF_OPS_SELECT_SOFT_FLOAT_H
#define WF_OPS_SELECT_SOFT_FLOAT_H

#include "fold/number.h"

// significand * 2^exponent. The significand is 0, or has its top bit set.
typedef struct {
  wf_u64 significand;
  wf_i32 exponent;
  bool negative;
} wf_soft;

// (high + low / 2^64) * 2^exponent
WF_FN wf_soft wf_soft_of(bool negative, wf_u64 high, wf_u64 low, wf_i32 exponent) {
  if (high == 0) {
    high = low;
    low = 0;
    exponent -= 64;
  }
  wf_u32 shift = wf_leading_zeros_u64(high | 1);
  high = high << shift | low >> 1 >> (63 - shift);
  wf_soft x = {high | (low << shift != 0 ? 1 : 0), exponent - (wf_i32)shift, negative && high != 0};
  return x;
}

WF_FN wf_u32 wf_fraction_bits(wf_u32 kind) { return kind == WF_T_F64 ? 52 : 23; }
WF_FN wf_i32 wf_exponent_bias(wf_u32 kind) { return kind == WF_T_F64 ? 1023 : 127; }
WF_FN wf_u64 wf_sign_bit(wf_u32 kind) { return (wf_u64)1 << (kind == WF_T_F64 ? 63 : 31); }
WF_FN wf_u64 wf_infinity_bits(wf_u32 kind) {
  return (wf_u64)(2 * wf_exponent_bias(kind) + 1) << wf_fraction_bits(kind);
}

WF_FN bool wf_number_is_finite(wf_number n) {
  return !WF_T_IS_FLOAT(n.kind) || (n.real & ~wf_sign_bit(n.kind)) < wf_infinity_bits(n.kind);
}

// An infinity or a NaN becomes a number beyond its type's range.
WF_FN wf_soft wf_soft_of_number(wf_number n) {
  bool is_negative = n.kind == WF_T_I64 && (wf_i64)n.real < 0;
  if (!WF_T_IS_FLOAT(n.kind))
    return wf_soft_of(is_negative, is_negative ? 0 - n.real : n.real, 0, 0);
  wf_u32 fraction_bits = wf_fraction_bits(n.kind);
  wf_u64 magnitude = n.real & ~wf_sign_bit(n.kind), field = magnitude >> fraction_bits;
  field += field == 0 ? 1 : 0;
  return wf_soft_of(magnitude != n.real, magnitude - ((field - 1) << fraction_bits), 0,
                    (wf_i32)field - wf_exponent_bias(n.kind) - (wf_i32)fraction_bits);
}

// x / 2^shift, for a shift of 1 or more: to nearest even, or else to odd.
WF_FN wf_u64 wf_shift_rounding(wf_u64 x, wf_u32 shift, bool to_odd) {
  const wf_u64 halfway = (wf_u64)1 << 63;
  wf_u64 whole = shift < 64 ? x >> shift : 0;
  wf_u64 rest = shift <= 64 ? x << (64 - shift) : x != 0 ? 1 : 0;
  if (to_odd) return whole | (rest != 0 ? 1 : 0);
  return whole + (rest > halfway || (rest == halfway && (whole & 1) != 0) ? 1 : 0);
}

// As what a float output of `dtype` rounds correctly.
WF_FN wf_number wf_soft_to_number(wf_soft x, wf_u32 dtype) {
  wf_u32 kind = dtype == WF_T_F64 ? WF_T_F64 : WF_T_F32, fraction_bits = wf_fraction_bits(kind);
  wf_i32 field = x.exponent + 63 + wf_exponent_bias(kind), shortfall = field < 1 ? 1 - field : 0;
  wf_u64 bits =
      wf_shift_rounding(x.significand, 63 - fraction_bits + (wf_u32)shortfall, dtype != kind);
  if (x.significand != 0) bits += (wf_u64)(field + shortfall - 1) << fraction_bits;
  wf_u64 most = wf_infinity_bits(kind) - (dtype != kind ? 1 : 0);
  return wf_number_of(kind, (bits < most ? bits : most) | (x.negative ? wf_sign_bit(kind) : 0), 0);
}

// Of the magnitudes.
WF_FN bool wf_soft_exceeds(wf_soft a, wf_soft b) {
  if (a.significand == 0 || b.significand == 0 || a.exponent == b.exponent)
    return a.significand > b.significand;
  return a.exponent > b.exponent;
}

WF_FN wf_soft wf_soft_add(wf_soft first, wf_soft second) {
  bool swaps = wf_soft_exceeds(second, first);
  wf_soft a = swaps ? second : first, b = swaps ? first : second;
  if (b.significand == 0) return a;
  wf_u32 gap = (wf_u32)(a.exponent - b.exponent);
  wf_u64 high = gap < 64 ? b.significand >> gap : 0;
  wf_u64 low = gap > 64  ? wf_shift_rounding(b.significand, gap - 64, true)
               : gap > 0 ? b.significand << (64 - gap)
                         : 0;
  if (a.negative != b.negative)
    return wf_soft_of(a.negative, a.significand - high - (low != 0 ? 1 : 0), 0 - low, a.exponent);
  high += a.significand;
  if (high >= a.significand) return wf_soft_of(a.negative, high, low, a.exponent);
  return wf_soft_of(a.negative, (wf_u64)1 << 63 | high >> 1, (high & 1) | low, a.exponent + 1);
}

WF_FN wf_soft wf_soft_subtract(wf_soft a, wf_soft b) {
  b.negative = !b.negative && b.significand != 0;
  return wf_soft_add(a, b);
}

WF_FN wf_soft wf_soft_multiply(wf_soft a, wf_soft b) {
  return wf_soft_of(a.negative != b.negative, wf_mul_high_u64(a.significand, b.significand),
                    a.significand * b.significand, a.exponent + b.exponent + 64);
}

#endif
