// The stages of planning a pass, in their order. Each fills in the parts of wf_cpu_pass that it
// names, from those before. One that returns a bool returns false when memory runs out.
#ifndef WF_CPU_PLAN_STAGES_H
#define WF_CPU_PLAN_STAGES_H

#include "cpu/device.h"
#include "cpu/plan/pass.h"

bool wf_cpu_plan_operands(wf_cpu_pass *pass, const wf_problem *problem); // and `segments`' axes
wf_status wf_cpu_plan_folds(wf_cpu_pass *pass, const wf_problem *problem, wf_cpu_device *device);
// And `tiles`. It may turn the job into its direct or fused form.
bool wf_cpu_plan_panels(wf_cpu_pass *pass, const wf_problem *problem);
bool wf_cpu_plan_indices(wf_cpu_pass *pass);
bool wf_cpu_plan_segment_batches(wf_cpu_pass *pass);
void wf_cpu_plan_prefetch(wf_cpu_pass *pass);
void wf_cpu_plan_tasks(wf_cpu_pass *pass, const wf_problem *problem);
// As wf_backend.count_sum_parts, for a pass that is planned.
int64_t wf_cpu_sum_parts(const wf_cpu_pass *pass, const wf_problem *problem);
void wf_cpu_plan_scratch(wf_cpu_pass *pass); // and `cascade`

// Whether the folds do so little with an element that only memory sets their pace.
bool wf_cpu_is_memory_bound(const wf_cpu_pass *pass);
// Whether all the folds merge without rounding.
bool wf_cpu_is_associative(const wf_cpu_pass *pass);

#endif
