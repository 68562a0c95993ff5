// Opens one use of a fold. A fold file includes this first and fold/end.h last. Its includer has
// included fold/inputs.h, and defines these, which fold/end.h undefines:
//   WF_NAME(name)  prefixes the fold's names
//   WF_ACC_T       the accumulator: one of the eight value types
//   WF_VARIANT     from fold/variants.h
//
// The fold lists its state in WF_STATE(FIELD, ARRAY), as FIELD(type, name) and
// ARRAY(type, name, count), with 8-byte fields first and no padding, and includes fold/state.h.
// Then it defines, under its prefix:
//   state identity(params)
//   state step(state, WF_ITEM, params)       sees positions in any order
//   state merge(state, state, params)        associative and commutative
//   wf_number finish(state, params, output)  `output` counts the fold's own results from 0
// and, where it defines the macro in front, these hooks:
//   WF_HAS_RUN       state run(state, WF_RUN, params): as stepping through it, but faster
//   WF_HAS_WARP      state warp(wf_group, state, params): merges a full warp, for every lane
//   WF_HAS_FALLBACK  bool needs_fallback(state, params): a slower fold must take the slice again
//   WF_HAS_FAST_FORMS, where step and merge branch to a rare slow path, which would keep the CPU's
//   loops from being vectorised. Those loops call these instead, which have no branch:
//     state fast_step(state, WF_ITEM) and state fast_merge(state, state)
//     bool merge_failed(result, a, b): `merge` must redo the fast_merge
//     bool is_ordinary(result): the fast_steps from the identity to this result were right
//     bool step_failed(result, WF_ITEM): otherwise, whether this item makes `step` redo them
//
// A fold defines WF_HAS_LARGE_STATE if the CPU should keep its states whole, and not in lanes;
// and WF_HAS_LONG_STEP if it should make as few copies of its functions as it can. It defines
// WF_IS_RARE(params) for an option that `finish` and `prepare` branch on: the CPU tests that once,
// so that their usual loops stay vectorised.
//
// A fold whose parameters may differ from slice to slice lists them in WF_SLICE_ARGUMENTS(X), as
// X(number, value type, field of params). Where a call has that operand, the field gets the bits
// of the slice's own value, except in `identity`.
//
// A fold that maps gives WF_MAP_OUTPUTS results for each element, once its slice is folded:
//   the type `statistics`, no larger than the state: what a slice's elements need to know
//   statistics prepare(state, params)
//   wf_number map(statistics, WF_ITEM, params, output)
//   wf_number left_out(params, output)       for a position that is left out
// Both give an output as the same kind of real number, whatever their arguments. Where a call asks
// for a slice's statistics, `finish` gives them.
#include "fold/variants.h"

#define WF_ACC WF_VALUE_TYPE(WF_ACC_T)
#define WF_INDEX WF_VALUE_TYPE(WF_INDEX_T)
#define WF_X WF_VALUE_TYPE(WF_X_T)
#define WF_IS_VALID(run, i) ((((run).valid >> (i)) & 1u) != 0)
#define WF_IS_FULL(run) ((run).valid == 0xffffffffu >> (32 - WF_RUN_LENGTH))
#define WF_ACC_NUMBER WF_PASTE(wf_number_, WF_VALUE_NAME(WF_ACC_T))

// WF_REAL is the accumulator, or its parts' type. A value has WF_PARTS of them.
#if WF_ACC_T == WF_T_C64
#define WF_REAL_T WF_T_F32
#elif WF_ACC_T == WF_T_C128
#define WF_REAL_T WF_T_F64
#else
#define WF_REAL_T WF_ACC_T
#endif
#define WF_REAL WF_VALUE_TYPE(WF_REAL_T)
#define WF_PARTS (WF_T_IS_COMPLEX(WF_ACC_T) ? 2 : 1)
// WF_MATH(fma) is wf_fma_f32 or wf_fma_f64.
#define WF_MATH(name) WF_PASTE(wf_##name##_, WF_VALUE_NAME(WF_REAL_T))

// For a long loop over a run. A GPU keeps a run in registers; on the CPU it is left whole, for the
// compiler to vectorise.
#if WF_ON_GPU
#define WF_EACH_TERM WF_UNROLL
#else
#define WF_EACH_TERM WF_NO_UNROLL
#endif

// A choice between two reals that leaves the CPU's loops without a branch.
#if WF_ON_GPU
#define WF_PICK(condition, yes, no) ((condition) ? (WF_REAL)(yes) : (WF_REAL)(no))
#else
#define WF_PICK(condition, yes, no) WF_MATH(host_pick)(condition, yes, no)
#endif

#if WF_T_BYTES(WF_REAL_T) == 8
#define WF_WORD wf_u64
#define WF_WORD_MATH(name) wf_##name##_u64
#else
#define WF_WORD wf_u32
#define WF_WORD_MATH(name) wf_##name##_u32
#endif

