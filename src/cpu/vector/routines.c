// The table of routines for one instruction set, and the choice of a microkernel.
#include "cpu/vector/declared.h"
#include "fold/types.h"

static void find_microkernel(wf_cpu_fold *fold, wf_dtype input, wf_dtype output) {
  int accumulator = fold->kernel->accumulator;
  if (WF_T_IS_COMPLEX(input) || WF_T_IS_COMPLEX(accumulator)) return;
  input = wf_cpu_loadable_dtype(input);
  if (fold->kind == WF_FOLD_LOGSUMEXP) {
    (accumulator == WF_F32 ? WF_ISA_NAME(find_softmax_f32)
                           : WF_ISA_NAME(find_softmax_f64))(fold, input, output);
    return;
  }
  if (wf_is_loss_fold((wf_fold_kind)fold->kind)) {
    (accumulator == WF_F32 ? WF_ISA_NAME(find_losses_f32) : WF_ISA_NAME(find_losses_f64))(fold);
    return;
  }
  if (wf_is_norm_fold((wf_fold_kind)fold->kind)) {
    (accumulator == WF_F32 ? WF_ISA_NAME(find_norms_f32) : WF_ISA_NAME(find_norms_f64))(fold,
                                                                                        input);
    return;
  }
  if (fold->microkernel.has_mask_or_bias) return;
  WF_ISA_NAME(find_extrema)(fold, input);
  WF_ISA_NAME(find_integer_sums)(fold, input);
  WF_ISA_NAME(find_integer_squares)(fold, input);
  WF_ISA_NAME(find_bits)(fold, input);
  if (fold->microkernel.input) return;
  if (accumulator == WF_F32) WF_ISA_NAME(find_sums_f32)(fold, input);
  if (accumulator == WF_F64) WF_ISA_NAME(find_sums_f64)(fold, input);
}

const wf_cpu_routines WF_ISA_NAME(routines) = {
    .convert = WF_ISA_NAME(convert),
    .drop_nans = WF_ISA_NAME(drop_nans),
    .gather = WF_ISA_NAME(gather),
    .scatter = WF_ISA_NAME(scatter),
    .find_microkernel = find_microkernel,
    .selectors = {&WF_ISA_NAME(selector_32), &WF_ISA_NAME(selector_32_long),
                  &WF_ISA_NAME(selector_64)},
};
