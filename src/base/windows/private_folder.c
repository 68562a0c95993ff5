#include "base/private_folder.h"

#include <errno.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/process.h"
#include "base/windows/win32.h"

#include <aclapi.h>

#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

struct wf_folder {
  HANDLE handle; // is not shared for deleting, so the folder cannot be renamed
  HANDLE search;
  char name[3 * MAX_PATH];
  char path[WF_PATH_BYTES], file[WF_PATH_BYTES + 3 * MAX_PATH];
};

static bool is_this_user_or_above(PSID who) {
  union {
    TOKEN_USER user;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
  } token;
  HANDLE handle;
  DWORD size;
  if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &handle)) return false;
  bool known = GetTokenInformation(handle, TokenUser, &token, sizeof token, &size);
  CloseHandle(handle);
  return (known && EqualSid(who, token.user.User.Sid)) ||
         IsWellKnownSid(who, WinBuiltinAdministratorsSid) ||
         IsWellKnownSid(who, WinLocalSystemSid) || IsWellKnownSid(who, WinCreatorOwnerRightsSid);
}

static bool lets_others_write(const ACE_HEADER *entry) {
  const ACCESS_MASK writing = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | DELETE |
                              WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  if (entry->AceType == ACCESS_DENIED_ACE_TYPE || entry->AceFlags & INHERIT_ONLY_ACE) return false;
  if (entry->AceType != ACCESS_ALLOWED_ACE_TYPE) return true; // a conditional one may
  const ACCESS_ALLOWED_ACE *allowed = (const ACCESS_ALLOWED_ACE *)entry;
  return allowed->Mask & writing && !is_this_user_or_above((PSID)&allowed->SidStart);
}

static bool is_trusted(HANDLE file) {
  PSID owner;
  PACL list;
  PSECURITY_DESCRIPTOR security;
  if (GetSecurityInfo(file, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                      &owner, NULL, &list, NULL, &security) != ERROR_SUCCESS)
    return false;
  bool trusted = owner && list && is_this_user_or_above(owner); // with no list, anyone may write
  for (DWORD i = 0; trusted && i < list->AceCount; i++) {
    void *entry;
    trusted = GetAce(list, i, &entry) && !lets_others_write(entry);
  }
  LocalFree(security);
  return trusted;
}

static bool is_folder(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION found;
  return GetFileInformationByHandle(file, &found) &&
         found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
}

wf_folder_state wf_folder_check(const char *path) {
  HANDLE folder = wf_open_handle(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (!folder) return errno == ENOENT ? WF_FOLDER_MISSING : WF_FOLDER_UNREACHABLE;
  wf_folder_state state = !is_folder(folder)   ? WF_FOLDER_IS_A_FILE
                          : is_trusted(folder) ? WF_FOLDER_USABLE
                                               : WF_FOLDER_SHARED;
  CloseHandle(folder);
  if (state != WF_FOLDER_USABLE) return state;
  folder = wf_open_handle(path, FILE_ADD_FILE, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (folder) CloseHandle(folder);
  return folder ? WF_FOLDER_USABLE : WF_FOLDER_READ_ONLY;
}

bool wf_caches_root(char path[WF_PATH_BYTES]) {
  const char *local = wf_setting("LOCALAPPDATA");
  return local && snprintf(path, WF_PATH_BYTES, "%s", local) < WF_PATH_BYTES;
}

wf_folder *wf_folder_open(const char *path) {
  wf_folder *folder = wf_calloc(1, sizeof *folder);
  wchar_t *wide = folder ? wf_wide_path(path) : NULL;
  if (!wide) {
    wf_free(folder);
    return NULL;
  }
  snprintf(folder->path, sizeof folder->path, "%s", path);
  folder->search = INVALID_HANDLE_VALUE;
  folder->handle = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                               OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
  wf_free(wide);
  if (is_folder(folder->handle) && is_trusted(folder->handle)) return folder;
  wf_folder_close(folder);
  return NULL;
}

void wf_folder_close(wf_folder *folder) {
  if (folder->search != INVALID_HANDLE_VALUE) FindClose(folder->search);
  if (folder->handle != INVALID_HANDLE_VALUE) CloseHandle(folder->handle);
  wf_free(folder);
}

// Valid until the next call.
static const char *path_in(wf_folder *folder, const char *name) {
  snprintf(folder->file, sizeof folder->file, "%.4095s/%.700s", folder->path, name);
  return folder->file;
}

const char *wf_folder_next(wf_folder *folder) {
  WIN32_FIND_DATAW item;
  if (folder->search == INVALID_HANDLE_VALUE) {
    wchar_t *pattern = wf_wide_path(path_in(folder, "*"));
    if (pattern) folder->search = FindFirstFileW(pattern, &item);
    wf_free(pattern);
    if (folder->search == INVALID_HANDLE_VALUE) return NULL;
  } else if (!FindNextFileW(folder->search, &item)) {
    return NULL;
  }
  wf_narrow(item.cFileName, folder->name, sizeof folder->name);
  return folder->name;
}

bool wf_folder_stat(wf_folder *folder, const char *name, wf_file_status *status) {
  WIN32_FILE_ATTRIBUTE_DATA found;
  wchar_t *wide = wf_wide_path(path_in(folder, name));
  bool known = wide && GetFileAttributesExW(wide, GetFileExInfoStandard, &found);
  wf_free(wide);
  if (known)
    *status = (wf_file_status){wf_ticks_of(found.ftLastWriteTime),
                               (uint64_t)found.nFileSizeHigh << 32 | found.nFileSizeLow};
  return known;
}

static void mark_used(const char *path) {
  HANDLE file = wf_open_handle(path, FILE_WRITE_ATTRIBUTES, OPEN_EXISTING, 0);
  if (!file) return;
  FILETIME now;
  GetSystemTimeAsFileTime(&now);
  SetFileTime(file, NULL, NULL, &now);
  CloseHandle(file);
}

bool wf_folder_read(wf_folder *folder, const char *name, uint64_t most, wf_text *contents) {
  const char *path = path_in(folder, name);
  HANDLE file = wf_open_handle(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT);
  if (!file) return false;
  LARGE_INTEGER size;
  bool whole = is_trusted(file) && GetFileSizeEx(file, &size) && (uint64_t)size.QuadPart <= most &&
               wf_read_handle(file, contents);
  CloseHandle(file);
  if (whole) mark_used(path);
  return whole;
}

void wf_folder_publish(wf_folder *folder, const char *draft, const char *name,
                       const wf_text *contents) {
  wf_text from = {0};
  wf_text_print(&from, "%s", path_in(folder, draft));
  if (!from.failed && wf_file_create(from.chars, contents->chars, contents->length) &&
      !wf_file_replace(from.chars, path_in(folder, name)))
    wf_file_remove(from.chars);
  wf_text_free(&from);
}

bool wf_folder_delete(wf_folder *folder, const char *name) {
  wf_file_remove(path_in(folder, name));
  return !wf_folder_stat(folder, name, &(wf_file_status){0});
}
