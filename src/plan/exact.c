#include "plan/exact.h"

#include "fold/exact/layout.h"
#include "fold/variants.h"

// The same on every device, since it decides how `initial`, `correction` and `scale` are rounded.
static wf_dtype accumulator_for(wf_dtype input, wf_dtype result) {
  bool wide = WF_T_HAS_F64(input) || WF_T_HAS_F64(result);
  if (WF_T_IS_COMPLEX(input) || WF_T_IS_COMPLEX(result)) return wide ? WF_C128 : WF_C64;
  return wide ? WF_F64 : WF_F32;
}

wf_fold_use wf_use_exact_fold(wf_fold_choice fold, wf_dtype input, wf_dtype result) {
  wf_fold_use use = {.kind = fold.kind,
                     .variant = fold.variant,
                     .accumulator = accumulator_for(input, result),
                     .outputs = 1,
                     .param_bytes = sizeof(wf_params),
                     .associative = true,
                     .same_bits = true};
  if (fold.kind == WF_FOLD_EXACT_LOGSUMEXP) {
    use.param_bytes = sizeof(wf_softmax_params);
    use.state_bytes = WF_EXACT_LOGSUMEXP_BYTES(use.accumulator);
  } else if (fold.kind == WF_FOLD_EXACT_LARGEST) {
    use.state_bytes = sizeof(uint64_t);
  } else {
    wf_dtype term = WF_EXACT_TERM_T(fold.variant, input, use.accumulator);
    use.state_bytes = WF_EXACT_WIDE_BYTES(fold.variant, term);
  }
  return use;
}

bool wf_quick_fold(const wf_fold_use *wide, wf_dtype input, bool has_f64, bool flushes_subnormals,
                   wf_fold_use *quick) {
  (void)flushes_subnormals; // the fold converts to and from f64 on integers there
  if (wide->kind != WF_FOLD_EXACT_WIDE || !has_f64) return false;
  // Wide sums of integers are short already, and magnitudes cost more than adding them up.
  if (WF_T_IS_INTEGER(input)) return false;
  if (WF_T_IS_COMPLEX(input) && wide->variant == WF_EXACT_NORM_1) return false;
  *quick = *wide;
  quick->kind = WF_FOLD_EXACT_QUICK;
  quick->state_bytes = WF_QUICK_BYTES(wide->variant, input, wide->accumulator);
  return true;
}
