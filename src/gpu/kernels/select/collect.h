// For a k that shared memory cannot hold: writes the k best elements in any order, for sort_runs.h
// and merge_runs.h to sort. Their bound comes from search.h, or else the slice's one block finds
// it.
#include "gpu/kernels/select/block.h"
#ifdef WF_SLOT_PARTIALS
#include "gpu/kernels/select/search.h"
#endif

WF_FN void wf_keep_entry(wf_context_ptr c, wf_offsets slice, wf_entry entry) {
#ifdef WF_SLOT_PARTIALS
  wf_write_pick(c, slice, wf_global_add_u32(&wf_search_of(c, slice, 0)->gathered, 1), entry);
#else
  wf_write_pick(c, slice, wf_shared_add_u32(&WF_NOTES->gathered, 1), entry);
#endif
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_source source = wf_whole_level(c, work.slice, 0);
#ifdef WF_SLOT_PARTIALS
  WF_GLOBAL wf_search *search = wf_search_of(c, work.slice, 0);
  wf_position share = (wf_position)c->a.layout.part_units;
  source.first = (wf_position)work.item.part * share;
  source.end = (wf_position)wf_least(source.first + share, source.end);
  wf_gather_from(c, source, wf_least_of_window(search->window[0]));
  wf_count found = (wf_count)search->wanted[0];
#else
  wf_count found = wf_gather_from(
      c, source,
      wf_find_bound(c, source, wf_entry_of(0, 0), (wf_tally)WF_PICKS, (wf_tally)WF_PICKS));
#endif
  for (wf_count pick = found + work.item.part * WF_THREADS + c->g.thread_id; pick < WF_PICKS;
       pick += (wf_count)c->a.layout.line_units.length * WF_THREADS)
    wf_write_pick(c, work.slice, pick, wf_entry_of(0, 0));
}
