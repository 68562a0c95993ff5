// The planner works out the size of each built-in state by hand. It must be that of the fold's
// struct, of which the CPU's loops keep the sizeof.
#include "harness.h"
#include "cpu/isa.h"
#include "plan/choice.h"
#include "fold/dtype.h"

static const wf_cpu_isa *isa;
static bool seen[WF_FOLD_KIND_COUNT];

static void compare(const wf_request *request) {
  wf_fold_use use;
  OK(wf_choose_fold(request, &use));
  const wf_cpu_kernel *kernel = wf_cpu_find_kernel(isa, &use);
  CHECK(kernel && (int)kernel->state_bytes == use.state_bytes);
  seen[use.kind] = true;
}

static void compare_variants(wf_request request) {
  wf_option_set options = wf_op_options(request.op);
  for (int variant = 0; variant < 3; variant++) {
    request.ord = options & WF_OPT(ORD) ? (wf_ord)variant : WF_ORD_2;
    request.last = variant && options & WF_OPT(LAST);
    request.biased = variant && options & WF_OPT(BIAS);
    request.widened = variant && wf_gains_from_f64(&request);
    compare(&request);
  }
}

int main(void) {
  OK(wf_cpu_choose_isa(NULL, &isa));
  for (wf_op op = WF_SUM; wf_op_name(op); op++)
    for (wf_dtype input = WF_BOOL;
         !wf_op_is_users(op) && !wf_op_selects(op) && !wf_op_sorts(op) && wf_dtype_name(input);
         input++)
      for (wf_dtype result = WF_BOOL; wf_dtype_name(result); result++)
        if (wf_dtype_in(input, wf_ops[op]->inputs) &&
            wf_dtype_in(result, wf_result_dtypes(op, input)))
          compare_variants((wf_request){.op = op, .input = input, .result = result});
  for (int kind = WF_NO_FOLD + 1; kind <= WF_FOLD_SOFTMAX_GRADIENT; kind++) CHECK(seen[kind]);
}
