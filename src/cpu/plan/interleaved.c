// Plans WF_CPU_INTERLEAVED, for a few long slices that alternate in memory, as the channels of an
// RGB image do. As plain columns they would fill 3 lanes of a vector, so a row takes many pixels:
//
//   row 0  [ r g b r g b r g b r g b ]
//   row 1  [ r g b r g b r g b r g b ]
//     way    0 0 0 1 1 1 2 2 2 3 3 3
//
// The loops for columns then read memory as it lies, in whole vectors, and a slice's ways are
// merged once, at the end. One very long row is taken so too, since its bands make several streams.
#include "cpu/plan/layouts.h"
#include "cpu/plan/tables.h"

// How much of a reduced axis to put in a row: about `wanted`, and in whole vectors if possible.
static int64_t reduced_per_row_for(int64_t unit, int64_t wanted, int x_size) {
  int64_t grain = wf_cpu_max(WF_CPU_LINE_BYTES / x_size, WF_CPU_LANES), multiple = grain;
  while (multiple > 1 && (unit * (multiple / 2) % grain == 0 || multiple > wanted)) multiple /= 2;
  return wanted - wanted % multiple;
}

// Merging one interleaved column takes as long as reading this many bytes.
static int64_t merging_bytes(const planner *p) {
  return WF_CPU_MERGE_BYTES +
         WF_CPU_MERGE_STATE_COST * (int64_t)p->pass->folds.block_bytes / WF_CPU_LANES;
}

bool wf_cpu_suits_interleaved(const planner *p, interleaved_columns *m) {
  const wf_problem *problem = p->problem;
  int64_t most = p->most_lanes, wanted = wf_cpu_min(most, WF_CPU_INTERLEAVED_ROW_BYTES / p->x_size);
  // Rows that pass through a tile are kept short, so that it holds enough of them.
  if (p->all_microkernels && p->converts)
    wanted = wf_cpu_min(wanted, WF_CPU_INTERLEAVED_STAGED_COLUMNS);
  int64_t unit = 1, ways = 1, most_ways = p->slice_length * p->x_size / merging_bytes(p);
  if (p->slices < WF_CPU_FEW_SLICES) most_ways = p->slice_length / WF_CPU_LEAST_ROWS;
  // Merging a few ways once costs less than gathering their short runs from each of many rows.
  if (reduced_is_next(problem, 0, 0) && problem->reduced[0].length <= WF_CPU_FEW_WAYS &&
      p->slice_length >= WF_CPU_GATHERED_ROWS * problem->reduced[0].length)
    most_ways = wf_cpu_max(most_ways, problem->reduced[0].length);
  m->kept = m->reduced = 0;
  for (int a = 0; m->reduced < problem->reduced_rank; a++) {
    bool reduced = m->is_reduced[a] = reduced_is_next(problem, m->kept, m->reduced);
    const wf_axis *axis = reduced ? &problem->reduced[m->reduced] : &problem->kept[m->kept];
    m->axes[a] = *axis;
    bool fits =
        unit * axis->length <= most &&
        (!reduced || (m->reduced + 1 < problem->reduced_rank && ways * axis->length <= most_ways));
    if (fits && unit * axis->length < (reduced ? most : wanted)) {
      unit *= axis->length;
      ways *= reduced ? axis->length : 1;
      *(reduced ? &m->reduced : &m->kept) += 1;
      continue;
    }
    int64_t extent = wf_cpu_cut_axes(axis, 1, most / unit, WF_CPU_LANES).extent;
    if (reduced) {
      extent =
          wf_cpu_min(wf_cpu_min(wanted / unit, most_ways / ways), axis->length / WF_CPU_LEAST_ROWS);
      // Wide rows stream better, but past a few vectors they must be many to repay their merging.
      int64_t repaid =
          wf_cpu_max(WF_CPU_GATHERED_ROW_BYTES / p->x_size / unit,
                     p->slice_length * p->x_size / (ways * WF_CPU_MERGE_SHARE * merging_bytes(p)));
      // Each panel's states are merged too, so it wants many rows more than long ones.
      int64_t tall = wf_cpu_max(WF_CPU_INTERLEAVED_LEAST_BYTES / p->x_size / unit,
                                axis->length / WF_CPU_INTERLEAVED_ROWS);
      extent = wf_cpu_min(extent, wf_cpu_min(repaid, tall));
      // A row that is long enough is not joined to the next across a gap, which would take a copy.
      if (unit * p->x_size >= WF_CPU_LONG_ROW_BYTES && m->axes[0].stride[WF_OPERAND_X] == 1 &&
          axis->stride[WF_OPERAND_X] != unit)
        extent = 1;
      extent = reduced_per_row_for(unit, wf_cpu_max(extent, 1), p->x_size);
      ways *= extent;
    }
    // Many slices can be gathered side by side, which beats a short run for each few of them.
    if (reduced && unit * axis->length * p->x_size < WF_CPU_INTERLEAVED_RUN_BYTES &&
        p->slices >= WF_CPU_MANY_SLICES)
      return false;
    m->cut = (wf_cpu_cut){a, extent, (int)(unit * extent)};
    m->ways = (int)ways;
    return ways > 1 && (m->cut.count >= WF_CPU_LANES || m->cut.count > p->slices);
  }
  return false;
}

