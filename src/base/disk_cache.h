// Compiled code, kept between processes. A cache that is damaged, full, read-only or not private
// only misses: no call fails because of it.
#ifndef WF_BASE_DISK_CACHE_H
#define WF_BASE_DISK_CACHE_H

#include "base/digest.h"
#include "base/text.h"

typedef struct wf_disk_key {
  wf_digest program;  // of the source, the options and the device
  wf_digest compiler; // empty where none is installed
} wf_disk_key;

// `setup` spells out the options and the device. `compiler` tells its versions apart; NULL stands
// for none at hand, and then a read takes what any version made.
wf_disk_key wf_disk_key_of(const char *source, const char *setup, const char *compiler);

// Fills `code`, which starts empty and stays so on a miss.
bool wf_disk_cache_read(const wf_disk_key *key, wf_text *code);
void wf_disk_cache_write(const wf_disk_key *key, const void *code, size_t size);

bool wf_disk_cache_is_off(void);
// Why compiled code will not be kept, or NULL if it will or the user turned the cache off.
const char *wf_disk_cache_trouble(void);
// The same, after making the folder.
const char *wf_disk_cache_prepare(void);

#endif
