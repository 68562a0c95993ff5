// Segments: for ragged batches, where `offsets` cuts the reduced axis into segments of any lengths.
//
// A block takes one chunk of the merge path, so all blocks have equal work. If the axis is
// contiguous, the chunk is first copied to shared memory with coalesced loads. Each segment gets as
// many threads as suit the chunk's mean length; the few that are far longer are deferred to a
// second sweep, with more threads each. A segment that crosses chunks leaves partial states for
// segment_join.h.
//
// With an ORDER the segments are groups, and their elements are gathered through it.
//
// A map takes two passes: the first (WF_CROSSING_ONLY) folds only what crosses, and the last folds
// the rest and maps everything.
#include "gpu/kernels/merge_path.h"
#include "gpu/kernels/line.h"
#if WF_STAGED
#include "gpu/kernels/tile_copy.h"
#endif
// Other inputs come from global memory, where neighbouring threads must load neighbouring elements.
#if WF_STAGED && !WF_T_IS_COMPLEX(WF_X_T) && !defined(WF_SLOT_Y) && !defined(WF_SLOT_Z) && \
    !defined(WF_SLOT_W) && !defined(WF_SLOT_MASK)
#define WF_FOLDS_IN_TILE
#include "gpu/kernels/segment_fold.h"
#endif

// What a thread gets of a segment of mean length, and the most before one is deferred. Each strip
// from global memory is a wait, so those are shared among more threads.
#define WF_THREAD_ELEMENTS (WF_STAGED ? 64 : 32)
#define WF_LONG_ELEMENTS (2 * WF_THREAD_ELEMENTS)
#define WF_LONG_THREADS_SHIFT 5

typedef struct {
  wf_count number, first_segment, segments;
  wf_count first, end; // elements
  wf_offsets slice;    // at element 0, which in a tile may lie before its start
  bool live;
} wf_segment_chunk;

typedef struct {
  wf_signed_count begin, end;
} wf_bounds;

WF_FN wf_bounds wf_bounds_of(wf_context_ptr c, wf_segment_chunk chunk, wf_count n) {
  wf_bounds bounds = {0, 0};
  if (n < chunk.segments) {
    bounds.begin = wf_raw_segment_start(c, chunk.first_segment + n);
    bounds.end = wf_raw_segment_start(c, chunk.first_segment + n + 1);
  }
  return bounds;
}

// The exchange buffer holds how many segments are deferred, and then their numbers in any order.
// Only segments that overlap, from bad offsets, can be too many.
WF_FN void wf_defer(wf_context_ptr c, wf_count n) {
  const wf_u32 slot = wf_shared_add_u32(c->exchange, 1);
  if (slot < WF_LONG_SEGMENT_SLOTS) c->exchange[1 + slot] = (wf_u32)n;
}

// Does the chunk's n-th segment, or defers it if it is longer than `limit`. All threads of the
// block must call.
WF_FN void wf_do_segment(wf_context_ptr c, wf_segment_chunk chunk, wf_count n, wf_bounds bounds,
                         wf_u32 threads_shift, wf_u32 limit) {
  wf_count segment = chunk.first_segment + n;
  wf_count begin = wf_clamp(bounds.begin, 0, WF_ELEMENT_COUNT),
           end = wf_clamp(bounds.end, begin, WF_ELEMENT_COUNT);
  wf_count first_chunk = (begin + segment) >> WF_CHUNK_SHIFT,
           last_chunk = (end + segment) >> WF_CHUNK_SHIFT;
  wf_count first = begin < chunk.first ? chunk.first : wf_least(begin, chunk.end);
  wf_u32 length = (wf_u32)((end < first ? first : wf_least(end, chunk.end)) - first);
  wf_u32 tid = c->g.thread_id >> WF_SLICES_SHIFT & ((1u << threads_shift) - 1);
  bool crosses = first_chunk != last_chunk;
  bool live = n < chunk.segments && first_chunk <= chunk.number && (crosses || !WF_CROSSING_ONLY);
  bool is_long = live && length > limit;
  if (is_long && (c->g.thread_id & ((WF_BLOCK_SLICES << threads_shift) - 1)) == 0) wf_defer(c, n);
  live = live && chunk.live && !is_long;

  wf_offsets stride = wf_walking_stride(c);
  if (WF_STAGED) stride.at[WF_SLOT_X] = WF_X_BYTES;
  wf_offsets start = wf_advance(chunk.slice, stride, first);
#ifdef WF_SLOT_INDEX
  start.at[WF_SLOT_INDEX] -= stride.at[WF_SLOT_INDEX] * (wf_i64)begin;
#endif
  wf_line line = wf_line_of(start, stride, tid, 1u << threads_shift,
                            live ? (length + (1u << threads_shift) - 1 - tid) >> threads_shift : 0);

  wf_offsets slices[WF_COLUMNS];
  wf_joined_params p[WF_COLUMNS];
  wf_joined s[WF_COLUMNS];
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    slices[column] = wf_advance(chunk.slice, c->axes.at[WF_KEPT].stride, column);
    p[column] = wf_params_of(c, wf_locate_segment(c, slices[column], segment), live);
    s[column] = wf_joined_identity(p[column]);
  }

