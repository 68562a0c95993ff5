#include "formats/libraries.h"

#include "support.h"

#if defined(_WIN32)
#define ZLIB_FILE "zlib1.dll"
#define JANSSON_FILE "jansson.dll"
#elif defined(__APPLE__)
#define ZLIB_FILE "libz.1.dylib"
#define JANSSON_FILE "libjansson.4.dylib"
#else
#define ZLIB_FILE "libz.so.1"
#define JANSSON_FILE "libjansson.so.4"
#endif

static void bind_library(const char *need, const char *file, const char *const *names,
                         void *table) {
  void *library = wf_library_open(file);
  if (!library) die("%s, which cannot be opened: %s", need, wf_library_error());
  const char *missing = wf_library_bind(library, names, table);
  if (missing) die("%s, but %s lacks %s", need, file, missing);
}

const zlib_functions *zlib(void) {
  static const char *const names[] = {ZLIB_FUNCTIONS(WF_FUNCTION_NAME) NULL};
  static zlib_functions table;
  if (!table.inflate) bind_library("reading an .npz needs zlib", ZLIB_FILE, names, &table);
  return &table;
}

const jansson_functions *jansson(void) {
  static const char *const names[] = {JANSSON_FUNCTIONS(WF_FUNCTION_NAME) NULL};
  static jansson_functions table;
  if (!table.json_loadb)
    bind_library("reading safetensors needs the JSON library Jansson", JANSSON_FILE, names, &table);
  return &table;
}
