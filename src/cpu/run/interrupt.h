// Stops a run when wf_launch.interrupted says so. The calling thread asks, and raises a flag that
// every thread reads between panels.
#ifndef WF_CPU_RUN_INTERRUPT_H
#define WF_CPU_RUN_INTERRUPT_H

#include "cpu/run/worker.h"

typedef struct wf_cpu_interrupt {
  const wf_launch *launch;
  int64_t next_poll; // in nanoseconds; 0 until the clock is first read
  atomic_bool raised;
} wf_cpu_interrupt;

static inline bool wf_cpu_was_interrupted(const wf_cpu_run *run) {
  return run->interrupt && atomic_load_explicit(&run->interrupt->raised, memory_order_relaxed);
}

// Asks, if it is time to. For the calling thread, outside a task.
void wf_cpu_poll(wf_cpu_interrupt *interrupt);
// The same inside a task, about to take so many elements.
void wf_cpu_poll_from_task(wf_cpu_worker *worker, int64_t elements);

// A task calls this before each panel, and returns at once if it gives true.
static inline bool wf_cpu_should_stop(wf_cpu_worker *worker) {
  const wf_cpu_panels *panels = &worker->pass->panels;
  if (worker->polls)
    wf_cpu_poll_from_task(worker, (int64_t)panels->rows.count * panels->columns.count);
  return wf_cpu_was_interrupted(worker->run);
}

#endif
