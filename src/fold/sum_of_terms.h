// The steps of a fold that adds up WF_NAME(term) of each position, after fold/real_sum.h or, where
// WF_HAS_LARGE_STATE, fold/exact/term_sum.h.

WF_FN WF_NAME(state) WF_NAME(step)(WF_NAME(state) s, WF_ITEM item, wf_params p) {
#ifdef WF_HAS_LARGE_STATE
  const WF_NAME(terms) one = {{WF_NAME(term)(item)}};
  return WF_NAME(add_exactly)(s, one, 1);
#else
  s.sum += WF_NAME(term)(item);
  return s;
#endif
}

#define WF_HAS_RUN
WF_FN WF_NAME(state) WF_NAME(run)(WF_NAME(state) s, WF_RUN run, wf_params p) {
  WF_NAME(terms) terms;
  WF_EACH_TERM
  for (int i = 0; i < WF_RUN_LENGTH; i++)
    terms.at[i] = WF_PICK(WF_IS_VALID(run, i), WF_NAME(term)(WF_NAME(item_of)(run, i)), 0);
#ifdef WF_HAS_LARGE_STATE
  return WF_NAME(add_exactly)(s, terms, WF_RUN_LENGTH);
#else
  s.sum += WF_NAME(add_terms)(terms);
  return s;
#endif
}
