// Plans gpu/kernels/columns.h: with vectors where the first kept axis is contiguous, and with
// single elements for any layout.
#include "gpu/plan/planner.h"

// Strips run along the longest reduced axis. Their order in memory matters little, since each
// position of a strip is a separate stretch of memory anyway.
static void move_longest_first(wf_gpu_pass *pass) {
  int longest = 0;
  for (int i = 1; i < pass->reduced_rank; i++)
    if (pass->reduced[longest].length < 64 &&
        pass->reduced[i].length > pass->reduced[longest].length)
      longest = i;
  wf_move_axis_first(pass->reduced, longest);
}

static int64_t strips_of(const wf_gpu_pass *pass, int64_t run_length) {
  int64_t length = pass->reduced[0].length;
  return length == 0 ? 0 : wf_slice_length(pass) / length * wf_ceil_div(length, run_length);
}

// Room for every thread's states, and then for statistics, which are never larger.
static int64_t transpose_bytes(const wf_gpu_pass *pass, int threads, int columns) {
  int64_t states = (int64_t)columns * (threads + 1) + (wf_maps(pass) ? threads : 0);
  return states * wf_joined_bytes(pass) + 16;
}

typedef struct {
  int threads, columns;
  int64_t narrowest, widest; // of a block, in threads
  int64_t run_length, slice_threads, parts;
  int64_t least_registers; // that the count of parts assumes
  bool clustered;
} shape;

// The registers that one position of a strip takes. An input that all columns share is loaded once.
static int64_t position_words(const wf_gpu_pass *pass, int columns) {
  int64_t bytes = 0;
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_MASK; operand++)
    if (pass->operand[operand].used && !pass->operand[operand].map_only)
      bytes += (int64_t)wf_dtype_size(pass->operand[operand].dtype) *
               (pass->kept[0].stride[operand] ? columns : 1);
  return wf_max(wf_ceil_div(bytes, 4), 1);
}

static int64_t registers_for(const wf_gpu_planner *planner, const wf_gpu_pass *pass,
                             const shape *s) {
  int64_t held = s->run_length * position_words(pass, s->columns);
  return wf_max(planner->tuning->min_registers,
                28 + held + (wf_x_bytes(pass) == 8 ? 16 : 0) +
                    (int64_t)(s->columns + 1) * wf_state_words(pass));
}

// Transposing states needs a thread for each of a thread's columns, and without it a thread works
// alone.
static int64_t usable_slice_threads(const shape *s, int64_t slice_threads) {
  slice_threads = wf_min(wf_ceil_power(slice_threads), s->threads);
  return slice_threads == 1 ? 1 : wf_max(slice_threads, s->columns);
}

// Slices that are read once and stay in the registers of a block or a cluster.
static bool shape_resident(const wf_gpu_planner *planner, const wf_gpu_pass *pass, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  // With one 8-byte column a thread, merging across a cluster costs more than a second read.
  int64_t limit = s->columns == 1 && wf_x_bytes(pass) == 8 ? 1 : wf_cluster_limit(planner, pass);
  int64_t run_length = s->run_length;
  int64_t most_threads = wf_forced(tuning->lanes, s->threads / wf_min(s->widest, 4 * s->narrowest));
  if (!tuning->unroll && strips_of(pass, run_length) > most_threads * wf_min(limit, 4) &&
      run_length <= 8)
    run_length *= 2;
  int64_t strips = strips_of(pass, run_length);
  while (strips > most_threads * limit &&
         most_threads < s->threads / wf_min(s->widest, 2 * s->narrowest))
    most_threads *= 2;
  int64_t slice_threads =
      strips == 1 ? 1 : usable_slice_threads(s, wf_max(wf_min(strips, most_threads), s->columns));
  int64_t exchange = wf_ceil_power(wf_ceil_div(strips, slice_threads)) * s->threads /
                     slice_threads * s->columns * wf_joined_bytes(pass);
  int64_t available = planner->traits->shared_bytes * 15 / 16 -
                      transpose_bytes(pass, s->threads, s->columns) -
                      (int64_t)s->threads * 32 / s->columns;
  if (strips > slice_threads * limit || (strips > slice_threads && exchange > available))
    return false;
  s->slice_threads = slice_threads;
  s->parts = wf_ceil_div(strips, slice_threads);
  s->clustered = s->parts > 1;
  s->run_length = run_length;
  return true;
}

