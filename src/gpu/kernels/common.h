// What every skeleton builds on. It follows gpu/kernels/context.h and the folds.
#include "gpu/kernels/join.h"
#include "gpu/kernels/addressing.h"
#include "gpu/kernels/pack.h"
#ifdef WF_SLOT_X
#include "gpu/kernels/load.h"
#endif
#if WF_MAPS
#include "gpu/kernels/map.h"
#endif
#include "gpu/kernels/slice.h"
#include "gpu/kernels/block_reduce.h"

#ifdef WF_SLOT_SUMS
#define WF_SCRATCH_WORDS                                             \
  (WF_MERGE_NEIGHBOUR_SCRATCH_WORDS(WF_THREADS, sizeof(wf_joined)) + \
   WF_MERGE_SCRATCH_WORDS(WF_THREADS, WF_T_BYTES(WF_SUMS_T)))
#else
#define WF_SCRATCH_WORDS                                                                \
  (WF_SLICE_MAJOR || (WF_COLUMNS > 1 && !WF_SEGMENTED) || (WF_TILE_BYTES && !WF_STAGED) \
       ? WF_MERGE_NEIGHBOUR_SCRATCH_WORDS(WF_THREADS, sizeof(wf_joined))                \
       : WF_MERGE_SCRATCH_WORDS(WF_THREADS, sizeof(wf_joined)))
#endif
#define WF_EXCHANGE_WORDS (WF_EXCHANGE_SLOTS * (WF_CLUSTERED ? WF_WORDS(sizeof(wf_joined)) : 1))
