// Merges the states of the threads that share a slice: in the block, then in its cluster.

// Merges within each 2^shift lanes. The total ends in the first, or in all if they normalise.
WF_FN wf_joined wf_gather_lanes(WF_CONTEXT, wf_seating seating, wf_u32 shift, wf_joined s,
                                wf_joined_params p) {
  return wf_joined_merge_threads(
      c->g, s, 1u << shift, seating.lanes_first ? 1 : 1u << seating.width_shift, WF_NORMALISES, p);
}

#if WF_CLUSTERED
// Each block posts its states on the board of every block that needs the total, and after one
// barrier all that is left to read is the block's own memory. The kernel's entry has arrived at a
// first barrier, since a block's memory may only be written once it has started.
WF_FN wf_joined wf_gather_cluster(WF_CONTEXT, wf_seating seating, wf_joined s, wf_joined_params p) {
  wf_u32 cluster = c->a.layout.cluster,
         post = (wf_cluster_rank() << seating.width_shift) + seating.seat;
  wf_state_words bits;
  bits.state = s;
  wf_cluster_wait();
  WF_NO_UNROLL
  for (wf_u32 rank = seating.lane; rank < (WF_NORMALISES ? cluster : 1);
       rank += 1u << seating.lane_shift)
    for (wf_u32 w = 0; w < WF_STATE_WORDS; w++)
      wf_cluster_write_u32(c->board + w * WF_BOARD_POSTS + post, rank, bits.word[w]);
  wf_cluster_barrier();
  if (!WF_NORMALISES && wf_cluster_rank() != 0) return s;

  // As many lanes as share a warp, so that they need no further barrier.
  wf_u32 shift = !seating.lanes_first ? 0 : seating.lane_shift < 5 ? seating.lane_shift : 5;
  s = wf_joined_identity(p);
  WF_NO_UNROLL
  for (wf_u32 rank = seating.lane & ((1u << shift) - 1); rank < cluster; rank += 1u << shift) {
    for (wf_u32 w = 0; w < WF_STATE_WORDS; w++)
      bits.word[w] = c->board[w * WF_BOARD_POSTS + (rank << seating.width_shift) + seating.seat];
    s = rank >> shift == 0 ? bits.state : wf_joined_merge(s, bits.state, p);
  }
  return wf_gather_lanes(c, seating, shift, s, p);
}
#endif

WF_FN wf_joined wf_gather(WF_CONTEXT, wf_seating seating, wf_joined s, wf_joined_params p) {
  s = wf_gather_lanes(c, seating, seating.lane_shift, s, p);
#if WF_CLUSTERED
  s = wf_gather_cluster(c, seating, s, p);
#endif
  return s;
}

#ifdef WF_SLOT_STATES
// The slice's total, from the states that an earlier pass or call stored.
WF_FN wf_joined wf_gather_stored(WF_CONTEXT, wf_place slice, wf_share share, bool live,
                                 wf_joined_params p) {
#if WF_MERGES_STORED
  wf_count first = WF_NORMALISES ? 0 : share.part * (wf_count)c->a.layout.part_stored;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_stored, (wf_count)c->a.layout.stored);
  return wf_gather(c, share.seating,
                   wf_merge_stored(c, WF_SLOT_STATES, slice, first + share.seating.lane,
                                   live ? end : 0, WF_LANES, p),
                   p);
#else
  if (!live) return wf_joined_identity(p);
  wf_joined s = wf_read_state(c, WF_SLOT_STATES, slice, 0);
#ifdef WF_SLOT_OTHER_STATES
  s = wf_joined_merge(s, wf_read_state(c, WF_SLOT_OTHER_STATES, slice, 0), p);
#endif
  return s;
#endif
}
#endif

// States can change threads through the tile, where the words of one lie `posts` apart.
WF_FN void wf_post_state(WF_CONTEXT, wf_u32 post, wf_u32 posts, wf_joined s) {
  wf_state_words bits;
  bits.state = s;
  for (wf_u32 w = 0; w < WF_STATE_WORDS; w++)
    ((WF_SHARED wf_u32 *)c->tile)[w * posts + post] = bits.word[w];
}

WF_FN wf_joined wf_collect_state(WF_CONTEXT, wf_u32 post, wf_u32 posts) {
  wf_state_words bits;
  for (wf_u32 w = 0; w < WF_STATE_WORDS; w++)
    bits.word[w] = ((WF_SHARED wf_u32 *)c->tile)[w * posts + post];
  return bits.state;
}
