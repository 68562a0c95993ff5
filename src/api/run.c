// Running plans, the caller's and the cache's.
#include <inttypes.h>
#include <string.h>

#include "api/check_memory.h"
#include "api/device.h"
#include "base/memory.h"
#include "base/sized.h"
#include "api/state_header.h"
#include "base/error.h"
#include "plan/params.h"
#include "plan/selection.h"

// Enough for any usual call. A longer signature is made on the heap.
#define SIGNATURE_WORDS 256

typedef union {
  wf_params fold;
  wf_softmax_params softmax;
  wf_loss_params loss;
  wf_selection_params selection;
} built_in_params;

// A call whose every argument has been checked.
typedef struct {
  const wf_plan *plan;
  const wf_call *call;
  wf_alignment alignment;
  wf_launch launch;
  built_in_params params[WF_MAX_RESULTS];
} job;

wf_status wf_read_launch(const wf_launch *given, size_t zero_size, wf_launch *whole) {
  static const wf_launch defaults = {.size = sizeof defaults};
  wf_sizes sizes = {WF_LAUNCH_SIZE_1_0, zero_size, sizeof *whole};
  return wf_read_sized("launch", given ? given : &defaults, sizes, whole);
}

static wf_status check_launch(const wf_launch *given, wf_launch *launch) {
  if (!given) {
    *launch = (wf_launch){.size = sizeof *launch};
    return WF_OK;
  }
  WF_TRY(wf_read_launch(given, sizeof *launch, launch));
  if (given->threads < 0)
    return wf_fail(WF_INVALID, "launch.threads is %d; give a positive number, or 0 for the default",
                   given->threads);
  if (given->allocator && !(given->allocator->allocate && given->allocator->release))
    return wf_fail(WF_INVALID, "launch.allocator needs both allocate and release");
  if (given->executor && (!given->executor->run || given->executor->threads < 1))
    return wf_fail(WF_INVALID, "launch.executor needs run, and threads of 1 or more");
  return WF_OK;
}

// No fold can tell where a segment ends. If nothing in it is left out, none needs to.
static int64_t label_end(const wf_call *call, const wf_options *options) {
  if (options->offsets && !options->where && !options->skip_nan) return 0;
  return wf_combines(call) ? call->subcall->index_end : wf_reduced_volume(call->input, call->axes);
}

static wf_status read_params(const wf_call *call, int result, const wf_planned_result *planned,
                             built_in_params *params) {
  const wf_options *options = wf_options_of(&call->results[result]);
  const wf_request *request = &planned->request;
  const wf_fold *fold = request->fold;
  if (fold && (fold->params.count > 0) != (options->params != NULL))
    return wf_fail(WF_INVALID, "params is %s, but fold %s has %d parameters",
                   options->params ? "given" : "NULL", fold->name, fold->params.count);
  if (fold || wf_op_sorts(request->op)) return WF_OK;
  bool is_loss = wf_is_of_a_loss(request->op);
  int64_t end = is_loss ? label_end(call, options) : 0;
  wf_options adopted;
  // No option that a norm or a median needs shows that the caller's struct has all of its fields.
  if (options->state || wf_ops[request->op]->options & WF_OPT(EPS) || wf_op_selects(request->op)) {
    WF_TRY(wf_read_options(options, call->zero_size, &adopted));
    if (options->state) WF_TRY(wf_adopt_numbers(&adopted, &end));
    options = &adopted;
  }
  if (WF_KEEPS_SELECTION && wf_op_selects(request->op))
    return wf_encode_selection_params(request, options, &params->selection);
  if (wf_is_of_logsumexp(request->op))
    return wf_encode_softmax_params(request, planned->accumulator, options, &params->softmax);
  if (WF_KEEPS_LOSSES && is_loss)
    return wf_encode_loss_params(request, planned->accumulator, options, end, &params->loss);
  WF_TRY((wf_writes_states(call) ? wf_encode_partial_params : wf_encode_params)(
      request, planned->accumulator, options, &params->fold));
  if (wf_is_weighted(request)) params->fold.given |= wf_weighted_bits(request, options);
  return WF_OK;
}

// A plan's signature has shown that options with `empty` are long enough to have it.
static wf_status check_empty(const wf_call *call, int result, const wf_request *request) {
  if (!request->counted || !wf_op_reduces(request->op) || wf_writes_states(call)) return WF_OK;
  const wf_result *r = &call->results[result];
  uint64_t parts[2];
  for (int i = 0; i < wf_output_count(call, r); i++)
    WF_TRY(wf_encode_empty(&r->options->empty, r->output[i].dtype, parts));
  return WF_OK;
}

