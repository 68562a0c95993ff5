// norm with ord 2 or inf. Squares of huge and tiny values go, rescaled, into sums of their own
// (Blue's method), so nothing overflows or underflows on the way.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) \
  WF_FOR(norm, !WF_T_IS_INTEGER(t) * (WF_BIT(WF_NORM_2) | WF_BIT(WF_NORM_LARGEST)))
#define WF_TRAITS(variant) (WF_HAS_START | ((variant) == WF_NORM_LARGEST ? WF_ASSOCIATIVE : 0))

static void adapt_norm(const wf_request *request, wf_fold_choice *fold,
                       wf_fold_choice *exact_fold) {
  if (request->ord == WF_ORD_1) {
    *fold = (wf_fold_choice){WF_FOLD_POWER_SUM, WF_POWER_1};
    exact_fold->variant = WF_EXACT_NORM_1;
  } else if (request->ord == WF_ORD_INFINITY) {
    fold->variant = WF_NORM_LARGEST;
    *exact_fold = (wf_fold_choice){WF_FOLD_EXACT_LARGEST, 0};
  }
}

WF_DESCRIPTOR(norm) = {
    .summary = "the vector norm",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_SPREAD,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT) | WF_OPT(ORD),
    .fold = {WF_FOLD_NORM, WF_NORM_2},
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_NORM_2},
    .adapt = adapt_norm,
};

#else

#include "fold/begin.h"
#include "fold/magnitude.h"

#if WF_VARIANT == WF_NORM_LARGEST
#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, largest)
#else
#define WF_STATE(FIELD, ARRAY) FIELD(WF_REAL, tiny) FIELD(WF_REAL, middle) FIELD(WF_REAL, huge)
#endif
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = WF_ZEROS;
  return s;
}

#if WF_VARIANT == WF_NORM_LARGEST

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.largest = WF_MATH(max)(a.largest, b.largest);
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.largest = WF_MATH(max)(s.largest, WF_NAME(magnitude)(item.x));
  return s;
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return WF_MATH(number)(WF_MATH(is_nan)(s.largest) ? WF_NAN : s.largest);
}

#else

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.tiny += b.tiny;
  a.middle += b.middle;
  a.huge += b.huge;
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_REAL scale = WF_NAME(scale_for)(item.x), square = WF_NAME(square)(item.x, scale);
  s.tiny += scale > 1 ? square : 0;
  s.middle += scale == 1 ? square : 0;
  s.huge += scale < 1 ? square : 0;
  return s;
}

// Of the three sums, only the highest that is not 0 and its neighbour can matter.
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_REAL sum = s.huge != 0     ? s.huge + s.middle * WF_SHRINK * WF_SHRINK
                : s.middle != 0 ? s.middle + s.tiny * WF_SHRINK * WF_SHRINK
                                : s.tiny;
  WF_REAL scale = s.huge != 0 ? WF_GROW : s.middle != 0 ? 1 : WF_SHRINK;
  return WF_MATH(number)(WF_MATH(is_nan)(s.tiny) ? WF_NAN : WF_MATH(sqrt)(sum) * scale);
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_REAL sum = WF_NAME(add_powers)(run, true);
  bool ordinary = sum >= WF_POWER_OF_TWO(-2 * WF_EDGE) && sum <= WF_POWER_OF_TWO(2 * WF_EDGE);
  if (ordinary || WF_T_BYTES(WF_X_T) < 2 || WF_X_T == WF_T_F16 || WF_X_T == WF_T_I16 ||
      WF_X_T == WF_T_U16) {
    s.middle += sum;
    return s;
  }
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_ITEM item = WF_NAME(item_of)(run, i);
    if (WF_IS_VALID(run, i)) s = WF_NAME(step)(s, item, p);
  }
  return s;
}

#endif

#include "fold/end.h"

#endif
