// Plans what reads keys: tables of states where groups are few, and else a radix sort.
#include <string.h>

#include "gpu/plan/planner.h"

#define TABLE_STEPS 1024 // that a team makes at most, which bounds its second chain of merges
#define MASK_BYTES 1024  // of a warp, in which its lanes match their keys
#define COUNT_BYTES (896 << 10) // of a sort's counts

static int peers_of(const wf_gpu_traits *traits) {
  return traits->warp_size == 32 && !traits->warps_in_lockstep ? 32 : 1;
}

// ---- Tables ----

// Whether a slice would share its cache lines with many others.
static bool is_one_of_many_columns(const wf_gpu_pass *job) {
  int64_t along = job->reduced[0].stride[WF_OPERAND_X];
  return wf_slice_count(job) > 4 && wf_max(along, -along) > 4 * (int64_t)wf_x_bytes(job);
}

static void choose_table_loads(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_axis *axis = &pass->reduced[0];
  wf_gpu_operand *keys = &pass->operand[WF_OPERAND_KEYS];
  int64_t size = wf_x_bytes(pass), vector = wf_min(16 / size, 4);
  if (axis->stride[WF_OPERAND_X] != size ||
      !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, vector * size))
    vector = 1;
  wf_use_vectors(planner, pass, axis, (int)vector);
  keys->step = axis->stride[WF_OPERAND_KEYS] != (int64_t)wf_dtype_size(keys->dtype) ? WF_STEP_ANY
               : wf_is_aligned(planner, pass, WF_OPERAND_KEYS, axis, 16) ? WF_STEP_ALIGNED
                                                                         : WF_STEP_DENSE;
  pass->variant.loop.ragged = axis->length % vector ? WF_RAGGED_ANY : WF_RAGGED_NEVER;
  pass->variant.loop.unrolled = (int)wf_forced(planner->tuning->unroll, 2);
}

wf_gpu_pass *wf_add_tables(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t groups = job->segments.length, length = job->reduced[0].length,
          slices = wf_slice_count(job);
  int64_t peers = peers_of(planner->traits), slot_bytes = wf_joined_bytes(job) + wf_rounds(job);
  int64_t least_teams = wf_block_threads(planner, 32) / peers,
          table_bytes = wf_ceil_power(groups) * slot_bytes;
  int64_t room = wf_min(planner->traits->shared_bytes, 48 << 10) - 1024 -
                 (peers == 1 ? least_teams * 32 : 2048 + 4 * MASK_BYTES);
  bool has_arguments = false;
  for (int i = 0; i < WF_MAX_SLICE_ARGUMENTS; i++)
    has_arguments |= job->operand[WF_OPERAND_SLICE + i].used;
  // Each slice's tables take their own share of the workspace.
  if (wf_maps(job) || has_arguments || wf_state_words(job) > 16 ||
      table_bytes * least_teams > room || is_one_of_many_columns(job) ||
      2 * slices * table_bytes * least_teams > 16 * length + (512 << 10) || tuning->two_reads)
    return NULL;

  int64_t budget = (16 * length + (512 << 10)) / slices;
  int64_t copies = wf_floor_power(
      wf_min(wf_min(tuning->table_bytes, budget / least_teams / 2) / table_bytes, peers));
  int64_t teams = wf_within(wf_floor_power(room / (copies * table_bytes)), least_teams,
                            wf_block_threads(planner, 128) / peers);
  teams = wf_max(wf_min(teams, wf_floor_power(budget / (2 * copies * table_bytes))), least_teams);
  int64_t most_parts = wf_max(budget / (teams * (copies + 1) * table_bytes), 1);
  if (wf_rounds(job) && most_parts * teams * peers * TABLE_STEPS < length) return NULL;

  memmove(job->kept + 1, job->kept, (size_t)job->kept_rank++ * sizeof *job->kept);
  job->kept[0] = job->segments;
  wf_drop_operand(job, WF_OPERAND_OFFSETS);
  wf_drop_operand(job, WF_OPERAND_ORDER);
  job->segments = (wf_gpu_axis){0};
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_gpu_variant *v = &pass->variant;
  v->skeleton = WF_SKELETON_TABLES;
  v->keys = (wf_keys_variant){
      .peers = (int)peers, .digit_bits = wf_ceil_log2(groups), .copies = (int)copies};
  v->shared.tile_bytes = (int)(wf_ceil_div(teams * copies * table_bytes, 4) * 4 +
                               (copies < peers ? teams * MASK_BYTES : 0));
  v->loop.cascade = wf_rounds(job) ? WF_MAX_CHAIN : 0;
  v->grid.slice_major = v->grid.fixed_map = true;
  pass->sorting.groups = (uint64_t)groups;
  choose_table_loads(planner, pass);
  int64_t threads = teams * peers, batch = threads * v->loop.unrolled * v->loop.vector;
  int64_t registers = (copies < peers ? 64 : 40) + 16 * v->loop.unrolled + 4 * wf_state_words(pass);
  wf_map_threads(pass, (int)threads, threads, slices);
  wf_budget_registers(planner, pass, registers);
  // A table must repay its clearing and its merge.
  int64_t parts =
      wf_min(wf_filling_parts(planner, slices, (int)threads, registers, v->shared.tile_bytes),
             length / wf_max(teams * copies * groups, batch));
  if (wf_rounds(job)) parts = wf_max(parts, wf_ceil_div(length, threads * TABLE_STEPS));
  pass->parts = wf_within(wf_forced(tuning->parts, parts), 1, most_parts);
  pass->layout.part_units = (uint64_t)(threads * v->loop.unrolled);
  pass->layout.iterations = (uint32_t)wf_ceil_div(length, pass->parts * batch);

  int64_t stored = pass->parts * teams;
  wf_drop_outputs(pass);
  wf_place_in_workspace(planner, pass, WF_OPERAND_OUTPUT, wf_joined_bytes(pass), stored);
  if (wf_rounds(job))
    wf_place_in_workspace(planner, pass, WF_OPERAND_PARTIALS, wf_joined_bytes(pass),
                          stored * copies);
  pass->layout.part_stride = wf_slice_count(pass) * wf_joined_bytes(pass);
  pass->written = stored;
  v->job.output = WF_OUTPUT_STATES;
  wf_finish_pass(planner, pass);
  wf_drop_operand(job, WF_OPERAND_KEYS);
  return pass;
}

