// Runs a case by its route.
#include "check/trial.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/oracle.h"

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

#define MEGABYTE 1000000

static wf_status call(trial *t, const wf_launch *launch) {
  const wf_result *first = t->results;
  if (t->count > 1)
    return wf_reduce_many(t->device, &t->input.tensor, t->c->axes, first, t->count, launch);
  return wf_reduce(t->device, first->op, &t->input.tensor, t->c->axes, first->output,
                   first->options, launch);
}

static bool identity_agrees(trial *t, const request *r, const wf_result_info *info) {
  if (keeps_shape(r->op) || fails_over_nothing(r))
    return fail(t, "wf_query gives an identity, where there is none");
  const wf_scalar *given = &info->identity;
  unsigned char element[16];
  store_number(
      info->dtype, element,
      (number){given->as.f64, given->dtype == WF_C128 ? given->as.c128[1] : 0, given->as.u64});
  expectation e = expect_reduction(
      &(slice){t->c->dtype, info->dtype, r, .scale = 1, .has_sink = r->has_sink, .sink = r->sink});
  return meets(&e, info->dtype, element) || fail(t, "wf_query gives a wrong identity");
}

static wf_status query(const trial *t, int index, wf_result_info *info) {
  const request *r = &t->c->requests[index];
  info->size = sizeof *info;
  return wf_query(t->device, r->op, &t->input.tensor, t->c->axes, r->dtype, &t->options[index],
                  info);
}

static bool query_agrees(trial *t, int index) {
  const request *r = &t->c->requests[index];
  const wf_tensor *output = t->results[index].output;
  wf_result_info info;
  if (!succeeded(t, query(t, index, &info), "wf_query")) return false;
  if (info.identity.dtype && !identity_agrees(t, r, &info)) return false;
  if (info.dtype != output->dtype)
    return fail(t, "wf_query gives %s, expected %s", wf_dtype_name(info.dtype),
                wf_dtype_name(output->dtype));
  return r->output == KEEPDIMS ||
         (info.rank == output->rank &&
          memcmp(info.shape, output->shape, (size_t)info.rank * sizeof *info.shape) == 0) ||
         fail(t, "wf_query gives another shape than the contract");
}

// 1% of the input, plus the output, plus 1 MB: promised for one result in the default mode.
static bool workspace_is_small(trial *t, size_t bytes) {
  const check_case *c = t->c;
  if (t->count > 1 || c->segments || c->requests[0].exact) return true;
  const operand *output = &t->outputs[0];
  int64_t limit = t->slices * t->length * dtypes[c->dtype].bytes / 100 + MEGABYTE +
                  view_volume(&output->view, WF_ALL_AXES) * dtypes[output->tensor.dtype].bytes;
  return (int64_t)bytes < limit ||
         fail(t, "the workspace has %zu bytes, and must stay under %lld", bytes, (long long)limit);
}

static void *lend_workspace(void *context, size_t bytes, void *stream) {
  (void)stream;
  buffer *b = workspace_is_small(context, bytes) ? add_workspace(context, 0, bytes, 0xff) : NULL;
  return b ? b->data : NULL;
}

// The trial frees it, once its guard is checked.
static void keep_workspace(void *context, void *data, void *stream) {
  (void)context, (void)data, (void)stream;
}

static bool run_by_call(trial *t) {
  wf_allocator allocator = {t, lend_workspace, keep_workspace};
  wf_launch launch = {.size = sizeof launch, .allocator = &allocator};
  return succeeded(t, call(t, t->seed >> 8 & 3 ? &launch : NULL), "the call") && download(t);
}

static bool repeats_bits(trial *t, uint64_t hash, const char *change) {
  return download(t) &&
         (hash_outputs(t, false) == hash || fail(t, "the bits changed with %s", change));
}

// Planned with no addresses, and with other values of the arguments that a run may change.
static wf_status create_plan(const trial *t, wf_plan **plan) {
  wf_tensor input = t->input.tensor, outputs[MAX_REQUESTS][2];
  wf_options options[MAX_REQUESTS];
  wf_result results[MAX_REQUESTS];
  input.data = NULL;
  input.byte_offset = 0;
  for (int i = 0; i < t->count; i++) {
    for (int k = 0; k < 2; k++) {
      outputs[i][k] = (k ? t->totals : t->outputs)[i].tensor;
      outputs[i][k].data = NULL;
      outputs[i][k].byte_offset = 0;
    }
    options[i] = t->options[i];
    if (options[i].scale != 0) options[i].scale = 3;
    options[i].correction *= 3;
    options[i].softcap = options[i].softcap != 0;
    options[i].label_smoothing /= 2;
    options[i].ignore_index = options[i].eps = (wf_scalar){0};
    options[i].weight_offset *= 3;
    options[i].sink.as.u64 = options[i].bias_scale.as.u64 = 0;
    options[i].initial.as.u64 = options[i].empty.as.u64 = 0;
    results[i] = (wf_result){t->results[i].op, outputs[i], &options[i]};
  }
  return wf_plan_create(t->device, &input, t->c->axes, results, t->count, plan);
}

static bool run_plan(trial *t, const wf_plan *plan, int dirt) {
  wf_launch launch = {.size = sizeof launch,
                      .workspace_offset = 48,
                      .workspace_bytes = wf_plan_workspace_size(plan)};
  buffer *workspace = add_workspace(t, launch.workspace_offset, launch.workspace_bytes, dirt);
  if (!workspace) return false;
  launch.workspace = workspace->data;
  return upload(t) &&
         succeeded(t, wf_plan_run(plan, &t->input.tensor, t->results, &launch), "wf_plan_run");
}