#if WF_REAL_T == WF_T_F32
#define WF_FROM_BITS(bits) wf_f32_from_bits((wf_u32)(bits))
#define WF_INFINITY WF_FROM_BITS(0x7f800000u)
#define WF_NAN WF_FROM_BITS(0x7fc00000u)
#define WF_POWER_OF_TWO(exponent) WF_FROM_BITS((wf_u32)(127 + (exponent)) << 23)
#elif WF_REAL_T == WF_T_F64
#define WF_FROM_BITS(bits) wf_f64_from_bits(bits)
#define WF_INFINITY WF_FROM_BITS((wf_u64)0x7ff00000u << 32)
#define WF_NAN WF_FROM_BITS((wf_u64)0x7ff80000u << 32)
#define WF_POWER_OF_TWO(exponent) WF_FROM_BITS((wf_u64)(1023 + (exponent)) << 52)
#else
#define WF_FROM_BITS(bits) ((WF_REAL)(bits))
#endif

WF_FN WF_ITEM WF_NAME(item_of)(WF_RUN run, int i) {
  WF_ITEM one = WF_ZEROS;
  one.x = run.x[i];
  one.y = run.y[i];
  one.z = run.z[i];
  one.w = run.w[i];
  one.index = run.index + (WF_INDEX)i * run.index_step;
  return one;
}

// The real (0) or imaginary (1) part of an input, in the accumulator's precision.
WF_FN WF_REAL WF_NAME(part)(WF_X x, int part) {
#if WF_T_IS_COMPLEX(WF_X_T)
  return (WF_REAL)(part == 0 ? x.re : x.im);
#else
  return part == 0 ? (WF_REAL)x : (WF_REAL)0;
#endif
}

// A result from its parts. `imaginary` is dropped unless the accumulator is complex.
WF_FN wf_number WF_NAME(number)(WF_REAL real, WF_REAL imaginary) {
#if WF_T_IS_COMPLEX(WF_ACC_T)
  WF_ACC value = {real, imaginary};
  return WF_ACC_NUMBER(value);
#else
  (void)imaginary;
  return WF_ACC_NUMBER(real);
#endif
}

WF_FN WF_REAL WF_NAME(parameter)(wf_params p, int part) {
  return WF_FROM_BITS(part == 0 ? p.real : p.imaginary);
}

// Holds the squares of a run of 8- or 16-bit integers, times the run's length.
#if WF_T_BYTES(WF_X_T) == 1
typedef wf_u32 WF_NAME(narrow_squares);
#else
typedef wf_u64 WF_NAME(narrow_squares);
#endif

typedef struct {
  WF_REAL at[WF_RUN_LENGTH];
} WF_NAME(terms);

// Adds in a tree, which keeps both the error and the chain of dependent additions short.
WF_FN WF_REAL WF_NAME(add_terms)(WF_NAME(terms) terms) {
  WF_UNROLL
  for (int level = 4; level >= 0; level--) {
    WF_UNROLL
    for (int i = 0; i < WF_RUN_LENGTH / 2; i++)
      if (i < (1 << level) && i + (1 << level) < WF_RUN_LENGTH)
        terms.at[i] += terms.at[(i + (1 << level)) % WF_RUN_LENGTH];
  }
  return terms.at[0];
}

#if defined(WF_RUN_WORDS) && WF_T_BYTES(WF_X_T) == 2
// The least or greatest of a full run of 16-bit elements, found two at a time.
WF_FN WF_X WF_NAME(packed_extreme)(WF_RUN run, bool least) {
  wf_u32 a = run.word[0];
  WF_UNROLL
  for (int i = 1; i <= WF_RUN_WORDS; i++) {
    wf_u32 b = i < WF_RUN_WORDS ? run.word[i % WF_RUN_WORDS] : a >> 16 | a << 16;
    a = WF_X_T == WF_T_F16    ? (least ? wf_min_f16x2(a, b) : wf_max_f16x2(a, b))
        : WF_X_T == WF_T_BF16 ? (least ? wf_min_bf16x2(a, b) : wf_max_bf16x2(a, b))
        : WF_X_T == WF_T_I16  ? (least ? wf_min_i16x2(a, b) : wf_max_i16x2(a, b))
                              : (least ? wf_min_u16x2(a, b) : wf_max_u16x2(a, b));
  }
#if WF_T_IS_FLOAT(WF_X_T)
  return WF_X_T == WF_T_F16 ? wf_f32_from_f16((wf_u16)a) : wf_f32_from_bf16((wf_u16)a);
#else
  return WF_X_T == WF_T_I16 ? (WF_X)(wf_i16)a : (WF_X)(wf_u16)a;
#endif
}
#endif

#if WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) <= 2
// A run of narrow integers cannot overflow 32 bits. Bytes add four at a time.
WF_FN WF_X WF_NAME(narrow_sum)(WF_RUN run) {
  WF_X sum = 0;
#if defined(WF_RUN_WORDS) && (WF_X_T == WF_T_I8 || WF_X_T == WF_T_U8)
  if (WF_IS_FULL(run)) {
    WF_UNROLL
    for (int i = 0; i < WF_RUN_WORDS; i++)
      sum = WF_X_T == WF_T_I8 ? (WF_X)wf_dot_i8x4(run.word[i], 0x01010101u, (wf_i32)sum)
                              : (WF_X)wf_dot_u8x4(run.word[i], 0x01010101u, (wf_u32)sum);
    return sum;
  }
#endif
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) sum += WF_IS_VALID(run, i) ? run.x[i] : 0;
  return sum;
}
#endif
