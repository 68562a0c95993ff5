// sum, mean, var and std with `weights`, in exact mode: the sums of w, w * x and w * |x|^2 as
// integers long enough for any input. fold/exact/products.h rounds them.
#ifdef WF_DESCRIBING

// The state of a variance of c128 would be too large.
#define WF_VARIANTS(t)                                        \
  (WF_KEEPS(weights) * WF_KEEPS_EXACT * !WF_T_IS_INTEGER(t) * \
   (WF_WEIGHTED_VARIANTS & ~(((t) == WF_T_C128) * WF_BIT(WF_WEIGHTED_SPREAD))))
#define WF_TRAITS(variant) (WF_SAME_BITS | WF_ASSOCIATIVE)
#define WF_REAL_SECOND_INPUT

#else

#include "fold/begin.h"
#include "fold/exact/products.h"
#include "fold/weights.h"

// The words of each sum, and where it starts: first the weights, then each part's products.
#define WF_WEIGHT_WORDS (WF_VARIANT == WF_WEIGHTED_SUM ? 0 : WF_EXACT_SUM_WORDS(WF_REAL_T))
#define WF_PRODUCT_WORDS WF_EXACT_SQUARE_WORDS(WF_REAL_T)
#define WF_CUBE_WORDS (WF_VARIANT == WF_WEIGHTED_SPREAD ? WF_EXACT_CUBE_WORDS(WF_REAL_T) : 0)
#define WF_CUBES_AT (WF_WEIGHT_WORDS + WF_PARTS * WF_PRODUCT_WORDS)

#define WF_HAS_LARGE_STATE
#define WF_STATE(FIELD, ARRAY) \
  FIELD(wf_u32, flags) ARRAY(wf_u32, word, (WF_CUBES_AT + WF_CUBE_WORDS) | 1)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.flags |= b.flags;
  wf_u64 carry = 0;
  WF_NO_UNROLL
  for (int i = 0; i < WF_CUBES_AT + WF_CUBE_WORDS; i++) {
    const bool starts_a_sum =
        i == WF_WEIGHT_WORDS || i == WF_WEIGHT_WORDS + WF_PRODUCT_WORDS || i == WF_CUBES_AT;
    carry = (starts_a_sum ? 0 : carry >> 32) + a.word[i] + b.word[i];
    a.word[i] = (wf_u32)carry;
  }
  return a;
}

// An f32 is taken apart as it is, since widening it might flush it.
WF_FN wf_term WF_NAME(term_of_x)(WF_X x, int part) {
#if WF_X_T == WF_T_C64
  return wf_term_of_f32(wf_bits_f32(part == 0 ? x.re : x.im));
#elif WF_T_IS_FLOAT(WF_X_T) && WF_T_BYTES(WF_X_T) < 8
  return wf_term_of_f32(wf_bits_f32(x));
#else
  return wf_term_of_float(WF_MATH(bits)(WF_NAME(part)(x, part)), WF_REAL_T == WF_T_F64);
#endif
}

WF_FN wf_term WF_NAME(term_of_weight)(WF_VALUE_TYPE(WF_Y_T) y) {
#if WF_T_IS_FLOAT(WF_Y_T) && WF_T_BYTES(WF_Y_T) < 8
  return wf_term_of_f32(wf_bits_f32(y));
#else
  return wf_term_of_float(WF_MATH(bits)(WF_NAME(weight)(y)), WF_REAL_T == WF_T_F64);
#endif
}

// Adds a position to a state's words, and gives its flags.
WF_FN wf_u32 WF_NAME(add)(WF_PRIVATE wf_u32 *word, WF_X value, WF_VALUE_TYPE(WF_Y_T) y,
                          wf_params p) {
  if (!WF_NAME(weighs)(y, p)) return 0;
  const wf_i32 unit = WF_EXACT_UNIT(WF_REAL_T);
  const wf_term w = WF_NAME(term_of_weight)(y);
  wf_u32 flags = w.flags != 0 ? WF_EXACT_SAW_ODD_WEIGHT : 0;
  wf_words_add_term(word, WF_WEIGHT_WORDS, unit, w);
  for (int part = 0; part < WF_PARTS; part++) {
    const wf_term x = WF_NAME(term_of_x)(value, part);
    flags |= wf_flags_of_product(w, x) << WF_EXACT_FLAG_BITS * part;
    const wf_u64 low = w.significand * x.significand,
                 high = wf_mul_high_u64(w.significand, x.significand);
    const int at = WF_WEIGHT_WORDS + part * WF_PRODUCT_WORDS;
    wf_words_add(word + at, WF_PRODUCT_WORDS, low, high, w.exponent + x.exponent - 2 * unit,
                 w.negative != x.negative);
    for (int upper = 0; upper < 2 && WF_CUBE_WORDS > 0; upper++) {
      const wf_u64 piece = upper ? high : low;
      wf_words_add(word + WF_CUBES_AT, WF_CUBE_WORDS, piece * x.significand,
                   wf_mul_high_u64(piece, x.significand),
                   w.exponent + 2 * x.exponent - 3 * unit + 64 * upper, w.negative);
    }
  }
  return flags;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.flags |= WF_NAME(add)(s.word, item.x, item.y, p);
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NO_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    if (WF_IS_VALID(run, i)) s.flags |= WF_NAME(add)(s.word, run.x[i], run.y[i], p);
  return s;
}

WF_COLD_FN wf_u64 WF_NAME(carrier)(WF_NAME(state) s, int part, wf_params p) {
  wf_u32
      scratch[WF_VARIANT == WF_WEIGHTED_SPREAD ? 2 * WF_PRODUCT_WORDS + 2 : WF_PRODUCT_WORDS + 3];
  const wf_products sums = {
      WF_REAL_T, WF_PARTS, s.flags, s.word, s.word + WF_WEIGHT_WORDS, s.word + WF_CUBES_AT,
      scratch};
  return WF_VARIANT == WF_WEIGHTED_SUM    ? wf_products_sum(sums, part, p)
         : WF_VARIANT == WF_WEIGHTED_MEAN ? wf_products_mean(sums, part, p)
                                          : wf_products_spread(sums, p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  const bool is_complex = WF_PARTS == 2 && WF_VARIANT != WF_WEIGHTED_SPREAD;
  return wf_number_of_carriers(WF_NAME(carrier)(s, 0, p),
                               is_complex ? WF_NAME(carrier)(s, 1, p) : 0, WF_ACC_T, p.result);
}

#undef WF_WEIGHT_WORDS
#undef WF_PRODUCT_WORDS
#undef WF_CUBE_WORDS
#undef WF_CUBES_AT
#include "fold/end.h"

#endif
