// The GPU APIs that the library can drive.
#ifndef WF_GPU_DRIVERS_H
#define WF_GPU_DRIVERS_H

#include "gpu/driver.h"

extern const wf_gpu_driver wf_cuda_driver, wf_metal_driver, wf_opencl_driver;

// In the order that "auto" tries them.
#define WF_GPU_DRIVERS &wf_cuda_driver, &wf_metal_driver, &wf_opencl_driver

#endif
