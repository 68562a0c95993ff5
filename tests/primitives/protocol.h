// What the test kernel and its checker agree on. It is read in every dialect.
#ifndef WF_TESTS_PRIMITIVES_PROTOCOL_H
#define WF_TESTS_PRIMITIVES_PROTOCOL_H

// Lists of X(name, input type, result type); the checker reads operation and type from the name.
#define EXTREME_CASES(X, S, T, Magnitude) \
  X(min_##S, T, T)                        \
  X(max_##S, T, T)                        \
  X(absmin_##S, T, Magnitude)             \
  X(absmax_##S, T, Magnitude)             \
  X(argmin_##S, wf_indexed_##S, wf_indexed_##S) X(argmax_##S, wf_indexed_##S, wf_indexed_##S)
#define ARITHMETIC_CASES(X, S, T) X(sum_##S, T, T) X(prod_##S, T, T)
#define FLOAT_CASES(X, S, T) ARITHMETIC_CASES(X, S, T) EXTREME_CASES(X, S, T, T)
#define INTEGER_CASES(X, S, T, Magnitude) \
  ARITHMETIC_CASES(X, S, T)               \
  EXTREME_CASES(X, S, T, Magnitude) X(and_##S, T, T) X(or_##S, T, T) X(xor_##S, T, T)
#define PAIR_CASES(X, S, T) X(sum_##S, T, T) X(min_##S, T, T) X(max_##S, T, T)

// clang-format off
#define CASES_WITHOUT_F64(X) \
  INTEGER_CASES(X, u32, wf_u32, wf_u32)    INTEGER_CASES(X, i32, wf_i32, wf_u32) \
  INTEGER_CASES(X, u64, wf_u64, wf_u64)    INTEGER_CASES(X, i64, wf_i64, wf_u64) \
  INTEGER_CASES(X, u128, wf_u128, wf_u128) INTEGER_CASES(X, i128, wf_i128, wf_u128) \
  FLOAT_CASES(X, f16, wf_u16)              FLOAT_CASES(X, bf16, wf_u16) \
  FLOAT_CASES(X, f32, wf_f32)              EXTREME_CASES(X, f128, wf_f128, wf_f128) \
  PAIR_CASES(X, u16x2, wf_u32)             PAIR_CASES(X, i16x2, wf_u32) \
  PAIR_CASES(X, f16x2, wf_u32)             PAIR_CASES(X, bf16x2, wf_u32) \
  PAIR_CASES(X, f32x2, wf_f32x2)           ARITHMETIC_CASES(X, c64, wf_c64) \
  X(any, bool, bool)                       X(all, bool, bool) \
  X(compose_u32x2, map2, map2)             X(compose_u32x5, map5, map5) \
  X(compose_u8x3, map3, map3)
#define CASES_WITH_F64(X) FLOAT_CASES(X, f64, wf_f64) ARITHMETIC_CASES(X, c128, wf_c128)
// clang-format on

#define CASE_NUMBER(name, Input, Result) CASE_##name,
enum {
  CASES_WITHOUT_F64(CASE_NUMBER) CASES_WITH_F64(CASE_NUMBER)
  // merge.h, with states of this many words
  CASE_MERGE_1,
  CASE_MERGE_3,
  CASE_MERGE_20,
  CASE_MERGE_300,
  CASE_SCAN,
  CASE_SCALARS,
  CASE_COUNT
};

enum {
  SCOPE_THREAD,
  SCOPE_WARP,
  SCOPE_LANES,
  SCOPE_LANES_FIRST,
  SCOPE_HEAD_SEGMENTS,
  SCOPE_TAIL_SEGMENTS,
  SCOPE_BLOCK,
  SCOPE_BLOCK_FIRST,
  SCOPE_BLOCK_PARTIALS,
  SCOPE_BLOCK_RAKING,
  SCOPE_ACROSS,
  SCOPE_ACROSS_FIRST
};

// The scalar functions, as X(name, result, arguments), where F32(0) is the first input as an f32.
#define UNARY_MATH(X, S, T) \
  X(exp_##S, T, (T(0)))     \
  X(exp2_##S, T, (T(0))) X(log_##S, T, (T(0))) X(sqrt_##S, T, (T(0))) X(reciprocal_##S, T, (T(0)))
#define FLOAT_SCALARS(X, S, T) \
  UNARY_MATH(X, S, T) X(min_##S, T, (T(0), T(1))) X(max_##S, T, (T(0), T(1)))
#define PACKED_SCALARS(X, S) X(min_##S, U32, (U32(0), U32(1))) X(max_##S, U32, (U32(0), U32(1)))

// clang-format off
#define SCALARS_WITHOUT_F64(X) \
  FLOAT_SCALARS(X, f32, F32) \
  PACKED_SCALARS(X, u16x2) PACKED_SCALARS(X, i16x2) PACKED_SCALARS(X, f16x2) PACKED_SCALARS(X, bf16x2) \
  X(f32_from_f16, F32, (U16(0)))              X(f32_from_bf16, F32, (U16(0))) \
  X(f16_from_f32, U32, (F32(0)))              X(bf16_from_f32, U32, (F32(0))) \
  X(f16x2_from_f32, U32, (F32(0), F32(1)))    X(bf16x2_from_f32, U32, (F32(0), F32(1))) \
  X(mul_high_u32, U32, (U32(0), U32(1)))      X(mul_high_u64, U64, (U64(0), U64(1))) \
  X(leading_zeros_u32, U32, (U32(0)))         X(leading_zeros_u64, U32, (U64(0))) \
  X(popcount_u32, U32, (U32(0)))              X(one_hot_u32, U32, (U32(0))) \
  X(dot_u8x4, U32, (U32(0), U32(1), U32(2)))  X(dot_i8x4, U32, (U32(0), U32(1), (wf_i32)U32(2))) \
  X(byte_permute, U32, (U32(0), U32(1), U32(2) & 0x7777)) \
  X(funnel_right, U32, (U32(0), U32(1), U32(2) & 31))
#define SCALARS_WITH_F64(X) FLOAT_SCALARS(X, f64, F64)
// clang-format on

#define SCALAR_NUMBER(name, Result, arguments) SCALAR_##name,
enum { SCALARS_WITHOUT_F64(SCALAR_NUMBER) SCALARS_WITH_F64(SCALAR_NUMBER) SCALAR_COUNT };

enum { SLOT_WORDS = 8, FLAG_WORD = 7, THREAD_ITEMS = 3, MAX_THREADS = 1024 };

// Between them these cases take every path across a block, which depends on the kind of merge and
// not on its type, so they are tried at every size.
#define TRIES_EVERY_SIZE(which) \
  ((which) == CASE_sum_u32 || (which) == CASE_sum_f32 || (which) == CASE_compose_u32x2)

// On a GPU the other cases give block and block_first this count as a constant, as most callers do.
// That halves their compile time; the two methods that they choose between still get any count.
enum { FIXED_COUNT = 256 };

// One thread's input or result.
typedef struct {
  unsigned word[SLOT_WORDS];
} slot;

// What one block does. For merge.h, `width` is the count and `valid` the stride; for scalars,
// `scope` is the function.
typedef struct {
  unsigned scope, width, valid;
} job;

#endif
