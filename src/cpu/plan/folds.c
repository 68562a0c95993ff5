// Finds each fold's kernel, and a microkernel if one takes these operands.
#include <string.h>

#include "base/error.h"
#include "cpu/exact/exact.h"
#include "cpu/kept.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tables.h"

static wf_dtype map_output(const wf_cpu_pass *pass) {
  return wf_cpu_maps(pass) ? pass->operands.dtype[WF_OPERAND_OUTPUT] : WF_NO_DTYPE;
}

static bool has_mask_or_bias(const wf_cpu_pass *pass) {
  return wf_cpu_is_masked(pass) || wf_cpu_has(pass, WF_OPERAND_Y);
}

// Microkernels know X, a mask, a bias, logsumexp's arguments, and a map's first output. Those of
// the losses know all that their folds take.
static bool suits_microkernels(const wf_cpu_pass *pass, const wf_cpu_kernel *kernel) {
  return wf_cpu_has(pass, WF_OPERAND_X) && !wf_cpu_has(pass, WF_OPERAND_Z) &&
         !wf_cpu_has(pass, WF_OPERAND_W) && !pass->operands.map_only &&
         kernel->argument_count <= 3 && kernel->map_outputs <= 1;
}

static wf_status find_exact(wf_cpu_pass *pass, const wf_fold_use *use, wf_cpu_fold *fold) {
  wf_cpu_exact_kernel *kernel = wf_cpu_allocate(pass, sizeof *kernel);
  if (!kernel) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a plan");
  // A quick kernel's state is not the one that is stored.
  wf_cpu_exact_request request = {.use = use,
                                  .position = (int)(fold - pass->folds.at),
                                  .input = pass->operands.dtype[WF_OPERAND_X],
                                  .map_output = map_output(pass),
                                  .may_be_quick = pass->job == WF_CPU_REDUCE &&
                                                  !wf_cpu_has(pass, WF_OPERAND_STATES)};
  wf_cpu_build_exact(pass->isa, &request, kernel, fold);
  if (!suits_microkernels(pass, fold->kernel) || has_mask_or_bias(pass) ||
      (use->kind == WF_FOLD_EXACT_LOGSUMEXP && use->variant & WF_SOFTMAX_CAPPED))
    fold->microkernel = (wf_cpu_microkernel){0};
  return WF_OK;
}

// `type` if each of these operands that is there has it, and otherwise the accumulator.
static wf_dtype common_type(const wf_cpu_pass *pass, wf_dtype type, wf_dtype accumulator,
                            uint32_t operands) {
  for (int i = 0; i < WF_OPERANDS; i++)
    if (operands >> i & 1 && wf_cpu_has(pass, i) && pass->operands.dtype[i] != type)
      return accumulator;
  return type;
}

static void find_for_all_inputs(const wf_cpu_pass *pass, wf_dtype accumulator, wf_cpu_fold *fold) {
  const wf_dtype *dtypes = pass->operands.dtype,
                 total = wf_cpu_maps(pass) ? dtypes[WF_OPERAND_OUTPUT + 1] : WF_NO_DTYPE;
  wf_dtype input = accumulator;
  if (accumulator == WF_F32 && wf_cpu_is_half(dtypes[WF_OPERAND_X]))
    input = common_type(pass, dtypes[WF_OPERAND_X], accumulator,
                        WF_OPERAND_BIT(WF_OPERAND_Y) |
                            (wf_cpu_maps(pass) ? WF_OPERAND_BIT(WF_OPERAND_OUTPUT) : 0));
  // A microkernel rounds the total to the type that it reads.
  if (wf_cpu_is_masked(pass) || (total && total != input)) return;
  pass->isa->routines->find_microkernel(fold, input, input);
  fold->microkernel.side = common_type(pass, input, accumulator,
                                       WF_OPERAND_BIT(WF_OPERAND_Z) | WF_OPERAND_BIT(WF_OPERAND_W));
}

