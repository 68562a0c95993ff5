// Where a tensor's elements lie. Each function takes tensors that wf_check_tensor has passed.
#ifndef WF_PLAN_VIEW_H
#define WF_PLAN_VIEW_H

#include <warpfold.h>

// The bytes [low, high) around a tensor's first element that hold all the others.
typedef struct wf_extent {
  int64_t low, high;
} wf_extent;

int64_t wf_view_elements(const wf_tensor *tensor);
// In elements, with 0 for an axis of length 1 and for every axis of an empty tensor.
void wf_view_strides(const wf_tensor *tensor, int64_t *strides);
// {0, 0} for an empty tensor.
wf_extent wf_view_extent(const wf_tensor *tensor);
bool wf_views_are_alike(const wf_tensor *a, const wf_tensor *b);

// These are exact, so that two columns of a matrix do not overlap, except that strides too
// tangled to settle in a bounded search count as overlapping.
bool wf_view_overlaps_itself(const wf_tensor *tensor);
// `b` starts `distance` bytes after `a`, and their extents meet.
bool wf_views_overlap(const wf_tensor *a, const wf_tensor *b, int64_t distance);

#endif
