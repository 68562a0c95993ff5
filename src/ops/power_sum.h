// sum_squares, and norm with ord 1. No partial sum exceeds the result, so nothing is rescaled.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t)   \
  (!WF_T_IS_INTEGER(t) * \
   (WF_FOR(norm, WF_BIT(WF_POWER_1)) | WF_FOR(sum_squares, WF_BIT(WF_POWER_2))))
#define WF_TRAITS(variant) 0

WF_DESCRIPTOR(sum_squares) = {
    .summary = "the sum of squared magnitudes",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_SPREAD,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT),
    .fold = {WF_FOLD_POWER_SUM, WF_POWER_2},
    .exact_fold = {WF_FOLD_EXACT_WIDE, WF_EXACT_SUM_SQUARES},
};

#else

#include "fold/begin.h"
#include "fold/magnitude.h"

#include "fold/real_sum.h"

WF_FN WF_REAL WF_NAME(term)(WF_X x) {
  return WF_VARIANT == WF_POWER_1 ? WF_NAME(magnitude)(x) : WF_NAME(square)(x, 1);
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.sum += WF_NAME(term)(item.x);
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  s.sum += WF_NAME(add_powers)(run, WF_VARIANT == WF_POWER_2);
  return s;
}

#include "fold/end.h"

#endif
