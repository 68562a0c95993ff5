#include "api/lower.h"

#include <string.h>

#include "api/draft.h"
#include "api/parameter_gradients.h"
#include "api/shard.h"
#include "base/error.h"
#include "plan/canonical.h"
#include "plan/view.h"

// A slice's count is stored behind its state.
static void place_states(wf_draft *d, int operand, wf_step_fold fold, int role) {
  int skipped = fold.purpose == WF_PURPOSE_COUNT ? d->steps->uses[fold.result].state_bytes : 0;
  wf_place_dense(d, operand, WF_U8, &d->slices);
  wf_add_source(d, operand, fold.result, role, (uint64_t)skipped);
}

static void place_temporary(wf_draft *d, int operand, int result) {
  wf_place_dense(d, operand, WF_BOOL, &d->results);
  wf_add_source(d, operand, result, WF_ROLE_WORKSPACE, d->steps->temporary_at[result]);
}

static void place_inputs(wf_draft *d, wf_step_fold fold) {
  const wf_call *call = d->call;
  for (int role = 0; role < WF_ROLE_OUTPUT; role++) {
    const wf_tensor *tensor = wf_step_input(call, fold, role);
    if (!tensor) continue;
    if (role >= WF_ROLE_STATES) {
      place_states(d, role == WF_ROLE_STATES ? WF_OPERAND_STATES : WF_OPERAND_OTHER_STATES, fold,
                   role);
      continue;
    }
    const wf_tensor_use *use =
        role == WF_ROLE_INPUT
            ? NULL
            : wf_op_tensor(call->results[fold.result].op, (wf_option)(role - WF_ROLE_OPTION));
    wf_operand operand = use ? use->operand : WF_OPERAND_X;
    if (d->problem->dtype[operand]) continue; // by another fold of the step
    if (use && use->map_only) d->problem->map_only |= WF_OPERAND_BIT(operand);
    if (!use || wf_option_rows[use->option].kind != WF_OPTION_VECTOR)
      wf_place(d, operand, tensor, use ? wf_skipped_axes(use->option, tensor, &d->slices) : 0);
    d->problem->dtype[operand] = tensor->dtype;
    wf_add_source(d, operand, fold.result, role, 0);
  }
  if (!wf_combines(call)) return;
  d->problem->dtype[WF_OPERAND_X] = call->subcall->request.input;
  if (fold.purpose != WF_PURPOSE_RESULT) return;
  d->problem->dtype[WF_OPERAND_Y] = call->subcall->request.second;
  d->problem->dtype[WF_OPERAND_Z] = call->subcall->request.third;
}

// Places all but the last axis of an output that is an array, and gives that one.
static wf_result_array place_output(wf_draft *d, int operand, int result, int number) {
  wf_tensor output = d->call->results[result].output[number];
  wf_result_array array = {wf_array_length(&d->steps->requests[result], number), 0};
  int64_t strides[WF_MAX_RANK];
  wf_view_strides(&output, strides);
  output.strides = strides;
  if (array.length) array.stride = strides[--output.rank];
  wf_place(d, operand, &output, output.rank == d->rank ? 0 : d->reduced);
  wf_add_source(d, operand, result, WF_ROLE_OUTPUT + number, 0);
  return array;
}

static void place_outputs(wf_draft *d, wf_step_fold fold, const wf_fold_use *use) {
  wf_problem *problem = d->problem;
  for (int k = 0; k < (problem->writes_states ? 1 : use->outputs); k++) {
    int operand = WF_OPERAND_OUTPUT + problem->output_count++;
    if (problem->writes_states) {
      place_states(d, operand, fold, WF_ROLE_OUTPUT);
    } else if (fold.purpose == WF_PURPOSE_COUNT) {
      place_temporary(d, operand, fold.result);
    } else {
      problem->arrays[operand - WF_OPERAND_OUTPUT] = place_output(d, operand, fold.result, k);
    }
  }
}

