// A shape with strides, and the ways to derive one view from another.
#ifndef CLI_VIEW_H
#define CLI_VIEW_H

#include <warpfold.h>

typedef struct view {
  int rank;
  int misalignment; // of the lowest element, in real scalars past a 16-byte boundary
  int64_t shape[WF_MAX_RANK], strides[WF_MAX_RANK];
} view;

// A C-ordered view: DENSE(3, 100).
#define DENSE(...) \
  dense_view(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__})

view dense_view(int rank, const int64_t *shape);
view fortran_view(int rank, const int64_t *shape);
// Axis i of the result is axis order[i] of `v`.
view transposed(view v, const int *order);
view reversed(view v, wf_axes axes);
view broadcast(view v, wf_axes axes);
// Every `step`th position of the axis, `length` of them.
view sliced(view v, int axis, int64_t length, int64_t step);
view misaligned(view v, int scalars);
view without_axes(view v, wf_axes axes);

static inline bool has_axis(wf_axes axes, int axis) { return axes >> axis & 1; }
// The number of positions along these axes.
int64_t view_volume(const view *v, wf_axes axes);
bool is_dense(const view *v);
// Whether two positions may share an element.
bool may_alias(const view *v);
// In elements: the memory that it covers, and where in that its first element lies.
int64_t view_span(const view *v);
int64_t view_origin(const view *v);
// The offset of each position along these axes, in C order. The caller frees it.
int64_t *view_offsets(const view *v, wf_axes axes);
// Borrows the shape and strides.
wf_tensor view_tensor(const view *v, wf_dtype dtype, void *data, uint64_t byte_offset);

#endif