// ---- Sorting ----

// An operand along the keys' axis.
typedef struct {
  wf_gpu_operand operand;
  int64_t stride;
} vector;

static vector new_vector(const wf_gpu_planner *planner, int64_t length, wf_dtype dtype) {
  vector v = {{.used = true,
               .in_workspace = true,
               .dtype = dtype,
               .base = (int64_t)planner->plan->workspace_bytes},
              4};
  planner->plan->workspace_bytes += (size_t)wf_ceil_div(wf_max(length, 1), 4) * 16;
  return v;
}

static vector vector_of(const wf_gpu_pass *job, int operand) {
  return (vector){job->operand[operand], job->reduced[0].stride[operand]};
}

static void use_vector(wf_gpu_pass *pass, int operand, vector v) {
  pass->operand[operand] = v.operand;
  pass->reduced[0].stride[operand] = v.stride;
}

// A pass over the keys alone, with a work item for each of `items`.
static wf_gpu_pass *add_key_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                 wf_skeleton skeleton, vector keys, int threads, int64_t items) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_make_plain(pass, skeleton);
  use_vector(pass, WF_OPERAND_KEYS, keys);
  pass->variant.keys.peers = peers_of(planner->traits);
  pass->sorting.groups = (uint64_t)job->segments.length;
  wf_map_threads(pass, threads, threads, items);
  return pass;
}

static void add_scan_of_counts(const wf_gpu_planner *planner, const wf_gpu_pass *counting) {
  wf_gpu_pass *job = &planner->plan->derived_job;
  *job = *counting;
  wf_make_plain(job, WF_SKELETON_SCAN);
  job->variant.scan = (wf_scan_variant){0};
  job->folds[0].kind = WF_FOLD_SUM;
  job->folds[0].outputs = job->output_count = 1;
  job->segments.length = 0;
  job->kept[0].length = (int64_t)1 << counting->variant.keys.digit_bits;
  job->reduced[0].length = counting->groups;
  const int operands[] = {WF_OPERAND_X, WF_OPERAND_OUTPUT};
  for (int i = 0; i < 2; i++) {
    use_vector(job, operands[i], (vector){counting->operand[WF_OPERAND_PARTIALS], 4});
    job->kept[0].stride[operands[i]] = counting->layout.stored_stride;
  }
  wf_plan_scan(planner, job, false);
}

