#include "api/check.h"

#include "api/check_tensor.h"
#include "base/error.h"

wf_status wf_check_identity(wf_op op, const wf_options *options) {
  if (wf_ops[op]->identity != WF_IDENTITY_ERROR || options->initial.dtype || options->empty.dtype)
    return WF_OK;
  return wf_fail(WF_INVALID, "%s over an empty axis has no result%s", wf_op_name(op),
                 wf_ops[op]->options & WF_OPT(INITIAL) ? "; give initial or empty"
                                                       : "; give empty");
}

static wf_status check_output(const wf_device *device, const char *name, const wf_tensor *output,
                              wf_dtypes dtypes, const wf_shape *shape) {
  WF_TRY(wf_check_tensor(name, output, dtypes));
  WF_TRY(wf_check_device_has(device, name, output->dtype));
  return wf_check_written(name, output, shape);
}

// The result type that the outputs ask for: of a user's fold, the widest of its `wf_real` ones.
static wf_dtype asked_dtype(const wf_result *result) {
  if (result->op != WF_FOLD) return result->output->dtype;
  const wf_fields *fields = &result->options->fold->results;
  wf_dtype asked = WF_NO_DTYPE;
  for (int i = 0; i < fields->count; i++)
    if (fields->at[i].type == WF_FIELD_REAL && asked != WF_F64)
      asked = wf_needs_f64(result->output[i].dtype) ? WF_F64 : WF_F32;
  return asked;
}

static wf_status check_outputs(const wf_device *device, const wf_call *call,
                               const wf_result *result, const wf_options *options,
                               const wf_request *request) {
  wf_shape shape = wf_output_shape(result->op, call->input, call->axes, options);
  wf_call alone = {.results = result, .count = 1, .zero_size = call->zero_size};
  for (int i = 0; i < wf_output_count(call, result); i++) {
    wf_dtypes dtypes = options->state && !options->scan ? WF_FLOATS : wf_output_dtypes(request, i);
    wf_shape own = shape;
    WF_TRY(wf_add_array_axis(request, i, &own));
    WF_TRY(check_output(device, wf_role_phrase(&alone, 0, WF_ROLE_OUTPUT + i).chars,
                        &result->output[i], dtypes, &own));
  }
  if (wf_ops[result->op]->second_output.kind == WF_SECOND_INDICES)
    WF_TRY(wf_check_positions(&(wf_request){.op = WF_ARGMAX, .result = result->output[1].dtype},
                              wf_reduced_volume(call->input, call->axes)));
  bool over_nothing = !wf_cuts_axis(options) && wf_reduced_volume(call->input, call->axes) == 0;
  if (call->subcall || !over_nothing || wf_shape_volume(&shape) == 0) return WF_OK;
  return wf_check_identity(result->op, options);
}

// A stored state's request may name types that no tensor of the call has.
static wf_status check_types(const wf_device *device, const wf_request *request,
                             const wf_fold_use *use) {
  WF_TRY(wf_check_device_has(device, "second", request->second));
  WF_TRY(wf_check_device_has(device, "third", request->third));
  wf_dtype dtype = WF_NO_DTYPE;
  const char *field = request->fold ? wf_fold_wide_field(request->fold, &dtype) : NULL;
  if (field && wf_check_device_has(device, field, dtype) != WF_OK)
    return wf_fail(WF_UNSUPPORTED, "fold %s: field %s", request->fold->name, wf_last_error());
  return wf_check_device_has(device, "the accumulator", use->accumulator);
}

static wf_status check_result(const wf_device *device, const wf_call *call, int index,
                              wf_request *request, wf_fold_use *use) {
  const wf_result *result = &call->results[index];
  wf_options whole;
  const wf_options *options = &whole;
  WF_TRY(wf_read_options(result->options, call->zero_size, &whole));
  if (!result->output) return wf_fail(WF_INVALID, "output is NULL");
  if (call->subcall) {
    *request = call->subcall->request;
  } else {
    WF_TRY(wf_check_options(result->op, options));
    WF_TRY(wf_check_request(device, result->op, call->input, call->axes, options,
                            asked_dtype(result), request));
  }
  WF_TRY(wf_choose_fold(request, use));
  WF_TRY(check_types(device, request, use));

  wf_shape slices = wf_slices_shape(call->input, call->axes, options);
  for (int role = WF_ROLE_STATES; role < WF_ROLE_OUTPUT + wf_writes_states(call); role++) {
    const wf_tensor *payload = wf_tensor_of(call, index, role);
    if (payload)
      WF_TRY(wf_check_payload(wf_role_phrase(call, index, role).chars, payload, &slices,
                              wf_stored_bytes(request, use)));
  }
  return wf_writes_states(call) ? WF_OK : check_outputs(device, call, result, options, request);
}

wf_status wf_check_call(const wf_device *device, const wf_call *call, wf_request *requests,
                        wf_fold_use *uses) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  if (call->count < 1 || call->count > WF_MAX_RESULTS)
    return wf_fail(WF_INVALID, "count is %d; a call has from 1 to %d results", call->count,
                   WF_MAX_RESULTS);
  if (!call->results) return wf_fail(WF_INVALID, "results is NULL");
  for (int i = 0; i < call->count; i++) {
    wf_status status = check_result(device, call, i, &requests[i], &uses[i]);
    if (status == WF_OK) continue;
    return call->count == 1 ? status : wf_fail(status, "result %d: %s", i, wf_last_error());
  }
  return WF_OK;
}
