// Row sums on the caller's own OpenCL context, queue and buffers.
#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <warpfold.h>

static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(1);
}

static void check_opencl(cl_int error) {
  if (error == CL_SUCCESS) return;
  fprintf(stderr, "OpenCL error %d\n", error);
  exit(1);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id id;
  cl_int error;
  if (clGetPlatformIDs(1, &platform, NULL) ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, NULL)) {
    fputs("OpenCL is not available\n", stderr);
    return 1;
  }
  cl_context context = clCreateContext(NULL, 1, &id, NULL, NULL, &error);
  check_opencl(error);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, &error);
  check_opencl(error);
  // Two rows of three, then room for their sums.
  float values[8] = {1, 2, 3, 10, 20, 30};
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error);
  check_opencl(error);

  wf_device *device;
  check(wf_device_wrap_opencl(context, id, &device));
  wf_tensor x = {.data = buffer, .dtype = WF_F32, .rank = 2, .shape = (int64_t[]){2, 3}};
  wf_tensor sums = {.data = buffer,
                    .byte_offset = 6 * sizeof(float),
                    .dtype = WF_F32,
                    .rank = 1,
                    .shape = (int64_t[]){2}};
  check(wf_reduce(device, WF_SUM, &x, WF_AXIS(1), &sums, NULL, &(wf_launch){.stream = queue}));

  check_opencl(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  printf("sums: %g %g\n", values[6], values[7]);

  wf_device_close(device);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return 0;
}
