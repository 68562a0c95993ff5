#include "bench/bench.h"

#include <stdlib.h>
#include <string.h>

#include "check/oracle.h"
#include "descriptors.h"
#include "random.h"

#define PERIOD 1000003 // a prime, so that no two nearby slices are alike
#define MAX_COPIES 1024
#define BATCHES 7
#define BATCH_SECONDS 0.004
#define PATIENCE_SECONDS 0.5
#define LONGEST_VERIFIED (1 << 22)

static size_t pitch_of(size_t bytes) { return (bytes + 255) / 256 * 256; }

static number draw(const bench_case *c, uint64_t *random) {
  // All false, so that nothing can stop early.
  if (is_integral(c->dtype))
    return real_number(c->dtype == WF_BOOL ? 0 : (double)random_below(random, 100));
  double bell = 0;
  for (int i = 0; i < 3; i++) bell += random_between(random, -1, 1);
  return real_number(c->op == WF_PROD ? 1 + bell / 100 : bell);
}

static void fill_input(workload *w) {
  size_t size = wf_dtype_size(w->c->dtype), total = w->input_pitch * (size_t)w->copies;
  uint64_t random = 1;
  w->pattern = reallocate(NULL, PERIOD, size);
  for (size_t i = 0; i < PERIOD; i++)
    store_number(w->c->dtype, w->pattern + i * size, draw(w->c, &random));
  for (size_t at = 0, step = PERIOD * size; at < total; at += step)
    require_ok(wf_device_write(w->device, w->input, at, w->pattern,
                               step < total - at ? step : total - at));
}

bool load_workload(wf_device *device, const bench_case *c, int64_t rotated_bytes, workload *w) {
  *w = (workload){.c = c, .device = device};
  wf_tensor input = view_tensor(&c->input, c->dtype, NULL, 0);
  wf_result_info info = {.size = sizeof info};
  if (wf_query(device, c->op, &input, c->axes, WF_NO_DTYPE, NULL, &info) != WF_OK) return false;
  w->result = info.dtype;
  w->output_view = maps(c->op) ? c->input : dense_view(info.rank, info.shape);
  w->read_bytes = (size_t)view_volume(&c->input, WF_ALL_AXES) * wf_dtype_size(c->dtype);
  w->written_bytes = (size_t)view_volume(&w->output_view, WF_ALL_AXES) * wf_dtype_size(w->result);
  w->input_pitch =
      pitch_of((size_t)(view_span(&c->input) + c->input.misalignment) * wf_dtype_size(c->dtype));
  w->output_pitch = pitch_of((size_t)view_span(&w->output_view) * wf_dtype_size(w->result));
  w->copies = (rotated_bytes - 1) / (int64_t)w->input_pitch + 1;
  if (w->copies > MAX_COPIES) w->copies = MAX_COPIES;
  if (wf_device_allocate(device, w->input_pitch * (size_t)w->copies, &w->input) != WF_OK)
    return false;
  if (wf_device_allocate(device, w->output_pitch * (size_t)w->copies, &w->output) != WF_OK) {
    wf_device_free(device, w->input);
    return false;
  }
  fill_input(w);
  return true;
}

void release_workload(workload *w) {
  wf_device_free(w->device, w->input);
  wf_device_free(w->device, w->output);
  free(w->pattern);
}

static double time_batch(const workload *w, enqueue_calls enqueue, const void *context,
                         int64_t *next, int64_t count) {
  double started = seconds_now();
  enqueue(w, context, *next, count);
  require_ok(wf_device_wait(w->device, NULL));
  *next += count;
  return (seconds_now() - started) / (double)count;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double time_calls(const workload *w, enqueue_calls enqueue, const void *context) {
  int64_t next = 0;
  time_batch(w, enqueue, context, &next, w->copies); // touches every page
  double guess = time_batch(w, enqueue, context, &next, w->copies < 8 ? w->copies : 8);
  int64_t count = (int64_t)(BATCH_SECONDS / guess) + 1;
  double times[BATCHES], deadline = seconds_now() + PATIENCE_SECONDS;
  int batches = 0;
  while (batches < BATCHES && (batches < 3 || seconds_now() < deadline))
    times[batches++] = time_batch(w, enqueue, context, &next, count);
  qsort(times, (size_t)batches, sizeof *times, ascending);
  return times[batches / 2] * 1e6;
}

static int64_t offset_of_slice(const view *v, wf_axes axes, int64_t k) {
  int64_t offset = 0;
  for (int axis = v->rank - 1; axis >= 0; axis--) {
    if (has_axis(axes, axis)) continue;
    offset += k % v->shape[axis] * v->strides[axis];
    k /= v->shape[axis];
  }
  return offset;
}

static bool output_meets(const workload *w, int64_t offset, expectation e) {
  unsigned char element[16];
  size_t size = wf_dtype_size(w->result);
  require_ok(wf_device_read(w->device, w->output, (uint64_t)offset * size, element, size));
  return meets(&e, w->result, element);
}

static bool slice_is_right(const workload *w, int64_t k, const int64_t *positions, slice *s) {
  const bench_case *c = w->c;
  int64_t start = offset_of_slice(&c->input, c->axes, k);
  for (int64_t i = 0; i < s->count; i++) {
    int64_t at = (c->input.misalignment + start + positions[i]) % PERIOD;
    s->items[i] =
        (item){load_number(c->dtype, w->pattern + at * dtypes[c->dtype].bytes), .index = i};
  }
  if (!maps(c->op)) return output_meets(w, k, expect_reduction(s));
  slice_total total = total_of(s);
  for (int64_t i = s->count - 1; i >= 0; i -= s->count / 8 + 1)
    if (!output_meets(w, start + positions[i], expect_normalised(s, &total, &s->items[i])))
      return false;
  return true;
}

void verify_calls(const workload *w, enqueue_calls enqueue, const void *context, const char *who) {
  const bench_case *c = w->c;
  int64_t slices = view_volume(&c->input, ~c->axes), length = view_volume(&c->input, c->axes);
  if (length > LONGEST_VERIFIED) return;
  void *nans = memset(reallocate(NULL, w->output_pitch, 1), 0xff, w->output_pitch);
  require_ok(wf_device_write(w->device, w->output, 0, nans, w->output_pitch));
  free(nans);
  enqueue(w, context, 0, 1);
  require_ok(wf_device_wait(w->device, NULL));
  request r = {.op = c->op};
  slice s = {c->dtype,
             w->result,
             &r,
             .scale = 1,
             .items = reallocate(NULL, (size_t)length, sizeof(item)),
             .count = length};
  int64_t *positions = view_offsets(&c->input, c->axes);
  for (int64_t k = slices - 1; k >= 0; k -= slices / 2 + 1)
    if (!slice_is_right(w, k, positions, &s))
      die("%s: %s gives a wrong result for slice %lld", c->name, who, (long long)k);
  free(positions);
  free(s.items);
}
