#include "api/plan.h"

#include <inttypes.h>

#include "api/device.h"
#include "api/parameter_gradients.h"
#include "base/memory.h"
#include "fold/user/fold.h"
#include "api/self_test.h"
#include "base/error.h"

// What planning needs for a while, which is too much for a small thread's stack.
typedef struct {
  wf_steps steps;
  wf_lowered lowered;
} scratch;

static wf_status out_of_memory(void) { return wf_fail(WF_OUT_OF_MEMORY, "no memory for a plan"); }

static void add_slot(wf_plan *plan, const wf_call *call, int result, int role) {
  const wf_tensor *tensor = wf_tensor_of(call, result, role);
  if (!tensor || wf_view_elements(tensor) == 0) return;
  for (int earlier = 0; !wf_is_written(role) && earlier < result; earlier++)
    if (wf_tensor_of(call, earlier, role) == tensor) return;
  bool is_payload = role >= WF_ROLE_OUTPUT ? wf_writes_states(call) : role >= WF_ROLE_STATES;
  size_t alignment =
      is_payload ? WF_PAYLOAD_ALIGNMENT : wf_dtype_size(wf_real_dtype(tensor->dtype));
  plan->slots[plan->slot_count++] =
      (wf_slot){result, role, (unsigned)alignment - 1, wf_view_extent(tensor)};
}

static void add_slots(wf_plan *plan, const wf_call *call) {
  for (int result = 0; result < call->count; result++)
    for (int role = 0; role < WF_ROLE_OUTPUT; role++)
      if (!wf_is_written(role)) add_slot(plan, call, result, role);
  plan->first_output_slot = plan->slot_count;
  for (int result = 0; result < call->count; result++)
    for (int role = 0, end = WF_ROLE_OUTPUT + wf_output_count(call, &call->results[result]);
         role < end; role++)
      if (wf_is_written(role)) add_slot(plan, call, result, role);
}

static void describe_axes(wf_text *text, const char *kind, const wf_axis *axes, int rank) {
  wf_text_print(text, "  %s:", kind);
  for (int i = rank - 1; i >= 0; i--)
    wf_text_print(text, " %" PRId64 " (stride %" PRId64 ")%s", axes[i].length,
                  axes[i].stride[WF_OPERAND_X], i ? " x" : "");
  wf_text_print(text, rank ? "\n" : " nothing\n");
}

static wf_alignment described_alignment(const wf_plan *plan) {
  return plan->serves[WF_ALIGNED_16] ? WF_ALIGNED_16 : WF_ALIGNED_ANY;
}

static int count_described(const wf_plan *plan, const wf_step *end) {
  int count = 0;
  for (const wf_step *step = plan->steps; step < end; step++)
    count += !step->folds.skips[described_alignment(plan)];
  return count;
}

static void describe_step(wf_plan *plan, const wf_step *step, const wf_problem *problem) {
  wf_text *text = &plan->description;
  if (step->folds.skips[described_alignment(plan)]) return;
  wf_text_print(
      text, "read %d of %d on %s, of %s:", count_described(plan, step + 1),
      count_described(plan, plan->steps + plan->step_count), plan->device->name,
      wf_dtype_name(problem->dtype[problem->job == WF_JOB_SORT ? WF_OPERAND_KEYS : WF_OPERAND_X]));
  for (int i = 0; i < problem->fold_count; i++) {
    const wf_request *request = &plan->results[step->folds.at[i].result].request;
    bool own = step->folds.at[i].purpose == WF_PURPOSE_RESULT;
    wf_text_print(text, "%s %s%s in %s", i ? "," : "", own && request->exact ? "exact " : "",
                  !own            ? wf_fold_name(problem->folds[i].kind)
                  : request->fold ? request->fold->name
                                  : wf_op_name(request->op),
                  wf_dtype_name(problem->folds[i].accumulator));
  }
  wf_text_print(text, "\n");
  describe_axes(text, "kept", problem->kept, problem->kept_rank);
  describe_axes(text, "reduced", problem->reduced, problem->reduced_rank);
  if (problem->dtype[WF_OPERAND_OFFSETS] || wf_is_grouped(problem))
    wf_text_print(text, "  %s: %" PRId64 "\n", wf_is_grouped(problem) ? "groups" : "segments",
                  problem->segments.length);
  plan->backend->explain(step->programs[described_alignment(plan)], text);
}

static wf_status prepare_step(wf_plan *plan, wf_step *step, const wf_lowered *lowered) {
  const wf_problem *problem = &lowered->problem;
  step->sources = lowered->sources;
  for (int i = 0; i < problem->fold_count; i++) {
    step->params[i].offset = (int16_t)problem->folds[i].param_offset;
    step->params[i].bytes = (int16_t)problem->folds[i].param_bytes;
  }
  WF_TRY(plan->backend->supports(plan->device->self, problem));
  if (WF_KEEPS_GPU) WF_TRY(wf_self_test(plan->device));
  for (int alignment = WF_ALIGNED_16; alignment <= WF_ALIGNED_ANY; alignment++) {
    if (!plan->serves[alignment] || step->folds.skips[alignment]) continue;
    wf_program *program = NULL;
    WF_TRY(plan->backend->prepare(plan->device->self, problem, (wf_alignment)alignment, &program));
    step->programs[alignment] = program;
    if (plan->temporary_bytes + program->workspace_bytes > plan->workspace_bytes)
      plan->workspace_bytes = plan->temporary_bytes + program->workspace_bytes;
  }
  return WF_OK;
}

