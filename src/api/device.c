#include "api/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sized.h"
#include "base/error.h"
#include "base/text.h"
#include "gpu/driver.h"
#include "plan/kept.h"

#define QUOTED(x) #x
#define VERSION(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *wf_version(void) {
  return VERSION(WF_VERSION_MAJOR, WF_VERSION_MINOR, WF_VERSION_PATCH);
}

static wf_status open_back_end(const wf_gpu_driver *driver, int ordinal, void *native,
                               void *native_device, wf_device *device) {
#if WF_KEEPS_GPU
  if (driver) {
    WF_TRY(wf_gpu_open(driver, ordinal, native, native_device, &device->self));
    device->backend = &wf_gpu_backend;
    device->driver = driver;
    device->memory = *driver->memory;
    device->memory_self = wf_gpu_driver_device(device->self);
    return WF_OK;
  }
#endif
#if WF_KEEPS_BACKEND(cpu)
  WF_TRY(wf_cpu_open(&device->self));
  device->backend = &wf_cpu_backend;
  device->memory = wf_cpu_memory;
  device->memory_self = device->self;
  return WF_OK;
#else
  return wf_refuse_left_out("cpu", "WARPFOLD_BACKENDS");
#endif
}

// Opens the CPU where `driver` is NULL.
static wf_status open_device(const wf_gpu_driver *driver, int ordinal, void *native,
                             void *native_device, wf_device **opened) {
  wf_device *device = wf_calloc(1, sizeof *device);
  if (!device) return wf_fail(WF_OUT_OF_MEMORY, "no memory for a device");
  wf_status status = open_back_end(driver, ordinal, native, native_device, device);
  if (status != WF_OK) {
    wf_free(device);
    return status;
  }
  wf_device_info info = {.size = sizeof info};
  device->backend->describe(device->self, &info);
  device->has_f64 = info.has_f64;
  if (driver && !native)
    snprintf(device->name, sizeof device->name, "%s:%d", driver->name, ordinal);
  else if (driver)
    snprintf(device->name, sizeof device->name, "%s", info.name[0] ? info.name : driver->name);
  else
    snprintf(device->name, sizeof device->name, "cpu");
  *opened = device;
  return WF_OK;
}

// The first GPU that works and comes with no caveat, or else the CPU.
static wf_status open_best(wf_device **device) {
  for (const wf_gpu_driver *const *driver = wf_gpu_drivers; *driver; driver++)
    for (int ordinal = 0, count = (*driver)->count(); ordinal < count; ordinal++) {
      if (open_device(*driver, ordinal, NULL, NULL, device) != WF_OK || !*device) continue;
      wf_device_info info = {.size = sizeof info};
      (*device)->backend->describe((*device)->self, &info);
      if (!info.caveat[0] && !info.uses_host_memory) return WF_OK;
      wf_device_close(*device);
      *device = NULL;
    }
  return open_device(NULL, 0, NULL, NULL, device);
}

static const wf_gpu_driver *find_driver(const char *name, size_t length) {
  const wf_gpu_driver *const *driver = wf_gpu_drivers;
  while (*driver && !wf_same_name_n(name, length, (*driver)->name)) driver++;
  return *driver;
}

// Reads "" or ":N". Returns -1 for anything else.
static int parse_ordinal(const char *suffix) {
  if (!suffix[0]) return 0;
  size_t digits = strspn(suffix + 1, "0123456789");
  return digits == 0 || digits > 6 || suffix[1 + digits] ? -1 : (int)strtol(suffix + 1, NULL, 10);
}

wf_status wf_device_open(const char *name, wf_device **device) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  *device = NULL;
  if (!name) return wf_fail(WF_INVALID, "the device's name is NULL");
  if (wf_same_name(name, "auto")) return open_best(device);
  size_t length = strcspn(name, ":");
  int ordinal = parse_ordinal(name + length);
  if (ordinal == 0 && wf_same_name_n(name, length, "cpu"))
    return open_device(NULL, 0, NULL, NULL, device);
  const wf_gpu_driver *driver = find_driver(name, length);
  static const char *const all[] = {"cuda", "metal", "opencl"};
  for (size_t i = 0; !driver && i < sizeof all / sizeof *all; i++)
    if (wf_same_name_n(name, length, all[i]))
      return wf_refuse_left_out(all[i], "WARPFOLD_BACKENDS");
  if (!driver || ordinal < 0)
    return wf_fail(
        WF_INVALID,
        "no device is named \"%.64s\"; give cpu, auto, or one of cuda, opencl and metal, "
        "with a number if need be, as in cuda:1",
        name);
  return open_device(driver, ordinal, NULL, NULL, device);
}

