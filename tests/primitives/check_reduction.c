#include <stdio.h>
#include <stdlib.h>

#include "checks.h"
#include "oracle.h"

enum { MAX_JOBS = 8192 };

typedef struct {
  int which;
  const char *name;
  reduction r;
  device_traits device;
  tally *t;
  job jobs[MAX_JOBS];
  unsigned count;
} batch;

typedef struct {
  unsigned first, count; // a count of 0 where the thread is promised no result
} range;

static void add(batch *b, unsigned scope, unsigned width, unsigned valid, int times) {
  while (times--) {
    if (b->count == MAX_JOBS) abort();
    b->jobs[b->count++] = (job){scope, width, valid};
  }
}

static bool starts_segment(job j, const slot *in, unsigned id, unsigned warp) {
  return id % warp == 0 || in[j.scope == SCOPE_HEAD_SEGMENTS ? id : id - 1].word[FLAG_WORD];
}

// The threads whose reduction thread `id` should hold.
static range promised(job j, const slot *in, unsigned id, unsigned warp) {
  unsigned lane = id % warp, place = lane % j.width, length = 1;
  switch (j.scope) {
  case SCOPE_THREAD: return (range){id, j.valid};
  case SCOPE_WARP: return (range){id - lane, warp};
  case SCOPE_LANES:
  case SCOPE_LANES_FIRST:
    if (lane - place + j.width > warp || (j.scope == SCOPE_LANES_FIRST && place))
      return (range){0, 0};
    return (range){id - place, j.valid};
  case SCOPE_HEAD_SEGMENTS:
  case SCOPE_TAIL_SEGMENTS:
    while (!starts_segment(j, in, id + length, warp)) length++;
    return (range){id, starts_segment(j, in, id, warp) ? length : 0};
  default: return (range){0, j.scope == SCOPE_BLOCK || id == 0 ? j.valid : 0};
  }
}

static bool same_result(reduction r, slot a, slot b) {
  bool same = (r.op != ARGMIN && r.op != ARGMAX) || *index_of(&a, r.type) == *index_of(&b, r.type);
  for (int part = 0; part < r.type.parts; part++)
    same &= get_part(&a, r.type, part) == get_part(&b, r.type, part);
  return same;
}

static void check_block(batch *b, job j, unsigned threads, const slot *in, const slot *out) {
  bool last_right = false;
  for (unsigned id = 0; id < threads; id++) {
    range from = promised(j, in, id, b->device.warp_size);
    if (from.count == 0 || from.first + from.count > threads) continue;
    // A copy of a right result over the same threads needs no second pass of the oracle.
    bool right = (id > from.first && last_right && same_result(b->r, out[id], out[id - 1])) ||
                 oracle_agrees(b->r, in + from.first, from.count, &out[id]);
    last_right = right;
    if (newly_wrong(b->t, right))
      printf("%s: scope %u, width %u, valid %u, thread %u of %u got %08x %08x %08x %08x\n", b->name,
             j.scope, j.width, j.valid, id, threads, out[id].word[0], out[id].word[1],
             out[id].word[2], out[id].word[3]);
  }
}

static void run(batch *b, unsigned threads) {
  size_t total = (size_t)threads * b->count;
  slot *in = calloc(2 * total + 1, sizeof *in), *out = in + total;
  if (!in) abort();
  for (size_t at = 0; at < total; at += threads)
    fill_inputs(b->r, in + at, threads, !b->device.flushes_subnormals);
  device_run(b->which, threads, b->count, b->jobs, in, out);
  for (size_t i = 0; i < b->count; i++)
    check_block(b, b->jobs[i], threads, in + i * threads, out + i * threads);
  free(in);
  b->count = 0;
}

static void add_block_scopes(batch *b, unsigned count) {
  bool fixed = b->device.fixes_count && !TRIES_EVERY_SIZE(b->which);
  unsigned first = fixed && count != FIXED_COUNT ? SCOPE_BLOCK_PARTIALS : SCOPE_BLOCK;
  for (unsigned scope = first; scope <= SCOPE_BLOCK_RAKING; scope++)
    add(b, scope, 1, count, fixed && count == FIXED_COUNT ? 8 : 1);
}

static void check_warps(batch *b) {
  unsigned warp = b->device.warp_size;
  for (unsigned width = 1; width <= warp; width++)
    for (unsigned valid = 1; valid <= width; valid++) {
      add(b, SCOPE_LANES, width, valid, valid == width ? 4 : 1);
      add(b, SCOPE_LANES_FIRST, width, valid, valid == width ? 4 : 1);
    }
  if (!b->device.is_slow_to_launch) run(b, 32);
  for (unsigned items = 1; items <= THREAD_ITEMS; items++) add(b, SCOPE_THREAD, 1, items, 8);
  add(b, SCOPE_WARP, 1, 1, 100);
  add(b, SCOPE_HEAD_SEGMENTS, 1, 1, 30);
  add(b, SCOPE_TAIL_SEGMENTS, 1, 1, 30);
  add(b, SCOPE_LANES, warp < 3 ? 1 : 3, warp < 3 ? 1 : 2, 2);
  add(b, SCOPE_LANES, warp, (warp + 1) / 2, 2);
  if (!b->device.is_slow_to_launch) run(b, 64);
}

static void check_blocks(batch *b) {
  static const unsigned sizes[] = {1, 2, 5, 31, 32, 33, 64, 100, 128, 256, 289, 544, 1000, 1024};
  bool every_size = TRIES_EVERY_SIZE(b->which);
  if (b->device.is_slow_to_launch) {
    unsigned threads = b->device.max_threads;
    for (unsigned count = threads; count > 0; count -= every_size || count < 8 ? 1 : 8 - count % 3)
      add_block_scopes(b, count);
    run(b, threads);
    return;
  }
  for (unsigned i = 0; i < (every_size ? MAX_THREADS : sizeof sizes / sizeof *sizes); i++) {
    unsigned threads = every_size ? i + 1 : sizes[i];
    add_block_scopes(b, threads);
    if (!every_size || i % 8 == 7) add_block_scopes(b, 1 + (unsigned)(random_bits() % threads));
    run(b, threads);
  }
}

void check_reduction(int which, const char *name, device_traits device, tally *t) {
  batch *b = calloc(1, sizeof *b);
  if (!b) abort();
  b->which = which, b->name = name, b->r = parse_reduction(name), b->device = device, b->t = t;
  check_warps(b);
  check_blocks(b);
  free(b);
}