static void shape_streaming(const wf_gpu_planner *planner, const wf_gpu_pass *pass, shape *s) {
  const wf_gpu_tuning *tuning = planner->tuning;
  bool small = wf_is_small(planner, pass);
  int64_t slices = wf_slice_count(pass) / s->columns, units = strips_of(pass, s->run_length);
  int64_t processors = planner->traits->processors,
          blocks = processors * (small ? 1 : tuning->full_blocks * 2 / 3);
  // A thread gets a few strips before its slice gets more threads.
  int64_t work = wf_within(slices * units / (blocks * s->threads), 1, tuning->column_strips);
  int64_t slice_threads = wf_min(wf_ceil_power(wf_ceil_div(units, work)), s->threads / s->widest);
  if (wf_maps_stored(pass)) slice_threads = s->threads / s->widest;
  // Blocks grow narrower rather than split, when small, when there is no room for more parts, or
  // where that alone fills the device and leaves a thread only a few strips.
  int64_t enough =
      small ? processors * 3 / 4 : wf_ceil_div(processors * 3, wf_affordable_parts(pass));
  int64_t most_threads =
      wf_min(s->threads / wf_min(s->widest, s->narrowest * (small ? 1 : 4)), units);
  const int64_t filling = processors * tuning->unsplit_blocks;
  const bool narrows = !small && slices * most_threads >= filling * s->threads &&
                       units <= most_threads * tuning->column_strips;
  if (narrows) enough = wf_max(enough, filling);
  while (slice_threads < most_threads && wf_ceil_div(slices * slice_threads, s->threads) < enough)
    slice_threads *= 2;
  s->slice_threads = usable_slice_threads(s, wf_forced(tuning->lanes, slice_threads));
  int64_t iterations = wf_ceil_div(units, s->slice_threads),
          groups = wf_ceil_div(slices * s->slice_threads, s->threads);
  // Two blocks a processor keep enough in flight if their strips are long, and leave fewer states.
  if (s->run_length * s->columns * wf_x_bytes(pass) >= 128) s->least_registers = 128;
  const int64_t registers = wf_max(registers_for(planner, pass, s), s->least_registers);
  int64_t wanted = wf_maps_stored(pass) ? wf_ceil_div(iterations, work) : blocks / groups;
  if (!small && !wf_maps_stored(pass))
    wanted = narrows || groups * 2 >= blocks
                 ? 1
                 : wf_filling_parts(planner, groups, s->threads, registers,
                                    transpose_bytes(pass, s->threads, s->columns));
  s->parts = wf_choose_parts(planner, pass, wanted, iterations,
                             s->columns == 1 ? WF_MAX_CHAIN * 8 : WF_MAX_CHAIN);
}

