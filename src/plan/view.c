#include "plan/view.h"

#include <string.h>

#define SEARCH_STEPS 100000

int64_t wf_view_elements(const wf_tensor *tensor) {
  int64_t elements = 1;
  for (int i = 0; i < tensor->rank; i++) elements *= tensor->shape[i];
  return elements;
}

void wf_view_strides(const wf_tensor *tensor, int64_t *strides) {
  bool empty = wf_view_elements(tensor) == 0;
  int64_t dense = 1;
  for (int i = tensor->rank - 1; i >= 0; i--) {
    strides[i] = empty || tensor->shape[i] == 1 ? 0 : tensor->strides ? tensor->strides[i] : dense;
    dense *= tensor->shape[i];
  }
}

wf_extent wf_view_extent(const wf_tensor *tensor) {
  if (wf_view_elements(tensor) == 0) return (wf_extent){0, 0};
  int64_t strides[WF_MAX_RANK], size = (int64_t)wf_dtype_size(tensor->dtype);
  wf_view_strides(tensor, strides);
  wf_extent extent = {0, size};
  for (int i = 0; i < tensor->rank; i++)
    *(strides[i] < 0 ? &extent.low : &extent.high) += strides[i] * size * (tensor->shape[i] - 1);
  return extent;
}

bool wf_views_are_alike(const wf_tensor *a, const wf_tensor *b) {
  if (a->dtype != b->dtype || a->rank != b->rank) return false;
  int64_t a_strides[WF_MAX_RANK], b_strides[WF_MAX_RANK];
  wf_view_strides(a, a_strides);
  wf_view_strides(b, b_strides);
  for (int i = 0; i < a->rank; i++)
    if (a->shape[i] != b->shape[i] || a_strides[i] != b_strides[i]) return false;
  return true;
}

// Overlap asks whether a sum of terms, each `step` times a whole number from 0 to `most`, can
// fall into a range.
typedef struct {
  int64_t step, most;
  int64_t reach, divisor; // the greatest sum, and the steps' gcd, from this term on
} term;

typedef struct {
  int count, steps_left;
  term terms[2 * WF_MAX_RANK]; // by falling step
} term_sum;

static void add_term(term_sum *sum, int64_t step, int64_t most) {
  int at = 0;
  while (at < sum->count && sum->terms[at].step > step) at++;
  if (at < sum->count && sum->terms[at].step == step) {
    sum->terms[at].most += most;
    return;
  }
  memmove(&sum->terms[at + 1], &sum->terms[at], (size_t)(sum->count++ - at) * sizeof(term));
  sum->terms[at] = (term){.step = step, .most = most};
}

// Returns how many axes have a stride that is not 0.
static int add_axes(term_sum *sum, const wf_tensor *tensor, int64_t unit, int64_t spread) {
  int64_t strides[WF_MAX_RANK];
  wf_view_strides(tensor, strides);
  int moving = 0;
  for (int i = 0; i < tensor->rank; i++) {
    if (strides[i] == 0) continue;
    add_term(sum, (strides[i] < 0 ? -strides[i] : strides[i]) * unit,
             (tensor->shape[i] - 1) * spread);
    moving++;
  }
  return moving;
}

static void prepare_search(term_sum *sum) {
  int64_t reach = 0, divisor = 0;
  for (int i = sum->count - 1; i >= 0; i--) {
    reach += sum->terms[i].step * sum->terms[i].most;
    for (int64_t other = sum->terms[i].step; other != 0;) {
      int64_t remainder = divisor % other;
      divisor = other;
      other = remainder;
    }
    sum->terms[i].reach = reach;
    sum->terms[i].divisor = divisor;
  }
  sum->steps_left = SEARCH_STEPS;
}

static int64_t reach_after(const term_sum *sum, int at) {
  return at + 1 < sum->count ? sum->terms[at + 1].reach : 0;
}

// Whether the terms from `at` on can add up to something in [low, high].
// NOLINTNEXTLINE(misc-no-recursion): one level for each term
static bool can_reach(term_sum *sum, int at, int64_t low, int64_t high) {
  if (high < 0) return false;
  if (low <= 0) return true;
  if (at == sum->count) return false;
  const term *first = &sum->terms[at];
  if (low > first->reach || high / first->divisor * first->divisor < low) return false;
  int64_t times = high / first->step < first->most ? high / first->step : first->most;
  for (; times >= 0 && times * first->step + reach_after(sum, at) >= low; times--) {
    int64_t taken = times * first->step;
    if (sum->steps_left-- <= 0 || can_reach(sum, at + 1, low - taken, high - taken)) return true;
  }
  return false;
}

// Two positions differ by up to `length - 1` either way on each axis, and by at least 1 on the
// first axis where they differ at all.
bool wf_view_overlaps_itself(const wf_tensor *tensor) {
  if (wf_view_elements(tensor) == 0) return false;
  int long_axes = 0;
  for (int i = 0; i < tensor->rank; i++) long_axes += tensor->shape[i] > 1;
  term_sum sum;
  sum.count = 0;
  if (add_axes(&sum, tensor, 1, 2) != long_axes || sum.count != long_axes) return true;
  prepare_search(&sum);
  for (int at = 0; at < sum.count; at++) {
    term *first = &sum.terms[at];
    int64_t target = reach_after(&sum, at) / 2 - first->step;
    first->most = first->most / 2 - 1;
    if (can_reach(&sum, at, target, target)) return true;
  }
  return false;
}

// Walk `a` up from its lowest element and `b` down from its highest, to close the gap between.
bool wf_views_overlap(const wf_tensor *a, const wf_tensor *b, int64_t distance) {
  int64_t a_size = (int64_t)wf_dtype_size(a->dtype), b_size = (int64_t)wf_dtype_size(b->dtype);
  term_sum sum;
  sum.count = 0;
  add_axes(&sum, a, a_size, 1);
  add_axes(&sum, b, b_size, 1);
  prepare_search(&sum);
  int64_t gap = distance + wf_view_extent(b).high - b_size - wf_view_extent(a).low;
  return can_reach(&sum, 0, gap - a_size + 1, gap + b_size - 1);
}
