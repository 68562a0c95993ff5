// Merges stored states: the parts of a split, or a caller's partial states.
#include "gpu/kernels/task.h"

WF_FN void wf_do_item(WF_CONTEXT, wf_count item) {
  wf_task task = wf_task_of(c, item);
  if (wf_block_is_idle(c, task.live)) return;
  wf_joined s = wf_gather_stored(c, task.slice, task.share, task.live, task.params[0]);
  wf_emit_gathered(c, task.slice, task.live, task.share, s, task.params[0]);
}
