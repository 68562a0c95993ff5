// The last step of a reduction with `empty`: maps its results in place, as unsigned integers of
// their size. The mask says which slices had a position, and the others get the `real` parameter.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) ((t) == WF_T_U32 || (t) == WF_T_U64 ? WF_BIT(0) : 0)
#define WF_TRAITS(variant) (WF_COMPARES | WF_WRITES_BITS)

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) FIELD(wf_u32, unused)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {0};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) { return s; }
WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) { return a; }
WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  return wf_number_u64(0);
}

typedef WF_NAME(state) WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, wf_params p) { return s; }
#define WF_MAP_OUTPUTS 1
WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) s, WF_ITEM item, wf_params p, int output) {
  return wf_number_u64(item.x);
}
WF_FN wf_number WF_NAME(left_out)(wf_params p, int output) { return wf_number_u64(p.real); }

#include "fold/end.h"

#endif
