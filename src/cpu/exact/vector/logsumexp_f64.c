// Exact logsumexp and softmax in f64.
#define TYPE WF_T_F64
#include "cpu/exact/vector/logsumexp_kernel.h"

static void fold_lanes(block *b, const real (*values)[WF_CPU_LANES], int steps,
                       const wf_cpu_exact_use *use) {
  clear(b, 1, use);
  for (int lane = 0; lane < WF_CPU_LANES; lane++)
    add_values(&b->state[lane], &values[0][lane], WF_CPU_LANES, steps, adding_params(b, lane, use));
}

static bool fold_panel(const wf_cpu_fold *fold, const wf_cpu_panel *panel, void *blocks) {
  if (!panel->along_rows) return false;
  clear(blocks, (panel->height + WF_CPU_LANES - 1) / WF_CPU_LANES, panel->params);
  for (int row = 0; row < panel->height; row++) {
    block *b = (block *)blocks + row / WF_CPU_LANES;
    int lane = row % WF_CPU_LANES;
    add_values(&b->state[lane], (const real *)wf_cpu_panel_row(panel, row, sizeof(real)), 1,
               panel->width, scaled_by(b->scale[lane]));
  }
  return true;
}

void WF_ISA_NAME(exact_logsumexp_f64)(wf_cpu_exact_use use, wf_cpu_kernel *kernel,
                                      wf_cpu_field *field, wf_cpu_shortcut *shortcut) {
  describe(kernel, field);
  shortcut->input = WF_F64;
  shortcut->fold = fold_panel;
}
