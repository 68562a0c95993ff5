// The first step of a radix sort's round: how many keys of a part have each digit.
#include "gpu/kernels/keys/common.h"

WF_FN void wf_do_item(wf_context_ptr c, wf_count part) {
  WF_SHARED wf_u32 *bins = (WF_SHARED wf_u32 *)c->tile;
  for (wf_u32 digit = c->g.thread_id; digit < 1u << WF_DIGIT_BITS; digit += WF_THREADS)
    bins[digit] = 0;
  wf_barrier(c->g);
  wf_count first = part * (wf_count)c->a.layout.part_units;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_units, WF_KEY_COUNT);
  WF_NO_UNROLL
  for (first += c->g.thread_id; first < end; first += WF_UNROLLED * WF_THREADS) {
    wf_pack keys[WF_UNROLLED];
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_UNROLLED; u++)
      keys[u] = wf_load_key(c, wf_least(first + u * WF_THREADS, end - 1));
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
      if (first + u * WF_THREADS >= end) continue;
      wf_u32 group = wf_group_of(c, keys[u], 0);
      wf_shared_add_u32(bins + wf_digit_of(c, group), 1);
#ifdef WF_SLOT_OUTPUT // a grouping's own copy
      wf_write_number(wf_address_of(c, WF_SLOT_OUTPUT, first + u * WF_THREADS),
                      wf_number_u32(group), WF_OUTPUT_T);
#endif
    }
  }
  wf_barrier(c->g);
  for (wf_u32 digit = c->g.thread_id; digit < 1u << WF_DIGIT_BITS; digit += WF_THREADS)
    wf_counts_of_digit(c, digit)[part] = bins[digit];
}