// Shares out the strips. A block is at least `narrowest` threads wide if that is possible, and up
// to `widest` where there is work enough.
static void plan_strips(const wf_gpu_planner *planner, wf_gpu_pass *pass, int columns,
                        int64_t narrowest, int64_t widest) {
  wf_gpu_variant *variant = &pass->variant;
  bool small = wf_is_small(planner, pass);
  int64_t slices = wf_slice_count(pass) / columns, length = pass->reduced[0].length;
  int64_t words = position_words(pass, columns);
  shape s = {.threads = wf_block_threads(planner, planner->tuning->threads), .columns = columns};
  s.narrowest = wf_min(wf_min(narrowest, s.threads), wf_ceil_power(slices));
  s.widest = wf_min(wf_min(widest, s.threads), wf_ceil_power(slices));
  // Long states, and the exponentials of f64, leave fewer registers for loads.
  bool heavy = wf_state_words(pass) > 16 ||
               (wf_x_bytes(pass) == 8 && pass->folds[0].kind == WF_FOLD_LOGSUMEXP);
  s.run_length = wf_within(wf_floor_power(planner->tuning->strip_words / words), 2, heavy ? 8 : 16);
  s.run_length = wf_forced(planner->tuning->unroll, s.run_length);
  if (length == 1) s.run_length = 1;
  if (!wf_folds_and_maps(pass) || planner->tuning->two_reads || !shape_resident(planner, pass, &s))
    shape_streaming(planner, pass, &s);

  // A short line is cut into as many strips as give every thread some, and no longer ones than that
  // needs. A small problem keeps the usual length, so as to share its kernel with other shapes.
  int64_t strips = wf_max(wf_ceil_div(length, s.run_length), 1),
          at_once = s.slice_threads * s.parts;
  bool short_line = (s.parts == 1 || s.clustered) && strips <= 2 * at_once;
  if (pass->reduced_rank == 1 && short_line)
    strips = wf_within(wf_ceil_div(strips, at_once) * at_once, 1, wf_max(length, 1));
  if (!small) s.run_length = wf_max(wf_ceil_div(length, strips), 1);
  int64_t units = length == 0 ? 0 : wf_slice_length(pass) / length * strips;
  int64_t iterations = wf_max(wf_ceil_div(units, at_once), 1);
  pass->parts = wf_within(wf_ceil_div(units, s.slice_threads), 1, s.parts);
  pass->layout.cluster = s.clustered ? (uint16_t)pass->parts : 1;
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = (uint64_t)s.slice_threads;
  pass->layout.iterations = (uint32_t)iterations;
  pass->layout.line_units = wf_divisor_of(strips);
  pass->layout.strip_length = (uint64_t)(length / strips);
  pass->layout.long_strips = (uint64_t)(length % strips);
  wf_map_threads(pass, s.threads, s.slice_threads, slices);

  variant->columns.count = columns;
  variant->loop.run_length = (int)s.run_length;
  // A fold with a one-word state loses nothing to a strip that may be short, and shares that
  // kernel.
  bool even = length % strips == 0 && (short_line || wf_state_words(pass) > 1);
  variant->loop.ragged = small || length == 0 ? WF_RAGGED_ANY
                         : even               ? WF_RAGGED_NEVER
                                              : WF_RAGGED_LAST;
  variant->grid.fixed_map = !small && (short_line || s.slice_threads == 1);
  variant->columns.resident = iterations == 1 && (wf_maps(pass) || variant->grid.fixed_map);
  variant->loop.cascade =
      columns == 1 && !variant->columns.resident && !wf_maps_stored(pass) && wf_rounds(pass) ? 16
                                                                                             : 0;
  int64_t width = (int64_t)s.threads / s.slice_threads * columns;
  variant->shared.exchange_slots =
      pass->layout.cluster > 1 ? (int)(wf_ceil_power(pass->parts) * width) : 0;
  if ((columns > 1 || (s.clustered && !variant->grid.slice_major)) && s.slice_threads > 1 &&
      !wf_maps_stored(pass))
    variant->shared.tile_bytes = (int)transpose_bytes(pass, s.threads, columns);
  const bool streams = iterations > 1 && !wf_maps(pass);
  wf_budget_registers(planner, pass,
                      wf_max(registers_for(planner, pass, &s), streams ? s.least_registers : 0));
}

// The columns that a thread would take, if alignment allowed. It holds a state for each, and they
// must stay in registers.
static int most_columns(const wf_gpu_planner *planner, const wf_gpu_pass *pass) {
  const wf_gpu_tuning *tuning = planner->tuning;
  if (pass->variant.job.is_fallback) return 1;
  int columns = (int)wf_min(wf_forced(tuning->columns, 16), 16 / wf_x_bytes(pass));
  // Fewer columns make longer runs, and a long state pays much for each run of halves.
  if (wf_x_bytes(pass) == 2 && wf_state_words(pass) > 2 && !wf_maps(pass))
    columns = (int)wf_min(columns, 4);
  while (columns > 1 && (columns * wf_state_words(pass) > tuning->column_state_words ||
                         transpose_bytes(pass, wf_block_threads(planner, tuning->threads),
                                         columns) > planner->traits->shared_bytes * 3 / 4))
    columns /= 2;
  return columns;
}

