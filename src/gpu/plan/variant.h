// The choices that change a kernel's code. Each becomes the kernels' macro of the same name; all
// else about a pass is a launch argument, so that one kernel serves many shapes.
#ifndef WF_GPU_PLAN_VARIANT_H
#define WF_GPU_PLAN_VARIANT_H

#include <stdbool.h>

typedef enum wf_skeleton {
  WF_SKELETON_ROWS = 1,
  WF_SKELETON_COLUMNS,
  WF_SKELETON_TILES,
  WF_SKELETON_GENERAL, // columns, one to a thread
  WF_SKELETON_MERGE,
  WF_SKELETON_SEGMENT_SEARCH,
  WF_SKELETON_SEGMENTS,
  WF_SKELETON_SEGMENT_JOIN,
  WF_SKELETON_SCAN,
  // Those of keys/.
  WF_SKELETON_TABLES,
  WF_SKELETON_COUNT_KEYS,
  WF_SKELETON_SCATTER_KEYS,
  // Those of select/.
  WF_SKELETON_SELECT_BY_THREAD,
  WF_SKELETON_SELECT_BY_WARP,
  WF_SKELETON_SUMMARISE,
  WF_SKELETON_TOP_K,
  WF_SKELETON_QUANTILE,
  WF_SKELETON_SAMPLE,
  WF_SKELETON_COUNT,
  WF_SKELETON_NARROW,
  WF_SKELETON_COLLECT,
  WF_SKELETON_SORT_RUNS,
  WF_SKELETON_MERGE_RUNS,
} wf_skeleton;

typedef enum wf_pass_output {
  WF_OUTPUT_RESULTS,  // of each slice
  WF_OUTPUT_STATES,   // of each slice, or of each part of it
  WF_OUTPUT_MAPPED,   // a result for each element
  WF_OUTPUT_CROSSING, // the states of the segments that cross chunks, and nothing else
} wf_pass_output;

// What a pass computes, whatever its skeleton.
typedef struct wf_gpu_job {
  wf_pass_output output;
  bool skips_nan;
  bool merges_stored; // reads several stored states for each slice
  bool is_fallback;   // takes only the slices that a quick fold flagged
  bool backwards;     // a second read, which starts with what is still in the cache
  bool streams_input; // its loads do not keep the input in the cache
} wf_gpu_job;

// How threads and blocks share the work.
typedef struct wf_gpu_grid {
  int threads, min_blocks; // the launch bounds
  bool slice_major;        // neighbouring threads have the same slice
  bool fixed_map;          // the threads for each slice are a constant, and not an argument
  bool split;              // a slice has several parts
  bool parts_first;        // neighbouring blocks have parts of the same slices
  bool clustered;          // the parts merge in a thread block cluster
  bool loops;              // a block takes several work items
  bool wide_counts;        // some count needs 64 bits
} wf_gpu_grid;

// A thread's inner loop.
typedef struct wf_gpu_loop {
  int vector;      // elements in a load
  int unrolled;    // loads in flight
  int run_length;  // elements that a fold sees at once
  int cascade;     // iterations after which a fresh state starts, to bound rounding; 0 for never
  int ragged;      // WF_RAGGED_*
  bool prefetches; // by wf_layout.lead
} wf_gpu_loop;

typedef struct wf_gpu_shared_memory {
  int tile_bytes, exchange_slots;
} wf_gpu_shared_memory;

// `resident`: a slice takes one iteration, and stays in registers until it is mapped.
typedef struct wf_rows_variant {
  bool resident;
  bool peeled;   // lines may start or end off a 16-byte boundary
  int sum_kinds; // of wf_problem.sums, which take row_sums.h
} wf_rows_variant;

typedef struct wf_columns_variant {
  bool resident;
  int count; // of a thread's columns
} wf_columns_variant;

typedef struct wf_tiles_variant {
  bool pieces;      // a tile is several stretches of memory
  bool walks_tiles; // a slice spans several tiles
  bool dense_lines; // a line's elements are neighbours
  bool full_strips; // a thread may have more of a line than one strip
  bool simple_map;  // threads map to slices as in the other skeletons, by powers of two
  int write_back;   // WF_WRITE_BACK_*
} wf_tiles_variant;

typedef struct wf_segments_variant {
  bool staged;    // a chunk is copied to shared memory
  bool are_short; // on average, so that each gets one thread at first
  int columns;    // of a thread
} wf_segments_variant;

typedef struct wf_scan_variant {
  bool exclusive, reverse;
  bool resident; // one iteration
  int columns;
} wf_scan_variant;

typedef struct wf_keys_variant {
  int peers;       // threads that share a table or a row of counts
  int digit_bits;  // of a key, that choose a bin or a slot
  int copies;      // of each slot in a table
  int sector_keys; // that a scatter writes whole
} wf_keys_variant;

typedef struct wf_select_variant {
  int key_bits;
  bool wide_positions, wide_tallies; // they need 64 bits
  bool transposed;                   // a block reads its warps' slices together
  bool sorts_all;                    // one sort serves all quantiles
  int levels;                        // of maxima
  int team, chunk_vectors;           // threads for a chunk, and the loads of each
  int digit_bits;                    // of a histogram
  int capacity;                      // entries in shared memory
  int entries_at, list_at;           // in bytes, within that
} wf_select_variant;

typedef struct wf_gpu_variant {
  wf_gpu_job job;
  wf_gpu_grid grid;
  wf_gpu_loop loop;
  wf_gpu_shared_memory shared;
  wf_skeleton skeleton;
  union { // by `skeleton`
    wf_rows_variant rows;
    wf_columns_variant columns; // also of the general skeleton
    wf_tiles_variant tiles;
    wf_segments_variant segments;
    wf_scan_variant scan;
    wf_keys_variant keys;
    wf_select_variant select;
  };
} wf_gpu_variant;

static inline bool wf_selects(const wf_gpu_variant *v) {
  return v->skeleton >= WF_SKELETON_SELECT_BY_THREAD && v->skeleton <= WF_SKELETON_MERGE_RUNS;
}
static inline bool wf_reads_keys(const wf_gpu_variant *v) {
  return v->skeleton >= WF_SKELETON_TABLES && v->skeleton <= WF_SKELETON_SCATTER_KEYS;
}
static inline bool wf_has_columns(const wf_gpu_variant *v) {
  return v->skeleton == WF_SKELETON_COLUMNS || v->skeleton == WF_SKELETON_GENERAL;
}
static inline int wf_thread_columns(const wf_gpu_variant *v) {
  return wf_has_columns(v)                     ? v->columns.count
         : v->skeleton == WF_SKELETON_SEGMENTS ? v->segments.columns
         : v->skeleton == WF_SKELETON_SCAN     ? v->scan.columns
                                               : 1;
}
static inline bool wf_is_peeled(const wf_gpu_variant *v) {
  return v->skeleton == WF_SKELETON_ROWS && v->rows.peeled;
}
static inline bool wf_is_resident(const wf_gpu_variant *v) {
  if (v->skeleton == WF_SKELETON_SCAN) return v->scan.resident;
  return v->skeleton == WF_SKELETON_ROWS ? v->rows.resident
                                         : wf_has_columns(v) && v->columns.resident;
}
// Whether the input goes through shared memory.
static inline bool wf_is_staged(const wf_gpu_variant *v) {
  return v->skeleton == WF_SKELETON_TILES ||
         (v->skeleton == WF_SKELETON_SEGMENTS && v->segments.staged);
}

#endif
