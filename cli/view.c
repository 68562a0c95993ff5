#include "view.h"

#include <stdlib.h>

#include "support.h"

view dense_view(int rank, const int64_t *shape) {
  view v = {.rank = rank};
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; axis--) {
    v.shape[axis] = shape[axis];
    v.strides[axis] = stride;
    if (shape[axis] > 1) stride *= shape[axis];
  }
  return v;
}

view fortran_view(int rank, const int64_t *shape) {
  view v = dense_view(rank, shape);
  int64_t stride = 1;
  for (int axis = 0; axis < rank; axis++) {
    v.strides[axis] = stride;
    if (shape[axis] > 1) stride *= shape[axis];
  }
  return v;
}

view transposed(view v, const int *order) {
  view result = v;
  for (int axis = 0; axis < v.rank; axis++) {
    result.shape[axis] = v.shape[order[axis]];
    result.strides[axis] = v.strides[order[axis]];
  }
  return result;
}

view reversed(view v, wf_axes axes) {
  for (int axis = 0; axis < v.rank; axis++)
    if (has_axis(axes, axis)) v.strides[axis] = -v.strides[axis];
  return v;
}

view broadcast(view v, wf_axes axes) {
  view stored = v;
  for (int axis = 0; axis < v.rank; axis++)
    if (has_axis(axes, axis)) stored.shape[axis] = 1;
  stored = dense_view(v.rank, stored.shape);
  for (int axis = 0; axis < v.rank; axis++)
    v.strides[axis] = has_axis(axes, axis) ? 0 : stored.strides[axis];
  return v;
}

view sliced(view v, int axis, int64_t length, int64_t step) {
  v.shape[axis] = length;
  v.strides[axis] *= step;
  return v;
}

view misaligned(view v, int scalars) {
  v.misalignment = scalars;
  return v;
}

view without_axes(view v, wf_axes axes) {
  int rank = 0;
  for (int axis = 0; axis < v.rank; axis++) {
    if (has_axis(axes, axis)) continue;
    v.shape[rank] = v.shape[axis];
    v.strides[rank++] = v.strides[axis];
  }
  v.rank = rank;
  return v;
}

int64_t view_volume(const view *v, wf_axes axes) {
  int64_t volume = 1;
  for (int axis = 0; axis < v->rank; axis++)
    if (has_axis(axes, axis)) volume *= v->shape[axis];
  return volume;
}

bool is_dense(const view *v) {
  view dense = dense_view(v->rank, v->shape);
  for (int axis = 0; axis < v->rank; axis++)
    if (v->strides[axis] != dense.strides[axis]) return false;
  return true;
}

bool may_alias(const view *v) {
  for (int axis = 0; axis < v->rank; axis++) {
    int64_t reach = 0; // of the axes with finer strides
    for (int other = 0; other < v->rank; other++)
      if (other != axis && llabs(v->strides[other]) <= llabs(v->strides[axis]))
        reach += (v->shape[other] - 1) * llabs(v->strides[other]);
    if (v->shape[axis] > 1 && llabs(v->strides[axis]) <= reach) return true;
  }
  return false;
}

int64_t view_span(const view *v) {
  if (view_volume(v, WF_ALL_AXES) == 0) return 0;
  int64_t span = 1;
  for (int axis = 0; axis < v->rank; axis++) span += (v->shape[axis] - 1) * llabs(v->strides[axis]);
  return span;
}

int64_t view_origin(const view *v) {
  if (view_volume(v, WF_ALL_AXES) == 0) return 0;
  int64_t origin = 0;
  for (int axis = 0; axis < v->rank; axis++)
    if (v->strides[axis] < 0) origin -= (v->shape[axis] - 1) * v->strides[axis];
  return origin;
}

int64_t *view_offsets(const view *v, wf_axes axes) {
  int64_t volume = view_volume(v, axes), count = 1;
  int64_t *offsets = reallocate(NULL, (size_t)volume + 1, sizeof *offsets);
  offsets[0] = 0;
  for (int axis = v->rank - 1; axis >= 0 && volume > 0; axis--) {
    if (!has_axis(axes, axis)) continue;
    for (int64_t i = 1; i < v->shape[axis]; i++)
      for (int64_t inner = 0; inner < count; inner++)
        offsets[i * count + inner] = offsets[inner] + i * v->strides[axis];
    count *= v->shape[axis];
  }
  return offsets;
}

wf_tensor view_tensor(const view *v, wf_dtype dtype, void *data, uint64_t byte_offset) {
  return (wf_tensor){data, byte_offset, dtype, v->rank, v->shape, v->strides};
}
