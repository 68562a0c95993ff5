// Ends the source of a user's fold with the one name that it exports.
static const wf_cpu_kernel *const wf_kernels[] = {WF_COMPILED_KERNELS NULL};
static const wf_cpu_compiled_fold wf_compiled = {WF_CPU_KERNEL_VERSION, WF_COMPILED_HASH,
                                                 wf_kernels};

extern const void *const WF_COMPILED_NAME;
const void *const WF_COMPILED_NAME = &wf_compiled;
