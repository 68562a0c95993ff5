#include "array.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "descriptors.h"
#include "formats/npy.h"
#include "number.h"
#include "progress.h"
#include "support.h"

#define FIRST_BYTES 12 // tell the formats apart, and no .npy header is shorter
#define PIPE_CHUNK_BYTES (1 << 16)

_Noreturn static void die_reading(const array *a, const char *verb) {
  if (errno == EISDIR)
    die("cannot read %s: it is a directory; name a .npy file. Save a Zarr array as one with "
        "numpy.save",
        a->name);
  die("cannot %s %s: %s", verb, a->name, strerror(errno));
}

// Fewer than `size` only at the end of the source.
static size_t read_source(const array *a, unsigned char *bytes, size_t size) {
  size_t done = 0;
  for (ssize_t got = -1; done < size && got != 0; done += got > 0 ? (size_t)got : 0) {
    got = read(a->source, bytes + done, (unsigned)lesser((int64_t)(size - done), INT32_MAX));
    if (got < 0 && errno != EINTR) die_reading(a, "read");
  }
  return done;
}

// `first` holds the `size` bytes that have been read.
static npy_header read_header(const array *a, wf_dtype raw, const unsigned char *first,
                              size_t size) {
  npy_header header;
  unsigned char *bytes = memcpy(reallocate(NULL, size, 1), first, size);
  char why[300];
  size_t got = 1;
  npy_outcome outcome;
  while ((outcome = npy_read_header(bytes, size, raw, &header, why, sizeof why)) ==
             NPY_NEEDS_MORE &&
         got) {
    bytes = reallocate(bytes, header.header_bytes, 1);
    size += got = read_source(a, bytes + size, header.header_bytes - size);
  }
  free(bytes);
  if (outcome != NPY_READ) die("cannot read %s: %s", a->name, why);
  return header;
}

// These two return how many of the `size` bytes there are.
static int64_t refer_to_data(array *a, int64_t size, int64_t file_size) {
  int64_t start = lseek(a->source, 0, SEEK_CUR);
  a->data = file_storage(a->name, dup(a->source), start, size);
  lseek(a->source, size, SEEK_CUR);
  return lesser(size, file_size - start);
}

static int64_t copy_data(array *a, storage *to, int64_t done, int64_t size) {
  unsigned char *chunk = reallocate(NULL, PIPE_CHUNK_BYTES, 1);
  progress_start("reading", size == INT64_MAX ? 0 : size);
  for (int64_t got;
       (got = (int64_t)read_source(a, chunk, (size_t)lesser(size - done, PIPE_CHUNK_BYTES))) > 0;
       done += got) {
    write_storage(to, done, chunk, got);
    progress_add(got);
  }
  progress_stop();
  free(chunk);
  return done;
}

static void adopt_header(const npy_header *header, array *a) {
  a->dtype = header->dtype;
  a->element_bytes = (int)wf_dtype_size(header->dtype);
  a->is_swapped = header->is_swapped;
  a->is_raw = header->is_raw;
  a->layout = header->layout;
}

static void warn_if_guessed(const npy_header *header, const char *name) {
  if (header->is_guessed)
    warn_user("%s is read as %s, but ml_dtypes saves other types of that size alike; name the type "
              "with --raw-dtype",
              name, wf_dtype_name(header->dtype));
}

static void load_npy(array *a, const npy_header *header) {
  adopt_header(header, a);
  int64_t size = (int64_t)header->data_bytes;
  int64_t file_size = mappable_size(a->source);
  if (file_size < 0) a->data = scratch_storage(a->name, size);
  int64_t found =
      file_size >= 0 ? refer_to_data(a, size, file_size) : copy_data(a, &a->data, 0, size);
  if (found < size)
    die("cannot read %s: it is cut off: its shape needs %lld bytes of data, and it has %lld",
        a->name, (long long)size, (long long)found);
  warn_if_guessed(header, a->name);
}

