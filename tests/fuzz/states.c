// Fuzzes the reader of saved states. The checksums are put right, or no input would get past them.
#include "null_device.h"

#include "base/hash.h"

static void use(const wf_state *state, size_t size) {
  wf_result_info info = {0};
  REQUIRE(wf_state_query(state, NULL, &info) == WF_OK && wf_state_saved_size(state) == size);
  void *copy = malloc(size);
  REQUIRE(wf_state_save(state, copy, size) == WF_OK);
  wf_state pair[] = {*state, *state};
  REQUIRE(wf_state_load(copy, size, &pair[1]) == WF_OK);
  wf_merge(null_device(), pair, 2, NULL, pair, NULL);
  wf_tensor output = {copy, (uint64_t)1 << 52, info.dtype, info.rank, info.shape, NULL};
  wf_finish(null_device(), pair, NULL, &output, NULL);
  free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  wf_state state;
  wf_state_load(data, size, &state);
  if (size < WF_STATE_HEADER_BYTES + 4) return 0;
  uint8_t *bytes = memcpy(malloc(size), data, size);
  const size_t ends[] = {WF_STATE_HEADER_BYTES - 4, size - 4};
  for (int i = 0; i < 2; i++) memcpy(bytes + ends[i], &(uint32_t){wf_crc32(bytes, ends[i])}, 4);
  if (wf_state_load(bytes, size, &state) == WF_OK) use(&state, size);
  free(bytes);
  return 0;
}
