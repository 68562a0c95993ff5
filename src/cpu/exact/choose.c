// Finds the kernels of exact folds, and gives them their parameters.
#include <string.h>

#include "base/error.h"
#include "cpu/exact/exact.h"
#include "cpu/exact/kernels.h"

_Static_assert(sizeof(wf_cpu_exact_use) == WF_CPU_EXACT_PARAM_BYTES, "the block is laid out so");

typedef struct {
  wf_cpu_exact_maker *wide, *narrow, *paired, *largest, *logsumexp_f32, *logsumexp_f64;
} makers;

static makers makers_for(const wf_cpu_isa *isa) {
#ifdef WF_CPU_HAS_AVX2
  // Any instruction set that a processor may lack includes AVX2.
  if (isa->present) return (makers){WF_CPU_EXACT_MAKERS(avx2)};
#endif
  return (makers){WF_CPU_EXACT_MAKERS(baseline)};
}

// NULL where only the wide kernel will do.
static wf_cpu_exact_maker *quick_maker(const wf_cpu_program *program, const wf_fold_use *use) {
  wf_dtype input = program->dtype[WF_OPERAND_X];
  if (program->job != WF_JOB_REDUCE || program->writes_states || program->redoes) return NULL;
  if (WF_T_IS_COMPLEX(use->accumulator) || input == WF_I64 || input == WF_U64) return NULL;
  makers m = makers_for(program->isa);
  return WF_T_IS_FLOAT(input) && use->accumulator == WF_F32 ? m.narrow : m.paired;
}

wf_status wf_cpu_find_exact(wf_cpu_program *program, const wf_fold_use *use, bool plain,
                            wf_cpu_fold *fold) {
  wf_cpu_exact_kernel *k = wf_cpu_allocate(program, sizeof *k);
  if (!k) return wf_fail(WF_OUT_OF_MEMORY, "no host memory for a plan");
  k->use = (wf_cpu_exact_use){.variant = (uint8_t)use->variant,
                              .input = (uint8_t)program->dtype[WF_OPERAND_X],
                              .accumulator = (uint8_t)use->accumulator};
  k->kernel = (wf_cpu_kernel){.variant = use->variant, .accumulator = use->accumulator};
  k->param_offset = use->param_offset;

  makers m = makers_for(program->isa);
  wf_cpu_exact_maker *make = m.wide;
  if (use->kind == WF_FOLD_EXACT_LARGEST) {
    make = m.largest;
  } else if (use->kind == WF_FOLD_EXACT_LOGSUMEXP) {
    make = use->accumulator == WF_F32 ? m.logsumexp_f32 : m.logsumexp_f64;
  } else if (quick_maker(program, use)) {
    make = quick_maker(program, use);
    fold->kind = WF_FOLD_EXACT_QUICK;
  }
  wf_cpu_shortcut shortcut = {0};
  make(k->use, &k->kernel, k->fields, &shortcut);
  // A shortcut's map writes the type that it reads.
  if (shortcut.map && program->job == WF_JOB_NORMALISE &&
      program->dtype[WF_OPERAND_OUTPUT] != shortcut.input)
    shortcut.input = (wf_dtype)k->kernel.input[0];
  k->use.tile = (uint8_t)shortcut.input;
  if (plain) fold->shortcut = shortcut;
  fold->kernel = &k->kernel;
  fold->param_offset = WF_PARAM_BYTES + (int)(fold - program->folds) * WF_CPU_EXACT_PARAM_BYTES;
  return WF_OK;
}

const unsigned char *wf_cpu_exact_params(const wf_cpu_program *program, const unsigned char *params,
                                         wf_cpu_exact_block *block) {
  bool extended = false;
  for (int f = 0; f < program->fold_count; f++) {
    const wf_cpu_fold *fold = &program->folds[f];
    if (!wf_is_exact_fold(fold->kind)) continue;
    const wf_cpu_exact_kernel *k = (const wf_cpu_exact_kernel *)fold->kernel;
    wf_cpu_exact_use use = k->use;
    memcpy(&use.p, params + k->param_offset, sizeof use.p);
    memcpy(block->bytes + fold->param_offset, &use, sizeof use);
    extended = true;
  }
  if (!extended) return params;
  memcpy(block->bytes, params, WF_PARAM_BYTES);
  return block->bytes;
}
