// Plans gpu/kernels/columns.h: with vectors where the first kept axis is contiguous, and with
// single elements for any layout.
#include "plan/gpu_planner.h"

// Strips run along the longest reduced axis. Their order in memory matters little, since each
// place of a strip is a separate stretch of memory anyway.
static void lead_with_longest(wf_gpu_pass *pass) {
  int longest = 0;
  for (int i = 1; i < pass->reduced_rank; i++)
    if (pass->reduced[longest].length < 64 &&
        pass->reduced[i].length > pass->reduced[longest].length)
      longest = i;
  wf_gpu_axis axis = pass->reduced[longest];
  for (int i = longest; i > 0; i--) pass->reduced[i] = pass->reduced[i - 1];
  pass->reduced[0] = axis;
}

static int64_t strips_of(const wf_gpu_pass *pass, int64_t run_length) {
  int64_t length = pass->reduced[0].length;
  return length == 0 ? 0 : wf_slice_length(pass) / length * wf_ceil_div(length, run_length);
}

// Shares out the strips. A block is at least `narrowest` slices wide if that is possible, and up
// to `widest` where there is work enough.
static void plan_strips(const wf_gpu_planner *planner, wf_gpu_pass *pass, int columns,
                        int64_t narrowest, int64_t widest) {
  const wf_gpu_tuning *tuning = planner->tuning;
  wf_gpu_variant *variant = &pass->variant;
  int threads = wf_block_threads(planner, tuning->threads);
  int64_t slices = wf_slice_count(pass) / columns, length = pass->reduced[0].length;
  int64_t words = wf_ceil_div((int64_t)columns * wf_position_bytes(pass), 4);
  int64_t run_length = wf_within(wf_floor_power(40 / words), 2, wf_state_words(pass) > 16 ? 8 : 16);
  run_length = wf_forced(tuning->unroll, wf_min(run_length, wf_ceil_power(length)));
  narrowest = wf_min(wf_min(narrowest, threads), wf_ceil_power(slices));
  widest = wf_min(wf_min(widest, threads), wf_ceil_power(slices));

  bool small = wf_is_small(planner, pass);
  int64_t limit = wf_cluster_limit(planner, pass), units = strips_of(pass, run_length), lanes = 1,
          parts = 1;
  if (wf_folds_and_maps(pass) && !tuning->two_reads) {
    int64_t most_lanes = wf_forced(tuning->lanes, threads / wf_min(widest, 4 * narrowest));
    int64_t longer = !tuning->unroll && units > most_lanes * wf_min(limit, 8) && run_length < 16
                         ? 2 * run_length
                         : run_length;
    int64_t strips = strips_of(pass, longer);
    while (strips > most_lanes * limit && most_lanes < threads / narrowest) most_lanes *= 2;
    lanes = wf_min(wf_ceil_power(strips), most_lanes);
    parts = wf_ceil_div(strips, lanes);
    variant->resident = parts <= wf_min(limit, lanes);
    if (variant->resident) run_length = longer, units = strips;
  }
  if (!variant->resident) {
    int64_t blocks = (int64_t)planner->traits->processors * (small ? 1 : tuning->full_blocks);
    // A thread gets a few strips before its slice gets more lanes.
    int64_t work = wf_within(slices * units / (blocks * threads), 1, 4);
    lanes = wf_min(wf_ceil_power(wf_ceil_div(units, work)), threads / widest);
    while (small && lanes < wf_min(threads / narrowest, units) &&
           wf_ceil_div(slices * lanes, threads) * 4 < blocks * 3)
      lanes *= 2;
    lanes = wf_min(wf_forced(tuning->lanes, lanes), threads);
    int64_t batches = wf_ceil_div(units, lanes);
    int64_t wanted = wf_maps_stored(pass) ? wf_ceil_div(batches, work)
                                          : blocks / wf_ceil_div(slices, threads / lanes);
    parts = wf_choose_parts(planner, pass, wanted, batches,
                            columns == 1 ? WF_MAX_CHAIN * 8 : WF_MAX_CHAIN);
    if (!(small || tuning->cluster) || variant->normalises) limit = 1;
  }

  int64_t part_units = wf_max(wf_ceil_div(wf_ceil_div(units, parts), lanes), 1) * lanes;
  int64_t strips = wf_max(wf_ceil_div(length, run_length), 1);
  pass->parts = wf_max(wf_ceil_div(units, part_units), 1);
  int64_t posts = wf_ceil_power(pass->parts) * (threads / lanes);
  bool clustered = pass->parts > 1 && pass->parts <= wf_min(limit, lanes) &&
                   (!variant->lanes_first || lanes == threads) &&
                   posts * columns * wf_joined_bytes(pass) <= planner->traits->shared_bytes / 2;
  pass->layout.cluster = clustered ? (uint32_t)pass->parts : 1;
  pass->layout.units = (uint64_t)units;
  pass->layout.part_units = (uint64_t)part_units;
  pass->layout.batches = (uint32_t)(part_units / lanes);
  pass->layout.line_units = wf_divisor_of(strips);
  pass->layout.strip_length = (uint32_t)(length / strips);
  pass->layout.long_strips = (uint64_t)(length % strips);
  wf_seat_threads(pass, threads, lanes, slices);

  variant->columns = columns;
  variant->run_length = (int)run_length;
  variant->ragged = length != strips * run_length;
  variant->cascade = columns == 1 && !variant->resident && !wf_maps_stored(pass) ? 16 : 0;
  variant->board_posts = clustered ? (int)posts : 0;
  variant->streams_input =
      variant->streams_input && (variant->resident || !wf_folds_and_maps(pass));
  wf_budget_registers(
      planner, pass,
      wf_max(64, 32 + run_length * words + (int64_t)(columns + 3) * wf_state_words(pass)));
}

bool wf_plan_columns(const wf_gpu_planner *planner, wf_gpu_pass *pass, bool last_resort) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const wf_gpu_axis *axis = &pass->kept[0];
  int size = wf_x_bytes(pass);
  if (axis->stride[WF_OPERAND_X] != size) return false;
  // A thread holds a state for each column, and they must stay in registers.
  int columns = pass->variant.redoes ? 1 : (int)wf_min(wf_forced(tuning->columns, 16), 16 / size);
  while (columns > 1 &&
         (columns * wf_state_words(pass) > 32 || axis->length % columns != 0 ||
          !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, (int64_t)columns * size)))
    columns /= 2;
  int64_t access = (int64_t)columns * size;
  if (!last_resort && (axis->length * size < tuning->column_line || access < tuning->column_access))
    return false;

  lead_with_longest(pass);
  pass->variant.skeleton = WF_SKELETON_COLUMNS;
  plan_strips(planner, pass, columns, wf_ceil_div(32, access), 32);
  if (columns > 1) wf_use_vectors(planner, pass, axis, columns);
  return true;
}

void wf_plan_general(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  int64_t along = pass->reduced[0].stride[WF_OPERAND_X],
          across = pass->kept[0].stride[WF_OPERAND_X];
  pass->variant.skeleton = WF_SKELETON_GENERAL;
  pass->variant.lanes_first =
      pass->kept[0].length == 1 || across == 0 || (along != 0 && along < across);
  if (!pass->variant.lanes_first || pass->reduced[0].length < 16) lead_with_longest(pass);
  plan_strips(planner, pass, 1, pass->variant.lanes_first ? 1 : 8,
              pass->variant.lanes_first ? 1 : 32);
}
