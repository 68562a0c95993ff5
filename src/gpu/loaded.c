#include "gpu/loaded.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct wf_loaded_item {
  struct wf_loaded_item *next;
  void *handle;
  void (*unload)(void *handle);
} wf_loaded_item;

wf_status wf_loaded_add(wf_loaded *list, void *handle, void (*unload)(void *handle)) {
  wf_loaded_item *item = wf_malloc(sizeof *item);
  if (!item) {
    unload(handle);
    return wf_fail(WF_OUT_OF_MEMORY, "out of memory recording a kernel");
  }
  *item = (wf_loaded_item){.handle = handle, .unload = unload};
  item->next = atomic_exchange(&list->first, item);
  return WF_OK;
}

void wf_loaded_clear(wf_loaded *list) {
  for (wf_loaded_item *item = atomic_exchange(&list->first, NULL), *next; item; item = next) {
    next = item->next;
    item->unload(item->handle);
    wf_free(item);
  }
}
