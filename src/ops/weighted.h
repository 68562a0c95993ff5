// sum, mean, var and std with `weights`, which are Y; and the count of the positions that weigh
// anything, for `empty`.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) \
  (WF_KEEPS(weights) * !WF_T_IS_INTEGER(t) * (WF_BIT(WF_WEIGHTED_COUNT) | WF_WEIGHTED_VARIANTS))
#define WF_TRAITS(variant) 0
#define WF_REAL_SECOND_INPUT

#else

#include "fold/begin.h"
#include "fold/weights.h"

#if WF_VARIANT == WF_WEIGHTED_COUNT
#include "fold/counter.h"

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  s.count += WF_NAME(weighs)(item.y, p) ? 1 : 0;
  return s;
}

#else

#include "fold/weighted_sums.h"

#endif

#include "fold/end.h"

#endif
