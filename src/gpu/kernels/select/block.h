// One block's selection from one slice, in sweeps: each reads the slice, or its chunks' maxima, or
// the chunks on a list, mostly from the cache.
//
// Shared memory holds any summaries, then the entries that were gathered, or in their place a
// histogram, then the list, then what one thread has to tell the others.
#include "gpu/kernels/select/window.h"
#include "gpu/kernels/select/sort.h"
#if WF_LEVELS
#include "gpu/kernels/select/chunks.h"
#endif

typedef struct {
  wf_window window;
  wf_entry entry;
  wf_u64 total;
  wf_u32 gathered;
} wf_notes;

#define WF_ENTRIES ((WF_SHARED wf_entry *)(c->tile + WF_ENTRIES_AT))
#define WF_HISTOGRAM ((WF_SHARED wf_u32 *)(c->tile + WF_ENTRIES_AT))
#define WF_LIST ((WF_SHARED wf_position *)(c->tile + WF_LIST_AT))
#define WF_NOTES ((WF_SHARED wf_notes *)(c->tile + WF_TILE_BYTES - WF_NOTES_BYTES))
typedef char wf_notes_fit[sizeof(wf_notes) <= WF_NOTES_BYTES ? 1 : -1];

// What a sweep reads: the nodes of a level, where 0 stands for the elements. If `listed`, only the
// children of the nodes on the list.
typedef struct {
  wf_offsets slice;
  wf_u32 level;
  bool listed;
  wf_position first, end; // in vectors
} wf_source;

WF_FN wf_position wf_nodes_of(wf_context_ptr c, wf_u32 level) {
  return (wf_position)WF_BY_LEVEL(nodes, level);
}

// Of the vectors that are one node's children.
WF_FN wf_u32 wf_children_shift(wf_context_ptr c, wf_u32 level) {
  return WF_BY_LEVEL(node_shift, level) - (31 - wf_leading_zeros_u32(WF_VECTOR));
}

WF_FN wf_source wf_whole_level(wf_context_ptr c, wf_offsets slice, wf_u32 level) {
  wf_source source = {slice, level, false, 0, (wf_nodes_of(c, level) + WF_VECTOR - 1) / WF_VECTOR};
  return source;
}

WF_FN wf_position wf_first_of_vector(wf_context_ptr c, wf_source source, wf_position vector) {
  if (vector >= source.end) return wf_nodes_of(c, source.level);
  if (!WF_LEVELS || !source.listed) return vector * WF_VECTOR;
  wf_u32 shift = wf_children_shift(c, source.level + 1);
  return ((WF_LIST[vector >> shift] << shift) + (vector & ((1u << shift) - 1))) * WF_VECTOR;
}

// ---- Sweeps ----

typedef struct {
  wf_position count;
  wf_key least, best;
} wf_range;

WF_FN wf_range wf_join_ranges(wf_range a, wf_range b) {
  wf_range both = {a.count + b.count, wf_lesser_key(a.least, b.least),
                   wf_greater_key(a.best, b.best)};
  return both;
}

WF_FN wf_range wf_no_range(void) {
  wf_range none = {0, ~(wf_key)0, 0};
  return none;
}

WF_FN wf_range wf_range_of_warp(wf_group g, wf_range r) {
  r.count = WF_WIDE_POSITIONS ? (wf_position)wf_warp_sum_u64(g, r.count)
                              : wf_warp_sum_u32(g, (wf_u32)r.count);
  r.least = WF_KEY_MATH(warp_min)(g, r.least);
  r.best = WF_KEY_MATH(warp_max)(g, r.best);
  return r;
}

#define WF_MERGE_NAME(name) wf_ranges_##name
#define WF_MERGE_TYPE wf_range
#define WF_MERGE(a, b, context) wf_join_ranges(a, b)
#define WF_MERGE_WARP(g, x, context) wf_range_of_warp(g, x)
#define WF_MERGE_IDENTITY(context) wf_no_range()
#define WF_MERGE_SYMMETRIC
#include "warpfold/merge.h"

// What a sweep does with the keys. The kind is a constant wherever it is used.
typedef enum { WF_MEASURE, WF_COUNT_BINS, WF_WEIGH_BINS, WF_GATHER } wf_sweep_kind;

typedef struct {
  wf_window window;
  wf_entry bound; // WF_GATHER takes the entries from this one up to the key `most`
  wf_key most;
  wf_range range; // of all, or in WF_GATHER of those below the bound
#if WF_SELECTS_SAMPLE
  wf_candidates among; // WF_WEIGH_BINS weighs these
#endif
} wf_sweep_state;

