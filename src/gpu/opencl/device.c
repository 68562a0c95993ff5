// Loads the OpenCL library, lists its devices, and opens and closes them.
#include "gpu/opencl/device.h"

#include <stdio.h>

#include "base/error.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/vendor_files.h"

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

wf_opencl_api wf_opencl;

wf_status wf_opencl_check(cl_int result, const char *doing) {
  static const struct {
    cl_int result;
    wf_status status;
    const char *words;
  } known[] = {
      {CL_DEVICE_NOT_AVAILABLE, WF_UNAVAILABLE, "the device is not available"},
      {CL_COMPILER_NOT_AVAILABLE, WF_UNAVAILABLE, "the driver has no compiler"},
      {CL_MEM_OBJECT_ALLOCATION_FAILURE, WF_OUT_OF_MEMORY, "out of device memory"},
      {CL_OUT_OF_HOST_MEMORY, WF_OUT_OF_MEMORY, "out of host memory"},
      {CL_INVALID_VALUE, WF_INVALID, "a size or an offset is out of range"},
      {CL_INVALID_DEVICE, WF_INVALID, "the device is not one of the context's"},
      {CL_INVALID_CONTEXT, WF_INVALID, "a queue or a buffer is not of the device's context"},
      {CL_INVALID_COMMAND_QUEUE, WF_DEVICE_FAULT, "the queue is invalid, or its work has faulted"},
      {CL_INVALID_MEM_OBJECT, WF_INVALID,
       "a tensor's data is not a cl_mem of the device's context"},
  };
  if (result == CL_SUCCESS) return WF_OK;
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (known[i].result == result)
      return wf_fail(known[i].status, "OpenCL failed %s: %s (error %d)", doing, known[i].words,
                     result);
  return wf_fail(WF_DEVICE_FAULT, "OpenCL failed %s (error %d)", doing, result);
}

static char load_failure[320];
static int64_t loading_process;

// The program's own OpenCL comes first, be it linked or preloaded: its handles work with no other.
static void *open_library(void) {
  static const char *const files[] = {WF_OPENCL_FILES};
  void *library = wf_library_open(NULL);
  if (library && wf_library_symbol(library, "clGetPlatformIDs")) return library;
  char reason[256] = "";
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    if ((library = wf_library_open(files[i]))) return library;
    if (i == 0) snprintf(reason, sizeof reason, "%s", wf_library_error());
  }
  snprintf(load_failure, sizeof load_failure, "its loader is missing, or does not load (%s)",
           reason);
  return NULL;
}

static void load_library(void) {
  static const char *const names[] = {WF_OPENCL_FUNCTIONS(WF_FUNCTION_NAME) NULL};
  loading_process = wf_process_id();
  void *library = open_library();
  if (!library) return;
  const char *missing = wf_library_bind(library, names, &wf_opencl);
  if (missing)
    snprintf(load_failure, sizeof load_failure, "the library lacks %s: 1.2 or later is needed",
             missing);
  else
    wf_opencl.clGetKernelSubGroupInfo = wf_library_symbol(library, "clGetKernelSubGroupInfo");
}

// Gives NULL, or why OpenCL cannot be used.
static const char *load(void) {
  static wf_once once = WF_ONCE_INIT;
  wf_call_once(&once, load_library);
  if (load_failure[0]) return load_failure;
  // The drivers' threads are gone in a child, and a call would wait for them for ever.
  return wf_process_id() == loading_process ? NULL : "it cannot be used after a fork";
}

