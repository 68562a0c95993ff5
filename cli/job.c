#include "job.h"

#include <stdlib.h>

#include "operation.h"
#include "support.h"

static bool is_norm(wf_op op) { return op == WF_NORM; }

// An option goes to the operations that take it. If none does, it goes to all, and the library
// says why it cannot be.
static bool is_given(const job *j, wf_op op, bool (*takes)(wf_op)) {
  bool is_taken = false;
  for (int i = 0; i < j->count; i++) is_taken |= takes(j->ops[i]);
  return takes(op) || !is_taken;
}

static wf_options options_for(const job *j, wf_op op, const wf_tensor *const *tensors) {
  wf_options options = j->options;
  options.where = tensors[WHERE];
  options.offsets = tensors[OFFSETS];
  if (is_given(j, op, takes_bias)) options.bias = tensors[BIAS];
  if (is_given(j, op, is_backward)) options.second = tensors[GRADIENT];
  if (is_given(j, op, takes_scale))
    options.scales = tensors[SCALES];
  else
    options.scale = 0;
  if (!is_given(j, op, takes_initial)) options.initial.dtype = WF_NO_DTYPE;
  if (!is_given(j, op, is_arg)) options.last = false;
  if (!is_given(j, op, is_spread)) options.correction = 0;
  if (!is_given(j, op, is_norm)) options.ord = 0;
  return options;
}

static void assemble(const job *j, const array *arrays, band b, call *c) {
  const wf_tensor *tensors[ROLES];
  for (role r = INPUT; r < ROLES; r++)
    tensors[r] =
        stage(j->device, &arrays[r], r == OFFSETS ? (band){.axis = -1} : b, &c->tensors[r]);
  c->input = tensors[INPUT];
  for (int i = 0; i < j->count; i++) {
    wf_result_info *info = &c->infos[i];
    info->size = sizeof *info;
    c->options[i] = options_for(j, j->ops[i], tensors);
    require_ok(wf_query(j->device, j->ops[i], c->input, j->axes, j->dtype, &c->options[i], info));
    // In the input's order, the results of successive bands follow one another.
    c->output_views[i] =
        (arrays[INPUT].is_fortran ? fortran_view : dense_view)(info->rank, info->shape);
    c->outputs[i] = view_tensor(&c->output_views[i], info->dtype, c->outputs[i].data, 0);
    c->results[i] = (wf_result){j->ops[i], &c->outputs[i], &c->options[i]};
  }
}

void aim_call(const job *j, band b, call *c) { assemble(j, j->arrays, b, c); }

call *outline_call(const job *j) {
  array outlines[ROLES];
  for (role r = INPUT; r < ROLES; r++) {
    outlines[r] = j->arrays[r];
    outlines[r].data = NULL;
  }
  call *c = allocate_zeros(1, sizeof *c);
  assemble(j, outlines, (band){.axis = -1}, c);
  return c;
}

void release_call(const job *j, call *c) {

  for (role r = INPUT; r < ROLES; r++) unstage(j->device, &c->tensors[r]);
  for (int i = 0; i < j->count; i++)
    if (c->outputs[i].data) wf_device_free(j->device, c->outputs[i].data);
  free(c);
}

void release_job(job *j) {
  for (role r = INPUT; r < ROLES; r++) release_array(&j->arrays[r]);
  wf_device_close(j->device);
}
