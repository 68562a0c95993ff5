#include "api/check.h"

#include <inttypes.h>
#include <math.h>

#include "api/check_tensor.h"
#include "api/device.h"
#include "api/shard.h"
#include "api/state_header.h"
#include "base/error.h"
#include "plan/kept.h"
#include "plan/selection.h"

wf_status wf_check_options(wf_op op, const wf_options *options) {
  if (!wf_is_op(op))
    return wf_fail(WF_INVALID, "op is %d; an operation is from %d to %d", (int)op, WF_SUM,
                   WF_LAST_OP);
  wf_option_set given = wf_given_options(options, sizeof *options);
  wf_option_set foreign = given & ~wf_op_options(op), missing = wf_ops[op]->required & ~given;
  if (foreign)
    return wf_fail(WF_INVALID, "%s is given, but %s does not take it",
                   wf_option_rows[__builtin_ctzll(foreign)].name, wf_op_name(op));
  if (wf_op_is_users(op) && !options->fold)
    return wf_fail(WF_INVALID, "fold is NULL; give one from wf_fold_create");
  if (missing)
    return wf_fail(WF_INVALID, "%s needs %s", wf_op_name(op),
                   wf_option_rows[__builtin_ctzll(missing)].name);
  if (!WF_KEEPS(scan) && options->scan) return wf_refuse_left_out("scan", "WARPFOLD_OPS");
  if (!WF_KEEPS(group) && wf_has_groups(options))
    return wf_refuse_left_out("group", "WARPFOLD_OPS");
  if (!options->scan && (options->exclusive || options->reverse))
    return wf_fail(WF_INVALID, "%s is set, but scan is not",
                   options->exclusive ? "exclusive" : "reverse");
  if (__builtin_popcountll(given & (WF_OPT(OFFSETS) | WF_OPT(KEYS) | WF_OPT(GROUPING))) > 1)
    return wf_fail(WF_INVALID, "only one of offsets, keys and grouping can cut the axis");
  if (options->scan && wf_has_groups(options))
    return wf_fail(WF_INVALID, "scan is set, which takes offsets but no keys");
  if (!wf_op_sorts(op) && wf_has_groups(options) != (options->groups.dtype != WF_NO_DTYPE))
    return wf_fail(WF_INVALID, wf_has_groups(options) ? "keys need a count of groups"
                                                      : "groups is given, but no keys");
  if ((given & WF_SINK_OPTIONS) == WF_SINK_OPTIONS)
    return wf_fail(WF_INVALID, "sink and sinks are both given; give one of them");
  if ((given & WF_BIAS_SCALE_OPTIONS) == WF_BIAS_SCALE_OPTIONS)
    return wf_fail(WF_INVALID, "bias_scale and bias_scales are both given; give one of them");
  if (options->saved_rstd && options->eps.dtype)
    return wf_fail(WF_INVALID, "eps and saved_rstd are both given; give one of them");
  if (options->by_weights && !options->weights)
    return wf_fail(WF_INVALID, "by_weights is set, but weights is NULL");
  if (options->scan && options->fold && wf_fold_has_arrays(options->fold))
    return wf_fail(WF_UNSUPPORTED, "scan is set, but fold %s has an ARRAY among its results",
                   options->fold->name);
  if (options->residual && options->skip_nan)
    return wf_fail(WF_INVALID, "skip_nan is set, but would miss the NaNs of residual; use where");
  if (options->ord != 0 && options->ord != 1 && options->ord != 2 && options->ord != INFINITY)
    return wf_fail(WF_INVALID, "ord is %g, but must be 1, 2 or inf", options->ord);
  return WF_OK;
}

