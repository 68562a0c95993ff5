// Warp and block reductions for CUDA, OpenCL C and Metal kernels, named wf_SCOPE_OPERATION_TYPE:
//
//   float total = wf_warp_sum_f32(g, x);
//   wf_indexed_f32 best = wf_block_first_argmax_f32(g, mine, 256);
//
// reduce.h lists the scopes, and makes the same set for a merge of your own. Each header below
// can be included alone, which compiles sooner.
#ifndef WARPFOLD_PRIMITIVES_H
#define WARPFOLD_PRIMITIVES_H

#include "primitives/integers.h"
#include "primitives/floats.h"
#include "primitives/pairs.h"
#include "primitives/logical.h"

#endif