static wf_status place_folds(wf_draft *d, const wf_step_folds *step) {
  wf_problem *problem = d->problem;
  int param_bytes = 0;
  for (int i = 0; i < step->count; i++) {
    wf_fold_use *use = &problem->folds[problem->fold_count++];
    WF_TRY(wf_step_fold_use(d->call, d->steps, step->at[i], use));
    use->first_output = problem->output_count;
    use->param_offset = param_bytes;
    param_bytes += use->param_bytes;
    place_outputs(d, step->at[i], use);
  }
  return WF_OK;
}

static wf_status place_index(wf_draft *d) {
  const wf_call *call = d->call;
  wf_problem *problem = d->problem;
  bool stored = problem->writes_states || problem->dtype[WF_OPERAND_STATES];
  bool narrow = !stored && wf_reduced_volume(call->input, d->reduced) < UINT32_MAX;
  problem->dtype[WF_OPERAND_INDEX] = narrow ? WF_U32 : WF_U64;

  bool indexed = false;
  for (int i = 0; i < problem->fold_count; i++) indexed |= problem->folds[i].indexed;
  if (!indexed || wf_combines(call)) return WF_OK;
  const int64_t *global = call->subcall ? call->subcall->index_strides : NULL;
  if (global) problem->base[WF_OPERAND_INDEX] = call->subcall->index_base;
  wf_index_grid grid;
  if (d->options->shard) {
    WF_TRY(wf_place_shard(call->input, call->axes, d->options->shard, &grid));
    global = grid.strides;
    problem->base[WF_OPERAND_INDEX] = grid.base;
  }
  int64_t dense = 1;
  for (int axis = d->rank; axis-- > 0;) {
    if (!(d->reduced & WF_AXIS(axis))) continue;
    d->axes[axis].stride[WF_OPERAND_INDEX] = global ? global[axis] : dense;
    dense *= d->axes[axis].length;
  }
  return WF_OK;
}

static wf_axis *cut_axis(wf_draft *d) { return &d->axes[__builtin_ctzll(d->reduced)]; }

// One vector holds the keys, which become the operand `keys`, then the order, then the offsets.
static void place_grouping(wf_draft *d, int result, int role, wf_operand keys) {
  const wf_tensor *grouping = wf_tensor_of(d->call, result, role);
  const wf_operand parts[] = {keys, WF_OPERAND_ORDER, WF_OPERAND_OFFSETS};
  wf_problem *problem = d->problem;
  int64_t stride;
  wf_view_strides(grouping, &stride);
  for (int i = 0; i < 3; i++) {
    if (!problem->dtype[parts[i]]) wf_add_source(d, parts[i], result, role, 0);
    problem->dtype[parts[i]] = grouping->dtype;
    problem->base[parts[i]] = i * cut_axis(d)->length * stride;
    (i < 2 ? cut_axis(d) : &problem->segments)->stride[parts[i]] = stride;
  }
}

// What has one element a slice moves along the segments, and not along the axis that they cut.
static void place_segments(wf_draft *d, int result) {
  wf_problem *problem = d->problem;
  const wf_options *options = d->options;
  wf_axis *cut = cut_axis(d);
  problem->segments.length = wf_segment_count(options);
  if (options->offsets)
    wf_view_strides(options->offsets, &problem->segments.stride[WF_OPERAND_OFFSETS]);
  if (options->keys) wf_view_strides(options->keys, &cut->stride[WF_OPERAND_KEYS]);
  if (options->grouping)
    place_grouping(d, result, WF_ROLE_OPTION + WF_OPT_GROUPING, WF_OPERAND_KEYS);
  for (int operand = 0; operand < WF_OPERAND_OFFSETS; operand++) {
    bool per_slice = operand >= WF_OPERAND_OUTPUT
                         ? problem->job == WF_JOB_REDUCE
                         : operand >= WF_OPERAND_SLICE && operand <= WF_OPERAND_STATES;
    if (!per_slice) continue;
    problem->segments.stride[operand] = cut->stride[operand];
    cut->stride[operand] = 0;
  }
}

