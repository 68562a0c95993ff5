#include "gpu/drivers.h"

const wf_gpu_driver *const wf_gpu_drivers[] = {WF_GPU_DRIVERS NULL};
