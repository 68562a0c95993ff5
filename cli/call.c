#include "call.h"

#include <stdlib.h>
#include <string.h>

#include "support.h"

static void copy_option(wf_options *to, const wf_options *from, int option) {
  wf_option_info info = option_info(option);
  size_t size = info.kind == WF_OPTION_FLAG     ? sizeof(bool)
                : info.kind == WF_OPTION_CHOICE ? sizeof(int32_t)
                : info.kind == WF_OPTION_REAL   ? sizeof(double)
                : info.kind == WF_OPTION_SCALAR ? sizeof(wf_scalar)
                                                : sizeof(void *);
  memcpy((char *)to + info.offset, (const char *)from + info.offset, size);
}

static void choose_options(const job *j, call *c) {
  wf_options all = j->options;
  for (int i = 1; i < j->input_count; i++)
    *(const wf_tensor **)((char *)&all + option_info(j->inputs[i].option).offset) =
        &c->inputs[i].tensor;
  for (int i = 0; i < j->count; i++) {
    c->options[i] = (wf_options){.size = sizeof all};
    for (int option = 0; option < wf_option_count(); option++)
      if (j->given >> option & 1 && gets_option(j, i, option))
        copy_option(&c->options[i], &all, option);
  }
}

wf_options later_options(const call *c, int index) {
  wf_options later = {.size = sizeof later};
  for (int option = 0; option < wf_option_count(); option++)
    if (option_info(option).kind == WF_OPTION_PER_SLICE)
      copy_option(&later, &c->options[index], option);
  later.result_gradient = NULL; // the states are those of the forward call
  return later;
}

// Puts an axis in front of a layout and of a part of it.
static void add_leading_axis(int64_t length, result_part *r) {
  size_t bytes = (size_t)r->layout.rank++ * sizeof length;
  memmove(r->layout.shape + 1, r->layout.shape, bytes);
  memmove(r->part.shape + 1, r->part.shape, bytes);
  memmove(r->part.start + 1, r->part.start, bytes);
  r->layout.shape[0] = r->part.shape[0] = length;
  r->part.start[0] = 0;
}

result_part part_of_result(job *j, const call *c, int index) {
  if (maps(j->ops[index]) || j->options.scan)
    return (result_part){*input_layout(j), c->band.positions};
  result_part r = {slices_layout(j), c->band.slices};
  const wf_options *options = &c->options[index];
  if (options->k.dtype) {
    int last = 63 - __builtin_clzll(j->axes);
    r.layout.shape[last] = r.part.shape[last] =
        c->infos[index].shape[last + 1 - __builtin_popcountll(j->axes)];
  }
  if (j->ops[index] == WF_GROUPING) r.layout.shape[0] = r.part.shape[0] = c->infos[index].shape[0];
  if (options->qs) add_leading_axis(options->qs->shape[0], &r);
  return r;
}

static void shape_outputs(job *j, call *c) {
  for (int i = 0; i < j->count; i++) {
    result_part r = part_of_result(j, c, i);
    c->results[i] = (wf_result){j->ops[i], c->tensors[i], &c->options[i]};
    for (int k = 0; k < c->infos[i].output_count; k++) {
      staged *output = &c->outputs[i][k];
      output->view = packed_view(&r.layout, &r.part);
      output->tensor = view_tensor(&output->view, c->infos[i].output_dtypes[k], NULL, 0);
      c->tensors[i][k] = output->tensor;
    }
  }
}

void allocate_outputs(const job *j, call *c) {
  for (int i = 0; i < j->count; i++)
    for (int k = 0; k < c->infos[i].output_count; k++) {
      allocate_staged(j->device, &c->outputs[i][k]);
      c->tensors[i][k] = c->outputs[i][k].tensor;
    }
}

call *outline_call(job *j) {
  call *c = allocate_zeros(1, sizeof *c);
  for (int i = 0; i < j->input_count; i++) {
    const array *a = &j->inputs[i].array;
    box whole = whole_box(&a->layout);
    outline_staged(a, &whole, &c->inputs[i]);
  }
  c->input = &c->inputs[0].tensor;
  choose_options(j, c);
  for (int i = 0; i < j->count; i++) {
    c->infos[i].size = sizeof c->infos[i];
    if (wf_query(j->device, j->ops[i], c->input, j->axes, wanted_dtype(j, i), &c->options[i],
                 &c->infos[i]) != WF_OK) {
      free(c);
      return NULL;
    }
  }
  dense_layout slices = slices_layout(j);
  c->band = (band){whole_box(input_layout(j)), whole_box(&slices)};
  shape_outputs(j, c);
  return c;
}

// `block` has the input's rank. An axis along which the array is broadcast stays whole.
static box broadcast_part(const dense_layout *own, const box *block, int rank) {
  box part = whole_box(own);
  for (int axis = 0; axis < own->rank; axis++) {
    if (own->shape[axis] == 1) continue;
    part.start[axis] = block->start[axis + rank - own->rank];
    part.shape[axis] = block->shape[axis + rank - own->rank];
  }
  return part;
}

static void stage_option(job *j, job_input *input, const band *b, staged *s) {
  array *a = &input->array;
  wf_option_kind kind = option_info(input->option).kind;
  box part = whole_box(&a->layout);
  if (input->option == OPTION(offsets)) {
    int axis = __builtin_ctzll(j->axes);
    if (b->positions.shape[axis] < input_layout(j)->shape[axis] ||
        b->slices.shape[axis] + 1 < part.shape[0]) {
      part.start[0] = b->slices.start[axis];
      part.shape[0] = b->slices.shape[axis] + 1;
      stage_offsets(j->device, a, &part, b->positions.start[axis], b->positions.shape[axis], s);
      return;
    }
  } else if (kind != WF_OPTION_VECTOR) {
    part = broadcast_part(&a->layout, kind == WF_OPTION_PER_SLICE ? &b->slices : &b->positions,
                          input_layout(j)->rank);
  }
  stage(j->device, a, &part, s);
}

// A slice's position among those that share its seed is part of its draw.
static void place_band(job *j, call *c) {
  const array *seeds = option_array(j, OPTION(seeds));
  const dense_layout *whole = input_layout(j);
  for (int axis = 0; axis < whole->rank; axis++) {
    bool shares = !seeds || seeds->layout.shape[axis] == 1;
    c->start[axis] = shares ? c->band.positions.start[axis] : 0;
    c->whole[axis] = shares ? whole->shape[axis] : c->band.positions.shape[axis];
  }
  c->shard = (wf_shard){c->start, c->whole};
  for (int i = 0; i < j->count; i++)
    if (j->ops[i] == WF_SAMPLE) c->options[i].shard = &c->shard;
}

void aim_call(job *j, const band *b, call *c) {
  c->band = *b;
  stage(j->device, &j->inputs[0].array, &b->positions, &c->inputs[0]);
  for (int i = 1; i < j->input_count; i++) stage_option(j, &j->inputs[i], b, &c->inputs[i]);
  place_band(j, c);
  shape_outputs(j, c);
}

void release_call(const job *j, call *c) {
  for (int i = 0; i < j->input_count; i++) unstage(j->device, &c->inputs[i]);
  for (int i = 0; i < j->count; i++)
    for (int k = 0; k < 2; k++) unstage(j->device, &c->outputs[i][k]);
  free(c);
}
