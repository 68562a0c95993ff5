// Finds where each group starts among the sorted keys, a thread for each.
#include "gpu/kernels/keys/common.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_count group = item_id * WF_THREADS + c->g.thread_id, low = 0, high = WF_KEY_COUNT;
  if (group > WF_GROUP_COUNT) return;
  // Three probes at a time halve the chain of dependent loads.
  while (low < high) {
    wf_count gap = (high - low + 3) / 4, probes[3], keys[3];
    WF_UNROLL
    for (wf_u32 i = 0; i < 3; i++) {
      probes[i] = wf_least(low + (i + 1) * gap - 1, high - 1);
      keys[i] = wf_load_key(c, probes[i]).word[0];
    }
    WF_UNROLL
    for (wf_u32 i = 0; i < 3; i++) {
      if (probes[i] < high && keys[i] < group) low = probes[i] + 1;
      if (probes[i] < high && keys[i] >= group) high = probes[i];
    }
  }
  wf_offsets offsets = wf_advance(c->a.base, c->axes.at[WF_SEGMENTS].stride, group);
  wf_write(c->buffer[WF_SLOT_OFFSETS] + offsets.at[WF_SLOT_OFFSETS], WF_T_BYTES(WF_OFFSETS_T),
           WF_T_BYTES(WF_OFFSETS_T), wf_pack_of(low, 0));
}
