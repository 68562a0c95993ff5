// The CPU behind the API.
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/process.h"
#include "cpu/kept.h"
#include "cpu/lines/lines.h"
#include "cpu/plan/program.h"
#include "cpu/pool.h"
#include "cpu/run/interrupt.h"
#include "cpu/run/run.h"
#include "cpu/select/selection.h"

static wf_status count_threads(int processors, int *threads) {
  const char *setting = wf_setting("WARPFOLD_THREADS");
  if (!setting) {
    *threads = processors;
    return WF_OK;
  }
  char *end;
  long count = strtol(setting, &end, 10);
  if (*end || count < 1 || count > WF_CPU_MAX_THREADS)
    return wf_fail(WF_INVALID, "WARPFOLD_THREADS is \"%s\"; expected a number from 1 to %d",
                   setting, WF_CPU_MAX_THREADS);
  *threads = (int)count;
  return WF_OK;
}

wf_status wf_cpu_open(void **self) {
  wf_cpu_device chosen = {0};
  WF_TRY(wf_cpu_choose_isa(wf_setting("WARPFOLD_ISA"), &chosen.isa));
  int processors = (int)wf_cpu_min(wf_usable_processors(), WF_CPU_MAX_THREADS);
  WF_TRY(count_threads(processors, &chosen.threads));
  // Callers and executors may use every processor, though the pool is set to one thread.
  chosen.scratch.shared_slots = (int)wf_cpu_max(processors, chosen.threads);
  wf_cpu_device *device = wf_malloc(sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a device");
  *device = chosen;
  wf_cpu_pool_hold();
  *self = device;
  return WF_OK;
}

static void close_device(void *self) {
  wf_cpu_device *device = self;
  wf_cpu_pool_release();
  wf_cpu_unload_folds(&device->loaded);
  wf_cpu_free_scratch(&device->scratch);
  wf_free(device);
}

static void describe(const void *self, wf_device_info *info) {
  const wf_cpu_device *device = self;
  char model[128];
  wf_processor_model(model, sizeof model);
  snprintf(info->name, sizeof info->name, "cpu");
  snprintf(info->description, sizeof info->description, "%s, %s", model, device->isa->name);
  info->caveat[0] = '\0';
  info->memory_bytes = wf_memory_bytes();
  info->processors = device->threads;
  info->has_f64 = info->uses_host_memory = true;
}

static wf_status supports(const void *self, const wf_problem *problem) { return WF_OK; }

static void run_pass(wf_cpu_run *run, const wf_cpu_pass *pass) {
  run->pass = pass;
  if (pass->segments)
    wf_cpu_run_segments(run);
  else
    wf_cpu_run_whole(run);
}

static wf_status run_program(void *self, const wf_program *base, const wf_arguments *arguments,
                             const wf_launch *launch) {
  const wf_cpu_program *program = (const wf_cpu_program *)base;
  atomic_bool needs_fallback = false;
  wf_cpu_interrupt interrupt = {.launch = launch};
  wf_cpu_run run = {.params = arguments->params,
                    .arena = program->arena,
                    .executor = launch->executor,
                    .needs_fallback = &needs_fallback,
                    .interrupt = launch->interrupted ? &interrupt : NULL};
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    if (arguments->data[operand])
      run.data[operand] = (char *)arguments->data[operand] + arguments->byte_offset[operand];
  if (launch->workspace) run.workspace = (char *)launch->workspace + launch->workspace_offset;
  run.threads = run.executor ? run.executor->threads : ((const wf_cpu_device *)self)->threads;
  if (launch->threads > 0 && launch->threads < run.threads) run.threads = launch->threads;
  if (WF_KEEPS_SELECTION && program->selection)
    wf_cpu_run_selection(&run, program->selection);
  else if (WF_CPU_KEEPS_LINES && program->lines)
    wf_cpu_run_lines(&run, program->lines);
  else
    run_pass(&run, &program->first);
  if (needs_fallback) run_pass(&run, program->fallback);
  if (!wf_cpu_was_interrupted(&run)) return WF_OK;
  return wf_fail(WF_INTERRUPTED, "the call was interrupted, and its outputs are incomplete");
}

const wf_backend wf_cpu_backend = {
    .describe = describe,
    .close = close_device,
    .supports = supports,
    .count_sum_parts = wf_cpu_count_sum_parts,
    .prepare = wf_cpu_prepare,
    .explain = wf_cpu_explain,
    .run = run_program,
    .destroy = wf_cpu_destroy,
};
