#include "api/query.h"

#include <string.h>

#include "api/check.h"
#include "api/device.h"
#include "api/lower.h"
#include "base/memory.h"
#include "base/sized.h"
#include "base/error.h"
#include "plan/params.h"
#include "plan/scalar.h"

void wf_describe_outputs(const wf_dtype *dtypes, int count, const wf_shape *shape, int state_bytes,
                         wf_result_info *info) {
  wf_shape squeezed = wf_squeeze(shape);
  info->rank = squeezed.rank;
  memcpy(info->shape, squeezed.at, sizeof info->shape);
  info->state_bytes = (size_t)state_bytes;
  info->payload_bytes = (uint64_t)(wf_shape_volume(shape) * state_bytes);
  info->dtype = dtypes[0];
  info->output_count = count;
  memcpy(info->output_dtypes, dtypes, (size_t)count * sizeof *dtypes);
}

wf_status wf_write_result_info(wf_result_info *given, const wf_result_info *found) {
  return wf_write_sized("info", given, WF_SIZES(wf_result_info, output_dtypes), found);
}

wf_status wf_find_identity(const wf_request *request, wf_dtype accumulator,
                           const wf_options *options, wf_result_info *info) {
  if (!wf_op_is_users(request->op) && !wf_op_sorts(request->op)) {
    wf_params params;
    WF_TRY(wf_check_params(request, accumulator, options));
    WF_TRY(wf_encode_params(request, accumulator, options, &params));
    bool has_one = wf_ops[request->op]->identity != WF_IDENTITY_ERROR || options->initial.dtype;
    if (has_one && !wf_op_maps(request->op))
      info->identity = wf_identity_of(request, accumulator, &params);
    if (request->sunk && !wf_op_maps(request->op)) {
      wf_softmax_params own;
      WF_TRY(wf_encode_softmax_params(request, accumulator, options, &own));
      info->identity = options->sinks ? (wf_scalar){0}
                                      : wf_stored_scalar(wf_number_of(accumulator, own.sink, 0),
                                                         request->result);
    }
  }
  int filled = request->fold ? info->output_count : 1;
  for (int i = filled; options->empty.dtype && i-- > 0;) {
    uint64_t parts[2];
    WF_TRY(wf_encode_empty(&options->empty, info->output_dtypes[i], parts));
    info->identity = wf_scalar_of_bits(parts, info->output_dtypes[i]);
  }
  return WF_OK;
}

static wf_status ask_back_end(const wf_device *device, const wf_call *call) {
  struct {
    wf_steps steps;
    wf_lowered lowered;
  } *s = wf_malloc(sizeof *s);
  if (!s) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a query");
  wf_status status = wf_list_steps(device, call, &s->steps);
  for (int i = 0; status == WF_OK && i < s->steps.count; i++) {
    status = wf_lower(call, &s->steps, &s->steps.at[i], &s->lowered);
    if (status == WF_OK) status = device->backend->supports(device->self, &s->lowered.problem);
  }
  wf_free(s);
  return status;
}

wf_status wf_query(const wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                   wf_dtype dtype, const wf_options *options, wf_result_info *info) {
  wf_options whole;
  WF_TRY(wf_read_options(options, sizeof whole, &whole));
  options = &whole;
  wf_subcall subcall = {.phase = WF_PHASE_QUERY};
  WF_TRY(wf_check_request(device, op, input, axes, options, dtype, &subcall.request));
  const wf_request *request = &subcall.request;
  wf_fold_use use;
  WF_TRY(wf_choose_fold(request, &use));
  wf_result_info found = {0};

  // A normalising state may have widened the request's result, but not the call's.
  wf_dtype dtypes[WF_MAX_FOLD_OUTPUTS] = {dtype ? dtype : wf_default_result(request)};
  for (int i = op == WF_FOLD ? 0 : 1; i < use.outputs; i++) dtypes[i] = wf_output_dtype(request, i);
  wf_shape shape = wf_output_shape(op, input, axes, options);
  wf_describe_outputs(dtypes, use.outputs, &shape,
                      wf_op_reduces(op) ? wf_stored_bytes(request, &use) : 0, &found);
  wf_shape slices = wf_slices_shape(input, axes, options);
  found.payload_bytes = (uint64_t)wf_shape_volume(&slices) * found.state_bytes;
  WF_TRY(wf_find_identity(request, use.accumulator, options, &found));

  wf_tensor outputs[WF_MAX_FOLD_OUTPUTS];
  wf_shape shapes[WF_MAX_FOLD_OUTPUTS];
  for (int i = 0; i < found.output_count; i++) {
    shapes[i] = wf_squeeze(&shape);
    WF_TRY(wf_add_array_axis(request, i, &shapes[i]));
    outputs[i] =
        (wf_tensor){.dtype = found.output_dtypes[i], .rank = shapes[i].rank, .shape = shapes[i].at};
  }
  wf_result result = {op, outputs, options};
  wf_tensor normaliser;
  WF_TRY(ask_back_end(device,
                      &(wf_call){input, axes, &result, 1, &subcall, &normaliser, sizeof whole}));
  return wf_write_result_info(info, &found);
}
