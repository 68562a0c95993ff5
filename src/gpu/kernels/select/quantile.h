// Quantiles with a block for each slice and q. It narrows a window until the keys inside fit shared
// memory, which mostly takes one histogram, and sorts those. For many q of a slice that fits there
// whole (WF_SORTS_ALL), one block sorts it and serves them all.
#include "gpu/kernels/select/best.h"

#if WF_SORTS_ALL

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_u32 count = wf_gather_from(c, wf_whole_level(c, work.slice, 0), wf_entry_of(0, 0));
  wf_sort_entries(c, WF_ENTRIES, count);
  WF_NO_UNROLL
  for (wf_count pick = c->g.thread_id; pick < WF_PICKS; pick += WF_THREADS) {
    wf_quantile_rank rank = wf_rank_for(c, work.slice, pick, count);
    wf_u32 lower = count > 0 ? count - 1 - (wf_u32)rank.lower : 0;
    wf_write_quantile(c, work.slice, pick, count, WF_ENTRIES[0].key, rank, WF_ENTRIES[lower].key,
                      WF_ENTRIES[lower - (wf_needs_upper(rank) ? 1 : 0)].key);
  }
}

#else

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_source source = wf_whole_level(c, work.slice, 0);
  wf_range range = wf_measure(c, source);
  wf_quantile_rank rank = wf_rank_for(c, work.slice, work.item.part, range.count);
  wf_key lower = 0, upper = 0;
  if (range.count > 0 && !wf_is_nan_key(range.best)) {
    // The window gets the upper neighbour. The lower one is inside too, or the best key below.
    wf_tally wanted = range.count - (wf_tally)rank.lower - (wf_needs_upper(rank) ? 1 : 0);
    wf_window w = wf_window_of(range.least, range.best, WF_LENGTH, range.count);
    while (w.inside > WF_CAPACITY && w.low < w.high) w = wf_narrow(c, source, w, wanted);
    wf_tally within = wanted - w.above;
    wf_sweep_state s = wf_start_sweep();
    s.bound.key = upper = lower = w.low;
    s.most = w.high;
    if (w.low < w.high || (wf_needs_upper(rank) && within == w.inside)) wf_gather(c, source, &s);
    if (w.low < w.high) {
      wf_sort_entries(c, WF_ENTRIES, (wf_u32)w.inside);
      upper = WF_ENTRIES[within - 1].key;
      if (within < w.inside) lower = WF_ENTRIES[within].key;
    }
    if (within == w.inside) lower = wf_best_across(c->g, s.range.best, WF_THREADS, 1);
    if (!wf_needs_upper(rank)) lower = upper;
  }
  if (c->g.thread_id == 0)
    wf_write_quantile(c, work.slice, work.item.part, range.count, range.best, rank, lower, upper);
}

#endif
