// Rows that are mapped and also added up down their columns: a norm's backward pass, with the
// gradients of its weight and bias.
//
// It is rows.h with a slice in registers, but a block stays, and takes every n-th group of slices.
// A thread so meets the same columns each time, and keeps their sums in registers too. Few blocks
// fit a processor, so each loads its next rows before it starts on these. At the end it writes one
// part of the sums.
#include "gpu/kernels/work.h"
#include "gpu/kernels/finalize.h"
#include "gpu/kernels/rows.h"

typedef WF_VALUE_TYPE(WF_SUMS_T) wf_sum;
typedef struct {
  wf_sum at[WF_SUM_KINDS][WF_UNROLLED][WF_VECTOR];
} wf_column_sums;

#define WF_MERGE_NAME(name) wf_sum_##name
#define WF_MERGE_TYPE wf_sum
#define WF_MERGE(a, b, context) ((a) + (b))
#include "warpfold/merge.h"

WF_FN wf_batch wf_complete_batch(wf_context_ptr c, wf_thread_work work, wf_batch batch) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_predicated where = wf_vector_offsets(c, work, 0, u);
    if (where.live) batch.vector[u] = wf_load_for_map(c, batch.vector[u], where.offsets, true);
  }
  wf_end_loads();
  return batch;
}

WF_FN void wf_map_and_add(wf_context_ptr c, wf_count group, wf_batch batch,
                          WF_PRIVATE wf_column_sums *sums) {
  const wf_thread_work work = wf_thread_work_of(c, group);
  const wf_statistics statistics =
      wf_finalize(c, work, wf_accumulate_batch(c, work, wf_no_states(work), batch));
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_predicated where = wf_vector_offsets(c, work, 0, u);
    if (!where.live) continue;
    wf_write_mapped(c, statistics.at, batch.vector[u], where.offsets, work.params);
    WF_UNROLL
    for (int kind = 0; kind < WF_SUM_KINDS; kind++) {
      const wf_numbers terms =
          wf_map_each(c, statistics.at, batch.vector[u], where.offsets, work.params, 1 + kind);
      WF_UNROLL
      for (wf_u32 i = 0; i < WF_VECTOR; i++)
        sums->at[kind][u][i] += WF_PASTE(wf_number_to_, WF_VALUE_NAME(WF_SUMS_T))(terms.at[i]);
    }
  }
}

WF_FN void wf_write_sums(wf_context_ptr c, wf_count block, const WF_PRIVATE wf_column_sums *sums) {
  const wf_thread_work work = wf_thread_work_of(c, block);
  const wf_i64 row_bytes = (wf_i64)c->axes.at[WF_REDUCED].size.length * WF_T_BYTES(WF_SUMS_T);
  WF_UNROLL
  for (int n = 0; n < WF_SUM_KINDS * WF_UNROLLED; n++) {
    const int kind = n / WF_UNROLLED, u = n % WF_UNROLLED;
    wf_numbers totals;
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++)
      totals.at[i] = WF_PASTE(wf_number_, WF_VALUE_NAME(WF_SUMS_T))(
          wf_sum_across_first(c->g, sums->at[kind][u][i], WF_BLOCK_SLICES, WF_SLICE_THREADS));
    const wf_predicated where = wf_vector_offsets(c, work, 0, u);
    if (where.live && work.item.map.slice == 0)
      wf_write_vector(c->buffer[WF_SLOT_SUMS],
                      where.offsets.at[WF_SLOT_SUMS] +
                          ((wf_i64)block * WF_SUM_KINDS + kind) * row_bytes,
                      0, WF_SUMS_T, WF_STEP_ALIGNED, totals);
  }
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count block) {
  const wf_count step = (wf_count)c->a.layout.items;
  wf_column_sums sums = WF_ZEROS;
  wf_batch next = wf_start_batch(c, wf_thread_work_of(c, block), 0);
  WF_NO_UNROLL
  for (wf_count group = block; group << WF_SLICES_SHIFT < (wf_count)c->a.layout.slices;
       group += step) {
    // Loads return in order, so those that are needed now go first.
    const wf_batch batch = wf_complete_batch(c, wf_thread_work_of(c, group), next);
    next = wf_start_batch(c, wf_thread_work_of(c, group + step), 0);
    if (WF_PREFETCHES)
      wf_prefetch_batch(c, wf_thread_work_of(c, group + (1 + (wf_count)c->a.layout.lead) * step));
    wf_map_and_add(c, group, batch, &sums);
  }
  wf_write_sums(c, block, &sums);
}
