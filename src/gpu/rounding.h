// Exact mode needs arithmetic that rounds to nearest even, which Metal and OpenCL's embedded
// profile do not promise.
#ifndef WF_GPU_ROUNDING_H
#define WF_GPU_ROUNDING_H

#include "gpu/kernels.h"

// Runs a small kernel on the device's own stream, and waits for it.
wf_status wf_probe_rounding(wf_kernel_table *kernels, const wf_gpu_driver *driver, void *device,
                            int warp_size, bool *to_nearest);

#endif
