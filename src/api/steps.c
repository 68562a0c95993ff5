#include "api/steps.h"

#include "api/check.h"
#include "api/parameter_gradients.h"
#include "base/error.h"
#include "plan/view.h"

bool wf_skips_nan(const wf_call *call, int result) {
  return wf_options_of(&call->results[result])->skip_nan && !wf_is_integer(call->input->dtype);
}

const wf_tensor *wf_step_input(const wf_call *call, wf_step_fold fold, int role) {
  const wf_option_set selecting =
      WF_OPT(WHERE) | WF_OPT(OFFSETS) | WF_OPT(KEYS) | WF_OPT(GROUPING) | WF_OPT(WEIGHTS);
  bool is_option = role >= WF_ROLE_OPTION && role < WF_ROLE_STATES;
  if (is_option && wf_option_rows[role - WF_ROLE_OPTION].kind == WF_OPTION_GRADIENT) return NULL;
  if (fold.purpose == WF_PURPOSE_COUNT && is_option &&
      !(selecting & WF_OPT_BIT(role - WF_ROLE_OPTION)))
    return NULL;
  return fold.purpose == WF_PURPOSE_FILL ? NULL : wf_tensor_of(call, fold.result, role);
}

wf_status wf_step_fold_use(const wf_call *call, const wf_steps *steps, wf_step_fold fold,
                           wf_fold_use *use) {
  if (fold.purpose == WF_PURPOSE_RESULT) {
    *use = steps->uses[fold.result];
    return WF_OK;
  }
  if (fold.purpose == WF_PURPOSE_COUNT && wf_is_weighted(&steps->requests[fold.result]))
    return wf_use_built_in_fold((wf_fold_choice){WF_FOLD_WEIGHTED, WF_WEIGHTED_COUNT},
                                steps->uses[fold.result].accumulator, use);
  if (fold.purpose == WF_PURPOSE_COUNT)
    return wf_use_built_in_fold(wf_ops[WF_COUNT]->fold, wf_value_dtype(call->input->dtype), use);
  wf_dtype part = wf_real_dtype(call->results[fold.result].output[fold.output].dtype);
  return wf_use_built_in_fold((wf_fold_choice){WF_FOLD_FILL, 0},
                              wf_dtype_size(part) == 8 ? WF_U64 : WF_U32, use);
}

// A fold pays no heed to the per-slice arguments that it does not list.
static bool ignores(const wf_call *call, wf_step_fold fold, int role) {
  if (role < WF_ROLE_OPTION || role >= WF_ROLE_STATES) return false;
  wf_option option = (wf_option)(role - WF_ROLE_OPTION);
  return wf_option_rows[option].kind == WF_OPTION_PER_SLICE &&
         (fold.purpose == WF_PURPOSE_COUNT || !wf_op_tensor(call->results[fold.result].op, option));
}

// Maps, selections, and folds on stored states or with arrays for results, have their step to
// themselves.
static bool can_share(const wf_call *call, const wf_steps *steps, wf_step_fold a, wf_step_fold b) {
  if (wf_combines(call) || wf_writes_states(call) || !wf_op_reduces(call->results[a.result].op) ||
      !wf_op_reduces(call->results[b.result].op))
    return false;
  for (int role = 0; role < WF_ROLE_OUTPUT; role++)
    if (wf_step_input(call, a, role) != wf_step_input(call, b, role) && !ignores(call, a, role) &&
        !ignores(call, b, role))
      return false;
  const wf_options *first = &steps->options[a.result], *second = &steps->options[b.result];
  for (int i = 0; i < 2; i++) {
    const wf_fold *fold = (i ? second : first)->fold;
    if (fold && wf_fold_has_arrays(fold)) return false;
  }
  if (first->state || first->shard != second->shard || first->scan != second->scan ||
      first->exclusive != second->exclusive || first->reverse != second->reverse ||
      (wf_has_groups(first) && wf_segment_count(first) != wf_segment_count(second)))
    return false;
  return wf_skips_nan(call, a.result) == wf_skips_nan(call, b.result);
}