// An archive is not read in order, so one that comes down a pipe is first copied to a file.
static void open_archive(array *a, const unsigned char *first, size_t size) {
  archive *opened = a->archive = allocate_zeros(1, sizeof *opened);
  opened->format = archive_format_of(first, size);
  const int64_t file_size = mappable_size(a->source);
  if (file_size >= 0) {
    const int64_t start = lseek(a->source, 0, SEEK_CUR) - (int64_t)size;
    opened->file = file_storage(a->name, dup(a->source), start, file_size - start);
  } else {
    opened->file = temporary_storage(a->name, 0);
    write_storage(&opened->file, 0, first, (int64_t)size);
    opened->file.size = copy_data(a, &opened->file, (int64_t)size, INT64_MAX);
    opened->file.name = a->name;
  }
  close(a->source);
  a->source = -1;
  if (!list_members(opened)) die("cannot read %s: %s", a->name, opened->why);
}

bool load_member(archive *from, const member *m, wf_dtype raw, array *a) {
  *a = (array){.name = from->file.name, .source = -1, .member_name = m->name};
  npy_header header;
  const member_outcome outcome = read_member(from, m, raw, &header, &a->data);
  if (outcome == MEMBER_DAMAGED) die("cannot read %s: %s", a->name, from->why);
  if (outcome == MEMBER_FOREIGN) return false;
  adopt_header(&header, a);
  warn_if_guessed(&header, short_text(m->name).chars);
  return true;
}

_Noreturn static void die_choosing(const archive *from, const char *name) {
  enum { SHOWN = 8 };
  char names[SHOWN * 170] = "";
  for (int i = 0; i < lesser(from->count, SHOWN); i++)
    append(names, sizeof names, "%s%s", i ? ", " : ": ", short_text(from->members[i].name).chars);
  if (from->count > SHOWN)
    append(names, sizeof names, " and so on, which `warpfold count FILE` lists");
  if (name)
    die("%s has no array '%s'. It has %lld%s", from->file.name, short_text(name).chars,
        (long long)from->count, names);
  die("name an array of %s, with --array NAME or as FILE:NAME. It has %lld%s", from->file.name,
      (long long)from->count, names);
}

void choose_member(const char *name, wf_dtype raw, array *a) {
  archive *from = a->archive;
  int64_t at = 0;
  while (name && at < from->count && strcmp(from->members[at].name, name) != 0) at++;
  if (at == from->count || (!name && from->count > 1)) die_choosing(from, name);
  if (!load_member(from, &from->members[at], raw, a))
    die("cannot read '%s' of %s: %s", short_text(from->members[at].name).chars, from->file.name,
        from->why);
  a->archive = from;
}

// Where FILE:NAME has its colon. NULL if the path is itself a file's, or names none.
static const char *colon_before_name(const char *path) {
  if (kind_of_file(path) != NO_FILE) return NULL;
  for (const char *colon = path; (colon = strchr(colon, ':')); colon++) {
    char file[WF_PATH_BYTES];
    snprintf(file, sizeof file, "%.*s", (int)(colon - path), path);
    if (kind_of_file(file) == REGULAR_FILE) return colon;
  }
  return NULL;
}

void open_array(const char *path, wf_dtype raw, array *a) {
  const bool is_standard = strcmp(path, "-") == 0;
  const char *colon = colon_before_name(path);
  char *file = copy_text(path);
  if (colon) file[colon - path] = 0;
  *a = (array){.name = is_standard ? "standard input" : path,
               .source = is_standard ? dup(STDIN_FILENO) : open_to_read(file)};
  free(file);
  if (a->source < 0) die_reading(a, "open");
  unsigned char first[FIRST_BYTES];
  const size_t size = read_source(a, first, sizeof first);
  if (archive_format_of(first, size) != NOT_AN_ARCHIVE) {
    open_archive(a, first, size);
    if (colon) choose_member(colon + 1, raw, a);
    return;
  }
  if (colon) die("cannot read %s: only an .npz or safetensors file has named arrays", path);
  const npy_header header = read_header(a, raw, first, size);
  load_npy(a, &header);
}

