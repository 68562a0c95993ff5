#include "npy.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "text.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_BYTES 6
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

// NumPy has no bf16. ml_dtypes saves it as "<V2", where NumPy's own raw bytes are "|V2".
static const char *const type_codes[] = {
    [WF_BOOL] = "b1", [WF_I8] = "i1",  [WF_I16] = "i2", [WF_I32] = "i4", [WF_I64] = "i8",
    [WF_U8] = "u1",   [WF_U16] = "u2", [WF_U32] = "u4", [WF_U64] = "u8", [WF_F16] = "f2",
    [WF_BF16] = "V2", [WF_F32] = "f4", [WF_F64] = "f8", [WF_C64] = "c8", [WF_C128] = "c16"};

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
typedef struct reader {
  const unsigned char *at, *end;
  char *why;
  size_t why_size;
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
  case 'V': return "raw bytes";
  default: return "an unsupported type";
  }
}

static bool read_descr(reader *r, npy_header *header) {
  char descr[32] = "";
  if (take(r, "[")) return refuse(r, "it holds a structured array; save the field you want alone");
  if (!take_string(r, descr) || !descr[0]) return damaged(r, "a type after 'descr'");
  const char *code = descr + (strchr("<>|=", descr[0]) != NULL);
  for (wf_dtype dtype = WF_BOOL; dtype <= WF_C128; dtype++) {
    if (strcmp(code, type_codes[dtype]) != 0 || (dtype == WF_BF16 && descr[0] == '|')) continue;
    header->dtype = dtype;
    header->is_swapped = wf_dtype_size(dtype) > 1 && descr[0] == '<' + '>' - NATIVE_ORDER;
    return true;
  }
  return refuse(r, "it holds %s, '%s'; bool, integers, f16 to f64, c64 and c128 can be read",
                foreign_kind(code[0]), descr);
}

static bool read_order(reader *r, npy_header *header) {
  header->is_fortran = take(r, "True");
  return header->is_fortran || take(r, "False") || damaged(r, "True or False");
}

static bool read_shape(reader *r, npy_header *header) {
  if (!take(r, "(")) return damaged(r, "a tuple after 'shape'");
  for (header->rank = 0; !take(r, ")"); header->rank++) {
    if (header->rank == WF_MAX_RANK) return refuse(r, "it has more than %d axes", WF_MAX_RANK);
    if (r->at == r->end || !isdigit(*r->at)) return damaged(r, "a length in the shape");
    int64_t length = 0;
    for (; r->at < r->end && isdigit(*r->at); r->at++) {
      length = length * 10 + (*r->at - '0');
      if (length > WF_MAX_ELEMENTS) return refuse(r, "an axis is longer than the limit of 2^44");
    }
    header->shape[header->rank] = length;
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
  skip_spaces(r);
  if (r->at != r->end) return damaged(r, "nothing after '}'");
  return seen == 7 || damaged(r, "'descr', 'fortran_order' and 'shape'");
}

// An empty array is held to the limit too, as its strides and its result may still be too large.
static bool measure_data(const reader *r, npy_header *header) {
  int64_t volume = 1;
  bool is_empty = false;
  for (int axis = 0; axis < header->rank; axis++) {
    is_empty |= header->shape[axis] == 0;
    if (header->shape[axis] > WF_MAX_ELEMENTS / volume)
      return refuse(r, "its shape is past the limit of 2^44 elements");
    if (header->shape[axis]) volume *= header->shape[axis];
  }
  if ((uint64_t)volume > SIZE_MAX / 32) return refuse(r, "it is too large for this machine");
  header->data_bytes = is_empty ? 0 : (size_t)volume * wf_dtype_size(header->dtype);
  return true;
}

static bool starts_like(const unsigned char *bytes, size_t size, const char *magic) {
  return size > 0 && memcmp(bytes, magic, size < strlen(magic) ? size : strlen(magic)) == 0;
}

static bool has_magic(const reader *r, const unsigned char *bytes, size_t size) {
  if (size == 0 || starts_like(bytes, size, MAGIC)) return true;
  if (size >= 2 && starts_like(bytes, size, "PK"))
    return refuse(r, "it is a zip archive, such as .npz; unzip it and name one of its .npy files");
  if (size >= 2 && starts_like(bytes, size, "\x1f\x8b"))
    return refuse(r, "it is compressed with gzip; pipe it in through zcat, and name the input -");
  return refuse(r, "it is not a .npy file: it does not start with \\x93NUMPY");
}

npy_outcome npy_read_header(const unsigned char *bytes, size_t size, npy_header *header, char *why,
                            size_t why_size) {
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
  size_t start = MAGIC_BYTES + (major == 1 ? 4 : 6), length = 0;
  for (size_t i = start; i > MAGIC_BYTES + 2; i--) length = length << 8 | bytes[i - 1];
  if (length > NPY_MAX_HEADER_BYTES) {
    refuse(&r, "its header claims %zu bytes, past the limit of %d", length, NPY_MAX_HEADER_BYTES);
    return NPY_REFUSED;
  }
  header->header_bytes = start + length;
  if (size < header->header_bytes) return NPY_NEEDS_MORE;
  r.at = bytes + start;
  r.end = r.at + length;
  return read_dictionary(&r, header) && measure_data(&r, header) ? NPY_READ : NPY_REFUSED;
}

size_t npy_write_header(const npy_header *header, char bytes[static NPY_WRITTEN_HEADER_BYTES]) {
  enum { START = MAGIC_BYTES + 4, ALIGNMENT = 64, ROOM = NPY_WRITTEN_HEADER_BYTES - START };
  char *text = bytes + START;
  snprintf(text, ROOM, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
           wf_dtype_size(header->dtype) == 1 ? '|' : NATIVE_ORDER, type_codes[header->dtype],
           header->is_fortran ? "True" : "False");
  append_list(text, ROOM, header->shape, header->rank, ", ");
  append(text, ROOM, "%s), }", header->rank == 1 ? "," : "");
  append(text, ROOM, "%*s\n", (int)(ALIGNMENT - 1 - (START + strlen(text)) % ALIGNMENT), "");
  size_t length = strlen(text);
  const unsigned char prefix[START] = {
      0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, (unsigned char)length, (unsigned char)(length >> 8)};
  memcpy(bytes, prefix, START);
  return START + length;
}
