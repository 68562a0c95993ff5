// top_k with a block for each slice, for a k that shared memory holds. best.h has the method.
#include "gpu/kernels/select/best.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_summarise_slice(c, work);
  wf_u32 count = wf_sort_best(c, work.slice, (wf_u32)WF_PICKS);
  WF_NO_UNROLL
  for (wf_u32 pick = c->g.thread_id; pick < WF_PICKS; pick += WF_THREADS) {
    wf_entry entry = wf_entry_of(0, 0);
    if (pick < count) entry = WF_ENTRIES[pick];
    wf_write_pick(c, work.slice, pick, entry);
  }
}
