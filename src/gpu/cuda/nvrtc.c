#include "gpu/cuda/nvrtc.h"

#include <stdio.h>
#include <string.h>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/source.h"
#include "base/vendor_files.h"
#include "gpu/cuda/functions.h"
#include "gpu/cuda/types.h"

enum { MAX_ARCHITECTURES = 256 };

typedef struct {
  WF_NVRTC_FUNCTIONS(WF_FUNCTION_POINTER)
} nvrtc_api;

typedef struct {
  nvrtc_api api;
  int version; // 1209 for 12.9
  char path[WF_PATH_BYTES];
} compiler;

static wf_status check(const compiler *c, nvrtcResult result) {
  if (result == NVRTC_SUCCESS) return WF_OK;
  return wf_fail(result == NVRTC_ERROR_OUT_OF_MEMORY ? WF_OUT_OF_MEMORY : WF_UNAVAILABLE,
                 "%s failed: %s", c->path, c->api.nvrtcGetErrorString(result));
}

// NVRTC opens its builtins by name alone, which fails outside the loader's path unless they are
// loaded already.
static void load_builtins(const compiler *c) {
  const char *name = wf_file_name(c->path);
  wf_text path = {0};
  wf_text_print(&path, "%.*s" WF_NVRTC_BUILTINS_FILE, (int)(name - c->path), c->path,
                c->version / 100, c->version % 100);
  if (!path.failed) (void)wf_library_open(path.chars);
  wf_text_free(&path);
}

// The library stays loaded for good, so that a second call only finds it again.
static wf_status load(compiler *c) {
  static const char *const names[] = {WF_NVRTC_FUNCTIONS(WF_FUNCTION_NAME) NULL};
  void *library = wf_library_open(c->path);
  if (!library) return wf_fail(WF_UNAVAILABLE, "NVRTC does not load: %s", wf_library_error());
  const char *missing = wf_library_bind(library, names, &c->api);
  if (missing)
    return wf_fail(WF_UNAVAILABLE, "%s is not NVRTC 12 or 13: it lacks %s", c->path, missing);
  int major = 0, minor = 0;
  WF_TRY(check(c, c->api.nvrtcVersion(&major, &minor)));
  c->version = major * 100 + minor;
  load_builtins(c);
  return WF_OK;
}

// The last resort: wherever the system's loader finds it.
static wf_status ask_loader(int newest, compiler *c) {
  const char *chosen = wf_setting("WARPFOLD_NVRTC");
  if (chosen)
    return wf_fail(WF_UNAVAILABLE,
                   "a kernel is not in the cache, and WARPFOLD_NVRTC=%s holds no " WF_NVRTC_FILE,
                   chosen, newest);
  char reason[256] = "";
  for (int major = newest; major >= WF_NVRTC_OLDEST; major--) {
    snprintf(c->path, sizeof c->path, WF_NVRTC_FILE, major);
    void *library = wf_library_open(c->path);
    if (!library && !reason[0]) snprintf(reason, sizeof reason, "%s", wf_library_error());
    const char *path =
        library ? wf_library_holding(wf_library_symbol(library, "nvrtcVersion")) : NULL;
    if (!path) continue;
    snprintf(c->path, sizeof c->path, "%s", path);
    return WF_OK;
  }
  return wf_fail(WF_UNAVAILABLE,
                 "a kernel is not in the cache, and " WF_NVRTC_FILE " was not found (%s): "
                 "install the CUDA toolkit or `pip install %s`, or set WARPFOLD_NVRTC to the file",
                 newest, reason,
                 newest == WF_NVRTC_OLDEST ? "nvidia-cuda-nvrtc-cu12" : "warpfold[cuda]");
}

// The device's own architecture, or else the newest before it, whose PTX the driver can finish.
static wf_status choose_target(const compiler *c, int architecture, int *target) {
  int count = 0, known[MAX_ARCHITECTURES] = {0};
  WF_TRY(check(c, c->api.nvrtcGetNumSupportedArchs(&count)));
  if (count > MAX_ARCHITECTURES) count = 0;
  if (count > 0) WF_TRY(check(c, c->api.nvrtcGetSupportedArchs(known)));
  *target = 0;
  for (int i = 0; i < count; i++)
    if (known[i] <= architecture && known[i] > *target) *target = known[i];
  if (*target) return WF_OK;
  return wf_fail(WF_UNAVAILABLE, "%s no longer compiles for sm_%d", c->path, architecture);
}

