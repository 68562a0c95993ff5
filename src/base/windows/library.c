#include "base/library.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/windows/win32.h"

#include <psapi.h>

static _Thread_local DWORD open_error;

// Never from the working directory, where anyone's download may lie. A path's own folder serves
// for what it depends on.
void *wf_library_open(const char *file) {
  if (!file) return GetModuleHandleW(NULL);
  const bool is_path = wf_file_name(file) != file;
  const DWORD search =
      LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | (is_path ? LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR : 0);
  wchar_t *wide = is_path ? wf_wide_path(file) : wf_wide(file);
  DWORD mode = 0;
  SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode); // or a damaged file opens a dialog
  HMODULE library = wide ? LoadLibraryExW(wide, NULL, search) : NULL;
  open_error = GetLastError();
  SetThreadErrorMode(mode, NULL);
  wf_free(wide);
  return library;
}

void *wf_library_open_bytes(const void *bytes, size_t size) { return NULL; }

const char *wf_library_error(void) {
  SetLastError(open_error);
  return wf_system_error();
}

void wf_library_close(void *library) {
  if (library != GetModuleHandleW(NULL)) FreeLibrary(library);
}

void *wf_library_symbol(void *library, const char *name) {
  return (void *)GetProcAddress(library, name);
}

// Valid until this thread's next call.
static const char *path_of(HMODULE library) {
  enum { CHARS = 1024 };
  static _Thread_local char path[3 * CHARS];
  wchar_t wide[CHARS];
  DWORD length = GetModuleFileNameW(library, wide, CHARS);
  if (length == 0 || length == CHARS || !wf_narrow(wide, path, sizeof path)) return NULL;
  for (char *slash = path; (slash = strchr(slash, '\\'));) *slash = '/';
  return path;
}

const char *wf_library_holding(const void *address) {
  const DWORD flags =
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
  HMODULE library;
  return address && GetModuleHandleExW(flags, address, &library) ? path_of(library) : NULL;
}

bool wf_library_any_loaded(bool (*accepts)(const char *path, void *context), void *context) {
  enum { MOST = 4096 };
  HMODULE *libraries = wf_calloc(MOST, sizeof(HMODULE));
  DWORD bytes = 0;
  if (libraries)
    K32EnumProcessModules(GetCurrentProcess(), libraries, MOST * sizeof(HMODULE), &bytes);
  bool found = false;
  for (size_t i = 0; !found && i < bytes / sizeof(HMODULE) && i < MOST; i++) {
    const char *path = path_of(libraries[i]);
    found = path && accepts(path, context);
  }
  wf_free(libraries);
  return found;
}
