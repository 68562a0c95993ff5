// Turns the wide sums of ops/exact_weighted.h into results.
#ifndef WF_FOLD_EXACT_PRODUCTS_H
#define WF_FOLD_EXACT_PRODUCTS_H

#include "fold/exact/finish.h"

// A sum of products of three counts the cube of WF_EXACT_UNIT.
#define WF_EXACT_CUBE_WORDS(t) (WF_T_HAS_F64(t) ? 199 : 28)
// Above the flags of both parts: a weight was not finite.
#define WF_EXACT_SAW_ODD_WEIGHT 64u

// The functions below overwrite all of these words.
typedef struct {
  wf_u32 type, parts, flags; // the first is f32 or f64
  WF_PRIVATE wf_u32 *weight;
  WF_PRIVATE wf_u32 *products;
  WF_PRIVATE wf_u32 *cubes;
  WF_PRIVATE wf_u32 *scratch;
} wf_products;

// For a weight that is not 0.
WF_FN wf_u32 wf_flags_of_product(wf_term w, wf_term x) {
  if ((w.flags | x.flags) == 0) return 0;
  const bool nan =
      ((w.flags | x.flags) & WF_EXACT_SAW_NAN) != 0 || (x.flags == 0 && x.significand == 0);
  return wf_special_flags(nan, w.negative != x.negative);
}

// How many bits an unsigned number has.
WF_FN int wf_words_length(const WF_PRIVATE wf_u32 *word, int count) {
  while (count > 0 && word[count - 1] == 0) count--;
  return count == 0 ? 0 : 32 * count - (int)wf_leading_zeros_u32(word[count - 1]);
}

WF_FN wf_u64 wf_products_sum(wf_products v, int part, wf_params p) {
  const int count = WF_EXACT_SQUARE_WORDS(v.type), unit = 2 * WF_EXACT_UNIT(v.type),
            at = part * count;
  wf_u32 flags = wf_flags_of_part(v.flags, part);
  if (p.given & WF_WEIGHTED_HAS_INITIAL) {
    const wf_term initial = wf_term_of_float(part == 0 ? p.real : p.imaginary, v.type == WF_T_F64);
    wf_words_add_term(v.products + at, count, unit, initial);
    flags |= initial.flags;
  }
  if (flags != 0) return wf_carrier_of_flags(flags, p.result);
  const bool negative = wf_words_take_sign(v.products + at, count);
  return wf_carrier_of_leading(wf_leading_of(v.products + at, count, unit), negative, false,
                               p.result);
}

// By long division, a bit at a time, for two or three bits more than the result has.
WF_FN wf_u64 wf_products_mean(wf_products v, int part, wf_params p) {
  const int count = WF_EXACT_SQUARE_WORDS(v.type), at = part * count;
  const bool is_flipped = wf_words_take_sign(v.weight, WF_EXACT_SUM_WORDS(v.type));
  const int below = wf_words_length(v.weight, WF_EXACT_SUM_WORDS(v.type));
  if (below == 0 || (v.flags & WF_EXACT_SAW_ODD_WEIGHT) != 0) return wf_carrier_nan(p.result);
  const wf_u32 flags = wf_flags_of_part(v.flags, part);
  if (flags == WF_EXACT_SAW_PLUS_INFINITY || flags == WF_EXACT_SAW_MINUS_INFINITY)
    return wf_carrier_of_flags(flags, p.result) ^ wf_carrier_sign(is_flipped, p.result);
  if (flags != 0) return wf_carrier_nan(p.result);
  const bool negative = wf_words_take_sign(v.products + at, count) != is_flipped;
  const int above = wf_words_length(v.products + at, count);
  if (above == 0) return 0;

  const int bits = WF_T_HAS_F64(p.result) ? 56 : 27, shift = bits + below - above;
  const int raised = shift > 0 ? shift : 0, room = (above + raised + 1) / 32 + 1;
  int first = 0;
  while (v.weight[first] == 0) first++;
  const int length = (below + 31) / 32 - first, lowest = 32 * first + raised - shift;
  wf_words_clear(v.scratch, room);
  wf_words_add_product(v.scratch, room, v.products + at, (above + 31) / 32, 1, raised, false);
  wf_term quotient = {0, WF_EXACT_UNIT(v.type) - shift, 0, negative};
  WF_NO_UNROLL
  for (int bit = bits; bit >= 0; bit--) {
    wf_words_add_product(v.scratch, room, v.weight + first, length, 1, lowest + bit, true);
    if ((v.scratch[room - 1] >> 31) == 0)
      quotient.significand |= (wf_u64)1 << bit;
    else
      wf_words_add_product(v.scratch, room, v.weight + first, length, 1, lowest + bit, false);
  }
  return wf_carrier_of_term(quotient, wf_words_length(v.scratch, room) != 0, p.result);
}

