// Gives a whole panel to a fold's microkernel, where it lies if possible, and else through a tile.
#ifndef WF_CPU_RUN_MICROKERNELS_H
#define WF_CPU_RUN_MICROKERNELS_H

#include "cpu/run/worker.h"

// These two return how many leading columns they have done. The kernel must do the others.
int wf_cpu_microkernel_fold(wf_cpu_worker *worker, const wf_cpu_fold *fold,
                            const wf_cpu_window *window, char *blocks);
// Maps by the states in `blocks`; or if `fused`, folds the panel too.
int wf_cpu_microkernel_map(wf_cpu_worker *worker, const wf_cpu_window *window, const char *blocks,
                           bool fused);

// Writes the results of a group whose only panel this is, or returns false.
bool wf_cpu_microkernel_finalize(wf_cpu_worker *worker, const wf_cpu_group *group,
                                 const wf_cpu_window *window);
// The same for a batch of segments, which start so many elements from its origin.
bool wf_cpu_microkernel_reduce_ragged(wf_cpu_worker *worker, const wf_cpu_group *batch,
                                      const int64_t *starts, const int32_t *lengths, int longest);

#endif
