#include "base/windows/win32.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"

static wchar_t *allocate_wide(size_t count) {
  wchar_t *wide = wf_calloc(count, sizeof *wide);
  if (!wide) SetLastError(ERROR_NOT_ENOUGH_MEMORY);
  return wide;
}

wchar_t *wf_wide(const char *text) {
  int count = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0);
  wchar_t *wide = count > 0 ? allocate_wide((size_t)count) : NULL;
  if (wide) MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, count);
  return wide;
}

wchar_t *wf_wide_path(const char *path) {
  enum { LONGEST_PLAIN = MAX_PATH - 12, PREFIX_ROOM = 8 }; // a folder must leave room for a name
  wchar_t *given = wf_wide(path);
  DWORD count = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
  wchar_t *full = count ? allocate_wide(count + PREFIX_ROOM) : NULL;
  if (full) GetFullPathNameW(given, count, full, NULL);
  wf_free(given);
  if (!full || count <= LONGEST_PLAIN || wcsncmp(full, L"\\\\?\\", 4) == 0) return full;
  // This prefix lifts the limit on length. A share's takes the place of its first slash.
  const bool is_share = full[0] == L'\\';
  const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
  wmemmove(full + wcslen(prefix), full + is_share, count - is_share);
  return wmemcpy(full, prefix, wcslen(prefix));
}

bool wf_narrow(const wchar_t *text, char *to, size_t size) {
  if (WideCharToMultiByte(CP_UTF8, 0, text, -1, to, (int)size, NULL, NULL) > 0) return true;
  to[0] = '\0';
  return false;
}

static int errno_of(DWORD error) {
  switch (error) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND: return ENOENT;
  case ERROR_FILE_EXISTS:
  case ERROR_ALREADY_EXISTS: return EEXIST;
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION: return EACCES;
  case ERROR_WRITE_PROTECT: return EROFS;
  case ERROR_DISK_FULL:
  case ERROR_HANDLE_DISK_FULL: return ENOSPC;
  case ERROR_NOT_ENOUGH_MEMORY:
  case ERROR_OUTOFMEMORY: return ENOMEM;
  case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
  case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
  case ERROR_INVALID_NAME: return EINVAL;
  default: return EIO;
  }
}

bool wf_fail_with_errno(void) {
  errno = errno_of(GetLastError());
  return false;
}

const char *wf_system_error(void) {
  enum { CHARS = 160 };
  DWORD error = GetLastError();
  static _Thread_local char words[3 * CHARS];
  wchar_t wide[CHARS];
  DWORD flags =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  if (!FormatMessageW(flags, NULL, error, 0, wide, CHARS, NULL) ||
      !wf_narrow(wide, words, sizeof words))
    snprintf(words, sizeof words, "error %lu", error);
  for (size_t end = strlen(words); end > 0 && strchr(" .", words[end - 1]);) words[--end] = '\0';
  return words;
}

HANDLE wf_open_handle(const char *path, DWORD access, DWORD creation, DWORD flags) {
  const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  wchar_t *wide = wf_wide_path(path);
  HANDLE file =
      wide ? CreateFileW(wide, access, sharing, NULL, creation, flags, NULL) : INVALID_HANDLE_VALUE;
  if (file == INVALID_HANDLE_VALUE) wf_fail_with_errno();
  wf_free(wide);
  return file == INVALID_HANDLE_VALUE ? NULL : file;
}

bool wf_read_handle(HANDLE file, wf_text *contents) {
  char chunk[4096];
  for (DWORD count; ReadFile(file, chunk, sizeof chunk, &count, NULL);) {
    wf_text_append(contents, chunk, count);
    if (count == 0 || contents->failed) return !contents->failed;
  }
  return wf_fail_with_errno();
}

bool wf_file_replace(const char *from, const char *to) {
  wchar_t *source = wf_wide_path(from), *target = wf_wide_path(to);
  bool moved = (source && target && MoveFileExW(source, target, MOVEFILE_REPLACE_EXISTING)) ||
               wf_fail_with_errno();
  wf_free(source);
  wf_free(target);
  return moved;
}
