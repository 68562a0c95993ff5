#include "cpu/run/interrupt.h"

#include "base/process.h"
#include "cpu/plan/tuning.h"

static bool is_due(wf_cpu_interrupt *interrupt) {
  int64_t now = wf_nanoseconds();
  if (!interrupt->next_poll) interrupt->next_poll = now + WF_CPU_POLL_NANOS;
  return now >= interrupt->next_poll && !interrupt->raised;
}

static void ask(wf_cpu_interrupt *interrupt) {
  const wf_launch *launch = interrupt->launch;
  if (launch->interrupted(launch->interrupt_context)) interrupt->raised = true;
  interrupt->next_poll = wf_nanoseconds() + WF_CPU_POLL_NANOS;
}

void wf_cpu_poll(wf_cpu_interrupt *interrupt) {
  if (is_due(interrupt)) ask(interrupt);
}

void wf_cpu_poll_from_task(wf_cpu_worker *worker, int64_t elements) {
  worker->unpolled_elements += elements;
  if (worker->unpolled_elements < WF_CPU_POLL_ELEMENTS) return;
  worker->unpolled_elements = 0;
  if (!is_due(worker->run->interrupt)) return;
  // The program's own code runs in the program's floating-point mode.
  wf_cpu_leave_fp_mode(worker->outer_fp_mode);
  ask(worker->run->interrupt);
  wf_cpu_enter_fp_mode();
}