static wf_status check_input(wf_op op, const wf_tensor *input, wf_axes axes) {
  WF_TRY(wf_check_tensor("input", input, WF_ALL_DTYPES));
  if (!wf_dtype_in(input->dtype, wf_ops[op]->inputs))
    return wf_fail(WF_INVALID, "input has dtype %s, but %s takes %s", wf_dtype_name(input->dtype),
                   wf_op_name(op), wf_dtypes_phrase(wf_ops[op]->inputs).chars);
  wf_axes beyond = axes ^ wf_axes_within(axes, input->rank);
  if (beyond && axes != WF_ALL_AXES)
    return wf_fail(WF_INVALID, "axes holds axis %d, but input has rank %d", __builtin_ctzll(beyond),
                   input->rank);
  return WF_OK;
}

static wf_status check_one_axis(const char *user, const wf_tensor *input, wf_axes axes) {
  int reduced = __builtin_popcountll(wf_axes_within(axes, input->rank));
  if (reduced == 1) return WF_OK;
  return wf_fail(WF_INVALID, "axes holds %d axes, but %s exactly one", reduced, user);
}

static wf_status check_offsets(const wf_tensor *offsets, const wf_tensor *input, wf_axes axes) {
  if (offsets->rank != 1 || offsets->shape[0] == 0)
    return wf_fail(
        WF_INVALID,
        "offsets has shape %s, but must have one axis, one longer than the number of segments",
        wf_shape_phrase(offsets->rank, offsets->shape).chars);
  return check_one_axis("offsets cuts", input, axes);
}

static wf_status check_groups(const wf_tensor *input, wf_axes axes, const wf_options *options) {
  int64_t groups;
  WF_TRY(wf_read_count("the count of groups", &options->groups, "", WF_MAX_ELEMENTS, &groups));
  WF_TRY(check_one_axis("keys take", input, axes));
  const wf_tensor *given = options->keys       ? options->keys
                           : options->grouping ? options->grouping
                                               : input;
  int64_t length = wf_reduced_volume(input, axes);
  if (options->grouping) length = 2 * length + groups + 1;
  if (given->rank == 1 && given->shape[0] == length) return WF_OK;
  return wf_fail(
      WF_INVALID, "%s has shape %s, but must have %s%s", options->grouping ? "grouping" : "keys",
      wf_shape_phrase(given->rank, given->shape).chars, wf_shape_phrase(1, &length).chars,
      options->grouping ? " for this axis and count of groups"
                        : ": a key for each position on the axis");
}

// A user's fold needs as many tensors as it has inputs.
static wf_status check_fold_inputs(const wf_options *options) {
  int inputs = options->fold->inputs;
  const wf_tensor *further[] = {options->second, options->third};
  for (int i = 0; i < 2; i++)
    if ((further[i] != NULL) != (inputs > i + 1))
      return wf_fail(WF_INVALID, "%s is %s, but %s takes %d input%s", i == 0 ? "second" : "third",
                     further[i] ? "given" : "NULL", options->fold->name, inputs,
                     inputs == 1 ? "" : "s");
  return WF_OK;
}

static wf_status check_tensor_option(const wf_device *device, wf_op op, const wf_options *options,
                                     wf_option option) {
  const wf_tensor_use *use = wf_op_tensor(op, option);
  const wf_tensor *tensor = wf_option_tensor(options, sizeof *options, option);
  const char *name = wf_option_rows[option].name;
  if (use && use->required && !tensor)
    return wf_fail(WF_INVALID, "%s is NULL, but %s needs it", name, wf_op_name(op));
  if (!use || !tensor) return WF_OK;
  WF_TRY(wf_check_tensor(name, tensor, use->dtypes));
  return use->read_as_bits ? WF_OK : wf_check_device_has(device, name, tensor->dtype);
}

static wf_status check_statistic(const char *name, const wf_tensor *tensor, const wf_tensor *input,
                                 wf_axes axes, const wf_options *options) {
  const wf_shape slices = wf_slices_shape(input, axes, options);
  if (wf_reduced_volume(input, axes) == 0 && wf_shape_volume(&slices) > 0)
    return wf_fail(WF_INVALID, "%s is given, but an empty axis has none", name);
  return wf_check_written(name, tensor, &slices);
}

