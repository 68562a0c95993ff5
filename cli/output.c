#include "output.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "number.h"
#include "support.h"

#define SENT_CHUNK_BYTES (1 << 20)

// Temporary files, to be removed however the command ends.
static char *volatile unfinished[MAX_FILES];
static volatile sig_atomic_t unfinished_count;

static void remove_unfinished(void) {
  for (int i = 0; i < unfinished_count; i++) wf_file_remove(unfinished[i]);
  unfinished_count = 0;
}

static void guard_unfinished(char *path) {
  unfinished[unfinished_count] = path;
  if (unfinished_count++ > 0) return;
  atexit(remove_unfinished);
  on_fatal_signal(remove_unfinished);
}

_Noreturn static void die_writing(const output *o) {
  die("cannot write %s: %s", strcmp(o->path, "-") == 0 ? "standard output" : o->path,
      strerror(errno));
}

// Without links and dots. Empty where its folder does not exist.
static void resolve(const char *path, char resolved[static WF_PATH_BYTES]) {
  if (resolve_path(path, resolved)) return;
  const char *name = wf_file_name(path);
  char folder[WF_PATH_BYTES];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  if (resolve_path(folder, resolved))
    append(resolved, WF_PATH_BYTES, "/%s", name);
  else
    resolved[0] = 0;
}

bool is_same_path(const char *a, const char *b) {
  char first[WF_PATH_BYTES], second[WF_PATH_BYTES];
  resolve(a, first);
  resolve(b, second);
  return first[0] && are_equal_paths(first, second) && strcmp(first, "/dev/null") != 0;
}

// Beside the file that it replaces, behind any link, and with that file's permissions.
static void open_temporary(output *o, bool replaces) {
  char resolved[WF_PATH_BYTES];
  if (replaces && !resolve_path(o->path, resolved)) die_writing(o);
  o->final_path = copy_text(replaces ? resolved : o->path);
  size_t size = strlen(o->final_path) + 32;
  o->temporary_path = allocate_zeros(size, 1);
  snprintf(o->temporary_path, size, "%.*s.warpfold-XXXXXX",
           (int)(wf_file_name(o->final_path) - o->final_path), o->final_path);
  int file = create_draft(o->temporary_path, replaces ? o->final_path : NULL);
  if (file < 0) die_writing(o);
  guard_unfinished(o->temporary_path);
  char header[NPY_WRITTEN_HEADER_BYTES];
  int64_t length = (int64_t)npy_write_header(&o->header, header);
  o->elements = file_storage(o->path, file, length, (int64_t)o->header.data_bytes);
  write_storage(&o->elements, -length, header, length);
}

static void warn_of_extension(const char *path) {
  const char *name = wf_file_name(path);
  const char *extension = strrchr(name, '.');
  if (extension && extension != name && strcasecmp(extension, ".npy") != 0)
    warn_user("%s is written as a .npy file, whatever its name says; without -o, the result is "
              "printed as text",
              path);
}

void open_output(output *o) {
  file_kind kind = o->path ? kind_of_file(o->path) : NO_FILE;
  if (!o->path) {
    if (!is_known_dtype(o->header.dtype))
      die("%s cannot be printed; use -o, or another --dtype", wf_dtype_name(o->header.dtype));
    o->elements = scratch_storage("the result", (int64_t)o->header.data_bytes);
  } else if (strcmp(o->path, "-") == 0) {
    o->stream = stdout;
  } else if (kind == OTHER_FILE) {
    if (!(o->stream = open_stream(o->path))) die_writing(o);
  } else {
    open_temporary(o, kind == REGULAR_FILE);
    warn_of_extension(o->path);
  }
}

// The header waits for the first elements, so that a refused call sends nothing down a pipe.
static void send_bytes(output *o, const void *bytes, int64_t size) {
  char header[NPY_WRITTEN_HEADER_BYTES];
  size_t length = o->sent_bytes ? 0 : npy_write_header(&o->header, header);
  if (fwrite(header, 1, length, o->stream) != length ||
      fwrite(bytes, 1, (size_t)size, o->stream) != (size_t)size)
    die_writing(o);
  o->sent_bytes += size;
}

void write_output(output *o, const box *part, const void *elements) {
  int64_t size = (int64_t)wf_dtype_size(o->header.dtype), run = run_length(&o->layout, part);
  for (int64_t i = 0, volume = box_volume(&o->layout, part); i < volume; i += run) {
    const char *bytes = (const char *)elements + i * size;
    int64_t at = offset_in_whole(&o->layout, part, i) * size;
    if (!o->elements.name && at != o->sent_bytes)
      o->elements = scratch_storage("the result", (int64_t)o->header.data_bytes);
    if (o->elements.name)
      write_storage(&o->elements, at, bytes, run * size);
    else
      send_bytes(o, bytes, run * size);
  }
}

static void finish_stream(output *o) {
  int64_t total = (int64_t)o->header.data_bytes;
  if (total == 0) send_bytes(o, "", 0);
  while (o->sent_bytes < total) {
    int64_t size = lesser(total - o->sent_bytes, SENT_CHUNK_BYTES);
    send_bytes(o, read_storage(&o->elements, o->sent_bytes, size), size);
  }
  if (fflush(o->stream) != 0 || (o->stream != stdout && fclose(o->stream) != 0)) die_writing(o);
}

void commit_outputs(output *outputs, int count) {
  for (output *o = outputs; o < outputs + count; o++) {
    if (o->stream) finish_stream(o);
    if (o->temporary_path && !flush_to_disk(o->elements.file)) die_writing(o);
  }
  for (output *o = outputs; o < outputs + count; o++)
    if (o->temporary_path && !replace_file(o->temporary_path, o->final_path)) die_writing(o);
  unfinished_count = 0;
}

void release_output(output *o) {
  release_storage(&o->elements);
  free(o->temporary_path);
  free(o->final_path);
}
