// The code that a device has loaded. It stays until the device closes, since a captured graph may
// still use it. Any thread may add to the list.
#ifndef WF_GPU_LOADED_H
#define WF_GPU_LOADED_H

#include <warpfold.h>

typedef struct wf_loaded {
  struct wf_loaded_item *_Atomic first;
} wf_loaded;

// Takes `handle` over: on failure it is unloaded at once.
wf_status wf_loaded_add(wf_loaded *list, void *handle, void (*unload)(void *handle));
void wf_loaded_clear(wf_loaded *list);

#endif
