// Draws among the few tokens that top_k keeps, which lie sorted in shared memory. Thread i has the
// token of rank i, and adds up what it needs of the others'. It gives what sample.h would.

#define WF_FEW_TOKENS (WF_CAPACITY / 4 < WF_MOST_RANKED ? WF_CAPACITY / 4 : WF_MOST_RANKED)
#define WF_TOKENS_AT_ONCE 8 // with no branch between them, so that their loads overlap
#define WF_TOKEN_WEIGHTS ((WF_SHARED wf_u64 *)WF_LIST)
#define WF_TOKEN_MASSES (WF_TOKEN_WEIGHTS + WF_FEW_TOKENS)

// A token among the first `count`. Its chunk's mass is counted once, at the chunk's best token.
typedef struct {
  wf_u64 weight_before, chunk_weight; // within its chunk, by position
  wf_u64 mass_before, chunk_mass, total;
} wf_standing;

WF_FN wf_position wf_chunk_of(wf_position tie) { return wf_tie_of(tie) >> WF_SAMPLE_CHUNK_SHIFT; }

WF_FN wf_standing wf_standing_among(wf_context_ptr c, wf_u32 count, wf_entry own,
                                    wf_f32 chunk_power) {
  wf_standing s = WF_ZEROS;
  wf_u32 rank = c->g.thread_id;
  bool leads = true;
  for (wf_u32 first = 0; rank < count && first < count; first += WF_TOKENS_AT_ONCE) {
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_TOKENS_AT_ONCE; n++) {
      wf_u32 other = (first + n) % WF_FEW_TOKENS;
      wf_position tie = WF_ENTRIES[other].tie;
      wf_u64 weight = WF_TOKEN_WEIGHTS[other];
      bool is_near = (first + n < count) & (wf_chunk_of(tie) == wf_chunk_of(own.tie));
      s.chunk_weight += is_near ? weight : 0;
      s.weight_before += is_near & (tie > own.tie) ? weight : 0;
      leads &= !is_near | (other >= rank);
    }
  }
  s.chunk_mass = wf_mass_of_chunk(s.chunk_weight, chunk_power);
  if (rank < count) WF_TOKEN_MASSES[rank] = leads ? s.chunk_mass : 0;
  wf_barrier(c->g);
  // All threads need the total, but those with no token get it from the first.
  for (wf_u32 first = 0; rank < count && first < count; first += WF_TOKENS_AT_ONCE) {
    WF_UNROLL
    for (wf_u32 n = 0; n < WF_TOKENS_AT_ONCE; n++) {
      wf_u32 other = (first + n) % WF_FEW_TOKENS;
      wf_u64 mass = WF_TOKEN_MASSES[other];
      mass = first + n < count ? mass : 0;
      s.total += mass;
      s.mass_before += wf_chunk_of(WF_ENTRIES[other].tie) < wf_chunk_of(own.tie) ? mass : 0;
    }
  }
  if (rank == 0) WF_NOTES->total = s.total;
  wf_barrier(c->g);
  s.total = WF_NOTES->total;
  return s;
}

WF_FN wf_u32 wf_count_tokens(wf_context_ptr c, bool counts) {
  return (wf_u32)wf_weights_across(c->g, counts ? 1 : 0, WF_THREADS, 1);
}

#if WF_WIDE_TALLIES
// How many of the first `count` top_p keeps.
WF_FN wf_u32 wf_size_of_nucleus(wf_context_ptr c, wf_u32 count, wf_sampler sampler, wf_u64 weight) {
  wf_u64 total, before = wf_tallies_exclusive_with_total(
                    c->g, weight >> wf_dropped_weight_bits(WF_LENGTH), WF_THREADS, &total);
  return wf_count_tokens(c, c->g.thread_id < count &&
                                (before == 0 || before < wf_mul_high_u64(total, sampler.nucleus)));
}
#endif

WF_FN void wf_draw_among_few(wf_context_ptr c, wf_offsets slice, wf_selection_params p,
                             wf_sampler sampler, wf_candidates among, wf_u32 by_rank) {
  wf_u32 rank = c->g.thread_id, by_share = by_rank, token = 0;
  wf_entry own = WF_ENTRIES[rank < by_rank ? rank : 0];
  WF_VALUE logit = wf_value_of(own.key),
           chunk_peak = wf_value_of(wf_maxima_of(c, slice, 1)[wf_chunk_of(own.tie)]);
  wf_u64 weight = wf_weight_of(wf_power_under(among, logit, chunk_peak));
  wf_f32 power = wf_power_under(among, logit, among.peak);
  if (rank < by_rank) WF_TOKEN_WEIGHTS[rank] = weight;
  if (sampler.has_min_p)
    by_share = wf_count_tokens(c, rank < by_rank && power >= sampler.least_power);
  wf_barrier(c->g);

  wf_stage stage = sampler.has_nucleus && by_share < by_rank ? WF_BEFORE_MIN_P : WF_TO_DRAW_FROM;
  wf_u64 all = 0, kept = 0;
  WF_NO_UNROLL
  for (wf_u32 attempt = 0, count = stage == WF_BEFORE_MIN_P ? by_rank : by_share;;) {
    wf_standing s = wf_standing_among(c, count, own, wf_power_under(among, chunk_peak, among.peak));
    if (all == 0) all = s.total;
    if (stage == WF_TO_DRAW_FROM || stage == WF_KEPT_BY_ALL) kept = s.total;
    if (stage == WF_KEPT_BY_ALL) break;
    if (stage == WF_BEFORE_MIN_P) {
      stage = WF_TO_DRAW_FROM;
      count = by_share;
      continue;
    }
    if (stage == WF_BEFORE_TOKEN &&
        wf_is_in_nucleus(sampler, wf_mass_of(s.total), wf_mass_of(all))) {
#if WF_OUTPUT_COUNT == 2 && WF_IS_GIVEN(TOP_P)
      count = wf_size_of_nucleus(c, by_share, sampler, rank < by_rank ? wf_weight_of(power) : 0);
      if (count <= token) count = token + 1;
      stage = WF_KEPT_BY_ALL;
      continue;
#else
      break;
#endif
    }
    wf_draw draw = wf_draw_for(p, (wf_u64)wf_index_at(slice), attempt++);
    if (rank < count && wf_mul_high_u64(s.total, draw.chunk) - s.mass_before < s.chunk_mass &&
        wf_mul_high_u64(s.chunk_weight, draw.token) - s.weight_before < weight)
      WF_NOTES->gathered = rank;
    wf_barrier(c->g);
    count = token = WF_NOTES->gathered;
    if (!sampler.has_nucleus) break;
    stage = WF_BEFORE_TOKEN;
  }
  if (rank == token) wf_write_token(c, slice, own, among, wf_mass_of(kept));
}
