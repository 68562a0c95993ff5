// What the planners of top_k, the quantiles and sample share. Their kernels are in
// gpu/kernels/select/.
#ifndef WF_GPU_PLAN_SELECTION_H
#define WF_GPU_PLAN_SELECTION_H

#include "gpu/plan/planner.h"

#define WF_SEARCH_DIGIT_BITS 11

// Adds a pass of a skeleton, with `slice_threads` of a block's `threads` for each part of a slice.
wf_gpu_pass *wf_add_selection_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                   wf_skeleton skeleton, int threads, int slice_threads,
                                   int64_t parts);
// Lays out a block's shared memory as select/block.h does, with room for `capacity` entries.
void wf_lay_out_block(wf_gpu_pass *pass, int64_t capacity);
// The most entries of `bytes` that shared memory holds: a power of two.
int64_t wf_most_entries(const wf_gpu_planner *planner, int64_t bytes);
// The threads of a block that sweeps over `elements` of each of `blocks` slices.
int wf_sweeping_threads(const wf_gpu_planner *planner, int64_t blocks, int64_t elements);

// Whether many blocks should share the radix selection of each slice's `searches`.
bool wf_shares_search(const wf_gpu_planner *planner, const wf_gpu_pass *job, int64_t searches);
// Adds the passes of select/search.h, and gives the job their workspace.
void wf_add_search(const wf_gpu_planner *planner, wf_gpu_pass *job, int64_t searches);
// Adds all the passes of a top_k whose entries need not fit shared memory.
void wf_add_large_top_k(const wf_gpu_planner *planner, wf_gpu_pass *job);

static inline int64_t wf_key_bytes(const wf_gpu_pass *pass) {
  return wf_x_bytes(pass) == 8 ? 8 : 4;
}
static inline int64_t wf_index_bytes(const wf_gpu_pass *pass) {
  return pass->variant.select.wide_positions ? 8 : 4;
}
static inline int64_t wf_entry_bytes(const wf_gpu_pass *pass) {
  return 2 * wf_max(wf_key_bytes(pass), wf_index_bytes(pass));
}

#endif
