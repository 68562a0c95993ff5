// Columns: neighbouring threads take neighbouring slices, each thread a vector of WF_COLUMNS of
// them, and a batch is one strip down those columns. With one column a thread no stride is
// assumed, which makes this the skeleton for any layout.
//
// A line of n strips gives strip j the positions j, j + n, j + 2n and so on. Neighbouring lanes
// then read neighbouring positions, and no lane idles at the end of a short line.
#include "gpu/kernels/strip.h"

typedef wf_strip wf_batch;

WF_FN wf_batch wf_load_batch(WF_CONTEXT, wf_task task, wf_u32 number) {
  wf_count unit = task.first + ((wf_count)number << WF_LANE_SHIFT);
  wf_count strips = (wf_count)c->a.layout.line_units.length;
  wf_count line = WF_REDUCED_RANK > 1 ? wf_divide(unit, c->a.layout.line_units) : 0;
  wf_count strip = unit - line * strips;
  wf_place stride = c->axes.at[WF_REDUCED].stride;
  wf_u32 length = c->a.layout.strip_length + (strip < (wf_count)c->a.layout.long_strips ? 1 : 0);
  return wf_load_strip(c, wf_advance(wf_locate_line(c, task.slice, line), stride, strip),
                       wf_advance(wf_nowhere(), stride, strips),
                       unit >= task.end ? 0
                       : WF_RAGGED      ? length
                                        : WF_RUN_LENGTH);
}

WF_FN wf_states wf_absorb_batch(WF_CONTEXT, wf_task task, wf_states s, wf_batch batch) {
  if (batch.length == 0) return s;
  return wf_absorb_strip(s, batch, WF_RAGGED ? wf_first_bits(batch.length) : WF_FULL_RUN,
                         task.params);
}

#if WF_NORMALISES
WF_FN void wf_map_batch(WF_CONTEXT, wf_task task, wf_scalers scalers, wf_batch batch) {
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++)
    if (i < batch.length)
      wf_map_vector(c, wf_advance(batch.first, batch.hop, i), scalers, batch.at[i], task.params);
}
#endif
