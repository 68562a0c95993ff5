// Which of the CPU's own loops the kept operations can reach. Each macro also works in #if.
#ifndef WF_CPU_KEPT_H
#define WF_CPU_KEPT_H

#include "ops/table/kept.h"

// On x86-64, WF_MAX_ISA may stop at 0 for the baseline, or at 1 for AVX2.
#if !defined(__x86_64__)
#undef WF_MAX_ISA
#define WF_MAX_ISA 0
#elif !defined(WF_MAX_ISA)
#define WF_MAX_ISA 2
#endif
#define WF_CPU_HAS_AVX2 (WF_MAX_ISA >= 1)
#define WF_CPU_HAS_AVX512 (WF_MAX_ISA >= 2)

#define WF_CPU_KEEPS_LINES (WF_KEEPS(scan) | WF_KEEPS(group))

// Microkernels. Without one, a fold's kernel gives the same result more slowly.
#define WF_CPU_KEEPS_SQUARES (WF_KEEPS_MOMENTS | WF_KEEPS(sum_squares) | WF_KEEPS(norm))
#define WF_CPU_KEEPS_SUMS (WF_KEEPS(sum) | WF_KEEPS(prod) | WF_KEEPS(mean) | WF_CPU_KEEPS_SQUARES)
#define WF_CPU_KEEPS_ARGS (WF_KEEPS(argmin) | WF_KEEPS(argmax))
#define WF_CPU_KEEPS_EXTREMA                                                                 \
  (WF_KEEPS(min) | WF_KEEPS(max) | WF_KEEPS(absmin) | WF_KEEPS(absmax) | WF_CPU_KEEPS_ARGS | \
   WF_KEEPS(any) | WF_KEEPS(all) | WF_KEEPS(norm) | WF_KEEPS_T(WF_T_BOOL))
// Those for masks, short segments, NaNs and the like, which a build of chosen operations does
// without.
#ifdef WF_ONLY_OPS
#define WF_CPU_KEEPS_EXTRA_LOOPS 0
#else
#define WF_CPU_KEEPS_EXTRA_LOOPS 1
#endif
#define WF_CPU_KEEPS_BITS (WF_KEEPS_INTEGERS | WF_KEEPS(count_nonzero))
#define WF_CPU_KEEPS_RMS_BACKWARD (WF_KEEPS(rms_norm_backward) | WF_KEEPS(normalize_backward))
#define WF_CPU_KEEPS_NORMS                                                                       \
  (WF_KEEPS(rms_norm) | WF_KEEPS(normalize) | WF_CPU_KEEPS_RMS_BACKWARD | WF_KEEPS(layer_norm) | \
   WF_KEEPS(layer_norm_backward) | WF_KEEPS(norm_backward) | WF_KEEPS_SPREAD_BACKWARD)
#define WF_CPU_KEEPS_GRADIENTS                                                            \
  (WF_KEEPS(softmax_backward) | WF_KEEPS(log_softmax_backward) | WF_KEEPS(min_backward) | \
   WF_KEEPS(max_backward) | WF_KEEPS(absmin_backward) | WF_KEEPS(absmax_backward) |       \
   WF_KEEPS(norm_backward))

// Exact kernels.
#define WF_CPU_KEEPS_EXACT_SUMS (WF_KEEPS_EXACT & WF_CPU_KEEPS_SUMS)
#define WF_CPU_KEEPS_EXACT_LARGEST (WF_KEEPS_EXACT & WF_KEEPS(norm))
#define WF_CPU_KEEPS_EXACT_NORMS (WF_KEEPS_EXACT & WF_CPU_KEEPS_NORMS & WF_KEEPS_F32)
#define WF_CPU_KEEPS_EXACT_SOFTMAXES (WF_KEEPS_EXACT & WF_KEEPS_SOFTMAXES)

// Keys of 64 bits.
#define WF_CPU_KEEPS_WIDE_SELECTION (WF_KEEPS_SELECTION & WF_KEEPS_F64)

#endif
