// What the files of this folder share. Windows' own functions take UTF-16, and ours UTF-8.
#ifndef WF_BASE_WINDOWS_WIN32_H
#define WF_BASE_WINDOWS_WIN32_H

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <stdint.h>
#include <windows.h>

#include "base/text.h"

// These give NULL, with an error set, for text that is not Unicode or if memory runs out. Release
// the result with wf_free.
wchar_t *wf_wide(const char *text);
// The same for a path, which becomes absolute and may then be of any length.
wchar_t *wf_wide_path(const char *path);
// Whether all of `text` fitted.
bool wf_narrow(const wchar_t *text, char *to, size_t size);

// In units of 100 ns.
static inline int64_t wf_ticks_of(FILETIME time) {
  return (int64_t)((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime);
}

// Sets errno from GetLastError, and gives false.
bool wf_fail_with_errno(void);
// The system's words for GetLastError, valid until this thread's next call.
const char *wf_system_error(void);

// CreateFileW, letting others read, write and rename. On failure it gives NULL, and sets errno.
HANDLE wf_open_handle(const char *path, DWORD access, DWORD creation, DWORD flags);
bool wf_read_handle(HANDLE file, wf_text *contents);
// Puts one file in the place of another, in one step.
bool wf_file_replace(const char *from, const char *to);

#endif