static wf_status check_gradient(const char *name, const wf_tensor *tensor, const wf_tensor *input) {
  WF_TRY(wf_check_broadcast(name, tensor, input->rank, input->shape));
  return wf_check_distinct(name, tensor);
}

static wf_status check_tensor_options(const wf_device *device, wf_op op, const wf_tensor *input,
                                      wf_axes axes, const wf_options *options) {
  if (options->fold) WF_TRY(check_fold_inputs(options));
  for (wf_option option = 0; option < WF_OPT_COUNT; option++)
    WF_TRY(check_tensor_option(device, op, options, option));
  if (options->offsets) WF_TRY(check_offsets(options->offsets, input, axes));
  if (options->groups.dtype) WF_TRY(check_groups(input, axes, options));
  if (options->scan) WF_TRY(check_one_axis("a scan runs along", input, axes));
  wf_shape slices = wf_slices_shape(input, axes, options);
  WF_TRY(wf_check_shape("the result", slices.rank, slices.at));
  for (wf_option option = 0; option < WF_OPT_COUNT; option++) {
    const wf_option_row *row = &wf_option_rows[option];
    const wf_tensor *tensor = wf_option_tensor(options, sizeof *options, option);
    if (tensor && row->kind == WF_OPTION_PER_ELEMENT)
      WF_TRY(wf_check_broadcast(row->name, tensor, input->rank, input->shape));
    if (tensor && row->kind == WF_OPTION_PER_SLICE)
      WF_TRY(wf_check_per_slice(option, tensor, &slices));
    if (tensor && wf_is_written_option(option) && wf_cuts_axis(options))
      return wf_fail(WF_INVALID, "%s is given, but is not written for segments or groups",
                     row->name);
    if (tensor && row->kind == WF_OPTION_GRADIENT) WF_TRY(check_gradient(row->name, tensor, input));
    if (tensor && row->kind == WF_OPTION_STATISTIC)
      WF_TRY(check_statistic(row->name, tensor, input, axes, options));
  }
  return WF_OK;
}

static wf_status check_selection(wf_op op, const wf_tensor *input, wf_axes axes,
                                 const wf_options *options) {
  if (op == WF_TOP_K && !wf_axes_within(axes, input->rank))
    return wf_fail(WF_INVALID, "axes is empty, but top_k needs an axis for its k values");
  if (op == WF_TOP_K)
    return wf_read_count("k", &options->k, "the slice's length, ", wf_reduced_volume(input, axes),
                         &(int64_t){0});
  if (options->shard) return wf_place_shard(input, ~axes, options->shard, &(wf_index_grid){0});
  if (!options->qs) return WF_OK;
  if (options->qs->rank != 1)
    return wf_fail(WF_INVALID, "qs has shape %s, but must have one axis",
                   wf_shape_phrase(options->qs->rank, options->qs->shape).chars);
  if (input->rank == WF_MAX_RANK)
    return wf_fail(WF_INVALID, "input has rank %d, which leaves no axis for qs", WF_MAX_RANK);
  wf_shape shape = wf_output_shape(op, input, axes, options);
  return wf_check_shape("the result", shape.rank, shape.at);
}

wf_status wf_check_positions(const wf_request *request, int64_t positions) {
  wf_typing typing = wf_ops[request->op]->typing;
  wf_dtype dtype = request->result;
  if (typing != WF_TYPING_INDEX && typing != WF_TYPING_COUNT) return WF_OK;
  if (!wf_is_integer(dtype) || wf_dtype_size(dtype) == 8) return WF_OK;
  int64_t most = ((int64_t)1 << (8 * wf_dtype_size(dtype) - wf_is_signed(dtype))) - 1;
  if (positions <= most) return WF_OK;
  return wf_fail(WF_INVALID,
                 "the result type is %s, which cannot count %" PRId64 " positions; use i64",
                 wf_dtype_name(dtype), positions);
}