// Each skeleton says where a gathered entry goes.
WF_FN void wf_keep_entry(wf_context_ptr c, wf_offsets slice, wf_entry entry);

WF_FN void wf_visit(wf_context_ptr c, wf_offsets slice, wf_sweep_kind kind,
                    WF_PRIVATE wf_sweep_state *s, wf_keys keys, wf_position first) {
  if (kind == WF_COUNT_BINS) wf_tally_keys(WF_HISTOGRAM, s->window, keys, first, 0);
#if WF_SELECTS_SAMPLE && WF_WIDE_TALLIES
  if (kind == WF_WEIGH_BINS) {
    wf_tally weights[WF_VECTOR];
    WF_UNROLL
    for (wf_u32 i = 0; i < WF_VECTOR; i++) {
      weights[i] = wf_weight_of(wf_power_under(s->among, wf_value_of(keys.at[i]), s->among.peak)) >>
                   wf_dropped_weight_bits(WF_LENGTH);
      if (wf_is_better(s->among.bound, wf_entry_of(keys.at[i], wf_tie_of(first + i))))
        keys.valid &= ~(1u << i);
    }
    wf_tally_keys(WF_HISTOGRAM, s->window, keys, first, weights);
  }
#endif
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++) {
    wf_entry entry = wf_entry_of(keys.at[i], wf_tie_of(first + i));
    bool is_below = wf_is_better(s->bound, entry);
    if (!wf_is_valid(keys.valid, i)) continue;
    wf_range own = {1, entry.key, entry.key};
    if (kind == WF_MEASURE || (kind == WF_GATHER && is_below))
      s->range = wf_join_ranges(s->range, own);
    if (kind == WF_GATHER && !is_below && entry.key <= s->most) wf_keep_entry(c, slice, entry);
  }
}

#if WF_LEVELS
// A level is padded to whole vectors.
WF_FN wf_keys wf_load_maxima(wf_context_ptr c, wf_source source, wf_position first) {
  const WF_SUMMARY_SPACE wf_key *maxima = wf_maxima_of(c, source.slice, source.level) + first;
  wf_position nodes = wf_nodes_of(c, source.level);
  wf_keys keys = WF_ZEROS;
  if (first >= nodes) return keys;
  if (WF_VECTOR == 1) keys.at[0] = *maxima;
  WF_UNROLL
  for (wf_u32 part = 0; part < WF_VECTOR * sizeof(wf_key) / 16; part++) {
    wf_bytes16 bytes = WF_LOAD_SUMMARIES((const WF_SUMMARY_SPACE wf_u8 *)maxima + 16 * part);
    WF_UNROLL
    for (wf_u32 i = 0; i < 16 / sizeof(wf_key); i++)
      keys.at[(part * 16 / sizeof(wf_key) + i) % WF_VECTOR] =
          sizeof(wf_key) == 8
              ? (wf_key)wf_join_words(bytes.word[2 * i % 4], bytes.word[(2 * i + 1) % 4])
              : bytes.word[i];
  }
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_VECTOR; i++)
    if (first + i < nodes && (!WF_LEAVES_OUT || keys.at[i] != 0)) keys.valid |= 1u << i;
  return keys;
}
#endif

// With summaries a sweep is short, and one vector at a time makes less code to fetch.
#define WF_SWEPT_MAXIMA (WF_LEVELS > 1 && WF_VECTOR <= 4 ? 4 : 1)
#define WF_SWEPT (WF_LEVELS && WF_THREADS < 128 ? 1 : WF_UNROLLED < 4 ? WF_UNROLLED : 4)

