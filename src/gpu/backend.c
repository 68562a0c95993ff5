// The back end that all GPUs share: plan, compile and launch the passes through a driver's table.
#include <stdatomic.h>

#include "base/memory.h"
#include "base/process.h"
#include "plan/backend.h"
#include "base/error.h"
#include "gpu/kernels.h"
#include "gpu/pass.h"
#include "gpu/rounding.h"

typedef struct {
  const wf_gpu_driver *driver;
  void *device;
  wf_device_info info;
  wf_gpu_traits traits;
  wf_gpu_tuning tuning;
  wf_kernel_table kernels;
  atomic_uint_fast64_t runs;
  _Atomic wf_rounding rounding;
} gpu;

typedef struct {
  wf_program program;
  wf_text description;
  int pass_count;
  wf_packed_pass passes[];
} gpu_program;

wf_status wf_gpu_open(const wf_gpu_driver *driver, int ordinal, void *native, void *native_device,
                      void **self) {
  gpu *g = wf_calloc(1, sizeof *g);
  if (!g) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a device");
  g->driver = driver;
  wf_status status = driver->open(ordinal, native, native_device, &g->device);
  if (status == WF_OK) {
    g->info.size = sizeof g->info;
    driver->describe(g->device, &g->info, &g->traits);
    status = wf_gpu_tune(wf_setting("WARPFOLD_TUNING"), &g->traits, &g->tuning);
    if (status != WF_OK) driver->close(g->device);
  }
  if (status != WF_OK) {
    wf_free(g);
    return status;
  }
  g->info.has_f64 = g->traits.has_f64;
  wf_kernel_table_init(&g->kernels);
  *self = g;
  return WF_OK;
}

void *wf_gpu_driver_device(void *self) { return ((gpu *)self)->device; }

static void describe(const void *self, wf_device_info *info) { *info = ((const gpu *)self)->info; }

static void close_gpu(void *self) {
  gpu *g = self;
  g->driver->close(g->device);
  wf_kernel_table_free(&g->kernels);
  wf_free(g);
}

static bool is_exact(const wf_problem *problem) {
  bool exact = false;
  for (int i = 0; i < problem->fold_count; i++) exact |= problem->folds[i].same_bits;
  return exact;
}

// The API has refused the types that the device lacks.
static wf_status supports(const void *self, const wf_problem *problem) {
  const gpu *g = self;
  if (problem->job == WF_JOB_SELECT && problem->picks.length > INT32_MAX)
    return wf_fail(WF_UNSUPPORTED, "a GPU selects fewer than 2^31 results from each slice");
  if (problem->dtype[WF_OPERAND_KEYS] &&
      (problem->reduced[0].length > 2000000000 || problem->segments.length > 2000000000))
    return wf_fail(WF_UNSUPPORTED, "a GPU takes at most 2,000,000,000 keys, and as many groups");
  const char *fault = wf_rounding_fault(g->rounding);
  if (!fault || !is_exact(problem)) return WF_OK;
  return wf_fail(WF_UNSUPPORTED, "%s, but %s %s",
                 problem->job == WF_JOB_SELECT ? "sample needs the same bits on every device"
                                               : "exact is set",
                 g->info.description, fault);
}

// Two threads may both probe, which costs only time.
static wf_status check_rounding(gpu *g, const wf_problem *problem) {
  if (g->traits.may_truncate && g->rounding == WF_ROUNDING_UNKNOWN && is_exact(problem)) {
    wf_rounding found = WF_ROUNDING_UNKNOWN;
    WF_TRY(wf_probe_rounding(&g->kernels, g->driver, g->device, g->traits.warp_size, &found));
    g->rounding = found;
  }
  return supports(g, problem);
}

static void destroy(wf_program *program) {
  gpu_program *p = (gpu_program *)program;
  for (int i = 0; i < p->pass_count; i++) wf_free((void *)p->passes[i].dispatch.arguments);
  wf_text_free(&p->description);
  wf_free(p);
}

static wf_status add_pass(gpu *g, const wf_gpu_pass *pass, gpu_program *p) {
  wf_packed_pass *packed = &p->passes[p->pass_count];
  WF_TRY(wf_pack_pass(pass, &g->traits, packed));
  p->pass_count++;
  packed->dispatch.overlaps = g->traits.has_dependent_launch;
  wf_describe_pass(pass, &p->description);
  wf_text preamble = {0};
  wf_print_preamble(pass, &g->traits, g->driver->prelude, &preamble);
  wf_status status = preamble.failed || p->description.failed
                         ? wf_fail(WF_OUT_OF_MEMORY, "no memory for a kernel's text")
                         : wf_kernel_table_get(&g->kernels, g->driver, g->device, preamble.chars,
                                               &packed->dispatch.kernel);
  wf_text_free(&preamble);
  return status;
}

