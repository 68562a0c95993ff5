// Makes a case's segments groups: its positions are shuffled, and keys tell where each belongs. All
// else goes on counting the positions in sorted order, as places.
#include <stdlib.h>

#include "check/trial.h"
#include "random.h"

// Deals the positions out at random. Those of one segment stay in order, as a stable sort has them.
static void choose_order(trial *t, int64_t *segment_at) {
  int64_t *next = reallocate(NULL, (size_t)t->segments + 2, sizeof *next);
  for (int64_t place = 0, segment = -1; place < t->length; place++) {
    while (segment < t->segments && place >= t->cuts[segment + 1]) segment++;
    int64_t other = t->seed >> 50 & 7 ? random_below(&t->random, place + 1) : place;
    segment_at[place] = segment_at[other];
    segment_at[other] = segment;
  }
  next[0] = 0;
  for (int64_t i = 0; i <= t->segments; i++) next[i + 1] = t->cuts[i];
  t->order = reallocate(NULL, (size_t)t->length + 1, sizeof *t->order);
  for (int64_t position = 0; position < t->length; position++)
    t->order[next[segment_at[position] + 1]++] = position;
  free(next);
}

static void follow_order(const trial *t, operand *o) {
  if (!o->buffer) return;
  int64_t *reduced = reallocate(NULL, (size_t)t->length + 1, sizeof *reduced);
  for (int64_t place = 0; place < t->length; place++) reduced[place] = o->reduced[t->order[place]];
  free(o->reduced);
  o->reduced = reduced;
}

static wf_dtype choose_key_type(const trial *t) {
  static const wf_dtype types[] = {WF_I32, WF_I32, WF_I64, WF_I64, WF_U8, WF_I16, WF_U32, WF_U64};
  wf_dtype type = t->c->keying == KEYS_OF_ANY_TYPE ? types[t->seed >> 53 & 7] : WF_I32;
  return dtypes[type].bytes < 4 && t->segments >= 127 ? WF_I32 : type;
}

// A key that is left out is just beyond the groups, or would be in one if its upper bits were lost.
static uint64_t stray_key(trial *t, wf_dtype type) {
  if (chance(&t->random, 2)) return (uint64_t)t->segments;
  return dtypes[type].bytes == 8 && chance(&t->random, 2) ? (uint64_t)1 << 32 : UINT64_MAX;
}

bool add_keys(trial *t) {
  wf_dtype type = choose_key_type(t);
  view v = DENSE(t->length);
  if (t->c->keying == KEYS_OF_ANY_TYPE && (t->seed & 6) == 0)
    v = t->seed & 8 ? reversed(v, WF_ALL_AXES) : misaligned(v, 1);
  if (t->c->keying == KEYS_PREPARED) v = misaligned(v, 1); // these are always sorted
  t->keys.kept = view_offsets(&v, 0);
  t->keys.reduced = view_offsets(&v, WF_ALL_AXES);
  if (!add_operand(t, &t->keys, "the keys", type, v, false)) return false;
  int64_t *segment_at = allocate_zeros((size_t)t->length + 1, sizeof *segment_at);
  choose_order(t, segment_at);
  for (int64_t position = 0; position < t->length; position++) {
    int64_t segment = segment_at[position];
    store_bits(t->keys.buffer->before + byte_at(&t->keys, 0, position), dtypes[type].bytes,
               segment >= 0 && segment < t->segments ? (uint64_t)segment : stray_key(t, type));
  }
  free(segment_at);
  return true;
}

void order_operands(trial *t) {
  operand *inputs[] = {&t->input, &t->where, &t->second, &t->q, &t->weight, &t->bias, &t->residual};
  for (int i = 0; i < COUNT_OF(inputs); i++) follow_order(t, inputs[i]);
  for (int i = 0; i < t->count; i++) {
    if (keeps_shape(t->results[i].op)) follow_order(t, &t->outputs[i]);
    follow_order(t, &t->totals[i]);
  }
}

bool prepare_grouping(trial *t) {
  operand *o = &t->grouping;
  if (!add_operand(t, o, "the grouping", t->c->offsets_dtype,
                   DENSE(2 * t->length + t->segments + 1), true) ||
      !upload(t))
    return false;
  wf_options options = {.size = sizeof options, .groups = t->options[0].groups};
  // What it wrote counts as an input from here on.
  size_t bytes = (size_t)o->view.shape[0] * (size_t)dtypes[o->tensor.dtype].bytes;
  if (!succeeded(t,
                 wf_reduce(t->device, WF_GROUPING, &t->keys.tensor, WF_AXIS(0), &o->tensor,
                           &options, NULL),
                 "grouping") ||
      !succeeded(t,
                 wf_device_read(t->device, o->tensor.data, o->tensor.byte_offset,
                                o->buffer->before + o->tensor.byte_offset, bytes),
                 "wf_device_read"))
    return false;
  for (int i = 0; i < t->count; i++) {
    t->options[i].keys = NULL;
    t->options[i].grouping = &o->tensor;
  }
  return true;
}