wf_status wf_check_request(const wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                           const wf_options *options, wf_dtype dtype, wf_request *request) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  WF_TRY(wf_check_options(op, options));
  WF_TRY(check_input(op, input, axes));
  WF_TRY(wf_check_device_has(device, "input", input->dtype));
  WF_TRY(check_tensor_options(device, op, input, axes, options));

  wf_option_set given = wf_given_options(options, sizeof *options);
  if (given & WF_BIAS_SCALE_OPTIONS && !options->bias)
    return wf_fail(WF_INVALID, "bias_scale is given, but there is no bias");
  *request = (wf_request){.op = op,
                          .input = input->dtype,
                          .ord = options->ord == 1  ? WF_ORD_1
                                 : options->ord > 2 ? WF_ORD_INFINITY
                                                    : WF_ORD_2,
                          .exact = options->exact,
                          .last = options->last,
                          .biased = options->bias != NULL,
                          .capped = given & WF_OPT(SOFTCAP),
                          .smoothed = given & WF_OPT(LABEL_SMOOTHING),
                          .sunk = given & WF_SINK_OPTIONS,
                          .bias_scaled = given & WF_BIAS_SCALE_OPTIONS,
                          .has_rstd = options->saved_rstd != NULL,
                          .counted = options->empty.dtype != WF_NO_DTYPE,
                          .has_second_output = given & wf_ops[op]->second_output.given,
                          .filters = (uint8_t)wf_selection_variant(given),
                          .fold = options->fold};
  if (options->fold && options->second) request->second = options->second->dtype;
  if (options->residual) request->second = options->residual->dtype;
  if (options->weights) request->second = options->weights->dtype;
  if (options->fold && options->third) request->third = options->third->dtype;
  request->result = dtype ? dtype : wf_default_result(request);
  wf_dtypes results = wf_request_result_dtypes(request);
  if (!wf_dtype_in(request->result, results))
    return wf_fail(WF_INVALID, "the result type is %s, but %s%s of %s gives %s",
                   wf_dtype_phrase(request->result).chars, options->weights ? "a weighted " : "",
                   wf_op_name(op), wf_dtype_name(input->dtype), wf_dtypes_phrase(results).chars);
  if (op != WF_FOLD) WF_TRY(wf_check_device_has(device, "the result type", request->result));
  WF_TRY(wf_check_positions(request, wf_reduced_volume(input, axes)));
  request->widened = WF_KEEPS_F64 && device->has_f64 && wf_gains_from_f64(request);
  if (request->exact && !request->widened && wf_gains_from_f64(request))
    return wf_fail(WF_UNSUPPORTED,
                   "exact is set, which with weights needs f64 for integers of over 16 bits");
  if (wf_op_sorts(op) && request->result == WF_I32 && wf_segment_count(options) > INT32_MAX)
    return wf_fail(WF_INVALID,
                   "the result type is i32, which cannot number so many groups; use i64");
  if (wf_op_selects(op)) return check_selection(op, input, axes, options);
  if (options->scan && (options->state || options->shard) && (options->offsets || options->labels))
    return wf_fail(WF_INVALID, "a scan with offsets or labels takes neither state nor shard");
  if (wf_op_reduces(op) && !options->scan && (options->state || options->shard))
    return wf_fail(WF_INVALID, "%s is given, but %s does not take it unless it scans",
                   options->state ? "state" : "shard", wf_op_name(op));
  if (options->shard) WF_TRY(wf_place_shard(input, axes, options->shard, &(wf_index_grid){0}));
  if (options->shard && !options->state && !options->scan)
    return wf_fail(WF_INVALID,
                   "shard is given, but state is NULL; a shard needs that of the whole");
  if (!options->state) return WF_OK;
  if (options->labels && options->offsets)
    return wf_fail(WF_INVALID,
                   "offsets is given, but a segment's labels have no place among shards");
  wf_shape slices = wf_slices_shape(input, axes, options);
  return wf_adopt_normaliser(options, &slices, request);
}
