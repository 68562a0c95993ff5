// Chooses a problem's layout, and the size of its tiles.
#include "cpu/plan/layouts.h"

static void inspect_folds(planner *p) {
  wf_cpu_pass *pass = p->pass;
  int widest = p->x_size, inputs = 1;
  bool replaces = false;
  for (int i = WF_OPERAND_Y; i < WF_CPU_INPUTS; i++) {
    widest = (int)wf_cpu_max(widest, pass->operands.size[i]);
    inputs += wf_cpu_has(pass, i);
  }
  for (int k = 0; k < pass->folds.map_outputs; k++) {
    widest = (int)wf_cpu_max(widest, pass->operands.size[WF_OPERAND_OUTPUT + k]);
    widest = (int)wf_cpu_max(widest, WF_T_BYTES(pass->folds.map_type[k]));
  }
  for (int f = 0; f < pass->folds.count; f++) {
    const wf_cpu_fold *fold = &pass->folds.at[f];
    for (int i = 0; i < WF_CPU_INPUTS; i++)
      widest = (int)wf_cpu_max(widest, WF_T_BYTES(wf_cpu_input_type(fold->kernel, i)));
    wf_dtype input =
        fold->microkernel.input ? fold->microkernel.input : (wf_dtype)fold->kernel->input[0];
    p->staged_size = (int)wf_cpu_max(p->staged_size, WF_T_BYTES(input));
    p->converts |= (fold->microkernel.input && fold->microkernel.has_mask_or_bias) ||
                   fold->microkernel.takes_all_inputs ||
                   input != pass->operands.dtype[WF_OPERAND_X];
    replaces |= fold->microkernel.takes_stand_ins;
    p->all_microkernels &= fold->microkernel.input != WF_NO_DTYPE;
  }

  p->widest_size = widest;
  pass->tiles.elements = WF_CPU_TILE_BYTES / widest / (inputs > 1 ? 2 : 1);
  pass->tiles.microkernel_elements = pass->tiles.elements;
  if (!wf_cpu_maps(pass) && !wf_cpu_has(pass, WF_OPERAND_STATES) && p->all_microkernels &&
      !p->converts)
    pass->tiles.microkernel_elements =
        (replaces ? WF_CPU_MASKED_TILE_BYTES : WF_CPU_TILE_BYTES) / p->x_size;
  p->converts |= replaces;
  int64_t blocks = wf_cpu_max(WF_CPU_SET_BYTES / (int64_t)pass->folds.block_bytes, 1);
  p->most_lanes = WF_CPU_MAX_COLUMNS;
  while (p->most_lanes > blocks * WF_CPU_LANES) p->most_lanes /= 2;
}

static bool plan_layout(const planner *p) {
  interleaved_columns columns;
  if (wf_cpu_suits_rows(p)) return wf_cpu_plan_rows(p);
  if (wf_cpu_suits_interleaved(p, &columns)) return wf_cpu_plan_interleaved(p, &columns);
  return wf_cpu_suits_transposed_rows(p) ? wf_cpu_plan_rows(p) : wf_cpu_plan_columns(p);
}

bool wf_cpu_plan_panels(wf_cpu_pass *pass, const wf_problem *problem) {
  int x_size = (int)wf_cpu_max(pass->operands.size[WF_OPERAND_X], 1);
  planner p = {.pass = pass,
               .problem = problem,
               .slices = wf_axes_volume(problem->kept, problem->kept_rank),
               .slice_length = wf_axes_volume(problem->reduced, problem->reduced_rank),
               .x_size = x_size,
               .staged_size = x_size,
               .all_microkernels = true};
  if (pass->segments) p.slice_length /= wf_cpu_max(problem->segments.length, 1);
  inspect_folds(&p);
  if (!plan_layout(&p)) return false;
  wf_cpu_panels *panels = &pass->panels;
  if (panels->layout == WF_CPU_INTERLEAVED) return true;
  panels->slices = panels->layout == WF_CPU_ROWS ? panels->rows : panels->columns;
  if (pass->job == WF_CPU_REDUCE && !wf_cpu_has(pass, WF_OPERAND_STATES) &&
      pass->folds.count == 1 && pass->folds.at[0].microkernel.finalize)
    pass->job = WF_CPU_REDUCE_DIRECT;
  return true;
}