static void write_params(const job *j, wf_step_fold fold, unsigned char *to, size_t bytes) {
  const wf_result *result = &j->call->results[fold.result];
  const wf_request *request = &j->plan->results[fold.result].request;
  const wf_fold *user = request->fold;
  if ((fold.purpose == WF_PURPOSE_RESULT && !user) ||
      (fold.purpose == WF_PURPOSE_COUNT && wf_is_weighted(request))) {
    memcpy(to, &j->params[fold.result], sizeof(wf_params));
    if (bytes > sizeof(wf_params)) memcpy(to, &j->params[fold.result], bytes);
    return;
  }
  if (fold.purpose >= WF_PURPOSE_FACTORS) {
    wf_params own = {.real = j->params[fold.result].fold.real,
                     .given = WF_NORMS_GIVES_FACTORS | (uint32_t)wf_option_bits(request)};
    if (fold.purpose != WF_PURPOSE_FACTORS)
      own = (wf_params){
          .result = wf_tensor_of(j->call, fold.result, WF_ROLE_OPTION + fold.option)->dtype};
    memcpy(to, &own, sizeof own);
    return;
  }
  memset(to, 0, bytes);
  if (fold.purpose == WF_PURPOSE_RESULT && user->params.count > 0)
    memcpy(to, result->options->params, wf_fold_parameter_offset(user, user->params.count));
  if (fold.purpose == WF_PURPOSE_FILL) {
    uint64_t parts[2];
    wf_encode_empty(&result->options->empty, result->output[fold.output].dtype, parts);
    memcpy(to + offsetof(wf_params, real), &parts[fold.part], sizeof *parts);
  }
}

static wf_status run_step(const job *j, const wf_step *step, const wf_launch *launch) {
  wf_arguments arguments;
  memset(&arguments, 0, offsetof(wf_arguments, params));
  const wf_tensor workspace = {.data = j->launch.workspace,
                               .byte_offset = j->launch.workspace_offset};
  for (const wf_source *s = step->sources.at; s < step->sources.at + step->sources.count; s++) {
    const wf_tensor *tensor =
        s->role == WF_ROLE_WORKSPACE ? &workspace : wf_tensor_of(j->call, s->result, s->role);
    arguments.data[s->operand] = tensor->data;
    arguments.byte_offset[s->operand] = tensor->byte_offset + s->byte_offset;
  }
  for (int i = 0; i < step->folds.count; i++)
    if (step->params[i].bytes)
      write_params(j, step->folds.at[i], arguments.params + step->params[i].offset,
                   (size_t)step->params[i].bytes);
  return j->plan->backend->run(j->plan->device->self, step->programs[j->alignment], &arguments,
                               launch);
}

static wf_status run_steps(const job *j) {
  wf_launch launch = j->launch;
  launch.workspace_offset += j->plan->temporary_bytes;
  launch.workspace_bytes -= j->plan->temporary_bytes;
  for (const wf_step *step = j->plan->steps; step < j->plan->steps + j->plan->step_count; step++)
    if (!step->folds.skips[j->alignment]) WF_TRY(run_step(j, step, &launch));
  return WF_OK;
}

static wf_status run_in_workspace(const job *j) {
  const wf_launch *launch = &j->launch;
  uint64_t address = (j->plan->device->memory.has_addresses ? (uintptr_t)launch->workspace : 0) +
                     launch->workspace_offset;
  uint64_t (*size_of)(void *) = j->plan->device->memory.size_of;
  uint64_t size = size_of && j->plan->workspace_bytes ? size_of(launch->workspace) : UINT64_MAX;
  if (address > size || j->plan->workspace_bytes > size - address)
    return wf_fail(WF_INVALID,
                   "the workspace needs %zu bytes from byte %" PRIu64
                   ", but its buffer has %" PRIu64,
                   j->plan->workspace_bytes, address, size);
  if (address % 16 == 0) return run_steps(j);
  return wf_fail(WF_INVALID,
                 "the workspace starts at %#" PRIx64 ", but must be aligned to 16 bytes", address);
}

static wf_status run_in_borrowed_workspace(job *j) {
  const wf_device *device = j->plan->device;
  wf_launch *launch = &j->launch;
  const wf_allocator *allocator = launch->allocator;
  size_t bytes = j->plan->workspace_bytes;
  void *data = NULL;
  if (!allocator)
    WF_TRY(device->memory.borrow(device->memory_self, bytes, launch, &data));
  else
    data = allocator->allocate(allocator->context, bytes, launch->stream);
  if (!data)
    return wf_fail(WF_OUT_OF_MEMORY, "launch.allocator has no %zu bytes of workspace", bytes);
  launch->workspace = data;
  launch->workspace_offset = 0;
  launch->workspace_bytes = bytes;
  wf_status status = run_in_workspace(j);
  if (allocator)
    allocator->release(allocator->context, data, launch->stream);
  else
    device->memory.give_back(device->memory_self, data, launch);
  return status;
}

