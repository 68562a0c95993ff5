// Merges each two sorted runs of a large top_k. A thread takes one pick, and finds by bisection how
// many of the other run go before it. Neighbouring threads probe the same places, from the cache.
#include "gpu/kernels/select/runs.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_count pick = work.item.part * WF_THREADS + c->g.thread_id,
           run = (wf_count)c->a.layout.part_units;
  if (pick >= WF_PICKS) return;
  wf_entry entry = wf_read_pick(c, work.slice, pick);
  bool is_second = (pick & run) != 0;
  wf_count other = wf_least((pick & ~(run - 1)) ^ run, WF_PICKS), low = other,
           high = wf_least(other + run, WF_PICKS);
  while (low < high) {
    wf_count middle = low + (high - low) / 2;
    wf_entry probe = wf_read_pick(c, work.slice, middle);
    // Only entries that stand for no element are equal. Those of the first run go first.
    if (is_second ? !wf_is_better(entry, probe) : wf_is_better(probe, entry))
      low = middle + 1;
    else
      high = middle;
  }
  wf_write_pick(c, work.slice, (pick & ~run) + (low - other), entry);
}
