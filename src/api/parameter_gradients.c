// The gradient of a norm's weight is the sum of normalised value times incoming gradient, over the
// axes along which the weight was broadcast. That of a bias is the sum of the incoming gradient.
// There are two ways.
//
// Fused, for parameters in the shape of a slice, where the back end can:
//   1. the map that writes the input's gradient also leaves partial sums in a temporary;
//   2. a small reduction for each parameter adds those up.
//
// For any other shape or layout, and in exact mode:
//   1. the forward fold leaves each slice's factors in a temporary;
//   2. a reduction for each parameter reads the input, the gradient and those;
//   3. the map comes last, since it may write over either.
#include "api/parameter_gradients.h"

#include "api/device.h"
#include "base/error.h"
#include "plan/canonical.h"
#include "plan/choice.h"

static const wf_option gradients[] = {WF_OPT_WEIGHT_GRADIENT, WF_OPT_BIAS_GRADIENT};

static const wf_tensor *tensor_of(const wf_options *options, wf_option option) {
  return wf_option_tensor(options, sizeof *options, option);
}

static int64_t accumulator_bytes(const wf_steps *steps, int result) {
  return (int64_t)wf_dtype_size(steps->uses[result].accumulator);
}

static bool is_centred(const wf_steps *steps, int result) {
  return wf_ops[steps->requests[result].op]->fold.kind == WF_FOLD_LAYER_NORM;
}

// The input's axes along which a parameter is broadcast.
static wf_axes summed_axes(const wf_tensor *input, const wf_tensor *parameter) {
  wf_axes axes = 0;
  for (int axis = 0, own = parameter->rank - input->rank; axis < input->rank; axis++, own++)
    if (own < 0 || parameter->shape[own] == 1) axes |= WF_AXIS(axis);
  return axes;
}

static bool has_shape_of_slice(const wf_call *call, const wf_tensor *parameter) {
  const wf_axes differing = ~(summed_axes(call->input, parameter) ^ call->axes);
  return wf_reduced_volume(call->input, differing) == 1;
}

// ---- Listing ----

static wf_status count_sum_parts(wf_device *device, const wf_call *call, int result,
                                 const wf_steps *steps, wf_lowered *room, int64_t *parts) {
  const wf_options *options = &steps->options[result];
  *parts = 0;
  if (options->exact || !options->weight_gradient || wf_view_elements(call->input) == 0 ||
      !has_shape_of_slice(call, options->weight_gradient) ||
      (options->bias_gradient && !has_shape_of_slice(call, options->bias_gradient)))
    return WF_OK;
  const wf_step_folds map = {.count = 1, .at = {{.result = (uint8_t)result}}, .sum_parts = 1};
  WF_TRY(wf_lower(call, steps, &map, room));
  const wf_axis *axis = room->problem.reduced;
  if (room->problem.kept_rank > 0 && room->problem.reduced_rank == 1 &&
      axis->stride[WF_OPERAND_X] == 1 && axis->stride[WF_OPERAND_SUMS] == 1)
    *parts = device->backend->count_sum_parts(device->self, &room->problem);
  return WF_OK;
}

static void add_step(wf_steps *steps, wf_step_folds step, wf_purpose purpose) {
  step.at[0].purpose = (uint8_t)purpose;
  steps->at[steps->count++] = step;
}

static void add_each_gradient(wf_steps *steps, wf_step_folds step, wf_purpose purpose) {
  for (int i = 0; i < 2; i++) {
    const wf_tensor *gradient = tensor_of(&steps->options[step.at[0].result], gradients[i]);
    step.at[0].option = (uint8_t)gradients[i];
    if (gradient && wf_view_elements(gradient) > 0) add_step(steps, step, purpose);
  }
}