#ifdef WF_SLOT_STATES
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    if (live)
      s[column] =
          wf_read_state(c, WF_SLOT_STATES, wf_locate_segment(c, slices[column], segment), 0);
#else
  const bool folds = live && !(WF_MAPS && crosses);
  wf_line folded = line;
  if (!folds) folded.count = 0;
#if WF_COLUMNS > 1
  wf_fold_columns(c, s, folded, p);
#elif defined(WF_FOLDS_IN_TILE)
  s[0] = wf_fold_in_tile(c, s[0], start, folds ? length : 0, tid, threads_shift, p[0]);
#else
  s[0] = wf_fold_line(c, s[0], folded, p[0]);
#endif
  if (threads_shift != 0) {
    WF_UNROLL
    for (wf_u32 column = 0; column < WF_COLUMNS; column++)
      s[column] = wf_joined_merge_threads(c->g, s[column], 1u << threads_shift, WF_BLOCK_SLICES,
                                          WF_MAPS, p[column]);
  }
#if WF_MAPS
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    if (live && crosses)
      s[column] = wf_read_state(c, WF_SLOT_PARTIALS, slices[column], wf_tail_at(c, first_chunk));
#endif
#endif

#if WF_MAPS && WF_COLUMNS > 1
  f0_statistics statistics[WF_COLUMNS];
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    statistics[column] = f0_prepare(s[column].s0, p[column].p0);
  wf_map_columns(c, statistics, line, p);
#elif WF_MAPS
  wf_map_line(c, f0_prepare(s[0].s0, p[0].p0), line, false, p[0]);
#else
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    if (live && tid == 0 && crosses)
      wf_write_state(c, WF_SLOT_PARTIALS, slices[column],
                     first_chunk == chunk.number ? wf_tail_at(c, chunk.number)
                                                 : wf_head_at(c, chunk.number),
                     s[column]);
#if !WF_CROSSING_ONLY
    if (live && tid == 0 && !crosses)
      wf_emit(c, wf_locate_segment(c, slices[column], segment), 0, s[column], p[column]);
#endif
  }
#endif
}

#if WF_MAPS
WF_FN void wf_leave_out_the_rest(wf_context_ptr c, wf_segment_chunk chunk) {
  wf_count begin = wf_segment_start(c, 0), end = wf_segment_start(c, WF_SEGMENT_COUNT);
  if (!chunk.live || (chunk.first >= begin && chunk.end <= end)) return;
  for (wf_count at = chunk.first + (c->g.thread_id >> WF_SLICES_SHIFT); at < chunk.end;
       at += WF_SLICE_THREADS)
    for (wf_u32 column = 0; column < WF_COLUMNS && (at < begin || at >= end); column++)
      wf_write_left_out(
          c, wf_advance(wf_follow_order(c, wf_advance(chunk.slice, wf_walking_stride(c), at)),
                        c->axes.at[WF_KEPT].stride, column));
}
#endif

WF_FN wf_segment_chunk wf_open_chunk(wf_context_ptr c, wf_count item_id) {
  wf_work_item item = wf_work_item_of(c, item_id);
  wf_count slice = (item.group << WF_SLICES_SHIFT) + item.map.slice;
  wf_count start = item.part << WF_CHUNK_SHIFT, size = (wf_count)1 << WF_CHUNK_SHIFT;
  wf_segment_chunk chunk;
  chunk.number = item.part;
  chunk.first_segment = wf_firsts(c)[item.part];
  wf_count last = wf_clamp((wf_signed_count)wf_firsts(c)[item.part + 1], chunk.first_segment,
                           chunk.first_segment + size);
  chunk.segments = wf_least(last + 1, WF_SEGMENT_COUNT) - chunk.first_segment;
  chunk.first = wf_least(start - chunk.first_segment, WF_ELEMENT_COUNT);
  chunk.end = wf_least(start + size - last, WF_ELEMENT_COUNT);
  chunk.slice = wf_locate_slice(c, slice * WF_COLUMNS);
  chunk.live = slice < (wf_count)c->a.layout.slices;
#if WF_STAGED
  wf_span span = WF_ZEROS;
  span.first_readable = chunk.slice.at[WF_SLOT_X];
  span.end_readable = span.first_readable + (wf_i64)WF_ELEMENT_COUNT * WF_X_BYTES;
  span.start = span.first_readable + (wf_i64)chunk.first * WF_X_BYTES;
  span.bytes = (wf_u32)(chunk.end - chunk.first) * WF_X_BYTES;
  span.pieces = 1;
  span.overhangs = !WF_MAPS; // another block may be writing there
  if (span.bytes != 0) wf_copy_to_tile(c, span);
  chunk.slice.at[WF_SLOT_X] = wf_span_origin(span) - (wf_i64)chunk.first * WF_X_BYTES;
#endif
  return chunk;
}

