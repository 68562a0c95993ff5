#include "ops/table/options.h"

#include <string.h>

#define ROW(NAME, field, kind, summary) \
  {#field, summary, WF_OPTION_##kind, offsetof(wf_options, field)},
const wf_option_row wf_option_rows[WF_OPT_COUNT] = {WF_OPTIONS(ROW)};

const wf_options wf_no_options = {.size = sizeof(wf_options)};

const char *const *wf_option_choices(wf_option option) {
  static const char *const methods[] = {"linear", "lower", "higher", "nearest", "midpoint", NULL};
  return option == WF_OPT_METHOD ? methods : NULL;
}

static inline bool is_set(const void *field, wf_option_kind kind) {
  if (kind == WF_OPTION_CHOICE) return *(const int32_t *)field != 0;
  if (kind == WF_OPTION_FLAG) return *(const bool *)field;
  if (kind == WF_OPTION_SCALAR) return ((const wf_scalar *)field)->dtype != WF_NO_DTYPE;
  if (kind == WF_OPTION_REAL) {
    // A comparison with 0 would take a subnormal for 0 in some floating-point modes.
    uint64_t bits;
    memcpy(&bits, field, sizeof bits);
    return bits << 1 != 0;
  }
  const void *pointer;
  memcpy(&pointer, field, sizeof pointer);
  return pointer != NULL;
}

// Spelled out for each field, since every call with options passes through here.
#define BIT_IF_SET(NAME, field, kind, summary)                                                 \
  if (offsetof(wf_options, field) < WF_OPTIONS_SIZE_1_0 || offsetof(wf_options, field) < size) \
    given |= is_set(&options->field, WF_OPTION_##kind) ? WF_OPT(NAME) : 0;

wf_option_set wf_given_options(const wf_options *options, size_t size) {
  wf_option_set given = 0;
  WF_OPTIONS(BIT_IF_SET)
  return given;
}

wf_status wf_read_options(const wf_options *given, size_t zero_size, wf_options *whole) {
  wf_sizes sizes = {WF_OPTIONS_SIZE_1_0, zero_size, sizeof *whole};
  return wf_read_sized("options", given ? given : &wf_no_options, sizes, whole);
}
