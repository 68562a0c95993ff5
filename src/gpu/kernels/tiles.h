// Tiles: for short rows, narrow columns, odd sizes and interleaved axes, where a vector load would
// straddle slices and loads of single elements would waste most of each memory transaction.
//
// The block copies a box of the input to shared memory in aligned 16-byte chunks, whatever the
// shape. Each thread then picks its own elements out of that tile, where any stride is cheap. For
// rows of 5 floats, a to c:
//
//   global memory   |a a a a|a b b b|b b c c|c c c ...    chunks, copied by any thread
//   tile             a a a a a b b b b b c c c c c ...
//                    thread 0  thread 1  thread 2         slices, folded by their own threads
//
// The box is one stretch of memory, or (WF_PIECES) one for each of its positions on the first
// reduced axis, as for a few columns of a wide matrix.
//
// If a slice spans several tiles (WF_WALKS_TILES), the block walks them and each thread keeps one
// state. Otherwise it has one tile, and takes its slices in rounds; or, for a map, the tiles of a
// cluster hold the slices between them. A map can put its results back into the tile, which is then
// copied out in chunks too (WF_WRITE_BACK).
#include "gpu/kernels/line.h"
#include "gpu/kernels/tile_copy.h"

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
WF_FN wf_tile wf_tile_of(wf_context_ptr c, wf_count unit, wf_i64 start, wf_u32 bytes) {
  wf_tiling tiling = c->a.tiling;
  wf_i64 stride = c->axes.at[WF_REDUCED].stride.at[WF_SLOT_X];
  wf_tile tile = WF_ZEROS;
  tile.lines.count = 1;
  if (WF_REDUCED_RANK > 1) {
    wf_count number = wf_divide(unit, tiling.positions.pieces);
    unit -= number * (wf_count)tiling.positions.pieces.length;
    tile.lines = wf_piece_of(tiling.lines, number);
    wf_i64 first = wf_locate_line(c, wf_zero_offsets(), tile.lines.first).at[WF_SLOT_X];
    wf_i64 last =
        wf_locate_line(c, wf_zero_offsets(), tile.lines.first + tile.lines.count - 1).at[WF_SLOT_X];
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
                  !WF_MAPS || tiling.in_place == 0};
  tile.span = span;
  return tile;
}

// A thread's coordinates in a tile. A slice's threads share out both its lines and their positions.
typedef struct {
  wf_u32 slice, position, line;
  bool active; // the counts need not fill the block
} wf_tile_thread;

#if WF_SIMPLE_MAP
#define WF_ROUND_SLICES WF_BLOCK_SLICES
#define WF_POSITION_THREADS WF_SLICE_THREADS
#define WF_LINE_THREADS 1u
#else
#define WF_ROUND_SLICES ((wf_u32)c->a.tiling.by_slice.count.length)
#define WF_POSITION_THREADS ((wf_u32)c->a.tiling.by_position.count.length)
#define WF_LINE_THREADS (WF_REDUCED_RANK > 1 ? (wf_u32)c->a.tiling.by_line.count.length : 1u)
#endif

WF_FN wf_u32 wf_coordinate_of(wf_context_ptr c, wf_coordinate coordinate) {
  wf_u32 n = wf_divide_small(c->g.thread_id, coordinate.stride);
  return n - wf_divide_small(n, coordinate.count) * (wf_u32)coordinate.count.length;
}

WF_FN wf_tile_thread wf_tile_thread_of(wf_context_ptr c, wf_thread_map map) {
  wf_tile_thread own = {map.slice, map.tid, 0, true};
  if (WF_SIMPLE_MAP) return own;
  own.slice = wf_coordinate_of(c, c->a.tiling.by_slice);
  own.position = wf_coordinate_of(c, c->a.tiling.by_position);
  if (WF_REDUCED_RANK > 1) own.line = wf_coordinate_of(c, c->a.tiling.by_line);
  own.active = c->g.thread_id < WF_ROUND_SLICES * WF_POSITION_THREADS * WF_LINE_THREADS;
  return own;
}

WF_FN wf_line wf_tile_line(wf_context_ptr c, wf_tile tile, wf_offsets slice, wf_u32 number,
                           wf_u32 tid) {
  wf_offsets stride = c->axes.at[WF_REDUCED].stride;
  wf_offsets start =
      wf_advance(wf_locate_line(c, slice, tile.lines.first + number), stride, tile.positions.first);
  start.at[WF_SLOT_X] = (wf_u32)(start.at[WF_SLOT_X] - tile.span.start) + wf_span_origin(tile.span);
  stride.at[WF_SLOT_X] = WF_DENSE_LINES ? WF_X_BYTES : tile.span.pitch;
  wf_u32 reach = tile.positions.count + WF_POSITION_THREADS - 1 - tid;
  return wf_line_of(start, stride, tid, WF_POSITION_THREADS,
                    WF_SIMPLE_MAP ? reach >> WF_THREADS_SHIFT
                                  : wf_divide_small(reach, c->a.tiling.by_position.count));
}

WF_FN wf_joined wf_fold_tile(wf_context_ptr c, wf_joined s, wf_tile tile, wf_offsets slice,
                             wf_tile_thread own, bool live, wf_joined_params p) {
  WF_NO_UNROLL
  for (wf_u32 number = own.line; live && number < tile.lines.count; number += WF_LINE_THREADS)
    s = wf_fold_line(c, s, wf_tile_line(c, tile, slice, number, own.position), p);
  return s;
}

