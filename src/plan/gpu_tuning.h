// The GPU planner's tuning: plain data, never searched at run time, since that would change bits.
#ifndef WF_PLAN_GPU_TUNING_H
#define WF_PLAN_GPU_TUNING_H

#include <warpfold.h>

#include "plan/gpu_traits.h"

// X(name, default). Sizes are bytes, and counts of blocks are for each processor.
#define WF_GPU_TUNABLES(X)                                                                        \
  X(threads, 256)                                                                                 \
  X(processor_shared_bytes, 224 << 10)                                                            \
  X(long_wave, 100000)                                                                            \
                                                                                                  \
  X(self_merged, 1)                                                                               \
  X(column_registers, 128) X(wave_blocks, 0)                                                      \
      X(full_blocks, 24)        /* a large problem is split until it has this many */             \
      X(small_bytes, 128 << 10) /* for each processor: below it latency counts, not bandwidth */  \
      X(peeled_line, 1024)   /* shorter lines that are off 16-byte boundaries go through tiles */ \
      X(scattered_line, 256) /* and so do shorter aligned ones, when a slice has several */       \
      X(column_line, 64)     /* and narrower columns */                                           \
      X(column_access, 8)    /* and columns that allow only narrower loads */                     \
      X(tile_bytes, 16 << 10) X(tile_threads, 128)                                                \
          X(streams, 1) /* bit 0: inputs, and bit 1: outputs, bypass the caches */                \
      X(overlaps, 1) X(releases, 1) X(                                                            \
          run_elements,                                                                           \
          16) /* The rest force a choice that is otherwise derived, for experiments and tests. */ \
      X(skeleton, 0) X(lanes, 0) X(unroll, 0) X(columns, 0) X(parts, 0) X(cluster, 0)             \
          X(registers, 0) X(two_reads, 0)

#define WF_GPU_TUNABLE_FIELD(name, value) int name;
typedef struct wf_gpu_tuning {
  WF_GPU_TUNABLES(WF_GPU_TUNABLE_FIELD)
} wf_gpu_tuning;

// The defaults, changed by `settings`: NULL, or name=number pairs with commas between. A name may
// also be one of the traits, which can be lowered to take the paths of a lesser device.
wf_status wf_gpu_tune(const char *settings, wf_gpu_traits *traits, wf_gpu_tuning *tuning);

#endif
