// The first step of a radix sort's round: how many keys of a part have each digit. In the last
// round it also clears the OFFSETS, for which there may be more blocks than parts.
#include "gpu/kernels/keys/common.h"

#define WF_BATCH_KEYS (WF_THREADS * WF_UNROLLED * WF_VECTOR)

WF_FN void wf_count_key(wf_context_ptr c, wf_count position, wf_u32 group) {
  wf_shared_add_u32((WF_SHARED wf_u32 *)c->tile + wf_digit_of(c, group), 1);
#ifdef WF_SLOT_OUTPUT // a grouping's own copy
  wf_write_number(WF_ADDRESS(c, OUTPUT, position), wf_number_u32(group), WF_OUTPUT_T);
#endif
}

WF_FN void wf_count_batch(wf_context_ptr c, wf_count first) {
  const wf_i64 stride = WF_STRIDE(c, KEYS);
  wf_pack keys[WF_UNROLLED];
  first += c->g.thread_id * WF_VECTOR;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++)
    keys[u] = wf_read_vector(c->buffer[WF_SLOT_KEYS],
                             c->a.base.at[WF_SLOT_KEYS] +
                                 ((wf_i64)first + u * WF_THREADS * WF_VECTOR) * stride,
                             stride, WF_KEYS_T, WF_STEP_KEYS, false);
  WF_UNROLL
  for (wf_u32 n = 0; n < WF_UNROLLED * WF_VECTOR; n++) {
    wf_u32 u = n / WF_VECTOR, i = n % WF_VECTOR;
    wf_count_key(c, first + u * WF_THREADS * WF_VECTOR + i, wf_group_of(c, keys[u], i));
  }
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count part) {
#ifdef WF_SLOT_OFFSETS
  for (wf_count group = part * WF_THREADS + c->g.thread_id; group <= WF_GROUP_COUNT;
       group += (wf_count)c->a.layout.items * WF_THREADS)
    wf_write_number(wf_offset_of_group(c, group), wf_number_u32(0), WF_OFFSETS_T);
#endif
  if (part * c->a.layout.part_units >= WF_KEY_COUNT) return;
  WF_SHARED wf_u32 *bins = (WF_SHARED wf_u32 *)c->tile;
  for (wf_u32 digit = c->g.thread_id; digit < 1u << WF_DIGIT_BITS; digit += WF_THREADS)
    bins[digit] = 0;
  wf_barrier(c->g);
  wf_count first = part * (wf_count)c->a.layout.part_units;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_units, WF_KEY_COUNT);
  WF_NO_UNROLL
  for (; end - first >= WF_BATCH_KEYS; first += WF_BATCH_KEYS) wf_count_batch(c, first);
  for (first += c->g.thread_id; first < end; first += WF_THREADS)
    wf_count_key(c, first, wf_group_of(c, wf_load_key(c, first), 0));
  wf_barrier(c->g);
  for (wf_u32 digit = c->g.thread_id; digit < 1u << WF_DIGIT_BITS; digit += WF_THREADS)
    wf_counts_of_digit(c, digit)[part] = bins[digit];
}
