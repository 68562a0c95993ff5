#include "api/signature.h"

#include <string.h>

#include "api/state_header.h"
#include "base/error.h"

// Every call passes through here, so the walk is compiled twice, with its state in registers.
#ifdef WF_HOST_COMPACT
#define WALK static inline
#else
#define WALK static inline __attribute__((always_inline))
#endif

#define OPTIONS_ROLE (-1)

typedef struct {
  bool compares; // with `words`, instead of writing them
  uint64_t *words;
  size_t capacity, length;
  uint64_t hash;
  bool failed;
  int result, role; // being walked
  uint64_t address_mask, address_bits;
} walk;

WALK void put(walk *w, uint64_t word) {
  if (w->compares) {
    w->failed |= w->length >= w->capacity || w->words[w->length] != word;
  } else {
    if (w->length < w->capacity) w->words[w->length] = word;
    w->hash = (w->hash << 23 | w->hash >> 41) + word * UINT64_C(0x9e3779b97f4a7c15);
  }
  w->length++;
}

WALK bool put_tensor(walk *w, const wf_tensor *tensor, int role) {
  w->role = role;
  if (!tensor || (uint32_t)tensor->rank > WF_MAX_RANK || (tensor->rank && !tensor->shape))
    return false;
  put(w, (uint64_t)tensor->dtype << 32 | (uint32_t)tensor->rank);
  uint64_t dense = 1;
  for (int i = tensor->rank - 1; i >= 0; i--) {
    uint64_t length = (uint64_t)tensor->shape[i];
    put(w, length);
    put(w, length <= 1 ? 0 : tensor->strides ? (uint64_t)tensor->strides[i] : dense);
    dense *= length;
  }
  if (role != WF_ROLE_OPTION + WF_OPT_OFFSETS)
    w->address_bits |= ((uintptr_t)tensor->data & w->address_mask) + tensor->byte_offset;
  return !w->failed;
}

WALK void put_request(walk *w, const wf_request *r) {
  uint8_t bytes[8] = {r->op,
                      r->input,
                      r->second,
                      r->third,
                      r->result,
                      r->ord,
                      (uint8_t)(r->exact | r->last << 1 | r->biased << 2 | r->widened << 3 |
                                r->counted << 4 | r->capped << 5 | r->smoothed << 6),
                      (uint8_t)wf_softmax_option_bits(r)};
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  put(w, word);
}

WALK bool put_normaliser(walk *w, const wf_state *state) {
  wf_header header;
  if (wf_read_header("state", state, &header) != WF_OK) return false;
  put_request(w, &header.request);
  put(w, header.fold_hash);
  put(w, header.slices.dropped);
  put(w, (uint64_t)header.slices.rank << 1 | header.has_scales);
  for (int i = 0; i < header.slices.rank; i++) put(w, (uint64_t)header.slices.at[i]);
  return !w->failed;
}

WALK void put_number(walk *w, const wf_scalar *number) {
  uint64_t parts[2] = {number->as.u64};
  if (number->dtype == WF_C128) memcpy(parts, number->as.c128, sizeof parts);
  put(w, number->dtype);
  put(w, parts[0]);
  put(w, parts[1]);
}

WALK void put_shard(walk *w, const wf_call *call, const wf_shard *shard) {
  for (int axis = 0; axis < call->input->rank; axis++) {
    put(w, shard->start ? (uint64_t)shard->start[axis] : 0);
    put(w, shard->whole ? (uint64_t)shard->whole[axis] : 0);
  }
  put(w, shard->whole != NULL);
}

// Results that point to the same wf_tensor share a read, so the first to have it is noted too.
WALK bool put_input(walk *w, const wf_call *call, int role) {
  const wf_tensor *tensor = wf_tensor_of(call, w->result, role);
  if (!tensor) return true;
  int first_user = 0;
  while (wf_tensor_of(call, first_user, role) != tensor) first_user++;
  // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it misses the cast
  put(w, (uint64_t)role << 32 | (uint32_t)first_user);
  return put_tensor(w, tensor, role);
}

static bool has_sound_size(const wf_call *call, const wf_options *options) {
  if (options->size == 0 || options->size == sizeof *options) return true;
  wf_options whole;
  return wf_read_options(options, call->zero_size, &whole) == WF_OK;
}

