// Segments of the lengths that are batched as columns, batched as rows, or done alone, in tensors
// that touch pages that may not be accessed.
#define _DEFAULT_SOURCE
#include "guarded.h"

enum { MOST_SEGMENTS = 700, MOST_LENGTH = 300, PROBLEMS = 600 };

typedef struct {
  wf_op op;
  int64_t offsets[MOST_SEGMENTS + 1], segments, length, stride;
  float *x;      // position 0
  uint8_t *mask; // or NULL
  float values[MOST_SEGMENTS * MOST_LENGTH];
} problem;

static void draw(problem *p, char *input_room, char *mask_room) {
  static const wf_op ops[] = {WF_SUM, WF_ARGMAX, WF_SOFTMAX};
  static const int64_t longest[] = {1, 3, 8, 20, 48, 49, 100, MOST_LENGTH},
                       strides[] = {1, 1, 2, -1};
  const int64_t usual = longest[random_bits() % COUNT(longest)];
  p->op = ops[random_bits() % COUNT(ops)];
  p->segments = random_between(1, MOST_SEGMENTS);
  p->offsets[1] = 1;
  for (int64_t s = 1; s < p->segments; s++)
    p->offsets[s + 1] =
        p->offsets[s] + random_between(0, random_bits() % 200 ? usual : MOST_LENGTH);
  p->length = p->offsets[p->segments];
  p->stride = strides[random_bits() % COUNT(strides)];
  const int64_t span = llabs(p->stride) * (p->length - 1) + 1;
  p->x = (float *)guarded(input_room, (size_t)span * sizeof *p->x) + (p->stride < 0 ? span - 1 : 0);
  p->mask = random_bits() % 3 ? NULL : (uint8_t *)guarded(mask_room, (size_t)p->length);
  for (int64_t i = 0; i < p->length; i++) {
    p->values[i] = p->x[i * p->stride] = (float)random_between(-9, 9);
    if (p->mask) p->mask[i] = (uint8_t)(random_bits() % 4);
  }
}

static void verify(const problem *p, int64_t segment, const void *y, int64_t y_stride) {
  const int64_t begin = p->offsets[segment], end = p->offsets[segment + 1];
  double sum = 0, powers = 0;
  int64_t where = -1;
  for (int64_t i = begin; i < end; i++) {
    if (p->mask && !p->mask[i]) continue;
    sum += p->values[i];
    powers += exp((double)p->values[i]);
    if (where < 0 || p->values[i] > p->values[begin + where]) where = i - begin;
  }
  if (p->op == WF_SUM) CHECK(((const float *)y)[segment] == sum);
  if (p->op == WF_ARGMAX) CHECK(((const int64_t *)y)[segment] == where);
  for (int64_t i = begin; p->op == WF_SOFTMAX && i < end; i++)
    CLOSE(((const float *)y)[i * y_stride],
          p->mask && !p->mask[i] ? 0 : exp((double)p->values[i]) / powers, 2e-5);
}

int main(int argc, char **argv) {
  open_device(argc, argv);
  char *input_room = make_room(), *mask_room = make_room(), *output_room = make_room();
  static problem p;
  for (int i = 0; i < PROBLEMS; i++) {
    draw(&p, input_room, mask_room);
    wf_tensor x = TENSOR(p.x, WF_F32, p.length), mask = TENSOR(p.mask, WF_BOOL, p.length);
    wf_tensor offsets = TENSOR(p.offsets, WF_I64, p.segments + 1);
    x.strides = &p.stride;
    const int64_t count = p.op == WF_SOFTMAX ? p.length : p.segments;
    const wf_dtype dtype = p.op == WF_ARGMAX ? WF_I64 : WF_F32;
    wf_tensor y = TENSOR(guarded(output_room, (size_t)count * wf_dtype_size(dtype)), dtype, count);
    memset(y.data, 0xa5, (size_t)count * wf_dtype_size(dtype));
    if (p.op == WF_SOFTMAX && random_bits() % 2) y = x;
    wf_options options = {
        .size = sizeof options, .where = p.mask ? &mask : NULL, .offsets = &offsets};
    OK(wf_reduce(device, p.op, &x, WF_AXIS(0), &y, &options, NULL));
    for (int64_t s = 0; s < p.segments; s++) verify(&p, s, y.data, y.strides ? p.stride : 1);
  }
  close_device();
}
