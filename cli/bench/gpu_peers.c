// The floor and the baseline on a GPU. The public API runs no kernel of the caller's, so this file
// reaches beneath it, to the device's driver.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/device.h"
#include "bench/bench.h"
#include "embedded.h"
#include "gpu/driver.h"
#include "base/source.h"

#define BLOCK_THREADS 256
#define MAX_KERNELS 64

// The first fields of both kernels' arguments.
typedef struct offsets {
  uint64_t from, to;
} offsets;

typedef struct peer {
  const wf_gpu_driver *driver;
  void *device;
  wf_gpu_traits traits;
  wf_gpu_dispatch dispatch;
  offsets *arguments;
  size_t output_pitch;
} peer;

static peer peer_on(const workload *w, void *output, size_t output_pitch) {
  peer p = {.output_pitch = output_pitch};
  wf_device_info info = {.size = sizeof info};
  p.driver = w->device->driver;
  p.device = w->device->memory_self;
  p.driver->describe(p.device, &info, &p.traits);
  p.dispatch = (wf_gpu_dispatch){.threads = BLOCK_THREADS,
                                 .cluster = 1,
                                 .overlaps = p.traits.has_dependent_launch,
                                 .buffers = {w->input, output},
                                 .buffer_count = 2};
  while ((int)p.dispatch.threads > p.traits.max_threads) p.dispatch.threads /= 2;
  return p;
}

// A run has one device, so its kernels are kept by their definitions alone.
static void compile(peer *p, const char *definitions, const char *file) {
  static struct {
    char head[256];
    wf_gpu_kernel kernel;
  } kernels[MAX_KERNELS];
  char head[sizeof kernels->head];
  snprintf(head, sizeof head, "#define WF_THREADS %u\n%s#include \"%s\"\n", p->dispatch.threads,
           definitions, p->driver->prelude);
  int i = 0;
  while (i + 1 < MAX_KERNELS && kernels[i].head[0] && strcmp(kernels[i].head, head) != 0) i++;
  if (strcmp(kernels[i].head, head) != 0) {
    wf_text source = {0};
    require_ok(wf_source_expand(head, &source));
    wf_text_print(&source, "#line 1 \"%s\"\n%s", file, embedded_file(file));
    if (source.failed) die("out of memory");
    require_ok(p->driver->compile(p->device, source.chars, &kernels[i].kernel));
    wf_text_free(&source);
    memcpy(kernels[i].head, head, sizeof head);
  }
  p->dispatch.kernel = kernels[i].kernel;
}

static void enqueue(const workload *w, const void *context, int64_t first, int64_t count) {
  const peer *p = context;
  wf_launch launch = {.size = sizeof launch};
  for (int64_t call = first; call < first + count; call++) {
    uint64_t copy = (uint64_t)(call % w->copies);
    *p->arguments = (offsets){copy * w->input_pitch, copy * p->output_pitch};
    require_ok(p->driver->launch(p->device, &p->dispatch, 1, &launch));
  }
}

double time_gpu_floor(const workload *w, void *to) {
  struct {
    offsets at;
    uint64_t vectors;
  } arguments = {.vectors = (w->read_bytes + 15) / 16};
  peer p = peer_on(w, to ? to : w->output, w->input_pitch);
  p.dispatch.arguments = p.arguments = &arguments.at;
  p.dispatch.argument_bytes = sizeof arguments;
  double best = 0;
  for (uint32_t loads = 2; loads <= 8; loads *= 2) {
    char definitions[64];
    snprintf(definitions, sizeof definitions, "#define LOADS %u\n#define COPIES %d\n", loads,
             to != NULL);
    compile(&p, definitions, "bench/floor_kernel.h");
    p.dispatch.blocks = (uint32_t)((arguments.vectors - 1) / loads / p.dispatch.threads + 1);
    double time = time_calls(w, enqueue, &p);
    if (best == 0 || time < best) best = time;
  }
  return best;
}

double time_gpu_baseline(const workload *w) {
  const view *v = &w->c->input;
  struct {
    offsets at;
    uint32_t inner_slices, inner_stride, outer_stride, length, step;
  } arguments = {.inner_slices = (uint32_t)v->shape[1],
                 .inner_stride = (uint32_t)v->strides[1],
                 .outer_stride = (uint32_t)v->strides[0],
                 .length = (uint32_t)v->shape[2],
                 .step = (uint32_t)v->strides[2]};
  peer p = peer_on(w, w->output, w->output_pitch);
  p.dispatch.arguments = p.arguments = &arguments.at;
  p.dispatch.argument_bytes = sizeof arguments;
  p.dispatch.blocks = (uint32_t)(v->shape[0] * v->shape[1]);
  while (p.dispatch.threads / 2 >= arguments.length && (int)p.dispatch.threads > p.traits.warp_size)
    p.dispatch.threads /= 2;
  char definitions[64];
  snprintf(definitions, sizeof definitions, "#define OP_%s\n#define TYPE_%s\n",
           wf_op_name(w->c->op), wf_dtype_name(w->c->dtype));
  compile(&p, definitions, "bench/baseline_kernel.h");
  verify_calls(w, enqueue, &p, "the baseline");
  return time_calls(w, enqueue, &p);
}
