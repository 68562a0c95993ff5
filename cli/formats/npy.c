#include "formats/npy.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/foreign.h"
#include "formats/little_endian.h"
#include "text.h"

#define MAGIC_BYTES 6
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

// Types that NumPy lacks, as ml_dtypes saves them. NumPy's own raw bytes start with '|'.
static const struct {
  const char *descr, *name;
  bool is_shared; // with other types
} extensions[] = {{"<V2", "bfloat16", false},
                  {">V2", "bfloat16", false},
                  {"<f1", "float8_e5m2", false},
                  {"<V1", "float8_e4m3fn", true}};

// Such as "f4". False for a type that NumPy lacks, whose name is not its kind and its bits.
static bool numpy_code(wf_dtype dtype, char code[static 16]) {
  static const char *const kinds[] = {[WF_KIND_BOOL] = "bool",
                                      [WF_KIND_SIGNED] = "int",
                                      [WF_KIND_UNSIGNED] = "uint",
                                      [WF_KIND_FLOAT] = "float",
                                      [WF_KIND_COMPLEX] = "complex"};
  wf_dtype_info info = {.size = sizeof info};
  wf_dtype_describe(dtype, &info);
  char name[32];
  snprintf(name, sizeof name, "%s%d", kinds[info.kind], 8 * (int)info.bytes);
  snprintf(code, 16, "%c%d", name[0], (int)info.bytes);
  return info.kind == WF_KIND_BOOL || strcmp(name, info.long_name) == 0;
}

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
typedef struct reader {
  const unsigned char *at, *end;
  char *why;
  size_t why_size;
  char descr[32], comment[32];
} reader;

PRINTF_LIKE(2) static bool refuse(const reader *r, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(r->why, r->why_size, format, arguments);
  va_end(arguments);
  return false;
}

static bool damaged(const reader *r, const char *expected) {
  return refuse(r, "its header is damaged: expected %s", expected);
}

static void skip_spaces(reader *r) {
  while (r->at < r->end && isspace(*r->at)) r->at++;
}

static bool take(reader *r, const char *word) {
  size_t length = strlen(word);
  skip_spaces(r);
  if ((size_t)(r->end - r->at) < length || memcmp(r->at, word, length) != 0) return false;
  r->at += length;
  return true;
}

static bool take_string(reader *r, char text[static 32]) {
  if (!take(r, "'") && !take(r, "\"")) return false;
  unsigned char quote = r->at[-1];
  int length = 0;
  for (; r->at < r->end && *r->at != quote && isprint(*r->at) && length < 31; r->at++)
    text[length++] = (char)*r->at;
  text[length] = 0;
  return r->at < r->end && *r->at++ == quote;
}

static const char *foreign_kind(char code) {
  switch (code) {
  case 'O': return "Python objects (a pickled object array)";
  case 'S':
  case 'U': return "strings";
  case 'M':
  case 'm': return "dates or durations";
  default: return "an unsupported type";
  }
}

static bool read_descr(reader *r, npy_header *header) {
  (void)header;
  if (take(r, "[")) return refuse(r, "it holds a structured array; save the field you want alone");
  return (take_string(r, r->descr) && r->descr[0]) || damaged(r, "a type after 'descr'");
}

static bool choose_extension(const reader *r, npy_header *header) {
  for (int i = 0; i < COUNT_OF(extensions); i++) {
    if (strcmp(r->descr, extensions[i].descr) != 0) continue;
    header->dtype = wf_dtype_from_name(extensions[i].name);
    header->is_guessed = extensions[i].is_shared;
    return true;
  }
  return false;
}

static bool choose_raw_type(const reader *r, size_t bytes, wf_dtype raw, npy_header *header) {
  wf_dtype named = wf_dtype_from_name(r->comment);
  header->is_raw = !named && raw && wf_dtype_size(raw) == bytes;
  header->dtype = header->is_raw ? raw : named;
  if (header->dtype)
    return wf_dtype_size(header->dtype) == bytes || damaged(r, "a type of that size");
  return choose_extension(r, header) ||
         refuse(r, "it holds raw bytes, '%s'; name their type with --raw-dtype", r->descr);
}

