// What follows from the operations and types that a build keeps. Each macro also works in #if.
#ifndef WF_OPS_TABLE_KEPT_H
#define WF_OPS_TABLE_KEPT_H

#include "base/kept.h"
#include "fold/types.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a link of a chain
#define WF_BIT_IF_CHOSEN(t, type, name, long_name, kind, bytes, value, dlpack) \
  | WF_IS_SET(WF_WITH_##name) << type
#ifdef WF_ONLY_DTYPES
#define WF_KEPT_DTYPES (0 WF_TYPES(WF_BIT_IF_CHOSEN, ))
#else
#define WF_KEPT_DTYPES 0x7fffffff
#endif

#define WF_KEEPS_T(t) (WF_KEPT_DTYPES >> (t)&1)
#define WF_KEEPS_INTEGERS ((WF_KEPT_DTYPES & WF_T_SET((1 << WF_K_FLOAT) - 1)) != 0)
#define WF_KEEPS_F32 ((WF_KEPT_DTYPES & ~(1 << WF_T_F64 | 1 << WF_T_C128)) != 0)
#define WF_KEEPS_F64 (WF_KEEPS_T(WF_T_F64) | WF_KEEPS_T(WF_T_C128) | WF_KEEPS_INTEGERS)

// Whether a call on the kept types may accumulate in this one.
#ifdef WF_ONLY_DTYPES
#define WF_KEEPS_ACCUMULATOR(t)                                                       \
  ((t) == WF_T_F32    ? WF_KEEPS_F32                                                  \
   : (t) == WF_T_F64  ? WF_KEEPS_F64                                                  \
   : (t) == WF_T_C64  ? WF_KEEPS_T(WF_T_C64)                                          \
   : (t) == WF_T_C128 ? WF_KEEPS_T(WF_T_C128) | (WF_KEEPS_T(WF_T_C64) & WF_KEEPS_F64) \
                      : WF_KEEPS_INTEGERS)
#else
#define WF_KEEPS_ACCUMULATOR(t) 1
#endif

// For WF_VARIANTS: a set of variants that only this operation needs.
#define WF_FOR(op, variants) (WF_KEEPS(op) * (variants))

#define WF_KEEPS_SOFTMAXES (WF_KEEPS(logsumexp) | WF_KEEPS(softmax) | WF_KEEPS(log_softmax))
#define WF_KEEPS_CROSS_ENTROPY \
  (WF_KEEPS(cross_entropy) | WF_KEEPS(cross_entropy_backward) | WF_KEEPS(logsumexp_backward))
#define WF_KEEPS_ENTROPY (WF_KEEPS(entropy) | WF_KEEPS(entropy_backward))
#define WF_KEEPS_KL_DIV (WF_KEEPS(kl_div) | WF_KEEPS(kl_div_backward) | WF_KEEPS(kl_div_backward_q))
#define WF_KEEPS_MOMENTS (WF_KEEPS(var) | WF_KEEPS(std))
#define WF_KEEPS_SPREAD_BACKWARD (WF_KEEPS(var_backward) | WF_KEEPS(std_backward))
// The gradient of a weight may need the forward fold.
#define WF_KEEPS_RMS_NORM (WF_KEEPS(rms_norm) | WF_KEEPS(rms_norm_backward))
#define WF_KEEPS_LAYER_NORM (WF_KEEPS(layer_norm) | WF_KEEPS(layer_norm_backward))
#define WF_KEEPS_PARAMETER_GRADIENTS (WF_KEEPS(rms_norm_backward) | WF_KEEPS(layer_norm_backward))
#define WF_KEEPS_LOSSES (WF_KEEPS_CROSS_ENTROPY | WF_KEEPS_ENTROPY | WF_KEEPS_KL_DIV)
#define WF_KEEPS_SELECTION \
  (WF_KEEPS(top_k) | WF_KEEPS(median) | WF_KEEPS(quantile) | WF_KEEPS(sample))

#endif
