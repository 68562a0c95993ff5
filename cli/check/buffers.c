// A trial's memory, and the record of its failure.
#include "check/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_BYTES 256

bool fail(trial *t, const char *format, ...) {
  if (t->failure[0]) return false;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(t->failure, sizeof t->failure, format, arguments);
  va_end(arguments);
  return false;
}

bool succeeded(trial *t, wf_status status, const char *call) {
  return status == WF_OK || fail(t, "%s: %s: %s", call, wf_status_name(status), wf_last_error());
}

bool was_refused(trial *t, wf_status status) {
  if (status == WF_OK) return fail(t, "the call was accepted, and must be refused");
  if (status != WF_INVALID && status != WF_UNSUPPORTED) return succeeded(t, status, "the call");
  return wf_last_error()[0] || fail(t, "the call was refused without a message");
}

buffer *add_buffer(trial *t, const char *role, size_t bytes, int filler) {
  if (t->buffer_count == MAX_BUFFERS) die("%s has too many buffers", t->c->name);
  buffer *b = &t->buffers[t->buffer_count];
  *b = (buffer){.role = role, .bytes = bytes ? bytes : 1};
  if (!succeeded(t, wf_device_allocate(t->device, b->bytes, &b->data), "wf_device_allocate"))
    return NULL;
  b->before = memset(reallocate(NULL, b->bytes, 1), filler, b->bytes);
  t->buffer_count++;
  return b;
}

bool add_operand(trial *t, operand *o, const char *role, wf_dtype dtype, view v, bool is_output) {
  size_t size = (size_t)dtypes[dtype].bytes, guard = is_output ? GUARD_BYTES : 0;
  size_t start = guard + (size_t)v.misalignment * (size_t)dtypes[dtypes[dtype].part].bytes;
  int filler = is_output ? UNWRITTEN : is_integral(dtype) ? 0x7f : 0xff;
  o->buffer = add_buffer(t, role, start + (size_t)view_span(&v) * size + guard, filler);
  if (!o->buffer) return false;
  o->view = v;
  o->tensor = view_tensor(&o->view, dtype, o->buffer->data, start + (size_t)view_origin(&v) * size);
  if (is_dense(&v) && t->seed & 1) o->tensor.strides = NULL;
  return true;
}

buffer *add_workspace(trial *t, size_t offset, size_t bytes, int filler) {
  buffer *b = add_buffer(t, "the workspace", offset + bytes + GUARD_BYTES, filler);
  if (!b) return NULL;
  b->first_free = offset;
  b->free_bytes = bytes;
  wf_status status = wf_device_write(t->device, b->data, 0, b->before, b->bytes);
  return succeeded(t, status, "wf_device_write") ? b : NULL;
}

bool upload(trial *t) {
  for (buffer *b = t->buffers; b < t->buffers + t->buffer_count; b++)
    if (!succeeded(t, wf_device_write(t->device, b->data, 0, b->before, b->bytes),
                   "wf_device_write"))
      return false;
  return true;
}

bool download(trial *t) {
  if (!succeeded(t, wf_device_wait(t->device, NULL), "wf_device_wait")) return false;
  for (buffer *b = t->buffers; b < t->buffers + t->buffer_count; b++) {
    if (!b->after) b->after = reallocate(NULL, b->bytes, 1);
    if (!succeeded(t, wf_device_read(t->device, b->data, 0, b->after, b->bytes), "wf_device_read"))
      return false;
  }
  return true;
}

bool nothing_else_written(trial *t) {
  for (buffer *b = t->buffers; b < t->buffers + t->buffer_count; b++) {
    memcpy(b->after + b->first_free, b->before + b->first_free, b->free_bytes);
    if (memcmp(b->before, b->after, b->bytes) == 0) continue;
    size_t at = 0;
    while (b->before[at] == b->after[at]) at++;
    return fail(t, "a stray write changed byte %zu of the %zu in the buffer of %s", at, b->bytes,
                b->role);
  }
  return true;
}

static void release_operand(operand *o) {
  free(o->kept);
  free(o->reduced);
}

void release_trial(trial *t) {
  for (buffer *b = t->buffers; b < t->buffers + t->buffer_count; b++) {
    wf_device_free(t->device, b->data);
    free(b->before);
    free(b->after);
  }
  operand *inputs[] = {&t->input,    &t->where, &t->scales,   &t->second, &t->offsets,
                       &t->labels,   &t->q,     &t->gradient, &t->weight, &t->bias,
                       &t->residual, &t->keys,  &t->grouping, &t->sinks,  &t->bias_scales};
  for (int i = 0; i < COUNT_OF(inputs); i++) release_operand(inputs[i]);
  for (int i = 0; i < MAX_REQUESTS; i++) {
    release_operand(&t->outputs[i]);
    release_operand(&t->totals[i]);
  }
  free(t->cuts);
  free(t->order);
}
