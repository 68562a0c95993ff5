// Vectors of the accumulator. Define REAL_BYTES as 4 or 8 first.
#ifndef WF_CPU_VECTOR_REAL_H
#define WF_CPU_VECTOR_REAL_H

#include <float.h>

#include "cpu/vector/bands.h"
#include "cpu/vector/halves.h"

#if REAL_BYTES == 4
typedef wf_f32 real;
typedef vf32 vreal;
#define REAL_DTYPE WF_F32
#define FOLD_T WF_T_F32
#define REAL_MATH(name) wf_##name##_f32
#define REAL_NAME(name) WF_ISA_NAME(name##_f32)
#define X86_REAL(name) X86(name##_ps)
#define NEON_REAL(name) name##_f32
#else
typedef wf_f64 real;
typedef vf64 vreal;
#define REAL_DTYPE WF_F64
#define FOLD_T WF_T_F64
#define REAL_MATH(name) wf_##name##_f64
#define REAL_NAME(name) WF_ISA_NAME(name##_f64)
#define X86_REAL(name) X86(name##_pd)
#define NEON_REAL(name) name##_f64
#endif

#define REALS (VECTOR_BYTES / REAL_BYTES)
#define REAL_MIN ((real)(REAL_BYTES == 4 ? FLT_MIN : DBL_MIN))
#define REAL_MAX ((real)(REAL_BYTES == 4 ? FLT_MAX : DBL_MAX))
#define REAL_INFINITY ((real)__builtin_inf())

// A strip is the elements that a loop takes at a time: a line.
WF_FN int strip_lanes(wf_dtype type) { return LINE / WF_T_BYTES(type); }
WF_FN int strip_vectors(wf_dtype type) { return strip_lanes(type) / REALS; }
#define MOST_STRIP_VECTORS (2 * LINE_VECTORS)

// A value for each lane of a panel, with room for the last strip.
typedef struct {
  _Alignas(LINE) real at[WF_CPU_MAX_COLUMNS];
} lane_values;

WF_FN vreal all(real x) { return x - (vreal){0}; }

#if REAL_BYTES == 8
WF_FN vreal load_integers(const char *from, wf_dtype type) {
  if (type == WF_I32) {
#if VECTOR_BYTES > 16
    x86_half_vector words;
    memcpy(&words, from, sizeof words);
    return X86(cvtepi32_pd)(words);
#else
    return (vreal){((const wf_i32 *)from)[0], ((const wf_i32 *)from)[1]};
#endif
  }
#if VECTOR_BYTES == 64 || defined(NEON)
  return __builtin_convertvector(load(from), vreal);
#else
  // Each half is exact under an exponent of its own.
  vreal high = (vreal)(upper_halves(load(from), 8) ^ splat(0x4530000080000000u, 8));
  vreal low = (vreal)(lower_halves(load(from), 8) | splat(wf_bits_f64(0x1p52), 8));
  return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
#endif
}
#endif

// The elements from number `at` on.
WF_FN vreal load_reals(const void *elements, ptrdiff_t at, wf_dtype type) {
  const char *from = (const char *)elements + at * WF_T_BYTES(type);
#if REAL_BYTES == 4
  return type == WF_F32 ? (vreal)load(from) : load_halves(from, type);
#else
  return type == WF_F64 ? (vreal)load(from) : load_integers(from, type);
#endif
}

// Any NaN must be one that came from an element of `type`, or the default one.
WF_FN void store_reals(void *elements, ptrdiff_t at, vreal values, bool approximate,
                       wf_dtype type) {
  char *to = (char *)elements + at * WF_T_BYTES(type);
  if (type == REAL_DTYPE)
    store(to, (vec)values);
  else
    store_halves(to, (vf32)values, type, approximate ? APPROXIMATE : PLAIN_NANS);
}

WF_FN vreal get(const real *values, ptrdiff_t at) { return (vreal)load(values + at); }
WF_FN void put(real *values, ptrdiff_t at, vreal v) { store(values + at, (vec)v); }

// How many elements count, in a panel's lanes from `at` on.
WF_FN vreal counts_at(const wf_cpu_panel *panel, int at) {
  if (!panel->counts) return all((real)length_of(panel));
#if REAL_BYTES == 4
  return __builtin_convertvector((vi32)load(panel->counts + at), vreal);
#else
  return load_reals(panel->counts, at, WF_I32);
#endif
}

WF_FN vreal pick(vec mask, vreal yes, vreal no) { return (vreal)choose(mask, (vec)yes, (vec)no); }

// a * b + c, fused where that is an instruction.
WF_FN vreal multiply_add(vreal a, vreal b, vreal c) {
#if VECTOR_BYTES > 16
  return X86_REAL(fmadd)(a, b, c);
#elif defined(NEON)
  return NEON_REAL(vfmaq)(c, a, b);
#else
  return a * b + c;
#endif
}

// A NaN in b is passed on; one in a may be lost.
WF_FN vreal larger(vreal a, vreal b) {
#if defined(X86)
  return X86_REAL(max)(a, b);
#elif defined(NEON)
  return NEON_REAL(vmaxq)(a, b);
#else
  return (vreal)choose((vec)(a > b), (vec)a, (vec)b);
#endif
}

WF_FN vreal magnitude(vreal a) { return (vreal)((vec)a & ~(vec)all(-(real)0)); }

WF_FN vreal square_root(vreal a) {
#if defined(X86)
  return X86_REAL(sqrt)(a);
#elif defined(NEON)
  return NEON_REAL(vsqrtq)(a);
#else
  for (int i = 0; i < REALS; i++) a[i] = REAL_MATH(sqrt)(a[i]);
  return a;
#endif
}

// Ones in the first `count` lanes, or in all.
WF_FN vec lanes_before(int count) {
  return ~load(ones_after((count < REALS ? count : REALS) * REAL_BYTES));
}

typedef enum { BY_SUM, BY_PRODUCT, BY_LARGER } combination;

WF_FN vreal combine(vreal a, vreal b, combination how) {
  return how == BY_SUM ? a + b : how == BY_PRODUCT ? a * b : larger(a, b);
}

// Combines all the lanes of `count` vectors, a power of two, in a tree. Uses them up.
WF_FN real combine_lanes(vreal *v, int count, combination how) {
  WF_UNROLL
  for (int i = count - 1; i > 0; i--) v[i & (i - 1)] = combine(v[i & (i - 1)], v[i], how);
  vreal a = v[0];
  WF_UNROLL
  for (int level = 5; level >= 2; level--)
    if (1 << level < VECTOR_BYTES && 1 << level >= REAL_BYTES)
      a = combine(a, (vreal)partner((vec)a, 1 << level), how);
  return a[0];
}

// Whether the first `count` values all lie from `low` to `high`.
WF_FN bool all_within(const real *values, int count, real low, real high) {
  vec outside = {0};
  int at = 0;
  for (; at + REALS <= count; at += REALS)
    outside |= ~((vec)(get(values, at) >= low) & (vec)(get(values, at) <= high));
  if (at < count)
    outside |= ~((vec)(get(values, at) >= low) & (vec)(get(values, at) <= high)) &
               lanes_before(count - at);
  return !byte_bits(outside);
}

#endif
