// Maps loaded elements by their slice's statistics, and writes every output. A kernel that maps
// has one fold, f0.

// The planner sizes shared memory by the state.
typedef char wf_statistics_fit_a_state[sizeof(f0_statistics) <= sizeof(wf_joined) ? 1 : -1];

#define WF_LOAD_IF_MAP_ONLY(field, NAME) \
  if (WF_IS_MAP_ONLY(NAME)) WF_LOAD_INPUT(field, NAME)

// Adds the inputs that only the map reads. Loaded this late, they take no registers during the
// fold.
WF_FN wf_loaded wf_load_for_map(wf_context_ptr c, wf_loaded loaded, wf_offsets offsets,
                                bool vector) {
  WF_OTHER_INPUTS(WF_LOAD_IF_MAP_ONLY)
  return loaded;
}

// One output of element i of what was loaded at `offsets`.
WF_FN wf_number wf_map(wf_context_ptr c, f0_statistics statistics, wf_loaded loaded,
                       wf_offsets offsets, wf_u32 i, wf_joined_params p, int output) {
  wf_item item = wf_item_of(loaded, i);
  item.index =
      (WF_VALUE_TYPE(WF_INDEX_T))wf_index_at(wf_advance(offsets, WF_VECTOR_AXIS.stride, i));
  wf_number mapped = f0_map(statistics, item, p.p0, output);
  if (!wf_counts(loaded, i)) mapped.real = f0_left_out(p.p0, output).real;
  return mapped;
}

#define WF_OUTPUT_AT(n, offsets) \
  (c->buffer[WF_SLOT_OUTPUT + (n)] + (offsets).at[WF_SLOT_OUTPUT + (n)])

#define WF_WRITE_MAPPED(n, fold, own, dtype, step)                                             \
  if ((n) >= first_output)                                                                     \
    wf_write_number(WF_OUTPUT_AT(n, offsets), wf_map(c, statistics, loaded, offsets, 0, p, n), \
                    dtype);

// Writes the outputs of one element from `first_output` on. It follows wf_load_for_map.
WF_FN void wf_map_element(wf_context_ptr c, f0_statistics statistics, wf_loaded loaded,
                          wf_offsets offsets, wf_joined_params p, int first_output) {
  WF_OUTPUTS(WF_WRITE_MAPPED);
}

// One output of a whole vector, whose elements belong to one slice in rows, and each to its own in
// columns.
WF_FN wf_numbers wf_map_each(wf_context_ptr c, const WF_PRIVATE f0_statistics *statistics,
                             wf_loaded loaded, wf_offsets offsets,
                             const WF_PRIVATE wf_joined_params *p, int output) {
  wf_numbers mapped;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++)
    mapped.at[i] =
        wf_map(c, statistics[i % WF_COLUMNS], loaded, offsets, i, p[i % WF_COLUMNS], output);
  return mapped;
}

#define WF_WRITE_MAPPED_VECTOR(n, fold, own, dtype, step)                            \
  wf_write_vector(c->buffer[WF_SLOT_OUTPUT + (n)], offsets.at[WF_SLOT_OUTPUT + (n)], \
                  WF_VECTOR_STRIDE(WF_SLOT_OUTPUT + (n)), dtype, step,               \
                  wf_map_each(c, statistics, loaded, offsets, p, n));

// It follows wf_load_for_map.
WF_FN void wf_write_mapped(wf_context_ptr c, const WF_PRIVATE f0_statistics *statistics,
                           wf_loaded loaded, wf_offsets offsets,
                           const WF_PRIVATE wf_joined_params *p) {
  WF_OUTPUTS(WF_WRITE_MAPPED_VECTOR);
}

WF_FN void wf_map_vector(wf_context_ptr c, const WF_PRIVATE f0_statistics *statistics,
                         wf_loaded loaded, wf_offsets offsets,
                         const WF_PRIVATE wf_joined_params *p) {
  wf_write_mapped(c, statistics, wf_load_for_map(c, loaded, offsets, true), offsets, p);
}

#define WF_WRITE_STATISTIC(NAME, number)                                \
  wf_write_number(c->buffer[WF_SLOT_##NAME] + slice.at[WF_SLOT_##NAME], \
                  f0_finish(s.s0, p.p0, number), WF_##NAME##_T)

// Writes those that the call asks for. Many threads have a slice's state, and the first does it.
WF_FN void wf_emit_statistics(wf_context_ptr c, wf_offsets slice, bool live, wf_work_item item,
                              wf_joined s, wf_joined_params p) {
  if (!live || item.map.tid != 0 || item.part != 0) return;
#ifdef WF_SLOT_RSTD
  WF_WRITE_STATISTIC(RSTD, 0);
#endif
#ifdef WF_SLOT_MEAN
  WF_WRITE_STATISTIC(MEAN, 1);
#endif
}

#define WF_WRITE_LEFT_OUT(n, fold, own, dtype, step) \
  wf_write_number(WF_OUTPUT_AT(n, offsets), f0_left_out(c->a.params.p0, n), dtype);

// For a position that belongs to no slice.
WF_FN void wf_write_left_out(wf_context_ptr c, wf_offsets offsets) {
  WF_OUTPUTS(WF_WRITE_LEFT_OUT);
}
