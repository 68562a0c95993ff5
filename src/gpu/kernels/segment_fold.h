// Folds a segment that lies in the tile. Its threads take aligned runs of neighbouring elements,
// which cost a load or two each, and leave out the positions beyond its ends.

#define WF_RUN_BYTES (WF_RUN_LENGTH * WF_X_BYTES)
#define WF_LOAD_LENGTH (WF_RUN_BYTES < 16 ? WF_RUN_LENGTH : 16 / WF_X_BYTES)

// The run from the tile's element `at`.
WF_FN wf_run wf_run_in_tile(wf_context_ptr c, wf_u32 at, wf_i64 index, wf_i64 index_step) {
  WF_SHARED wf_u8 *from = c->tile + wf_tile_offset(at * WF_X_BYTES);
  wf_run run = wf_start_run(index, index_step);
  WF_UNROLL
  for (wf_u32 first = 0; first < WF_RUN_LENGTH; first += WF_LOAD_LENGTH) {
    wf_loaded loaded = wf_nothing_loaded();
#if WF_RUN_BYTES < 16
    loaded.x = wf_shared_read(from, WF_RUN_BYTES, WF_RUN_BYTES);
#else
    const wf_bytes16 bytes = wf_load16_shared(from + first * WF_X_BYTES);
    WF_UNROLL
    for (wf_u32 w = 0; w < 4; w++) loaded.x.word[w] = bytes.word[w];
#endif
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_LOAD_LENGTH; i++) wf_put_in_run(&run, first + i, loaded, i);
  }
  return run;
}

// One thread's share of the `length` elements from `start`.
WF_FN wf_joined wf_fold_in_tile(wf_context_ptr c, wf_joined s, wf_offsets start, wf_u32 length,
                                wf_u32 tid, wf_u32 threads_shift, wf_joined_params p) {
  const wf_i64 step = wf_index_at(c->axes.at[WF_REDUCED].stride);
  const wf_u32 first = (wf_u32)start.at[WF_SLOT_X] / WF_X_BYTES, end = length ? first + length : 0;
  WF_NO_UNROLL
  for (wf_u32 at = (first / WF_RUN_LENGTH + tid) * WF_RUN_LENGTH; at < end;
       at += WF_RUN_LENGTH << threads_shift) {
    wf_run run = wf_run_in_tile(c, at, wf_index_at(start) + step * (wf_i32)(at - first), step);
    const wf_u32 before = at < first ? first % WF_RUN_LENGTH : 0,
                 reach = end - at < WF_RUN_LENGTH ? end - at : WF_RUN_LENGTH;
    // Whole runs repay a copy of the fold that knows it, where a warp's threads mostly agree.
    if (WF_STATE_WORDS > 1 && !WF_LEAVES_OUT && threads_shift > 2 &&
        reach - before == WF_RUN_LENGTH) {
      s = wf_joined_run(s, run, p);
      continue;
    }
    run.valid &= (1u << reach) - (1u << before);
    if (!WF_LEAVES_OUT || run.valid != 0) s = wf_joined_run(s, run, p);
  }
  return s;
}
