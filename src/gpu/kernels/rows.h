// Rows: the first reduced axis is contiguous. A slice's lanes take its aligned 16-byte vectors in
// turn, WF_UNROLLED at a time, and each vector is one run. Where a line may start or end off a
// boundary (WF_PEELED), the elements beside its vectors are dealt out too, one to a batch.

typedef struct {
  wf_place place;
  bool live;
} wf_spot;

typedef struct {
  wf_loaded vector[WF_UNROLLED], edge;
  wf_count unit, edge_unit;
} wf_batch;

WF_FN wf_place wf_along_row(WF_CONTEXT, wf_place line, wf_count position) {
  wf_place stride = c->axes.at[WF_REDUCED].stride;
  stride.at[WF_SLOT_X] = WF_X_BYTES;
  return wf_advance(line, stride, position);
}

// The elements before a line's first aligned vector. A peeled line is at least a vector long.
WF_FN wf_u32 wf_head_of(wf_place line) {
  return WF_PEELED ? (0 - (wf_u32)line.at[WF_SLOT_X]) % 16 / WF_X_BYTES : 0;
}

WF_FN wf_count wf_vectors_of(WF_CONTEXT, wf_place line) {
  return ((wf_count)c->axes.at[WF_REDUCED].size.length - wf_head_of(line)) / WF_VECTOR;
}

WF_FN wf_spot wf_vector_spot(WF_CONTEXT, wf_task task, wf_count unit) {
  wf_count number = WF_REDUCED_RANK > 1 ? wf_divide(unit, c->a.layout.line_units) : 0;
  wf_count vector = unit - number * (wf_count)c->a.layout.line_units.length;
  wf_place line = wf_locate_line(c, task.slice, number);
  wf_spot spot = {wf_along_row(c, line, wf_head_of(line) + vector * WF_VECTOR), unit < task.end};
  if (WF_PEELED) spot.live = spot.live && vector < wf_vectors_of(c, line);
  return spot;
}

// Each line has 2 * WF_VECTOR edge slots: its head, then its tail.
WF_FN wf_spot wf_edge_spot(WF_CONTEXT, wf_task task, wf_count unit) {
  wf_count number = unit / (2 * WF_VECTOR), position = unit % (2 * WF_VECTOR);
  wf_place line = wf_locate_line(c, task.slice, number);
  if (position >= wf_head_of(line)) position += wf_vectors_of(c, line) * WF_VECTOR;
  wf_count end = wf_least((task.share.part + 1) * (wf_count)c->a.layout.part_edges,
                          (wf_count)c->a.layout.edges);
  wf_spot spot = {wf_along_row(c, line, position),
                  WF_PEELED && task.live && unit < end &&
                      position < (wf_count)c->axes.at[WF_REDUCED].size.length};
  return spot;
}

WF_FN wf_batch wf_load_batch(WF_CONTEXT, wf_task task, wf_u32 number) {
  wf_batch batch;
  batch.unit = task.first + ((wf_count)number * WF_UNROLLED << WF_LANE_SHIFT);
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_spot spot = wf_vector_spot(c, task, batch.unit + u * WF_LANES);
    batch.vector[u] = wf_nothing_loaded();
    if (spot.live) batch.vector[u] = wf_load(c, spot.place, true);
  }
  batch.edge_unit = task.share.part * (wf_count)c->a.layout.part_edges + task.share.lane +
                    ((wf_count)number << WF_LANE_SHIFT);
  wf_spot edge = wf_edge_spot(c, task, batch.edge_unit);
  batch.edge = wf_nothing_loaded();
  if (edge.live) batch.edge = wf_load(c, edge.place, false);
  return batch;
}

WF_FN wf_joined wf_absorb_vector(WF_CONTEXT, wf_joined s, wf_place place, wf_loaded vector,
                                 wf_joined_params p) {
  wf_run run = wf_start_run(wf_index_at(place), wf_index_at(c->axes.at[WF_REDUCED].stride));
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) wf_put_in_run(&run, i, vector, i);
  if (run.valid != 0) s = wf_joined_run(s, run, p);
  return s;
}

WF_FN wf_states wf_absorb_batch(WF_CONTEXT, wf_task task, wf_states s, wf_batch batch) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_spot spot = wf_vector_spot(c, task, batch.unit + u * WF_LANES);
    if (spot.live)
      s.at[0] = wf_absorb_vector(c, s.at[0], spot.place, batch.vector[u], task.params.at[0]);
  }
  wf_spot edge = wf_edge_spot(c, task, batch.edge_unit);
  if (edge.live && wf_counts(batch.edge, 0)) {
    wf_item item = wf_item_of(batch.edge, 0);
    item.index = (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(edge.place);
    s.at[0] = wf_joined_step(s.at[0], item, task.params.at[0]);
  }
  return s;
}

#if WF_NORMALISES
WF_FN void wf_map_batch(WF_CONTEXT, wf_task task, wf_scalers scalers, wf_batch batch) {
  WF_UNROLL
  for (wf_u32 u = 0; u < WF_UNROLLED; u++) {
    wf_spot spot = wf_vector_spot(c, task, batch.unit + u * WF_LANES);
    if (spot.live) wf_map_vector(c, spot.place, scalers, batch.vector[u], task.params);
  }
  wf_spot edge = wf_edge_spot(c, task, batch.edge_unit);
  if (edge.live)
    wf_write_mapped(c, edge.place, wf_map(scalers.at[0], batch.edge, 0, task.params.at[0]));
}
#endif
