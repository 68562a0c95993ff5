// One lane's share of a line: `count` places that lie `hop` apart, taken a strip at a time.
#include "gpu/kernels/strip.h"

typedef struct {
  wf_place first, hop;
  wf_u32 count;
} wf_line;

// Lane `lane` of 2^lane_shift, on the `length` positions from `start`.
WF_FN wf_line wf_line_of(wf_place start, wf_place stride, wf_u32 length, wf_u32 lane,
                         wf_u32 lane_shift) {
  wf_line line = {wf_advance(start, stride, lane),
                  wf_advance(wf_nowhere(), stride, 1u << lane_shift),
                  (length + (1u << lane_shift) - 1 - lane) >> lane_shift};
  return line;
}

WF_FN wf_states wf_fold_line(WF_CONTEXT, wf_states s, wf_line line, wf_slice_params p) {
#if WF_FULL_STRIPS
  WF_NO_UNROLL
  for (; line.count >= WF_RUN_LENGTH; line.count -= WF_RUN_LENGTH) {
    s = wf_absorb_strip(s, wf_load_strip(c, line.first, line.hop, WF_RUN_LENGTH), WF_FULL_RUN, p);
    line.first = wf_advance(line.first, line.hop, WF_RUN_LENGTH);
  }
#endif
  if (line.count == 0) return s;
  return wf_absorb_strip(s, wf_load_strip(c, line.first, line.hop, line.count),
                         wf_first_bits(line.count), p);
}

#if WF_NORMALISES
WF_FN void wf_map_strip(WF_CONTEXT, wf_scalers scalers, wf_strip strip, bool to_tile,
                        wf_slice_params p) {
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_RUN_LENGTH; i++) {
    wf_place place = wf_advance(strip.first, strip.hop, i);
    wf_number mapped = wf_map(scalers.at[0], strip.at[i], 0, p.at[0]);
    if (i < strip.length && !to_tile) wf_write_mapped(c, place, mapped);
#if WF_STAGED
    if (i < strip.length && to_tile)
      wf_shared_write(c->tile + wf_tile_offset((wf_u32)place.at[WF_SLOT_X]), WF_X_BYTES, WF_X_BYTES,
                      wf_encode(mapped, WF_OUTPUT_T));
#endif
  }
}

// `to_tile` puts each result in its element's place in the tile, and not in the output.
WF_FN void wf_map_line(WF_CONTEXT, wf_scalers scalers, wf_line line, bool to_tile,
                       wf_slice_params p) {
#if WF_FULL_STRIPS
  WF_NO_UNROLL
  for (; line.count >= WF_RUN_LENGTH; line.count -= WF_RUN_LENGTH) {
    wf_map_strip(c, scalers, wf_load_strip(c, line.first, line.hop, WF_RUN_LENGTH), to_tile, p);
    line.first = wf_advance(line.first, line.hop, WF_RUN_LENGTH);
  }
#endif
  if (line.count != 0)
    wf_map_strip(c, scalers, wf_load_strip(c, line.first, line.hop, line.count), to_tile, p);
}
#endif
