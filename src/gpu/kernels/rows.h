// Rows: for slices that are contiguous in memory, such as the last axis of a matrix, a row of
// logits or a whole array.
//
// From 1 to 512 threads share a slice, and neighbouring threads load neighbouring 16-byte vectors,
// so every access is coalesced. A thread issues a whole batch of WF_UNROLLED loads before it uses
// the first, which keeps enough bytes in flight to saturate memory. The fold then sees the batch in
// runs of one or more vectors.
//
// A row may start or end off a 16-byte boundary (WF_PEELED). The aligned vectors are then loaded as
// before, and the few elements on either side, its edges, singly: one for each thread and batch.
// Unless WF_RAGGED, every batch is whole and needs no bounds check.

#define WF_RUN_VECTORS (WF_RUN_LENGTH / WF_VECTOR)

// Where a load goes, and whether it happens.
typedef struct {
  wf_offsets offsets;
  bool live;
} wf_predicated;

typedef struct {
  wf_loaded vector[WF_UNROLLED], edge;
  wf_u32 iteration;
} wf_batch;

WF_FN wf_offsets wf_along_row(wf_context_ptr c, wf_offsets line, wf_count position) {
  wf_offsets stride = c->axes.at[WF_REDUCED].stride;
  stride.at[WF_SLOT_X] = WF_X_BYTES;
#if WF_MAPS && WF_STEP_OUTPUT >= WF_STEP_DENSE
  stride.at[WF_SLOT_OUTPUT] = WF_T_BYTES(WF_OUTPUT_T);
#endif
  return wf_advance(line, stride, position);
}

// The elements before a line's first aligned vector. A peeled line is at least a vector long.
WF_FN wf_u32 wf_head_of(wf_offsets line) {
  return WF_PEELED ? (0 - (wf_u32)line.at[WF_SLOT_X]) % 16 / WF_X_BYTES : 0;
}

WF_FN wf_count wf_vectors_of(wf_context_ptr c, wf_offsets line) {
  return ((wf_count)c->axes.at[WF_REDUCED].size.length - wf_head_of(line)) / WF_VECTOR;
}

// The u-th vector of an iteration's batch.
WF_FN wf_predicated wf_vector_offsets(wf_context_ptr c, wf_thread_work work, wf_u32 iteration,
                                      wf_u32 u) {
  wf_count start = wf_iteration_start(c, work.item.part, iteration);
  wf_count end = wf_least(start + (wf_count)c->a.layout.part_units, (wf_count)c->a.layout.units);
  wf_count first = start + work.item.map.tid, unit = first + u * WF_SLICE_THREADS;
  wf_predicated where;
#if WF_REDUCED_RANK == 1
  // In two steps, so that the vectors share the first and differ by constants.
  where.offsets =
      wf_along_row(c, wf_along_row(c, work.slice, wf_head_of(work.slice) + first * WF_VECTOR),
                   u * WF_SLICE_THREADS * WF_VECTOR);
  if (WF_PEELED) end = wf_least(end, wf_vectors_of(c, work.slice));
#else
  wf_count number = wf_divide(unit, c->a.layout.line_units);
  wf_count vector = unit - number * (wf_count)c->a.layout.line_units.length;
  wf_offsets line = wf_locate_line(c, work.slice, number);
  where.offsets = wf_along_row(c, line, wf_head_of(line) + vector * WF_VECTOR);
  if (WF_PEELED && vector >= wf_vectors_of(c, line)) end = 0;
#endif
  where.live = (WF_RAGGED ? unit : start) < (work.live ? end : 0);
  return where;
}

// Each line has 2 * WF_VECTOR edge slots: its head, then its tail.
WF_FN wf_predicated wf_edge_offsets(wf_context_ptr c, wf_thread_work work, wf_u32 iteration) {
  wf_count start = work.item.part * (wf_count)c->a.layout.part_edges;
  wf_count end = wf_least(start + (wf_count)c->a.layout.part_edges, (wf_count)c->a.layout.edges);
  wf_count unit = start + ((wf_count)iteration << WF_THREADS_SHIFT) + work.item.map.tid;
  wf_count position = unit % (2 * WF_VECTOR);
  wf_offsets line = wf_locate_line(c, work.slice, unit / (2 * WF_VECTOR));
  if (position >= wf_head_of(line)) position += wf_vectors_of(c, line) * WF_VECTOR;
  wf_predicated where = {wf_along_row(c, line, position),
                         WF_PEELED && work.live && unit < end &&
                             position < (wf_count)c->axes.at[WF_REDUCED].size.length};
  return where;
}

