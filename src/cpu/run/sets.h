// What goes into a set of states, and what comes out: arguments, stored states and results.
#ifndef WF_CPU_RUN_SETS_H
#define WF_CPU_RUN_SETS_H

#include "cpu/run/worker.h"

// Gives the folds' blocks their arguments for each slice, or unless `by_slice` for each lane.
void wf_cpu_set_arguments(wf_cpu_worker *worker, const wf_cpu_group *group, char *set,
                          bool by_slice);

// To and from the workspace. Loading, like reading, fills worker->latest and returns it.
void wf_cpu_save_partial(const wf_cpu_worker *worker, char *partial, const char *set);
char *wf_cpu_load_partial(wf_cpu_worker *worker, const char *partial);

char *wf_cpu_read_states(wf_cpu_worker *worker, const wf_cpu_group *group);
// Or stores the states, if that is the job.
void wf_cpu_write_results(wf_cpu_worker *worker, const wf_cpu_group *group, char *set);
// Those that a map was asked for.
void wf_cpu_write_statistics(wf_cpu_worker *worker, const wf_cpu_group *group, const char *set);

#endif
