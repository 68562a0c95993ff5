// Plans gpu/kernels/rows.h: slices whose first reduced axis is contiguous.
#include "fold/dtype.h"
#include "gpu/plan/planner.h"

typedef struct {
  int threads;
  int64_t slice_threads, unrolled, parts;
  bool clustered;
} shape;

// The vectors that a thread can hold beside those of its other inputs, if X alone allows `vectors`.
static int64_t most_held(const wf_gpu_pass *pass, int64_t vectors) {
  if (wf_state_words(pass) > 16 && !wf_folds_and_maps(pass)) vectors = wf_min(vectors, 4);
  return wf_max(wf_floor_power(vectors * wf_x_bytes(pass) * 3 / 2 / wf_position_bytes(pass)), 1);
}

// A small problem ends soonest when every thread has the least to do.
static int64_t vectors_when_small(int64_t units, int threads) {
  int64_t each = wf_ceil_div(units, threads);
  return each <= 4 ? wf_ceil_power(each) : 2;
}

static bool has_other_inputs(const wf_gpu_pass *pass) {
  return pass->operand[WF_OPERAND_Y].used || pass->operand[WF_OPERAND_Z].used;
}

static int64_t registers_for(const wf_gpu_planner *planner, const wf_gpu_pass *pass,
                             int64_t vectors) {
  int64_t size = wf_x_bytes(pass), held = vectors * 4 * wf_position_bytes(pass) / size;
  int64_t offsets = pass->reduced_rank > 1 && wf_maps(pass) ? 2 * vectors + 8 : 0;
  bool wide = pass->folds[0].accumulator == WF_F64 || wf_is_complex(pass->folds[0].accumulator);
  if (pass->operand[WF_OPERAND_Y].is_reloaded) held += 16;
  return wf_max(planner->tuning->min_registers,
                24 + held + offsets + (wide ? 16 : 0) + 2 * wf_state_words(pass));
}

// The bytes of an operand that a pass reads, counting none twice.
static int64_t distinct_bytes(const wf_gpu_pass *pass, int operand) {
  int64_t bytes = (int64_t)wf_dtype_size(pass->operand[operand].dtype) * wf_slice_length(pass);
  for (int i = 0; i < pass->kept_rank; i++)
    if (pass->kept[i].stride[operand]) bytes *= pass->kept[i].length;
  return bytes;
}

void wf_order_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const int64_t cached = (int64_t)planner->tuning->cached_bytes * planner->traits->processors;
  if (pass->reduced[0].stride[WF_OPERAND_X] != wf_x_bytes(pass) ||
      pass->reduced[0].length * wf_x_bytes(pass) < planner->tuning->peeled_line)
    return;
  for (int operand = WF_OPERAND_Y; operand <= WF_OPERAND_MASK; operand++) {
    if (!pass->operand[operand].used || distinct_bytes(pass, operand) <= cached) continue;
    for (int i = 0; i < pass->kept_rank; i++) {
      if (pass->kept[i].stride[operand]) continue;
      wf_move_axis_first(pass->kept, i);
      return;
    }
  }
}

// Marks the fold's inputs that neighbouring slices share, or unmarks all.
static void reload_shared_inputs(wf_gpu_pass *pass, bool wanted) {
  for (int operand = WF_OPERAND_Y; operand <= WF_OPERAND_W; operand++) {
    wf_gpu_operand *use = &pass->operand[operand];
    use->is_reloaded = wanted && use->used && !use->map_only && pass->kept[0].length > 1 &&
                       pass->kept[0].stride[operand] == 0;
  }
}

