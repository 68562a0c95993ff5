// The table of routines for one instruction set, and the choice of a microkernel.
#include "cpu/kept.h"
#include "cpu/vector/declared.h"
#include "fold/types.h"

// A constant condition leaves no call to what the build lacks.
#define FIND_REAL(is_kept, name, ...)                     \
  if ((is_kept) && WF_KEEPS_F32 && accumulator == WF_F32) \
    WF_ISA_NAME(find_##name##_f32)(__VA_ARGS__);          \
  if ((is_kept) && WF_KEEPS_F64 && accumulator == WF_F64) \
    WF_ISA_NAME(find_##name##_f64)(__VA_ARGS__);

static void find_microkernel(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {
  int accumulator = fold->kernel->accumulator;
  if (WF_T_IS_COMPLEX(input) || WF_T_IS_COMPLEX(accumulator)) return;
  input = wf_cpu_loadable_dtype(input);
  const wf_fold_kind kind = (wf_fold_kind)fold->kind;
  if (kind == WF_FOLD_LOGSUMEXP) {
    FIND_REAL(WF_KEEPS_SOFTMAXES, softmax, fold, input, output)
  } else if (wf_is_loss_fold(kind)) {
    FIND_REAL(WF_KEEPS_LOSSES, losses, fold, input, output)
  } else if (wf_is_norm_fold(kind)) {
    FIND_REAL(WF_CPU_KEEPS_NORMS, norms, fold, input)
  } else if (wf_is_gradient_fold(kind)) {
    FIND_REAL(WF_CPU_KEEPS_GRADIENTS, gradients, fold, input)
  } else {
    if (WF_CPU_KEEPS_EXTREMA) WF_ISA_NAME(find_extrema)(fold, input);
    if (WF_KEEPS_INTEGERS) WF_ISA_NAME(find_integer_sums)(fold, input);
    if (WF_KEEPS_INTEGERS) WF_ISA_NAME(find_integer_squares)(fold, input);
    if (WF_CPU_KEEPS_BITS) WF_ISA_NAME(find_bits)(fold, input);
    FIND_REAL(WF_CPU_KEEPS_SUMS && !fold->microkernel.input, sums, fold, input)
  }
}

const wf_cpu_routines WF_ISA_NAME(routines) = {
    .convert = WF_ISA_NAME(convert),
    .drop_nans = WF_ISA_NAME(drop_nans),
    .gather = WF_ISA_NAME(gather),
    .scatter = WF_ISA_NAME(scatter),
    .find_microkernel = find_microkernel,
#if WF_CPU_KEEPS_EXTRA_LOOPS
    .replace_left_out = WF_ISA_NAME(replace_left_out),
#endif
#if WF_KEEPS_SELECTION
    .selectors[0] = &WF_ISA_NAME(selector_32),
    .selectors[1] = &WF_ISA_NAME(selector_32_long),
#endif
#if WF_CPU_KEEPS_WIDE_SELECTION
    .selectors[2] = &WF_ISA_NAME(selector_64),
#endif
};
