// Columns: for slices that lie side by side in memory, such as axis 0 of a matrix or the channels
// of an NHWC image.
//
// Each thread owns WF_COLUMNS neighbouring slices, and loads one element of them all as a vector.
// Neighbouring threads own the next slices, so a warp reads a contiguous piece of a row, and no
// thread needs another until the end. A batch is a strip: several rows' loads, all in flight at
// once.
//
// With one column a thread no stride is assumed, which makes this the general skeleton too.
//
// Of n strips down a line, strip j has the positions j, j + n, j + 2n and so on. A slice's threads
// then read neighbouring positions, and none idles at the end of a short line.
#include "gpu/kernels/line.h"

typedef wf_strip wf_batch;

// Where an iteration's strip lies.
WF_FN wf_line wf_strip_line(wf_context_ptr c, wf_thread_work work, wf_u32 iteration) {
  wf_count unit = wf_iteration_start(c, work.item.part, iteration) + work.item.map.tid;
  wf_count strips = (wf_count)c->a.layout.line_units.length;
  wf_count line = WF_REDUCED_RANK > 1 ? wf_divide(unit, c->a.layout.line_units) : 0;
  wf_count strip = unit - line * strips;
  wf_offsets stride = c->axes.at[WF_REDUCED].stride;
  wf_u32 length =
      (wf_u32)c->a.layout.strip_length + (strip < (wf_count)c->a.layout.long_strips ? 1 : 0);
  bool live = work.live && unit < (wf_count)c->a.layout.units;
  wf_line where = {wf_advance(wf_locate_line(c, work.slice, line), stride, strip),
                   wf_advance(wf_zero_offsets(), stride, strips),
                   !live ? 0
                   : WF_RAGGED == WF_RAGGED_ANY
                       ? length
                       : WF_RUN_LENGTH - (WF_RAGGED && length < WF_RUN_LENGTH ? 1 : 0)};
  return where;
}

WF_FN void wf_prefetch_batch(wf_context_ptr c, wf_thread_work work) {
  const wf_line line = wf_strip_line(c, work, 0);
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++)
    if (i < line.count) wf_prefetch_inputs(c, wf_advance(line.first, line.stride, i));
}

WF_FN wf_batch wf_load_batch(wf_context_ptr c, wf_thread_work work, wf_u32 iteration) {
  wf_line where = wf_strip_line(c, work, iteration);
  wf_batch batch = wf_load_strip(c, where.first, where.stride, where.count);
  wf_end_loads();
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) batch.at[i] = wf_arrived(batch.at[i]);
  return batch;
}

WF_FN wf_states wf_accumulate_batch(wf_context_ptr c, wf_thread_work work, wf_states s,
                                    wf_batch batch) {
  if (batch.length == 0) return s;
  // Tells the compiler which positions are sure to be there.
  if (WF_RAGGED != WF_RAGGED_ANY)
    batch.present = wf_first_bits(WF_RUN_LENGTH) >> (WF_RAGGED ? 1 : 0) | batch.present;
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    s.at[column] = wf_accumulate_column(s.at[column], batch, column, work.params[column]);
  return s;
}

#if WF_MAPS
WF_FN void wf_map_batch(wf_context_ptr c, wf_thread_work work, wf_statistics statistics,
                        wf_batch batch) {
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++)
    if (i < batch.length)
      wf_map_vector(c, statistics.at, batch.at[i], wf_advance(batch.first, batch.stride, i),
                    work.params);
}
#endif