WALK bool put_result(walk *w, const wf_call *call) {
  const wf_result *result = &call->results[w->result];
  const wf_options *options = result->options;
  w->role = OPTIONS_ROLE;
  if (!wf_is_op(result->op) || (options && !has_sound_size(call, options))) return false;
  wf_option_set may_vary =
      wf_ops[result->op]->options &
      (WF_OPT(SCALE) | WF_OPT(CORRECTION) | WF_OPT(PARAMS) | WF_OPT(IGNORE_INDEX) | WF_OPT(EPS) |
       WF_OPT(WEIGHT_OFFSET) | WF_OPT(METHOD) | WF_OPT(TEMPERATURE) | WF_OPT(STEP));
  wf_option_set given =
      options ? wf_given_options(options, wf_options_size(call, options)) & ~may_vary : 0;
  put(w, result->op);
  put(w, given);
  if (given & WF_OPT(K)) put_number(w, &options->k);
  if (given & WF_OPT(GROUPS)) put_number(w, &options->groups);
  if (given & WF_OPT(ORD)) {
    uint64_t bits;
    memcpy(&bits, &options->ord, sizeof bits);
    put(w, bits);
  }
  // A plan keeps its fold alive, so no other fold can come to have this address.
  if (given & WF_OPT(FOLD)) put(w, (uintptr_t)options->fold);
  if (given & WF_OPT(SHARD)) put_shard(w, call, options->shard);
  if (w->failed || (given & WF_OPT(STATE) && !put_normaliser(w, options->state))) return false;
  for (wf_option_set left = given & WF_TENSOR_OPTIONS; left; left &= left - 1)
    if (!put_input(w, call, WF_ROLE_OPTION + __builtin_ctzll(left))) return false;
  if ((given & WF_OPT(STATE) || call->subcall) &&
      !(put_input(w, call, WF_ROLE_STATES) && put_input(w, call, WF_ROLE_OTHER_STATES)))
    return false;
  for (int i = 0; i < wf_output_count(call, result); i++)
    if (!put_tensor(w, result->output ? &result->output[i] : NULL, WF_ROLE_OUTPUT + i))
      return false;
  return true;
}

WALK bool put_call(walk *w, const wf_call *call) {
  if (!call->results || call->count < 1 || call->count > WF_MAX_RESULTS) return false;
  put(w, call->axes);
  put(w, (uint64_t)wf_phase_of(call) << 32 | (uint32_t)call->count);
  if (!put_tensor(w, call->input, WF_ROLE_INPUT)) return false;
  if (call->subcall) {
    const int64_t *strides = call->subcall->index_strides;
    put_request(w, &call->subcall->request);
    put(w, strides ? (uint64_t)call->subcall->index_base : UINT64_MAX);
    for (int i = 0; strides && i < call->input->rank; i++) put(w, (uint64_t)strides[i]);
  }
  for (w->result = 0; w->result < call->count; w->result++)
    if (!put_result(w, call)) return false;
  return true;
}

bool wf_sign(const wf_call *call, bool has_addresses, size_t capacity, wf_signature *signature,
             uint64_t *address_bits) {
  walk w = {.words = signature->words,
            .capacity = capacity,
            .address_mask = has_addresses ? UINT64_MAX : 0};
  if (!put_call(&w, call)) return false;
  signature->length = w.length;
  signature->hash = (w.hash ^ w.hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
  *address_bits = w.address_bits;
  return true;
}

wf_status wf_match_signature(const wf_call *call, bool has_addresses, const wf_signature *signature,
                             uint64_t *address_bits) {
  walk w = {.compares = true,
            .words = signature->words,
            .capacity = signature->length,
            .address_mask = has_addresses ? UINT64_MAX : 0};
  bool matches = put_call(&w, call);
  *address_bits = w.address_bits;
  if (matches) return WF_OK;
  if (!call->results) return wf_fail(WF_INVALID, "results is NULL");
  if (w.role == OPTIONS_ROLE)
    return wf_fail(
        WF_INVALID,
        "the operation or options of result %d are not the plan's; only addresses and the "
        "values of params and of numbers other than ord, k and groups may change",
        w.result);
  return wf_fail(WF_INVALID,
                 "%s does not have the dtype, shape and strides that the plan was made for",
                 wf_role_phrase(call, w.result, w.role).chars);
}
