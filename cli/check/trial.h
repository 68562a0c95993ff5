// One run of one case on one device: its tensors, the call's arguments, and what went wrong.
#ifndef CHECK_TRIAL_H
#define CHECK_TRIAL_H

#include "check/case.h"

#define UNWRITTEN 0x5b // fills outputs and guards: a large value in every type
#define MAX_BUFFERS 64

// Device memory, with what was written to it and what was last read back.
typedef struct buffer {
  const char *role;
  void *data;
  size_t bytes;
  unsigned char *before, *after;
  size_t first_free, free_bytes; // the range that the library may use as it likes
} buffer;

// A tensor in a buffer. Position `r` of slice `k` lies at kept[k] + reduced[r] elements from its
// origin, broadcast or not.
typedef struct operand {
  buffer *buffer; // NULL for one that is absent
  view view;
  wf_tensor tensor;
  int64_t *kept, *reduced;
} operand;

struct trial {
  const check_case *c;
  wf_device *device;
  const wf_device_info *info;
  bool device_flushes; // f32 subnormals, in arithmetic
  wf_device *cpu;      // whose bits exact results must have
  const wf_fold *fold;
  uint64_t seed, random;

  buffer buffers[MAX_BUFFERS];
  int buffer_count;
  operand input, where, scales, sinks, bias_scales, second, offsets, outputs[MAX_REQUESTS];
  operand labels, q, gradient;    // of the losses, in layouts that follow from the seed
  operand weight, bias, residual; // of the norms, likewise. The last is also a total's gradient
  operand totals[MAX_REQUESTS];
  operand arguments[7];    // of the selections
  int64_t slices, length;  // the volumes of the kept and of the reduced axes
  int64_t *cuts, segments; // without offsets, one segment from 0 to `length`
  operand keys, grouping;
  int64_t *order; // with keys: the position of each place

  int count;
  wf_options options[MAX_REQUESTS];
  wf_result results[MAX_REQUESTS];
  wf_tensor pairs[MAX_REQUESTS][2]; // a result and its total

  char failure[1400];
};

// Records the first failure, and returns false.
bool fail(trial *t, const char *format, ...) PRINTF_LIKE(2);
bool succeeded(trial *t, wf_status status, const char *call);
// Whether a call was refused as a caller's mistake, with a message.
bool was_refused(trial *t, wf_status status);

// Full of `filler` on the host, and not yet written to the device. NULL after a failure.
buffer *add_buffer(trial *t, const char *role, size_t bytes, int filler);
// Guards lie around an output. An input ends where its buffer does, so that a sanitizer sees any
// read past it, and its gaps hold NaNs or extreme integers.
bool add_operand(trial *t, operand *o, const char *role, wf_dtype dtype, view v, bool is_output);
// Dirty scratch memory with a guard behind it.
buffer *add_workspace(trial *t, size_t offset, size_t bytes, int filler);
bool upload(trial *t);
bool download(trial *t);
// Whether every buffer reads as it was written. Callers first restore the elements of outputs.
bool nothing_else_written(trial *t);
void release_trial(trial *t);

static inline size_t byte_at(const operand *o, int64_t k, int64_t r) {
  return (size_t)((int64_t)o->tensor.byte_offset +
                  (o->kept[k] + o->reduced[r]) * dtypes[o->tensor.dtype].bytes);
}
ALWAYS_INLINE number element_at(const operand *o, int64_t k, int64_t r) {
  return load_number(o->tensor.dtype, o->buffer->before + byte_at(o, k, r));
}

// Builds and fills the tensors and the arguments of the case.
bool prepare_trial(trial *t);
void choose_cuts(trial *t);
void fill_tensors(trial *t);
bool add_keys(trial *t);
// Makes the operands' positions count in sorted order.
void order_operands(trial *t);
bool prepare_grouping(trial *t);
// The index of a segment's place.
static inline int64_t index_at(const trial *t, int64_t segment, int64_t place) {
  return t->order ? t->order[place] : place - t->cuts[segment];
}

// After a download: the outputs against the oracle, and everything else against its first state.
bool verify_outputs(trial *t);
// Of the outputs' elements, whatever their layout.
uint64_t hash_outputs(const trial *t, bool only_exact);
void forget_outputs(trial *t);

bool run_trial(trial *t);
bool run_by_states(trial *t);
// For a report: the plan of the case's call, or nothing where there is none.
void describe_plan(const trial *t, char *text, size_t size);

#endif
