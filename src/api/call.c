#include "api/call.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "plan/selection.h"

static const char *input_name(int role) {
  return role == WF_ROLE_INPUT          ? "input"
         : role == WF_ROLE_STATES       ? "the state's payload"
         : role == WF_ROLE_OTHER_STATES ? "another state's payload"
                                        : wf_option_rows[role - WF_ROLE_OPTION].name;
}

wf_phrase wf_role_phrase(const wf_call *call, int result, int role) {
  wf_phrase phrase;
  int length;
  if (role < WF_ROLE_OUTPUT)
    length = snprintf(phrase.chars, sizeof phrase.chars, "%s", input_name(role));
  else if (wf_output_count(call, &call->results[result]) > 1)
    length = snprintf(phrase.chars, sizeof phrase.chars, "output %d", role - WF_ROLE_OUTPUT);
  else
    length = snprintf(phrase.chars, sizeof phrase.chars,
                      wf_writes_states(call) ? "the new payload" : "output");
  if (call->count > 1 && role != WF_ROLE_INPUT)
    snprintf(phrase.chars + length, sizeof phrase.chars - (size_t)length, " of result %d", result);
  return phrase;
}

static int64_t count_of(const wf_scalar *checked) {
  int64_t count;
  wf_read_count("", checked, "", INT64_MAX, &count);
  return count;
}

int64_t wf_segment_count(const wf_options *options) {
  return options->offsets ? options->offsets->shape[0] - 1 : count_of(&options->groups);
}

wf_shape wf_slices_shape(const wf_tensor *input, wf_axes axes, const wf_options *options) {
  bool is_cut = wf_cuts_axis(options);
  wf_shape shape = {.rank = input->rank, .dropped = is_cut ? 0 : wf_axes_within(axes, input->rank)};
  int64_t slices = is_cut ? wf_segment_count(options) : 1;
  for (int i = 0; i < input->rank; i++) shape.at[i] = axes & WF_AXIS(i) ? slices : input->shape[i];
  return shape;
}

wf_shape wf_output_shape(wf_op op, const wf_tensor *input, wf_axes axes,
                         const wf_options *options) {
  wf_shape shape = wf_slices_shape(
      input, wf_op_maps(op) || wf_op_sorts(op) || options->scan ? 0 : axes, options);
  if (wf_op_sorts(op)) shape.at[0] = 2 * shape.at[0] + wf_segment_count(options) + 1;
  if (op == WF_TOP_K) {
    int last = 63 - __builtin_clzll(shape.dropped);
    shape.dropped ^= WF_AXIS(last);
    shape.at[last] = count_of(&options->k);
  }
  if (op == WF_QUANTILE && options->qs) {
    memmove(shape.at + 1, shape.at, (size_t)shape.rank++ * sizeof *shape.at);
    shape.at[0] = options->qs->shape[0];
    shape.dropped <<= 1;
  }
  return shape;
}

wf_status wf_add_array_axis(const wf_request *request, int output, wf_shape *shape) {
  if (!wf_array_length(request, output)) return WF_OK;
  if (shape->rank == WF_MAX_RANK)
    return wf_fail(WF_INVALID, "input has rank %d, which leaves no axis for an array", WF_MAX_RANK);
  shape->at[shape->rank++] = wf_array_length(request, output);
  return WF_OK;
}

wf_axes wf_skipped_axes(wf_option option, const wf_tensor *tensor, const wf_shape *slices) {
  return wf_skips_reduced_axes(option) && tensor->rank < slices->rank ? slices->dropped : 0;
}

wf_shape wf_squeeze(const wf_shape *shape) {
  wf_shape squeezed = {0};
  for (int i = 0; i < shape->rank; i++)
    if (!(shape->dropped & WF_AXIS(i))) squeezed.at[squeezed.rank++] = shape->at[i];
  return squeezed;
}

bool wf_has_shape(const wf_shape *shape, int rank, const int64_t *lengths) {
  if (shape->rank != rank) return false;
  return rank == 0 || memcmp(shape->at, lengths, (size_t)rank * sizeof *lengths) == 0;
}

int64_t wf_shape_volume(const wf_shape *shape) {
  int64_t volume = 1;
  for (int i = 0; i < shape->rank; i++) volume *= shape->at[i];
  return volume;
}

int64_t wf_reduced_volume(const wf_tensor *input, wf_axes axes) {
  int64_t volume = 1;
  for (int i = 0; i < input->rank; i++)
    if (axes & WF_AXIS(i)) volume *= input->shape[i];
  return volume;
}
