// From a shard to its state.
#include "api/check.h"
#include "api/check_tensor.h"
#include "api/plan.h"
#include "api/shard.h"
#include "api/state_header.h"
#include "base/error.h"
#include "plan/params.h"
#include "plan/scalar.h"

static wf_header header_of(const wf_request *request, const wf_fold_use *use,
                           const wf_options *options) {
  bool scaled = wf_ops[request->op]->options & WF_OPT(SCALE) && !options->scales;
  wf_header header = {.request = *request,
                      .fold_hash = request->fold ? request->fold->hash : 0,
                      .accumulator = use->accumulator,
                      .state_bytes = wf_stored_bytes(request, use),
                      .output_count = use->outputs,
                      .has_scales = options->scales != NULL,
                      .has_sinks = options->sinks != NULL,
                      .has_bias_scales = options->bias_scales != NULL,
                      .segmented = wf_cuts_axis(options),
                      .scale = !scaled               ? 0
                               : options->scale != 0 ? options->scale
                                                     : 1,
                      .correction = options->correction,
                      .softcap = request->capped ? options->softcap : 0,
                      .label_smoothing = request->smoothed ? options->label_smoothing : 0,
                      .initial = options->initial,
                      .empty = options->empty,
                      .sink = wf_as_f64(&options->sink),
                      .bias_scale = wf_as_f64(&options->bias_scale)};
  for (int i = 0; i < use->outputs; i++)
    header.output_dtypes[i] = request->fold ? wf_fold_result_dtype(request, i) : request->result;
  return header;
}

static wf_status refuse_stateless(wf_op op) {
  wf_op state_op = wf_ops[op]->state_op;
  if (!state_op) return wf_fail(WF_INVALID, "%s has no partial state", wf_op_name(op));
  return wf_fail(
      WF_INVALID,
      "%s has no partial state; merge states of %s, and give the result to it as its state",
      wf_op_name(op), wf_op_name(state_op));
}

wf_status wf_partial(wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                     wf_dtype dtype, const wf_options *options, const wf_shard *shard,
                     wf_state *state, const wf_launch *launch) {
  if (!state) return wf_fail(WF_INVALID, "state is NULL");
  wf_options whole;
  WF_TRY(wf_read_options(options, sizeof whole, &whole));
  options = &whole;
  if (wf_is_op(op) && !wf_op_reduces(op)) return refuse_stateless(op);
  if (options->state || options->shard || options->exclusive || (options->scan && options->offsets))
    return wf_fail(
        WF_INVALID,
        "a partial state takes no option state, shard or exclusive, nor scan with offsets");
  wf_subcall subcall = {.phase = WF_PHASE_PARTIAL};
  wf_fold_use use;
  wf_index_grid g;
  WF_TRY(wf_check_request(device, op, input, axes, options, dtype, &subcall.request));
  WF_TRY(wf_choose_fold(&subcall.request, &use));
  WF_TRY(wf_place_shard(input, axes, shard, &g));

  wf_header header = header_of(&subcall.request, &use, options);
  WF_TRY(wf_check_empty(&header));
  if (options->labels) WF_TRY(wf_ignored_label(options, &header.ignored_label));
  header.slices = wf_slices_shape(input, axes, options);
  header.positions = wf_reduced_volume(input, axes);
  if (wf_squeeze(&header.slices).rank == WF_MAX_RANK)
    return wf_fail(WF_INVALID, "the result has rank %d, which leaves no axis for a state's bytes",
                   WF_MAX_RANK);
  if (use.indexed) {
    if (options->offsets)
      return wf_fail(WF_INVALID,
                     "offsets is given, but a segment's indices have no place among shards");
    WF_TRY(wf_check_positions(&subcall.request, g.end));
    subcall.index_strides = g.strides;
    subcall.index_base = g.base;
    header.index_end = g.end;
    header.index_grid = header.positions ? g.hash | 1 : 0;
  }
  wf_tensor payload = wf_payload_of(state);
  wf_result result = {op, &payload, options};
  WF_TRY(wf_run_call(device, &(wf_call){input, axes, &result, 1, &subcall, NULL, sizeof whole},
                     launch));
  wf_write_header(&header, state);
  return WF_OK;
}