static wf_status lower_read(wf_draft *d, const wf_step_folds *step) {
  const wf_call *call = d->call;
  wf_problem *problem = d->problem;
  int first = step->at[0].result;
  problem->job = wf_combines(call)                     ? WF_JOB_COMBINE
                 : wf_op_maps(call->results[first].op) ? WF_JOB_MAP
                 : d->options->scan                    ? WF_JOB_SCAN
                                                       : WF_JOB_REDUCE;
  problem->exclusive = d->options->exclusive;
  problem->reverse = d->options->reverse;
  problem->skip_nan = wf_skips_nan(call, first);
  problem->writes_states = wf_writes_states(call);
  problem->stored_bytes = wf_stored_bytes(&d->steps->requests[first], &d->steps->uses[first]);
  for (int i = 0; i < d->rank; i++) d->axes[i] = (wf_axis){.length = call->input->shape[i]};
  for (int i = 0; i < step->count; i++) place_inputs(d, step->at[i]);
  WF_TRY(place_folds(d, step));
  WF_TRY(place_index(d));
  if (wf_cuts_axis(d->options)) place_segments(d, first);
  if (WF_KEEPS_PARAMETER_GRADIENTS && step->sum_parts) wf_place_sums(d, step);
  wf_canonicalise(problem, d->axes, d->rank, d->reduced);
  return WF_OK;
}

static wf_status lower_sort(wf_draft *d, int result) {
  wf_problem *problem = d->problem;
  problem->job = WF_JOB_SORT;
  problem->segments.length = wf_segment_count(d->options);
  d->axes[0] = (wf_axis){.length = d->call->input->shape[0]};
  wf_place(d, WF_OPERAND_KEYS, d->call->input, 0);
  wf_add_source(d, WF_OPERAND_KEYS, result, WF_ROLE_INPUT, 0);
  place_grouping(d, result, WF_ROLE_OUTPUT, WF_OPERAND_OUTPUT);
  wf_canonicalise(problem, d->axes, d->rank, d->reduced);
  return WF_OK;
}

// An output of a selection, whose shape is `shape`. One of its axes may count the picks.
static void place_picks(wf_draft *d, int operand, const wf_tensor *output, const wf_shape *shape) {
  int64_t strides[WF_MAX_RANK];
  wf_view_strides(output, strides);
  d->problem->dtype[operand] = output->dtype;
  wf_axes absent = output->rank == shape->rank ? 0 : shape->dropped;
  for (int at = shape->rank, own = output->rank; at-- > 0;) {
    if (absent & WF_AXIS(at)) continue;
    int axis = at - (shape->rank - d->rank);
    bool is_kept = axis >= 0 && !(d->reduced & WF_AXIS(axis));
    if (!is_kept) d->problem->picks.length *= shape->at[at];
    (is_kept ? &d->axes[axis] : &d->problem->picks)->stride[operand] += strides[--own];
  }
}

// Counts the slices in C order, along the kept axes over which the seed is broadcast.
static wf_status place_seed_positions(wf_draft *d, const wf_options *options) {
  const wf_tensor *seeds = options->seeds;
  wf_axes skipped = seeds ? wf_skipped_axes(WF_OPT_SEEDS, seeds, &d->slices) : 0;
  wf_axes shared = ~d->reduced;
  for (int axis = d->rank, own = seeds ? seeds->rank : 0; axis-- > 0 && own > 0;)
    if (!(skipped & WF_AXIS(axis)) && seeds->shape[--own] != 1) shared &= ~WF_AXIS(axis);
  wf_index_grid grid;
  WF_TRY(wf_place_shard(d->call->input, shared, options->shard, &grid));
  d->problem->base[WF_OPERAND_INDEX] = grid.base;
  for (int axis = 0; axis < d->rank; axis++)
    d->axes[axis].stride[WF_OPERAND_INDEX] = grid.strides[axis];
  return WF_OK;
}

