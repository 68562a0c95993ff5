// The GPU APIs that the library can drive.
#ifndef WF_GPU_DRIVERS_H
#define WF_GPU_DRIVERS_H

#include "base/kept.h"
#include "gpu/driver.h"

extern const wf_gpu_driver wf_cuda_driver, wf_metal_driver, wf_opencl_driver;

#if WF_KEEPS_BACKEND(cuda)
#define WF_CUDA_IF_KEPT &wf_cuda_driver,
#else
#define WF_CUDA_IF_KEPT
#endif
#if WF_KEEPS_BACKEND(metal)
#define WF_METAL_IF_KEPT &wf_metal_driver,
#else
#define WF_METAL_IF_KEPT
#endif
#if WF_KEEPS_BACKEND(opencl)
#define WF_OPENCL_IF_KEPT &wf_opencl_driver,
#else
#define WF_OPENCL_IF_KEPT
#endif

// In the order that "auto" tries them, each with its comma.
#define WF_GPU_DRIVERS WF_CUDA_IF_KEPT WF_METAL_IF_KEPT WF_OPENCL_IF_KEPT

#endif