// A driver that runs on a CPU keeps a whole block's private memory on one thread's stack, and
// neither reports nor checks its size. PoCL 7.1 was seen to take under 2 KB a thread for small
// states, and up to 18 copies of a large one. If a block may not fit, lowers `limits`.
static bool fits_private_memory(const wf_gpu_plan *plan, wf_gpu_traits *limits) {
  enum { BYTES_A_THREAD = 2048, COPIES_OF_STATE = 24 };
  for (int i = 0; i < plan->pass_count && limits->private_bytes; i++) {
    int threads = plan->passes[i].variant.grid.threads;
    int64_t each = BYTES_A_THREAD + COPIES_OF_STATE * wf_joined_bytes(&plan->passes[i]);
    if (threads * each <= limits->private_bytes) continue;
    limits->max_threads = threads / 2;
    return false;
  }
  return true;
}

// Only a compiled kernel shows whether its blocks and clusters fit. If not, lowers `limits`.
static bool fits(const gpu *g, const wf_gpu_dispatch *dispatch, wf_gpu_traits *limits) {
  if ((int)dispatch->threads > dispatch->kernel.max_threads) {
    limits->max_threads = (int)dispatch->threads / 2;
    return false;
  }
  if (dispatch->cluster == 1 ||
      g->driver->fits_cluster(g->device, dispatch->kernel, dispatch->threads, dispatch->cluster))
    return true;
  limits->max_cluster = dispatch->cluster > 8 ? 8 : (int)dispatch->cluster / 2;
  return false;
}

// Leaves `*program` NULL where the plan must be made again under the new `limits`.
static wf_status realise(gpu *g, const wf_gpu_plan *plan, wf_gpu_traits *limits,
                         wf_program **program) {
  gpu_program *p = wf_calloc(1, sizeof *p + (size_t)plan->pass_count * sizeof *p->passes);
  if (!p) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a plan");
  p->program.workspace_bytes = plan->workspace_bytes;
  for (int i = 0; i < plan->pass_count; i++) {
    wf_status status = add_pass(g, &plan->passes[i], p);
    if (status == WF_OK && fits(g, &p->passes[i].dispatch, limits)) continue;
    destroy(&p->program);
    return status;
  }
  *program = &p->program;
  return WF_OK;
}

static wf_status prepare(void *self, const wf_problem *problem, wf_alignment alignment,
                         wf_program **program) {
  gpu *g = self;
  WF_TRY(check_rounding(g, problem));
  wf_gpu_plan *plan = wf_malloc(sizeof *plan);
  if (!plan) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a plan");
  wf_gpu_traits limits = g->traits;
  wf_status status = WF_OK;
  for (*program = NULL; status == WF_OK && !*program;) {
    wf_plan_for_gpu(problem, alignment == WF_ALIGNED_16, &limits, &g->tuning, plan);
    if (fits_private_memory(plan, &limits)) status = realise(g, plan, &limits, program);
    if (limits.max_threads < limits.warp_size)
      status = wf_fail(WF_UNSUPPORTED, "%s cannot run this kernel even in its smallest block",
                       g->info.description);
  }
  wf_free(plan);
  return status;
}

static int64_t count_sum_parts(void *self, const wf_problem *problem) {
  const gpu *g = self;
  wf_gpu_plan *plan = wf_malloc(sizeof *plan);
  const int64_t parts = plan ? wf_gpu_sum_parts(problem, &g->traits, &g->tuning, plan) : 0;
  wf_free(plan);
  return parts;
}

static void explain(const wf_program *program, wf_text *text) {
  const gpu_program *p = (const gpu_program *)program;
  wf_text_append(text, p->description.chars, p->description.length);
}

static wf_status run(void *self, const wf_program *program, const wf_arguments *arguments,
                     const wf_launch *launch) {
  gpu *g = self;
  const gpu_program *p = (const gpu_program *)program;
  uint64_t storage[WF_MAX_ARGUMENT_BYTES / 8];
  enum { MOST_DISPATCHES = 12 };
  wf_gpu_dispatch dispatches[MOST_DISPATCHES];
  // Scattered, so that leftover data in the workspace is unlikely to look like it.
  uint64_t run_id =
      (atomic_fetch_add_explicit(&g->runs, 1, memory_order_relaxed) + 1) * 0x9e3779b97f4a7c15u;
  // The passes share `storage` for their arguments. They go to the driver together unless it is
  // full.
  int count = 0;
  size_t used = 0;
  for (int i = 0; i < p->pass_count; i++) {
    size_t words = p->passes[i].dispatch.argument_bytes / 8;
    if (used + words > sizeof storage / 8 || count == MOST_DISPATCHES) {
      WF_TRY(g->driver->launch(g->device, dispatches, count, launch));
      count = 0;
      used = 0;
    }
    wf_bind_pass(&p->passes[i], g->driver->memory->has_addresses, arguments, launch, run_id,
                 storage + used, &dispatches[count++]);
    used += words;
  }
  return g->driver->launch(g->device, dispatches, count, launch);
}

const wf_backend wf_gpu_backend = {
    .minds_alignment = true,
    .describe = describe,
    .close = close_gpu,
    .supports = supports,
    .count_sum_parts = count_sum_parts,
    .prepare = prepare,
    .explain = explain,
    .run = run,
    .destroy = destroy,
};
