// Compiled against our declarations of zlib and Jansson, and with THEIRS against their own headers.
// Both must print the same numbers, and the functions must have the same types.
#include <stdio.h>

#ifdef THEIRS
#define ZLIB_CONST
#include <jansson.h>
#include <zlib.h>
#endif
#include "formats/libraries.h"

#ifdef THEIRS
// NOLINTBEGIN(bugprone-macro-parentheses): a type
#define SAME_TYPE(result, name, parameters) \
  _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
// NOLINTEND(bugprone-macro-parentheses)
ZLIB_FUNCTIONS(SAME_TYPE)
JANSSON_FUNCTIONS(SAME_TYPE)
#endif

int main(void) {
  const size_t numbers[] = {sizeof(z_stream),
                            offsetof(z_stream, next_in),
                            offsetof(z_stream, avail_in),
                            offsetof(z_stream, next_out),
                            offsetof(z_stream, avail_out),
                            Z_OK,
                            Z_STREAM_END,
                            Z_NO_FLUSH,
                            MAX_WBITS,
                            sizeof(json_int_t),
                            sizeof(json_error_t),
                            offsetof(json_error_t, text),
                            JSON_REJECT_DUPLICATES};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) printf("%zu\n", numbers[i]);
  return 0;
}
