// One work item of the skeletons that read global memory directly. The skeleton says how to load,
// absorb and map a batch. A slice whose threads need one batch each is WF_RESIDENT: it stays in
// their registers, still packed, between being folded and being normalised.

typedef struct {
  wf_share share;
  wf_place slice;
  bool live;
  wf_count first, end; // this thread's first unit, and the end of the part's
  wf_slice_params params;
} wf_task;

#if WF_ROWS
#include "gpu/kernels/rows.h"
#elif defined(WF_SLOT_X)
#include "gpu/kernels/columns.h"
#endif

WF_FN wf_task wf_task_of(WF_CONTEXT, wf_count item) {
  wf_task task;
  task.share = wf_share_of(c, item);
  wf_count slice = (task.share.group << WF_WIDTH_SHIFT) + task.share.seat;
  task.slice = wf_locate_slice(c, slice * WF_COLUMNS);
  task.live = wf_is_wanted(c, task.slice, slice < (wf_count)c->a.layout.slices);
  task.first = task.share.part * (wf_count)c->a.layout.part_units;
  task.end = task.live ? wf_least(task.first + (wf_count)c->a.layout.part_units,
                                  (wf_count)c->a.layout.units)
                       : 0;
  task.first += task.share.lane;
  task.params = wf_params_of(c, task.slice, task.live);
  return task;
}

#if defined(WF_SLOT_X) && !WF_RESIDENT && !defined(WF_SLOT_STATES)
// Every WF_CASCADE batches start a fresh state, which keeps chains of rounded additions short.
WF_FN wf_states wf_fold_batches(WF_CONTEXT, wf_task task) {
  wf_states total = wf_no_states(task.params), recent = total;
  WF_NO_UNROLL
  for (wf_u32 number = 0; number < c->a.layout.batches; number++) {
#if WF_CASCADE
    if (number % WF_CASCADE == 0 && number != 0) {
      total = wf_merge_states(total, recent, task.params);
      recent = wf_no_states(task.params);
    }
#endif
    recent = wf_absorb_batch(c, task, recent, wf_load_batch(c, task, number));
  }
  if (WF_CASCADE && c->a.layout.batches > WF_CASCADE)
    return wf_merge_states(total, recent, task.params);
  return recent;
}
#endif

WF_FN void wf_do_item(WF_CONTEXT, wf_count item) {
  wf_task task = wf_task_of(c, item);
  if (wf_block_is_idle(c, task.live)) return;
#if WF_RESIDENT
  wf_batch batch = wf_load_batch(c, task, 0);
#endif

#ifdef WF_SLOT_STATES
  wf_states s = wf_gather_stored(c, task.slice, task.share, task.live, task.params);
#elif WF_RESIDENT
  wf_states s =
      wf_gather(c, wf_absorb_batch(c, task, wf_no_states(task.params), batch), task.params);
#else
  wf_states s = wf_gather(c, wf_fold_batches(c, task), task.params);
#endif

#if !WF_NORMALISES
  if (task.live && task.share.lane == 0 && (!WF_CLUSTERED || task.share.part == 0))
    wf_emit(c, task.slice, task.share.part, s, task.params);
#elif WF_RESIDENT
  wf_map_batch(c, task, wf_prepare(s, task.params), batch);
#else
  wf_scalers scalers = wf_prepare(s, task.params);
  WF_NO_UNROLL
  for (wf_u32 number = 0; number < c->a.layout.batches; number++)
    wf_map_batch(c, task, scalers, wf_load_batch(c, task, number));
#endif
}
