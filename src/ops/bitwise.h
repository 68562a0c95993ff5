// bitwise_and, bitwise_or and bitwise_xor. The accumulator is the input's value type.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                                    \
  (WF_T_IS_INTEGER(t) * ((WF_KEEPS(bitwise_and) | WF_KEEPS(prod)) * WF_BIT(WF_BITS_AND) | \
                         (WF_KEEPS(bitwise_or) | WF_KEEPS(sum)) * WF_BIT(WF_BITS_OR) |    \
                         WF_FOR(bitwise_xor, WF_BIT(WF_BITS_XOR))))
#define WF_TRAITS(variant) (WF_COMPARES | WF_HAS_START)

WF_DESCRIPTOR(bitwise_and) = {
    .summary = "the bits that all values have",
    .job = WF_REDUCES,
    .inputs = WF_BOOL_AND_INTEGERS,
    .typing = WF_TYPING_BITS,
    .identity = WF_IDENTITY_ALL_ONES,
    .bound = WF_ALL_INPUT_BITS,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_BITWISE, WF_BITS_AND},
};

WF_DESCRIPTOR(bitwise_or) = {
    .summary = "the bits that any value has",
    .job = WF_REDUCES,
    .inputs = WF_BOOL_AND_INTEGERS,
    .typing = WF_TYPING_BITS,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_BITWISE, WF_BITS_OR},
};

WF_DESCRIPTOR(bitwise_xor) = {
    .summary = "the bits that an odd number of values have",
    .job = WF_REDUCES,
    .inputs = WF_BOOL_AND_INTEGERS,
    .typing = WF_TYPING_BITS,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_BITWISE, WF_BITS_XOR},
};

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) FIELD(WF_WORD, bits)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {WF_VARIANT == WF_BITS_AND ? ~(WF_WORD)0 : 0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.bits = WF_VARIANT == WF_BITS_AND  ? a.bits & b.bits
           : WF_VARIANT == WF_BITS_OR ? a.bits | b.bits
                                      : a.bits ^ b.bits;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) one = {(WF_WORD)WF_NAME(part)(item.x, 0)};
  return WF_NAME(merge)(s, one, p);
}

// An `initial` of the input type's all ones keeps "and over nothing" right in a wider result.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_NAME(state) initial = {(WF_WORD)p.real};
  if (p.given) s = WF_NAME(merge)(s, initial, p);
  return WF_NAME(number)((WF_REAL)s.bits, 0);
}

#if WF_ON_GPU
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
  s.bits = WF_VARIANT == WF_BITS_AND  ? WF_WORD_MATH(warp_and)(g, s.bits)
           : WF_VARIANT == WF_BITS_OR ? WF_WORD_MATH(warp_or)(g, s.bits)
                                      : WF_WORD_MATH(warp_xor)(g, s.bits);
  return s;
}
#endif

#include "fold/end.h"

#endif