static wf_status lower_selection(wf_draft *d, wf_step_fold fold) {
  const wf_call *call = d->call;
  const wf_result *result = &call->results[fold.result];
  wf_problem *problem = d->problem;
  const wf_options *options = d->options;
  problem->job = WF_JOB_SELECT;
  problem->skip_nan = wf_skips_nan(call, fold.result);
  problem->folds[problem->fold_count++] = d->steps->uses[fold.result];
  problem->dtype[WF_OPERAND_INDEX] = WF_U64;
  for (int i = 0; i < d->rank; i++) d->axes[i] = (wf_axis){.length = call->input->shape[i]};
  place_inputs(d, fold);
  wf_shape shape = wf_output_shape(result->op, call->input, call->axes, options);
  problem->output_count = problem->folds[0].outputs;
  for (int k = 0; k < problem->output_count; k++) {
    problem->picks.length = 1;
    place_picks(d, WF_OPERAND_OUTPUT + k, &result->output[k], &shape);
    wf_add_source(d, WF_OPERAND_OUTPUT + k, fold.result, WF_ROLE_OUTPUT + k, 0);
  }
  if (options->qs) {
    problem->dtype[WF_OPERAND_QS] = options->qs->dtype;
    wf_view_strides(options->qs, &problem->picks.stride[WF_OPERAND_QS]);
  }
  if (result->op == WF_SAMPLE) WF_TRY(place_seed_positions(d, options));
  wf_canonicalise(problem, d->axes, d->rank, d->reduced);
  return WF_OK;
}

// The real or the imaginary parts of one output are both the input and the output.
static wf_status lower_fill(wf_draft *d, wf_step_fold fold) {
  wf_problem *problem = d->problem;
  const wf_tensor *output = &d->call->results[fold.result].output[fold.output];
  int parts = wf_is_complex(output->dtype) ? 2 : 1;
  problem->job = WF_JOB_MAP;
  problem->fold_count = problem->output_count = 1;
  problem->dtype[WF_OPERAND_INDEX] = WF_U32;
  for (int i = 0; i < d->rank; i++) d->axes[i] = (wf_axis){.length = d->results.at[i]};
  place_temporary(d, WF_OPERAND_MASK, fold.result);
  const wf_operand operands[] = {WF_OPERAND_X, WF_OPERAND_OUTPUT};
  int rank = d->rank;
  for (int i = 0; i < 2; i++) {
    const wf_result_array array = place_output(d, operands[i], fold.result, fold.output);
    if (array.length && i == 0) d->axes[rank++] = (wf_axis){.length = array.length};
    if (array.length) d->axes[d->rank].stride[operands[i]] = array.stride;
    problem->dtype[operands[i]] = wf_unsigned_of_size(wf_dtype_size(output->dtype) / (size_t)parts);
    problem->base[operands[i]] = fold.part;
    for (int axis = 0; axis < rank; axis++) d->axes[axis].stride[operands[i]] *= parts;
  }
  wf_canonicalise(problem, d->axes, rank, 0);
  return wf_step_fold_use(d->call, d->steps, fold, &problem->folds[0]);
}

wf_status wf_lower(const wf_call *call, const wf_steps *steps, const wf_step_folds *step,
                   wf_lowered *lowered) {
  memset(&lowered->problem, 0, sizeof lowered->problem);
  lowered->sources.count = 0;
  const wf_options *options = &steps->options[step->at[0].result];
  wf_op op = call->results[step->at[0].result].op;
  wf_draft d = {.call = call,
                .steps = steps,
                .problem = &lowered->problem,
                .sources = &lowered->sources,
                .axes = lowered->axes,
                .rank = call->input->rank,
                .reduced = wf_axes_within(call->axes, call->input->rank),
                .options = options,
                .slices = wf_slices_shape(call->input, call->axes, options),
                .results = wf_slices_shape(call->input, options->scan ? 0 : call->axes, options)};
  if (step->at[0].purpose == WF_PURPOSE_FILL) return lower_fill(&d, step->at[0]);
  if (WF_KEEPS_PARAMETER_GRADIENTS && step->at[0].purpose >= WF_PURPOSE_FACTORS)
    return wf_lower_parameter_step(&d, step);
  if (wf_op_selects(op)) return lower_selection(&d, step->at[0]);
  return wf_op_sorts(op) ? lower_sort(&d, step->at[0].result) : lower_read(&d, step);
}
