// Fills FIRSTS, a thread for each entry. The time goes to a chain of dependent loads, so each
// round probes seven segments at once: at first around where segments of the mean length would put
// the answer, then evenly over what is left.
#include "gpu/kernels/merge_path.h"

#define WF_PROBES 7

#define WF_GUESSES 3

// -1024, -32, -1, 0, 1, 32, 1024
WF_FN wf_signed_count wf_probe_around(wf_i32 i) {
  return i == 3 ? 0 : i < 3 ? -(1 << 5 * (2 - i)) : 1 << 5 * (i - 4);
}

// The segments that `length` of the path holds on average.
WF_FN wf_count wf_segments_in(wf_context_ptr c, wf_count length) {
  return (wf_count)wf_mul_high_u64(length, c->a.segmenting.density);
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_count chunk = item_id * WF_THREADS + c->g.thread_id;
  if (chunk > (wf_count)c->a.segmenting.chunks) return;
  wf_count target = chunk << WF_CHUNK_SHIFT;
  wf_count low =
      target > WF_ELEMENT_COUNT ? wf_least(target - WF_ELEMENT_COUNT, WF_SEGMENT_COUNT) : 0;
  wf_count high = wf_least(target, WF_SEGMENT_COUNT);
  wf_signed_count guess = (wf_signed_count)wf_segments_in(c, target);
  WF_NO_UNROLL
  for (wf_u32 round = 0; low < high; round++) {
    const bool guesses = round < WF_GUESSES && high - low > 32;
    wf_count gap = (high - low + WF_PROBES) / (WF_PROBES + 1), probes[WF_PROBES], ends[WF_PROBES];
    WF_UNROLL
    for (wf_i32 i = 0; i < WF_PROBES; i++) {
      probes[i] = wf_clamp(guesses ? guess + wf_probe_around(i)
                                   : (wf_signed_count)(low + (wf_count)(i + 1) * gap - 1),
                           low, high - 1);
      ends[i] = wf_segment_start(c, probes[i] + 1);
    }
    WF_UNROLL
    for (wf_i32 i = 0; i < WF_PROBES; i++) {
      bool ends_before = ends[i] + probes[i] < target;
      if (probes[i] < high && ends_before) low = probes[i] + 1;
      if (probes[i] < high && !ends_before) high = probes[i];
    }
    const wf_count middle = probes[WF_PROBES / 2], reached = middle + ends[WF_PROBES / 2];
    guess = (wf_signed_count)(reached < target ? middle + wf_segments_in(c, target - reached)
                                               : middle - wf_segments_in(c, reached - target));
  }
  wf_firsts(c)[chunk] = low;
}