// Returns the reals of its temporary.
static int64_t add_way(const wf_call *call, wf_steps *steps, wf_step_folds step) {
  const wf_options *options = &steps->options[step.at[0].result];
  if (step.sum_parts) {
    add_step(steps, step, WF_PURPOSE_RESULT);
    add_each_gradient(steps, step, WF_PURPOSE_TOTAL);
    return step.sum_parts * (options->bias_gradient ? 2 : 1) *
           wf_reduced_volume(call->input, call->axes);
  }
  const bool has_input = wf_view_elements(call->input) > 0;
  if (has_input && options->weight_gradient) add_step(steps, step, WF_PURPOSE_FACTORS);
  add_each_gradient(steps, step, WF_PURPOSE_GRADIENT);
  if (has_input) add_step(steps, step, WF_PURPOSE_RESULT);
  if (!has_input || !options->weight_gradient) return 0;
  return wf_reduced_volume(call->input, ~call->axes) *
         (is_centred(steps, step.at[0].result) ? 4 : 2);
}

wf_status wf_add_parameter_steps(wf_device *device, const wf_call *call, int result,
                                 const bool serves[2], wf_steps *steps, wf_lowered *room) {
  int64_t parts, reals = 0;
  steps->temporary_at[result] = steps->temporary_bytes;
  WF_TRY(count_sum_parts(device, call, result, steps, room, &parts));
  for (int alignment = WF_ALIGNED_16; alignment <= WF_ALIGNED_ANY; alignment++) {
    if (!serves[alignment]) continue;
    const bool may_fuse = alignment == WF_ALIGNED_16 || !device->backend->minds_alignment;
    wf_step_folds step = {
        .count = 1, .at = {{.result = (uint8_t)result}}, .sum_parts = may_fuse ? parts : 0};
    step.skips[!alignment] = true;
    const int64_t own = add_way(call, steps, step);
    if (own > reals) reals = own;
  }
  steps->temporary_bytes += (size_t)(reals * accumulator_bytes(steps, result) + 15) / 16 * 16;
  return WF_OK;
}

// ---- Lowering ----

static void place_tensor(wf_draft *d, wf_operand operand, int result, int role) {
  const wf_tensor *tensor = wf_tensor_of(d->call, result, role);
  if (!tensor) return;
  wf_place(d, operand, tensor, 0);
  wf_add_source(d, operand, result, role, 0);
}

// In C order over `axes`, with `spacing` elements from each to the next, from element `first` of
// the temporary on.
static void place_temporary(wf_draft *d, wf_operand operand, int result, wf_dtype dtype,
                            wf_axes axes, int64_t spacing, int64_t first) {
  d->problem->dtype[operand] = dtype;
  if (wf_view_elements(d->call->input) == 0) return;
  for (int axis = d->rank; axis-- > 0;) {
    if (!(axes & WF_AXIS(axis))) continue;
    d->axes[axis].stride[operand] = spacing;
    spacing *= d->call->input->shape[axis];
  }
  wf_add_source(d, operand, result, WF_ROLE_WORKSPACE, d->steps->temporary_at[result]);
  d->problem->base[operand] = first;
}

void wf_place_sums(wf_draft *d, const wf_step_folds *step) {
  const int result = step->at[0].result;
  d->problem->sums.kinds = d->options->bias_gradient ? 2 : 1;
  d->problem->sums.parts = step->sum_parts;
  place_temporary(d, WF_OPERAND_SUMS, result, d->steps->uses[result].accumulator, d->reduced, 1, 0);
}

static wf_status use_fold(wf_draft *d, int result, wf_fold_choice fold, int outputs) {
  d->problem->fold_count = 1;
  WF_TRY(wf_use_built_in_fold(fold, d->steps->uses[result].accumulator, d->problem->folds));
  d->problem->output_count = d->problem->folds[0].outputs = outputs;
  return WF_OK;
}

static void place_input(wf_draft *d, int result) {
  d->problem->skip_nan = wf_skips_nan(d->call, result);
  place_tensor(d, WF_OPERAND_X, result, WF_ROLE_INPUT);
  place_tensor(d, WF_OPERAND_MASK, result, WF_ROLE_OPTION + WF_OPT_WHERE);
}

static void finish(wf_draft *d, wf_axes reduced) {
  int64_t length = 1;
  for (int axis = 0; axis < d->rank; axis++)
    if (reduced & WF_AXIS(axis)) length *= d->axes[axis].length;
  d->problem->dtype[WF_OPERAND_INDEX] = length < UINT32_MAX ? WF_U32 : WF_U64;
  wf_canonicalise(d->problem, d->axes, d->rank, reduced);
}

