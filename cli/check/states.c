// Computes a case from shards: uneven chunks, cut along any of the reduced axes.
#include <stdlib.h>
#include <string.h>

#include "check/trial.h"
#include "random.h"

#define MAX_SHARDS 8

typedef struct shard {
  int64_t start[WF_MAX_RANK], shape[WF_MAX_RANK];
  operand offsets;
} shard;

// A tensor's part of a shard. Axes that it broadcasts along stay whole.
typedef struct piece {
  view view;
  wf_tensor tensor;
} piece;

static const wf_tensor *cut_piece(const trial *t, const operand *o, const shard *s, piece *p) {
  if (!o->buffer) return NULL;
  const view *whole = &t->c->input;
  p->view = o->view;
  p->tensor = view_tensor(&p->view, o->tensor.dtype, o->tensor.data, o->tensor.byte_offset);
  int64_t offset = 0;
  for (int axis = 0, missing = whole->rank - p->view.rank; axis < p->view.rank; axis++) {
    if (p->view.shape[axis] != whole->shape[axis + missing]) continue;
    p->view.shape[axis] = s->shape[axis + missing];
    if (p->view.shape[axis]) offset += s->start[axis + missing] * p->view.strides[axis];
  }
  p->tensor.byte_offset += (uint64_t)(offset * dtypes[o->tensor.dtype].bytes);
  return &p->tensor;
}

// Splits a random shard in two, up to seven times. One split in five leaves an empty shard.
static int choose_shards(trial *t, shard *shards) {
  const view *v = &t->c->input;
  memset(shards, 0, sizeof *shards);
  memcpy(shards->shape, v->shape, sizeof v->shape);
  int axes[WF_MAX_RANK], axis_count = 0, count = 1;
  for (int axis = 0; axis < v->rank; axis++)
    if (has_axis(t->c->axes, axis)) axes[axis_count++] = axis;
  for (int64_t wanted = 1 + random_below(&t->random, MAX_SHARDS); axis_count && count < wanted;) {
    shard *left = &shards[random_below(&t->random, count)], *right = &shards[count++];
    int axis = axes[random_below(&t->random, axis_count)];
    int64_t cut = random_below(&t->random, 5) ? random_below(&t->random, left->shape[axis] + 1) : 0;
    *right = *left;
    left->shape[axis] = cut;
    right->start[axis] += cut;
    right->shape[axis] -= cut;
  }
  return count;
}

typedef struct shard_call {
  piece input, where, second, q, keys, output;
  wf_options options;
} shard_call;

static void cut_call(const trial *t, int index, const shard *s, shard_call *call) {
  call->options = t->options[index];
  cut_piece(t, &t->input, s, &call->input);
  if (call->options.where) call->options.where = cut_piece(t, &t->where, s, &call->where);
  const wf_tensor *second = cut_piece(t, &t->second, s, &call->second);
  if (call->options.bias) call->options.bias = second;
  if (call->options.weights) call->options.weights = second;
  if (call->options.second) call->options.second = second;
  if (call->options.q_logits) call->options.q_logits = cut_piece(t, &t->q, s, &call->q);
  if (call->options.offsets) call->options.offsets = &s->offsets.tensor;
  if (!call->options.keys) return;
  int axis = __builtin_ctzll(t->c->axes);
  const wf_tensor *keys = &t->keys.tensor;
  call->keys.view = t->keys.view;
  call->keys.view.shape[0] = s->shape[axis];
  call->keys.tensor = view_tensor(
      &call->keys.view, keys->dtype, keys->data,
      keys->byte_offset + (uint64_t)(s->shape[axis] ? s->start[axis] * t->keys.view.strides[0] *
                                                          dtypes[keys->dtype].bytes
                                                    : 0));
  call->options.keys = &call->keys.tensor;
}

// Every shard has every segment, with the part of it that the shard holds.
static bool add_shard_offsets(trial *t, shard *s) {
  int axis = __builtin_ctzll(t->c->axes);
  wf_dtype dtype = t->c->offsets_dtype;
  if (!add_operand(t, &s->offsets, "a shard's offsets", dtype, DENSE(t->segments + 1), false))
    return false;
  buffer *b = s->offsets.buffer;
  for (int64_t i = 0; i <= t->segments; i++) {
    int64_t at = t->cuts[i] < s->start[axis] ? 0 : t->cuts[i] - s->start[axis];
    store_bits(b->before + i * dtypes[dtype].bytes, dtypes[dtype].bytes,
               (uint64_t)(at < s->shape[axis] ? at : s->shape[axis]));
  }
  return succeeded(t, wf_device_write(t->device, b->data, 0, b->before, b->bytes),
                   "wf_device_write");
}

