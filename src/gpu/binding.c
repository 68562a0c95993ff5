#include "gpu/binding.h"

#include <dlfcn.h>
#include <string.h>

const char *wf_bind_functions(void *library, const char *const *names, void *table) {
  for (size_t i = 0; names[i]; i++) {
    void *function = dlsym(library, names[i]);
    if (!function) return names[i];
    memcpy((char *)table + i * sizeof function, &function, sizeof function);
  }
  return NULL;
}
