// All that the planner and the kernels know of a GPU: capabilities and sizes, never a vendor.
#ifndef WF_GPU_PLAN_TRAITS_H
#define WF_GPU_PLAN_TRAITS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct wf_gpu_traits {
  int processors;         // multiprocessors or compute units
  int resident_threads;   // on one processor, at most
  int max_threads;        // in a block
  int shared_bytes;       // of shared memory that a kernel may declare
  int warp_size;          // 1 without sub-groups
  int max_cluster;        // blocks in a cluster; 1 without clusters
  int max_argument_bytes; // of a kernel's argument struct, its buffers aside
  int64_t max_blocks;     // in a launch
  int64_t private_bytes;  // of all a block's threads, where the driver cannot enforce it; else 0
  bool warps_in_lockstep; // the whole block must reach each shuffle
  bool threads_in_turn;   // one CPU core runs all of a block
  bool has_f64;
  bool has_redux;
  bool has_async_copy;
  bool has_dependent_launch;
  bool flushes_subnormals; // in f32 arithmetic
  bool may_truncate;       // its API does not promise that f32 arithmetic rounds to nearest
} wf_gpu_traits;

#endif
