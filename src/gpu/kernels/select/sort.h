// Sorts entries in shared memory, best first. It starts and ends with all threads' writes visible.

#define WF_MOST_RANKED (WF_THREADS < 128 ? WF_THREADS : 128)

// For a few that differ: each thread counts those that are better than its own.
WF_FN void wf_sort_by_ranks(wf_context_ptr c, WF_SHARED wf_entry *entries, wf_u32 count) {
  wf_u32 own = c->g.thread_id, rank = 0;
  wf_entry entry = wf_entry_of(0, 0);
  if (own < count) {
    entry = entries[own];
    for (wf_u32 other = 0; other < count; other++)
      rank += wf_is_better(entries[other], entry) ? 1 : 0;
  }
  wf_barrier(c->g);
  if (own < count) entries[rank] = entry;
  wf_barrier(c->g);
}

WF_FN void wf_order_pair(WF_PRIVATE wf_entry *first, WF_PRIVATE wf_entry *second) {
  wf_entry a = *first, b = *second;
  bool swaps = wf_is_better(b, a);
  *first = swaps ? b : a;
  *second = swaps ? a : b;
}

// A bitonic network in which every comparison points the same way, so that any count needs no
// padding. A thread takes four entries through two stages, which halves the barriers and the
// traffic.
WF_FN void wf_sort_by_network(wf_context_ptr c, WF_SHARED wf_entry *entries, wf_u32 count) {
  WF_NO_UNROLL
  for (wf_u32 run = 2; run / 2 < count; run *= 2) {
    WF_NO_UNROLL
    for (wf_u32 far = run / 2; far > 0; far /= 4) {
      // The first stage of a merge compares an entry with its mirror image in the run.
      bool mirrors = far == run / 2;
      wf_u32 near = far > 1 ? far / 2 : 2, inner = far > 1 ? near : 1;
      WF_NO_UNROLL
      for (wf_u32 n = c->g.thread_id;; n += WF_THREADS) {
        wf_u32 first = (n & (inner - 1)) + (n & ~(inner - 1)) * 4;
        if (first >= count) break;
        wf_u32 flip = mirrors ? run - 1 : far;
        wf_u32 at[4] = {first, first + near, first ^ flip, (first + near) ^ flip};
        wf_entry e[4];
        WF_UNROLL
        for (wf_u32 i = 0; i < 4; i++) {
          e[i] = wf_entry_of(0, 0);
          if (at[i] < count) e[i] = entries[at[i]];
        }
        wf_order_pair(&e[0], &e[2]);
        wf_order_pair(&e[1], &e[3]);
        if (far > 1) {
          wf_order_pair(&e[0], &e[1]);
          wf_order_pair(&e[2], &e[3]);
          if (mirrors) {
            at[2] ^= near;
            at[3] ^= near;
          }
        }
        WF_UNROLL
        for (wf_u32 i = 0; i < 4; i++)
          if (at[i] < count) entries[at[i]] = e[i];
      }
      wf_barrier(c->g);
    }
  }
}

WF_FN void wf_sort_entries(wf_context_ptr c, WF_SHARED wf_entry *entries, wf_u32 count) {
  if (count <= WF_MOST_RANKED)
    wf_sort_by_ranks(c, entries, count);
  else
    wf_sort_by_network(c, entries, count);
}
