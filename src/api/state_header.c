#include "api/state_header.h"

#include <stdio.h>
#include <string.h>

#include "api/check_tensor.h"
#include "base/error.h"
#include "base/hash.h"
#include "plan/kept.h"
#include "plan/params.h"
#include "plan/scalar.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "States are little-endian, and are read and written in the machine's own order."
#endif

#define MAGIC "WFSTATE"
#define LATEST_FORMAT 2

enum {
  INVALID = 1,
  EXACT = 2,
  LAST = 4,
  BIASED = 8,
  HAS_SCALES = 16,
  SEGMENTED = 32,
  WIDENED = 64,
  HAS_SINK = 128,
  HAS_SINKS = 256,
  HAS_BIAS_SCALE = 512,
  HAS_BIAS_SCALES = 1024,
  FLAGS_OF_FORMAT_1 = 127,
  FLAGS = 2047
};

// The bytes. Nothing is padded.
typedef struct {
  char magic[8];
  uint32_t format, flags;
  uint8_t op, input, second, third, result, accumulator, ord, rank;
  uint8_t output_dtypes[WF_MAX_FOLD_OUTPUTS];
  uint32_t state_bytes, initial_dtype;
  uint64_t initial[2];
  double scale, correction;
  int64_t positions, index_end;
  uint64_t index_grid, fold_hash, dropped;
  uint64_t empty[2];
  uint32_t empty_dtype, unused;
  double softcap, label_smoothing;
  int64_t ignored_label;
  double sink, bias_scale;
  uint8_t reserved[80];
  int64_t shape[WF_MAX_RANK];
  char reason[252];
  uint32_t crc;
} layout;

_Static_assert(sizeof(layout) == WF_STATE_HEADER_BYTES && offsetof(layout, shape) == 256,
               "docs/states.md");

// Format 2 has the same layout. It marks the kinds of state that release 1.0 does not know, which
// that release then refuses, while it still reads all the others.
static uint32_t format_of(const layout *bytes) {
  const uint8_t dtypes[] = {bytes->input, bytes->second, bytes->third, bytes->result};
  bool known = bytes->op <= WF_LOG_SOFTMAX_BACKWARD && !bytes->empty_dtype && bytes->softcap == 0 &&
               bytes->flags <= FLAGS_OF_FORMAT_1 && (bytes->op == WF_FOLD || !bytes->second);
  for (size_t i = 0; i < sizeof dtypes; i++) known &= dtypes[i] <= WF_C128;
  for (int i = 0; i < WF_MAX_FOLD_OUTPUTS; i++) known &= bytes->output_dtypes[i] <= WF_C128;
  return known ? 1 : 2;
}

static void seal(layout *bytes, wf_state *state) {
  memcpy(bytes->magic, MAGIC, sizeof bytes->magic);
  bytes->format = format_of(bytes);
  bytes->crc = wf_crc32(bytes, offsetof(layout, crc));
  memcpy(state->header, bytes, sizeof *bytes);
}

static void pack_scalar(const wf_scalar *scalar, uint64_t words[2]) {
  if (scalar->dtype) memcpy(words, &scalar->as, scalar->dtype == WF_C128 ? 16 : 8);
}

void wf_write_header(const wf_header *h, wf_state *state) {
  const wf_request *r = &h->request;
  layout bytes = {.flags = (r->exact ? EXACT : 0) | (r->last ? LAST : 0) |
                           (r->biased ? BIASED : 0) | (h->has_scales ? HAS_SCALES : 0) |
                           (h->segmented ? SEGMENTED : 0) | (r->widened ? WIDENED : 0) |
                           (h->sink.dtype ? HAS_SINK : 0) | (h->has_sinks ? HAS_SINKS : 0) |
                           (h->bias_scale.dtype ? HAS_BIAS_SCALE : 0) |
                           (h->has_bias_scales ? HAS_BIAS_SCALES : 0),
                  .op = r->op,
                  .input = r->input,
                  .second = r->second,
                  .third = r->third,
                  .result = r->result,
                  .accumulator = h->accumulator,
                  .ord = r->ord,
                  .rank = (uint8_t)h->slices.rank,
                  .state_bytes = (uint32_t)h->state_bytes,
                  .initial_dtype = h->initial.dtype,
                  .empty_dtype = h->empty.dtype,
                  .scale = h->scale,
                  .correction = h->correction,
                  .softcap = h->softcap,
                  .label_smoothing = h->label_smoothing,
                  .ignored_label = h->ignored_label,
                  .sink = h->sink.as.f64,
                  .bias_scale = h->bias_scale.as.f64,
                  .positions = h->positions,
                  .index_end = h->index_end,
                  .index_grid = h->index_grid,
                  .fold_hash = h->fold_hash,
                  .dropped = h->slices.dropped};
  for (int i = 0; i < h->output_count; i++) bytes.output_dtypes[i] = h->output_dtypes[i];
  pack_scalar(&h->initial, bytes.initial);
  pack_scalar(&h->empty, bytes.empty);
  memcpy(bytes.shape, h->slices.at, (size_t)h->slices.rank * sizeof *bytes.shape);
  seal(&bytes, state);
}