// A slice that is read once and stays in the registers of a block or a cluster.
static bool shape_resident(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t units,
                           int64_t edges, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t limit = wf_cluster_limit(planner, pass);
  bool small = wf_is_small(planner, pass);
  s->threads = wf_block_threads(planner, tuning->threads);
  int64_t held = tuning->resident_vectors;
  // An exact fold takes long to merge and to prepare, which more vectors a thread repay.
  if (pass->folds[0].kind == WF_FOLD_EXACT_NORMS) held = tuning->exact_vectors;
  if (!pass->folds[0].same_bits && units <= held / 2 * s->threads) held /= 2;
  if (small && has_other_inputs(pass) && units > s->threads)
    s->threads = wf_block_threads(planner, 2 * s->threads);
  if (small) held = vectors_when_small(units, s->threads);
  held = wf_forced(tuning->unroll, most_held(pass, held));
  if (small && !tuning->unroll && units > s->threads * held) held = 2;
  // Two of the larger blocks must fit a processor, so that one loads while the other merges.
  if (!tuning->unroll && units > s->threads * held * (small ? limit : 1) &&
      registers_for(planner, pass, held) * 2 * tuning->resident_threads <=
          tuning->processor_registers)
    s->threads = wf_block_threads(planner, tuning->resident_threads);
  // A small problem's second read comes from the cache, and spreads over more processors.
  while (!small && !tuning->unroll && units > s->threads * held * limit &&
         held < most_held(pass, 16))
    held *= 2;
  s->parts = wf_forced(tuning->parts, wf_ceil_div(units, s->threads * held));
  // Large clusters waste the fewest processors at their full size, and too many if a thread must
  // also keep offsets for each vector.
  if (s->parts > 8 && pass->reduced_rank > 1) return false;
  if (s->parts > 8 && !small && !tuning->parts) s->parts = wf_max(s->parts, limit);
  s->clustered = s->parts > 1;
  int64_t share = wf_ceil_div(units, s->parts);
  s->slice_threads = wf_max(wf_ceil_div(share, held), wf_ceil_div(edges, s->parts));
  if (s->slice_threads > s->threads || s->parts > limit) return false;
  s->slice_threads =
      s->clustered ? s->threads : wf_ceil_power(wf_max(s->slice_threads, wf_min(share, 4)));
  s->unrolled = wf_ceil_div(share, s->slice_threads);
  return true;
}

static void shape_streaming(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t units,
                            int64_t edges, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t slices = wf_slice_count(pass), processors = planner->traits->processors;
  bool small = wf_is_small(planner, pass);
  s->threads = wf_block_threads(planner, tuning->threads);
  // Larger blocks let one of them, or a cluster, take a small problem's whole slice.
  if (small && units > 4 * (int64_t)s->threads && units <= (int64_t)tuning->unsplit_vectors &&
      !tuning->unroll)
    s->threads = wf_block_threads(planner, 2 * s->threads);
  // Few long slices, split over one wave of blocks, end more evenly in shorter iterations.
  bool few = slices < processors * 4 && slices * units < processors * tuning->long_wave;
  int64_t held = few || wf_maps_stored(pass) ? tuning->short_row_vectors : tuning->row_vectors;
  if (small)
    held = wf_max(vectors_when_small(units, s->threads), wf_state_words(pass) == 1 ? 2 : 1);
  held = wf_forced(tuning->unroll, most_held(pass, held));

  // A slice gets threads until each has one batch. Past a warp merging costs barriers, so a large
  // problem gives them a few batches first.
  int64_t blocks = processors * (small ? tuning->small_row_blocks : tuning->full_blocks);
  int64_t work =
      small ? held : wf_within(slices * units / (blocks * s->threads * 2 / 3), held, 2 * held);
  // Merging a very long state costs as much as many batches, and few threads can hold one.
  if (wf_state_words(pass) > 40) work = wf_max(work, slices * units / (processors * s->threads));
  int64_t slice_threads = wf_max(wf_min(wf_ceil_div(units, held), 32), wf_ceil_div(units, work));
  slice_threads =
      wf_max(slice_threads, wf_min(units / 2, 4)); // fewer would leave sectors half used
  if (edges && pass->reduced_rank == 1) slice_threads = wf_max(slice_threads, edges);
  s->slice_threads = wf_min(wf_forced(tuning->lanes, wf_ceil_power(slice_threads)), s->threads);
  int64_t iterations = wf_ceil_div(units, s->slice_threads * held);
  s->unrolled = iterations > 4 || (small && iterations > 1)
                    ? held
                    : wf_ceil_div(units, s->slice_threads * iterations);
  // Seven vectors divide only into runs of one, which for wide elements are too short for a long
  // state.
  if (s->unrolled == 7 && wf_x_bytes(pass) == 8 && wf_state_words(pass) > 2) s->unrolled = 8;

  int64_t filling =
      wf_filling_parts(planner, slices, s->threads, registers_for(planner, pass, s->unrolled), 0);
  int64_t wanted = small ? blocks / slices : wf_min(filling, iterations / 2);
  if (wf_maps_stored(pass)) wanted = iterations;
  s->parts = wf_choose_parts(planner, pass, s->slice_threads == s->threads ? wanted : 1, iterations,
                             2 * WF_MAX_CHAIN);
  // A cluster spares a small problem its second launch.
  s->clustered = small && !wf_maps(pass) && s->parts > 1 && s->parts == iterations &&
                 slices * s->parts <= processors && s->parts <= wf_cluster_limit(planner, pass);
}

