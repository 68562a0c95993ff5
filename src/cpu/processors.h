// What this process may use of the machine.
#ifndef WF_CPU_PROCESSORS_H
#define WF_CPU_PROCESSORS_H

// The processors in its affinity mask, or fewer if a control group limits its CPU time.
int wf_cpu_usable_processors(void);

// The tightest CPU quota, rounded up to processors, of the control groups that the file
// `membership` lists and that are mounted under `mount`; 0 if there is none.
int wf_cpu_quota(const char *membership, const char *mount);

#endif
