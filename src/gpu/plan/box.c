// Lists the boxes that fill a tile in long stretches of memory.
#include "gpu/plan/box.h"

#include <math.h>

#define ALIGNMENT_SLACK 32 // a stretch may start and end within a chunk

static wf_stretch grow_stretch(const wf_gpu_pass *pass, int64_t most_bytes, int64_t most_slices,
                               int most_reduced) {
  wf_stretch s = {.bytes = wf_x_bytes(pass), .slices = 1, .whole_slices = 1, .dense = true};
  for (;;) {
    const wf_gpu_axis *kept = s.kept_rank < pass->kept_rank ? &pass->kept[s.kept_rank] : NULL;
    const wf_gpu_axis *reduced =
        s.reduced_rank < most_reduced ? &pass->reduced[s.reduced_rank] : NULL;
    if (kept && kept->length > 1 && kept->stride[WF_OPERAND_X] == 0) kept = NULL;
    if (reduced && reduced->length > 1 && reduced->stride[WF_OPERAND_X] == 0) reduced = NULL;
    const wf_gpu_axis *axis =
        !kept || (reduced && reduced->stride[WF_OPERAND_X] < kept->stride[WF_OPERAND_X]) ? reduced
                                                                                         : kept;
    if (!axis) return s;
    int64_t stride = axis->length == 1 ? s.bytes : axis->stride[WF_OPERAND_X];
    // Gaps are copied too, which is free while they share sectors with elements.
    if (stride < s.bytes || stride > wf_max(s.bytes + s.bytes / 4, s.bytes + 24)) return s;
    int64_t length = wf_min(axis->length, (most_bytes - s.bytes) / stride + 1);
    if (axis == kept) length = wf_min(length, most_slices / s.slices);
    if (length < 1 || (length == 1 && axis->length > 1)) return s;
    if (axis == kept) {
      s.slice_grain = length < axis->length ? s.slices : 0;
      s.grain_bytes = stride;
      s.whole_slices = s.slices * axis->length;
      s.slices *= length;
      s.kept_rank++;
    } else {
      s.reduced_length[s.reduced_rank++] = length;
    }
    s.dense = s.dense && stride == s.bytes;
    s.bytes += (length - 1) * stride;
    if (length < axis->length) return s;
  }
}

typedef struct {
  const wf_gpu_planner *planner;
  const wf_gpu_pass *pass;
  int64_t capacity;
  int threads;
  wf_box best;
} search;

// Cuts the run axis among the blocks of a cluster, so that a map reads its slices only once.
static void try_cluster(search *s, wf_box box) {
  const wf_gpu_pass *pass = s->pass;
  const int64_t length = pass->reduced[box.run_axis].length,
                parts = wf_ceil_div(length, box.positions);
  const int64_t states = s->threads + parts * wf_ceil_power(box.stretch.slices);
  if (box.lines * length != wf_slice_length(pass) || parts > wf_cluster_limit(s->planner, pass) ||
      s->capacity + states * wf_joined_bytes(pass) + 1024 > s->planner->traits->shared_bytes)
    return;
  box.clustered = true;
  box.positions = wf_ceil_div(length, parts);
  wf_map_threads_to_box(s->planner, pass, s->capacity, s->threads, &box);
  if (box.cost < s->best.cost) s->best = box;
}

static void try_box(search *s, wf_stretch stretch, int run_axis) {
  const wf_gpu_pass *pass = s->pass;
  const wf_gpu_axis *axis = &pass->reduced[run_axis];
  if (stretch.slice_grain) {
    // Pieces of equal size, rather than full ones and a scrap.
    int64_t grains = stretch.whole_slices / stretch.slice_grain,
            taken = stretch.slices / stretch.slice_grain;
    int64_t spare = taken - wf_ceil_div(grains, wf_ceil_div(grains, taken));
    if (grains < 8 * taken)
      stretch.slices -= spare * stretch.slice_grain, stretch.bytes -= spare * stretch.grain_bytes;
  }
  wf_box box = {.stretch = stretch,
                .run_axis = run_axis,
                .pieces = run_axis >= stretch.reduced_rank,
                .lines = 1};
  // Pieces keep their addresses modulo 16, and no two share a chunk.
  box.pitch = box.pieces ? (stretch.bytes + 30) / 16 * 16 + axis->stride[WF_OPERAND_X] % 16
                         : axis->stride[WF_OPERAND_X];
  box.positions = box.pieces ? wf_min(axis->length, (s->capacity - 16) / box.pitch)
                             : stretch.reduced_length[run_axis];
  for (int i = stretch.reduced_rank - 1; i >= 0; i--) {
    if (i == run_axis) continue;
    box.lines *= stretch.reduced_length[i];
    box.line_pitch = pass->reduced[i].stride[WF_OPERAND_X];
  }
  box.whole = box.lines * box.positions == wf_slice_length(pass);
  // A thread that walks tiles keeps the state of one slice.
  if (box.positions == 0 || stretch.bytes < 32 ||
      (!box.whole && !wf_maps_stored(pass) && stretch.slices > s->threads))
    return;
  if (!box.whole && wf_folds_and_maps(pass) && !s->planner->tuning->two_reads) try_cluster(s, box);
  wf_map_threads_to_box(s->planner, pass, s->capacity, s->threads, &box);
  if (!box.whole && wf_folds_and_maps(pass)) box.cost *= 2; // it takes a second read
  if (box.cost < s->best.cost) s->best = box;
}

static void try_plain(search *s, int64_t most_slices) {
  wf_stretch stretch =
      grow_stretch(s->pass, s->capacity - ALIGNMENT_SLACK, most_slices, s->pass->reduced_rank);
  for (int axis = 0; axis < stretch.reduced_rank; axis++) try_box(s, stretch, axis);
}

static void try_pieces(search *s, int64_t most_bytes, int64_t most_slices) {
  wf_stretch stretch = grow_stretch(s->pass, most_bytes, most_slices, s->pass->reduced_rank - 1);
  for (int axis = stretch.reduced_rank;
       axis < s->pass->reduced_rank && axis < stretch.reduced_rank + 3; axis++)
    try_box(s, stretch, axis);
}

wf_box wf_find_box(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t capacity,
                   int threads) {
  search s = {planner, pass, capacity, threads, {.cost = INFINITY}};
  try_plain(&s, INT64_MAX);
  try_plain(&s, threads);
  try_pieces(&s, (capacity - 16) / pass->reduced[pass->reduced_rank - 1].length - 48, INT64_MAX);
  for (int64_t slices = threads; slices >= 8; slices /= 2) try_pieces(&s, capacity / 4, slices);
  for (int64_t bytes = capacity / 8; bytes >= 256; bytes /= 2) try_pieces(&s, bytes - 48, threads);
  return s.best;
}
