// A call as a string of words: everything that its plan depends on, and no address or run-time
// value. A call whose signature has a plan needs none of the checks that made that plan.
#ifndef WF_API_SIGNATURE_H
#define WF_API_SIGNATURE_H

#include "api/call.h"

typedef struct wf_signature {
  uint64_t *words;
  size_t length;
  uint64_t hash;
} wf_signature;

// These take calls that have not been checked.

// Writes up to `capacity` of `signature->words`, and sets its whole length and its hash. Returns
// false for a call too malformed to have one. `address_bits` is the OR of the tensors' addresses,
// as wf_alignment counts them.
bool wf_sign(const wf_call *call, bool has_addresses, size_t capacity, wf_signature *signature,
             uint64_t *address_bits);

// Fails, naming the first argument that differs, unless the call has this signature.
wf_status wf_match_signature(const wf_call *call, bool has_addresses, const wf_signature *signature,
                             uint64_t *address_bits);

#endif
