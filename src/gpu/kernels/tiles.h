// Tiles: for short rows, narrow columns and odd sizes, where no thread could load a useful
// vector. The block copies a box of the input to block memory at full width, and threads pick
// their elements out of it. The box is one stretch of memory, or (WF_PIECES) one stretch for each
// of its positions on the first reduced axis.
//
// A block either walks several tiles of the same slices, or takes one tile's slices in rounds.
#include "gpu/kernels/line.h"
#include "gpu/kernels/stage.h"

typedef struct {
  wf_count first;
  wf_u32 count;
} wf_range;

typedef struct {
  wf_range positions, lines;
  wf_span span;
} wf_tile;

WF_FN wf_range wf_piece_of(wf_cut cut, wf_count number) {
  wf_count stretch = wf_divide(number, cut.pieces);
  wf_count first = (number - stretch * (wf_count)cut.pieces.length) * (wf_count)cut.piece;
  wf_range range = {stretch * (wf_count)cut.whole + first,
                    (wf_u32)wf_least((wf_count)cut.piece, (wf_count)cut.whole - first)};
  return range;
}

// `start` and `bytes` are those of the slices' first elements.
WF_FN wf_tile wf_tile_of(WF_CONTEXT, wf_count unit, wf_i64 start, wf_u32 bytes) {
  wf_tiling tiling = c->a.tiling;
  wf_i64 stride = c->axes.at[WF_REDUCED].stride.at[WF_SLOT_X];
  wf_tile tile = WF_ZEROS;
  tile.lines.count = 1;
  if (WF_REDUCED_RANK > 1) {
    wf_count number = wf_divide(unit, tiling.positions.pieces);
    unit -= number * (wf_count)tiling.positions.pieces.length;
    tile.lines = wf_piece_of(tiling.lines, number);
    wf_i64 first = wf_locate_line(c, wf_nowhere(), tile.lines.first).at[WF_SLOT_X];
    wf_i64 last =
        wf_locate_line(c, wf_nowhere(), tile.lines.first + tile.lines.count - 1).at[WF_SLOT_X];
    start += first;
    bytes += (wf_u32)(last - first);
  }
  tile.positions.first = unit * (wf_count)tiling.positions.piece;
  tile.positions.count = (wf_u32)wf_least((wf_count)tiling.positions.piece,
                                          (wf_count)tiling.positions.whole - tile.positions.first);
  wf_span span = {start + stride * (wf_i64)tile.positions.first,
                  stride,
                  WF_PIECES ? bytes : bytes + (tile.positions.count - 1) * tiling.pitch,
                  WF_PIECES ? tile.positions.count : 1,
                  tiling.pitch,
                  tiling.piece_chunks,
                  tiling.first_byte,
                  tiling.end_byte,
                  !WF_NORMALISES || tiling.in_place == 0};
  tile.span = span;
  return tile;
}

WF_FN wf_line wf_tile_line(WF_CONTEXT, wf_tile tile, wf_place slice, wf_u32 number, wf_u32 lane) {
  wf_place stride = c->axes.at[WF_REDUCED].stride;
  wf_place start =
      wf_advance(wf_locate_line(c, slice, tile.lines.first + number), stride, tile.positions.first);
  start.at[WF_SLOT_X] = (wf_u32)(start.at[WF_SLOT_X] - tile.span.start) + wf_span_origin(tile.span);
  stride.at[WF_SLOT_X] = WF_DENSE_LINES ? WF_X_BYTES : tile.span.pitch;
  return wf_line_of(start, stride, tile.positions.count, lane, WF_LANE_SHIFT);
}

WF_FN wf_states wf_fold_tile(WF_CONTEXT, wf_tile tile, wf_place slice, wf_u32 lane, bool live,
                             wf_slice_params p) {
  wf_states s = wf_no_states(p);
  WF_NO_UNROLL
  for (wf_u32 number = 0; live && number < tile.lines.count; number++)
    s = wf_fold_line(c, s, wf_tile_line(c, tile, slice, number, lane), p);
  return s;
}

