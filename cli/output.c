#include "output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "number.h"
#include "support.h"

#define SENT_CHUNK_BYTES (1 << 20)

// Temporary files, to be removed however the command ends.
static char *volatile unfinished[2 * MAX_OUTPUTS];
static volatile sig_atomic_t unfinished_count;

static void remove_unfinished(void) {
  for (int i = 0; i < unfinished_count; i++) unlink(unfinished[i]);
  unfinished_count = 0;
}

static void end_by_signal(int number) {
  remove_unfinished();
  signal(number, SIG_DFL);
  raise(number);
}

static void guard_unfinished(char *path) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGBUS};
  unfinished[unfinished_count] = path;
  if (unfinished_count++ > 0) return;
  atexit(remove_unfinished);
  for (int i = 0; i < COUNT_OF(fatal); i++)
    if (signal(fatal[i], end_by_signal) == SIG_IGN) signal(fatal[i], SIG_IGN);
  signal(SIGXFSZ, SIG_IGN); // the write fails instead, with a message
}

_Noreturn static void die_writing(const output *o) {
  die("cannot write %s: %s", strcmp(o->path, "-") == 0 ? "standard output" : o->path,
      strerror(errno));
}

// Without links and dots. Empty where its folder does not exist.
static void resolve(const char *path, char resolved[static PATH_MAX]) {
  if (realpath(path, resolved)) return;
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  if (realpath(folder, resolved))
    append(resolved, PATH_MAX, "/%s", name);
  else
    resolved[0] = 0;
}

bool is_same_path(const char *a, const char *b) {
  char first[PATH_MAX], second[PATH_MAX];
  resolve(a, first);
  resolve(b, second);
  return first[0] && strcmp(first, second) == 0 && strcmp(first, "/dev/null") != 0;
}

// Beside the file that it replaces, behind any link, and with that file's permissions.
static void open_temporary(output *o, const struct stat *replaced) {
  if (replaced && access(o->path, W_OK) != 0) die_writing(o);
  o->final_path = replaced ? realpath(o->path, NULL) : copy_text(o->path);
  if (!o->final_path) die_writing(o);
  const char *slash = strrchr(o->final_path, '/');
  size_t size = strlen(o->final_path) + 32;
  o->temporary_path = allocate_zeros(size, 1);
  snprintf(o->temporary_path, size, "%.*s.warpfold-XXXXXX",
           slash ? (int)(slash + 1 - o->final_path) : 0, o->final_path);
  int file = mkstemp(o->temporary_path);
  if (file < 0) die_writing(o);
  guard_unfinished(o->temporary_path);
  mode_t mask = umask(0);
  umask(mask);
  fchmod(file, replaced ? replaced->st_mode & 0777 : 0666 & ~mask);
  char header[NPY_WRITTEN_HEADER_BYTES];
  int64_t length = (int64_t)npy_write_header(&o->header, header);
  o->elements = file_storage(o->path, file, length, (int64_t)o->header.data_bytes);
  write_storage(&o->elements, -length, header, length);
}

static void warn_of_extension(const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  const char *extension = strrchr(name, '.');
  if (extension && extension != name && strcasecmp(extension, ".npy") != 0)
    warn_user("%s is written as a .npy file, whatever its name says; without -o, the result is "
              "printed as text",
              path);
}

void open_output(output *o) {
  struct stat status;
  bool exists = o->path && stat(o->path, &status) == 0;
  if (!o->path) {
    if (!is_known_dtype(o->header.dtype))
      die("%s cannot be printed; use -o, or another --dtype", wf_dtype_name(o->header.dtype));
    o->elements = scratch_storage("the result", (int64_t)o->header.data_bytes);
  } else if (strcmp(o->path, "-") == 0) {
    o->stream = stdout;
  } else if (exists && !S_ISREG(status.st_mode)) {
    if (!(o->stream = fopen(o->path, "wb"))) die_writing(o);
  } else {
    open_temporary(o, exists ? &status : NULL);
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
    if (o->temporary_path && fsync(o->elements.file) != 0) die_writing(o);
  }
  for (output *o = outputs; o < outputs + count; o++)
    if (o->temporary_path && rename(o->temporary_path, o->final_path) != 0) die_writing(o);
  unfinished_count = 0;
}

void release_output(output *o) {
  release_storage(&o->elements);
  free(o->temporary_path);
  free(o->final_path);
}
