// Elements of any real type as signed keys of their own size, of which the greatest wins.
#ifndef WF_CPU_VECTOR_KEYS_H
#define WF_CPU_VECTOR_KEYS_H

#include "cpu/vector/vector.h"

enum { LEAST = 1, BY_MAGNITUDE = 2, NAN_WINS = 4, LATEST = 8 }; // microkernel.mode

typedef enum {
  INTEGERS,
  MAGNITUDES,  // of signed integers
  BOOLEANS,    // all true bytes tie
  FLOATS,      // -0 is below +0
  TIED_FLOATS, // zeros tie, and so do NaNs
} ordering;

// Lowering a key by `shift` wraps the NaNs below -inf around to the top.
typedef struct {
  vec flip, if_negative, shift, nan;
} key_transform;

WF_FN wf_u64 top_bit(int size) { return (wf_u64)1 << (8 * size - 1); }

WF_FN int fraction_bits_of(wf_dtype type) {
  return type == WF_F16 ? 10 : type == WF_BF16 ? 7 : type == WF_F32 ? 23 : 52;
}

WF_FN key_transform transform_for(wf_dtype type, int mode, int size, ordering order) {
  wf_u64 top = top_bit(size), flip = mode & LEAST ? ~(wf_u64)0 : 0;
  wf_u64 nans = ((wf_u64)1 << fraction_bits_of(type)) - 1, shift = mode & NAN_WINS ? nans : 0;
  if (order <= MAGNITUDES && (!WF_T_IS_SIGNED(type) || mode & BY_MAGNITUDE)) flip ^= top;
  if (order == TIED_FLOATS && !(mode & LEAST)) shift++;
  return (key_transform){splat(flip, size), splat(mode & BY_MAGNITUDE ? top : top - 1, size),
                         splat(shift, size), splat(top - 1 - 2 * nans, size)};
}

WF_FN vec key_of(vec x, key_transform k, int size, ordering order) {
  if (order == INTEGERS) return x ^ k.flip;
  if (order == BOOLEANS) return equal(x, (vec){0}, size) ^ k.flip;
  vec sign = negative(x, size), ordered = x ^ (sign & k.if_negative);
  if (order == MAGNITUDES) return subtract(x ^ sign, sign, size) ^ k.flip;
  if (order == FLOATS) return subtract(ordered ^ k.flip, k.shift, size);
  return minimum(subtract(subtract(ordered, sign, size) ^ k.flip, k.shift, size), k.nan, size);
}

WF_FN vec value_of(vec key, key_transform k, int size, ordering order) {
  if (order <= MAGNITUDES) return key ^ k.flip;
  if (order == BOOLEANS) return ~(key ^ k.flip);
  vec ordered = add(key, k.shift, size) ^ k.flip, sign = negative(ordered, size);
  if (order == TIED_FLOATS) ordered = add(ordered, sign, size);
  return ordered ^ (sign & k.if_negative);
}

// ---- Floats of 4 or 8 bytes, compared as floats. That is cheaper, but loses NaNs ----

WF_FN vec larger_floats(vec a, vec b, int size) {
#if defined(X86)
  return size == 4 ? (vec)X86(max_ps)((vf32)a, (vf32)b) : (vec)X86(max_pd)((vf64)a, (vf64)b);
#else
  return choose(size == 4 ? (vec)((vf32)a > (vf32)b) : (vec)((vf64)a > (vf64)b), a, b);
#endif
}

WF_FN vec add_floats(vec a, vec b, int size) {
  return size == 4 ? (vec)((vf32)a + (vf32)b) : (vec)((vf64)a + (vf64)b);
}

WF_FN vec choose_if_greater_float(vec a, vec b, vec yes, vec no, int size) {
#if VECTOR_BYTES == 64
  if (size == 4) return _mm512_mask_mov_epi32(no, _mm512_cmplt_ps_mask((vf32)b, (vf32)a), yes);
  return _mm512_mask_mov_epi64(no, _mm512_cmplt_pd_mask((vf64)b, (vf64)a), yes);
#else
  return choose(size == 4 ? (vec)((vf32)a > (vf32)b) : (vec)((vf64)a > (vf64)b), yes, no);
#endif
}

WF_FN wf_u64 infinity_of(wf_dtype type) {
  return top_bit(WF_T_BYTES(type)) - ((wf_u64)1 << fraction_bits_of(type));
}

WF_FN vec infinities(int size) { return splat(infinity_of(size == 4 ? WF_F32 : WF_F64), size); }

WF_FN bool has_nan(vec floats, int size) {
  return byte_bits(greater(floats & ~splat(top_bit(size), size), infinities(size), size));
}

#endif
