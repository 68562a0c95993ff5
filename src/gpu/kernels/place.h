// What every function of a kernel is given, and how it finds a slice or a line in memory.

// The host writes these in this order.
typedef struct {
  wf_layout layout;
#if WF_TILED
  wf_tiling tiling;
#elif WF_SEGMENTED
  wf_segmenting segmenting;
#endif
  wf_place base;
  wf_joined_params params;
#ifndef WF_BAKED_AXES
  wf_walk_axes axes;
#endif
} wf_arguments;

typedef struct {
  wf_arguments a;
  wf_walk_axes axes;
  WF_GLOBAL wf_u8 *buffer[WF_SLOTS];
  wf_group g;
  WF_SHARED wf_u8 *tile;   // a copy of some input, or states on their way to other threads
  WF_SHARED wf_u32 *board; // where a cluster's blocks, or a block's long segments, are posted
} wf_context;

#define WF_CONTEXT const WF_PRIVATE wf_context *c

#ifndef WF_LANE_SHIFT
#define WF_LANE_SHIFT c->a.layout.lane_shift
#define WF_WIDTH_SHIFT c->a.layout.width_shift
#endif
#define WF_LANES (1u << WF_LANE_SHIFT)
#define WF_WIDTH (1u << WF_WIDTH_SHIFT)

WF_FN wf_count wf_least(wf_count a, wf_count b) { return a < b ? a : b; }

WF_FN wf_u32 wf_divide_small(wf_u32 n, wf_divisor d) {
  return (wf_mul_high_u32(n, d.magic) + n) >> d.shift;
}

WF_FN wf_count wf_divide(wf_count n, wf_divisor d) {
#if WF_WIDE_COUNTS
  return n / d.length;
#else
  return wf_divide_small(n, d);
#endif
}

WF_FN wf_place wf_nowhere(void) {
  wf_place place = {{0}};
  return place;
}

WF_FN wf_place wf_advance(wf_place place, wf_place stride, wf_count steps) {
  WF_UNROLL
  for (int slot = 0; slot < WF_SLOTS; slot++) place.at[slot] += stride.at[slot] * (wf_i64)steps;
  return place;
}

// Moves to the n-th position of the axes from `first` to before `end`.
WF_FN wf_place wf_locate(WF_CONTEXT, wf_place place, int first, int end, wf_count n) {
  WF_UNROLL
  for (int axis = 0; axis < WF_SEGMENTS; axis++) {
    if (axis < first || axis >= end) continue;
    wf_count above = axis + 1 < end ? wf_divide(n, c->axes.at[axis].size) : 0;
    wf_count position = n - above * (wf_count)c->axes.at[axis].size.length;
    place = wf_advance(place, c->axes.at[axis].stride, position);
    n = above;
  }
  return place;
}

WF_FN wf_place wf_locate_slice(WF_CONTEXT, wf_count slice) {
  return wf_locate(c, c->a.base, WF_KEPT, WF_REDUCED, slice);
}

// A line runs along the first reduced axis.
WF_FN wf_place wf_locate_line(WF_CONTEXT, wf_place slice, wf_count line) {
  return wf_locate(c, slice, WF_REDUCED + 1, WF_SEGMENTS, line);
}

// How a block's threads are shared out among slices.
typedef struct {
  wf_u32 seat,
      lane; // this thread's slice among the block's, and its place among that slice's threads
  wf_u32 width_shift, lane_shift;
  bool lanes_first; // whether neighbouring threads have the same slice
} wf_seating;

WF_FN wf_seating wf_seating_of(WF_CONTEXT, wf_u32 width_shift, wf_u32 lane_shift,
                               bool lanes_first) {
  wf_u32 id = c->g.thread_id;
  wf_seating seating = {lanes_first ? id >> lane_shift : id & ((1u << width_shift) - 1),
                        lanes_first ? id & ((1u << lane_shift) - 1) : id >> width_shift,
                        width_shift, lane_shift, lanes_first};
  return seating;
}

// A thread's share of a work item.
typedef struct {
  wf_count part, group; // which part of the slices, and which group of them
  wf_seating seating;
} wf_share;

// A pass that reads the input a second time goes backwards, to meet first what is still in cache.
WF_FN wf_share wf_share_of(WF_CONTEXT, wf_count item) {
  if (WF_BACKWARDS) item = (wf_count)c->a.layout.items - 1 - item;
  wf_count outer = WF_SPLIT ? wf_divide(item, c->a.layout.inner_items) : 0;
  wf_count inner = item - outer * (wf_count)c->a.layout.inner_items.length;
  wf_share share = {WF_PARTS_FIRST ? inner : outer, WF_PARTS_FIRST ? outer : inner,
                    wf_seating_of(c, WF_WIDTH_SHIFT, WF_LANE_SHIFT, WF_LANES_FIRST)};
  return share;
}

// The first unit of a part's turn.
WF_FN wf_count wf_turn_start(WF_CONTEXT, wf_count part, wf_u32 turn) {
  return part * (wf_count)c->a.layout.part_units + turn * (wf_count)c->a.layout.turn_units;
}
