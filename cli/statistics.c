#include "statistics.h"

#include <stdlib.h>

#include "support.h"

static output *output_of(run *r, int index) {
  return &r->outputs[r->first_output[r->job->count] + index];
}

// A parameter's gradient has the weight's shape, or without one that of a slice.
static dense_layout layout_of(job *j, int option) {
  const bool is_gradient = option_info(option).kind == WF_OPTION_GRADIENT;
  const array *weight = option_array(j, OPTION(weight));
  if (is_gradient && weight) return weight->layout;
  const dense_layout *input = input_layout(j), slices = slices_layout(j);
  dense_layout layout = {0};
  for (int axis = 0; axis < input->rank; axis++) {
    const bool is_reduced = has_axis(j->axes, axis);
    if (is_gradient && (is_reduced || layout.rank))
      layout.shape[layout.rank++] = is_reduced ? input->shape[axis] : 1;
    if (!is_gradient && (!is_reduced || j->keepdims || slices.shape[axis] != 1))
      layout.shape[layout.rank++] = slices.shape[axis];
  }
  return layout;
}

void open_statistics(run *r) {
  job *j = r->job;
  for (int i = 0; i < j->statistic_count; i++) {
    output *o = output_of(r, i);
    o->path = j->statistics[i].path;
    o->header.layout = o->layout = layout_of(j, j->statistics[i].option);
    o->header.dtype = j->inputs[0].array.dtype == WF_F64 ? WF_F64 : WF_F32;
    const box whole = whole_box(&o->layout);
    o->header.data_bytes = (size_t)box_volume(&o->layout, &whole) * wf_dtype_size(o->header.dtype);
    open_output(o);
  }
}

void attach_statistics(run *r) {
  const job *j = r->job;
  for (int i = 0; i < j->statistic_count; i++) {
    const output *o = output_of(r, i);
    const box whole = whole_box(&o->layout);
    const int option = j->statistics[i].option;
    staged *s = &r->statistics[i];
    s->view = packed_view(&o->layout, &whole);
    s->tensor = view_tensor(&s->view, o->header.dtype, NULL, 0);
    allocate_staged(j->device, s);
    for (int op = 0; op < j->count; op++)
      if (gets_option(j, op, option))
        *(const wf_tensor **)((char *)&r->call->options[op] + option_info(option).offset) =
            &s->tensor;
  }
}

void emit_statistics(run *r) {
  for (int i = 0; i < r->job->statistic_count; i++) {
    void *copy;
    const box whole = whole_box(&output_of(r, i)->layout);
    write_output(output_of(r, i), &whole, fetch_staged(r->job->device, &r->statistics[i], &copy));
    free(copy);
    unstage(r->job->device, &r->statistics[i]);
  }
}
