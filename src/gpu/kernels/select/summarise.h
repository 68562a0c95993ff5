// Writes the summaries of long slices' chunks to the workspace. A work item is some chunks of one
// slice, or of a few that lie side by side in memory.
#include "gpu/kernels/select/chunks.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_selection_work work = wf_selection_work_of(c, item_id);
  wf_position share = (wf_position)c->a.layout.part_units,
              first = (wf_position)work.item.part * share;
  wf_summarise_chunks(c, work, first, (wf_position)wf_least(first + share, WF_CHUNKS));
}