#if WF_WALKS_TILES

// Only once, at the end, do the states move to a thread map of powers of two, to be reduced.
WF_FN wf_joined wf_remap_states(wf_context_ptr c, wf_tile_thread own, wf_thread_map map,
                                wf_joined s, wf_joined_params p) {
  if (own.active)
    wf_write_shared_state(c,
                          (own.position * WF_LINE_THREADS + own.line) * WF_ROUND_SLICES + own.slice,
                          WF_THREADS, s);
  wf_barrier(c->g);
  s = wf_joined_identity(p);
  WF_NO_UNROLL
  for (wf_u32 tid = map.tid;
       map.slice < WF_ROUND_SLICES && tid < WF_POSITION_THREADS * WF_LINE_THREADS;
       tid += WF_SLICE_THREADS)
    s = wf_joined_merge(s, wf_read_shared_state(c, tid * WF_ROUND_SLICES + map.slice, WF_THREADS),
                        p);
  return s;
}

WF_FN void wf_do_slices(wf_context_ptr c, wf_work_item item, wf_range slices, wf_i64 start,
                        wf_u32 bytes) {
  wf_tile_thread own = wf_tile_thread_of(c, item.map);
  wf_offsets slice = wf_locate_slice(c, slices.first + own.slice);
  bool live = wf_is_wanted(c, slice, own.active && own.slice < slices.count);
  if (wf_block_is_idle(c, live)) return;
  wf_joined_params p = wf_params_of(c, slice, live);
  wf_joined s = wf_joined_identity(p);
  WF_NO_UNROLL
  for (wf_count unit = item.part; unit < (wf_count)c->a.layout.units;
       unit += (wf_count)c->a.layout.iteration_units) {
    wf_tile tile = wf_tile_of(c, unit, start, bytes);
    wf_copy_to_tile(c, tile.span);
    wf_await_tile(c);
    if (WF_CASCADE)
      s = wf_joined_merge(s, wf_fold_tile(c, wf_joined_identity(p), tile, slice, own, live, p), p);
    else
      s = wf_fold_tile(c, s, tile, slice, own, live, p);
    wf_barrier(c->g);
  }
#if !WF_SIMPLE_MAP
  slice = wf_locate_slice(c, slices.first + item.map.slice);
  live = wf_is_wanted(c, slice, item.map.slice < slices.count);
  p = wf_params_of(c, slice, live);
  s = wf_remap_states(c, own, item.map, s, p);
#endif
  wf_emit_reduced(c, slice, live, item, wf_reduce_states(c, item.map, s, p), p);
}

#else

WF_FN void wf_do_slices(wf_context_ptr c, wf_work_item item, wf_range slices, wf_i64 start,
                        wf_u32 bytes) {
  wf_tile tile = wf_tile_of(c, item.part, start, bytes);
  wf_copy_to_tile(c, tile.span);
  wf_tile_thread own = wf_tile_thread_of(c, item.map);
  wf_await_tile(c);
#if WF_MAPS
  wf_i64 shift = c->a.base.at[WF_SLOT_OUTPUT] - c->a.base.at[WF_SLOT_X];
  bool to_tile = WF_WRITE_BACK == WF_WRITE_BACK_ALWAYS ||
                 (WF_WRITE_BACK == WF_WRITE_BACK_IF_ALIGNED && shift % 16 == 0);
#endif
  WF_NO_UNROLL
  for (wf_u32 done = 0; done < slices.count; done += WF_ROUND_SLICES) {
    wf_offsets slice = wf_locate_slice(c, slices.first + done + own.slice);
    bool live = wf_is_wanted(c, slice, own.active && done + own.slice < slices.count);
    if (wf_block_is_idle(c, live)) continue;
    wf_joined_params p = wf_params_of(c, slice, live);
#ifdef WF_SLOT_STATES
    wf_joined s = wf_reduce_stored_states(c, slice, item, live, p);
#else
    wf_joined s = wf_reduce_states(
        c, item.map, wf_fold_tile(c, wf_joined_identity(p), tile, slice, own, live, p), p);
#endif
#if WF_MAPS
    f0_statistics statistics = f0_prepare(s.s0, p.p0);
    wf_emit_statistics(c, slice, live, item, s, p);
    WF_NO_UNROLL
    for (wf_u32 number = own.line; live && number < tile.lines.count; number += WF_LINE_THREADS)
      wf_map_line(c, statistics, wf_tile_line(c, tile, slice, number, own.position), to_tile, p);
#else
    wf_emit_reduced(c, slice, live, item, s, p);
#endif
  }
#if WF_MAPS
  wf_barrier(c->g);
  if (to_tile) wf_copy_from_tile(c, tile.span, shift);
#endif
}

#endif

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_work_item item = wf_work_item_of(c, item_id);
  wf_range slices = wf_piece_of(c->a.tiling.slices, item.group);
  wf_i64 start = wf_locate_slice(c, slices.first).at[WF_SLOT_X];
  wf_i64 last = wf_locate_slice(c, slices.first + slices.count - 1).at[WF_SLOT_X];
  wf_do_slices(c, item, slices, start, (wf_u32)(last - start) + WF_X_BYTES);
}
