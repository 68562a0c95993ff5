// src/base/windows/, in a folder whose name needs Unicode and is longer than MAX_PATH. This program
// also stands in for the compiler that it starts.
#include <errno.h>
#include <stdatomic.h>

#include "base/disk_cache.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/private_folder.h"
#include "base/process.h"
#include "base/program.h"
#include "base/shared_object.h"
#include "base/thread.h"
#include "base/windows/win32.h"
#include "harness.h"

#include <aclapi.h>
#include <shellapi.h>

#define FOREIGN        \
  "Gr\xc3\xb6\xc3\x9f" \
  "e \xe6\x97\xa5\xe6\x9c\xac \xf0\x9f\x98\x80"

static const char *const awkward[] = {"two words", "a\"quote", "slash\\", "\\\\\"",
                                      "",          FOREIGN,    NULL};
static char top[1024], folder[2048], self[1024];

static const char *below(const char *name) {
  static char path[WF_PATH_BYTES];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

static void set(const char *name, const char *value) {
  wchar_t *wide_name = wf_wide(name), *wide_value = wf_wide(value);
  CHECK(SetEnvironmentVariableW(wide_name, wide_value));
  wf_free(wide_name);
  wf_free(wide_value);
}

// Gets -shared -o OBJECT, the awkward options, and SOURCE.
static int compile(void) {
  int count;
  wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), &count);
  static char words[16][1024];
  CHECK(count == 4 + COUNT(awkward));
  for (int i = 0; i < count; i++) CHECK(wf_narrow(wide[i], words[i], sizeof words[i]));
  for (int i = 0; awkward[i]; i++) CHECK(strcmp(words[4 + i], awkward[i]) == 0);
  wf_text source = {0}, code = {0};
  CHECK(wf_file_read_path(words[count - 1], &source) && wf_file_read_path(ANSWER, &code));
  if (strcmp(source.chars, "good") != 0) return fputs("no good", stderr), 1;
  return !wf_file_create(words[3], code.chars, code.length);
}

static bool remove_file(const char *path, void *count) {
  ++*(int *)count;
  wf_file_remove(path);
  return false;
}

static void test_files(void) {
  wf_text text = {0};
  CHECK(wf_file_create(below(FOREIGN), "a\n\x1a\r\n", 5));
  CHECK(!wf_file_create(below(FOREIGN), "", 0) && errno == EEXIST);
  CHECK(wf_file_size(below(FOREIGN)) == 5 && wf_file_size(below("none")) == -1);
  CHECK(wf_file_read_path(below(FOREIGN), &text) && strcmp(text.chars, "a\n\x1a\r\n") == 0);
  CHECK(!wf_file_create(below("\xff"), "", 0) && errno == EILSEQ);
  CHECK(wf_folder_check(below(FOREIGN)) == WF_FOLDER_IS_A_FILE);
  CHECK(wf_folder_check(below("none")) == WF_FOLDER_MISSING);
  int count = 0;
  wf_file_any_match(below("Gr*"), remove_file, &count);
  CHECK(count == 1 && wf_file_size(below(FOREIGN)) == -1);
  wf_text_free(&text);
}

static bool is_cached(const char *source) {
  wf_text code = {0};
  wf_disk_key key = wf_disk_key_of(source, "setup", NULL);
  bool found = wf_disk_cache_read(&key, &code);
  wf_text_free(&code);
  return found;
}

static void test_cache(void) {
  static char code[400000];
  const char *const sources[] = {"a", "b", "c"};
  set("WARPFOLD_CACHE_MB", "1");
  CHECK(wf_disk_cache_prepare() == NULL);
  for (int i = 0; i < 3; i++) {
    if (i == 2) CHECK(is_cached("a")); // so b is the one used longest ago
    wf_disk_key key = wf_disk_key_of(sources[i], "setup", "compiler");
    wf_disk_cache_write(&key, code, sizeof code);
    wf_sleep(50000);
  }
  CHECK(is_cached("a") && !is_cached("b") && is_cached("c"));
  set("WARPFOLD_CACHE_MB", "");
}

