// Division, roots, exp and log for exact mode, from integers and fma alone, so that every device
// gives the same bits. Their results are good to an ulp or two.

#if WF_REAL_T == WF_T_F32
#define WF_FRACTION_BITS 23
#define WF_CONSTANT(digits) digits##f
#else
#define WF_FRACTION_BITS 52
#define WF_CONSTANT(digits) digits
#endif
// Adding this leaves the nearest integer in the low bits.
#define WF_ROUNDER (WF_CONSTANT(1.5) * WF_POWER_OF_TWO(WF_FRACTION_BITS))

// For a positive b well inside the range. A quotient that the type can hold comes out exactly.
WF_FN WF_REAL WF_NAME(quotient)(WF_REAL a, WF_REAL b) {
  WF_WORD guess = (WF_WORD)(WF_REAL_T == WF_T_F32 ? 0x7ef311c7u : (wf_u64)0x7fde6238u << 32);
  WF_REAL inverse = WF_FROM_BITS(guess - WF_MATH(bits)(b));
  WF_UNROLL
  for (int i = 0; i < (WF_REAL_T == WF_T_F32 ? 3 : 4); i++)
    inverse = WF_MATH(fma)(WF_MATH(fma)(-b, inverse, 1), inverse, inverse);
  WF_REAL quotient = a * inverse;
  return WF_MATH(fma)(WF_MATH(fma)(-quotient, b, a), inverse, quotient);
}

// 1 / sqrt(x), for a positive x well inside the range.
WF_FN WF_REAL WF_NAME(inverse_root)(WF_REAL x) {
  WF_WORD guess = (WF_WORD)(WF_REAL_T == WF_T_F32 ? 0x5f375a86u : (wf_u64)0x5fe6eb50u << 32);
  WF_REAL inverse = WF_FROM_BITS(guess - (WF_MATH(bits)(x) >> 1));
  WF_UNROLL
  for (int i = 0; i < (WF_REAL_T == WF_T_F32 ? 3 : 4); i++)
    inverse =
        WF_MATH(fma)(WF_MATH(fma)(-x * inverse, inverse, 1), WF_CONSTANT(0.5) * inverse, inverse);
  return inverse;
}

// size * 2^f + offset, for f from -1/2 to 1/2, where `size` is a power of two.
WF_FN WF_REAL WF_NAME(exp2_near_zero)(WF_REAL f, WF_REAL size, WF_REAL offset) {
#if WF_REAL_T == WF_T_F32 // the least relative error at this degree, 1.1e-7
  WF_REAL p = wf_fma_f32(f, size * 0.00132647273f, size * 0.00967151299f);
  p = wf_fma_f32(p, f, size * 0.0555073358f);
  p = wf_fma_f32(p, f, size * 0.240222424f);
  p = wf_fma_f32(p, f, size * 0.693147004f);
#else // Taylor's series
  WF_REAL p = wf_fma_f64(f, size * 2.5678435993488206e-11, size * 4.4455382718708116e-10);
  p = wf_fma_f64(p, f, size * 7.054911620801123e-09);
  p = wf_fma_f64(p, f, size * 1.01780860092397e-07);
  p = wf_fma_f64(p, f, size * 1.321548679014431e-06);
  p = wf_fma_f64(p, f, size * 1.5252733804059841e-05);
  p = wf_fma_f64(p, f, size * 0.0001540353039338161);
  p = wf_fma_f64(p, f, size * 0.0013333558146428443);
  p = wf_fma_f64(p, f, size * 0.009618129107628477);
  p = wf_fma_f64(p, f, size * 0.05550410866482158);
  p = wf_fma_f64(p, f, size * 0.24022650695910072);
  p = wf_fma_f64(p, f, size * 0.6931471805599453);
#endif
  return WF_MATH(fma)(p, f, size + offset);
}

// x * 2^n, where `rounded` is n + WF_ROUNDER and the result is a normal number.
WF_FN WF_REAL WF_NAME(times_power)(WF_REAL x, WF_REAL rounded) {
  return WF_FROM_BITS(WF_MATH(bits)(x) + (WF_MATH(bits)(rounded) << WF_FRACTION_BITS));
}

// 0 or inf near the ends of the range.
WF_FN WF_REAL WF_NAME(exponential)(WF_REAL x) {
  const WF_REAL slope = WF_CONSTANT(1.4426950408889634), limit = WF_REAL_T == WF_T_F32 ? 86 : 706;
  const WF_REAL rounded = WF_MATH(fma)(x, slope, WF_ROUNDER);
  const WF_REAL fraction = WF_MATH(fma)(x, slope, WF_ROUNDER - rounded);
  const WF_REAL within = WF_NAME(times_power)(WF_NAME(exp2_near_zero)(fraction, 1, 0), rounded);
  return WF_PICK(WF_MATH(abs)(x) < limit, within, WF_PICK(x < 0, 0, x * WF_INFINITY));
}

