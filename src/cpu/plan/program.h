// A problem made ready for the CPU.
#ifndef WF_CPU_PLAN_PROGRAM_H
#define WF_CPU_PLAN_PROGRAM_H

#include "cpu/device.h"
#include "cpu/plan/pass.h"
#include "plan/backend.h"

typedef struct wf_cpu_program {
  wf_program base;
  wf_cpu_pass first;
  wf_cpu_pass *fallback;              // NULL, unless the first pass has quick exact folds
  struct wf_cpu_selection *selection; // if not NULL, it stands in the place of the passes
  struct wf_cpu_line_plan *lines;     // the same, though `first` keeps its kernels
  wf_cpu_arena *arena;
} wf_cpu_program;

// These are entries of wf_backend.
int64_t wf_cpu_count_sum_parts(void *device, const wf_problem *problem);
wf_status wf_cpu_prepare(void *device, const wf_problem *problem, wf_alignment alignment,
                         wf_program **made);
void wf_cpu_explain(const wf_program *base, wf_text *text);
void wf_cpu_destroy(wf_program *base);

#endif
