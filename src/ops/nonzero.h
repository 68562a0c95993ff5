// any, all and count_nonzero. The accumulator is the input's value type.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                         \
  (WF_FOR(any, WF_BIT(WF_NONZERO_ANY)) | WF_FOR(all, WF_BIT(WF_NONZERO_ALL)) | \
   WF_FOR(count_nonzero, WF_BIT(WF_NONZERO_COUNT)))
#define WF_TRAITS(variant) (WF_COMPARES | WF_HAS_START)

WF_DESCRIPTOR(any) = {
    .summary = "whether any value is not zero",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_TRUTH,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT),
    .fold = {WF_FOLD_NONZERO, WF_NONZERO_ANY},
};

WF_DESCRIPTOR(all) = {
    .summary = "whether no value is zero",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_TRUTH,
    .identity = WF_IDENTITY_ONE,
    .options = WF_OPT(EXACT),
    .fold = {WF_FOLD_NONZERO, WF_NONZERO_ALL},
};

WF_DESCRIPTOR(count_nonzero) = {
    .summary = "how many values are not zero",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_COUNT,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT),
    .fold = {WF_FOLD_NONZERO, WF_NONZERO_COUNT},
};

#else

#include "fold/begin.h"

// For `all`, `found` says that a zero was seen.
#if WF_VARIANT == WF_NONZERO_COUNT
#define WF_STATE(FIELD, ARRAY) FIELD(wf_u64, found)
#else
#define WF_STATE(FIELD, ARRAY) FIELD(wf_u32, found)
#endif
#include "fold/state.h"

// Tests bits, because a comparison may flush subnormals.
WF_FN wf_u32 WF_NAME(finds)(WF_X x) {
#if WF_T_IS_INTEGER(WF_ACC_T)
  WF_REAL bits = WF_NAME(part)(x, 0);
#else
  WF_WORD bits = (WF_MATH(bits)(WF_NAME(part)(x, 0)) | WF_MATH(bits)(WF_NAME(part)(x, 1))) << 1;
#endif
  return (bits != 0) != (WF_VARIANT == WF_NONZERO_ALL) ? 1 : 0;
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.found = WF_VARIANT == WF_NONZERO_COUNT ? a.found + b.found : a.found | b.found;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) one = {WF_NAME(finds)(item.x)};
  return WF_NAME(merge)(s, one, p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return wf_number_u64(WF_VARIANT == WF_NONZERO_ALL ? s.found ^ 1 : s.found);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  wf_u32 found = 0;
#if defined(WF_RUN_WORDS) && WF_T_IS_INTEGER(WF_X_T) && WF_T_BYTES(WF_X_T) == 1
  if (WF_IS_FULL(run)) {
    WF_UNROLL
    for (int i = 0; i < WF_RUN_WORDS; i++) {
      // Adding 0x7f to a byte's low bits carries into its top bit unless they are 0.
      wf_u32 tops = ((run.word[i] & 0x7f7f7f7fu) + 0x7f7f7f7fu) | run.word[i];
      wf_u32 finds = (WF_VARIANT == WF_NONZERO_ALL ? ~tops : tops) & 0x80808080u;
      found =
          WF_VARIANT == WF_NONZERO_COUNT ? wf_dot_u8x4(finds, 0x01010101u, found) : found | finds;
    }
    WF_NAME(state) all = {WF_VARIANT == WF_NONZERO_COUNT ? found >> 7 : found != 0 ? 1u : 0u};
    return WF_NAME(merge)(s, all, p);
  }
#endif
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    wf_u32 one = WF_IS_VALID(run, i) ? WF_NAME(finds)(run.x[i]) : 0;
    found = WF_VARIANT == WF_NONZERO_COUNT ? found + one : found | one;
  }
  WF_NAME(state) whole = {found};
  return WF_NAME(merge)(s, whole, p);
}

#if WF_ON_GPU
#define WF_HAS_WARP
WF_FN WF_NAME(state) WF_NAME(warp)(wf_group g, WF_NAME(state) s, wf_params p) {
#if WF_VARIANT == WF_NONZERO_COUNT
  s.found = wf_warp_sum_u64(g, s.found);
#else
  s.found = wf_warp_or_u32(g, s.found);
#endif
  return s;
}
#endif

#include "fold/end.h"

#endif
