// Closes one use of a fold: fills in the hooks that it left out, and forgets its macros. An
// includer that builds on the field list defines WF_KEEP_FOLD, and includes fold/forget.h itself.

#ifndef WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, WF_NAME(params) p) {
  WF_UNROLL
  for (int i = 0; i < WF_RUN_LENGTH; i++) {
    WF_ITEM item = {run.x[i], run.y[i], run.z[i], run.index + (WF_INDEX)i * run.index_step};
    if (WF_IS_VALID(run, i)) s = WF_NAME(step)(s, item, p);
  }
  return s;
}
#endif

#ifdef WF_HAS_WARP
#define WF_SOME_FOLD_HAS_WARP
#endif

#ifndef WF_HAS_DOUBT
WF_FN bool WF_NAME(doubtful)(WF_NAME(state) s, WF_NAME(params) p) { return false; }
#endif

#ifndef WF_KEEP_FOLD
#include "fold/forget.h"
#endif
