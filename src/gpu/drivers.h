// The GPU APIs that the library can drive.
#ifndef WF_GPU_DRIVERS_H
#define WF_GPU_DRIVERS_H

#include "gpu/driver.h"

extern const wf_gpu_driver wf_cuda_driver;

#define WF_GPU_DRIVERS &wf_cuda_driver

#endif
