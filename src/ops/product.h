// prod. Integers accumulate as unsigned, and so wrap.
#ifdef WF_DESCRIBING

#define WF_VARIANTS(t) WF_FOR(prod, !WF_T_IS_SIGNED(t) * WF_BIT(0))
#define WF_TRAITS(variant) (WF_HAS_START | WF_IS_CHEAP)

// Bools multiply to a bool by "and", as in NumPy.
static void adapt_product(const wf_request *request, wf_fold_choice *fold,
                          wf_fold_choice *exact_fold) {
  if (request->result == WF_BOOL) *fold = (wf_fold_choice){WF_FOLD_BITWISE, WF_BITS_AND};
}

WF_DESCRIPTOR(prod) = {
    .summary = "the product",
    .job = WF_REDUCES,
    .inputs = WF_ALL_DTYPES,
    .typing = WF_TYPING_WIDEN,
    .identity = WF_IDENTITY_ONE,
    .options = WF_OPT(EXACT) | WF_OPT(INITIAL),
    .fold = {WF_FOLD_PRODUCT, 0},
    .adapt = adapt_product,
};

#else

#include "fold/begin.h"

#define WF_STATE(FIELD, ARRAY) ARRAY(WF_REAL, product, WF_PARTS)
#include "fold/state.h"

WF_FN WF_NAME(state) WF_NAME(identity)(wf_params p) {
  WF_NAME(state) s = {{1}};
  return s;
}

WF_FN WF_NAME(state) WF_NAME(merge)(WF_NAME(state) a, WF_NAME(state) b, wf_params p) {
#if WF_PARTS == 2
  // Multiplying by the identity would turn an infinite part into NaN.
  bool a_is_one = a.product[0] == 1 && a.product[1] == 0;
  bool b_is_one = b.product[0] == 1 && b.product[1] == 0;
  WF_REAL re = a.product[0] * b.product[0] - a.product[1] * b.product[1];
  WF_REAL im = a.product[0] * b.product[1] + a.product[1] * b.product[0];
  a.product[0] = a_is_one ? b.product[0] : b_is_one ? a.product[0] : re;
  a.product[1] = a_is_one ? b.product[1] : b_is_one ? a.product[1] : im;
#else
  a.product[0] *= b.product[0];
#endif
  return a;
}

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
  WF_NAME(state) factor;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) factor.product[part] = WF_NAME(part)(item.x, part);
  return WF_NAME(merge)(s, factor, p);
}

WF_FN wf_number WF_NAME(finish)(WF_NAME(state) s, wf_params p, int output) {
  WF_NAME(state) initial;
  WF_UNROLL
  for (int part = 0; part < WF_PARTS; part++) initial.product[part] = WF_NAME(parameter)(p, part);
  if (p.given) s = WF_NAME(merge)(s, initial, p);
  return WF_NAME(number)(s.product[0], s.product[WF_PARTS - 1]);
}

#include "fold/end.h"

#endif
