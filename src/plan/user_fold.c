#include "plan/user_fold.h"

#include "base/error.h"
#include "fold/dtype.h"

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

static bool has_wide_input(const wf_request *request) {
  return wf_needs_f64(request->input) || wf_needs_f64(request->second) ||
         wf_needs_f64(request->third);
}

wf_dtype wf_fold_default_real(const wf_request *request) {
  wf_dtype inputs[] = {request->input, request->second, request->third}, common = WF_NO_DTYPE;
  if (has_wide_input(request)) return WF_F64;
  for (int i = 0; i < 3; i++) {
    if (!inputs[i] || wf_is_integer(inputs[i])) continue;
    wf_dtype real = wf_arithmetic_dtype(wf_real_dtype(inputs[i]));
    common = !common || common == real ? real : WF_F32;
  }
  return common ? common : WF_F64;
}

static wf_dtype field_dtype(const wf_request *request, int type, wf_dtype real) {
  switch (type) {
  case WF_FIELD_ELEMENT: return request->input;
  case WF_FIELD_SECOND: return request->second ? request->second : request->input;
  case WF_FIELD_THIRD: return request->third ? request->third : request->input;
  case WF_FIELD_REAL: return real;
  default: return (wf_dtype)type;
  }
}

wf_dtype wf_fold_result_dtype(const wf_request *request, int result) {
  return field_dtype(request, request->fold->results.at[result].type, request->result);
}

static size_t bytes_of(const wf_fields *fields, const wf_request *request, wf_dtype real) {
  size_t bytes = 0, widest = 4;
  for (int i = 0; i < fields->count; i++) {
    wf_dtype dtype = wf_value_dtype(field_dtype(request, fields->at[i].type, real));
    size_t alignment = wf_dtype_size(wf_real_dtype(dtype));
    bytes = round_up(bytes, alignment) + wf_dtype_size(dtype) * (size_t)fields->at[i].count;
    if (alignment > widest) widest = alignment;
  }
  return round_up(bytes, widest);
}

static bool has_real_result(const wf_fold *fold) {
  for (int i = 0; i < fold->results.count; i++)
    if (fold->results.at[i].type == WF_FIELD_REAL) return true;
  return false;
}

wf_status wf_choose_user_fold(const wf_request *request, wf_fold_use *use) {
  const wf_fold *fold = request->fold;
  const bool maps = request->op == WF_FOLD_MAP;
  if (maps && !fold->maps)
    return wf_fail(WF_INVALID, "fold %s has no WF_FN wf_real map(results r, item e, params p)",
                   fold->name);
  bool wide =
      has_wide_input(request) || ((maps || has_real_result(fold)) && wf_needs_f64(request->result));
  wf_dtype real = wide ? WF_F64 : WF_F32;
  size_t state_bytes = bytes_of(&fold->state, request, real);
  if (state_bytes > WF_MAX_STATE_BYTES)
    return wf_fail(WF_INVALID, "the state of fold %s takes %zu bytes for %s input; the limit is %d",
                   fold->name, state_bytes, wf_dtype_name(request->input), WF_MAX_STATE_BYTES);
  // The results go from thread to thread in the room that the states took.
  if (maps && bytes_of(&fold->results, request, real) > state_bytes)
    return wf_fail(WF_INVALID, "fold %s maps, so its RESULTS may take no more bytes than its STATE",
                   fold->name);
  size_t param_bytes = wf_fold_parameter_offset(fold, fold->params.count);
  *use = (wf_fold_use){.kind = WF_FOLD_USER,
                       .accumulator = real,
                       .user = fold,
                       .outputs = maps ? 1 : fold->results.count,
                       .param_bytes = param_bytes ? (int)round_up(param_bytes, 8) : 8,
                       .state_bytes = (int)state_bytes,
                       .indexed = fold->indexed};
  return WF_OK;
}
