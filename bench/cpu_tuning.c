// Plans and times one problem at a time for cpu_tuning.py, which links this into the library.
#define _DEFAULT_SOURCE
#include <string.h>
#include <time.h>

#include "cpu/plan/program.h"

typedef struct {
  const char *op, *dtype;
  int rank;
  const int64_t *shape, *strides;
  wf_axes axes;
  void *input, *output;
} problem;

// The linker puts this in place of wf_cpu_explain, so that plans differ in their text if they
// differ at all. NOLINTBEGIN(bugprone-reserved-identifier)
void __real_wf_cpu_explain(const wf_program *program, wf_text *text);
void __wrap_wf_cpu_explain(const wf_program *program, wf_text *text) {
  const wf_cpu_pass *pass = &((const wf_cpu_program *)program)->first;
  __real_wf_cpu_explain(program, text);
  wf_text_print(text, "%td %d %lld %d", pass->prefetch.ahead, pass->prefetch.rows_ahead,
                (long long)pass->prefetch.next_panel[WF_OPERAND_X], pass->cascade.radix);
}
// NOLINTEND(bugprone-reserved-identifier)

static double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double time_run(const wf_plan *plan, const wf_tensor *input, const wf_result *result) {
  static _Alignas(64) char workspace[4 << 20];
  wf_launch launch = {.workspace = workspace, .workspace_bytes = sizeof workspace, .threads = 1};
  double start = thread_seconds();
  return wf_plan_run(plan, input, result, &launch) == WF_OK ? thread_seconds() - start : -1;
}

// Gives the plan's text. Returns the seconds that a run takes, 0 unless `timed`, or -1 on failure.
double try_problem(wf_device *device, const problem *p, bool timed, char *text, size_t size) {
  wf_op op = 1;
  while (strcmp(wf_op_name(op), p->op) != 0) op++;
  wf_tensor input = {
      .data = p->input, .dtype = 1, .rank = p->rank, .shape = p->shape, .strides = p->strides};
  while (strcmp(wf_dtype_name(input.dtype), p->dtype) != 0) input.dtype++;
  wf_result_info info = {.size = sizeof info};
  if (wf_query(device, op, &input, p->axes, WF_NO_DTYPE, NULL, &info) != WF_OK) return -1;
  wf_tensor output = {
      .data = p->output, .dtype = info.dtype, .rank = info.rank, .shape = info.shape};
  wf_result result = {op, &output, NULL};
  wf_plan *plan;
  if (wf_plan_create(device, &input, p->axes, &result, 1, &plan) != WF_OK) return -1;
  strncpy(text, wf_plan_describe(plan), size - 1);
  double seconds = timed ? time_run(plan, &input, &result) : 0;
  wf_plan_destroy(plan);
  return seconds;
}
