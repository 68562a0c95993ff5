#include "base/program.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/windows/win32.h"

// Only an .exe: a batch file would have its arguments read again by the shell.
static bool can_run(const char *folder, int length, const char *name, wf_program_file *file) {
  const char *dot = strrchr(name, '.');
  snprintf(file->path, sizeof file->path, "%.*s%s%s%s", length, folder, length ? "\\" : "", name,
           dot && wf_same_name(dot, ".exe") ? "" : ".exe");
  WIN32_FILE_ATTRIBUTE_DATA found;
  wchar_t *wide = wf_wide_path(file->path);
  bool known = wide && GetFileAttributesExW(wide, GetFileExInfoStandard, &found);
  wf_free(wide);
  if (!known || found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) return false;
  snprintf(file->version, sizeof file->version, "%lu %lld", found.nFileSizeLow,
           (long long)wf_ticks_of(found.ftLastWriteTime));
  return true;
}

bool wf_program_find(const char *name, wf_program_file *found) {
  if (wf_file_name(name) != name) return can_run("", 0, name, found);
  for (const char *at = wf_setting("PATH"); at && *at; at += *at == ';') {
    int length = (int)strcspn(at, ";");
    if (length > 0 && can_run(at, length, name, found)) return true;
    at += length;
  }
  return false;
}

// A program splits its own command line. There, backslashes are doubled only before a quote.
static void append_quoted(wf_text *line, const char *word) {
  wf_text_append(line, "\"", 1);
  for (;; word++) {
    size_t slashes = strspn(word, "\\");
    wf_text_append(line, word, slashes);
    if (word[slashes] == '"' || !word[slashes]) wf_text_append(line, word, slashes);
    word += slashes;
    if (!*word) break;
    if (*word == '"') wf_text_append(line, "\\", 1);
    wf_text_append(line, word, 1);
  }
  wf_text_append(line, "\" ", 2);
}

// The child inherits the log, and no other handle of this process.
static bool start(const wchar_t *path, wchar_t *line, HANDLE log, PROCESS_INFORMATION *child) {
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(NULL, 1, 0, &size);
  STARTUPINFOEXW setup = {.StartupInfo = {.cb = sizeof setup,
                                          .dwFlags = STARTF_USESTDHANDLES,
                                          .hStdOutput = log,
                                          .hStdError = log},
                          .lpAttributeList = wf_malloc(size)};
  bool listed = setup.lpAttributeList &&
                InitializeProcThreadAttributeList(setup.lpAttributeList, 1, 0, &size);
  bool started =
      listed && SetHandleInformation(log, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) &&
      UpdateProcThreadAttribute(setup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &log,
                                sizeof log, NULL, NULL) &&
      CreateProcessW(path, line, NULL, NULL, TRUE, EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW,
                     NULL, NULL, &setup.StartupInfo, child);
  DWORD error = GetLastError();
  if (listed) DeleteProcThreadAttributeList(setup.lpAttributeList);
  wf_free(setup.lpAttributeList);
  SetLastError(error);
  return started;
}

wf_status wf_program_run(const char *const *command, const char *log, bool *succeeded) {
  HANDLE output = wf_open_handle(log, GENERIC_WRITE, CREATE_ALWAYS, 0);
  if (!output) return wf_fail(WF_UNAVAILABLE, "cannot write %s: %s", log, strerror(errno));
  wf_text line = {0};
  for (int i = 0; command[i]; i++) append_quoted(&line, command[i]);
  wchar_t *path = wf_wide_path(command[0]), *words = line.failed ? NULL : wf_wide(line.chars);
  PROCESS_INFORMATION child;
  bool started = path && words && start(path, words, output, &child);
  wf_status status =
      started ? WF_OK
              : wf_fail(WF_UNAVAILABLE, "cannot start %s: %s", command[0], wf_system_error());
  wf_free(path);
  wf_free(words);
  wf_text_free(&line);
  CloseHandle(output);
  if (!started) return status;
  DWORD outcome = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &outcome);
  CloseHandle(child.hThread);
  CloseHandle(child.hProcess);
  *succeeded = outcome == 0;
  return WF_OK;
}