static bool add_payload(trial *t, size_t bytes, wf_state *state) {
  buffer *b = add_workspace(t, 0, bytes, 0xff);
  if (!b) return false;
  b->role = "a state";
  *state = (wf_state){.payload = b->data, .payload_bytes = bytes};
  memset(state->header, 0xff, sizeof state->header);
  return true;
}

// Takes a state to the host, through its saved bytes and back, as a message between ranks would.
static bool send_state(trial *t, wf_state *state) {
  size_t payload_bytes = state->payload_bytes;
  wf_state on_host = *state, loaded;
  on_host.payload = reallocate(NULL, payload_bytes, 1);
  size_t size = wf_state_saved_size(&on_host);
  void *saved = reallocate(NULL, size, 1), *data = state->payload;
  bool ok = succeeded(t, wf_device_read(t->device, data, 0, on_host.payload, payload_bytes),
                      "wf_device_read") &&
            succeeded(t, wf_state_save(&on_host, saved, size), "wf_state_save") &&
            succeeded(t, wf_state_load(saved, size, &loaded), "wf_state_load") &&
            succeeded(t, wf_device_write(t->device, data, 0, loaded.payload, payload_bytes),
                      "wf_device_write");
  if (ok) memcpy(state->header, loaded.header, sizeof state->header);
  free(on_host.payload);
  free(saved);
  return ok;
}

static bool normalise_shards(trial *t, int index, const shard *shards, int count,
                             const wf_state *merged) {
  for (int i = 0; i < count; i++) {
    shard_call call;
    cut_call(t, index, &shards[i], &call);
    call.options.state = merged;
    wf_shard place = {shards[i].start, t->c->input.shape};
    if (call.options.labels) call.options.shard = &place;
    const wf_tensor *output = cut_piece(t, &t->outputs[index], &shards[i], &call.output);
    wf_status status = wf_reduce(t->device, t->results[index].op, &call.input.tensor, t->c->axes,
                                 output, &call.options, NULL);
    if (!succeeded(t, status, "wf_reduce by a state")) return false;
  }
  return true;
}

static bool compute_result(trial *t, int index, const shard *shards, int count) {
  const check_case *c = t->c;
  bool normalises = keeps_shape(c->requests[index].op);
  wf_op op = state_op_of(c->requests[index].op);
  wf_options forward = t->options[index];
  forward.result_gradient = NULL;
  wf_dtype dtype = c->requests[index].dtype;
  wf_result_info info = {.size = sizeof info};
  if (!succeeded(t, wf_query(t->device, op, &t->input.tensor, c->axes, dtype, &forward, &info),
                 "wf_query"))
    return false;
  if (info.state_bytes == 0) return fail(t, "wf_query gives no state");

  wf_state states[MAX_SHARDS + 1];
  for (int i = 0; i < count; i++) {
    shard_call call;
    cut_call(t, index, &shards[i], &call);
    call.options.initial = (wf_scalar){0};
    call.options.correction = 0;
    call.options.result_gradient = NULL;
    wf_shard place = {shards[i].start, c->input.shape};
    if (!add_payload(t, info.payload_bytes, &states[i]) ||
        !succeeded(t,
                   wf_partial(t->device, op, &call.input.tensor, c->axes, dtype, &call.options,
                              &place, &states[i], NULL),
                   "wf_partial"))
      return false;
  }
  if (!send_state(t, &states[count - 1])) return false;

  wf_state *merged = t->seed >> 12 & 1 ? &states[0] : &states[MAX_SHARDS];
  wf_options options = {.size = sizeof options,
                        .scales = t->options[index].scales,
                        .fold = t->options[index].fold,
                        .params = t->options[index].params};
  if ((merged != states && !add_payload(t, info.payload_bytes, merged)) ||
      !succeeded(t, wf_merge(t->device, states, count, &options, merged, NULL), "wf_merge"))
    return false;
  if (normalises) return normalise_shards(t, index, shards, count, merged);
  options.initial = t->options[index].initial;
  options.correction = t->options[index].correction;
  options.labels = t->options[index].labels;
  options.sinks = t->options[index].sinks;
  return succeeded(t, wf_finish(t->device, merged, &options, t->results[index].output, NULL),
                   "wf_finish");
}

bool run_by_states(trial *t) {
  shard shards[MAX_SHARDS];
  int count = choose_shards(t, shards);
  for (int i = 0; i < count && t->offsets.buffer; i++)
    if (!add_shard_offsets(t, &shards[i])) return false;
  for (int index = 0; index < t->count; index++)
    if (!compute_result(t, index, shards, count)) return false;
  return download(t);
}