static wf_status lower_factors(wf_draft *d, int result) {
  const wf_descriptor *forward = wf_ops[wf_ops[d->steps->requests[result].op]->forward];
  const int factors = is_centred(d->steps, result) ? 4 : 2;
  place_input(d, result);
  for (int i = 0; i < factors; i++)
    place_temporary(d, WF_OPERAND_OUTPUT + i, result, d->steps->uses[result].accumulator,
                    ~d->reduced, factors, i);
  const wf_tensor *rstd = d->options->saved_rstd;
  if (rstd) {
    wf_place(d, WF_OPERAND_SAVED_RSTD, rstd, wf_skipped_axes(WF_OPT_SAVED_RSTD, rstd, &d->slices));
    wf_add_source(d, WF_OPERAND_SAVED_RSTD, result, WF_ROLE_OPTION + WF_OPT_SAVED_RSTD, 0);
  }
  finish(d, d->reduced);
  WF_TRY(use_fold(d, result, d->options->exact ? forward->exact_fold : forward->fold, factors));
  d->problem->folds[0].option_bits = d->steps->uses[result].option_bits;
  return WF_OK;
}

static wf_status lower_gradient(wf_draft *d, int result, wf_option option) {
  const int pairs = option == WF_OPT_BIAS_GRADIENT ? 0 : is_centred(d->steps, result) ? 2 : 1;
  const wf_dtype pair = d->steps->uses[result].accumulator == WF_F64 ? WF_C128 : WF_C64;
  place_input(d, result);
  place_tensor(d, WF_OPERAND_Y, result, WF_ROLE_OPTION + WF_OPT_SECOND);
  for (int i = 0; i < pairs; i++)
    place_temporary(d, WF_OPERAND_Z + i, result, pair, ~d->reduced, pairs, i);
  place_tensor(d, WF_OPERAND_OUTPUT, result, WF_ROLE_OPTION + (int)option);
  finish(d, summed_axes(d->call->input, tensor_of(d->options, option)));
  const int variants[] = {WF_OF_BIAS, WF_OF_RMS_WEIGHT, WF_OF_LAYER_WEIGHT};
  return use_fold(d, result,
                  (wf_fold_choice){WF_FOLD_PARAMETER_GRADIENT,
                                   variants[pairs] | (d->options->exact ? WF_PARAMETER_EXACT : 0)},
                  1);
}

// The parts take the place of the first axis that is summed over.
static wf_status lower_total(wf_draft *d, int result, wf_option option, int64_t parts) {
  const int64_t length = wf_reduced_volume(d->call->input, d->reduced);
  const wf_axes summed = wf_axes_within(~d->reduced, d->rank);
  place_temporary(d, WF_OPERAND_X, result, d->steps->uses[result].accumulator, d->reduced, 1,
                  option == WF_OPT_BIAS_GRADIENT ? length : 0);
  place_tensor(d, WF_OPERAND_OUTPUT, result, WF_ROLE_OPTION + (int)option);
  for (int axis = 0; axis < d->rank; axis++)
    if (summed & WF_AXIS(axis)) d->axes[axis] = (wf_axis){.length = 1};
  d->axes[__builtin_ctzll(summed)] = (wf_axis){
      .length = parts, .stride[WF_OPERAND_X] = length * (d->options->bias_gradient ? 2 : 1)};
  finish(d, summed);
  return use_fold(d, result, wf_ops[WF_SUM]->fold, 1);
}

wf_status wf_lower_parameter_step(wf_draft *d, const wf_step_folds *step) {
  const wf_step_fold fold = step->at[0];
  d->problem->job = WF_JOB_REDUCE;
  for (int axis = 0; axis < d->rank; axis++)
    d->axes[axis] = (wf_axis){.length = d->call->input->shape[axis]};
  if (fold.purpose == WF_PURPOSE_FACTORS) return lower_factors(d, fold.result);
  if (fold.purpose == WF_PURPOSE_GRADIENT)
    return lower_gradient(d, fold.result, (wf_option)fold.option);
  return lower_total(d, fold.result, (wf_option)fold.option, step->sum_parts);
}
