#include "api/draft.h"

void wf_place(wf_draft *d, int operand, const wf_tensor *tensor, wf_axes absent) {
  int64_t strides[WF_MAX_RANK];
  wf_view_strides(tensor, strides);
  d->problem->dtype[operand] = tensor->dtype;
  for (int axis = d->rank, own = tensor->rank; axis-- > 0 && own > 0;)
    if (!(absent >> axis & 1)) d->axes[axis].stride[operand] = strides[--own];
}

void wf_place_dense(wf_draft *d, int operand, wf_dtype dtype, const wf_shape *shape) {
  wf_place(d, operand, &(wf_tensor){.dtype = dtype, .rank = d->rank, .shape = shape->at}, 0);
}

void wf_add_source(wf_draft *d, int operand, int result, int role, uint64_t byte_offset) {
  if (role != WF_ROLE_WORKSPACE && wf_view_elements(wf_tensor_of(d->call, result, role)) == 0)
    return;
  d->sources->at[d->sources->count++] =
      (wf_source){(int16_t)operand, (int16_t)result, (int16_t)role, byte_offset};
}
