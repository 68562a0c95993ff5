// Asks an OpenCL device for its limits and extensions, and turns them into traits and options.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "gpu/opencl/device.h"

enum {
  MAX_THREADS = 1024,
  MAX_WARP = 128,
  MAX_SHARED_BYTES = 64 << 10,
  // Drivers count some block memory of their own against the limit.
  RESERVED_SHARED_BYTES = 256,
  TEXT_BYTES = 180,
};

// Keeps the first failure, so that a run of questions needs one check.
typedef struct {
  cl_device_id id;
  cl_int result;
  char *extensions;
  long version; // 12 for OpenCL 1.2
} survey;

static void ask(survey *s, cl_uint what, void *answer, size_t size) {
  memset(answer, 0, size);
  if (s->result == CL_SUCCESS)
    s->result = wf_opencl.clGetDeviceInfo(s->id, what, size, answer, NULL);
}

// Integers of either width, on a little-endian host.
static uint64_t ask_number(survey *s, cl_uint what) {
  uint64_t number;
  ask(s, what, &number, sizeof number);
  return number;
}

// An answer of any length, followed by a NUL, for the caller to free. NULL on failure.
static void *ask_list(survey *s, cl_uint what, size_t *bytes) {
  *bytes = 0;
  if (s->result == CL_SUCCESS) s->result = wf_opencl.clGetDeviceInfo(s->id, what, 0, NULL, bytes);
  void *list = s->result == CL_SUCCESS ? wf_calloc(*bytes + 1, 1) : NULL;
  if (list && *bytes) ask(s, what, list, *bytes);
  if (!list && s->result == CL_SUCCESS) s->result = CL_OUT_OF_HOST_MEMORY;
  return list;
}

static bool offers(const survey *s, const char *extension) {
  size_t length = strlen(extension);
  for (const char *at = s->extensions; at && (at = strstr(at, extension)); at += length)
    if (at[length] == ' ' || at[length] == '\0') return true;
  return false;
}

