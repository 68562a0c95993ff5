// Finds a slice's k best entries, for a k that shared memory holds.
//
// If chunks rank by their best key and then by position, the k best elements lie in the k best
// chunks. So the block selects among the maxima, reads only those chunks, and keeps the elements
// that reach the last one's maximum, which are seldom many more than k. No data defeats that: if
// they are too many, it selects among them too. A huge slice has several levels of maxima.
#include "gpu/kernels/select/block.h"

WF_FN void wf_keep_entry(wf_context_ptr c, wf_offsets slice, wf_entry entry) {
  wf_u32 slot = wf_shared_add_u32(&WF_NOTES->gathered, 1);
  if (slot < WF_CAPACITY) WF_ENTRIES[slot] = entry;
}

#if WF_LEVELS
// Lists the nodes that were gathered, and returns their children.
WF_FN wf_source wf_list_children(wf_context_ptr c, wf_source parents, wf_u32 count) {
  for (wf_u32 i = c->g.thread_id; i < count; i += WF_THREADS)
    WF_LIST[i] = wf_tie_of(WF_ENTRIES[i].tie);
  wf_barrier(c->g);
  wf_source children = {parents.slice, parents.level - 1, true, 0,
                        (wf_position)count << wf_children_shift(c, parents.level)};
  return children;
}
#endif

// Leaves them sorted in WF_ENTRIES, perhaps with more behind them, and returns the count of all.
WF_FN wf_u32 wf_sort_best(wf_context_ptr c, wf_offsets slice, wf_u32 k) {
  wf_source source = wf_whole_level(c, slice, WF_LEVELS);
  wf_entry bound = wf_entry_of(0, 0);
  wf_u32 few = (wf_u32)wf_least(k + k / 8 + 8, WF_CAPACITY), count;
  WF_NO_UNROLL
  for (bool searches = true;;) {
    if (searches) bound = wf_find_bound(c, source, bound, k, few);
    count = wf_gather_from(c, source, bound);
    searches = count > (source.level > 0 ? wf_least(2 * few, WF_CAPACITY) : WF_CAPACITY);
    if (searches) continue;
    if (!WF_LEVELS || source.level == 0) break;
#if WF_LEVELS
    if (bound.tie != 0)
      bound.tie =
          wf_tie_of(((wf_tie_of(bound.tie) + 1) << WF_BY_LEVEL(node_shift, source.level)) - 1);
    source = wf_list_children(c, source, count);
#endif
  }
  wf_sort_entries(c, WF_ENTRIES, count);
  return count;
}

// Unless an earlier pass has.
WF_FN void wf_summarise_slice(wf_context_ptr c, wf_selection_work work) {
#if WF_LEVELS && !defined(WF_SLOT_PARTIALS)
  wf_summarise_chunks(c, work, 0, WF_CHUNKS);
  wf_barrier(c->g);
#endif
}
