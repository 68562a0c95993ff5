#include "base/file.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/windows/win32.h"

const char *wf_file_name(const char *path) {
  const char *name = path + strlen(path);
  while (name > path && !strchr("/\\:", name[-1])) name--;
  return name;
}

bool wf_file_read_path(const char *path, wf_text *contents) {
  HANDLE file = wf_open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
  if (!file) return false;
  bool whole = wf_read_handle(file, contents);
  CloseHandle(file);
  return whole;
}

// A new file takes its folder's permissions.
bool wf_file_create(const char *path, const void *bytes, size_t size) {
  HANDLE file = wf_open_handle(path, GENERIC_WRITE, CREATE_NEW, 0);
  if (!file) return false;
  DWORD count = 0;
  bool written = WriteFile(file, bytes, (DWORD)size, &count, NULL) && count == size;
  if (!written) wf_fail_with_errno();
  CloseHandle(file);
  if (written) return true;
  int cause = errno;
  wf_file_remove(path);
  errno = cause;
  return false;
}

int64_t wf_file_size(const char *path) {
  HANDLE file = wf_open_handle(path, GENERIC_READ, OPEN_EXISTING, 0);
  if (!file) return -1;
  LARGE_INTEGER size;
  bool known = GetFileSizeEx(file, &size);
  CloseHandle(file);
  return known ? size.QuadPart : -1;
}

static bool with_path(BOOL (*function)(const wchar_t *), const char *path) {
  wchar_t *wide = wf_wide_path(path);
  bool done = (wide && function(wide)) || wf_fail_with_errno();
  wf_free(wide);
  return done;
}

void wf_file_remove(const char *path) { with_path(DeleteFileW, path); }

bool wf_file_any_match(const char *pattern, bool (*accepts)(const char *path, void *context),
                       void *context) {
  WIN32_FIND_DATAW item;
  wchar_t *wide = wf_wide_path(pattern);
  HANDLE search = wide ? FindFirstFileW(wide, &item) : INVALID_HANDLE_VALUE;
  wf_free(wide);
  if (search == INVALID_HANDLE_VALUE) return false;
  bool found = false;
  do {
    char name[3 * MAX_PATH];
    if (!wf_narrow(item.cFileName, name, sizeof name) || name[0] == '.') continue;
    wf_text path = {0};
    wf_text_print(&path, "%.*s%s", (int)(wf_file_name(pattern) - pattern), pattern, name);
    found = !path.failed && accepts(path.chars, context);
    wf_text_free(&path);
  } while (!found && FindNextFileW(search, &item));
  FindClose(search);
  return found;
}

static BOOL make_directory(const wchar_t *path) { return CreateDirectoryW(path, NULL); }

void wf_folder_create(const char *path) {
  char above[WF_PATH_BYTES];
  for (const char *slash = strpbrk(path, "/\\"); slash; slash = strpbrk(slash + 1, "/\\")) {
    snprintf(above, sizeof above, "%.*s", (int)(slash - path), path);
    with_path(make_directory, above);
  }
  with_path(make_directory, path);
}

void wf_temporary_root(char *path, size_t size) {
  wchar_t wide[MAX_PATH + 2] = {0};
  DWORD length = GetTempPathW(MAX_PATH + 1, wide);
  if (length > 0 && length <= MAX_PATH) wide[length - 1] = L'\0'; // it ends in a slash
  wf_narrow(wide, path, size);
}

// A library cannot be deleted while it is loaded, so its folder outlives the process that made it.
static bool remove_if_old(const char *folder, void *context) {
  const int64_t an_hour = 3600LL * 10000000;
  WIN32_FILE_ATTRIBUTE_DATA found;
  wchar_t *wide = wf_wide_path(folder);
  bool known = wide && GetFileAttributesExW(wide, GetFileExInfoStandard, &found);
  wf_free(wide);
  if (!known || found.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) return false;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  if (wf_ticks_of(found.ftLastWriteTime) + an_hour > wf_ticks_of(now)) return false;
  wf_text object = {0};
  wf_text_print(&object, "%s/object.dll", folder);
  if (!object.failed) wf_file_remove(object.chars);
  wf_text_free(&object);
  wf_folder_remove(folder);
  return false;
}

bool wf_folder_create_unique(const char *root, char *path, size_t size) {
  static atomic_uint count;
  snprintf(path, size, "%s/warpfold-*.build", root);
  wf_file_any_match(path, remove_if_old, NULL);
  do {
    snprintf(path, size, "%s/warpfold-%lu-%u.build", root, GetCurrentProcessId(), count++);
    if (with_path(make_directory, path)) return true;
  } while (errno == EEXIST);
  return false;
}

void wf_folder_remove(const char *path) { with_path(RemoveDirectoryW, path); }
