// Plans WF_CPU_COLUMNS, for slices that lie side by side: a sum over axis 0 of a matrix. It also
// takes short rows, which are transposed into a tile, and whatever no other layout suits.
//
//   row 0  [ a b c d e f g h ]
//   row 1  [ a b c d e f g h ]
//     lane   0 1 2 3 4 5 6 7
//
// Each lane of a vector belongs to one slice, so rows are simply added and nothing is combined
// across lanes. Wide panels read memory in long runs; the limit is that their states stay in cache.
#include "cpu/plan/layouts.h"

// The width of a panel that is copied into a tile first.
static int64_t staged_width(const planner *p, bool dense, int64_t height) {
  int64_t least = (dense ? WF_CPU_CONVERTED_ROW_BYTES : WF_CPU_GATHERED_ROW_BYTES) / p->x_size;
  if (reduced_is_next(p->problem, 0, 0)) {
    int64_t run_bytes = wf_cpu_max(p->problem->reduced[0].length * p->x_size, 1);
    least = wf_cpu_max(WF_CPU_LEAST_PANEL_BYTES / run_bytes, WF_CPU_WIDTH_GRAIN);
  }
  int64_t room =
      wf_cpu_min(WF_CPU_STAGED_BYTES / p->staged_size, p->pass->tiles.microkernel_elements);
  if (dense && p->pass->folds.at[0].microkernel.takes_stand_ins)
    return wf_cpu_min(p->most_lanes, least);
  least = wf_cpu_min(least, room / (dense ? WF_CPU_LEAST_ROWS : WF_CPU_GATHERED_ROWS));
  return wf_cpu_min(wf_cpu_min(p->most_lanes, WF_CPU_STAGED_COLUMNS),
                    wf_cpu_max(room / height, least));
}

static int64_t lanes_for_columns(const planner *p, bool dense, bool in_place) {
  int64_t lanes = p->most_lanes,
          height = wf_cpu_min(wf_cpu_max(p->slice_length, 1), WF_CPU_MAX_ROWS);
  if (!in_place && (!dense || p->all_microkernels)) return staged_width(p, dense, height);
  if (can_fuse(p) && p->slice_length <= WF_CPU_MAX_ROWS) {
    int64_t elements =
        WF_CPU_FUSED_PANEL_BYTES / WF_T_BYTES(p->pass->folds.at[0].kernel->accumulator);
    lanes = wf_cpu_min(lanes, wf_cpu_max(elements / height, WF_CPU_FUSED_COLUMNS));
  }
  // A short slice cannot be split within the workspace's bounds, so narrow the groups instead.
  int64_t lane_bytes = (int64_t)p->pass->folds.block_bytes / WF_CPU_LANES;
  int64_t splits =
      wf_cpu_max(p->slice_length * p->x_size / (WF_CPU_WORKSPACE_SHARE * lane_bytes), 1);
  while (lanes * p->x_size > WF_CPU_NARROWEST_GROUP_BYTES &&
         wf_cpu_ceil_div(p->slices, lanes) * splits < WF_CPU_ENOUGH_GROUPS &&
         lanes * p->slice_length * p->x_size > WF_CPU_SMALL_GROUP_BYTES)
    lanes /= 2;
  return lanes;
}

bool wf_cpu_plan_columns(const planner *p) {
  wf_cpu_pass *pass = p->pass;
  const wf_problem *problem = p->problem;
  const wf_axis *axis = &problem->kept[0];
  int64_t height = wf_cpu_min(p->slice_length, WF_CPU_MAX_ROWS);
  bool dense =
      problem->kept_rank > 0 && axis->stride[WF_OPERAND_X] == 1 && axis->length >= WF_CPU_LANES &&
      (problem->kept_rank == 1 || axis->length * height * p->x_size >= WF_CPU_LEAST_PANEL_BYTES);
  bool in_place = dense && is_read_in_place(p, axis) && is_written_in_place(p, axis);
  if (dense && stages_logits(p))
    pass->tiles.microkernel_elements = WF_CPU_MASKED_TILE_BYTES / p->widest_size;
  wf_cpu_cut columns = wf_cpu_cut_axes(problem->kept, dense ? 1 : problem->kept_rank,
                                       lanes_for_columns(p, dense, in_place), WF_CPU_WIDTH_GRAIN);
  wf_cpu_cut rows = wf_cpu_cut_axes(problem->reduced, problem->reduced_rank,
                                    rows_for(p, columns.count, in_place), WF_CPU_BAND_ROWS);
  wf_cpu_panels *panels = &pass->panels;
  panels->layout = WF_CPU_COLUMNS;
  if (!wf_cpu_make_box(pass, &panels->columns, problem->kept, columns) ||
      !wf_cpu_make_box(pass, &panels->rows, problem->reduced, rows) ||
      !wf_cpu_make_loop_nest(pass, &panels->steps, problem->reduced, problem->reduced_rank, rows) ||
      !wf_cpu_make_loop_nest(pass, &panels->groups, problem->kept, problem->kept_rank, columns))
    return false;
  if (can_fuse(p) && (panels->steps.count == 1 || pass->segments) &&
      (int64_t)wf_cpu_padded(columns.count) * rows.count <= fused_elements(p))
    pass->job = WF_CPU_MAP_FUSED;
  return true;
}