WF_FN void wf_do_item(wf_context_ptr c, wf_count item_id) {
  wf_segment_chunk chunk = wf_open_chunk(c, item_id);
  wf_u32 threads_shift = 0, tid_in_slice = c->g.thread_id >> WF_SLICES_SHIFT;
  // More threads than a warp cost barriers, which only pay if one iteration then does every
  // segment.
  WF_NO_UNROLL
  while (
      !WF_SHORT_SEGMENTS && threads_shift < WF_THREADS_SHIFT &&
      (chunk.segments * WF_THREAD_ELEMENTS << threads_shift) < chunk.end - chunk.first &&
      (threads_shift < WF_LONG_THREADS_SHIFT || chunk.segments << threads_shift < WF_SLICE_THREADS))
    threads_shift++;
  const wf_u32 size = 1u << WF_CHUNK_SHIFT;
  wf_u32 limit =
      threads_shift == WF_THREADS_SHIFT ? size : (wf_u32)WF_LONG_ELEMENTS << threads_shift;
  if (limit < size / WF_LONG_SEGMENT_SLOTS) limit = size / WF_LONG_SEGMENT_SLOTS;

  wf_count n = tid_in_slice >> threads_shift;
  wf_bounds bounds = wf_bounds_of(c, chunk, n);
  // Later iterations will find their offsets in the cache, if they are fetched during this wait.
  WF_NO_UNROLL
  for (wf_count ahead = 2 * (WF_SLICE_THREADS >> threads_shift) + 4 * c->g.thread_id;
       ahead < chunk.segments; ahead += 4 * WF_THREADS)
    wf_prefetch(wf_segment_start_address(c, chunk.first_segment + ahead));
  if (c->g.thread_id == 0) c->exchange[0] = 0;
#if WF_STAGED
  wf_await_tile(c);
#else
  wf_barrier(c->g);
#endif
#if WF_MAPS
  wf_leave_out_the_rest(c, chunk);
#endif

  // Two sweeps: all segments, then the deferred ones. They share one copy of the code, unless the
  // first is known to give each segment one thread, and so needs no merge.
  wf_count pending = chunk.segments;
#if WF_SHORT_SEGMENTS
  WF_UNROLL
#else
  WF_NO_UNROLL
#endif
  for (wf_u32 sweep = 0; sweep < 2; sweep++) {
    const wf_u32 at_once = WF_SLICE_THREADS >> threads_shift;
    const bool warps_are_apart =
        WF_HAS_INDEPENDENT_WARPS && WF_BLOCK_SLICES << threads_shift == WF_WARP_SIZE;
    WF_NO_UNROLL
    for (wf_count done = 0; done < pending; done += at_once) {
      wf_count next_n = done + at_once + (tid_in_slice >> threads_shift);
      if (sweep == 1) next_n = next_n < pending ? c->exchange[1 + next_n] : chunk.segments;
      wf_bounds next = wf_bounds_of(c, chunk, next_n); // in flight during this iteration
      // A warp that has no segment need not keep step with the others.
      if (!warps_are_apart || n < chunk.segments)
        wf_do_segment(c, chunk, n, bounds, threads_shift, limit);
      n = next_n;
      bounds = next;
    }
    if (sweep == 1 || limit >= size) break;
    wf_barrier(c->g);
    pending = wf_least(c->exchange[0], WF_LONG_SEGMENT_SLOTS);
    threads_shift = WF_THREADS_SHIFT;
    WF_NO_UNROLL
    while (threads_shift > WF_LONG_THREADS_SHIFT && pending << threads_shift > WF_SLICE_THREADS)
      threads_shift--;
    limit = size;
    n = tid_in_slice >> threads_shift < pending ? c->exchange[1 + (tid_in_slice >> threads_shift)]
                                                : chunk.segments;
    bounds = wf_bounds_of(c, chunk, n);
  }
}
