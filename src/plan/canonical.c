#include "plan/canonical.h"

// Stride 0 sorts last.
static uint64_t sort_key(int64_t stride) { return (uint64_t)(stride < 0 ? -stride : stride) - 1; }

// Where the leading operand cannot tell two axes apart, the others decide.
static bool is_inside(const wf_axis *a, const wf_axis *b, wf_operand lead) {
  if (a->stride[lead] != b->stride[lead])
    return sort_key(a->stride[lead]) < sort_key(b->stride[lead]);
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    if (sort_key(a->stride[operand]) != sort_key(b->stride[operand]))
      return sort_key(a->stride[operand]) < sort_key(b->stride[operand]);
  return false;
}

static void flip(wf_axis *axis, int64_t *base) {
  for (int operand = 0; operand < WF_OPERANDS; operand++) {
    base[operand] += (axis->length - 1) * axis->stride[operand];
    axis->stride[operand] = -axis->stride[operand];
  }
}

static void insert(wf_axis *list, int *rank, const wf_axis *axis, wf_operand lead) {
  int at = (*rank)++;
  for (; at > 0 && is_inside(axis, &list[at - 1], lead); at--) list[at] = list[at - 1];
  list[at] = *axis;
}

static bool continues(const wf_axis *inner, const wf_axis *outer) {
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    if (outer->stride[operand] != inner->stride[operand] * inner->length) return false;
  return true;
}

static int merge_neighbours(wf_axis *list, int rank) {
  int merged = 0;
  for (int i = 0; i < rank; i++) {
    if (merged > 0 && continues(&list[merged - 1], &list[i]))
      list[merged - 1].length *= list[i].length;
    else
      list[merged++] = list[i];
  }
  return merged;
}

void wf_canonicalise(wf_problem *problem, const wf_axis *axes, int rank, wf_axes reduced) {
  wf_operand lead = problem->job == WF_JOB_COMBINE ? WF_OPERAND_STATES : WF_OPERAND_X;
  bool segmented = problem->dtype[WF_OPERAND_OFFSETS] || wf_is_grouped(problem), empty = false;
  for (int i = 0; i < rank; i++) empty |= axes[i].length == 0;

  problem->kept_rank = problem->reduced_rank = 0;
  for (int i = rank; i-- > 0;) {
    wf_axis axis = axes[i];
    bool is_reduced = reduced & WF_AXIS(i);
    if (is_reduced && segmented) {
      problem->reduced[problem->reduced_rank++] = axis;
      continue;
    }
    if (axis.length == 1 || (is_reduced && empty)) continue;
    if (is_reduced && wf_keeps_order(problem)) {
      problem->reduced[problem->reduced_rank++] = axis;
      continue;
    }
    if (axis.stride[lead] < 0 && is_reduced && problem->job == WF_JOB_SCAN)
      problem->reverse = !problem->reverse;
    if (axis.stride[lead] < 0) flip(&axis, problem->base);
    if (is_reduced)
      insert(problem->reduced, &problem->reduced_rank, &axis, lead);
    else
      insert(problem->kept, &problem->kept_rank, &axis, lead);
  }
  if (empty && !segmented) problem->reduced[problem->reduced_rank++] = (wf_axis){0};
  problem->kept_rank = merge_neighbours(problem->kept, problem->kept_rank);
  problem->reduced_rank = merge_neighbours(problem->reduced, problem->reduced_rank);
}
