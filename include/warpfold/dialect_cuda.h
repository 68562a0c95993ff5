// The CUDA dialect, for nvcc and for NVRTC with no toolkit headers. Included by dialect.h.
// A header cannot turn contraction off here: compile with --fmad=false where that matters.
#ifndef WARPFOLD_DIALECT_CUDA_H
#define WARPFOLD_DIALECT_CUDA_H

typedef signed char wf_i8;
typedef short wf_i16;
typedef int wf_i32;
typedef long long wf_i64;
typedef unsigned char wf_u8;
typedef unsigned short wf_u16;
typedef unsigned int wf_u32;
typedef unsigned long long wf_u64;
typedef float wf_f32;

#define WF_ON_GPU 1
#define WF_FN [[maybe_unused]] static __device__ __forceinline__
#define WF_COLD_FN [[maybe_unused]] static __device__ __noinline__
#define WF_UNROLL _Pragma("unroll")
#define WF_NO_UNROLL _Pragma("unroll 1")
#define WF_GLOBAL
#define WF_SHARED
#define WF_PRIVATE

WF_FN wf_u32 wf_bits_f32(wf_f32 x) { return __float_as_uint(x); }
WF_FN wf_f32 wf_f32_from_bits(wf_u32 bits) { return __uint_as_float(bits); }
WF_FN wf_f32 wf_fma_f32(wf_f32 a, wf_f32 b, wf_f32 c) { return __fmaf_rn(a, b, c); }
WF_FN wf_f32 wf_abs_f32(wf_f32 x) { return fabsf(x); }
WF_FN wf_f32 wf_sqrt_f32(wf_f32 x) { return __fsqrt_rn(x); }
WF_FN wf_f32 wf_exp_f32(wf_f32 x) { return expf(x); }
WF_FN wf_f32 wf_log_f32(wf_f32 x) { return logf(x); }
WF_FN bool wf_is_nan_f32(wf_f32 x) { return x != x; }

