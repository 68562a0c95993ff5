// What the tables of operations and options show to front ends.
#include "base/error.h"
#include "base/text.h"
#include "plan/choice.h"

wf_op wf_op_from_name(const char *name) {
  for (wf_op op = 1; name && wf_is_op(op); op++)
    if (wf_same_name(name, wf_op_name(op))) return op;
  return WF_NO_OP;
}

static wf_result_kind result_kind(wf_typing typing) {
  switch (typing) {
  case WF_TYPING_WIDEN: return WF_RESULT_TOTAL;
  case WF_TYPING_KEEP:
  case WF_TYPING_MAGNITUDE:
  case WF_TYPING_BITS: return WF_RESULT_ELEMENT;
  case WF_TYPING_INDEX: return WF_RESULT_INDEX;
  case WF_TYPING_TRUTH: return WF_RESULT_TRUTH;
  case WF_TYPING_COUNT: return WF_RESULT_COUNT;
  default: return WF_RESULT_FLOAT;
  }
}

wf_status wf_op_describe(wf_op op, wf_op_info *info) {
  if (!wf_is_op(op))
    return wf_fail(WF_INVALID, "op is %d; an operation is from 1 to %d", (int)op, WF_LAST_OP);
  static const char *const second_outputs[] = {[WF_SECOND_TOTAL] = "total",
                                               [WF_SECOND_INDICES] = "indices",
                                               [WF_SECOND_LOG_PROBABILITY] = "log_prob"};
  const wf_descriptor *d = wf_ops[op];
  wf_op_info whole = {.name = wf_op_name(op),
                      .summary = d->summary,
                      .job = d->job,
                      .result = result_kind(d->typing),
                      .input_dtypes = d->inputs,
                      .options = wf_op_options(op),
                      .required_options = d->required,
                      .in_place = d->in_place,
                      .last_axis = d->last_axis,
                      .forward = d->forward,
                      .state_op = wf_op_reduces(op) ? op : d->state_op,
                      .second_output = second_outputs[d->second_output.kind]};
  for (wf_option option = 0; option < WF_OPT_COUNT; option++) {
    const wf_tensor_use *use = wf_op_tensor(op, option);
    if (use && use->required) whole.required_options |= WF_OPT_BIT(option);
    if (use && use->overwritable) whole.overwrites |= WF_OPT_BIT(option);
  }
  for (wf_op other = 1; wf_is_op(other) && !whole.backward; other++)
    if (wf_ops[other]->forward == op) whole.backward = other;
  return wf_write_sized("info", info, WF_SIZES(wf_op_info, second_output), &whole);
}

wf_dtype wf_op_result_dtype(wf_op op, wf_dtype input) {
  if (!wf_is_op(op) || op == WF_FOLD || !wf_dtype_in(input, wf_ops[op]->inputs)) return WF_NO_DTYPE;
  return wf_default_result(&(wf_request){.op = op, .input = input});
}

wf_dtypes wf_op_result_dtypes(wf_op op, wf_dtype input) {
  return wf_is_op(op) && wf_dtype_in(input, wf_ops[op]->inputs) ? wf_result_dtypes(op, input) : 0;
}

int wf_option_count(void) { return WF_OPT_COUNT; }

wf_status wf_option_at(int index, wf_option_info *info) {
  if (index < 0 || index >= WF_OPT_COUNT)
    return wf_fail(WF_INVALID, "index is %d; an option is from 0 to %d", index, WF_OPT_COUNT - 1);
  const wf_option_row *row = &wf_option_rows[index];
  wf_option_info whole = {.name = row->name,
                          .summary = row->summary,
                          .kind = row->kind,
                          .offset = row->offset,
                          .skips_reduced_axes = wf_skips_reduced_axes((wf_option)index),
                          .choices = wf_option_choices((wf_option)index)};
  for (wf_op op = 1; wf_is_op(op); op++) {
    const wf_tensor_use *use = wf_op_tensor(op, (wf_option)index);
    if (use) whole.dtypes |= use->dtypes;
  }
  return wf_write_sized("info", info, WF_SIZES(wf_option_info, choices), &whole);
}
