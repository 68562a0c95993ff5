// Plans WF_CPU_ROWS, for slices that lie along the innermost axis and are long: softmax over a
// vocabulary, or the sum of each row of a matrix.
//
//   row 0  [ x x x x x x x x x x x x ]  -> lane 0
//   row 1  [ x x x x x x x x x x x x ]  -> lane 1
//
// A row is read in whole vectors, in the order of memory, and its vectors' lanes are combined only
// once, at its end. That last step is what makes short rows faster as columns.
#include "cpu/plan/layouts.h"

static bool is_long_row(const planner *p, int64_t length) {
  const int64_t least = !p->all_microkernels              ? 2 * WF_CPU_LONG_ROW_BYTES
                        : wf_cpu_is_memory_bound(p->pass) ? WF_CPU_LONG_PLAIN_ROW_BYTES
                                                          : WF_CPU_LONG_ROW_BYTES;
  return length >= 2 * WF_CPU_LANES && length * p->x_size >= least;
}

bool wf_cpu_suits_rows(const planner *p) {
  const wf_problem *problem = p->problem;
  bool ragged = p->pass->segments != NULL, innermost = reduced_is_next(problem, 0, 0);
  if (ragged && (innermost || p->slices * p->slice_length < WF_CPU_SHORT_SEGMENT) &&
      p->slices < (innermost ? WF_CPU_MANY_SLICES : WF_CPU_FEW_SLICES))
    return true;
  if (!innermost) return false;
  int64_t length = ragged ? p->slice_length : problem->reduced[0].length;
  if (!is_long_row(p, length)) return false;
  // A very long row is read faster as several streams, which interleaved columns are.
  if (length * p->x_size >= WF_CPU_STREAMED_ROW_BYTES && !ragged &&
      wf_cpu_is_memory_bound(p->pass) && !p->converts &&
      problem->reduced[0].stride[WF_OPERAND_X] == 1)
    return false;
  // The lines of a cropped slice follow each other, while its neighbours' lie far away.
  if (!ragged && reduced_is_next(problem, 0, 1) && length * p->x_size < WF_CPU_STREAM_BYTES &&
      length * problem->reduced[1].length * p->x_size >= WF_CPU_ROWS_PANEL_BYTES)
    return false;
  return problem->reduced_rank == 1 || length * p->x_size * p->slices >= WF_CPU_LEAST_PANEL_BYTES;
}

// A short kept axis inside a long reduced one is quicker to transpose than to gather run by run.
bool wf_cpu_suits_transposed_rows(const planner *p) {
  const wf_problem *problem = p->problem;
  if (p->pass->segments || reduced_is_next(problem, 0, 0) || !reduced_is_next(problem, 1, 0))
    return false;
  const wf_axis *kept = &problem->kept[0];
  return kept->stride[WF_OPERAND_X] == 1 && kept->length < WF_CPU_LANES &&
         kept->length * p->x_size < WF_CPU_SHORT_RUN_BYTES &&
         is_long_row(p, problem->reduced[0].length);
}

// A row that one panel holds cannot be shared among threads, so long ones must be many.
static int64_t longest_fused_row(const planner *p, bool in_place) {
  if (!in_place && !stages_logits(p)) return p->pass->tiles.elements;
  const bool is_plenty =
      p->pass->folds.at[0].kind == WF_FOLD_LOGSUMEXP && p->slices >= WF_CPU_LONG_FUSED_ROWS;
  const int64_t longest = fused_elements(p) * (is_plenty ? WF_CPU_LONG_FUSED_FACTOR : 1);
  return in_place ? longest : wf_cpu_min(longest, WF_CPU_STAGED_ROW_BYTES / p->widest_size);
}

bool wf_cpu_plan_rows(const planner *p) {
  wf_cpu_pass *pass = p->pass;
  const wf_problem *problem = p->problem;
  const wf_axis *axis = &problem->reduced[0];
  bool in_place = is_read_in_place(p, axis) && is_written_in_place(p, axis);
  int64_t most = wf_cpu_min(pass->tiles.elements, WF_CPU_ROW_ELEMENTS);
  if (in_place && wf_cpu_is_associative(pass)) most = WF_CPU_ASSOCIATIVE_ROW_ELEMENTS;
  if (can_fuse(p) && pass->segments) {
    pass->job = WF_CPU_MAP_FUSED;
  } else if (can_fuse(p) && problem->reduced_rank == 1 &&
             axis->length <= longest_fused_row(p, in_place)) {
    pass->job = WF_CPU_MAP_FUSED;
    most = axis->length;
    if (stages_logits(p) && most > pass->tiles.microkernel_elements)
      pass->tiles.microkernel_elements = wf_cpu_padded((int)most);
  }
  wf_cpu_cut columns = wf_cpu_cut_axes(axis, 1, most, WF_CPU_WIDTH_GRAIN);
  int64_t width = wf_cpu_min(columns.count, wf_cpu_max(p->slice_length, 1));
  int64_t most_rows = wf_cpu_min(p->most_lanes, WF_CPU_MAX_ROWS);
  most_rows = wf_cpu_min(most_rows, wf_cpu_max(WF_CPU_ROWS_PANEL_BYTES / (width * p->x_size), 1));
  if (width < axis->length && width == columns.count) most_rows = 1; // keeps to memory's order
  if (!in_place && p->all_microkernels)
    most_rows =
        wf_cpu_min(most_rows, pass->tiles.microkernel_elements / wf_cpu_padded(columns.count));
  wf_cpu_cut rows = wf_cpu_cut_axes(problem->kept, problem->kept_rank, most_rows, WF_CPU_LANES);
  wf_cpu_panels *panels = &pass->panels;
  panels->layout = WF_CPU_ROWS;
  return wf_cpu_make_box(pass, &panels->columns, axis, columns) &&
         wf_cpu_make_box(pass, &panels->rows, problem->kept, rows) &&
         wf_cpu_make_loop_nest(pass, &panels->steps, problem->reduced, problem->reduced_rank,
                               columns) &&
         wf_cpu_make_loop_nest(pass, &panels->groups, problem->kept, problem->kept_rank, rows);
}
