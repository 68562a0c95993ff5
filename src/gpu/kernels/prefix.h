// What scan.h carries along a slice, and how a block's threads scan it. With segments it also names
// the one that its state belongs to, and an earlier segment's state is dropped.
#if WF_SEGMENTED
#include "gpu/kernels/offsets.h"
#endif

#define WF_NO_POSITION (~(wf_u64)0)

typedef struct {
#if WF_SEGMENTED
  wf_u64 segment; // how many offsets are at or before its last position
#endif
  wf_joined state;
} wf_prefix;

typedef struct {
  wf_prefix at[WF_COLUMNS];
} wf_prefixes;

typedef struct {
  wf_context_ptr c;
  wf_offsets slice;
  bool live;
  wf_joined_params params; // unless each segment has its own
} wf_scanned;

WF_FN wf_scanned wf_scanned_slice(wf_context_ptr c, wf_count group, wf_u32 slice, wf_u32 column) {
  wf_count number = (group << WF_SLICES_SHIFT) + slice;
  wf_scanned s;
  s.c = c;
  s.slice = wf_advance(wf_locate_slice(c, number * WF_COLUMNS), c->axes.at[WF_KEPT].stride, column);
  s.live = number < (wf_count)c->a.layout.slices;
  s.params = wf_params_of(c, s.slice, s.live && !WF_SEGMENTED);
  return s;
}

WF_FN wf_prefix wf_no_prefix(wf_scanned s) {
  wf_prefix none;
#if WF_SEGMENTED
  none.segment = WF_NO_POSITION;
#endif
  none.state = wf_joined_identity(s.params);
  return none;
}

#if WF_SEGMENTED
WF_FN bool wf_is_in_segment(wf_context_ptr c, wf_prefix x) {
  return x.segment - 1 < WF_SEGMENT_COUNT;
}
#endif

WF_FN wf_joined_params wf_params_at(wf_scanned s, wf_prefix x) {
#if WF_SEGMENTED
  return wf_params_of(s.c, wf_locate_segment(s.c, s.slice, (wf_count)x.segment - 1),
                      s.live && wf_is_in_segment(s.c, x));
#else
  return s.params;
#endif
}

WF_FN wf_prefix wf_extend(wf_prefix earlier, wf_prefix later, wf_scanned s) {
#if WF_SEGMENTED
  if (later.segment == WF_NO_POSITION) return earlier;
  if (later.segment != earlier.segment) return later;
#endif
  later.state = wf_joined_merge(earlier.state, later.state, wf_params_at(s, later));
  return later;
}

#define WF_SCAN_NAME(name) wf_prefix_##name
#define WF_SCAN_TYPE wf_prefix
#define WF_SCAN wf_extend
#define WF_SCAN_IDENTITY wf_no_prefix
#define WF_SCAN_CONTEXT wf_scanned
#include "warpfold/scan.h"

#define WF_PREFIX_WORDS WF_WORDS(sizeof(wf_prefix))
#undef WF_SCRATCH_WORDS
#define WF_SCRATCH_WORDS \
  (WF_THREADS_SHIFT ? WF_SCAN_SCRATCH_WORDS(WF_THREADS, sizeof(wf_prefix)) : 1)

#if WF_TILE_BYTES
// A row for each slice, with a slot for each of its threads and one for their total.
#define WF_TILE_SLOTS (WF_COLUMNS * (WF_THREADS + WF_BLOCK_SLICES))

WF_FN WF_SHARED wf_u32 *wf_slot_of(wf_context_ptr c, wf_u32 column, wf_u32 slice, wf_u32 tid) {
  return (WF_SHARED wf_u32 *)c->tile + (column * WF_BLOCK_SLICES + slice) * (WF_SLICE_THREADS + 1) +
         tid;
}

WF_FN void wf_put_prefix(WF_SHARED wf_u32 *slot, wf_prefix x) {
  wf_prefix_scan_words bits;
  bits.state = x;
  for (wf_u32 w = 0; w < WF_PREFIX_WORDS; w++) slot[w * WF_TILE_SLOTS] = bits.word[w];
}

WF_FN wf_prefix wf_get_prefix(const WF_SHARED wf_u32 *slot) {
  wf_prefix_scan_words bits;
  for (wf_u32 w = 0; w < WF_PREFIX_WORDS; w++) bits.word[w] = slot[w * WF_TILE_SLOTS];
  return bits.state;
}
#endif

// Returns what a slice's earlier threads have, and leaves what all have in `x`. Where neighbouring
// threads have different slices, the prefixes first change threads through the tile.
WF_FN wf_prefixes wf_scan_threads(wf_context_ptr c, wf_work_item item,
                                  const WF_PRIVATE wf_scanned *own, WF_PRIVATE wf_prefixes *x) {
  wf_prefixes before;
#if WF_TILE_BYTES
  wf_thread_map other = wf_thread_map_of(c, WF_SLICES_SHIFT, WF_THREADS_SHIFT, true);
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++)
    wf_put_prefix(wf_slot_of(c, column, item.map.slice, item.map.tid), x->at[column]);
  wf_barrier(c->g);
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
    WF_SHARED wf_u32 *slot = wf_slot_of(c, column, other.slice, other.tid);
    wf_prefix total;
    wf_put_prefix(
        slot, wf_prefix_exclusive_with_total(c->g, wf_get_prefix(slot), WF_SLICE_THREADS, &total,
                                             wf_scanned_slice(c, item.group, other.slice, column)));
    if (other.tid == WF_SLICE_THREADS - 1) wf_put_prefix(slot + 1, total);
  }
  wf_barrier(c->g);
#endif
  WF_UNROLL
  for (wf_u32 column = 0; column < WF_COLUMNS; column++) {
#if WF_TILE_BYTES
    before.at[column] = wf_get_prefix(wf_slot_of(c, column, item.map.slice, item.map.tid));
    x->at[column] = wf_get_prefix(wf_slot_of(c, column, item.map.slice, WF_SLICE_THREADS));
#elif WF_THREADS_SHIFT
    before.at[column] = wf_prefix_exclusive_with_total(c->g, x->at[column], WF_SLICE_THREADS,
                                                       &x->at[column], own[column]);
#else
    before.at[column] = wf_no_prefix(own[column]);
#endif
  }
  return before;
}
