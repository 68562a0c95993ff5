// Closes a user's fold, and makes it look like a built-in one. See fold/user/begin.h.
#undef state
#undef item
#undef params
#undef results
#undef wf_element
#undef wf_second
#undef wf_third
#undef wf_real
#undef wf_abs
#undef wf_exp
#undef wf_fma
#undef wf_is_nan
#undef wf_log
#undef wf_max
#undef wf_min
#undef wf_sqrt

// Every fold's parameters take whole, aligned 8-byte words.
typedef union {
  WF_NAME(own_params) own;
  wf_u64 word;
} WF_NAME(params);

WF_FN WF_NAME(state) WF_NAME(identity)(WF_NAME(params) p) { return WF_NAME(own_identity)(p.own); }

WF_FN WF_NAME(own_item) WF_NAME(as_own)(WF_ITEM one) {
  WF_NAME(own_item) own = {one.x, one.y, one.z, (wf_i64)one.index};
  return own;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM one, WF_NAME(params) p) {
  return WF_NAME(own_step)(s, WF_NAME(as_own)(one), p.own);
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, WF_NAME(params) p) {
  return WF_NAME(own_merge)(a, b, p.own);
}

#define WF_PICK_RESULT(position, t, name) \
  if (output == (position)) return WF_PASTE(wf_number_, WF_VALUE_NAME(t))(all->name);
#define WF_PICK_ELEMENT(position, t, name, length) WF_PICK_RESULT(position, t, name[element])
WF_FN wf_number WF_NAME(pick)(const WF_PRIVATE WF_NAME(own_results) * all, int output,
                              int element) {
  WF_RESULTS(WF_PICK_RESULT, WF_PICK_ELEMENT)
  return wf_number_u64(0);
}
#undef WF_PICK_RESULT
#undef WF_PICK_ELEMENT

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, WF_NAME(params) p, int output) {
  WF_NAME(own_results) all = WF_NAME(own_finish)(s, p.own);
  return WF_NAME(pick)(&all, output % WF_ELEMENT_STEP, output / WF_ELEMENT_STEP);
}

#ifdef WF_MAP_OUTPUTS
typedef WF_NAME(own_results) WF_NAME(statistics);

WF_FN WF_NAME(statistics) WF_NAME(prepare)(WF_NAME(state) s, WF_NAME(params) p) {
  return WF_NAME(own_finish)(s, p.own);
}

WF_FN wf_number WF_NAME(map)(WF_NAME(statistics) all, WF_ITEM one, WF_NAME(params) p, int output) {
  return WF_MATH(number)(WF_NAME(own_map)(all, WF_NAME(as_own)(one), p.own));
}

WF_FN wf_number WF_NAME(left_out)(WF_NAME(params) p, int output) { return WF_MATH(number)(0); }
#endif

#undef WF_PARAMS
#undef WF_RESULTS

#include "fold/end.h"
