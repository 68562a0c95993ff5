// Checksums and fingerprints that are the same on every machine. Neither resists an attacker.
#ifndef WF_BASE_HASH_H
#define WF_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

// The CRC-32 of zlib and PNG.
uint32_t wf_crc32(const void *bytes, size_t size);

// 64-bit FNV-1a, continued from `hash`.
#define WF_FNV_START UINT64_C(0xcbf29ce484222325)
uint64_t wf_fnv1a(uint64_t hash, const void *bytes, size_t size);

#endif
