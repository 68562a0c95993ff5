// 2^t for t <= 0, in two factors, so that the last product can be fused with what follows.
#ifndef WF_CPU_VECTOR_EXPONENTIAL_H
#define WF_CPU_VECTOR_EXPONENTIAL_H

#include "cpu/vector/real.h"

#define LOG2_E ((real)1.4426950408889634)

typedef struct {
  vreal fraction, whole; // 2^(t - n) and 2^n, where n is the integer nearest t
} power;

// Adding ROUNDER to t leaves the exponent field of 2^n in the low bits.
#define BIAS ((real)(REAL_BYTES == 4 ? 127 : 1023))
#define ROUNDER ((real)(REAL_BYTES == 4 ? 0x1.8p23 : 0x1.8p52) + BIAS)

// `type` is that of the elements, whose precision sets the polynomial's degree. The fraction comes
// times `factor`, which costs nothing in a loop that does not change it.
WF_FN power power_from(vreal rounded, vreal rest, real factor, wf_dtype type) {
#if REAL_BYTES == 4
  // Minimax on [-1/2, 1/2], with relative errors of 9e-8 and 3e-6.
  static const real fine[] = {0.00132647272f, 0.00967151281f, 0.0555073374f, 0.240222421f,
                              0.693146978f};
  static const real coarse[] = {0.00958285322f, 0.0559064262f, 0.240240986f, 0.693124193f};
  const real *terms = type == WF_F32 ? fine : coarse;
  const int degree = type == WF_F32 ? 5 : 4;
#else
  // Interpolated at Chebyshev's nodes, with a relative error below 1e-15.
  static const real terms[] = {7.0709778665081391e-09, 1.0205905413765595e-07,
                               1.3215451633221434e-06, 1.5252672924850737e-05,
                               0.00015403530424776529, 0.0013333558200794592,
                               0.0096181291076186653,  0.05550410866465167,
                               0.24022650695910075,    0.69314718055994617};
  const int degree = 10;
#endif
  vreal fraction = all(terms[0] * factor);
#if REAL_BYTES == 8
  // Even and odd powers go side by side: one chain this long would leave the multipliers idle.
  vreal odd = all(terms[1] * factor), square = rest * rest;
  WF_UNROLL
  for (int i = 2; i < degree; i += 2) {
    fraction = multiply_add(fraction, square, all(terms[i] * factor));
    odd = multiply_add(odd, square, all(terms[i + 1] * factor));
  }
  fraction = multiply_add(fraction, rest, odd);
#else
  WF_UNROLL
  for (int i = 1; i < degree; i++) fraction = multiply_add(fraction, rest, all(terms[i] * factor));
#endif
  fraction = multiply_add(fraction, rest, all(factor));
  return (power){fraction,
                 REAL_BYTES == 4 ? (vreal)((vu32)rounded << 23) : (vreal)((vu64)rounded << 52)};
}

// 2^0 is 1, a NaN is passed on, and what would be subnormal is 0.
WF_FN power power_of_two(vreal t, wf_dtype type) {
  t = larger(all(-BIAS), t);
  vreal rounded = t + ROUNDER;
  return power_from(rounded, t - (rounded - ROUNDER), 1, type);
}

// The same for gap * rate, in one step less. `least` is -BIAS / rate; if that overflows, a gap of
// -inf gives NaN.
WF_FN power power_of_product(vreal gap, vreal rate, vreal least, real factor, wf_dtype type) {
  gap = larger(least, gap);
  vreal rounded = multiply_add(gap, rate, all(ROUNDER));
  return power_from(rounded, multiply_add(gap, rate, -(rounded - ROUNDER)), factor, type);
}

WF_FN vreal exponential(vreal t, wf_dtype type) {
  power p = power_of_two(t, type);
  return p.fraction * p.whole;
}

#endif