void wf_state_invalidate(wf_state *state, const char *reason) {
  if (!state) return;
  layout bytes = {.flags = INVALID};
  snprintf(bytes.reason, sizeof bytes.reason, "%s", reason ? reason : "no reason was given");
  seal(&bytes, state);
}

static void unpack(const layout *bytes, wf_header *h) {
  *h = (wf_header){.request = {.op = bytes->op,
                               .input = bytes->input,
                               .second = bytes->second,
                               .third = bytes->third,
                               .result = bytes->result,
                               .ord = bytes->ord,
                               .exact = bytes->flags & EXACT,
                               .last = bytes->flags & LAST,
                               .biased = bytes->flags & BIASED,
                               .capped = wf_bits_f64(bytes->softcap) != 0,
                               .smoothed = wf_bits_f64(bytes->label_smoothing) != 0,
                               .sunk = bytes->flags & (HAS_SINK | HAS_SINKS),
                               .bias_scaled = bytes->flags & (HAS_BIAS_SCALE | HAS_BIAS_SCALES),
                               .counted = bytes->empty_dtype != 0,
                               .widened = bytes->flags & WIDENED},
                   .fold_hash = bytes->fold_hash,
                   .accumulator = bytes->accumulator,
                   .state_bytes = (int)bytes->state_bytes,
                   .has_scales = bytes->flags & HAS_SCALES,
                   .has_sinks = bytes->flags & HAS_SINKS,
                   .has_bias_scales = bytes->flags & HAS_BIAS_SCALES,
                   .segmented = bytes->flags & SEGMENTED,
                   .scale = bytes->scale,
                   .correction = bytes->correction,
                   .softcap = bytes->softcap,
                   .label_smoothing = bytes->label_smoothing,
                   .ignored_label = bytes->ignored_label,
                   .initial.dtype = bytes->initial_dtype,
                   .empty.dtype = bytes->empty_dtype,
                   .positions = bytes->positions,
                   .index_end = bytes->index_end,
                   .index_grid = bytes->index_grid,
                   .slices = {.rank = bytes->rank, .dropped = bytes->dropped}};
  for (; h->output_count < WF_MAX_FOLD_OUTPUTS && bytes->output_dtypes[h->output_count];
       h->output_count++)
    h->output_dtypes[h->output_count] = bytes->output_dtypes[h->output_count];
  if (bytes->flags & HAS_SINK) h->sink = (wf_scalar){WF_F64, {.f64 = bytes->sink}};
  if (bytes->flags & HAS_BIAS_SCALE)
    h->bias_scale = (wf_scalar){WF_F64, {.f64 = bytes->bias_scale}};
  memcpy(&h->initial.as, bytes->initial, sizeof bytes->initial);
  memcpy(&h->empty.as, bytes->empty, sizeof bytes->empty);
  memcpy(h->slices.at, bytes->shape, sizeof bytes->shape);
}

static bool has_sound_shape(const wf_header *h) {
  const wf_shape *slices = &h->slices;
  if (wf_check_shape("", slices->rank, slices->at) != WF_OK) return false;
  if (slices->dropped != wf_axes_within(slices->dropped, slices->rank)) return false;
  for (int i = 0; i < slices->rank; i++)
    if (slices->dropped & WF_AXIS(i) && slices->at[i] != 1) return false;
  return slices->rank - __builtin_popcountll(slices->dropped) < WF_MAX_RANK && h->positions >= 0 &&
         h->index_end >= 0 && h->state_bytes > 0 &&
         h->state_bytes <= WF_MAX_STATE_BYTES + (h->request.counted ? 8 : 0);
}

static bool has_sound_types(const wf_header *h) {
  const wf_request *r = &h->request;
  if (!wf_is_op(r->op) || !wf_op_reduces(r->op) || !wf_dtype_in(r->input, wf_ops[r->op]->inputs))
    return false;
  wf_dtype further_limit = r->op == WF_FOLD ? (wf_dtype)WF_LAST_DTYPE : WF_NO_DTYPE;
  for (int i = 0; i < h->output_count; i++)
    if (!wf_dtype_name(h->output_dtypes[i])) return false;
  if (r->op != WF_FOLD && (h->output_count != 1 || h->output_dtypes[0] != r->result)) return false;
  return h->output_count > 0 &&
         (wf_is_weighted(r) ? wf_dtype_in(r->second, WF_REALS) : r->second <= further_limit) &&
         r->third <= further_limit && wf_dtype_in(r->result, wf_request_result_dtypes(r));
}

