#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/windows/win32.h"

static HANDLE handle_of(int file) {
  return (HANDLE)_get_osfhandle(file); // NOLINT(performance-no-int-to-ptr): a handle
}

static int descriptor_of(HANDLE file) {
  return file ? _open_osfhandle((intptr_t)file, _O_BINARY) : -1;
}

static UINT former_code_page;
static void restore_code_page(void) { SetConsoleOutputCP(former_code_page); }

void prepare_standard_streams(void) {
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
  former_code_page = GetConsoleOutputCP();
  if (former_code_page && SetConsoleOutputCP(CP_UTF8)) atexit(restore_code_page);
  // The progress line is erased by an escape sequence.
  DWORD mode;
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  if (GetConsoleMode(console, &mode))
    SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

// _isatty is also true of NUL.
bool is_terminal(FILE *stream) { return GetConsoleMode(handle_of(_fileno(stream)), &(DWORD){0}); }
void lock_stream(FILE *stream) { _lock_file(stream); }
void unlock_stream(FILE *stream) { _unlock_file(stream); }

int64_t memory_limit(void) { return INT64_MAX; }

static void (*before_ending)(void);

static BOOL WINAPI end_by_event(DWORD event) {
  before_ending();
  return FALSE; // so the default handler ends the process
}

void on_fatal_signal(void (*clean_up)(void)) {
  before_ending = clean_up;
  SetConsoleCtrlHandler(end_by_event, TRUE);
}

static HANDLE open_to_ask(const char *path) {
  return wf_open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

static bool is_folder(const char *path) {
  wchar_t *wide = wf_wide_path(path);
  DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
  wf_free(wide);
  return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

file_kind kind_of_file(const char *path) {
  // Opening a pipe would use up its reader.
  if (_strnicmp(path, "\\\\.\\pipe\\", strlen("\\\\.\\pipe\\")) == 0) return OTHER_FILE;
  HANDLE file = open_to_ask(path);
  if (!file) return NO_FILE;
  bool is_on_disk = GetFileType(file) == FILE_TYPE_DISK;
  CloseHandle(file);
  return is_on_disk && !is_folder(path) ? REGULAR_FILE : OTHER_FILE;
}

bool resolve_path(const char *path, char resolved[static WF_PATH_BYTES]) {
  if (kind_of_file(path) == OTHER_FILE && !is_folder(path)) return false;
  HANDLE file = open_to_ask(path);
  if (!file) return false;
  wchar_t wide[WF_PATH_BYTES];
  DWORD length = GetFinalPathNameByHandleW(file, wide, WF_PATH_BYTES, 0);
  bool known = length > 0 || wf_fail_with_errno();
  CloseHandle(file);
  if (known) errno = ENAMETOOLONG;
  return known && length < WF_PATH_BYTES && wf_narrow(wide, resolved, WF_PATH_BYTES);
}

bool are_equal_paths(const char *a, const char *b) {
  wchar_t *first = wf_wide(a), *second = wf_wide(b);
  bool equal = first && second && CompareStringOrdinal(first, -1, second, -1, TRUE) == CSTR_EQUAL;
  wf_free(first);
  wf_free(second);
  return equal;
}

int open_to_read(const char *path) {
  int file = descriptor_of(wf_open_handle(path, GENERIC_READ, OPEN_EXISTING, 0));
  if (file < 0 && is_folder(path)) errno = EISDIR;
  return file;
}

static int create_unique(char *path, DWORD flags) {
  char *digits = path + strlen(path) - strlen("XXXXXX");
  for (unsigned number = (unsigned)wf_nanoseconds() / 100;; number++) {
    snprintf(digits, sizeof "XXXXXX", "%06x", number & 0xffffff);
    HANDLE file = wf_open_handle(path, GENERIC_READ | GENERIC_WRITE, CREATE_NEW, flags);
    if (file || errno != EEXIST) return descriptor_of(file);
  }
}

int create_nameless(const char *folder) {
  char path[WF_PATH_BYTES];
  snprintf(path, sizeof path, "%.4000s/warpfold-XXXXXX", folder);
  return create_unique(path, FILE_FLAG_DELETE_ON_CLOSE);
}

// A new file takes its folder's permissions.
int create_draft(char *draft, const char *replaced) {
  HANDLE file = replaced ? wf_open_handle(replaced, GENERIC_WRITE, OPEN_EXISTING, 0) : NULL;
  if (replaced && !file) return -1;
  if (file) CloseHandle(file);
  return create_unique(draft, 0);
}

FILE *open_stream(const char *path) {
  int file = descriptor_of(wf_open_handle(path, GENERIC_WRITE, OPEN_EXISTING, 0));
  if (file < 0 && is_folder(path)) errno = EISDIR;
  return file < 0 ? NULL : _fdopen(file, "wb");
}

int64_t write_at(int file, const void *bytes, int64_t size, int64_t offset) {
  OVERLAPPED at = {.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
  DWORD count = size < INT32_MAX ? (DWORD)size : INT32_MAX;
  if (WriteFile(handle_of(file), bytes, count, &count, &at)) return count;
  wf_fail_with_errno();
  return -1;
}

bool flush_to_disk(int file) { return FlushFileBuffers(handle_of(file)) || wf_fail_with_errno(); }
bool replace_file(const char *from, const char *to) { return wf_file_replace(from, to); }

int64_t mappable_size(int file) {
  LARGE_INTEGER size;
  bool known =
      GetFileType(handle_of(file)) == FILE_TYPE_DISK && GetFileSizeEx(handle_of(file), &size);
  return known ? size.QuadPart : -1;
}

// The view keeps the mapping alive.
void *map_file(int file, int64_t offset, int64_t size) {
  HANDLE mapping = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
  void *window = mapping ? MapViewOfFile(mapping, FILE_MAP_READ, (DWORD)(offset >> 32),
                                         (DWORD)offset, (SIZE_T)size)
                         : NULL;
  if (!window) wf_fail_with_errno();
  if (mapping) CloseHandle(mapping);
  return window;
}

void unmap_file(void *window, int64_t size) { UnmapViewOfFile(window); }

int64_t mapping_alignment(void) {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwAllocationGranularity;
}
