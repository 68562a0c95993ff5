// Kernels that each make one call, for instructions.py to count what is generated.
#include "../../include/warpfold/primitives.h"

#include "kernel_maps.h"
#include "protocol.h"

#define KERNEL(label, name, Input, Result, call)                                          \
  extern "C" __global__ void label##_##name(const Input *in, Result *out, wf_u32 valid) { \
    WF_SHARED_ARRAY(wf_u32, scratch, WF_BLOCK_SCRATCH_WORDS(256, sizeof(Input)));         \
    wf_group g = WF_GROUP(scratch);                                                       \
    Input x = in[g.thread_id];                                                            \
    out[g.thread_id] = call;                                                              \
  }

#define EVERY_CASE(name, Input, Result)                   \
  KERNEL(warp, name, Input, Result, wf_warp_##name(g, x)) \
  KERNEL(block, name, Input, Result, wf_block_##name(g, x, 256))
CASES_WITHOUT_F64(EVERY_CASE)
CASES_WITH_F64(EVERY_CASE)

#define SOME_CASES(name, T)                                     \
  KERNEL(valid, name, T, T, wf_lanes_##name(g, x, 32, valid))   \
  KERNEL(width8, name, T, T, wf_lanes_##name(g, x, 8, valid))   \
  KERNEL(width3, name, T, T, wf_lanes_first_##name(g, x, 3, 3)) \
  KERNEL(width1, name, T, T, wf_lanes_##name(g, x, 1, 1))       \
  KERNEL(segments, name, T, T, wf_head_segments_##name(g, x, g.thread_id % valid == 0))
SOME_CASES(sum_u64, wf_u64)
SOME_CASES(max_f32, wf_f32)
SOME_CASES(compose_u32x5, map5)
SOME_CASES(any, bool)