static wf_status run(const wf_plan *plan, const wf_call *call, wf_alignment alignment,
                     const wf_launch *launch, bool may_borrow) {
  job j;
  j.plan = plan;
  j.call = call;
  j.alignment = alignment;
  WF_TRY(check_launch(launch, &j.launch));
  for (int i = 0; i < call->count; i++) {
    WF_TRY(read_params(call, i, &plan->results[i], &j.params[i]));
    WF_TRY(check_empty(call, i, &plan->results[i].request));
  }
  WF_TRY(wf_check_memory(plan, call));

  if (plan->workspace_bytes == 0) return run_steps(&j);
  size_t given = j.launch.workspace ? j.launch.workspace_bytes : 0;
  if (given >= plan->workspace_bytes) return run_in_workspace(&j);
  if (may_borrow) return run_in_borrowed_workspace(&j);
  return wf_fail(WF_INVALID, "launch.workspace has %zu bytes, but the plan needs %zu", given,
                 plan->workspace_bytes);
}

wf_status wf_plan_run(const wf_plan *plan, const wf_tensor *input, const wf_result *results,
                      const wf_launch *launch) {
  return wf_plan_run_sized(plan, input, results, sizeof(wf_options), launch);
}

wf_status wf_plan_run_sized(const wf_plan *plan, const wf_tensor *input, const wf_result *results,
                            size_t zero_size, const wf_launch *launch) {
  if (!plan) return wf_fail(WF_INVALID, "plan is NULL");
  wf_tensor normalisers[WF_MAX_RESULTS];
  wf_call call = {input, plan->axes, results, plan->result_count, NULL, normalisers, zero_size};
  uint64_t address_bits;
  WF_TRY(wf_match_signature(&call, plan->device->memory.has_addresses, &plan->signature,
                            &address_bits));
  return run(plan, &call, wf_alignment_of(plan->backend, address_bits), launch, false);
}

static wf_plan *find_plan(wf_device *device, const wf_call *call, wf_alignment *alignment) {
  uint64_t words[SIGNATURE_WORDS], address_bits;
  wf_signature signature = {.words = words};
  if (!wf_sign(call, device->memory.has_addresses, SIGNATURE_WORDS, &signature, &address_bits))
    return NULL;
  *alignment = wf_alignment_of(device->backend, address_bits);
  if (signature.length <= SIGNATURE_WORDS)
    return wf_plan_cache_find(&device->plans, &signature, *alignment);

  signature.words = wf_malloc(signature.length * sizeof *words);
  if (!signature.words) return NULL;
  wf_sign(call, device->memory.has_addresses, signature.length, &signature, &address_bits);
  wf_plan *plan = wf_plan_cache_find(&device->plans, &signature, *alignment);
  wf_free(signature.words);
  return plan;
}

wf_status wf_run_call(wf_device *device, const wf_call *call, const wf_launch *launch) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  wf_alignment alignment = WF_ALIGNED_ANY;
  wf_plan *plan = find_plan(device, call, &alignment);
  if (!plan) {
    WF_TRY(wf_plan_call(device, call, &alignment, &plan));
    wf_plan_cache_add(&device->plans, plan);
  }
  wf_status status = run(plan, call, alignment, launch, true);
  wf_plan_destroy(plan);
  return status;
}

wf_status wf_reduce(wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                    const wf_tensor *output, const wf_options *options, const wf_launch *launch) {
  wf_result result = {op, output, options};
  wf_tensor normaliser;
  return wf_run_call(
      device, &(wf_call){input, axes, &result, 1, NULL, &normaliser, sizeof *options}, launch);
}

wf_status wf_reduce_many(wf_device *device, const wf_tensor *input, wf_axes axes,
                         const wf_result *results, int count, const wf_launch *launch) {
  return wf_reduce_many_sized(device, input, axes, results, count, sizeof(wf_options), launch);
}

wf_status wf_reduce_many_sized(wf_device *device, const wf_tensor *input, wf_axes axes,
                               const wf_result *results, int count, size_t zero_size,
                               const wf_launch *launch) {
  wf_tensor normalisers[WF_MAX_RESULTS];
  return wf_run_call(device, &(wf_call){input, axes, results, count, NULL, normalisers, zero_size},
                     launch);
}