// Nothing waits for these loads yet.
WF_FN wf_batch wf_start_batch(wf_context_ptr c, wf_thread_work work, wf_u32 iteration) {
  wf_batch batch = WF_ZEROS;
  batch.iteration = iteration;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_predicated where = wf_vector_offsets(c, work, iteration, u);
    if (where.live) batch.vector[u] = wf_load(c, where.offsets, true);
  }
#if WF_PEELED
  wf_predicated edge = wf_edge_offsets(c, work, iteration);
  if (edge.live) batch.edge = wf_load(c, edge.offsets, false);
#endif
  wf_end_loads();
  return batch;
}

WF_FN wf_batch wf_load_batch(wf_context_ptr c, wf_thread_work work, wf_u32 iteration) {
  wf_batch batch = wf_start_batch(c, work, iteration);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) batch.vector[u] = wf_arrived(batch.vector[u]);
  return batch;
}

WF_FN void wf_prefetch_batch(wf_context_ptr c, wf_thread_work work) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_predicated where = wf_vector_offsets(c, work, 0, u);
    if (where.live) wf_prefetch_inputs(c, where.offsets);
  }
}

typedef struct {
  wf_loaded vector[WF_RUN_VECTORS];
  wf_i64 index; // of the first; a run of several vectors is only shown to folds without one
  wf_u32 present;
} wf_run_vectors;

WF_FN wf_joined wf_accumulate_vectors(wf_context_ptr c, wf_joined s, wf_run_vectors vectors,
                                      wf_joined_params p) {
  wf_run run = wf_start_run(vectors.index, wf_index_at(c->axes.at[WF_REDUCED].stride));
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++)
    wf_put_in_run(&run, i, vectors.vector[i / WF_VECTOR], i % WF_VECTOR);
#ifdef WF_HAS_MASK_BITS
  run.valid = 0;
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_RUN_VECTORS; u++)
    run.valid |= wf_mask_bits(vectors.vector[u]) << u * WF_VECTOR;
#endif
#ifdef WF_RUN_WORDS
  WF_UNROLL
  for (wf_u32 w = 0; w < WF_RUN_WORDS; w++) run.word[w] = vectors.vector[w / 4].x.word[w % 4];
#endif
  // In a long row nearly every run is whole, which is worth a copy of the fold that knows it.
  bool whole = vectors.present == wf_first_bits(WF_RUN_LENGTH);
  if (WF_RAGGED && WF_RUN_VECTORS > 1 && !WF_RESIDENT && !WF_LEAVES_OUT && whole)
    return wf_joined_run(s, run, p);
  if (WF_RAGGED && WF_RUN_VECTORS > 1) run.valid &= vectors.present;
  if (!WF_LEAVES_OUT || run.valid != 0) s = wf_joined_run(s, run, p);
  return s;
}

WF_FN wf_states wf_accumulate_batch(wf_context_ptr c, wf_thread_work work, wf_states s,
                                    wf_batch batch) {
  WF_UNROLL
  for (wf_u32 first = 0; first < WF_UNROLLED; first += WF_RUN_VECTORS) {
    wf_run_vectors vectors;
    vectors.present = 0;
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_RUN_VECTORS; u++) {
      wf_predicated where = wf_vector_offsets(c, work, batch.iteration, first + u);
      vectors.vector[u] = batch.vector[first + u];
      if (where.live) vectors.vector[u] = wf_reload(c, vectors.vector[u], where.offsets);
      vectors.index = wf_index_at(where.offsets);
      vectors.present |= where.live ? wf_first_bits(WF_VECTOR) << u * WF_VECTOR : 0;
    }
    if (vectors.present != 0) s.at[0] = wf_accumulate_vectors(c, s.at[0], vectors, work.params[0]);
  }
#if WF_PEELED
  wf_predicated edge = wf_edge_offsets(c, work, batch.iteration);
  if (edge.live && wf_counts(batch.edge, 0)) {
    wf_item item = wf_item_of(batch.edge, 0);
    item.index = (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(edge.offsets);
    s.at[0] = wf_joined_step(s.at[0], item, work.params[0]);
  }
#endif
  return s;
}

#if WF_MAPS
WF_FN void wf_map_batch(wf_context_ptr c, wf_thread_work work, wf_statistics statistics,
                        wf_batch batch) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_predicated where = wf_vector_offsets(c, work, batch.iteration, u);
    if (where.live)
      wf_map_vector(c, statistics.at, wf_reload(c, batch.vector[u], where.offsets), where.offsets,
                    work.params);
  }
#if WF_PEELED
  wf_predicated edge = wf_edge_offsets(c, work, batch.iteration);
  if (edge.live)
    wf_map_element(c, statistics.at[0], wf_load_for_map(c, batch.edge, edge.offsets, false),
                   edge.offsets, work.params[0], 0);
#endif
}
#endif
