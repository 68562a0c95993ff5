// Plans gpu/kernels/rows.h: slices whose first reduced axis is contiguous.
#include "plan/gpu_planner.h"

typedef struct {
  int threads;
  int64_t lanes, unrolled, parts, cluster;
} shape;

// The vectors that a thread can hold, with those of its other inputs.
static int64_t most_held(const wf_gpu_pass *pass, int64_t vectors) {
  if (wf_state_words(pass) > 16) vectors = 2;
  return wf_max(wf_floor_power(vectors * wf_x_bytes(pass) * 3 / 2 / wf_position_bytes(pass)), 1);
}

// A slice that is read once and stays in the registers of a block or a cluster.
static bool shape_resident(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t units,
                           int64_t edges, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t slices = wf_slice_count(pass), limit = wf_cluster_limit(planner, pass);
  int64_t held = wf_forced(tuning->unroll, most_held(pass, wf_is_small(planner, pass) ? 4 : 8));
  s->threads = wf_block_threads(planner, tuning->threads);
  s->cluster = wf_ceil_div(units, s->threads * held);
  if (s->cluster > 1 && slices < planner->traits->processors)
    s->cluster = wf_max(s->cluster, wf_min(limit, planner->traits->processors / slices));
  while (s->cluster > limit && s->threads < wf_block_threads(planner, 512)) {
    s->threads *= 2;
    s->cluster = wf_ceil_div(units, s->threads * held);
  }
  if (s->cluster > limit) held = most_held(pass, 16);
  s->parts = s->cluster = wf_forced(tuning->parts, wf_min(s->cluster, limit));
  int64_t share = wf_ceil_div(units, s->cluster);
  s->lanes = wf_max(wf_ceil_div(share, held), wf_ceil_div(edges, s->cluster));
  if (s->lanes > s->threads || s->cluster > limit) return false;
  s->lanes = s->cluster > 1 ? s->threads : wf_ceil_power(wf_max(s->lanes, wf_min(share, 4)));
  s->unrolled = wf_ceil_div(share, s->lanes);
  return true;
}

static void shape_streaming(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t units,
                            int64_t edges, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t slices = wf_slice_count(pass), processors = planner->traits->processors;
  bool small = wf_is_small(planner, pass);
  s->threads = wf_block_threads(planner, tuning->threads);
  s->unrolled = wf_forced(tuning->unroll, most_held(pass, 4));

  // Up to a warp, a slice gets lanes until each has one batch. Beyond, merging costs barriers.
  int64_t blocks = processors * (small ? 2 : tuning->full_blocks);
  int64_t work = wf_within(slices * units / (blocks * s->threads), s->unrolled, 4 * s->unrolled);
  int64_t lanes = wf_max(wf_min(wf_ceil_div(units, s->unrolled), 32), wf_ceil_div(units, work));
  if (edges && pass->reduced_rank == 1) lanes = wf_max(lanes, edges / 2);
  s->lanes = wf_min(wf_forced(tuning->lanes, wf_ceil_power(lanes)), s->threads);
  s->unrolled = wf_min(s->unrolled, wf_ceil_power(wf_ceil_div(units, s->lanes)));

  int64_t batches = wf_ceil_div(units, s->lanes * s->unrolled);
  int64_t groups = wf_ceil_div(slices, s->threads / s->lanes);
  int64_t wanted =
      wf_maps_stored(pass) ? wf_ceil_div(batches * s->unrolled, work) : blocks / groups;
  int64_t limit = small || tuning->cluster ? wf_cluster_limit(planner, pass) : 1;
  if (limit > 1 && batches <= 4 * limit) wanted = wf_min(wanted, limit);
  s->parts = wf_choose_parts(planner, pass, s->lanes == s->threads ? wanted : 1, batches,
                             4 * WF_MAX_CHAIN / 2);
  s->cluster =
      s->parts <= limit && s->lanes == s->threads && !pass->variant.normalises ? s->parts : 1;
}

bool wf_plan_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const wf_gpu_axis *axis = &pass->reduced[0];
  int size = wf_x_bytes(pass), vector = 16 / size;
  int64_t line_bytes = axis->length * size;
  if (axis->stride[WF_OPERAND_X] != size || line_bytes < 16) return false;
  // A complex element may start at any of its parts, and then no vector holds whole elements.
  if (pass->operand[WF_OPERAND_X].dtype >= WF_C64 && !planner->aligned) return false;
  bool peeled = line_bytes % 16 != 0 || !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, 16);
  int64_t shortest = peeled ? (last_resort ? 128 : tuning->peeled_line)
                     : pass->reduced_rank > 1 && !last_resort ? tuning->scattered_line
                                                              : 16;
  if (line_bytes < shortest && tuning->skeleton != WF_SKELETON_ROWS) return false;

  int64_t lines = wf_slice_length(pass) / axis->length;
  int64_t units = lines * (axis->length / vector), edges = peeled ? lines * 2 * vector : 0;
  wf_gpu_variant *variant = &pass->variant;
  shape s;
  variant->resident = wf_folds_and_maps(pass) && !tuning->two_reads &&
                      shape_resident(planner, pass, units, edges, &s);
  if (!variant->resident) shape_streaming(planner, pass, units, edges, &s);

  // Parts are whole warps of vectors, so that a warp's load covers whole cache lines.
  int64_t part_units = wf_ceil_div(units, s.parts);
  if (!variant->resident)
    part_units = wf_ceil_div(part_units, s.lanes * s.unrolled) * s.lanes * s.unrolled;
  else if (s.lanes >= 32)
    part_units = wf_ceil_div(part_units, 32) * 32;
  pass->parts = variant->resident ? s.parts : wf_ceil_div(units, part_units);
  int64_t part_edges = wf_ceil_div(edges, pass->parts);
  pass->layout.cluster = s.cluster > 1 ? (uint32_t)pass->parts : 1;
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = (uint64_t)part_units;
  pass->layout.line_units = wf_divisor_of(axis->length / vector);
  pass->layout.edges = (uint64_t)edges;
  pass->layout.part_edges = (uint64_t)part_edges;
  pass->layout.batches = (uint32_t)wf_max(wf_ceil_div(part_units, s.lanes * s.unrolled),
                                          wf_ceil_div(part_edges, s.lanes));
  wf_seat_threads(pass, s.threads, s.lanes, wf_slice_count(pass));

  variant->skeleton = WF_SKELETON_ROWS;
  variant->peeled = peeled;
  variant->run_length = vector;
  variant->unrolled = (int)s.unrolled;
  variant->resident = variant->resident || (wf_maps_stored(pass) && pass->layout.batches == 1);
  variant->cascade =
      variant->resident || wf_maps_stored(pass) ? 0 : (int)wf_max(16 / s.unrolled, 1);
  variant->lanes_first = variant->parts_first = true;
  variant->board_posts = pass->layout.cluster > 1 ? 16 : 0;
  variant->streams_input =
      variant->streams_input && (variant->resident || !wf_folds_and_maps(pass));
  wf_use_vectors(planner, pass, axis, vector);
  int64_t held = s.unrolled * vector * wf_position_bytes(pass) / 4;
  wf_budget_registers(planner, pass, wf_max(64, 28 + held + 4 * wf_state_words(pass)));
  return true;
}
