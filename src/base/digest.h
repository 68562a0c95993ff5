// SHA-256 (FIPS 180-4), which names and checks the entries of the disk cache.
#ifndef WF_BASE_DIGEST_H
#define WF_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

typedef struct wf_hasher {
  uint32_t state[8];
  uint8_t block[64];
  uint64_t length;
} wf_hasher;

typedef struct wf_digest {
  char hex[65];
} wf_digest;

wf_hasher wf_hasher_start(void);
void wf_hasher_add(wf_hasher *hasher, const void *bytes, size_t size);
wf_digest wf_hasher_finish(wf_hasher *hasher);

wf_digest wf_digest_of(const void *bytes, size_t size);

#endif
