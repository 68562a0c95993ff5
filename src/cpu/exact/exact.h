// Exact mode on the CPU.
//
// A reduction that writes results runs quick kernels, which add in f64 and bound their errors.
// Where the bound leaves a rounding open they write WF_CPU_FALLBACK_FLAG, a NaN, and a fallback
// pass then runs the wide kernel over the groups whose outputs hold a NaN.
#ifndef WF_CPU_EXACT_EXACT_H
#define WF_CPU_EXACT_EXACT_H

#include "cpu/exact/kernels.h"
#include "cpu/isa.h"
#include "plan/exact.h"

typedef struct wf_cpu_exact_request {
  const wf_fold_use *use;
  int position;               // among the folds of its pass
  wf_dtype input, map_output; // each may be absent
  bool may_be_quick;
} wf_cpu_exact_request;

// Builds an exact fold's kernel, points `fold` to it, and gives it the microkernel for input with
// no mask or bias. A fold that gets a quick kernel then has the kind WF_FOLD_EXACT_QUICK.
void wf_cpu_build_exact(const wf_cpu_isa *isa, const wf_cpu_exact_request *request,
                        wf_cpu_exact_kernel *kernel, wf_cpu_fold *fold);

// The parameters of a run, followed by those that exact kernels read.
typedef struct wf_cpu_exact_params {
  _Alignas(8) unsigned char common[WF_PARAM_BYTES];
  wf_cpu_exact_use uses[WF_MAX_OUTPUTS];
} wf_cpu_exact_params;

// Returns `params`, or if there are exact folds `extended`, which stands in for them on the thread
// that owns `scratch`.
const unsigned char *wf_cpu_extend_params(const wf_cpu_fold *folds, int count,
                                          const unsigned char *params, void *scratch,
                                          wf_cpu_exact_params *extended);

// Gives the fold of ops/exact_norms.h a microkernel, if there is one for its variant.
void wf_cpu_find_for_exact_norm(const wf_cpu_isa *isa, wf_cpu_fold *fold);

#endif