// Longer runs spread a fold's cost for each, but have no even index step,
// and incomplete ones cost a selection for each element, which narrow types cannot afford.
int wf_run_vectors(const wf_gpu_tuning *tuning, const wf_gpu_pass *pass, int unrolled) {
  int size = wf_x_bytes(pass);
  if (pass->operand[WF_OPERAND_INDEX].used ||
      (pass->variant.loop.ragged && pass->variant.rows.resident && size < 4))
    return 1;
  int vectors =
      (int)wf_within(tuning->run_elements * size / 16, 1, wf_min(unrolled, size < 8 ? 8 : 5));
  while (unrolled % vectors != 0) vectors--;
  return vectors;
}

bool wf_plan_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const wf_gpu_axis *axis = &pass->reduced[0];
  int size = wf_x_bytes(pass), vector = 16 / size;
  int64_t line_bytes = axis->length * size;
  if (axis->stride[WF_OPERAND_X] != size || line_bytes < 16) return false;
  // A complex element may start at any of its parts, and then no vector holds whole elements.
  if (wf_is_complex(pass->operand[WF_OPERAND_X].dtype) && !planner->aligned) return false;
  bool peeled = line_bytes % 16 != 0 || !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, 16);
  int64_t shortest = 16;
  if (pass->reduced_rank > 1 && !last_resort) shortest = tuning->scattered_line;
  if (peeled) shortest = last_resort ? 128 : tuning->peeled_line;
  if (line_bytes < shortest && tuning->skeleton != WF_SKELETON_ROWS) return false;

  int64_t lines = wf_slice_length(pass) / axis->length;
  int64_t units = lines * (axis->length / vector), edges = peeled ? lines * 2 * vector : 0;
  wf_gpu_variant *variant = &pass->variant;
  shape s;
  bool resident = wf_folds_and_maps(pass) && !tuning->two_reads;
  reload_shared_inputs(pass, resident && !wf_is_small(planner, pass) &&
                                 units > 4 * (int64_t)tuning->threads);
  resident = resident && shape_resident(planner, pass, units, edges, &s);
  if (!resident) {
    reload_shared_inputs(pass, false);
    shape_streaming(planner, pass, units, edges, &s);
  }

  // A cluster's blocks take equal shares, in whole cache lines.
  int64_t part_units = s.clustered && wf_maps(pass)
                           ? wf_ceil_div(wf_ceil_div(units, s.parts), 32) * 32
                           : s.slice_threads * s.unrolled;
  int64_t iterations = wf_ceil_div(units, part_units * s.parts);
  pass->parts = wf_min(s.parts, wf_ceil_div(units, part_units));
  int64_t part_edges = wf_ceil_div(edges, pass->parts);
  iterations = wf_max(iterations, wf_ceil_div(part_edges, s.slice_threads));
  pass->layout.cluster = s.clustered ? (uint16_t)pass->parts : 1;
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = (uint64_t)part_units;
  pass->layout.iterations = (uint32_t)iterations;
  pass->layout.line_units = wf_divisor_of(axis->length / vector);
  pass->layout.edges = (uint64_t)edges;
  pass->layout.part_edges = (uint64_t)part_edges;
  wf_map_threads(pass, s.threads, s.slice_threads, wf_slice_count(pass));

  variant->skeleton = WF_SKELETON_ROWS;
  variant->rows.peeled = peeled;
  variant->loop.ragged =
      peeled || units % part_units != 0 || part_units != s.slice_threads * s.unrolled
          ? WF_RAGGED_ANY
          : WF_RAGGED_NEVER;
  variant->loop.unrolled = (int)s.unrolled;
  // A kernel without its loop is worth having where the length of a row alone calls for it.
  variant->rows.resident = iterations == 1 && (wf_maps(pass) || pass->parts == 1);
  // A small problem cannot hide the wait for what only the map reads, and has registers to spare.
  for (int operand = WF_OPERAND_Y; operand <= WF_OPERAND_W; operand++)
    if (variant->rows.resident && pass->parts == pass->layout.cluster && wf_is_small(planner, pass))
      pass->operand[operand].map_only = false;
  int vectors = wf_run_vectors(tuning, pass, variant->loop.unrolled);
  variant->loop.run_length = vectors * vector;

  variant->loop.cascade = variant->rows.resident || wf_maps_stored(pass) || !wf_rounds(pass)
                              ? 0
                              : (int)wf_min(wf_floor_power(16 * vectors / s.unrolled), 8);
  variant->grid.slice_major = variant->grid.parts_first = variant->grid.fixed_map = true;
  variant->shared.exchange_slots = pass->layout.cluster > 1 ? WF_MAX_CLUSTER : 0;
  // Bytes that a neighbour or a second read will want must stay in the cache.
  variant->job.streams_input = variant->job.streams_input && s.slice_threads >= 32;
  wf_use_vectors(planner, pass, axis, vector);
  wf_plan_prefetches(planner, pass);
  wf_budget_registers(planner, pass, registers_for(planner, pass, s.unrolled));
  return true;
}
