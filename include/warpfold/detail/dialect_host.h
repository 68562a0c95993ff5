// The host dialect: C11 or C++, for gcc and clang. Included by dialect.h.
//
// Nothing here branches, so loops over these functions vectorise. Compile with -ffp-contract=off,
// and with -fno-math-errno for square roots to vectorise too.
#ifndef WARPFOLD_DIALECT_HOST_H
#define WARPFOLD_DIALECT_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// For code that reuses memory as other types, and cannot be given -fno-strict-aliasing.
#ifdef WF_HOST_MAY_ALIAS
#define WF_HOST_TYPE(type) type __attribute__((may_alias))
#else
#define WF_HOST_TYPE(type) type
#endif

typedef int8_t wf_i8;
typedef WF_HOST_TYPE(int16_t) wf_i16;
typedef WF_HOST_TYPE(int32_t) wf_i32;
typedef WF_HOST_TYPE(int64_t) wf_i64;
typedef uint8_t wf_u8;
typedef WF_HOST_TYPE(uint16_t) wf_u16;
typedef WF_HOST_TYPE(uint32_t) wf_u32;
typedef WF_HOST_TYPE(uint64_t) wf_u64;
typedef WF_HOST_TYPE(float) wf_f32;

#ifdef WF_HOST_RUNNER
#define WF_ON_GPU 1
#define WF_HOST_COMPACT
#else
#define WF_ON_GPU 0
#endif
#define WF_COLD_FN static __attribute__((noinline, unused))

// Where a small and quick build matters more than speed, nothing is inlined or unrolled by force.
#ifdef WF_HOST_COMPACT
#define WF_FN static inline __attribute__((unused))
#else
#define WF_FN static inline __attribute__((always_inline, unused))
#endif

#ifdef WF_HOST_COMPACT
#define WF_UNROLL
#define WF_NO_UNROLL
#elif defined(__clang__)
#define WF_UNROLL _Pragma("unroll")
#define WF_NO_UNROLL _Pragma("nounroll")
#else
#define WF_UNROLL _Pragma("GCC unroll 32")
#define WF_NO_UNROLL _Pragma("GCC unroll 1")
#endif

#define WF_GLOBAL
#define WF_SHARED
#define WF_PRIVATE

#if defined(__MINGW32__) && !defined(__FMA__)
#include "host_fma.h"
#define WF_HOST_FMA_F32 wf_software_fma_f32
#define WF_HOST_FMA_F64 wf_software_fma_f64
#else
#define WF_HOST_FMA_F32 __builtin_fmaf
#define WF_HOST_FMA_F64 __builtin_fma
#endif

WF_FN wf_u32 wf_bits_f32(wf_f32 x) {
  wf_u32 bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

WF_FN wf_f32 wf_f32_from_bits(wf_u32 bits) {
  wf_f32 x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

WF_FN wf_f32 wf_fma_f32(wf_f32 a, wf_f32 b, wf_f32 c) { return WF_HOST_FMA_F32(a, b, c); }
WF_FN wf_f32 wf_abs_f32(wf_f32 x) { return __builtin_fabsf(x); }
WF_FN wf_f32 wf_sqrt_f32(wf_f32 x) { return __builtin_sqrtf(x); }
WF_FN wf_f32 wf_reciprocal_f32(wf_f32 x) { return 1.0f / x; }
WF_FN bool wf_is_nan_f32(wf_f32 x) { return __builtin_isnan(x); }

#if WF_HAS_F64
typedef WF_HOST_TYPE(double) wf_f64;

WF_FN wf_u64 wf_bits_f64(wf_f64 x) {
  wf_u64 bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

WF_FN wf_f64 wf_f64_from_bits(wf_u64 bits) {
  wf_f64 x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

WF_FN wf_f64 wf_fma_f64(wf_f64 a, wf_f64 b, wf_f64 c) { return WF_HOST_FMA_F64(a, b, c); }
WF_FN wf_f64 wf_abs_f64(wf_f64 x) { return __builtin_fabs(x); }
WF_FN wf_f64 wf_sqrt_f64(wf_f64 x) { return __builtin_sqrt(x); }
WF_FN wf_f64 wf_reciprocal_f64(wf_f64 x) { return 1.0 / x; }
WF_FN bool wf_is_nan_f64(wf_f64 x) { return __builtin_isnan(x); }
#endif

WF_FN wf_u32 wf_mul_high_u32(wf_u32 a, wf_u32 b) { return (wf_u32)((wf_u64)a * b >> 32); }
WF_FN wf_u32 wf_leading_zeros_u32(wf_u32 x) { return (wf_u32)__builtin_clz(x | 1) + (x == 0); }
WF_FN wf_u32 wf_popcount_u32(wf_u32 x) { return (wf_u32)__builtin_popcount(x); }

#ifdef __SIZEOF_INT128__
#define WF_NATIVE_WIDE_INTEGERS 1
WF_FN wf_u64 wf_mul_high_u64(wf_u64 a, wf_u64 b) { return (wf_u64)((__uint128_t)a * b >> 64); }
WF_FN wf_u32 wf_leading_zeros_u64(wf_u64 x) { return (wf_u32)__builtin_clzll(x | 1) + (x == 0); }
#endif

#include "host_math.h"

#endif