WF_FN wf_f32 wf_exp2_f32(wf_f32 x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

WF_FN wf_f32 wf_reciprocal_f32(wf_f32 x) {
  asm("rcp.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

#define WF_NATIVE_MIN_MAX 1
// Unlike the operators, these keep subnormals under -ftz and are not folded away, so a sum with
// zero makes any NaN the canonical one.
WF_FN wf_f32 wf_native_add_f32(wf_f32 a, wf_f32 b) {
  asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

WF_FN wf_f32 wf_native_negate_f32(wf_f32 x) {
  asm("neg.f32 %0, %0;" : "+f"(x));
  return x;
}

#if WF_SM >= 800
WF_FN wf_f32 wf_min_f32(wf_f32 a, wf_f32 b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

WF_FN wf_f32 wf_max_f32(wf_f32 a, wf_f32 b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#else
WF_FN wf_f32 wf_min_f32(wf_f32 a, wf_f32 b) {
  wf_f32 least;
  asm("min.f32 %0, %1, %2;" : "=f"(least) : "f"(a), "f"(b));
  return (a != a) | (b != b) ? wf_f32_from_bits(0x7fffffffu) : least;
}

WF_FN wf_f32 wf_max_f32(wf_f32 a, wf_f32 b) {
  wf_f32 most;
  asm("max.f32 %0, %1, %2;" : "=f"(most) : "f"(a), "f"(b));
  return (a != a) | (b != b) ? wf_f32_from_bits(0x7fffffffu) : most;
}
#endif

#if WF_HAS_F64
typedef double wf_f64;

WF_FN wf_u64 wf_bits_f64(wf_f64 x) { return (wf_u64)__double_as_longlong(x); }
WF_FN wf_f64 wf_f64_from_bits(wf_u64 bits) { return __longlong_as_double((wf_i64)bits); }
WF_FN wf_f64 wf_fma_f64(wf_f64 a, wf_f64 b, wf_f64 c) { return __fma_rn(a, b, c); }
WF_FN wf_f64 wf_abs_f64(wf_f64 x) { return fabs(x); }
WF_FN wf_f64 wf_sqrt_f64(wf_f64 x) { return __dsqrt_rn(x); }
WF_FN wf_f64 wf_exp_f64(wf_f64 x) { return exp(x); }
WF_FN wf_f64 wf_exp2_f64(wf_f64 x) { return exp2(x); }
WF_FN wf_f64 wf_log_f64(wf_f64 x) { return log(x); }
WF_FN wf_f64 wf_reciprocal_f64(wf_f64 x) { return __drcp_rn(x); }
WF_FN bool wf_is_nan_f64(wf_f64 x) { return x != x; }

// Rounded towards plus infinity if `up`, else towards minus infinity.
#define WF_NATIVE_DIRECTED_ROUNDING 1
WF_FN wf_f64 wf_add_directed_f64(wf_f64 a, wf_f64 b, bool up) {
  return up ? __dadd_ru(a, b) : __dadd_rd(a, b);
}

WF_FN wf_f64 wf_fma_directed_f64(wf_f64 a, wf_f64 b, wf_f64 c, bool up) {
  return up ? __fma_ru(a, b, c) : __fma_rd(a, b, c);
}

WF_FN wf_f64 wf_min_f64(wf_f64 a, wf_f64 b) {
  return (a != a) | (b != b) ? wf_f64_from_bits(0x7fffffffffffffffull) : fmin(a, b);
}

WF_FN wf_f64 wf_max_f64(wf_f64 a, wf_f64 b) {
  return (a != a) | (b != b) ? wf_f64_from_bits(0x7fffffffffffffffull) : fmax(a, b);
}
#endif

WF_FN wf_u32 wf_mul_high_u32(wf_u32 a, wf_u32 b) { return __umulhi(a, b); }
WF_FN wf_u32 wf_leading_zeros_u32(wf_u32 x) { return (wf_u32)__clz((wf_i32)x); }
WF_FN wf_u32 wf_popcount_u32(wf_u32 x) { return (wf_u32)__popc(x); }

#define WF_NATIVE_ONE_HOT 1
WF_FN wf_u32 wf_one_hot_u32(wf_u32 place) {
  asm("shl.b32 %0, 1, %0;" : "+r"(place));
  return place;
}

#define WF_NATIVE_WIDE_INTEGERS 1
WF_FN wf_u64 wf_mul_high_u64(wf_u64 a, wf_u64 b) { return __umul64hi(a, b); }
WF_FN wf_u32 wf_leading_zeros_u64(wf_u64 x) { return (wf_u32)__clzll((wf_i64)x); }

#define WF_NATIVE_F16 1
WF_FN wf_f32 wf_f32_from_f16(wf_u16 bits) {
  wf_f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

WF_FN wf_u16 wf_f16_from_f32(wf_f32 x) {
#if WF_SM >= 800
  // The packed conversion runs on a faster unit than the single one.
  wf_u32 bits;
  asm("cvt.rn.f16x2.f32 %0, 0f00000000, %1;" : "=r"(bits) : "f"(x));
#else
  wf_u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
#endif
  return (wf_u16)bits;
}

#define WF_NATIVE_PERMUTE 1
WF_FN wf_u32 wf_byte_permute(wf_u32 a, wf_u32 b, wf_u32 selector) {
  return __byte_perm(a, b, selector);
}
WF_FN wf_u32 wf_funnel_right(wf_u32 low, wf_u32 high, wf_u32 bits) {
  return __funnelshift_r(low, high, bits);
}

WF_FN wf_u32 wf_signs_i16x2(wf_u32 pair) {
  asm("prmt.b32 %0, %0, 0, 0xbb99;" : "+r"(pair));
  return pair;
}

#define WF_NATIVE_DOT 1
WF_FN wf_u32 wf_dot_u8x4(wf_u32 a, wf_u32 b, wf_u32 sum) {
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

WF_FN wf_i32 wf_dot_i8x4(wf_u32 a, wf_u32 b, wf_i32 sum) {
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

// Defines a function of two packed words that is one PTX instruction.
#define WF_PACKED_INSTRUCTION(name, instruction)        \
  WF_FN wf_u32 name(wf_u32 a, wf_u32 b) {               \
    asm(instruction " %0, %0, %1;" : "+r"(a) : "r"(b)); \
    return a;                                           \
  }

#if WF_SM >= 800
#define WF_NATIVE_FLOAT_PAIRS 1
WF_FN wf_u16 wf_bf16_from_f32(wf_f32 x) {
  wf_u32 bits;
  asm("cvt.rn.bf16x2.f32 %0, 0f00000000, %1;" : "=r"(bits) : "f"(x));
  return (wf_u16)bits;
}

WF_FN wf_u32 wf_f16x2_from_f32(wf_f32 low, wf_f32 high) {
  wf_u32 pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

WF_FN wf_u32 wf_bf16x2_from_f32(wf_f32 low, wf_f32 high) {
  wf_u32 pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

WF_FN wf_u32 wf_add_bf16x2(wf_u32 a, wf_u32 b) {
  asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(0x3f803f80u), "r"(b));
  return a;
}

WF_PACKED_INSTRUCTION(wf_add_f16x2, "add.rn.f16x2")
WF_PACKED_INSTRUCTION(wf_min_f16x2, "min.NaN.f16x2")
WF_PACKED_INSTRUCTION(wf_max_f16x2, "max.NaN.f16x2")
WF_PACKED_INSTRUCTION(wf_min_bf16x2, "min.NaN.bf16x2")
WF_PACKED_INSTRUCTION(wf_max_bf16x2, "max.NaN.bf16x2")
#endif

#if WF_SM >= 900
#define WF_NATIVE_INTEGER_PAIRS 1
WF_PACKED_INSTRUCTION(wf_add_u16x2, "add.u16x2")
WF_PACKED_INSTRUCTION(wf_min_i16x2, "min.s16x2")
WF_PACKED_INSTRUCTION(wf_max_i16x2, "max.s16x2")
WF_PACKED_INSTRUCTION(wf_min_u16x2, "min.u16x2")
WF_PACKED_INSTRUCTION(wf_max_u16x2, "max.u16x2")
#endif

#undef WF_PACKED_INSTRUCTION

#endif