static void test_compiler(void) {
  void *library;
  FAILS(WF_COMPILE_ERROR, "no good", wf_shared_object_load(self, awkward, "bad", &library));
  FAILS(WF_UNAVAILABLE, "not found", wf_shared_object_load("absent", awkward, "good", &library));
  const char *const compilers[] = {self, "absent"}; // which the cache makes up for
  for (int i = 0; i < 2; i++) {
    OK(wf_shared_object_load(compilers[i], awkward, "good", &library));
    int (*answer)(void) = (int (*)(void))wf_library_symbol(library, "answer");
    CHECK(answer && answer() == 42 && strstr(wf_library_holding((void *)answer), FOREIGN));
    wf_library_close(library);
  }
  CHECK(!wf_library_open("absent.dll") && strlen(wf_library_error()) > 0);
}

static void test_shared_cache_is_ignored(void) {
  wchar_t *wide = wf_wide_path(below("cache"));
  union {
    SID sid;
    char room[SECURITY_MAX_SID_SIZE];
  } everyone;
  DWORD size = sizeof everyone, list[64];
  CHECK(CreateWellKnownSid(WinWorldSid, NULL, &everyone, &size) &&
        InitializeAcl((ACL *)list, sizeof list, ACL_REVISION) &&
        AddAccessAllowedAce((ACL *)list, ACL_REVISION, FILE_ALL_ACCESS, &everyone));
  CHECK(is_cached("a"));
  CHECK(SetNamedSecurityInfoW(wide, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                              (ACL *)list, NULL) == ERROR_SUCCESS);
  CHECK(!is_cached("a") && strstr(wf_disk_cache_trouble(), "other users"));
  wf_free(wide);
}

static atomic_int once_count;
static void count_once(void) { once_count++; }

static void count_up(void *total) {
  static wf_mutex lock = WF_MUTEX_INIT;
  static wf_once once = WF_ONCE_INIT;
  wf_call_once(&once, count_once);
  wf_set_last_error(WF_INVALID, "a worker's own");
  for (int i = 0; i < 100000; i++) {
    wf_lock(&lock);
    ++*(int *)total;
    wf_unlock(&lock);
  }
}

static void test_threads(void) {
  wf_thread threads[4];
  int total = 0;
  for (int i = 0; i < 4; i++) CHECK(wf_thread_start(&threads[i], count_up, &total, 1 << 18));
  for (int i = 0; i < 4; i++) wf_thread_join(&threads[i]);
  CHECK(total == 400000 && once_count == 1 && !strstr(wf_last_error(), "worker"));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the folders
static bool remove_tree(const char *path, void *unused) {
  wf_text pattern = {0};
  wf_text_print(&pattern, "%s/*", path);
  wf_file_any_match(pattern.chars, remove_tree, NULL);
  wf_text_free(&pattern);
  wf_file_remove(path);
  wf_folder_remove(path);
  return false;
}

int main(int argc, char **argv) {
  if (argc > 1) return compile();
  snprintf(self, sizeof self, "%s", wf_library_holding(self));
  wf_temporary_root(folder, sizeof folder);
  CHECK(wf_folder_create_unique(folder, top, sizeof top));
  snprintf(folder, sizeof folder, "%s/" FOREIGN, top);
  set("TMP", folder);
  snprintf(folder, sizeof folder, "%s/" FOREIGN "/%0200d/%0100d", top, 0, 0);
  wf_folder_create(folder);
  set("WARPFOLD_CACHE", below("cache"));
  CHECK(strcmp(wf_setting("WARPFOLD_CACHE"), below("cache")) == 0 && !wf_setting("WARPFOLD_NONE"));
  test_files();
  test_cache();
  test_compiler();
  test_shared_cache_is_ignored();
  test_threads();
  // The compiler's console may hold its log a little longer. A handle leaked here would for ever.
  for (int tries = 0; tries < 300 && wf_folder_check(top) != WF_FOLDER_MISSING; tries++) {
    wf_sleep(100000);
    remove_tree(top, NULL);
  }
  CHECK(wf_folder_check(top) == WF_FOLDER_MISSING);
  return 0;
}
