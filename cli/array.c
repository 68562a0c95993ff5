#include "array.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "descriptors.h"
#include "npy.h"
#include "number.h"
#include "progress.h"
#include "support.h"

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

static npy_header read_header(const array *a, wf_dtype raw) {
  npy_header header;
  unsigned char *bytes = NULL;
  char why[300];
  size_t size = 0, got = 1;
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

static int64_t copy_data(array *a, int64_t size) {
  unsigned char *chunk = reallocate(NULL, PIPE_CHUNK_BYTES, 1);
  int64_t done = 0, got;
  progress_start("reading", size);
  a->data = scratch_storage(a->name, size);
  while ((got = (int64_t)read_source(a, chunk, (size_t)lesser(size - done, PIPE_CHUNK_BYTES))) >
         0) {
    write_storage(&a->data, done, chunk, got);
    done += got;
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

void load_array(const char *path, wf_dtype raw, array *a) {
  bool is_standard = strcmp(path, "-") == 0;
  *a = (array){.name = is_standard ? "standard input" : path,
               .source = is_standard ? dup(STDIN_FILENO) : open_to_read(path)};
  if (a->source < 0) die_reading(a, "open");
  npy_header header = read_header(a, raw);
  adopt_header(&header, a);
  int64_t size = (int64_t)header.data_bytes;
  int64_t file_size = mappable_size(a->source);
  int64_t found = file_size >= 0 ? refer_to_data(a, size, file_size) : copy_data(a, size);
  if (found < size)
    die("cannot read %s: it is cut off: its shape needs %lld bytes of data, and it has %lld",
        a->name, (long long)size, (long long)found);
  if (header.is_guessed)
    warn_user("%s is read as %s, but ml_dtypes saves other types of that size alike; name the type "
              "with --raw-dtype",
              a->name, wf_dtype_name(a->dtype));
}

void require_end(const array *a) {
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
  if (!lengths || (!header.dtype && kind_of_file(text) != NO_FILE)) {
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
  *a = (array){.name = text};
  adopt_header(&header, a);
  return steps;
}

void release_array(array *a) {
  if (has_data(a)) close(a->source);
  release_storage(&a->data);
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
