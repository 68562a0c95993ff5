// Fused multiply-adds for processors that have none, where the C library's are wrong, as MinGW's
// are: they round twice. These round to nearest. Included by dialect_host.h.
#ifndef WARPFOLD_HOST_FMA_H
#define WARPFOLD_HOST_FMA_H

// The product is exact in a double. A sum that is rounded to odd there rounds again safely.
WF_FN float wf_software_fma_f32(float a, float b, float c) {
  double product = (double)a * b, sum = product + c, seen = sum - product;
  double lost = (product - (sum - seen)) + (c - seen);
  uint64_t bits;
  memcpy(&bits, &sum, sizeof bits);
  if (lost < 0 || lost > 0) bits = (bits - ((lost < 0) != (sum < 0))) | 1;
  memcpy(&sum, &bits, sizeof sum);
  return (float)sum;
}

// significand * 2^exponent
typedef struct {
  __uint128_t significand;
  int exponent;
} wf_long_float;

// The magnitude of a finite number other than 0, with its highest bit at 52.
WF_FN wf_long_float wf_long_float_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  int field = (int)(bits >> 52 & 0x7ff);
  uint64_t significand = (bits << 12 >> 12) | (uint64_t)(field != 0) << 52;
  int shift = __builtin_clzll(significand) - 11;
  wf_long_float parts = {significand << shift, field + (field == 0) - 1075 - shift};
  return parts;
}

// What is shifted out leaves a 1 in the last place.
WF_FN __uint128_t wf_shift_down_sticky(__uint128_t x, int count) {
  if (count >= 128) return x != 0;
  return x >> count | ((x >> count << count) != x);
}

WF_COLD_FN double wf_software_fma_f64(double a, double b, double c) {
  if (a == 0 || b == 0 || !__builtin_isfinite(a) || !__builtin_isfinite(b)) return a * b + c;
  if (!__builtin_isfinite(c)) return c + c;
  if (c == 0) return a * b;
  // Both terms get their highest bit at 124 or 125, and then the greater one's exponent.
  wf_long_float x = wf_long_float_of(a), y = wf_long_float_of(b), z = wf_long_float_of(c);
  int own = x.exponent + y.exponent - 20, other = z.exponent - 72;
  int exponent = own > other ? own : other;
  __uint128_t product = wf_shift_down_sticky(x.significand * y.significand << 20, exponent - own);
  __uint128_t addend = wf_shift_down_sticky(z.significand << 72, exponent - other);
  bool subtracts = ((a < 0) != (b < 0)) != (c < 0),
       negative = (c < 0) != (subtracts && product > addend);
  __uint128_t sum = !subtracts         ? product + addend
                    : product > addend ? product - addend
                                       : addend - product;
  if (sum == 0) return 0;

  // Keeps 53 bits, or a subnormal's fewer, and two more to round by.
  int length = sum >> 64 ? 128 - __builtin_clzll((uint64_t)(sum >> 64))
                         : 64 - __builtin_clzll((uint64_t)sum);
  int unit = exponent + length - 53 > -1074 ? exponent + length - 53 : -1074;
  int dropped = unit - exponent - 2;
  uint64_t kept = (uint64_t)(dropped > 0 ? wf_shift_down_sticky(sum, dropped) : sum << -dropped);
  kept = (kept + 1 + (kept >> 2 & 1)) >> 2;
  uint64_t bits = unit > 971 ? (uint64_t)0x7ff << 52 : ((uint64_t)(unit + 1074) << 52) + kept;
  bits |= (uint64_t)negative << 63;
  memcpy(&c, &bits, sizeof c);
  return c;
}

#endif