static bool choose_type(const reader *r, wf_dtype raw, npy_header *header) {
  const char *code = r->descr + (strchr("<>|=", r->descr[0]) != NULL);
  if (code[0] == 'V') return choose_raw_type(r, strtoul(code + 1, NULL, 10), raw, header);
  for (header->dtype = 1; wf_dtype_name(header->dtype); header->dtype++) {
    char own[16];
    if (numpy_code(header->dtype, own) && strcmp(code, own) == 0) return true;
  }
  return choose_extension(r, header) ||
         refuse(r, "it holds %s, '%s'; bool, integers, floats up to f64, c64 and c128 can be read",
                foreign_kind(code[0]), r->descr);
}

static bool read_order(reader *r, npy_header *header) {
  header->layout.is_fortran = take(r, "True");
  return header->layout.is_fortran || take(r, "False") || damaged(r, "True or False");
}

static bool read_shape(reader *r, npy_header *header) {
  if (!take(r, "(")) return damaged(r, "a tuple after 'shape'");
  for (header->layout.rank = 0; !take(r, ")"); header->layout.rank++) {
    if (header->layout.rank == WF_MAX_RANK)
      return refuse(r, "it has more than %d axes", WF_MAX_RANK);
    if (r->at == r->end || !isdigit(*r->at)) return damaged(r, "a length in the shape");
    int64_t length = 0;
    for (; r->at < r->end && isdigit(*r->at); r->at++) {
      length = length * 10 + (*r->at - '0');
      if (length > WF_MAX_ELEMENTS) return refuse(r, "an axis is longer than the limit of 2^44");
    }
    header->layout.shape[header->layout.rank] = length;
    take(r, "L"); // Python 2
    if (!take(r, ",") && (r->at == r->end || *r->at != ')')) return damaged(r, "',' or ')'");
  }
  return true;
}

static bool read_dictionary(reader *r, npy_header *header) {
  static const struct {
    const char *key;
    bool (*read)(reader *, npy_header *);
  } fields[] = {{"descr", read_descr}, {"fortran_order", read_order}, {"shape", read_shape}};
  unsigned seen = 0;
  if (!take(r, "{")) return damaged(r, "'{'");
  while (!take(r, "}")) {
    char key[32];
    int i = 0;
    if (!take_string(r, key) || !take(r, ":")) return damaged(r, "a key");
    while (i < COUNT_OF(fields) && strcmp(key, fields[i].key) != 0) i++;
    if (i == COUNT_OF(fields)) return refuse(r, "its header has the unknown key '%s'", key);
    if (!fields[i].read(r, header)) return false;
    seen |= 1U << i;
    if (!take(r, ",") && (r->at == r->end || *r->at != '}')) return damaged(r, "',' or '}'");
  }
  if (take(r, "# "))
    for (int i = 0; i < 31 && r->at < r->end && isgraph(*r->at); i++)
      r->comment[i] = (char)*r->at++;
  skip_spaces(r);
  if (r->at != r->end) return damaged(r, "nothing after '}'");
  return seen == 7 || damaged(r, "'descr', 'fortran_order' and 'shape'");
}

// An empty array is held to the limit too, as its strides and its result may still be too large.
static bool measure_data(const reader *r, npy_header *header) {
  int64_t volume = 1;
  bool is_empty = false;
  for (int axis = 0; axis < header->layout.rank; axis++) {
    is_empty |= header->layout.shape[axis] == 0;
    if (header->layout.shape[axis] > WF_MAX_ELEMENTS / volume)
      return refuse(r, "its shape is past the limit of 2^44 elements");
    if (header->layout.shape[axis]) volume *= header->layout.shape[axis];
  }
  if ((uint64_t)volume > SIZE_MAX / 32) return refuse(r, "it is too large for this machine");
  header->data_bytes = is_empty ? 0 : (size_t)volume * wf_dtype_size(header->dtype);
  return true;
}

