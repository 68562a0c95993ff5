// Sorts each WF_CAPACITY picks of a large top_k in shared memory.
#include "gpu/kernels/select/runs.h"
#include "gpu/kernels/select/sort.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  WF_SHARED wf_entry *entries = (WF_SHARED wf_entry *)c->tile;
  wf_count first = work.item.part * WF_CAPACITY;
  wf_u32 count = (wf_u32)wf_least(WF_CAPACITY, WF_PICKS - first);
  for (wf_u32 i = c->g.thread_id; i < count; i += WF_THREADS)
    entries[i] = wf_read_pick(c, work.slice, first + i);
  wf_barrier(c->g);
  wf_sort_by_network(c, entries, count);
  for (wf_u32 i = c->g.thread_id; i < count; i += WF_THREADS)
    wf_write_pick(c, work.slice, first + i, entries[i]);
}
