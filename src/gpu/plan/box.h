// The shapes that a tile may have, and the search for the one that a block gets through soonest.
#ifndef WF_GPU_PLAN_BOX_H
#define WF_GPU_PLAN_BOX_H

#include "gpu/plan/planner.h"

// A stretch of memory: the innermost axes whole, and perhaps a piece of the next.
typedef struct {
  int kept_rank, reduced_rank;
  int64_t reduced_length[WF_MAX_AXES]; // in the stretch
  int64_t bytes, slices, whole_slices;
  int64_t slice_grain; // `slices` may be any multiple of this, each adding `grain_bytes`
  int64_t grain_bytes;
  bool dense;
} wf_stretch;

// How many threads share the slices, the lines or the positions, and how far apart their ids lie.
typedef struct {
  int64_t count, stride;
} wf_thread_axis;

typedef struct {
  wf_stretch stretch;
  bool pieces;    // the run axis lies outside the stretch, which is repeated along it
  bool whole;     // the box holds whole slices
  bool clustered; // or else the boxes of one cluster do, between them
  int run_axis;
  int64_t positions, pitch;  // on the run axis
  int64_t lines, line_pitch; // of the other reduced axes, and of the first of them
  wf_thread_axis by_slice, by_line, by_position;
  bool slice_major;
  int64_t run_length;
  double cost; // an estimate of time over that of a plain read
} wf_box;

// Whether a slice's threads merge after every tile, and so must be a power of two.
static inline bool wf_reduces_each_tile(const wf_gpu_pass *pass, const wf_box *box) {
  return (box->whole || box->clustered) && !wf_maps_stored(pass);
}

// The best box of at most `capacity` bytes. Its cost is infinite if the layout allows none.
wf_box wf_find_box(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t capacity,
                   int threads);
// Chooses the thread map and the run length for a box, which may shrink, and sets its cost.
void wf_map_threads_to_box(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t capacity,
                           int threads, wf_box *box);

#endif