wf_status wf_check_empty(const wf_header *h) {
  uint64_t parts[2];
  for (int i = 0; h->empty.dtype && i < h->output_count; i++)
    WF_TRY(wf_encode_empty(&h->empty, h->output_dtypes[i], parts));
  return WF_OK;
}

wf_options wf_numbers_of(const wf_header *h) {
  wf_options options = {.initial = h->initial,
                        .correction = h->correction,
                        .scale = h->scale,
                        .empty = h->empty,
                        .softcap = h->softcap,
                        .label_smoothing = h->label_smoothing,
                        .sink = h->sink,
                        .bias_scale = h->bias_scale};
  if (h->ignored_label || wf_op_tensor(h->request.op, WF_OPT_LABELS))
    options.ignore_index = (wf_scalar){WF_I64, {.i64 = h->ignored_label}};
  return options;
}

const char *wf_differing_number(const wf_header *h, const wf_options *given) {
  if (given->scale != 0 && given->scale != h->scale) return "scale";
  if (given->softcap != 0 && given->softcap != h->softcap) return "softcap";
  if (given->label_smoothing != 0 && given->label_smoothing != h->label_smoothing)
    return "label_smoothing";
  if (given->bias_scale.dtype &&
      (!h->bias_scale.dtype || wf_as_f64(&given->bias_scale).as.u64 != h->bias_scale.as.u64))
    return "bias_scale";
  if (given->bias_scales && !h->has_bias_scales) return "bias_scales";
  int64_t ignored;
  bool agrees = !given->ignore_index.dtype ||
                (wf_ignored_label(given, &ignored) == WF_OK && ignored == h->ignored_label);
  return agrees ? NULL : "ignore_index";
}

wf_status wf_check_later_sink(const wf_header *h, const wf_options *given) {
  if (!h->has_sinks || given->sinks || given->sink.dtype) return WF_OK;
  return wf_fail(WF_INVALID, "sinks is NULL, but the state was made with them; give them again");
}

// A checksum does not show that warpfold wrote the header, so every field is checked.
static bool is_sound(const wf_header *h) {
  if (!has_sound_types(h) || !has_sound_shape(h)) return false;
  const wf_request *r = &h->request;
  wf_options options = wf_numbers_of(h);
  options.exact = r->exact;
  options.last = r->last;
  options.ord = r->ord;
  wf_option_set given = wf_given_options(&options, sizeof options) |
                        (r->biased || h->has_scales ? WF_OPT(BIAS) : 0) |
                        (r->sunk || r->bias_scaled ? WF_OPT(SINK) : 0);
  if ((h->sink.dtype && h->has_sinks) || (h->bias_scale.dtype && h->has_bias_scales) ||
      (r->bias_scaled && !r->biased))
    return false;
  if (given & ~wf_op_options(r->op) || r->ord > WF_ORD_INFINITY) return false;
  if (r->widened && !wf_gains_from_f64(r)) return false;
  if (wf_check_empty(h) != WF_OK) return false;
  if (r->op == WF_FOLD) return true;
  wf_fold_use use;
  return wf_choose_fold(r, &use) == WF_OK && use.accumulator == h->accumulator &&
         wf_stored_bytes(r, &use) == h->state_bytes &&
         wf_check_params(r, use.accumulator, &options) == WF_OK;
}

wf_status wf_read_header(const char *name, const wf_state *state, wf_header *header) {
  if (!state) return wf_fail(WF_INVALID, "%s is NULL", name);
  layout bytes;
  memcpy(&bytes, state->header, sizeof bytes);
  if (memcmp(bytes.magic, MAGIC, sizeof bytes.magic) != 0)
    return wf_fail(WF_INVALID, "%s is no warpfold state: its header does not start with " MAGIC,
                   name);
  if (bytes.crc != wf_crc32(&bytes, offsetof(layout, crc)))
    return wf_fail(WF_INVALID, "%s is damaged: its header fails its checksum", name);
  if (bytes.format < 1 || bytes.format > LATEST_FORMAT)
    return wf_fail(WF_UNSUPPORTED, "%s has format %u, but warpfold %s reads formats 1 to %d", name,
                   bytes.format, wf_version(), LATEST_FORMAT);
  if (bytes.flags & INVALID)
    return wf_fail(WF_INVALID, "%s is marked invalid: %.*s", name, (int)sizeof bytes.reason,
                   bytes.reason);
  unpack(&bytes, header);
  if (has_sound_types(header)) WF_TRY(wf_check_kept(&header->request));
  if (bytes.flags & ~(uint32_t)FLAGS || bytes.format != format_of(&bytes) || !is_sound(header))
    return wf_fail(WF_INVALID,
                   "%s is damaged: its header describes no state that warpfold %s makes", name,
                   wf_version());
  return WF_OK;
}
