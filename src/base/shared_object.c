#include "base/shared_object.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/disk_cache.h"
#include "base/error.h"
#include "base/library.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/program.h"

enum { MAX_OPTIONS = 48, FOLDER_BYTES = 1024, FILE_BYTES = FOLDER_BYTES + 16 };

// One compilation, and its private folder in TMPDIR. Code is never loaded from the cache's own
// path, which could change between the check and the load.
typedef struct {
  wf_program_file compiler;
  char folder[FOLDER_BYTES], source[FILE_BYTES], object[FILE_BYTES], log[FILE_BYTES];
  wf_text code;
} build;

static wf_status make_folder(build *b) {
  char root[FOLDER_BYTES];
  wf_temporary_root(root, sizeof root);
  if (!wf_folder_create_unique(root, b->folder, sizeof b->folder))
    return wf_fail(WF_UNAVAILABLE, "cannot make a folder in %s (%s): set " WF_TEMPORARY_SETTING,
                   root, strerror(errno));
  snprintf(b->source, sizeof b->source, "%s/source.c", b->folder);
  snprintf(b->object, sizeof b->object, "%s/object" WF_LIBRARY_SUFFIX, b->folder);
  snprintf(b->log, sizeof b->log, "%s/log", b->folder);
  return WF_OK;
}

static void remove_folder(const build *b) {
  // Debuggers and sanitizers read the object's file.
  if (!b->object[0] || wf_setting("WARPFOLD_DUMP")) return;
  wf_file_remove(b->source);
  wf_file_remove(b->object);
  wf_file_remove(b->log);
  wf_folder_remove(b->folder);
}

static wf_status write_file(const char *path, const char *bytes, size_t size) {
  if (wf_file_create(path, bytes, size)) return WF_OK;
  return wf_fail(WF_UNAVAILABLE, "cannot write %s (%s): set " WF_TEMPORARY_SETTING, path,
                 strerror(errno));
}

static wf_status report_log(const build *b) {
  wf_text log = {0};
  bool has_log = wf_file_read_path(b->log, &log) && log.length > 0;
  wf_fail(WF_COMPILE_ERROR, "%s failed:\n%s", b->compiler.path,
          has_log ? log.chars : "(no message)");
  wf_text_free(&log);
  return WF_COMPILE_ERROR;
}

static wf_status compile(build *b, const char *const *options, const char *source) {
  WF_TRY(make_folder(b));
  WF_TRY(write_file(b->source, source, strlen(source)));
  const char *command[MAX_OPTIONS + 7] = {b->compiler.path, "-shared", "-o", b->object};
  int count = 4;
#ifndef _WIN32 // where all code can move, and clang refuses this
  command[count++] = "-fPIC";
#endif
  // Libraries follow the source, as linkers want.
  for (int i = 0; options[i]; i++)
    if (strncmp(options[i], "-l", 2) != 0) command[count++] = options[i];
  command[count++] = b->source;
  for (int i = 0; options[i]; i++)
    if (strncmp(options[i], "-l", 2) == 0) command[count++] = options[i];
  bool succeeded = false;
  WF_TRY(wf_program_run(command, b->log, &succeeded));
  if (!succeeded || wf_file_size(b->object) < 0) return report_log(b);
  if (wf_file_read_path(b->object, &b->code)) return WF_OK;
  return wf_fail(WF_OUT_OF_MEMORY, "out of memory reading compiled code");
}

static wf_status load_file(build *b, bool is_written, void **library) {
  if (!is_written) {
    WF_TRY(make_folder(b));
    WF_TRY(write_file(b->object, b->code.chars, b->code.length));
  }
  *library = wf_library_open(b->object);
  if (*library) return WF_OK;
  return wf_fail(WF_COMPILE_ERROR, "compiled code does not load: %s", wf_library_error());
}

static wf_status make_key(const char *const *options, const char *source, const char *version,
                          wf_disk_key *key) {
  wf_text setup = {0};
  wf_print_platform(&setup);
  int count = 0;
  while (options[count]) wf_text_print(&setup, "\n%s", options[count++]);
  bool failed = setup.failed;
  if (!failed) *key = wf_disk_key_of(source, setup.chars, version);
  wf_text_free(&setup);
  if (count >= MAX_OPTIONS) return wf_fail(WF_INVALID, "%d compiler options are too many", count);
  return failed ? wf_fail(WF_OUT_OF_MEMORY, "out of memory listing compiler options") : WF_OK;
}

static wf_status build_and_load(build *b, const char *compiler, const char *const *options,
                                const char *source, void **library) {
  bool has_compiler = wf_program_find(compiler, &b->compiler);
  wf_disk_key key;
  WF_TRY(make_key(options, source, has_compiler ? b->compiler.version : NULL, &key));
  bool is_cached = wf_disk_cache_read(&key, &b->code);
  if (!is_cached) {
    if (!has_compiler)
      return wf_fail(WF_UNAVAILABLE, "the C compiler \"%s\" was not found", compiler);
    WF_TRY(compile(b, options, source));
    wf_disk_cache_write(&key, b->code.chars, b->code.length);
  }
  // Debuggers know a file best. Memory serves where TMPDIR is noexec, read-only or full.
  wf_status status = load_file(b, !is_cached, library);
  if (status != WF_OK) *library = wf_library_open_bytes(b->code.chars, b->code.length);
  return *library ? WF_OK : status;
}

wf_status wf_shared_object_load(const char *compiler, const char *const *options,
                                const char *source, void **library) {
  build *b = wf_calloc(1, sizeof *b);
  if (!b) return wf_fail(WF_OUT_OF_MEMORY, "out of memory starting the C compiler");
  wf_status status = build_and_load(b, compiler, options, source, library);
  remove_folder(b);
  wf_text_free(&b->code);
  wf_free(b);
  return status;
}
