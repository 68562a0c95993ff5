#include "api/call.h"

#include <stdio.h>
#include <string.h>

const wf_options wf_no_options = {0};

// A comparison with 0 would take a subnormal for 0 in some floating-point modes.
static bool is_set(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return bits << 1 != 0;
}

unsigned wf_given_options(const wf_options *o) {
  return (o->where ? WF_OPTION_WHERE : 0) | (o->skip_nan ? WF_OPTION_SKIP_NAN : 0) |
         (o->exact ? WF_OPTION_EXACT : 0) | (o->last ? WF_OPTION_LAST : 0) |
         (o->initial.dtype ? WF_OPTION_INITIAL : 0) |
         (is_set(o->correction) ? WF_OPTION_CORRECTION : 0) | (is_set(o->ord) ? WF_OPTION_ORD : 0) |
         (is_set(o->scale) ? WF_OPTION_SCALE : 0) | (o->scales ? WF_OPTION_SCALES : 0) |
         (o->bias ? WF_OPTION_BIAS : 0) | (o->state ? WF_OPTION_STATE : 0) |
         (o->offsets ? WF_OPTION_OFFSETS : 0) | (o->fold ? WF_OPTION_FOLD : 0) |
         (o->params ? WF_OPTION_PARAMS : 0) | (o->second ? WF_OPTION_SECOND : 0) |
         (o->third ? WF_OPTION_THIRD : 0);
}

const char *wf_option_name(unsigned options) {
  static const char *const names[] = {
      "where",  "skip_nan", "exact", "last",    "initial", "correction", "ord",    "scale",
      "scales", "bias",     "state", "offsets", "fold",    "params",     "second", "third"};
  return names[__builtin_ctz(options)];
}

wf_phrase wf_role_phrase(const wf_call *call, int result, int role) {
  static const char *const names[] = {"input",
                                      "where",
                                      "scales",
                                      "bias",
                                      "second",
                                      "third",
                                      "offsets",
                                      "the state's payload",
                                      "another state's payload"};
  wf_phrase phrase;
  int length;
  if (role < WF_ROLE_OUTPUT)
    length = snprintf(phrase.chars, sizeof phrase.chars, "%s", names[role]);
  else if (wf_output_count(call, &call->results[result]) > 1)
    length = snprintf(phrase.chars, sizeof phrase.chars, "output %d", role - WF_ROLE_OUTPUT);
  else
    length = snprintf(phrase.chars, sizeof phrase.chars,
                      wf_writes_states(call) ? "the new payload" : "output");
  if (call->count > 1 && role != WF_ROLE_INPUT)
    snprintf(phrase.chars + length, sizeof phrase.chars - (size_t)length, " of result %d", result);
  return phrase;
}

wf_shape wf_slices_shape(const wf_tensor *input, wf_axes axes, const wf_options *options) {
  wf_shape shape = {.rank = input->rank,
                    .dropped = options->offsets ? 0 : wf_axes_within(axes, input->rank)};
  int64_t slices = options->offsets ? options->offsets->shape[0] - 1 : 1;
  for (int i = 0; i < input->rank; i++) shape.at[i] = axes & WF_AXIS(i) ? slices : input->shape[i];
  return shape;
}

wf_shape wf_output_shape(wf_op op, const wf_tensor *input, wf_axes axes,
                         const wf_options *options) {
  return wf_slices_shape(input, wf_ops[op].normalises ? 0 : axes, options);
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
