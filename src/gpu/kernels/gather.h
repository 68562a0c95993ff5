// Merges the states of the threads that share a slice: in the block, then in its cluster.

#if WF_CLUSTERED
// Each block posts its states on the board of every block that needs the total, and after one
// barrier all that is left to read is the block's own memory. The kernel's entry has arrived at a
// first barrier, since a block's memory may only be written once it has started.
WF_FN wf_states wf_gather_cluster(WF_CONTEXT, wf_states s, wf_slice_params p) {
  wf_u32 id = c->g.thread_id, posts = c->a.layout.cluster << WF_WIDTH_SHIFT;
  wf_u32 post = (wf_cluster_rank() << WF_WIDTH_SHIFT) + (id & (WF_WIDTH - 1));
  wf_states_merge_words bits;
  bits.state = s;
  wf_cluster_wait();
  if (id < (WF_NORMALISES ? posts : WF_WIDTH))
    for (wf_u32 w = 0; w < WF_WORDS(sizeof(wf_states)); w++)
      wf_cluster_write_u32(c->board + w * WF_BOARD_POSTS + post, id >> WF_WIDTH_SHIFT,
                           bits.word[w]);
  wf_cluster_barrier();
  if (!WF_NORMALISES && wf_cluster_rank() != 0) return s;

  wf_u32 span = WF_WIDTH > WF_WARP_SIZE ? WF_WIDTH : WF_WARP_SIZE;
  s = wf_no_states(p);
  WF_NO_UNROLL
  for (post = id & (span - 1); post < posts; post += span) {
    for (wf_u32 w = 0; w < WF_WORDS(sizeof(wf_states)); w++)
      bits.word[w] = c->board[w * WF_BOARD_POSTS + post];
    s = post < span ? bits.state : wf_merge_states(s, bits.state, p);
  }
  return wf_states_across(c->g, s, span >> WF_WIDTH_SHIFT, WF_LANES_FIRST ? 1 : WF_WIDTH, p);
}
#endif

// The total ends in lane 0, of the cluster's first block; or in all threads, to normalise by.
WF_FN wf_states wf_gather(WF_CONTEXT, wf_states s, wf_slice_params p) {
  s = wf_states_merge_threads(c->g, s, WF_LANES, WF_LANES_FIRST ? 1 : WF_WIDTH, WF_NORMALISES, p);
#if WF_CLUSTERED
  s = wf_gather_cluster(c, s, p);
#endif
  return s;
}

#ifdef WF_SLOT_STATES
// The slice's total, from the states that an earlier pass or call stored.
WF_FN wf_states wf_gather_stored(WF_CONTEXT, wf_place slice, wf_share share, bool live,
                                 wf_slice_params p) {
#if WF_MERGES_STORED
  wf_count first = WF_NORMALISES ? 0 : share.part * (wf_count)c->a.layout.part_stored;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_stored, (wf_count)c->a.layout.stored);
  return wf_gather(
      c, wf_merge_stored(c, WF_SLOT_STATES, slice, first + share.lane, live ? end : 0, WF_LANES, p),
      p);
#else
  if (!live) return wf_no_states(p);
  wf_states s = wf_read_states(c, WF_SLOT_STATES, slice, 0);
#ifdef WF_SLOT_OTHER_STATES
  s = wf_merge_states(s, wf_read_states(c, WF_SLOT_OTHER_STATES, slice, 0), p);
#endif
  return s;
#endif
}
#endif
