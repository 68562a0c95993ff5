// One work item of rows.h and columns.h, which read global memory directly. The skeleton says how
// to load, accumulate and map a batch. A slice that takes a single iteration is WF_RESIDENT: it
// stays in its threads' registers, still packed, between the fold and the map, and is read once.
#include "gpu/kernels/work.h"
#include "gpu/kernels/finalize.h"
#if WF_ROWS
#include "gpu/kernels/rows.h"
#else
#include "gpu/kernels/columns.h"
#endif

#if defined(WF_SLOT_STATES)
WF_FN wf_states wf_stored_totals(wf_context_ptr c, wf_thread_work work) {
  wf_states s;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    s.at[column] = wf_reduce_stored_states(c, wf_column(c, work, column), work.item, work.live,
                                           work.params[column]);
  return s;
}
#elif !WF_RESIDENT
// With one column, every WF_CASCADE iterations start a fresh state, which keeps chains of rounded
// additions short.
WF_FN wf_states wf_fold_batches(wf_context_ptr c, wf_thread_work work) {
  wf_states s = wf_no_states(work);
  wf_joined earlier = s.at[0];
  WF_NO_UNROLL
  for (wf_u32 iteration = 0; iteration < c->a.layout.iterations; iteration++) {
#if WF_CASCADE
    if (iteration % WF_CASCADE == 0 && iteration != 0) {
      earlier = wf_joined_merge(earlier, s.at[0], work.params[0]);
      s = wf_no_states(work);
    }
#endif
    s = wf_accumulate_batch(c, work, s, wf_load_batch(c, work, iteration));
  }
  if (WF_CASCADE && c->a.layout.iterations > WF_CASCADE)
    s.at[0] = wf_joined_merge(earlier, s.at[0], work.params[0]);
  return s;
}
#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_thread_work work = wf_thread_work_of(c, item_id);
  if (wf_block_is_idle(c, work.live)) return;
#if WF_RESIDENT
  wf_batch batch = wf_load_batch(c, work, 0);
  wf_count later = item_id + (wf_count)c->a.layout.lead;
  if (WF_PREFETCHES && later < (wf_count)c->a.layout.items)
    wf_prefetch_batch(c, wf_thread_work_of(c, later));
#endif
#if WF_RESIDENT && !defined(WF_SLOT_STATES)
  wf_states s = wf_accumulate_batch(c, work, wf_no_states(work), batch);
#elif !defined(WF_SLOT_STATES)
  wf_states s = wf_fold_batches(c, work);
#endif

#if !WF_MAPS
  wf_finalize(c, work, s);
#else
#ifdef WF_SLOT_STATES
  wf_statistics statistics = wf_prepare(c, work, wf_stored_totals(c, work));
#else
  wf_statistics statistics = wf_finalize(c, work, s);
#endif
#if WF_RESIDENT
  wf_map_batch(c, work, statistics, batch);
#else
  WF_NO_UNROLL
  for (wf_u32 iteration = c->a.layout.iterations; iteration-- > 0;)
    wf_map_batch(c, work, statistics, wf_load_batch(c, work, iteration));
#endif
#endif
}
