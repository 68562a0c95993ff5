// The kernel of fold/exact/logsumexp.h, for exact logsumexp and softmaxes over rows or columns. It
// takes every value to be ordinary, which leaves loops with no branch, and gives the few lanes
// where that is wrong to the fold's own code. Define REAL_BYTES as 4 or 8, and BUILDER as its name,
// first.
#include "cpu/exact/vector/logsumexp_add.h"
#include "cpu/exact/vector/logsumexp_map.h"
#include "fold/operands.h"

#define ARGUMENT(operand, in_params, in_block)                                         \
  {                                                                                    \
    (operand) - WF_OPERAND_SLICE, TYPE, offsetof(wf_cpu_exact_use, softmax.in_params), \
        offsetof(block, in_block)                                                      \
  }
static const wf_cpu_argument arguments[] = {
    ARGUMENT(WF_OPERAND_SCALES, logits.real, scale), ARGUMENT(WF_OPERAND_SINKS, sink, sink),
    ARGUMENT(WF_OPERAND_BIAS_SCALES, bias_scale, bias_scale)};

static int map_type(int output) { return TYPE; }

void BUILDER(wf_cpu_exact_use use, wf_cpu_kernel *kernel, wf_cpu_field *field,
             wf_cpu_microkernel *microkernel) {
  wf_cpu_exact_describe(kernel, field, TYPE, sizeof(real), 1);
  field[1] = (wf_cpu_field){"word", sizeof(wf_u32), WORDS, sizeof(real), offsetof(block, word)};
  kernel->field_count = 2;
  kernel->state_bytes = sizeof(plain_state);
  kernel->block_bytes = sizeof(block);
  kernel->argument_count = sizeof arguments / sizeof *arguments;
  kernel->arguments = arguments;
  kernel->clear = clear;
  kernel->accumulate = accumulate;
  kernel->merge = merge;
  kernel->finish = finish;
  kernel->map = map;
  kernel->map_type = map_type;
  kernel->map_outputs = 1;
  microkernel->input = TYPE == WF_T_F32 ? (wf_dtype)use.input : WF_F64;
  microkernel->fold = fold_panel;
  microkernel->map = map_panel;
}
