// Turns a problem into a program: one pass, or in exact mode perhaps two.
#include "cpu/plan/program.h"

#include "base/error.h"
#include "base/memory.h"
#include "cpu/kept.h"
#include "cpu/lines/lines.h"
#include "cpu/plan/stages.h"
#include "cpu/plan/tables.h"
#include "cpu/select/selection.h"

static wf_status out_of_memory(void) {
  return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a plan");
}

static wf_status plan_pass(wf_cpu_pass *pass, wf_cpu_job job, const wf_problem *problem,
                           wf_cpu_device *device) {
  pass->isa = device->isa;
  pass->job = job;
  if (!wf_cpu_plan_operands(pass, problem)) return out_of_memory();
  WF_TRY(wf_cpu_plan_folds(pass, problem, device));
  if (!wf_cpu_plan_panels(pass, problem) || !wf_cpu_plan_indices(pass) ||
      !wf_cpu_plan_segment_batches(pass))
    return out_of_memory();
  wf_cpu_plan_tasks(pass, problem);
  wf_cpu_plan_prefetch(pass);
  wf_cpu_plan_scratch(pass);
  return WF_OK;
}

static bool has_quick_folds(const wf_cpu_pass *pass) {
  for (int f = 0; f < pass->folds.count; f++)
    if (pass->folds.at[f].kind == WF_FOLD_EXACT_QUICK) return true;
  return false;
}

// The same problem, with only the folds that may flag a result.
static wf_status plan_fallback(wf_cpu_program *program, const wf_problem *problem,
                               wf_cpu_device *device) {
  program->fallback = wf_cpu_allocate(&program->first, sizeof *program->fallback);
  wf_problem *flagged = program->fallback ? wf_malloc(sizeof *flagged) : NULL;
  if (!flagged) return out_of_memory();
  *flagged = *problem;
  flagged->fold_count = 0;
  for (int f = 0; f < problem->fold_count; f++)
    if (program->first.folds.at[f].kind == WF_FOLD_EXACT_QUICK)
      flagged->folds[flagged->fold_count++] = problem->folds[f];
  wf_status status = plan_pass(program->fallback, WF_CPU_REDUCE_FLAGGED, flagged, device);
  wf_free(flagged);
  return status;
}

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static wf_status plan_selection(wf_cpu_program *program, const wf_problem *problem,
                                wf_cpu_device *device) {
  wf_cpu_selection *plan = program->selection = wf_calloc(1, sizeof *plan);
  if (!plan) return out_of_memory();
  wf_cpu_plan_selection(problem, device, plan);
  program->base.workspace_bytes = plan->workspace_bytes;
  return wf_cpu_reserve_scratch(&device->scratch, plan->selector->scratch_bytes + plan->batch_bytes,
                                &program->arena);
}

static wf_status plan_lines(wf_cpu_program *program, const wf_problem *problem,
                            wf_cpu_device *device) {
  wf_cpu_line_plan *plan = program->lines = wf_cpu_allocate(&program->first, sizeof *plan);
  if (!plan) return out_of_memory();
  WF_TRY(wf_cpu_plan_lines(problem, device, &program->first, plan));
  program->base.workspace_bytes = plan->workspace_bytes;
  return wf_cpu_reserve_scratch(&device->scratch, plan->scratch_bytes, &program->arena);
}

static wf_status plan_program(wf_cpu_program *program, const wf_problem *problem,
                              wf_cpu_device *device) {
  if (WF_KEEPS_SELECTION && problem->job == WF_JOB_SELECT)
    return plan_selection(program, problem, device);
  if (WF_CPU_KEEPS_LINES && (problem->job == WF_JOB_SCAN || wf_is_grouped(problem)))
    return plan_lines(program, problem, device);
  wf_cpu_job job = problem->job == WF_JOB_MAP ? WF_CPU_MAP
                   : problem->writes_states   ? WF_CPU_WRITE_STATES
                                              : WF_CPU_REDUCE;
  WF_TRY(plan_pass(&program->first, job, problem, device));
  if (has_quick_folds(&program->first)) WF_TRY(plan_fallback(program, problem, device));
  const wf_cpu_pass *first = &program->first, *last = program->fallback ? program->fallback : first;
  program->base.workspace_bytes = larger(first->tasks.workspace_bytes, last->tasks.workspace_bytes);
  return wf_cpu_reserve_scratch(&device->scratch, larger(first->scratch.bytes, last->scratch.bytes),
                                &program->arena);
}

wf_status wf_cpu_prepare(void *device, const wf_problem *problem, wf_alignment alignment,
                         wf_program **made) {
  wf_cpu_program *program = wf_calloc(1, sizeof *program);
  if (!program) return out_of_memory();
  wf_status status = plan_program(program, problem, device);
  if (status == WF_OK)
    *made = &program->base;
  else
    wf_cpu_destroy(&program->base);
  return status;
}

int64_t wf_cpu_count_sum_parts(void *device, const wf_problem *problem) {
  wf_cpu_program *program = WF_KEEPS_PARAMETER_GRADIENTS ? wf_calloc(1, sizeof *program) : NULL;
  if (!program) return 0;
  const bool planned = plan_pass(&program->first, WF_CPU_MAP, problem, device) == WF_OK;
  const int64_t parts = planned ? wf_cpu_sum_parts(&program->first, problem) : 0;
  wf_cpu_destroy(&program->base);
  return parts;
}

void wf_cpu_destroy(wf_program *base) {
  wf_cpu_program *program = (wf_cpu_program *)base;
  if (program->fallback) wf_cpu_free_tables(program->fallback);
  wf_cpu_free_tables(&program->first);
  wf_free(program->selection);
  wf_free(program);
}
