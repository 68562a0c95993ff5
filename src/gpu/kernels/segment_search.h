// Fills FIRSTS, a thread for each entry. Probing seven points at once cuts the chain of dependent
// loads to a third of a binary search's.
#include "gpu/kernels/diagonal.h"

#define WF_PROBES 7

WF_FN void wf_do_item(WF_CONTEXT, wf_count item) {
  wf_count chunk = item * WF_THREADS + c->g.thread_id;
  if (chunk > (wf_count)c->a.segmenting.chunks) return;
  wf_count target = chunk << WF_CHUNK_SHIFT;
  wf_count low =
      target > WF_ELEMENT_COUNT ? wf_least(target - WF_ELEMENT_COUNT, WF_SEGMENT_COUNT) : 0;
  wf_count high = wf_least(target, WF_SEGMENT_COUNT);
  while (low < high) {
    wf_count gap = (high - low + WF_PROBES) / (WF_PROBES + 1), last = high - 1, start = low;
    wf_raw ends[WF_PROBES];
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_PROBES; i++)
      ends[i] = wf_raw_offset(c, wf_least(start + (i + 1) * gap - 1, last) + 1);
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_PROBES; i++) {
      wf_count probe = wf_least(start + (i + 1) * gap - 1, last);
      bool ends_before = wf_clamp(ends[i], 0, WF_ELEMENT_COUNT) + probe < target;
      if (probe < high && ends_before) low = probe + 1;
      if (probe < high && !ends_before) high = probe;
    }
  }
  wf_firsts(c)[chunk] = low;
}