static bool number_lanes(wf_cpu_pass *pass, wf_cpu_interleaving *interleaved,
                         const interleaved_columns *m) {
  int count = m->cut.count, slices = count / m->ways;
  int *by_way = wf_cpu_allocate(pass, 2 * (size_t)count * sizeof *by_way);
  if (!by_way) return false;
  int *slice_of = by_way + count;
  for (int column = 0; column < count; column++) {
    int place[2] = {0, 0}, scale[2] = {1, 1}; // among the slices, and among the ways
    for (int a = 0, rest = column; a <= m->cut.whole; a++) {
      int length = (int)(a < m->cut.whole ? m->axes[a].length : m->cut.extent);
      place[m->is_reduced[a]] += rest % length * scale[m->is_reduced[a]];
      scale[m->is_reduced[a]] *= length;
      rest /= length;
    }
    slice_of[column] = place[0];
    by_way[place[1] * slices + place[0]] = column;
  }
  interleaved->by_way = by_way;
  interleaved->slice_of = slice_of;
  return true;
}

bool wf_cpu_plan_interleaved(const planner *p, const interleaved_columns *m) {
  wf_cpu_pass *pass = p->pass;
  const wf_problem *problem = p->problem;
  wf_cpu_panels *panels = &pass->panels;
  wf_cpu_interleaving *interleaved = wf_cpu_allocate(pass, sizeof *interleaved);
  if (!interleaved) return false;
  panels->layout = WF_CPU_INTERLEAVED;
  panels->interleaved = interleaved;
  interleaved->ways = m->ways;
  if (!wf_cpu_make_box(pass, &panels->columns, m->axes, m->cut)) return false;
  bool in_place = wf_cpu_is_dense(&panels->columns, WF_OPERAND_X) &&
                  is_read_in_place(p, &m->axes[0]) && is_written_in_place(p, &m->axes[0]) &&
                  (!wf_cpu_maps(pass) || wf_cpu_is_dense(&panels->columns, WF_OPERAND_OUTPUT));
  int64_t most_rows = rows_for(p, m->cut.count, in_place);
  const wf_axis *reduced = problem->reduced + m->reduced;
  int rank = problem->reduced_rank - m->reduced;
  wf_cpu_cut slices = {m->kept, m->cut.extent, m->cut.count / m->ways}, groups = slices, steps;
  bool ends_reduced = m->is_reduced[m->cut.whole];
  if (ends_reduced) {
    groups.extent = 0;
    slices = wf_cpu_cut_axes(problem->kept, m->kept, slices.count, 1);
  }
  if (ends_reduced && m->cut.extent > 1) {
    interleaved->reduced_per_row = (int)m->cut.extent;
    wf_axis strides = *reduced;
    for (int i = 0; i < WF_OPERANDS; i++) strides.stride[i] *= interleaved->reduced_per_row;
    strides.length = wf_cpu_ceil_div(strides.length, interleaved->reduced_per_row);
    steps = wf_cpu_cut_axes(&strides, 1, most_rows, WF_CPU_BAND_ROWS);
    if (!wf_cpu_make_box(pass, &panels->rows, &strides, steps)) return false;
    steps.extent *= interleaved->reduced_per_row;
  } else {
    steps = wf_cpu_cut_axes(reduced, rank, most_rows, WF_CPU_BAND_ROWS);
    if (!wf_cpu_make_box(pass, &panels->rows, reduced, steps)) return false;
  }
  return wf_cpu_make_box(pass, &panels->slices, problem->kept, slices) &&
         wf_cpu_make_loop_nest(pass, &panels->steps, reduced, rank, steps) &&
         wf_cpu_make_loop_nest(pass, &panels->groups, problem->kept, problem->kept_rank, groups) &&
         number_lanes(pass, interleaved, m);
}