static bool has_magic(const reader *r, const unsigned char *bytes, size_t size) {
  return size == 0 || memcmp(bytes, NPY_MAGIC, size < MAGIC_BYTES ? size : MAGIC_BYTES) == 0 ||
         refuse(r, "%s", describe_foreign_file(bytes, size));
}

npy_outcome npy_read_header(const unsigned char *bytes, size_t size, wf_dtype raw,
                            npy_header *header, char *why, size_t why_size) {
  reader r = {.why = why, .why_size = why_size};
  *header = (npy_header){.header_bytes = MAGIC_BYTES + 6};
  if (!has_magic(&r, bytes, size)) return NPY_REFUSED;
  refuse(&r, size ? "it is cut off, inside its header" : "it is empty");
  if (size < header->header_bytes) return NPY_NEEDS_MORE;

  int major = bytes[MAGIC_BYTES], minor = bytes[MAGIC_BYTES + 1];
  if (major < 1 || major > 3 || minor != 0) {
    refuse(&r, "it has .npy version %d.%d; versions 1.0 to 3.0 can be read", major, minor);
    return NPY_REFUSED;
  }
  size_t start = MAGIC_BYTES + (major == 1 ? 4 : 6);
  size_t length = (size_t)little_endian(bytes + MAGIC_BYTES + 2, major == 1 ? 2 : 4);
  if (length > NPY_MAX_HEADER_BYTES) {
    refuse(&r, "its header claims %zu bytes, past the limit of %d", length, NPY_MAX_HEADER_BYTES);
    return NPY_REFUSED;
  }
  header->header_bytes = start + length;
  if (size < header->header_bytes) return NPY_NEEDS_MORE;
  r.at = bytes + start;
  r.end = r.at + length;
  if (!read_dictionary(&r, header) || !choose_type(&r, raw, header) || !measure_data(&r, header))
    return NPY_REFUSED;
  header->is_swapped = wf_dtype_size(header->dtype) > 1 && r.descr[0] == '<' + '>' - NATIVE_ORDER;
  return NPY_READ;
}

// A type that NumPy lacks goes as raw bytes, which it can load. Unless they can mean only that
// type, a comment names it, which NumPy passes over.
size_t npy_write_header(const npy_header *header, char bytes[static NPY_WRITTEN_HEADER_BYTES]) {
  enum { START = MAGIC_BYTES + 4, ALIGNMENT = 64, ROOM = NPY_WRITTEN_HEADER_BYTES - START };
  const dense_layout *layout = &header->layout;
  char *text = bytes + START, code[16];
  int size = (int)wf_dtype_size(header->dtype);
  reader written = {0};
  npy_header read_back = {0};
  bool is_numpys = numpy_code(header->dtype, code);
  if (is_numpys)
    snprintf(written.descr, sizeof written.descr, "%c%s", size == 1 ? '|' : NATIVE_ORDER, code);
  else
    snprintf(written.descr, sizeof written.descr, "%cV%d", NATIVE_ORDER, size);
  snprintf(text, ROOM, "{'descr': '%s', 'fortran_order': %s, 'shape': (", written.descr,
           layout->is_fortran ? "True" : "False");
  append_list(text, ROOM, layout->shape, layout->rank, ", ");
  append(text, ROOM, "%s), }", layout->rank == 1 ? "," : "");
  choose_extension(&written, &read_back);
  if (!is_numpys && (read_back.dtype != header->dtype || read_back.is_guessed))
    append(text, ROOM, " # %s", wf_dtype_name(header->dtype));
  append(text, ROOM, "%*s\n", (int)(ALIGNMENT - 1 - (START + strlen(text)) % ALIGNMENT), "");
  size_t length = strlen(text);
  const unsigned char prefix[START] = {
      0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (unsigned char)length, (unsigned char)(length >> 8)};
  memcpy(bytes, prefix, START);
  return START + length;
}
