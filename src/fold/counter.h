// All but the steps of a fold whose state and result are one count.
#define WF_STATE(FIELD, ARRAY) FIELD(wf_u64, count)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
  a.count += b.count;
  return a;
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return wf_number_u64(s.count);
}