// For x of at least 1. With x = 2^n (1 + f) and s = f / (2 + f), log(1 + f) is 2 atanh(s).
WF_FN WF_REAL WF_NAME(logarithm)(WF_REAL x) {
  WF_WORD root_half = WF_MATH(bits)(WF_CONSTANT(0.7071067811865476));
  WF_WORD n = (WF_MATH(bits)(x) - root_half) >> WF_FRACTION_BITS;
  WF_REAL f = WF_FROM_BITS(WF_MATH(bits)(x) - (n << WF_FRACTION_BITS)) - 1;
  WF_REAL s = WF_NAME(quotient)(f, 2 + f), z = s * s;
#if WF_REAL_T == WF_T_F32
  WF_REAL p = 0.222222222f;
#else
  WF_REAL p = wf_fma_f64(z, 2.0 / 21, 2.0 / 19);
  p = wf_fma_f64(p, z, 2.0 / 17);
  p = wf_fma_f64(p, z, 2.0 / 15);
  p = wf_fma_f64(p, z, 2.0 / 13);
  p = wf_fma_f64(p, z, 2.0 / 11);
  p = wf_fma_f64(p, z, 2.0 / 9);
#endif
  p = WF_MATH(fma)(p, z, WF_CONSTANT(0.2857142857142857));
  p = WF_MATH(fma)(p, z, WF_CONSTANT(0.4));
  p = WF_MATH(fma)(p, z, WF_CONSTANT(0.6666666666666666));
  WF_REAL small = WF_MATH(fma)(s, WF_MATH(fma)(p, z, -f), f);
  return WF_MATH(fma)((WF_REAL)(wf_i32)n, WF_CONSTANT(0.6931471805599453), small);
}

// +0 for anything that a device might have flushed.
WF_FN WF_REAL WF_NAME(flushed)(WF_REAL x) {
#if defined(WF_DIALECT_CUDA) && WF_REAL_T == WF_T_F32
  // The same by multiplications, which have twice the throughput of a comparison and a selection.
  wf_f32 half;
  asm("mul.rz.ftz.f32 %0, %1, 0f3f000000;" : "=f"(half) : "f"(x));
  return wf_fma_f32(half, 2, 0);
#else
  return WF_PICK(WF_MATH(abs)(x) < WF_FROM_BITS((WF_WORD)2 << WF_FRACTION_BITS), 0, x);
#endif
}

#if WF_FLUSHES_SUBNORMALS && WF_REAL_T == WF_T_F32
WF_FN bool WF_NAME(is_tiny)(wf_f32 x) { return wf_abs_f32(x) < WF_POWER_OF_TWO(-64); }

// x * 2^64 for a tiny x, even a subnormal one.
WF_FN wf_f32 WF_NAME(lifted)(wf_f32 x) {
  wf_u32 bits = wf_bits_f32(x);
  if ((bits & 0x7f800000u) != 0) return x * WF_POWER_OF_TWO(64);
  wf_f32 lifted = (wf_f32)(wf_i32)(bits & 0x7fffffu) * WF_POWER_OF_TWO(64 - 149);
  return (bits >> 31) != 0 ? -lifted : lifted;
}
#endif

// a + b, with subnormals kept on any device.
WF_FN WF_REAL WF_NAME(full_sum)(WF_REAL a, WF_REAL b) {
#if WF_FLUSHES_SUBNORMALS && WF_REAL_T == WF_T_F32
  if (WF_NAME(is_tiny)(a) && WF_NAME(is_tiny)(b)) {
    wf_f32 sum = WF_NAME(lifted)(a) + WF_NAME(lifted)(b), size = wf_abs_f32(sum);
    if (size >= WF_POWER_OF_TWO(64 - 126)) return sum * WF_POWER_OF_TWO(-64);
    return wf_f32_from_bits((wf_bits_f32(sum) & 0x80000000u) |
                            (wf_u32)(size * WF_POWER_OF_TWO(149 - 64)));
  }
#endif
  return a + b;
}

// x * factor + addend. A large factor makes a subnormal x matter, so no device may flush it.
WF_FN WF_REAL WF_NAME(scale_add)(WF_REAL x, WF_REAL factor, WF_REAL addend) {
#if WF_FLUSHES_SUBNORMALS && WF_REAL_T == WF_T_F32
  if ((wf_bits_f32(x) & 0x7f800000u) == 0)
    return wf_fma_f32(WF_NAME(lifted)(x), factor * WF_POWER_OF_TWO(-64), addend);
#endif
  return WF_MATH(fma)(x, factor, addend);
}

// (x - origin) * factor + addend, likewise.
WF_FN WF_REAL WF_NAME(scale_gap)(WF_REAL x, WF_REAL origin, WF_REAL factor, WF_REAL addend) {
#if WF_FLUSHES_SUBNORMALS && WF_REAL_T == WF_T_F32
  if (factor > WF_POWER_OF_TWO(32) && WF_NAME(is_tiny)(x) && WF_NAME(is_tiny)(origin))
    return wf_fma_f32(WF_NAME(lifted)(x) - WF_NAME(lifted)(origin), factor * WF_POWER_OF_TWO(-64),
                      addend);
#endif
  // Only under a huge origin can the gap overflow, and there halving changes no bit.
  bool halves = (origin > WF_POWER_OF_TWO(100)) & (factor < WF_TINY_SCALE);
  WF_REAL share = halves ? WF_CONSTANT(0.5) : 1, inverse = halves ? 2 : 1;
  return WF_MATH(fma)(WF_MATH(fma)(x, share, -origin * share), factor * inverse, addend);
}
