#define _GNU_SOURCE
#include "base/library.h"

#include <dlfcn.h>
#include <string.h>
#ifdef __linux__
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "base/hash.h"
#include "base/posix/descriptor.h"

void *wf_library_open(const char *file) { return dlopen(file, RTLD_NOW | RTLD_LOCAL); }

const char *wf_library_error(void) {
  const char *words = dlerror();
  return words ? words : "no reason was given";
}

void wf_library_close(void *library) { dlclose(library); }
void *wf_library_symbol(void *library, const char *name) { return dlsym(library, name); }

const char *wf_library_holding(const void *address) {
  Dl_info found;
  return dladdr(address, &found) ? found.dli_fname : NULL;
}

#ifdef __linux__
void *wf_library_open_bytes(const void *bytes, size_t size) {
  int file = memfd_create("warpfold", MFD_CLOEXEC);
  if (file < 0) return NULL;
  // The loader takes a path that it has seen for the same library, and descriptors are reused. So
  // the path spells a hash of the bytes, in steps that lead nowhere.
  char path[256] = "/proc/self/fd/";
  size_t length = strlen(path);
  for (uint64_t hash = wf_fnv1a(WF_FNV_START, bytes, size); hash; hash >>= 1) {
    if (hash & 1) path[length++] = '.';
    path[length++] = '/';
  }
  snprintf(path + length, sizeof path - length, "%d", file);
  void *library = wf_file_write(file, bytes, size) ? wf_library_open(path) : NULL;
  close(file);
  return library;
}

typedef struct {
  bool (*accepts)(const char *path, void *context);
  void *context;
} visitor;

static int visit(struct dl_phdr_info *library, size_t size, void *argument) {
  const visitor *v = argument;
  return v->accepts(library->dlpi_name, v->context);
}

bool wf_library_any_loaded(bool (*accepts)(const char *path, void *context), void *context) {
  return dl_iterate_phdr(visit, &(visitor){accepts, context}) != 0;
}
#else
void *wf_library_open_bytes(const void *bytes, size_t size) { return NULL; }

// Only the search for NVRTC asks, and there is none for other systems.
bool wf_library_any_loaded(bool (*accepts)(const char *path, void *context), void *context) {
  return false;
}
#endif
