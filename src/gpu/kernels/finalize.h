// Ends a work item whose threads have folded their batches: reduces each slice's states across the
// block, then writes the result, or prepares the statistics for a map.
//
// With several columns a thread, that reduction would repeat each step for each column. The states
// are transposed through shared memory first, so that a thread has one column, and a slice's
// threads are neighbours and WF_COLUMNS times fewer.

#define WF_TRANSPOSES (WF_TILE_BYTES > 0)
#define WF_COLUMN_SHIFT (31 - wf_leading_zeros_u32(WF_COLUMNS))
#define WF_COLUMN_SLOTS (WF_THREADS + 1) // the odd one spreads the columns over the banks

#if WF_TRANSPOSES
typedef struct {
  wf_work_item item;
  wf_offsets slice;
  bool live;
  wf_joined_params params;
  wf_joined total;
} wf_transposed;

WF_FN wf_transposed wf_transpose_states(wf_context_ptr c, wf_thread_work work, wf_states s) {
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    wf_write_shared_state(c, column * WF_COLUMN_SLOTS + c->g.thread_id,
                          WF_COLUMNS * WF_COLUMN_SLOTS, s.at[column]);
  wf_barrier(c->g);

  wf_transposed r;
  wf_thread_map map = wf_thread_map_of(c, WF_SLICES_SHIFT + WF_COLUMN_SHIFT,
                                       WF_THREADS_SHIFT - WF_COLUMN_SHIFT, true);
  wf_count slice = (work.item.group << map.slices_shift) + map.slice;
  r.item = work.item;
  r.item.map = map;
  r.slice = wf_locate_slice(c, slice);
  r.live = slice < (wf_count)c->a.layout.slices * WF_COLUMNS;
  r.params = wf_params_of(c, r.slice, r.live);
  wf_u32 first = map.slice % WF_COLUMNS * WF_COLUMN_SLOTS + (map.tid << WF_SLICES_SHIFT) +
                 map.slice / WF_COLUMNS;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_COLUMNS; i++)
    s.at[i] = wf_read_shared_state(c, first + i * (WF_THREADS / WF_COLUMNS),
                                   WF_COLUMNS * WF_COLUMN_SLOTS);
  WF_UNROLL
  for (wf_u32 i = WF_COLUMNS - 1; i > 0; i--)
    s.at[i & (i - 1)] = wf_joined_merge(s.at[i & (i - 1)], s.at[i], r.params);
  r.total = wf_reduce_states(c, map, s.at[0], r.params);
  return r;
}
#endif

#if WF_MAPS

WF_FN wf_statistics wf_prepare(wf_context_ptr c, wf_thread_work work, wf_states s) {
  wf_statistics statistics;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    statistics.at[column] = f0_prepare(s.at[column].s0, work.params[column].p0);
    wf_emit_statistics(c, wf_column(c, work, column), work.live, work.item, s.at[column],
                       work.params[column]);
  }
  return statistics;
}

WF_FN wf_statistics wf_finalize(wf_context_ptr c, wf_thread_work work, wf_states s) {
#if WF_TRANSPOSES
  wf_transposed r = wf_transpose_states(c, work, s);
  // Past the states, which other threads may still be reading.
  WF_SHARED f0_statistics *shared =
      (WF_SHARED f0_statistics *)(c->tile +
                                  (WF_COLUMNS * WF_COLUMN_SLOTS * WF_STATE_WORDS + 3) / 4 * 16);
  if (r.item.map.tid == 0) shared[r.item.map.slice] = f0_prepare(r.total.s0, r.params.p0);
  wf_emit_statistics(c, r.slice, r.live, r.item, r.total, r.params);
  wf_barrier(c->g);
  wf_statistics statistics;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    statistics.at[column] = shared[work.item.map.slice * WF_COLUMNS + column];
  return statistics;
#else
  if (WF_COLUMNS == 1) s.at[0] = wf_reduce_states(c, work.item.map, s.at[0], work.params[0]);
  return wf_prepare(c, work, s);
#endif
}

#else

#define WF_FINISH_COLUMN(n, fold, own, dtype, step) \
  results[n].at[column] = WF_RESULT_OF(fold, own, s.at[column], work.params[column]);
#define WF_WRITE_COLUMNS(n, fold, own, dtype, step)                                     \
  wf_write_vector(c->buffer[WF_SLOT_OUTPUT + (n)], work.slice.at[WF_SLOT_OUTPUT + (n)], \
                  WF_VECTOR_STRIDE(WF_SLOT_OUTPUT + (n)), dtype, step, results[n]);

WF_FN void wf_finalize(wf_context_ptr c, wf_thread_work work, wf_states s) {
#if WF_TRANSPOSES
  wf_transposed r = wf_transpose_states(c, work, s);
  wf_emit_reduced(c, r.slice, r.live, r.item, r.total, r.params);
#elif WF_COLUMNS == 1
  wf_emit_reduced(c, work.slice, work.live, work.item,
                  wf_reduce_states(c, work.item.map, s.at[0], work.params[0]), work.params[0]);
#elif WF_WRITES_STATES || defined(WF_ARRAYS)
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    if (work.live)
      wf_emit(c, wf_column(c, work, column), work.item.part, s.at[column], work.params[column]);
#else
  // The thread has its columns to itself, and writes their results as vectors.
  if (!work.live) return;
  wf_numbers results[WF_OUTPUT_COUNT];
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    WF_OUTPUTS(WF_FINISH_COLUMN)
    wf_flag_for_fallback(c, wf_column(c, work, column), s.at[column], work.params[column]);
  }
  WF_OUTPUTS(WF_WRITE_COLUMNS)
#endif
}

#endif
