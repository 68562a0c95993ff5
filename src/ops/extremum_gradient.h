// The gradients of min, max, absmin, absmax and norm with `ord` inf. The elements that tie for the
// result share its gradient equally: both zeros tie, and so do all NaNs.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)                                                                          \
  (WF_T_IS_FLOAT(t) *                                                                           \
   (WF_FOR(max_backward, WF_BIT(WF_PICK_MAX)) | WF_FOR(min_backward, WF_BIT(WF_PICK_MIN)) |     \
    (WF_KEEPS(absmax_backward) | WF_KEEPS(norm_backward)) * WF_BIT(WF_PICK_ABS | WF_PICK_MAX) | \
    WF_FOR(absmin_backward, WF_BIT(WF_PICK_ABS | WF_PICK_MIN))))
#define WF_TRAITS(variant) 0

WF_DESCRIPTOR(min_backward) = {
    WF_GRADIENT_OF(WF_MIN, "min"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT) | WF_OPT(INITIAL)),
    .fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_MIN},
    .exact_fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_MIN},
};

WF_DESCRIPTOR(max_backward) = {
    WF_GRADIENT_OF(WF_MAX, "max"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT) | WF_OPT(INITIAL)),
    .fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_MAX},
    .exact_fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_MAX},
};

WF_DESCRIPTOR(absmin_backward) = {
    WF_GRADIENT_OF(WF_ABSMIN, "absmin"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT) | WF_OPT(INITIAL)),
    .fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_ABS | WF_PICK_MIN},
    .exact_fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_ABS | WF_PICK_MIN},
};

WF_DESCRIPTOR(absmax_backward) = {
    WF_GRADIENT_OF(WF_ABSMAX, "absmax"),
    WF_WITHOUT_WEIGHTS(WF_OPT(EXACT) | WF_OPT(INITIAL)),
    .fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_ABS | WF_PICK_MAX},
    .exact_fold = {WF_FOLD_EXTREMUM_GRADIENT, WF_PICK_ABS | WF_PICK_MAX},
};

#else

#include "fold/begin.h"

// The greatest key, which is 0 for none, and how many elements have it.
#define WF_STATE(FIELD, ARRAY) FIELD(WF_WORD, key) FIELD(WF_REAL, ties)
#include "fold/state.h"

#include "fold/gradient.h"

// The key of x, of its magnitude, or for a minimum of minus that.
WF_FN WF_WORD WF_NAME(key_of)(WF_REAL x) {
  const WF_WORD top = ~(~(WF_WORD)0 >> 1), size = WF_MATH(bits)(x) & ~top;
  const bool is_negative = (WF_VARIANT & WF_PICK_ABS) ? false : WF_MATH(bits)(x) != size;
  const WF_WORD flip = 0 - (WF_WORD)(is_negative != ((WF_VARIANT & WF_PICK_MIN) != 0));
  const WF_WORD key = top + ((size ^ flip) - flip);
  return key | (0 - (WF_WORD)(size > WF_MATH(bits)(WF_INFINITY)));
}

// What a maximum's key stands for.
WF_FN WF_REAL WF_NAME(value_of)(WF_WORD key) {
  const WF_WORD top = ~(~(WF_WORD)0 >> 1);
  return WF_FROM_BITS(key >= top ? key - top : 0 - key);
}

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.ties = WF_PICK(a.key >= b.key, a.ties, 0) + WF_PICK(b.key >= a.key, b.ties, 0);
  a.key = a.key > b.key ? a.key : b.key;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) one = {WF_NAME(key_of)((WF_REAL)item.x), 1};
  return WF_NAME(merge)(s, one, p);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_WORD keys[WF_RUN_LENGTH];
  WF_NAME(state) own = WF_ZEROS;
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    keys[i] = WF_IS_VALID(run, i) ? WF_NAME(key_of)((WF_REAL)run.x[i]) : 0;
    own.key = keys[i] > own.key ? keys[i] : own.key;
  }
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) own.ties += WF_PICK(keys[i] == own.key, 1, 0);
  return WF_NAME(merge)(s, own, p);
}

// Nothing asks for it: a gradient has no partial states.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_MATH(number)(s.ties);
}

typedef struct {
  WF_WORD key;
  WF_REAL share;
} WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) {
  const WF_WORD initial = p.given & 1 ? WF_NAME(key_of)(WF_NAME(parameter)(p, 0)) : 0;
  WF_NAME(statistics)
  slice = {initial > s.key ? initial : s.key,
           WF_NAME(one_nan)(WF_NAME(share_of_gradient)(s.ties, p))};
  return slice;
}

#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) slice, WF_ITEM item, wf_params p, int output) {
  const WF_REAL x = (WF_REAL)item.x;
  const WF_REAL share =
      (WF_VARIANT & WF_PICK_ABS) ? WF_NAME(one_nan)(slice.share * WF_NAME(sign)(x)) : slice.share;
  return WF_MATH(number)(WF_PICK(WF_NAME(key_of)(x) == slice.key, share, 0));
}

WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return WF_MATH(number)(0); }

#include "fold/end.h"

#endif
