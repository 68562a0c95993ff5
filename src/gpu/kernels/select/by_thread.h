// Selects from slices of up to 32 elements, such as a few classes or a short outer axis. A thread
// holds a whole slice in registers and compares every pair, which needs no other thread.

// The best entry that is worse than `previous`, or zeros.
WF_FN wf_entry wf_next_best(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_u32 valid,
                            wf_entry previous) {
  wf_entry best = wf_entry_of(0, 0);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) {
    wf_entry entry = wf_entry_of(held->at[i], wf_tie_of(i));
    if (wf_is_valid(valid, i) && wf_is_better(previous, entry) && wf_is_better(entry, best))
      best = entry;
  }
  return best;
}

WF_FN wf_entry wf_above_all(void) { return wf_entry_of(~(wf_key)0, ~(wf_position)0); }

WF_FN wf_key wf_best_held(const WF_PRIVATE wf_held *held) {
  wf_key best = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) best = wf_greater_key(best, held->at[i]);
  return best;
}

#if WF_SELECTS_TOP_K

WF_FN void wf_select_held(wf_context_ptr c, wf_offsets slice, const WF_PRIVATE wf_held *held,
                          wf_u32 valid) {
  wf_entry entry = wf_above_all();
  WF_NO_UNROLL
  for (wf_count pick = 0; pick < WF_PICKS; pick++) {
    entry = wf_next_best(c, held, valid, entry);
    wf_write_pick(c, slice, pick, entry);
  }
}

#elif WF_SELECTS_QUANTILES

WF_FN void wf_select_held(wf_context_ptr c, wf_offsets slice, const WF_PRIVATE wf_held *held,
                          wf_u32 valid) {
  wf_u32 count = wf_popcount_u32(valid), better[WF_HELD];
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) {
    better[i] = 0;
    WF_UNROLL
    for (wf_u32 j = 0; j < WF_HELD; j++) better[i] += held->at[j] > held->at[i] ? 1 : 0;
  }
  WF_NO_UNROLL
  for (wf_count pick = 0; pick < WF_PICKS; pick++) {
    wf_quantile_rank rank = wf_rank_for(c, slice, pick, count);
    wf_u32 wanted = count - (wf_u32)rank.lower;
    wf_key lower = WF_TOP_KEY, upper = WF_TOP_KEY;
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_HELD; i++) {
      if (better[i] < wanted) lower = wf_lesser_key(lower, held->at[i]);
      if (better[i] + 1 < wanted) upper = wf_lesser_key(upper, held->at[i]);
    }
    wf_write_quantile(c, slice, pick, count, wf_best_held(held), rank, lower, upper);
  }
}

#else

// Adds the candidates' weights in the order of their positions. `token` gets the one that takes the
// sum past `point`.
WF_FN wf_u64 wf_weigh_held(const WF_PRIVATE wf_held *held, wf_candidates among, wf_u64 point,
                           WF_PRIVATE wf_entry *token) {
  wf_u64 sum = 0;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_HELD; i++) {
    wf_entry entry = wf_entry_of(held->at[i], wf_tie_of(i));
    WF_VALUE logit = wf_value_of(entry.key);
    if (entry.key == 0 || !wf_is_candidate(among, logit, entry)) continue;
    if (sum <= point) *token = entry;
    sum += wf_weight_of(wf_power_under(among, logit, among.peak));
  }
  return sum;
}

WF_FN wf_mass wf_mass_held(const WF_PRIVATE wf_held *held, wf_candidates among) {
  wf_entry unused;
  return wf_mass_of(wf_weigh_held(held, among, 0, &unused));
}

// The mass of the tokens that top_p keeps among these.
WF_FN wf_mass wf_mass_of_nucleus(wf_context_ptr c, const WF_PRIVATE wf_held *held, wf_u32 valid,
                                 wf_sampler sampler, wf_candidates among, wf_mass all) {
  wf_mass kept = wf_mass_of(0);
  wf_entry entry = wf_above_all();
  while (wf_is_in_nucleus(sampler, kept, all)) {
    entry = wf_next_best(c, held, valid, entry);
    WF_VALUE logit = wf_value_of(entry.key);
    if (entry.tie == 0 || !wf_is_candidate(among, logit, entry)) break;
    kept.low += wf_weight_of(wf_power_under(among, logit, among.peak));
  }
  return kept;
}

WF_FN void wf_select_held(wf_context_ptr c, wf_offsets slice, const WF_PRIVATE wf_held *held,
                          wf_u32 valid) {
  wf_selection_params p = wf_params_of(c, slice);
  wf_sampler sampler = wf_sampler_of(p, WF_SELECT_VARIANT);
  wf_candidates among = wf_all_tokens(sampler, wf_best_held(held));
  wf_entry token = wf_entry_of(0, 0), last = wf_above_all();
  if (!wf_can_draw(sampler, wf_best_held(held))) {
    wf_write_token(c, slice, token, among, wf_mass_of(0));
    return;
  }
  WF_NO_UNROLL
  for (wf_position left = wf_kept_by_rank(c, p, sampler); left > 0; left--)
    among.bound = last = wf_next_best(c, held, valid, last);
  wf_mass all = wf_mass_held(held, among);
  among.least_power = sampler.least_power;
  wf_mass mass = all;
  if (WF_IS_GIVEN(MIN_P)) mass = wf_mass_held(held, among);
  wf_mass kept = mass;
  if (WF_OUTPUT_COUNT == 2 && sampler.has_nucleus)
    kept = wf_mass_of_nucleus(c, held, valid, sampler, among, all);
  WF_NO_UNROLL
  for (wf_u32 attempt = 0;; attempt++) {
    wf_draw draw = wf_draw_for(p, (wf_u64)wf_index_at(slice), attempt);
    wf_weigh_held(held, among, wf_mul_high_u64(mass.low, draw.token), &token);
    if (!sampler.has_nucleus) break;
    among.bound = wf_entry_of(token.key, token.tie + 1);
    mass = wf_mass_held(held, among);
    if (wf_is_in_nucleus(sampler, mass, all)) break;
  }
  wf_write_token(c, slice, token, among, kept);
}

#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  if (!work.live) return;
  wf_held held;
  wf_u32 valid = 0;
  WF_UNROLL
  for (wf_u32 first = 0; first < WF_HELD; first += WF_VECTOR) {
    wf_keys keys =
        wf_keys_of(wf_values_of(c, work.slice, first, wf_load_vector(c, work.slice, first)));
    valid |= keys.valid << first;
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++) held.at[first + i] = keys.at[i];
  }
  wf_select_held(c, work.slice, &held, valid);
}
