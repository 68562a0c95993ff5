// count: how many positions are not left out. A fold is only shown those, so it just adds them up.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) WF_BIT(0) // in every build, since `empty` needs it
#define WF_TRAITS(variant) (WF_COMPARES | WF_IS_CHEAP)

WF_DESCRIPTOR(count) = {
    .summary = "how many positions are not left out",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_COUNT,
    .identity = WF_IDENTITY_ZERO,
    .options = WF_OPT(EXACT),
    .fold = {WF_FOLD_COUNT, 0},
};

#else

#include "fold/begin.h"
#include "fold/counter.h"

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.count++;
  return s;
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  s.count += (wf_u32)wf_popcount_u32(run.valid);
  return s;
}

#include "fold/end.h"

#endif
