// The parts of XLA's foreign function interface that the binding uses, laid out as its version 0.3
// has them. Later versions only append.
#ifndef WF_PYTHON_XLA_ABI_H
#define WF_PYTHON_XLA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { XLA_MAJOR = 0, XLA_MINOR = 3 };
enum { XLA_METADATA_EXTENSION = 1, XLA_ARRAY_ATTRIBUTE = 1, XLA_EXECUTE_STAGE = 3 };
enum { XLA_INVALID_ARGUMENT = 3, XLA_RESOURCE_EXHAUSTED = 8, XLA_INTERNAL = 13 };

typedef struct xla_error xla_error;

typedef struct xla_extension {
  size_t size;
  int type;
  struct xla_extension *next;
} xla_extension;

// Most structs start with this.
typedef struct xla_header {
  size_t size;
  xla_extension *extensions;
} xla_header;

typedef struct xla_version {
  xla_header header;
  int major, minor;
} xla_version;

typedef struct xla_metadata {
  size_t size;
  xla_version version;
  uint32_t traits;
} xla_metadata;

typedef struct xla_metadata_extension {
  xla_extension base;
  xla_metadata *metadata;
} xla_metadata_extension;

typedef struct xla_buffer {
  xla_header header;
  int dtype;
  void *data;
  int64_t rank;
  int64_t *shape;
} xla_buffer;

typedef struct xla_buffers {
  xla_header header;
  int64_t count;
  int *kinds;
  xla_buffer **at;
} xla_buffers;

typedef struct xla_array {
  int dtype;
  size_t count;
  void *data;
} xla_array;

typedef struct xla_attributes {
  xla_header header;
  int64_t count;
  int *kinds;
  void *names;
  void **at;
} xla_attributes;

typedef struct xla_new_error {
  xla_header header;
  const char *message;
  int code;
} xla_new_error;

typedef struct xla_get_stream {
  xla_header header;
  void *context, *stream;
} xla_get_stream;

typedef struct xla_get_ordinal {
  xla_header header;
  void *context;
  int32_t ordinal;
} xla_get_ordinal;

typedef struct xla_allocate {
  xla_header header;
  void *context;
  size_t bytes, alignment;
  void *data;
} xla_allocate;

typedef struct xla_free {
  xla_header header;
  void *context;
  size_t bytes;
  void *data;
} xla_free;

typedef struct xla_destroy_error {
  xla_header header;
  xla_error *error;
} xla_destroy_error;

typedef struct xla_api {
  xla_header header;
  xla_version version;
  const void *internal;
  xla_error *(*new_error)(xla_new_error *);
  void (*error_message)(void);
  void (*destroy_error)(xla_destroy_error *);
  void (*register_handler)(void);
  xla_error *(*get_stream)(xla_get_stream *);
  void (*of_types_and_states[4])(void);
  xla_error *(*allocate)(xla_allocate *);
  xla_error *(*free)(xla_free *);
  void (*of_threads_futures_and_runs[6])(void);
  xla_error *(*get_ordinal)(xla_get_ordinal *);
} xla_api;

typedef struct xla_frame {
  xla_header header;
  const xla_api *api;
  void *context;
  int stage;
  xla_buffers arguments, results;
  xla_attributes attributes;
} xla_frame;

#endif