void load_array(const char *path, wf_dtype raw, array *a) {
  open_array(path, raw, a);
  if (!has_data(a)) choose_member(NULL, raw, a);
}

void require_end(const array *a) {
  if (a->source < 0) return;
  unsigned char next[sizeof NPY_MAGIC - 1];
  size_t size = read_source(a, next, sizeof next);
  if (size == sizeof next && memcmp(next, NPY_MAGIC, size) == 0)
    die("%s holds more than one array, one after the other; save each in a file of its own, or "
        "join them with numpy.concatenate",
        a->name);
  if (size > 0) warn_user("%s goes on past the end of its array, and the rest is ignored", a->name);
}

static int64_t parse_length(char *text, int64_t step, int64_t *steps) {
  char *dots = strstr(text, "..");
  if (dots) *dots = 0;
  int64_t first = parse_integer("a length", text, 0, WF_MAX_ELEMENTS);
  if (!dots) return first;
  int64_t count = parse_integer("a range's end", dots + 2, first, WF_MAX_ELEMENTS) - first + 1;
  if (*steps && *steps != count) die_of_usage("ranges step together, and must be equally long");
  *steps = count;
  return first + step;
}

int64_t describe_array(const char *text, wf_dtype raw, int64_t step, array *a) {
  char *copy = copy_text(text), *rest = copy, *type = next_field(&rest, ':'),
       *lengths = next_field(&rest, ':');
  npy_header header = {.dtype = wf_dtype_from_name(type), .layout.is_fortran = rest != NULL};
  if (!lengths || (!header.dtype && (kind_of_file(text) != NO_FILE || colon_before_name(text)))) {
    free(copy);
    load_array(text, raw, a);
    return 0;
  }
  if (!header.dtype || (rest && (toupper((unsigned char)rest[0]) != 'F' || rest[1])))
    die_of_usage("'%s' is neither a file nor a type and shape, such as bf16:8,50257", text);
  dense_layout *layout = &header.layout;
  int64_t steps = 0, volume = 1;
  for (char *length; (length = next_field(&lengths, ',')) && (*length || lengths); layout->rank++) {
    if (layout->rank == WF_MAX_RANK) die_of_usage("'%s' has more than %d axes", text, WF_MAX_RANK);
    int64_t n = layout->shape[layout->rank] = parse_length(length, step, &steps);
    if (n > WF_MAX_ELEMENTS / volume) die_of_usage("'%s' is past the limit of 2^44 elements", text);
    if (n) volume *= n;
  }
  free(copy);
  *a = (array){.name = text, .source = -1};
  adopt_header(&header, a);
  return steps;
}

void release_array(array *a) {
  if (has_data(a) && a->source >= 0) close(a->source);
  release_storage(&a->data);
  if (a->archive) release_archive(a->archive);
  free(a->archive);
  *a = (array){0};
}

int64_t integer_at(array *a, int64_t index) {
  unsigned char element[8];
  memcpy(element, read_storage(&a->data, index * a->element_bytes, a->element_bytes),
         (size_t)a->element_bytes);
  if (a->is_swapped) swap_bytes(a->dtype, element, 1);
  return (int64_t)load_number(a->dtype, element).bits;
}

void swap_bytes(wf_dtype dtype, unsigned char *elements, int64_t count) {
  wf_dtype_info type = dtype_info(dtype);
  int width = type.kind == WF_KIND_COMPLEX ? type.bytes / 2 : type.bytes;
  for (unsigned char *real = elements; real < elements + count * type.bytes; real += width) {
    for (int low = 0, high = width - 1; low < high; low++, high--) {
      unsigned char moved = real[low];
      real[low] = real[high];
      real[high] = moved;
    }
  }
}