static wf_status take(const compiler *c, nvrtcProgram program,
                      nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                      nvrtcResult (*get)(nvrtcProgram, char *), wf_text *bytes) {
  size_t size = 0;
  WF_TRY(check(c, get_size(program, &size)));
  *bytes = (wf_text){.chars = wf_calloc(size + 1, 1), .length = size, .capacity = size + 1};
  if (!bytes->chars) return wf_fail(WF_OUT_OF_MEMORY, "out of memory taking NVRTC's output");
  return check(c, get(program, bytes->chars));
}

static wf_status report_log(const compiler *c, nvrtcProgram program, nvrtcResult result) {
  wf_text log = {0};
  wf_status status =
      take(c, program, c->api.nvrtcGetProgramLogSize, c->api.nvrtcGetProgramLog, &log);
  if (status == WF_OK && result == NVRTC_ERROR_COMPILATION) {
    status = wf_fail(WF_COMPILE_ERROR, "NVRTC cannot compile the kernel:\n%s", log.chars);
  } else if (status == WF_OK) {
    status = check(c, result);
    wf_fail(status, "%s\n%s", wf_last_error(), log.chars);
  }
  wf_text_free(&log);
  return status;
}

#define CODE_OPTIONS \
  "--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"

static wf_status compile(const compiler *c, const char *source, int architecture, wf_text *image) {
  int target = 0;
  WF_TRY(choose_target(c, architecture, &target));
  bool native = target == architecture;
  char target_option[48];
  snprintf(target_option, sizeof target_option, "--gpu-architecture=%s_%d",
           native ? "sm" : "compute", target);
  const char *options[16] = {CODE_OPTIONS, target_option, "--disable-warnings"};
  int count = 0;
  while (options[count]) count++;
  // These change no code: the first parses fewer builtins, the second skips NVRTC's own cache.
  if (c->version >= 1204) options[count++] = "--minimal";
  if (c->version >= 1209) options[count++] = "--no-cache";

  nvrtcProgram program = NULL;
  WF_TRY(check(c, c->api.nvrtcCreateProgram(&program, source, "kernel", 0, NULL, NULL)));
  nvrtcResult result = c->api.nvrtcCompileProgram(program, count, options);
  wf_status status;
  if (result != NVRTC_SUCCESS)
    status = report_log(c, program, result);
  else if (native)
    status = take(c, program, c->api.nvrtcGetCUBINSize, c->api.nvrtcGetCUBIN, image);
  else
    status = take(c, program, c->api.nvrtcGetPTXSize, c->api.nvrtcGetPTX, image);
  c->api.nvrtcDestroyProgram(&program);
  return status;
}

// The file's size tells releases apart without loading it, and alike on every machine.
static wf_disk_key key_of(const char *source, int architecture, int newest, const char *path) {
  static const char *const options[] = {CODE_OPTIONS};
  char setup[256], version[32];
  int length = snprintf(setup, sizeof setup, "cuda %d sm_%d", newest, architecture);
  for (size_t i = 0; i < sizeof options / sizeof *options; i++)
    length += snprintf(setup + length, sizeof setup - (size_t)length, " %s", options[i]);
  int64_t size = path ? wf_file_size(path) : -1;
  snprintf(version, sizeof version, "%lld", (long long)size);
  return wf_disk_key_of(source, setup, size >= 0 ? version : NULL);
}

wf_status wf_nvrtc_build(const char *source, int architecture, int driver_major, wf_text *image) {
  int newest = wf_nvrtc_release_for(architecture, driver_major);
  compiler c = {0};
  bool found = wf_nvrtc_find(architecture, driver_major, c.path);
  wf_disk_key key = key_of(source, architecture, newest, found ? c.path : NULL);
  if (!wf_disk_cache_read(&key, image)) {
    if (!found) {
      WF_TRY(ask_loader(newest, &c));
      key = key_of(source, architecture, newest, c.path);
    }
    WF_TRY(load(&c));
    if (c.version / 100 > driver_major)
      return wf_fail(WF_UNAVAILABLE, "%s is of CUDA %d, too new for this driver of CUDA %d", c.path,
                     c.version / 100, driver_major);
    WF_TRY(compile(&c, source, architecture, image));
    wf_disk_cache_write(&key, image->chars, image->length);
  }
  wf_source_dump(source, "cubin", image);
  return WF_OK;
}
