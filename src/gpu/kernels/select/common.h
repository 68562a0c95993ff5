// What the skeletons that select build on. It follows gpu/kernels/context.h.
//
// Each element has a key, an unsigned integer of which the greater is the better. With its position
// that makes an entry. No two entries of a slice are equal, so what is selected never depends on
// the order in which threads come upon it.
#include "ops/select/quantile.h"
#include "ops/select/sampling.h"

// A lone thread waits for no other, and its loops are as long as a whole block's work.
#if WF_THREADS == 1
#define wf_barrier(g) ((void)(g))
#define wf_device_barrier(g) ((void)(g))
#undef WF_UNROLL
#define WF_UNROLL
#endif

typedef wf_selection_params wf_joined_params;

#include "gpu/kernels/addressing.h"
#include "gpu/kernels/pack.h"
#include "gpu/kernels/load.h"
#include "gpu/kernels/select/keys.h"
#include "gpu/kernels/select/slice.h"

#define WF_LARGEST_MERGE 24 // bytes
#define WF_SCRATCH_WORDS                                                           \
  (WF_SLICE_MAJOR ? WF_MERGE_NEIGHBOUR_SCRATCH_WORDS(WF_THREADS, WF_LARGEST_MERGE) \
                  : WF_MERGE_SCRATCH_WORDS(WF_THREADS, sizeof(wf_u64)))

#define WF_MERGE_NAME(name) wf_best_##name
#define WF_MERGE_TYPE wf_key
#define WF_MERGE(a, b, context) wf_greater_key(a, b)
#define WF_MERGE_WARP(g, x, context) WF_KEY_MATH(warp_max)(g, x)
#define WF_MERGE_IDENTITY(context) 0
#define WF_MERGE_SYMMETRIC
#include "warpfold/merge.h"