// The leading 55 or 56 bits of a number, with an even exponent. The significand is 0 unless the
// number is positive.
WF_FN wf_term wf_divisor_of_words(const WF_PRIVATE wf_u32 *word, int count, wf_i32 unit) {
  wf_term t = {0, 0, 0, false};
  const int length = (word[count - 1] >> 31) != 0 ? 0 : wf_words_length(word, count);
  const int lowest = length - 56 + ((length + unit) & 1);
  WF_NO_UNROLL
  for (int i = length - 1; i >= lowest; i--)
    t.significand = t.significand << 1 | (i >= 0 ? word[i / 32] >> i % 32 & 1 : 0);
  for (t.exponent = unit + lowest; t.significand != 0 && t.significand % 4 == 0; t.exponent += 2)
    t.significand /= 4;
  return t;
}

// var is (weight * cubes - |products|^2) / (weight * freedom), whose numerator cancels exactly.
WF_FN wf_u64 wf_products_spread(wf_products v, wf_params p) {
  const int unit = WF_EXACT_UNIT(v.type), words = WF_EXACT_SUM_WORDS(v.type);
  const int count = WF_EXACT_SQUARE_WORDS(v.type), room = 2 * count + 2;
  wf_term correction = wf_term_of_float(p.real, v.type == WF_T_F64);
  correction.negative = !correction.negative;
  for (int i = 0; i < words; i++) v.scratch[i] = v.weight[i];
  wf_words_add_term(v.scratch, words, unit, correction);
  const wf_term weight = wf_divisor_of_words(v.weight, words, unit);
  const wf_term freedom = wf_divisor_of_words(v.scratch, words, unit);
  if (v.flags != 0 || weight.significand == 0 || freedom.significand == 0)
    return wf_carrier_nan(p.result);

  bool negative = wf_words_take_sign(v.cubes, WF_EXACT_CUBE_WORDS(v.type));
  wf_words_clear(v.scratch, room);
  WF_NO_UNROLL
  for (int i = 0; i < words; i++)
    if (v.weight[i] != 0)
      wf_words_add_product(v.scratch, room, v.cubes, WF_EXACT_CUBE_WORDS(v.type), v.weight[i],
                           32 * i, negative);
  WF_NO_UNROLL
  for (int at = 0; at < (int)v.parts * count; at += count) {
    wf_words_take_sign(v.products + at, count);
    wf_words_subtract_square(v.scratch, room, v.products + at, count);
  }
  negative = wf_words_take_sign(v.scratch, room);
  const bool root = (p.given & WF_WEIGHTED_ROOT) != 0;
  if (negative && root) return wf_carrier_nan(p.result);
  wf_leading x = wf_leading_of(v.scratch, room, 4 * unit - weight.exponent - freedom.exponent);
  x = wf_leading_divide(wf_leading_divide(x, weight.significand), freedom.significand);
  return wf_carrier_of_leading(x, negative, root, p.result);
}

#endif