#if WF_NORMALISES
WF_FN void wf_normalise_tile(WF_CONTEXT, wf_tile tile, wf_share share, wf_range slices) {
  wf_i64 shift = c->a.base.at[WF_SLOT_OUTPUT] - c->a.base.at[WF_SLOT_X];
  bool to_tile =
      WF_MIRRORS == WF_MIRRORS_ALWAYS || (WF_MIRRORS == WF_MIRRORS_IF_ALIGNED && shift % 16 == 0);
  WF_NO_UNROLL
  for (wf_u32 done = 0; done < slices.count; done += WF_WIDTH) {
    bool live = done + share.seat < slices.count;
    wf_place slice = wf_locate_slice(c, slices.first + done + share.seat);
    wf_slice_params p = wf_params_of(c, slice, live);
#ifdef WF_SLOT_STATES
    wf_scalers scalers = wf_prepare(wf_gather_stored(c, slice, share, live, p), p);
#else
    wf_scalers scalers =
        wf_prepare(wf_gather(c, wf_fold_tile(c, tile, slice, share.lane, live, p), p), p);
#endif
    WF_NO_UNROLL
    for (wf_u32 number = 0; live && number < tile.lines.count; number++)
      wf_map_line(c, scalers, wf_tile_line(c, tile, slice, number, share.lane), to_tile, p);
  }
  wf_barrier(c->g);
  if (to_tile) wf_unstage(c, tile.span, shift);
}

#elif WF_WALKS_TILES == 0
WF_FN void wf_reduce_tile(WF_CONTEXT, wf_tile tile, wf_share share, wf_range slices) {
  WF_NO_UNROLL
  for (wf_u32 done = 0; done < slices.count; done += WF_WIDTH) {
    wf_place slice = wf_locate_slice(c, slices.first + done + share.seat);
    bool live = wf_is_wanted(c, slice, done + share.seat < slices.count);
    if (wf_block_is_idle(c, live)) continue;
    wf_slice_params p = wf_params_of(c, slice, live);
    wf_states s = wf_gather(c, wf_fold_tile(c, tile, slice, share.lane, live, p), p);
    if (live && share.lane == 0) wf_emit(c, slice, share.part, s, p);
  }
}
#endif

WF_FN void wf_do_item(WF_CONTEXT, wf_count item) {
  wf_share share = wf_share_of(c, item);
  wf_range slices = wf_piece_of(c->a.tiling.slices, share.group);
  wf_i64 start = wf_locate_slice(c, slices.first).at[WF_SLOT_X];
  wf_u32 bytes =
      (wf_u32)(wf_locate_slice(c, slices.first + slices.count - 1).at[WF_SLOT_X] - start) +
      WF_X_BYTES;
#if WF_WALKS_TILES
  wf_place slice = wf_locate_slice(c, slices.first + share.seat);
  bool live = wf_is_wanted(c, slice, share.seat < slices.count);
  if (wf_block_is_idle(c, live)) return;
  wf_slice_params p = wf_params_of(c, slice, live);
  wf_states s = wf_no_states(p);
  wf_count first = share.part * (wf_count)c->a.layout.part_units;
  wf_count end = wf_least(first + (wf_count)c->a.layout.part_units, (wf_count)c->a.layout.units);
  WF_NO_UNROLL
  for (wf_count unit = first; unit < end; unit++) {
    wf_tile tile = wf_tile_of(c, unit, start, bytes);
    wf_stage(c, tile.span);
    wf_await_tile(c);
    s = wf_merge_states(s, wf_fold_tile(c, tile, slice, share.lane, live, p), p);
    wf_barrier(c->g);
  }
  s = wf_gather(c, s, p);
  if (live && share.lane == 0) wf_emit(c, slice, share.part, s, p);
#else
  wf_tile tile = wf_tile_of(c, share.part, start, bytes);
  wf_stage(c, tile.span);
  wf_await_tile(c);
#if WF_NORMALISES
  wf_normalise_tile(c, tile, share, slices);
#else
  wf_reduce_tile(c, tile, share, slices);
#endif
#endif
}