// Sorts `keys` with their `values`, or else with their positions, which end in `order`.
static vector add_rounds(const wf_gpu_planner *planner, const wf_gpu_pass *job, vector keys,
                         vector values, vector order) {
  int64_t length = job->reduced[0].length, peers = peers_of(planner->traits);
  int threads = wf_block_threads(planner, peers > 1 ? 256 : 32);
  int bits = (int)wf_max(wf_ceil_log2(job->segments.length + 1), 1);
  int rounds = (int)wf_ceil_div(bits, wf_within(wf_ceil_log2(threads), 3,
                                                planner->traits->shared_bytes < 96 << 10 ? 6 : 8)),
      digit_bits = (int)wf_ceil_div(bits, rounds);
  // A digit has a count and a mask for each team, a shift, an end, and two sectors of both arrays.
  int64_t digit_words =
      threads / peers * (peers > 1 ? 2 : 1) + 2 + 4 * planner->tuning->sector_keys;
  int64_t bins = (int64_t)1 << digit_bits, bin_bytes = 4 * (bins * digit_words + 1);
  int64_t each =
      wf_min(wf_floor_power((planner->traits->shared_bytes - bin_bytes - 1024) / 8 / threads),
             wf_forced(planner->tuning->unroll,
                       length > (int64_t)planner->traits->processors * 16384 ? 16 : 8));
  int64_t most_parts = wf_min(COUNT_BYTES / 4 / bins,
                              (int64_t)planner->traits->processors * planner->tuning->sort_blocks);
  int64_t share = wf_ceil_div(length, wf_max(threads * each * most_parts, 1)) * threads * each;
  int64_t parts = wf_ceil_div(length, share), pitch = wf_ceil_div(parts, 4) * 4;
  vector counts = new_vector(planner, bins * pitch, WF_U32), sorted[2], carried[2] = {order};
  for (int i = 0; i < wf_min(rounds, 2); i++) sorted[i] = new_vector(planner, length, WF_U32);
  if (rounds > 1) carried[1] = new_vector(planner, length, WF_U32);

  for (int round = 0; round < rounds; round++) {
    int to = (rounds - 1 - round) % 2;
    for (int scatters = 0; scatters < 2; scatters++) {
      wf_gpu_pass *pass =
          add_key_pass(planner, job, scatters ? WF_SKELETON_SCATTER_KEYS : WF_SKELETON_COUNT_KEYS,
                       keys, threads, parts);
      pass->operand[WF_OPERAND_PARTIALS] = counts.operand;
      if (scatters) use_vector(pass, WF_OPERAND_VALUES, values);
      if (scatters) use_vector(pass, WF_OPERAND_SORTED, sorted[to]);
      if (scatters) use_vector(pass, WF_OPERAND_ORDER, carried[to]);
      if (!scatters && round == 0 && job->fold_count == 0)
        use_vector(pass, WF_OPERAND_OUTPUT, vector_of(job, WF_OPERAND_OUTPUT));
      pass->variant.keys.digit_bits = digit_bits;
      pass->variant.keys.sector_keys = planner->tuning->sector_keys;
      pass->variant.loop.unrolled = (int)each;
      pass->variant.shared.tile_bytes = (int)(scatters ? 8 * each * threads + bin_bytes : 4 * bins);
      pass->sorting.shift = (uint32_t)(round * digit_bits);
      pass->layout.part_units = (uint64_t)share;
      pass->layout.stored_stride = 4 * pitch;
      wf_budget_registers(planner, pass,
                          scatters ? planner->tuning->sort_registers + 3 * each : 32);
      wf_finish_pass(planner, pass);
      if (!scatters) add_scan_of_counts(planner, pass);
    }
    keys = sorted[to];
    values = carried[to];
    if (!values.operand.in_workspace) wf_bind(&values.operand, WF_OPERAND_ORDER);
  }
  return keys;
}

// Whether the sort can take the elements themselves along, which spares gathering them.
static bool carries_elements(const wf_gpu_pass *job) {
  return job->fold_count > 0 && !wf_maps(job) && wf_slice_count(job) == 1 &&
         wf_position_bytes(job) == 4 && wf_x_bytes(job) == 4 &&
         !job->operand[WF_OPERAND_INDEX].used;
}

void wf_add_sort(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int64_t length = job->reduced[0].length, groups = job->segments.length;
  if (!job->operand[WF_OPERAND_ORDER].used) {
    use_vector(job, WF_OPERAND_ORDER, new_vector(planner, length, WF_I32));
    job->operand[WF_OPERAND_OFFSETS] = new_vector(planner, groups + 1, WF_I32).operand;
    job->segments.stride[WF_OPERAND_OFFSETS] = 4;
  }
  vector order = vector_of(job, WF_OPERAND_ORDER), values = {0},
         keys = vector_of(job, WF_OPERAND_KEYS);
  if (carries_elements(job)) {
    values = vector_of(job, WF_OPERAND_X);
    wf_bind(&values.operand, WF_OPERAND_X);
  }
  if (length > 0) keys = add_rounds(planner, job, keys, values, order);

  int threads = wf_block_threads(planner, 128);
  wf_gpu_pass *pass = add_key_pass(planner, job, WF_SKELETON_KEY_OFFSETS, keys, threads,
                                   wf_ceil_div(groups + 1, threads));
  pass->operand[WF_OPERAND_OFFSETS] = job->operand[WF_OPERAND_OFFSETS];
  pass->segments.stride[WF_OPERAND_OFFSETS] = job->segments.stride[WF_OPERAND_OFFSETS];
  wf_finish_pass(planner, pass);

  if (!values.operand.used) return;
  order.operand.dtype = job->operand[WF_OPERAND_X].dtype;
  use_vector(job, WF_OPERAND_X, order);
  wf_drop_operand(job, WF_OPERAND_ORDER);
}