WF_FN void wf_sweep(wf_context_ptr c, wf_source source, wf_sweep_kind kind,
                    WF_PRIVATE wf_sweep_state *s) {
  wf_position vector = source.first + c->g.thread_id;
#if WF_LEVELS
  if (source.level > 0) {
    WF_NO_UNROLL
    for (; vector < source.end; vector += WF_SWEPT_MAXIMA * WF_THREADS) {
      wf_position first[WF_SWEPT_MAXIMA];
      wf_keys keys[WF_SWEPT_MAXIMA];
      WF_UNROLL
      for (wf_u32 u = 0; u < WF_SWEPT_MAXIMA; u++) {
        first[u] = wf_first_of_vector(c, source, vector + u * WF_THREADS);
        keys[u] = wf_load_maxima(c, source, first[u]);
      }
      WF_UNROLL
      for (wf_u32 u = 0; u < WF_SWEPT_MAXIMA; u++)
        wf_visit(c, source.slice, kind, s, keys[u], first[u]);
    }
    return;
  }
#endif
  WF_NO_UNROLL
  for (; vector < source.end; vector += WF_SWEPT * WF_THREADS) {
    wf_position first[WF_SWEPT];
    wf_loaded loaded[WF_SWEPT];
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_SWEPT; u++) {
      first[u] = wf_first_of_vector(c, source, vector + u * WF_THREADS);
      loaded[u] = wf_load_vector(c, source.slice, first[u]);
    }
    WF_UNROLL
    for (wf_u32 u = 0; u < WF_SWEPT; u++)
      if (first[u] < WF_LENGTH)
        wf_visit(c, source.slice, kind, s,
                 wf_keys_of(wf_values_of(c, source.slice, first[u], loaded[u])), first[u]);
  }
}

WF_FN wf_sweep_state wf_start_sweep(void) {
  wf_sweep_state s = WF_ZEROS;
  s.most = ~(wf_key)0;
  s.range = wf_no_range();
  return s;
}

WF_FN wf_range wf_measure(wf_context_ptr c, wf_source source) {
  wf_sweep_state s = wf_start_sweep();
  wf_sweep(c, source, WF_MEASURE, &s);
  return wf_ranges_across(c->g, s.range, WF_THREADS, 1);
}

// Of the entries in the window of `s`.
WF_FN wf_histogram wf_take_histogram(wf_context_ptr c, wf_source source, wf_sweep_kind kind,
                                     wf_sweep_state s) {
  wf_clear_bins(c, WF_HISTOGRAM, 1);
  wf_sweep(c, source, kind, &s);
  wf_barrier(c->g);
  wf_histogram h;
  WF_UNROLL
  for (wf_u32 i = 0; i < WF_THREAD_BINS; i++) {
    WF_SHARED wf_u32 *words = WF_HISTOGRAM + WF_TALLY_WORDS * wf_own_bin(c, i);
    h.at[i] =
        WF_WIDE_TALLIES ? (wf_tally)wf_join_words(words[0], words[WF_TALLY_WORDS - 1]) : words[0];
  }
  wf_scan_histogram(c, &h);
  return h;
}

// The tally of the window and of all above it must reach `wanted`.
WF_FN wf_window wf_narrowed(wf_context_ptr c, const WF_PRIVATE wf_histogram *h, wf_window w,
                            wf_tally wanted) {
  if (wf_narrow_to_bin(c, h, wanted, &w)) WF_NOTES->window = w;
  wf_barrier(c->g);
  return WF_NOTES->window;
}

WF_FN wf_window wf_narrow(wf_context_ptr c, wf_source source, wf_window w, wf_tally wanted) {
  wf_sweep_state s = wf_start_sweep();
  s.window = w;
  wf_histogram h = wf_take_histogram(c, source, WF_COUNT_BINS, s);
  return wf_narrowed(c, &h, w, wanted);
}

// A bound that from `wanted` to `most` entries reach, if there are so many. They all reach `known`.
WF_FN wf_entry wf_find_bound(wf_context_ptr c, wf_source source, wf_entry known, wf_tally wanted,
                             wf_tally most) {
  wf_range range = wf_measure(c, source);
  if (range.count <= most) return known;
  wf_window w = wf_window_of(wf_greater_key(range.least, known.key), range.best,
                             wf_nodes_of(c, source.level), range.count);
  while (w.above + w.inside > most) w = wf_narrow(c, source, w, wanted);
  return wf_least_of_window(w);
}

// Returns how many entries it kept, or would have with room for all.
WF_FN wf_u32 wf_gather(wf_context_ptr c, wf_source source, WF_PRIVATE wf_sweep_state *s) {
  wf_barrier(c->g);
  if (c->g.thread_id == 0) WF_NOTES->gathered = 0;
  wf_barrier(c->g);
  wf_sweep(c, source, WF_GATHER, s);
  wf_barrier(c->g);
  return WF_NOTES->gathered;
}

WF_FN wf_u32 wf_gather_from(wf_context_ptr c, wf_source source, wf_entry bound) {
  wf_sweep_state s = wf_start_sweep();
  s.bound = bound;
  return wf_gather(c, source, &s);
}