static wf_status sign(wf_plan *plan, const wf_call *call) {
  uint64_t address_bits;
  wf_sign(call, false, 0, &plan->signature, &address_bits);
  plan->signature.words = wf_malloc(plan->signature.length * sizeof(uint64_t));
  if (!plan->signature.words) return out_of_memory();
  wf_sign(call, false, plan->signature.length, &plan->signature, &address_bits);
  return WF_OK;
}

static wf_status fill(wf_plan *plan, const wf_call *call, scratch *s, bool describes) {
  for (int i = 0; WF_KEEPS_PARAMETER_GRADIENTS && i < call->count; i++)
    if (wf_has_parameter_gradients(&s->steps.options[i]))
      WF_TRY(wf_add_parameter_steps(plan->device, call, i, plan->serves, &s->steps, &s->lowered));
  size_t count = (size_t)call->count;
  plan->results = wf_calloc(count, sizeof *plan->results);
  plan->slots = wf_calloc(count * (WF_ROLE_OUTPUT + WF_MAX_FOLD_OUTPUTS), sizeof *plan->slots);
  plan->steps = wf_calloc((size_t)s->steps.count + 1, sizeof *plan->steps);
  if (!plan->results || !plan->slots || !plan->steps) return out_of_memory();
  WF_TRY(sign(plan, call));
  for (; plan->result_count < call->count; plan->result_count++) {
    int i = plan->result_count;
    plan->results[i] = (wf_planned_result){s->steps.requests[i], s->steps.uses[i].accumulator};
    if (s->steps.requests[i].fold) wf_fold_retain(s->steps.requests[i].fold);
    plan->has_offsets |= wf_tensor_of(call, i, WF_ROLE_OPTION + WF_OPT_OFFSETS) ||
                         wf_tensor_of(call, i, WF_ROLE_OPTION + WF_OPT_GROUPING);
  }
  add_slots(plan, call);
  plan->step_count = s->steps.count;
  plan->temporary_bytes = s->steps.temporary_bytes;
  for (int i = 0; i < plan->step_count; i++) plan->steps[i].folds = s->steps.at[i];
  for (int i = 0; i < plan->step_count; i++) {
    WF_TRY(wf_lower(call, &s->steps, &s->steps.at[i], &s->lowered));
    WF_TRY(prepare_step(plan, &plan->steps[i], &s->lowered));
    if (describes) describe_step(plan, &plan->steps[i], &s->lowered.problem);
  }
  if (describes && plan->step_count == 0)
    wf_text_print(&plan->description, "nothing to do: the output is empty\n");
  return plan->description.failed ? out_of_memory() : WF_OK;
}

wf_status wf_plan_call(wf_device *device, const wf_call *call, const wf_alignment *only,
                       wf_plan **made) {
  scratch *s = wf_malloc(sizeof *s);
  wf_plan *plan = wf_calloc(1, sizeof *plan);
  wf_status status = s && plan ? wf_list_steps(device, call, &s->steps) : out_of_memory();
  if (plan) atomic_init(&plan->references, 1);
  if (s && plan && status == WF_OK) {
    plan->device = device;
    plan->backend = device->backend;
    plan->axes = call->axes;
    plan->serves[WF_ALIGNED_16] = only ? *only == WF_ALIGNED_16 : plan->backend->minds_alignment;
    plan->serves[WF_ALIGNED_ANY] = !only || *only == WF_ALIGNED_ANY;
    status = fill(plan, call, s, !only);
  }
  wf_free(s);
  if (status != WF_OK) wf_plan_destroy(plan);
  *made = status == WF_OK ? plan : NULL;
  return status;
}

wf_status wf_plan_create(wf_device *device, const wf_tensor *input, wf_axes axes,
                         const wf_result *results, int count, wf_plan **plan) {
  return wf_plan_create_sized(device, input, axes, results, count, sizeof(wf_options), plan);
}

wf_status wf_plan_create_sized(wf_device *device, const wf_tensor *input, wf_axes axes,
                               const wf_result *results, int count, size_t zero_size,
                               wf_plan **plan) {
  if (!plan) return wf_fail(WF_INVALID, "plan is NULL");
  wf_tensor normalisers[WF_MAX_RESULTS];
  return wf_plan_call(device, &(wf_call){input, axes, results, count, NULL, normalisers, zero_size},
                      NULL, plan);
}

size_t wf_plan_workspace_size(const wf_plan *plan) { return plan ? plan->workspace_bytes : 0; }

const char *wf_plan_describe(const wf_plan *plan) { return plan ? plan->description.chars : ""; }

void wf_plan_destroy(wf_plan *plan) {
  if (!plan || atomic_fetch_sub_explicit(&plan->references, 1, memory_order_acq_rel) > 1) return;
  for (int i = 0; i < plan->step_count; i++)
    for (int alignment = WF_ALIGNED_16; alignment <= WF_ALIGNED_ANY; alignment++)
      if (plan->steps[i].programs[alignment])
        plan->backend->destroy(plan->steps[i].programs[alignment]);
  for (int i = 0; i < plan->result_count; i++)
    wf_fold_destroy((wf_fold *)plan->results[i].request.fold);
  wf_text_free(&plan->description);
  wf_free(plan->signature.words);
  wf_free(plan->results);
  wf_free(plan->slots);
  wf_free(plan->steps);
  wf_free(plan);
}
