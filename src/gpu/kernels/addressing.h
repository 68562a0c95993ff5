// A kernel's arguments, and how a thread finds its work item, its slice and a line in memory.

// The host writes these in this order.
typedef struct {
  wf_layout layout;
#if WF_TILED
  wf_tiling tiling;
#elif defined(WF_PEERS)
  wf_sorting sorting;
#elif WF_SEGMENTED
  wf_segmenting segmenting;
#elif defined(WF_SELECT_VARIANT)
  wf_selecting selecting;
#endif
  wf_offsets base;
  wf_joined_params params;
#ifndef WF_BAKED_AXES
  wf_walk_axes axes;
#endif
} wf_kernel_arguments;

typedef struct {
  wf_kernel_arguments a;
  wf_walk_axes axes;
  WF_GLOBAL wf_u8 *buffer[WF_SLOTS];
  wf_group g;
  WF_SHARED wf_u8 *tile;      // a copy of some input, or states on their way to other threads
  WF_SHARED wf_u32 *exchange; // the states of a cluster's blocks, or a block's deferred segments
} wf_context;

typedef const WF_PRIVATE wf_context *wf_context_ptr;

#ifndef WF_THREADS_SHIFT
#define WF_THREADS_SHIFT c->a.layout.threads_shift
#define WF_SLICES_SHIFT c->a.layout.slices_shift
#endif
#define WF_SLICE_THREADS (1u << WF_THREADS_SHIFT)
#define WF_BLOCK_SLICES (1u << WF_SLICES_SHIFT)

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

WF_FN wf_offsets wf_zero_offsets(void) {
  wf_offsets offsets = {{0}};
  return offsets;
}

WF_FN wf_offsets wf_advance(wf_offsets offsets, wf_offsets stride, wf_count steps) {
  WF_UNROLL
  for (int slot = 0; slot < WF_SLOTS; slot++) offsets.at[slot] += stride.at[slot] * (wf_i64)steps;
  return offsets;
}

// Moves to the n-th position of the axes from `first` to before `end`.
WF_FN wf_offsets wf_locate(wf_context_ptr c, wf_offsets offsets, int first, int end, wf_count n) {
  WF_UNROLL
  for (int axis = 0; axis < WF_SEGMENTS; axis++) {
    if (axis < first || axis >= end) continue;
    wf_count above = axis + 1 < end ? wf_divide(n, c->axes.at[axis].size) : 0;
    wf_count position = n - above * (wf_count)c->axes.at[axis].size.length;
    offsets = wf_advance(offsets, c->axes.at[axis].stride, position);
    n = above;
  }
  return offsets;
}

WF_FN wf_offsets wf_locate_slice(wf_context_ptr c, wf_count slice) {
  return wf_locate(c, c->a.base, WF_KEPT, WF_REDUCED, slice);
}

// A line runs along the first reduced axis.
WF_FN wf_offsets wf_locate_line(wf_context_ptr c, wf_offsets slice, wf_count line) {
  return wf_locate(c, slice, WF_REDUCED + 1, WF_SEGMENTS, line);
}

// How a block's threads map to slices.
typedef struct {
  wf_u32 slice; // this thread's, among the block's
  wf_u32 tid;   // its number among that slice's threads
  wf_u32 slices_shift, threads_shift;
  bool slice_major; // whether neighbouring threads have the same slice
} wf_thread_map;

WF_FN wf_thread_map wf_thread_map_of(wf_context_ptr c, wf_u32 slices_shift, wf_u32 threads_shift,
                                     bool slice_major) {
  wf_u32 id = c->g.thread_id;
  wf_thread_map map = {slice_major ? id >> threads_shift : id & ((1u << slices_shift) - 1),
                       slice_major ? id & ((1u << threads_shift) - 1) : id >> slices_shift,
                       slices_shift, threads_shift, slice_major};
  return map;
}

// A thread's share of a work item.
typedef struct {
  wf_count part, group; // which part of the slices, and which group of them
  wf_thread_map map;
} wf_work_item;

// A pass that reads the input a second time goes backwards, to meet first what is still in cache.
WF_FN wf_work_item wf_work_item_of(wf_context_ptr c, wf_count item_id) {
  if (WF_BACKWARDS) item_id = (wf_count)c->a.layout.items - 1 - item_id;
  wf_count outer = WF_SPLIT ? wf_divide(item_id, c->a.layout.inner_items) : 0;
  wf_count inner = item_id - outer * (wf_count)c->a.layout.inner_items.length;
  wf_work_item item = {WF_PARTS_FIRST ? inner : outer, WF_PARTS_FIRST ? outer : inner,
                       wf_thread_map_of(c, WF_SLICES_SHIFT, WF_THREADS_SHIFT, WF_SLICE_MAJOR)};
  return item;
}

// The first unit of a part's iteration.
WF_FN wf_count wf_iteration_start(wf_context_ptr c, wf_count part, wf_u32 iteration) {
  return part * (wf_count)c->a.layout.part_units +
         iteration * (wf_count)c->a.layout.iteration_units;
}