static bool has_room(const wf_call *call, const wf_steps *steps, const wf_step_folds *step,
                     wf_step_fold fold) {
  int outputs = 0, param_bytes = 0, state_bytes = 0;
  for (int i = 0; i <= step->count; i++) {
    wf_fold_use use;
    if (wf_step_fold_use(call, steps, i < step->count ? step->at[i] : fold, &use) != WF_OK)
      return false;
    outputs += use.outputs;
    param_bytes += use.param_bytes;
    state_bytes += (use.state_bytes + 7) / 8 * 8;
  }
  return outputs <= WF_MAX_OUTPUTS && param_bytes <= WF_PARAM_BYTES &&
         state_bytes <= WF_MAX_STATE_BYTES;
}

static void add_step(wf_steps *steps, wf_step_fold fold) {
  steps->at[steps->count++] = (wf_step_folds){.count = 1, .at = {fold}};
}

static void add_to_a_read(const wf_call *call, wf_steps *steps, wf_step_fold fold) {
  for (wf_step_folds *step = steps->at; step < steps->at + steps->count; step++) {
    bool shares = true;
    for (int i = 0; i < step->count && shares; i++)
      shares = can_share(call, steps, step->at[i], fold);
    if (!shares || !has_room(call, steps, step, fold)) continue;
    step->at[step->count++] = fold;
    return;
  }
  add_step(steps, fold);
}

static bool needs_count(const wf_call *call, const wf_steps *steps, int result) {
  const wf_options *options = &steps->options[result];
  bool may_be_empty = options->where || options->weights || wf_cuts_axis(options) ||
                      options->exclusive || wf_skips_nan(call, result) ||
                      wf_reduced_volume(call->input, call->axes) == 0;
  return steps->requests[result].counted && wf_op_reduces(call->results[result].op) &&
         (may_be_empty || wf_combines(call) || wf_writes_states(call));
}

static void add_fills(const wf_call *call, wf_steps *steps, uint8_t result) {
  const wf_tensor *outputs = call->results[result].output;
  steps->temporary_at[result] = steps->temporary_bytes;
  steps->temporary_bytes += ((size_t)wf_view_elements(outputs) + 15) / 16 * 16;
  for (int output = 0; output < wf_output_count(call, &call->results[result]); output++)
    for (int part = 0; part <= wf_is_complex(outputs[output].dtype); part++)
      add_step(steps, (wf_step_fold){WF_PURPOSE_FILL, result, (uint8_t)output, (uint8_t)part, 0});
}

wf_status wf_list_steps(const wf_device *device, const wf_call *call, wf_steps *steps) {
  WF_TRY(wf_check_call(device, call, steps->requests, steps->uses));
  steps->count = 0;
  steps->temporary_bytes = 0;
  for (int result = 0; result < call->count; result++) {
    WF_TRY(
        wf_read_options(call->results[result].options, call->zero_size, &steps->options[result]));
    if (wf_view_elements(call->results[result].output) == 0 ||
        wf_has_parameter_gradients(&steps->options[result]))
      continue;
    wf_step_fold own = {.purpose = WF_PURPOSE_RESULT, .result = (uint8_t)result};
    wf_step_fold count = {.purpose = WF_PURPOSE_COUNT, .result = (uint8_t)result};
    bool counts = needs_count(call, steps, result);
    // A scan may write over its input.
    bool counts_first = counts && steps->options[result].scan;
    add_to_a_read(call, steps, counts_first ? count : own);
    if (counts) add_to_a_read(call, steps, counts_first ? own : count);
  }
  for (int result = 0; result < call->count && !wf_writes_states(call); result++)
    if (wf_view_elements(call->results[result].output) > 0 && needs_count(call, steps, result))
      add_fills(call, steps, (uint8_t)result);
  return WF_OK;
}
