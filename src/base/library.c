#include "base/library.h"

#include <string.h>

const char *wf_library_bind(void *library, const char *const *names, void *table) {
  for (size_t i = 0; names[i]; i++) {
    void *function = wf_library_symbol(library, names[i]);
    if (!function) return names[i];
    memcpy((char *)table + i * sizeof function, &function, sizeof function);
  }
  return NULL;
}
