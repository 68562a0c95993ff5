// The text of wf_plan_describe.
#include "cpu/kept.h"
#include "cpu/lines/lines.h"
#include "cpu/plan/program.h"
#include "cpu/select/selection.h"

static void explain_pass(const wf_cpu_pass *pass, wf_text *text) {
  static const char *const layouts[] = {"rows", "columns", "interleaved columns"};
  bool gathered =
      wf_cpu_has(pass, WF_OPERAND_X) && !wf_cpu_is_dense(&pass->panels.columns, WF_OPERAND_X);
  wf_text_print(text, "cpu (%s): %s, in panels of %d x %d%s%s\n", pass->isa->name,
                layouts[pass->panels.layout], pass->panels.rows.count, pass->panels.columns.count,
                gathered ? ", gathered into a tile" : "",
                pass->job == WF_CPU_MAP_FUSED ? ", read once" : "");
  for (int f = 0; f < pass->folds.count; f++) {
    const wf_cpu_fold *fold = &pass->folds.at[f];
    wf_dtype input =
        fold->microkernel.input ? fold->microkernel.input : (wf_dtype)fold->kernel->input[0];
    wf_text_print(text, "  %s: %s loops over %s\n", wf_fold_name(fold->kind),
                  fold->microkernel.input ? "tuned" : "generic", wf_dtype_name(input));
  }
  // The tiles lie in scratch. They keep the label "stack", which programs may look for.
  wf_text_print(text,
                "  groups: %lld; panels a group: %lld; splits: %lld; stack: %zu KB a thread\n",
                (long long)pass->panels.groups.count, (long long)pass->panels.steps.count,
                (long long)pass->tasks.splits, (pass->scratch.tile_bytes + 1023) / 1024);
}

void wf_cpu_explain(const wf_program *base, wf_text *text) {
  const wf_cpu_program *program = (const wf_cpu_program *)base;
  if (WF_KEEPS_SELECTION && program->selection)
    wf_cpu_explain_selection(program->selection, text);
  else if (WF_CPU_KEEPS_LINES && program->lines)
    wf_cpu_explain_lines(program->lines, text);
  else
    explain_pass(&program->first, text);
}