// Whether, in all that the fold reads, each row starts where the one before it ends.
static bool has_adjoining_rows(const wf_gpu_pass *pass) {
  const wf_gpu_axis *across = &pass->kept[0], *down = &pass->reduced[0];
  bool adjoining = pass->reduced_rank == 1 && across->stride[WF_OPERAND_X] == wf_x_bytes(pass);
  for (int operand = 0; operand < WF_OPERAND_OUTPUT; operand++)
    adjoining = adjoining && down->stride[operand] == across->length * across->stride[operand];
  return adjoining;
}

void wf_join_rows(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  wf_gpu_axis *across = &pass->kept[0], *down = &pass->reduced[0];
  const int64_t row_bytes = across->length * wf_x_bytes(pass),
                access = (int64_t)most_columns(planner, pass) * wf_x_bytes(pass);
  int64_t rows = 1, address_bits = pass->operand[WF_OPERAND_X].base;
  while (rows * row_bytes % access != 0) rows *= 2;
  for (int i = 1; i < pass->kept_rank; i++) address_bits |= pass->kept[i].stride[WF_OPERAND_X];
  const bool can = has_adjoining_rows(pass) && planner->aligned && address_bits % access == 0 &&
                   down->length >= rows && wf_affordable_parts(pass) >= rows;
  // It costs a second launch, which only long columns need anyway, and more states to merge. Only
  // the step from loads of one word to whole vectors repays that.
  const bool pays = access == 16 && rows >= 4 && row_bytes >= planner->tuning->joined_line &&
                    down->length >= planner->tuning->joined_length;
  if (!can || !pays || planner->tuning->skeleton) return;
  pass->joined_rows = rows;
  across->length *= rows;
  down->length /= rows;
  for (int operand = 0; operand < WF_OPERAND_OUTPUT; operand++) down->stride[operand] *= rows;
}

bool wf_plan_columns(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const wf_gpu_axis *axis = &pass->kept[0];
  int size = wf_x_bytes(pass);
  if (axis->stride[WF_OPERAND_X] != size) return false;
  const int columns = wf_column_vector(planner, pass, most_columns(planner, pass));
  int64_t access = (int64_t)columns * size;
  // Loads of one word do as well as a tile if they are only reduced, are at least a warp wide, and
  // a thread has more than two in flight.
  bool narrow = access < 8 && (access < 4 || wf_maps(pass) ||
                               axis->length < 32 * (int64_t)columns || wf_slice_length(pass) <= 2);
  if (!last_resort && (axis->length * size < tuning->column_line || narrow)) return false;

  move_longest_first(pass);
  pass->variant.skeleton = WF_SKELETON_COLUMNS;
  // A narrow block that starts within a sector shares too much of what it reads with the next.
  const int width = access <= 4 && wf_slice_length(pass) >= tuning->long_columns &&
                            !wf_is_small(planner, pass) && !wf_maps(pass)
                        ? 4
                        : 1;
  plan_strips(planner, pass, columns, wf_ceil_div(32, access),
              (int64_t)width * tuning->column_width);
  if (columns > 1) wf_use_vectors(planner, pass, axis, columns);
  wf_plan_prefetches(planner, pass);
  return true;
}

void wf_plan_general(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  int64_t along = pass->reduced[0].stride[WF_OPERAND_X],
          across = pass->kept[0].stride[WF_OPERAND_X];
  pass->variant.skeleton = WF_SKELETON_GENERAL;
  pass->variant.grid.slice_major =
      pass->kept[0].length == 1 || across == 0 || (along != 0 && along < across);
  if (!pass->variant.grid.slice_major || pass->reduced[0].length < 16) move_longest_first(pass);
  plan_strips(planner, pass, 1, pass->variant.grid.slice_major ? 1 : 8,
              pass->variant.grid.slice_major ? 1 : planner->tuning->column_width);
}
