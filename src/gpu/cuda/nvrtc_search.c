// Where NVRTC may be, nearest to the running program first.
#include <stdio.h>
#include <string.h>

#include "base/library.h"
#include "base/process.h"
#include "base/vendor_files.h"
#include "gpu/cuda/nvrtc.h"

typedef struct {
  char file[32];
  char *path;
} search;

// Looks in `base`, of which `length` characters count, followed by `below`.
static bool look_in(search *s, const char *base, size_t length, const char *below) {
  return snprintf(s->path, WF_PATH_BYTES, "%.*s%s/%s", (int)length, base, below, s->file) <
             WF_PATH_BYTES &&
         wf_file_size(s->path) >= 0;
}

static bool look_in_wheels(search *s, const char *site_packages, size_t length) {
  return look_in(s, site_packages, length, WF_NVRTC_13_WHEEL) ||
         look_in(s, site_packages, length, WF_NVRTC_12_WHEEL);
}

// Among the packages of the Python that `file` is installed in, if any.
static bool look_above(search *s, const char *file) {
  const char *packages = strstr(file, "-packages/");
  return packages && look_in_wheels(s, file, (size_t)(packages - file) + strlen("-packages"));
}

static bool look_beside(const char *library, void *s) {
  const char *slash = strrchr(library, '/');
  if (!slash || (!strstr(slash, "nvrtc") && !strstr(slash, "cudart"))) return false;
  return look_in(s, library, (size_t)(slash - library), "") || look_above(s, library);
}

static bool look_beside_self(search *s) {
  static const char anchor = 0;
  const char *self = wf_library_holding(&anchor);
  return self && look_above(s, self);
}

static bool look_on_library_path(search *s) {
  for (const char *at = wf_setting(WF_LIBRARY_PATH); at && *at; at += *at != '\0') {
    size_t length = strcspn(at, WF_LIBRARY_PATH_SEPARATOR);
    if (length > 0 && look_in(s, at, length, "")) return true;
    at += length;
  }
  return false;
}

static bool look_in_packages(const char *site_packages, void *s) {
  return look_in_wheels(s, site_packages, strlen(site_packages));
}

static bool look_under(search *s, const char *root) {
  static const char *const folders[] = {WF_LIBRARY_FOLDERS};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (look_in(s, root, strlen(root), folders[i])) return true;
  char pattern[WF_PATH_BYTES];
  snprintf(pattern, sizeof pattern, "%s" WF_PYTHON_PACKAGES, root);
  return wf_file_any_match(pattern, look_in_packages, s);
}

static bool look_under_roots(search *s) {
  const char *const roots[] = {wf_setting("CUDA_HOME"), wf_setting("CUDA_PATH"),
                               wf_setting("VIRTUAL_ENV"), wf_setting("CONDA_PREFIX"),
                               WF_CUDA_ROOTS};
  for (size_t i = 0; i < sizeof roots / sizeof *roots; i++)
    if (roots[i] && look_under(s, roots[i])) return true;
  return false;
}

static bool find_release(int major, char path[WF_PATH_BYTES]) {
  search s;
  s.path = path;
  snprintf(s.file, sizeof s.file, WF_NVRTC_FILE, major);
  const char *chosen = wf_setting("WARPFOLD_NVRTC");
  if (chosen) {
    if (look_in(&s, chosen, strlen(chosen), "")) return true;
    // A file, rather than a folder. Its name need not tell its version.
    return strstr(chosen, WF_LIBRARY_SUFFIX) &&
           snprintf(path, WF_PATH_BYTES, "%s", chosen) < WF_PATH_BYTES && wf_file_size(path) >= 0;
  }
  return wf_library_any_loaded(look_beside, &s) || look_beside_self(&s) ||
         look_on_library_path(&s) || look_under_roots(&s);
}

// A driver cannot load the code of a later major release, and CUDA 13 starts at sm_75.
int wf_nvrtc_release_for(int architecture, int driver_major) {
  return driver_major < WF_NVRTC_NEWEST || architecture < 75 ? WF_NVRTC_OLDEST : WF_NVRTC_NEWEST;
}

bool wf_nvrtc_find(int architecture, int driver_major, char path[WF_PATH_BYTES]) {
  for (int major = wf_nvrtc_release_for(architecture, driver_major); major >= WF_NVRTC_OLDEST;
       major--)
    if (find_release(major, path)) return true;
  return false;
}