static wf_status find_built_in(const wf_cpu_pass *pass, const wf_fold_use *use, wf_cpu_fold *fold) {
  fold->kernel = wf_cpu_find_kernel(pass->isa, use);
  if (!fold->kernel)
    return wf_fail(WF_UNSUPPORTED, "the CPU has no loops for fold %d, variant %d, in %s", use->kind,
                   use->variant, wf_dtype_name(use->accumulator));
  if (!wf_cpu_has(pass, WF_OPERAND_X)) return WF_OK;
  if (!use->same_bits && (wf_is_norm_fold(use->kind) || wf_is_gradient_fold(use->kind))) {
    find_for_all_inputs(pass, use->accumulator, fold);
    return WF_OK;
  }
  if (use->kind == WF_FOLD_EXACT_NORMS && !wf_cpu_is_masked(pass))
    wf_cpu_find_for_exact_norm(pass->isa, fold);
  if (use->same_bits || !(wf_is_loss_fold(use->kind) || suits_microkernels(pass, fold->kernel)))
    return WF_OK;
  const bool is_loss = wf_is_loss_fold(use->kind), is_plain = !has_mask_or_bias(pass);
  // A bias must round once, as in the kernel. Only a softmax's loops can do so without the
  // instruction.
  const bool can_fuse = pass->isa->has_fma || (WF_CPU_KEEPS_EXTRA_LOOPS && !is_loss);
  if (wf_cpu_has(pass, WF_OPERAND_Y) && !can_fuse) return WF_OK;
  // Only the loops over logits know a mask. The others are shown stand-ins.
  const bool takes_logits = is_loss || use->kind == WF_FOLD_LOGSUMEXP;
  if (!is_plain && !takes_logits && !WF_CPU_KEEPS_EXTRA_LOOPS) return WF_OK;
  fold->microkernel.has_mask_or_bias = !is_plain && takes_logits;
  const wf_dtype input = common_type(pass, pass->operands.dtype[WF_OPERAND_X], use->accumulator,
                                     WF_OPERAND_BIT(WF_OPERAND_Z));
  pass->isa->routines->find_microkernel(fold, input, map_output(pass));
  fold->microkernel.takes_stand_ins = !is_plain && !takes_logits && fold->microkernel.input;
  return WF_OK;
}

static wf_status find_users(wf_cpu_pass *pass, const wf_fold_use *use, wf_cpu_fold *fold,
                            wf_cpu_device *device) {
  wf_cpu_kernel *kernel = wf_cpu_allocate(pass, sizeof *kernel);
  if (!kernel) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a plan");
  fold->kernel = kernel;
  return wf_cpu_find_user_kernel(&device->loaded, pass->isa, use, pass->operands.dtype, kernel);
}

static wf_status plan_map(wf_cpu_folds *folds, const wf_problem *problem) {
  const wf_cpu_kernel *kernel = folds->at[0].kernel;
  if (kernel->map_outputs != problem->output_count)
    return wf_fail(WF_UNSUPPORTED, "fold %s maps each element to %d results, not to %d",
                   wf_fold_name(folds->at[0].kind), kernel->map_outputs, problem->output_count);
  folds->map_outputs = kernel->map_outputs;
  for (int k = 0; k < folds->map_outputs; k++) folds->map_type[k] = (wf_dtype)kernel->map_type(k);
  return WF_OK;
}

wf_status wf_cpu_plan_folds(wf_cpu_pass *pass, const wf_problem *problem, wf_cpu_device *device) {
  pass->folds.count = problem->fold_count;
  memcpy(pass->folds.arrays, problem->arrays, sizeof problem->arrays);
  for (int f = 0; f < problem->fold_count; f++) {
    const wf_fold_use *use = &problem->folds[f];
    wf_cpu_fold *fold = &pass->folds.at[f];
    *fold = (wf_cpu_fold){.kind = use->kind,
                          .first_output = use->first_output,
                          .outputs = use->outputs,
                          .param_offset = use->param_offset,
                          .indexed = use->indexed,
                          .associative = use->associative,
                          .offset = pass->folds.block_bytes};
    if (WF_KEEPS(fold) && use->kind == WF_FOLD_USER)
      WF_TRY(find_users(pass, use, fold, device));
    else
      WF_TRY(wf_is_exact_fold(use->kind) ? find_exact(pass, use, fold)
                                         : find_built_in(pass, use, fold));
    pass->folds.block_bytes += fold->kernel->block_bytes;
  }
  return wf_cpu_maps(pass) ? plan_map(&pass->folds, problem) : WF_OK;
}

bool wf_cpu_is_memory_bound(const wf_cpu_pass *pass) {
  int kind = pass->folds.at[0].kind;
  bool heavy = kind == WF_FOLD_ARG || kind == WF_FOLD_MOMENTS || kind == WF_FOLD_LOGSUMEXP ||
               wf_is_loss_fold((wf_fold_kind)kind) || wf_is_norm_fold((wf_fold_kind)kind) ||
               kind == WF_FOLD_EXACT_NORMS || kind == WF_FOLD_EXACT_WEIGHTED ||
               wf_is_exact_fold((wf_fold_kind)kind);
  return pass->folds.count == 1 && !heavy && !wf_cpu_is_masked(pass);
}

bool wf_cpu_is_associative(const wf_cpu_pass *pass) {
  for (int f = 0; f < pass->folds.count; f++)
    if (!pass->folds.at[f].associative) return false;
  return true;
}