static bool is_cpu(survey *s) { return ask_number(s, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU; }

// PoCL's CUDA device answers NVIDIA's queries too, but not with NVIDIA's compiler.
static bool is_nvidias(const survey *s) { return offers(s, "cl_nv_compiler_options"); }

static int at_most(uint64_t value, int limit) {
  return value < (uint64_t)limit ? (int)value : limit;
}

static void survey_limits(survey *s, wf_opencl_device *device) {
  size_t item_sizes[16];
  ask(s, CL_DEVICE_MAX_WORK_ITEM_SIZES, item_sizes, sizeof item_sizes);
  int threads =
      at_most(item_sizes[0], at_most(ask_number(s, CL_DEVICE_MAX_WORK_GROUP_SIZE), MAX_THREADS));
  while (threads & (threads - 1)) threads &= threads - 1;
  wf_gpu_traits *traits = &device->traits;
  *traits = (wf_gpu_traits){
      .max_threads = threads, .resident_threads = 2048, .warp_size = 1, .max_cluster = 1};
  traits->processors = at_most(ask_number(s, CL_DEVICE_MAX_COMPUTE_UNITS), INT32_MAX);
  traits->shared_bytes =
      at_most(ask_number(s, CL_DEVICE_LOCAL_MEM_SIZE), MAX_SHARED_BYTES) - RESERVED_SHARED_BYTES;
  traits->max_argument_bytes = at_most(ask_number(s, CL_DEVICE_MAX_PARAMETER_SIZE), 4096) -
                               WF_GPU_MAX_BUFFERS * (int)sizeof(uint64_t);
  // Many drivers keep the global size in 32 bits, whatever their addresses have.
  traits->max_blocks = UINT32_MAX / MAX_THREADS;
  traits->has_f64 = offers(s, "cl_khr_fp64");
  traits->flushes_subnormals = !(ask_number(s, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM);
  traits->may_truncate = true;
  // Half is left for the driver's own frames, and for the estimate's error.
  traits->threads_in_turn = is_cpu(s) && !(ask_number(s, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU);
  if (is_cpu(s)) traits->private_bytes = (int64_t)wf_default_stack_bytes() / 2;
  device->max_allocation = ask_number(s, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
}

// "auto" passes over a device that has one.
static const char *caveat_of(survey *s, const wf_opencl_device *device) {
  if (device->miscompiles)
    return "PoCL 7 gives wrong results unless POCL_WORK_GROUP_METHOD=cbs is set";
  if (is_cpu(s)) return "runs on the CPU, where the device \"cpu\" is faster";
  if (is_nvidias(s)) return "";
  return "not yet run on this maker's driver: try `warpfold check` on it first";
}

static void survey_names(survey *s, wf_opencl_device *device) {
  char name[1024], version[1024], driver[1024], platform[1024] = "";
  ask(s, CL_DEVICE_NAME, name, sizeof name);
  ask(s, CL_DEVICE_VERSION, version, sizeof version);
  ask(s, CL_DRIVER_VERSION, driver, sizeof driver);
  ask(s, CL_DEVICE_PLATFORM, &device->platform, sizeof(cl_platform_id));
  if (s->result == CL_SUCCESS)
    s->result = wf_opencl.clGetPlatformInfo(device->platform, CL_PLATFORM_VERSION, sizeof platform,
                                            platform, NULL);
  snprintf(device->versions, sizeof device->versions, "%.*s\n%.*s\n%.*s\n%.*s", TEXT_BYTES, name,
           TEXT_BYTES, version, TEXT_BYTES, driver, TEXT_BYTES, platform);
  char *minor; // "OpenCL 1.2 ..."
  s->version = 10 * strtol(version + strlen("OpenCL "), &minor, 10);
  s->version += strtol(minor + 1, NULL, 10);

  const char *trouble = wf_disk_cache_trouble();
  wf_device_info *info = &device->info;
  snprintf(info->description, sizeof info->description, "%.64s, %.10s, driver %.16s%s%.56s", name,
           version, driver, trouble ? "; " : "", trouble ? trouble : "");
  info->size = sizeof *info;
  info->memory_bytes = ask_number(s, CL_DEVICE_GLOBAL_MEM_SIZE);
  info->processors = device->traits.processors;
  info->has_f64 = device->traits.has_f64;
  // PoCL 7.1's default way to run a block loses values across barriers and shuffles.
  const char *method = wf_setting("POCL_WORK_GROUP_METHOD");
  device->miscompiles =
      is_cpu(s) && strstr(platform, "PoCL 7.") && (!method || strcmp(method, "cbs") != 0);
  snprintf(info->caveat, sizeof info->caveat, "%s", caveat_of(s, device));
}

static void add_option(wf_opencl_device *device, const char *option) {
  size_t length = strlen(device->options);
  snprintf(device->options + length, sizeof device->options - length, " %s", option);
}

static bool is_warp_size(long lanes) {
  return lanes > 1 && lanes <= MAX_WARP && !(lanes & (lanes - 1));
}

// Where a kernel cannot ask for a width, it gets the one that the compiler gives a trivial kernel.
static wf_status observe_warps(wf_opencl_device *device) {
  cl_kernel probe;
  WF_TRY(wf_opencl_build(
      device, "__kernel void wf_main(__global uint *x) { *x = get_sub_group_id(); }", &probe));
  int lanes = wf_opencl_sub_group_size(device, probe, MAX_WARP);
  // Some drivers make one sub-group of the whole block.
  if (lanes != wf_opencl_sub_group_size(device, probe, (size_t)device->traits.max_threads))
    lanes = 0;
  wf_opencl.clReleaseKernel(probe);
  if (!is_warp_size(lanes)) return WF_OK;
  device->warps = WF_OPENCL_OBSERVED_WARPS;
  device->traits.warp_size = lanes;
  return WF_OK;
}

// The widths that a kernel may ask for, as a set of bits: each is a power of two.
static unsigned ask_warp_sizes(survey *s) {
  size_t bytes, *sizes = ask_list(s, CL_DEVICE_SUB_GROUP_SIZES_INTEL, &bytes);
  unsigned set = 0;
  for (size_t i = 0; sizes && i < bytes / sizeof *sizes; i++)
    if (is_warp_size((long)sizes[i])) set |= (unsigned)sizes[i];
  wf_free(sizes);
  return set;
}

// Takes `wanted`, or by default the offered width that is nearest to 16, which has been run most.
static wf_status require_warps(unsigned offered, long wanted, wf_opencl_device *device) {
  static const int preferred[] = {16, 32, 8, 64, 4, 128, 2};
  int lanes = (int)wanted;
  for (int i = 0; lanes < 0; i++)
    if (offered & (unsigned)preferred[i]) lanes = preferred[i];
  if (!(offered & (unsigned)lanes)) {
    char list[32] = "1";
    for (unsigned size = 2; size <= MAX_WARP; size *= 2)
      if (offered & size) snprintf(list + strlen(list), sizeof list - strlen(list), ", %u", size);
    return wf_fail(WF_INVALID, "WARPFOLD_OPENCL_WARP is %d, but %s takes %s", lanes,
                   device->info.description, list);
  }
  add_option(device, "-DWF_OPENCL_SETS_WARP");
  device->warps = WF_OPENCL_REQUIRED_WARPS;
  device->traits.warp_size = lanes;
  return WF_OK;
}

static wf_status choose_warps(survey *s, wf_opencl_device *device) {
  const char *setting = wf_setting("WARPFOLD_OPENCL_WARP");
  long wanted = setting ? strtol(setting, NULL, 10) : -1;
  if (wanted != -1 && wanted != 1 && !is_warp_size(wanted))
    return wf_fail(WF_INVALID, "WARPFOLD_OPENCL_WARP is \"%s\": it takes a power of two up to %d",
                   setting, MAX_WARP);
  if (wanted == 1) return WF_OK;

  wf_gpu_traits *traits = &device->traits;
  if (is_nvidias(s)) {
    uint64_t sm = 100 * ask_number(s, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    sm += 10 * ask_number(s, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    char option[64];
    snprintf(option, sizeof option, "-DWF_OPENCL_PTX=1 -DWF_SM=%d", (int)sm);
    add_option(device, option);
    device->warps = WF_OPENCL_PTX_WARPS;
    traits->warp_size = 32;
    traits->has_redux = traits->has_async_copy = sm >= 800;
    return WF_OK;
  }

  bool has_standard = s->version >= 20 && offers(s, "cl_khr_subgroup_shuffle");
  if (!has_standard && !offers(s, "cl_intel_subgroups")) return WF_OK;
  if (has_standard) add_option(device, s->version >= 30 ? "-cl-std=CL3.0" : "-cl-std=CL2.0");
  unsigned offered = offers(s, "cl_intel_required_subgroup_size") ? ask_warp_sizes(s) : 0;
  if (offered)
    WF_TRY(require_warps(offered, wanted, device));
  else if (has_standard)
    WF_TRY(observe_warps(device));
  traits->has_redux = traits->warps_in_lockstep = traits->warp_size > 1;
  return WF_OK;
}

static wf_status survey_all(survey *s, wf_opencl_device *device) {
  char profile[64];
  ask(s, CL_DEVICE_PROFILE, profile, sizeof profile);
  survey_limits(s, device);
  survey_names(s, device);
  bool is_little_endian = ask_number(s, CL_DEVICE_ENDIAN_LITTLE);
  add_option(device, "-w");
  if (ask_number(s, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    add_option(device, "-cl-fp32-correctly-rounded-divide-sqrt");
  WF_TRY(wf_opencl_check(s->result, "describing the device"));

  bool has_i64 = strcmp(profile, "FULL_PROFILE") == 0 || offers(s, "cles_khr_int64");
  if (s->version < 12 || !is_little_endian || !has_i64)
    return wf_fail(WF_UNSUPPORTED,
                   "%s is not a little-endian OpenCL 1.2 device with 64-bit integers",
                   device->info.description);
  WF_TRY(choose_warps(s, device));
  return wf_opencl_check(s->result, "describing the device");
}

wf_status wf_opencl_survey(wf_opencl_device *device) {
  survey s = {.id = device->id};
  size_t bytes;
  s.extensions = ask_list(&s, CL_DEVICE_EXTENSIONS, &bytes);
  wf_status status = survey_all(&s, device);
  wf_free(s.extensions);
  return status;
}
