// Source text to a kernel, by way of the binaries in the disk cache.

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/memory.h"
#include "gpu/opencl/device.h"
#include "base/source.h"

enum { MAX_CONTEXT_DEVICES = 64 };

static cl_int build(const wf_opencl_device *device, cl_program program) {
  return wf_opencl.clBuildProgram(program, 1, &device->id, device->options, NULL, NULL);
}

// NULL if the driver refuses the binary, which then is compiled afresh.
static cl_program from_binary(const wf_opencl_device *device, const wf_text *binary) {
  const unsigned char *bytes = (const unsigned char *)binary->chars;
  cl_int result;
  cl_program program = wf_opencl.clCreateProgramWithBinary(device->context, 1, &device->id,
                                                           &binary->length, &bytes, NULL, &result);
  if (!program || build(device, program) == CL_SUCCESS) return program;
  wf_opencl.clReleaseProgram(program);
  return NULL;
}

static wf_status report_log(const wf_opencl_device *device, cl_program program) {
  size_t size = 0;
  wf_opencl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = wf_calloc(size + 1, 1);
  if (log)
    wf_opencl.clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  wf_fail(WF_COMPILE_ERROR, "OpenCL cannot compile the kernel:\n%s", log ? log : "");
  wf_free(log);
  return WF_COMPILE_ERROR;
}

static wf_status from_source(const wf_opencl_device *device, const char *source,
                             cl_program *program) {
  cl_int result;
  *program = wf_opencl.clCreateProgramWithSource(device->context, 1, &source, NULL, &result);
  if (result == CL_SUCCESS) result = build(device, *program);
  if (result == CL_BUILD_PROGRAM_FAILURE) return report_log(device, *program);
  return wf_opencl_check(result, "compiling a kernel");
}

// A program has a binary for each device of the context, and all but ours are empty.
static bool take_binary(const wf_opencl_device *device, cl_program program, wf_text *binary) {
  cl_device_id devices[MAX_CONTEXT_DEVICES] = {0};
  size_t sizes[MAX_CONTEXT_DEVICES] = {0}, list_bytes = 0, index = 0;
  char *targets[MAX_CONTEXT_DEVICES] = {0};
  if (wf_opencl.clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices,
                                 &list_bytes) ||
      wf_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, list_bytes, sizes, NULL))
    return false;
  while (index < MAX_CONTEXT_DEVICES && devices[index] != device->id) index++;
  if (index == MAX_CONTEXT_DEVICES || sizes[index] == 0) return false;
  targets[index] = wf_malloc(sizes[index]);
  *binary = (wf_text){.chars = targets[index], .length = sizes[index], .capacity = sizes[index]};
  return binary->chars &&
         !wf_opencl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, list_bytes, targets, NULL);
}

static void keep_binary(const wf_opencl_device *device, cl_program program, const char *source,
                        const wf_disk_key *key) {
  wf_text binary = {0};
  if (take_binary(device, program, &binary)) {
    wf_disk_cache_write(key, binary.chars, binary.length);
    wf_source_dump(source, "clbin", &binary);
  }
  wf_text_free(&binary);
}

wf_status wf_opencl_build(wf_opencl_device *device, const char *source, cl_kernel *kernel) {
  WF_TRY(wf_opencl_start(device));
  wf_disk_key key = wf_disk_key_of(source, device->options, device->versions);
  wf_text binary = {0};
  cl_program program = wf_disk_cache_read(&key, &binary) ? from_binary(device, &binary) : NULL;
  wf_text_free(&binary);
  wf_status status = WF_OK;
  if (!program) {
    status = from_source(device, source, &program);
    // Asking for the binary makes some drivers compile a second time.
    if (status == WF_OK && !wf_disk_cache_is_off()) keep_binary(device, program, source, &key);
  }
  if (status == WF_OK) {
    cl_int result;
    *kernel = wf_opencl.clCreateKernel(program, "wf_main", &result);
    status = wf_opencl_check(result, "loading a kernel");
  }
  if (program) wf_opencl.clReleaseProgram(program);
  return status;
}

int wf_opencl_sub_group_size(const wf_opencl_device *device, cl_kernel kernel, size_t threads) {
  size_t lanes = 0;
  if (wf_opencl.clGetKernelSubGroupInfo)
    wf_opencl.clGetKernelSubGroupInfo(kernel, device->id, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                      sizeof threads, &threads, sizeof lanes, &lanes, NULL);
  return (int)lanes;
}