static wf_status wrap(const char *kind, void *native, void *native_device, wf_device **device) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  *device = NULL;
  if (!native) return wf_fail(WF_INVALID, "the %s handle to wrap is NULL", kind);
  const wf_gpu_driver *driver = find_driver(kind, strlen(kind));
  if (!driver) return wf_refuse_left_out(kind, "WARPFOLD_BACKENDS");
  return open_device(driver, 0, native, native_device, device);
}

wf_status wf_device_wrap_cuda(void *context, wf_device **device) {
  return wrap("cuda", context, NULL, device);
}

wf_status wf_device_wrap_opencl(void *context, void *device_id, wf_device **device) {
  return wrap("opencl", device_id ? context : NULL, device_id, device);
}

wf_status wf_device_wrap_metal(void *metal_device, wf_device **device) {
  return wrap("metal", metal_device, NULL, device);
}

void wf_device_close(wf_device *device) {
  if (!device) return;
  wf_plan_cache_clear(&device->plans);
  device->backend->close(device->self);
  wf_free(device);
}

wf_status wf_device_describe(const wf_device *device, wf_device_info *info) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  wf_device_info whole = {0};
  device->backend->describe(device->self, &whole);
  memcpy(whole.name, device->name, sizeof whole.name);
  return wf_write_sized("info", info, WF_SIZES(wf_device_info, uses_host_memory), &whole);
}

int wf_device_count(void) {
  int count = WF_KEEPS_BACKEND(cpu);
  for (const wf_gpu_driver *const *driver = wf_gpu_drivers; *driver; driver++)
    count += (*driver)->count();
  return count;
}

wf_status wf_device_at(int index, wf_device_info *info) {
  const wf_gpu_driver *driver = NULL;
  int ordinal = index, count = WF_KEEPS_BACKEND(cpu);
  for (const wf_gpu_driver *const *next = wf_gpu_drivers; ordinal >= count && *next; next++) {
    ordinal -= count;
    driver = *next;
    count = driver->count();
  }
  if (ordinal < 0 || ordinal >= count)
    return wf_fail(WF_INVALID, "index is %d, but this machine has devices 0 to %d", index,
                   wf_device_count() - 1);
  wf_device *device = NULL;
  WF_TRY(open_device(driver, ordinal, NULL, NULL, &device));
  wf_status status = wf_device_describe(device, info);
  wf_device_close(device);
  return status;
}

wf_status wf_device_allocate(wf_device *device, size_t bytes, void **data) {
  if (!device || !data) return wf_fail(WF_INVALID, "%s is NULL", device ? "data" : "device");
  *data = NULL;
  if (bytes > PTRDIFF_MAX / 2) return wf_fail(WF_OUT_OF_MEMORY, "no device has %zu bytes", bytes);
  return device->memory.allocate(device->memory_self, bytes ? bytes : 1, data);
}

void wf_device_free(wf_device *device, void *data) {
  if (device && data) device->memory.free(device->memory_self, data);
}

static wf_status check_copy(const wf_device *device, const void *data, const void *host,
                            size_t bytes) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  if (bytes == 0 || (data && host)) return WF_OK;
  return wf_fail(WF_INVALID, "the %s memory of a copy of %zu bytes is NULL",
                 data ? "host" : "device", bytes);
}

wf_status wf_device_write(wf_device *device, void *data, uint64_t byte_offset, const void *from,
                          size_t bytes) {
  WF_TRY(check_copy(device, data, from, bytes));
  return bytes ? device->memory.write(device->memory_self, data, byte_offset, from, bytes) : WF_OK;
}

wf_status wf_device_read(wf_device *device, void *data, uint64_t byte_offset, void *to,
                         size_t bytes) {
  WF_TRY(check_copy(device, data, to, bytes));
  return bytes ? device->memory.read(device->memory_self, data, byte_offset, to, bytes) : WF_OK;
}

wf_status wf_device_wait(wf_device *device, void *stream) {
  if (!device) return wf_fail(WF_INVALID, "device is NULL");
  return device->memory.wait(device->memory_self, stream);
}
