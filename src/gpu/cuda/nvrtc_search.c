// Where NVRTC may be, nearest to the running program first.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for dladdr and dl_iterate_phdr
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <link.h>
#endif

#include "gpu/cuda/nvrtc.h"

typedef struct {
  char file[32];
  char *path;
} search;

// Looks in `base`, of which `length` characters count, followed by `below`.
static bool look_in(search *s, const char *base, size_t length, const char *below) {
  return snprintf(s->path, PATH_MAX, "%.*s%s/%s", (int)length, base, below, s->file) < PATH_MAX &&
         access(s->path, R_OK) == 0;
}

// The folders of NVIDIA's wheels, for CUDA 13 and 12.
static bool look_in_wheels(search *s, const char *site_packages, size_t length) {
  return look_in(s, site_packages, length, "/nvidia/cu13/lib") ||
         look_in(s, site_packages, length, "/nvidia/cuda_nvrtc/lib");
}

// Among the packages of the Python that `file` is installed in, if any.
static bool look_above(search *s, const char *file) {
  const char *packages = strstr(file, "-packages/");
  return packages && look_in_wheels(s, file, (size_t)(packages - file) + strlen("-packages"));
}

#ifdef __linux__
static int look_beside(struct dl_phdr_info *library, size_t size, void *argument) {
  const char *file = library->dlpi_name, *slash = strrchr(file, '/');
  if (!slash || (strncmp(slash, "/libnvrtc", 9) != 0 && strncmp(slash, "/libcudart", 10) != 0))
    return 0;
  return look_in(argument, file, (size_t)(slash - file), "") || look_above(argument, file);
}

static bool look_beside_loaded(search *s) { return dl_iterate_phdr(look_beside, s) != 0; }
#else
static bool look_beside_loaded(search *s) { return false; }
#endif

static bool look_beside_self(search *s) {
  static const char anchor = 0;
  Dl_info self;
  return dladdr(&anchor, &self) && self.dli_fname && look_above(s, self.dli_fname);
}

static bool look_on_library_path(search *s) {
  for (const char *at = getenv("LD_LIBRARY_PATH"); at && *at; at += *at == ':') {
    size_t length = strcspn(at, ":");
    if (length > 0 && look_in(s, at, length, "")) return true;
    at += length;
  }
  return false;
}

static bool look_in_python(search *s, const char *root) {
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/lib/python3*/site-packages", root);
  glob_t matches = {0};
  bool found = false;
  if (glob(pattern, 0, NULL, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc && !found; i++)
      found = look_in_wheels(s, matches.gl_pathv[i], strlen(matches.gl_pathv[i]));
  globfree(&matches);
  return found;
}

static bool look_under(search *s, const char *root) {
  static const char *const folders[] = {"/lib64", "/lib", "/lib/x86_64-linux-gnu",
                                        "/lib/aarch64-linux-gnu"};
  if (!root || !*root) return false;
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (look_in(s, root, strlen(root), folders[i])) return true;
  return look_in_python(s, root);
}

static bool find_release(int major, char path[PATH_MAX]) {
  search s;
  s.path = path;
  snprintf(s.file, sizeof s.file, "libnvrtc.so.%d", major);
  const char *chosen = getenv("WARPFOLD_NVRTC");
  if (chosen && *chosen) {
    if (look_in(&s, chosen, strlen(chosen), "")) return true;
    // A file, rather than a folder. Its name need not tell its version.
    return strstr(chosen, ".so") && snprintf(path, PATH_MAX, "%s", chosen) < PATH_MAX &&
           access(path, R_OK) == 0;
  }
  return look_beside_loaded(&s) || look_beside_self(&s) || look_on_library_path(&s) ||
         look_under(&s, getenv("CUDA_HOME")) || look_under(&s, getenv("CUDA_PATH")) ||
         look_under(&s, getenv("VIRTUAL_ENV")) || look_under(&s, getenv("CONDA_PREFIX")) ||
         look_under(&s, "/usr/local/cuda") || look_under(&s, "/opt/cuda") || look_under(&s, "/usr");
}

// A driver cannot load the code of a later major release, and CUDA 13 starts at sm_75.
int wf_nvrtc_release_for(int architecture, int driver_major) {
  return driver_major < WF_NVRTC_NEWEST || architecture < 75 ? WF_NVRTC_OLDEST : WF_NVRTC_NEWEST;
}

bool wf_nvrtc_find(int architecture, int driver_major, char path[PATH_MAX]) {
  for (int major = wf_nvrtc_release_for(architecture, driver_major); major >= WF_NVRTC_OLDEST;
       major--)
    if (find_release(major, path)) return true;
  return false;
}
