// The merged state of all shards, as what one shard's softmax or gradient is made from. Or that of
// the earlier shards, from which a scan goes on.
#include "api/check_tensor.h"
#include "api/state_header.h"
#include "base/error.h"
#include "fold/user/fold.h"

static wf_status check_agrees(const char *option, bool given, bool made_with) {
  if (given == made_with) return WF_OK;
  return wf_fail(WF_INVALID, "%s is %s, but state was made %s it", option,
                 given ? "given" : "not given", made_with ? "with" : "without");
}

static wf_status check_same_fold(const wf_request *request, const wf_header *header) {
  const wf_request *made = &header->request;
  WF_TRY(check_agrees("exact", request->exact, made->exact));
  WF_TRY(check_agrees("last", request->last, made->last));
  WF_TRY(check_agrees("empty", request->counted, made->counted));
  WF_TRY(check_agrees("softcap", request->capped, made->capped));
  if (request->result == made->result && request->ord == made->ord &&
      request->widened == made->widened && request->second == made->second &&
      request->third == made->third &&
      (request->fold ? request->fold->hash : 0) == header->fold_hash)
    return WF_OK;
  return wf_fail(WF_INVALID, "state was made with other types, another ord or another fold");
}

wf_status wf_adopt_normaliser(const wf_options *options, const wf_shape *slices,
                              wf_request *request) {
  wf_header header;
  WF_TRY(wf_read_header("state", options->state, &header));
  const wf_request *made = &header.request;
  wf_op state_op = options->scan ? request->op : wf_ops[request->op]->state_op;
  if (made->op != state_op || made->input != request->input)
    return wf_fail(WF_INVALID, "state is that of %s of %s, but must be that of %s of %s",
                   wf_op_name(made->op), wf_dtype_name(made->input), wf_op_name(state_op),
                   wf_dtype_name(request->input));
  WF_TRY(check_agrees("bias", request->biased, made->biased));
  WF_TRY(check_agrees("scales", options->scales != NULL, header.has_scales));
  WF_TRY(check_agrees("bias_scales", options->bias_scales != NULL, header.has_bias_scales));
  WF_TRY(wf_check_later_sink(&header, options));
  request->sunk |= made->sunk;
  request->bias_scaled |= made->bias_scaled;
  if (request->exact) WF_TRY(check_agrees("exact", true, made->exact));
  if (request->result == WF_F64 && made->input != WF_F64 && made->result != WF_F64)
    return wf_fail(WF_INVALID, "the result type is f64, but state was made for %s",
                   wf_dtype_name(made->result));
  wf_shape wanted = wf_squeeze(slices), held = wf_squeeze(&header.slices);
  if (!wf_has_shape(&wanted, held.rank, held.at))
    return wf_fail(WF_INVALID, "state has shape %s, but the input's slices have %s",
                   wf_shape_phrase(held.rank, held.at).chars,
                   wf_shape_phrase(wanted.rank, wanted.at).chars);
  if (options->scan) return check_same_fold(request, &header);
  request->exact = made->exact;
  request->counted = made->counted;
  request->capped = made->capped;
  request->smoothed = made->smoothed;
  if (made->result == WF_F64) request->result = WF_F64;
  return WF_OK;
}

wf_status wf_adopt_numbers(wf_options *options, int64_t *index_end) {
  wf_header header;
  WF_TRY(wf_read_header("state", options->state, &header));
  if (header.has_scales) header.scale = options->scale; // which is refused later, unless it is 0
  if (options->scale != 0 && options->scale != header.scale)
    return wf_fail(WF_INVALID, "scale is %g, but state was made with %g", options->scale,
                   header.scale);
  const char *differing = wf_differing_number(&header, options);
  if (differing)
    return wf_fail(WF_INVALID, "%s must be as it was when the state was made", differing);
  wf_options made = wf_numbers_of(&header);
  options->scale = made.scale;
  options->softcap = made.softcap;
  options->bias_scale = made.bias_scale;
  if (!options->sink.dtype && !options->sinks) options->sink = made.sink;
  options->label_smoothing = made.label_smoothing;
  options->ignore_index = made.ignore_index;
  *index_end = header.index_end;
  return WF_OK;
}