// GPUs come first, so that "opencl" names one if there is any.
static int list_devices(cl_device_id devices[MAX_DEVICES]) {
  static const cl_ulong types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR,
                                   CL_DEVICE_TYPE_CPU};
  // Some drivers initialise themselves here, and not safely from two threads.
  static wf_mutex lock = WF_MUTEX_INIT;
  wf_lock(&lock);
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (wf_opencl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
    platform_count = 0;
  int count = 0;
  for (size_t type = 0; type < sizeof types / sizeof *types; type++)
    for (cl_uint platform = 0; platform < platform_count && platform < MAX_PLATFORMS; platform++) {
      cl_device_id found[MAX_DEVICES];
      cl_uint found_count = 0;
      if (wf_opencl.clGetDeviceIDs(platforms[platform], types[type], MAX_DEVICES, found,
                                   &found_count))
        continue;
      for (cl_uint i = 0; i < found_count && i < MAX_DEVICES && count < MAX_DEVICES; i++) {
        int earlier = 0; // a simulator may be of every type
        while (earlier < count && devices[earlier] != found[i]) earlier++;
        if (earlier == count) devices[count++] = found[i];
      }
    }
  wf_unlock(&lock);
  return count;
}

int wf_opencl_count(void) {
  cl_device_id devices[MAX_DEVICES];
  return load() ? 0 : list_devices(devices);
}

wf_status wf_opencl_start(wf_opencl_device *device) {
  if (device->queue) return WF_OK;
  cl_int result = CL_SUCCESS;
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                        (cl_context_properties)device->platform, 0};
  wf_lock(&device->lock);
  if (!device->context)
    device->context = wf_opencl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
  if (device->context && !device->queue)
    device->queue = wf_opencl.clCreateCommandQueue(device->context, device->id, 0, &result);
  wf_unlock(&device->lock);
  return wf_opencl_check(result, "starting the device");
}

static wf_status report_absence(int ordinal, int count) {
  wf_text trouble = {0};
  wf_opencl_find_broken_driver(&trouble);
  const char *more = trouble.chars ? trouble.chars : "";
  if (count == 0)
    wf_fail(WF_UNAVAILABLE, "OpenCL is not available: no driver offers a device%s", more);
  else
    wf_fail(WF_UNAVAILABLE, "there is no opencl:%d: this machine has %d OpenCL device%s%s", ordinal,
            count, count == 1 ? "" : "s", more);
  wf_text_free(&trouble);
  return WF_UNAVAILABLE;
}

static wf_status choose(wf_opencl_device *device, int ordinal) {
  cl_device_id devices[MAX_DEVICES];
  int count = list_devices(devices);
  if (ordinal < 0 || ordinal >= count) return report_absence(ordinal, count);
  device->id = devices[ordinal];
  return WF_OK;
}

static wf_status adopt(wf_opencl_device *device, cl_context context, cl_device_id id) {
  WF_TRY(wf_opencl_check(wf_opencl.clRetainContext(context), "retaining the context"));
  device->context = context;
  device->id = id;
  return wf_opencl_start(device);
}

wf_status wf_opencl_open(int ordinal, void *native, void *native_device, void **self) {
  const char *obstacle = load();
  if (obstacle) return wf_fail(WF_UNAVAILABLE, "OpenCL is not available: %s", obstacle);
  wf_opencl_device *device = wf_calloc(1, sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "out of memory opening an OpenCL device");
  wf_mutex_init(&device->lock);
  wf_status status = native ? adopt(device, native, native_device) : choose(device, ordinal);
  if (status == WF_OK) status = wf_opencl_survey(device);
  if (status == WF_OK)
    *self = device;
  else
    wf_opencl_close(device);
  return status;
}

void wf_opencl_close(void *self) {
  wf_opencl_device *device = self;
  if (device->queue) wf_opencl.clFinish(device->queue);
  wf_loaded_clear(&device->kernels);
  if (device->spare) {
    wf_opencl.clReleaseMemObject(device->spare);
    wf_opencl.clReleaseCommandQueue(device->spare_queue);
  }
  if (device->queue) wf_opencl.clReleaseCommandQueue(device->queue);
  if (device->context) wf_opencl.clReleaseContext(device->context);
  wf_mutex_destroy(&device->lock);
  wf_free(device);
}
