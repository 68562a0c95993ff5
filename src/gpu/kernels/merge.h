// Merge: for stored states, which are the parts of a split slice or a caller's partial states. They
// are few, so latency counts: a slice's threads each load several states at once, and then reduce
// across the block.
//
// After a pass over joined rows, the slice's first thread also folds the few that were left over.
#include "gpu/kernels/work.h"
#ifdef WF_SLOT_X
#include "gpu/kernels/strip.h"
#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_thread_work work = wf_thread_work_of(c, item_id);
  if (wf_block_is_idle(c, work.live)) return;
#ifdef WF_SLOT_X
  const wf_walk_axis down = c->axes.at[WF_REDUCED];
  const bool is_first = work.live && work.item.part == 0 && work.item.map.tid == 0;
  const wf_strip rows =
      wf_load_strip(c, work.slice, down.stride, is_first ? (wf_u32)down.size.length : 0);
#endif
  wf_joined s = wf_reduce_stored_states(c, work.slice, work.item, work.live, work.params[0]);
#ifdef WF_SLOT_X
  if (is_first) s = wf_accumulate_column(s, rows, 0, work.params[0]);
#endif
  wf_emit_reduced(c, work.slice, work.live, work.item, s, work.params[0]);
}
