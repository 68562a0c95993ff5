// What the command uses of zlib and Jansson. Like the GPU drivers they are opened at run time, so
// the command and a wheel build with a compiler alone. A test holds these to the real headers.
#ifndef CLI_FORMATS_LIBRARIES_H
#define CLI_FORMATS_LIBRARIES_H

#include "base/library.h"

#ifndef ZLIB_H
typedef struct z_stream_s {
  const unsigned char *next_in;
  unsigned avail_in;
  unsigned long total_in;
  unsigned char *next_out;
  unsigned avail_out;
  unsigned long total_out;
  const char *msg;
  void *state, *zalloc, *zfree, *opaque;
  int data_type;
  unsigned long adler, reserved;
} z_stream;

enum { Z_OK = 0, Z_STREAM_END = 1, Z_NO_FLUSH = 0, MAX_WBITS = 15 };
#endif

#ifndef JANSSON_H
typedef struct json_t json_t;
typedef long long json_int_t;

typedef struct json_error_t {
  int line, column, position;
  char source[80], text[160];
} json_error_t;

enum { JSON_REJECT_DUPLICATES = 1 };
#endif

// clang-format off
#define ZLIB_FUNCTIONS(X)                                                       \
  X(int, inflateInit2_, (z_stream *, int, const char *, int))                   \
  X(int, inflate, (z_stream *, int))                                            \
  X(int, inflateEnd, (z_stream *))                                              \
  X(unsigned long, crc32, (unsigned long, const unsigned char *, unsigned))

#define JANSSON_FUNCTIONS(X)                                                    \
  X(json_t *, json_loadb, (const char *, size_t, size_t, json_error_t *))       \
  X(int, json_unpack, (json_t *, const char *, ...))                            \
  X(void *, json_object_iter, (json_t *))                                       \
  X(void *, json_object_iter_next, (json_t *, void *))                          \
  X(const char *, json_object_iter_key, (void *))                               \
  X(json_t *, json_object_iter_value, (void *))                                 \
  X(json_t *, json_array_get, (const json_t *, size_t))                         \
  X(void, json_delete, (json_t *))
// clang-format on

typedef struct zlib_functions {
  ZLIB_FUNCTIONS(WF_FUNCTION_POINTER)
} zlib_functions;

typedef struct jansson_functions {
  JANSSON_FUNCTIONS(WF_FUNCTION_POINTER)
} jansson_functions;

// These die where the library is not installed.
const zlib_functions *zlib(void);
const jansson_functions *jansson(void);

#endif
