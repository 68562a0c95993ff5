// Builds the kernels of exact folds, and gives them their parameters.
#include <string.h>

#include "cpu/exact/exact.h"
#include "cpu/kept.h"

static bool has_quick_kernel(const wf_cpu_exact_request *request) {
  return request->may_be_quick && request->use->kind == WF_FOLD_EXACT_WIDE &&
         !WF_T_IS_COMPLEX(request->use->accumulator) && request->input != WF_I64 &&
         request->input != WF_U64;
}

// Any instruction set that a processor may lack includes AVX2.
#if WF_CPU_HAS_AVX2
#define FOR_ISA(name) (isa->present ? wf_cpu_##name##_avx2 : wf_cpu_##name##_baseline)
#else
#define FOR_ISA(name) wf_cpu_##name##_baseline
#endif
// No call that was accepted needs one that the build lacks.
#define IF_KEPT(is_kept, name) ((is_kept) ? FOR_ISA(exact_##name) : NULL)

static wf_cpu_exact_builder *choose(const wf_cpu_isa *isa, const wf_cpu_exact_request *request) {
  const wf_fold_use *use = request->use;
  bool in_f32 = use->accumulator == WF_F32;
  if (use->kind == WF_FOLD_EXACT_LARGEST) return IF_KEPT(WF_CPU_KEEPS_EXACT_LARGEST, largest);
  if (use->kind == WF_FOLD_EXACT_LOGSUMEXP)
    return in_f32 ? IF_KEPT(WF_CPU_KEEPS_EXACT_SOFTMAXES & WF_KEEPS_F32, logsumexp_f32)
                  : IF_KEPT(WF_CPU_KEEPS_EXACT_SOFTMAXES & WF_KEEPS_F64, logsumexp_f64);
#ifdef __OPTIMIZE_SIZE__ // one copy of the large kernel that seldom runs
  if (!has_quick_kernel(request))
    return WF_CPU_KEEPS_EXACT_SUMS ? wf_cpu_exact_wide_baseline : NULL;
#else
  if (!has_quick_kernel(request)) return IF_KEPT(WF_CPU_KEEPS_EXACT_SUMS, wide);
#endif
  return WF_T_IS_FLOAT(request->input) && in_f32
             ? IF_KEPT(WF_CPU_KEEPS_EXACT_SUMS & WF_KEEPS_F32, narrow)
             : IF_KEPT(WF_CPU_KEEPS_EXACT_SUMS & WF_KEEPS_F64, double_double);
}

void wf_cpu_find_for_exact_norm(const wf_cpu_isa *isa, wf_cpu_fold *fold) {
  if (WF_CPU_KEEPS_EXACT_NORMS && fold->kernel->accumulator == WF_F32)
    FOR_ISA(find_exact_norms)(fold);
}

void wf_cpu_build_exact(const wf_cpu_isa *isa, const wf_cpu_exact_request *request,
                        wf_cpu_exact_kernel *k, wf_cpu_fold *fold) {
  const wf_fold_use *use = request->use;
  k->use = (wf_cpu_exact_use){.variant = (uint8_t)use->variant,
                              .input = (uint8_t)request->input,
                              .accumulator = (uint8_t)use->accumulator};
  k->kernel = (wf_cpu_kernel){.variant = use->variant, .accumulator = use->accumulator};
  k->param_offset = use->param_offset;
  k->param_bytes = use->param_bytes;

  wf_cpu_microkernel *microkernel = &fold->microkernel;
  choose(isa, request)(k->use, &k->kernel, k->fields, microkernel);
  microkernel->input = wf_cpu_loadable_dtype(microkernel->input);
  // A microkernel's map writes the type that it reads.
  if (microkernel->map && request->map_output && request->map_output != microkernel->input)
    microkernel->input = (wf_dtype)k->kernel.input[0];
  k->use.tile = (uint8_t)microkernel->input;

  if (has_quick_kernel(request)) fold->kind = WF_FOLD_EXACT_QUICK;
  fold->kernel = &k->kernel;
  fold->param_offset =
      (int)offsetof(wf_cpu_exact_params, uses) + request->position * (int)sizeof(wf_cpu_exact_use);
}

const unsigned char *wf_cpu_extend_params(const wf_cpu_fold *folds, int count,
                                          const unsigned char *params, void *scratch,
                                          wf_cpu_exact_params *extended) {
  bool has_exact = false;
  for (int f = 0; f < count; f++) {
    if (!wf_is_exact_fold(folds[f].kind)) continue;
    const wf_cpu_exact_kernel *k = (const wf_cpu_exact_kernel *)folds[f].kernel;
    wf_cpu_exact_use *use = &extended->uses[f];
    *use = k->use;
    use->scratch = scratch;
    memcpy(&use->softmax, params + k->param_offset, (size_t)k->param_bytes);
    has_exact = true;
  }
  if (!has_exact) return params;
  memcpy(extended->common, params, sizeof extended->common);
  return (const unsigned char *)extended;
}