static bool run_by_plan(trial *t) {
  wf_plan *plan;
  if (!succeeded(t, create_plan(t, &plan), "wf_plan_create")) return false;
  bool ok = workspace_is_small(t, wf_plan_workspace_size(plan)) &&
            (wf_plan_describe(plan)[0] || fail(t, "the plan has no description")) &&
            run_plan(t, plan, 0xff) && download(t);
  uint64_t hash = ok ? hash_outputs(t, false) : 0;
  ok = ok && run_plan(t, plan, 0x01) && repeats_bits(t, hash, "the workspace's contents");
  wf_plan_destroy(plan);
  return ok;
}

static void run_backwards(void *context, void (*task)(void *, int32_t), void *argument,
                          int32_t count) {
  (void)context;
  while (count > 0) task(argument, --count);
}

static wf_status call_in_odd_mode(trial *t, bool *mode_kept) {
  fenv_t usual;
  fegetenv(&usual);
#if defined(__SSE__)
  const unsigned usual_control = _mm_getcsr();
#endif
  fesetround(FE_UPWARD);
#if defined(__SSE__)
  _mm_setcsr(_mm_getcsr() | 0x8040); // flush subnormals, in and out
#elif defined(__aarch64__)
  uint64_t control;
  __asm__ volatile("mrs %0, fpcr" : "=r"(control));
  __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
  wf_status status = call(t, NULL);
  *mode_kept = fegetround() == FE_UPWARD;
  fesetenv(&usual);
#if defined(__SSE__)
  _mm_setcsr(usual_control); // which MinGW's fesetenv does not restore
#endif
  return status;
}

static bool run_by_repeats(trial *t) {
  if (!run_by_call(t)) return false;
  uint64_t hash = hash_outputs(t, false);
  wf_executor backwards = {.threads = 7, .run = run_backwards};
  const struct {
    const char *change;
    wf_launch launch;
  } repeats[] = {{"one thread", {.threads = 1}},
                 {"three threads", {.threads = 3}},
                 {"the caller's executor", {.executor = &backwards}}};
  for (int i = 0; i < COUNT_OF(repeats); i++)
    if (!upload(t) || !succeeded(t, call(t, &repeats[i].launch), repeats[i].change) ||
        !repeats_bits(t, hash, repeats[i].change))
      return false;
  bool mode_kept;
  return upload(t) && succeeded(t, call_in_odd_mode(t, &mode_kept), "the call") &&
         (mode_kept || fail(t, "the call changed the caller's rounding mode")) &&
         repeats_bits(t, hash, "the caller's floating-point mode");
}

// An exact result has the bits of one plain call on the CPU, in C order.
static bool has_reference_bits(trial *t, uint64_t hash) {
  check_case plain = *t->c;
  if (!may_alias(&plain.input)) plain.input = dense_view(plain.input.rank, plain.input.shape);
  trial *twin = allocate_zeros(1, sizeof *twin);
  twin->c = &plain;
  twin->device = t->cpu;
  twin->fold = t->fold;
  twin->seed = t->seed;
  bool ok = prepare_trial(twin) && run_by_call(twin);
  if (!ok) fail(t, "on the CPU, for reference: %s", twin->failure);
  ok = ok && (hash_outputs(twin, true) == hash ||
              fail(t, "the bits are not those of a C-ordered call on the CPU"));
  release_trial(twin);
  free(twin);
  return ok;
}

static bool has_exact_result(const trial *t) {
  for (int i = 0; i < t->count; i++)
    if (t->options[i].exact) return true;
  return false;
}

// The CPU refuses them. A GPU cannot without stalling, and must only stay in bounds.
static bool survives_bad_offsets(trial *t) {
  wf_status status = call(t, NULL);
  bool on_cpu = strcmp(t->info->name, "cpu") == 0;
  if (!(on_cpu ? was_refused(t, status) : succeeded(t, status, "the call")) || !download(t))
    return false;
  if (!on_cpu) forget_outputs(t);
  return nothing_else_written(t);
}

bool run_trial(trial *t) {
  const check_case *c = t->c;
  if (c->procedure) return c->procedure(t);
  if (!prepare_trial(t)) return false;
  if (c->refused || (c->is_optional && query(t, 0, &(wf_result_info){0}) == WF_INVALID))
    return was_refused(t, call(t, NULL)) && download(t) && nothing_else_written(t);
  if (has_bad_offsets(c)) return survives_bad_offsets(t);
  for (int i = 0; i < t->count; i++)
    if (!query_agrees(t, i)) return false;
  static bool (*const routes[])(trial *) = {run_by_call, run_by_plan, run_by_repeats,
                                            run_by_states};
  if (!routes[c->route](t)) return false;
  if (!has_exact_result(t)) return verify_outputs(t);
  uint64_t hash = hash_outputs(t, true);
  return verify_outputs(t) && has_reference_bits(t, hash);
}

void describe_plan(const trial *t, char *text, size_t size) {
  wf_plan *plan;
  text[0] = 0;
  if (t->count == 0 || create_plan(t, &plan) != WF_OK) return;
  snprintf(text, size, "%s", wf_plan_describe(plan));
  wf_plan_destroy(plan);
}
