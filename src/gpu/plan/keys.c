// Plans what reads keys: tables of states where groups are few, and else a radix sort.
#include <string.h>

#include "gpu/plan/planner.h"

#define TABLE_STEPS 1024 // that a team makes at most, which bounds its second chain of merges
#define MASK_BYTES 1024  // of a warp, in which its lanes match their keys
#define COUNT_BYTES (896 << 10) // of a sort's counts

static int peers_of(const wf_gpu_traits *traits) {
  return traits->warp_size == 32 && !traits->warps_in_lockstep ? 32 : 1;
}

static void choose_key_step(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_axis *axis = &pass->reduced[0];
  wf_gpu_operand *keys = &pass->operand[WF_OPERAND_KEYS];
  keys->step = axis->stride[WF_OPERAND_KEYS] != (int64_t)wf_dtype_size(keys->dtype) ? WF_STEP_ANY
               : wf_is_aligned(planner, pass, WF_OPERAND_KEYS, axis, 16) ? WF_STEP_ALIGNED
                                                                         : WF_STEP_DENSE;
}

// ---- Tables ----

// Whether a slice would share its cache lines with many others.
static bool is_one_of_many_columns(const wf_gpu_pass *job) {
  int64_t along = job->reduced[0].stride[WF_OPERAND_X];
  return wf_slice_count(job) > 4 && wf_max(along, -along) > 4 * (int64_t)wf_x_bytes(job);
}

static void choose_table_loads(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_axis *axis = &pass->reduced[0];
  int64_t size = wf_x_bytes(pass), vector = wf_min(16 / size, 4);
  if (axis->stride[WF_OPERAND_X] != size ||
      !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, vector * size))
    vector = 1;
  wf_use_vectors(planner, pass, axis, (int)vector);
  choose_key_step(planner, pass);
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
  // A scatter counts on positions and sectors lining up.
  planner->plan->workspace_bytes =
      (size_t)wf_ceil_div((int64_t)planner->plan->workspace_bytes, 128) * 128;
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
  pass->operand[operand].step =
      v.stride == (int64_t)wf_dtype_size(v.operand.dtype) ? WF_STEP_DENSE : WF_STEP_ANY;
  pass->reduced[0].stride[operand] = v.stride;
}

// Scans `rows` of 32-bit numbers in place.
static void add_scan(const wf_gpu_planner *planner, const wf_gpu_pass *sorting, wf_fold_choice fold,
                     vector numbers, wf_gpu_axis rows, int64_t length) {
  wf_gpu_pass *job = &planner->plan->derived_job;
  *job = *sorting;
  wf_make_plain(job, WF_SKELETON_SCAN);
  job->variant.scan = (wf_scan_variant){0};
  job->folds[0].kind = fold.kind;
  job->folds[0].variant = fold.variant;
  job->folds[0].outputs = job->output_count = 1;
  job->segments.length = 0;
  job->kept[0] = rows;
  job->reduced[0].length = length;
  numbers.operand.dtype = WF_U32;
  use_vector(job, WF_OPERAND_X, numbers);
  use_vector(job, WF_OPERAND_OUTPUT, numbers);
  wf_plan_scan(planner, job, rows.length == 1);
}

// One round of a sort.
typedef struct {
  int threads, shift, digit_bits;
  bool is_last;
  int64_t thread_keys, bin_bytes; // of a tile
  int64_t parts, part_keys;
  int64_t row_bytes; // of the counts, which have a row for each digit
} radix_round;

// The round that follows those that sorted by the lowest `shift` bits.
static radix_round choose_round(const wf_gpu_planner *planner, const wf_gpu_pass *job, int shift) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const int64_t length = job->reduced[0].length, peers = peers_of(planner->traits),
                processors = planner->traits->processors,
                room = planner->traits->shared_bytes - 1024;
  radix_round r = {.threads = wf_block_threads(planner, peers > 1 ? 256 : 32), .shift = shift};
  // A digit has a count and a mask for each team, a shift, an end, and two sectors of both arrays.
  const int64_t digit_bytes =
      4 * (r.threads / peers * (peers > 1 ? 2 : 1) + 2 + 4 * (int64_t)tuning->sector_keys);
  const int64_t most_bins =
      wf_floor_power(wf_min(wf_min(room * 2 / 3 / digit_bytes, r.threads), 1 << tuning->sort_bits));
  const int64_t bits = wf_max(wf_ceil_log2(job->segments.length + 1), 1) - shift;
  r.digit_bits = (int)wf_ceil_div(bits, wf_ceil_div(bits, wf_max(wf_ceil_log2(most_bins), 3)));
  r.is_last = r.digit_bits == bits;
  const int64_t bins = (int64_t)1 << r.digit_bits;
  r.bin_bytes = bins * digit_bytes + 4;
  r.thread_keys = wf_min((room - r.bin_bytes) / 8 / r.threads,
                         wf_forced(tuning->unroll, length > processors * 16384 ? 16 : 8));
  const int64_t tile = r.threads * r.thread_keys,
                most_parts = wf_min(COUNT_BYTES / 4 / bins, processors * tuning->sort_blocks);
  r.part_keys = wf_ceil_div(wf_max(length, 1), tile * most_parts) * tile;
  r.parts = wf_ceil_div(length, r.part_keys);
  r.row_bytes = wf_ceil_div(r.parts, 4) * 16;
  return r;
}

// A pass over the keys alone, with a work item for each part.
static wf_gpu_pass *add_key_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                 const radix_round *r, wf_skeleton skeleton, vector keys,
                                 vector counts) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_make_plain(pass, skeleton);
  use_vector(pass, WF_OPERAND_KEYS, keys);
  pass->operand[WF_OPERAND_PARTIALS] = counts.operand;
  if (r->is_last) {
    pass->operand[WF_OPERAND_OFFSETS] = job->operand[WF_OPERAND_OFFSETS];
    pass->segments.stride[WF_OPERAND_OFFSETS] = job->segments.stride[WF_OPERAND_OFFSETS];
  }
  pass->variant.keys = (wf_keys_variant){.peers = peers_of(planner->traits),
                                         .digit_bits = r->digit_bits,
                                         .sector_keys = planner->tuning->sector_keys};
  pass->sorting.groups = (uint64_t)job->segments.length;
  pass->sorting.shift = (uint32_t)r->shift;
  pass->layout.part_units = (uint64_t)r->part_keys;
  pass->layout.stored_stride = r->row_bytes;
  wf_map_threads(pass, r->threads, r->threads, r->parts);
  return pass;
}

static void add_count(const wf_gpu_planner *planner, const wf_gpu_pass *job, const radix_round *r,
                      vector keys, vector counts) {
  wf_gpu_pass *pass = add_key_pass(planner, job, r, WF_SKELETON_COUNT_KEYS, keys, counts);
  if (r->shift == 0 && job->fold_count == 0)
    use_vector(pass, WF_OPERAND_OUTPUT, vector_of(job, WF_OPERAND_OUTPUT));
  if (r->is_last)
    pass->groups =
        wf_max(r->parts, wf_ceil_div(job->segments.length + 1, 16 * (int64_t)r->threads));
  choose_key_step(planner, pass);
  pass->variant.loop.vector = 4;
  pass->variant.loop.unrolled = r->part_keys < 128 * (int64_t)r->threads ? 2 : 8;
  pass->variant.shared.tile_bytes = 4 << r->digit_bits;
  wf_budget_registers(planner, pass, 96);
  wf_finish_pass(planner, pass);
  if (r->parts == 0) return;
  const wf_gpu_axis digits = {
      .length = (int64_t)1 << r->digit_bits,
      .stride = {[WF_OPERAND_X] = r->row_bytes, [WF_OPERAND_OUTPUT] = r->row_bytes}};
  add_scan(planner, pass, (wf_fold_choice){WF_FOLD_SUM, 0}, counts, digits, r->parts);
}

// Sorts `keys` with their `values`, or else with their positions, which end in `order`.
static void add_rounds(const wf_gpu_planner *planner, const wf_gpu_pass *job, vector keys,
                       vector values, vector order) {
  radix_round rounds[WF_GPU_MAX_PASSES / 3];
  int count = 0;
  int64_t count_bytes = 0;
  for (int shift = 0; count == 0 || !rounds[count - 1].is_last;
       shift += rounds[count++].digit_bits) {
    rounds[count] = choose_round(planner, job, shift);
    count_bytes = wf_max(count_bytes, rounds[count].row_bytes << rounds[count].digit_bits);
  }
  const vector counts = new_vector(planner, count_bytes / 4, WF_U32);
  const int64_t length = job->reduced[0].length;
  if (length == 0) {
    add_count(planner, job, &rounds[count - 1], keys, counts); // which clears the offsets
    return;
  }
  vector sorted[2] = {0}, carried[2] = {order};
  for (int i = 0; i < wf_min(count - 1, 2); i++) sorted[i] = new_vector(planner, length, WF_U32);
  if (count > 1) carried[1] = new_vector(planner, length, WF_U32);
  for (int i = 0; i < count; i++) {
    const radix_round *r = &rounds[i];
    add_count(planner, job, r, keys, counts);
    wf_gpu_pass *pass = add_key_pass(planner, job, r, WF_SKELETON_SCATTER_KEYS, keys, counts);
    use_vector(pass, WF_OPERAND_VALUES, values);
    keys = sorted[i % 2];
    values = carried[(count - 1 - i) % 2];
    if (!r->is_last) use_vector(pass, WF_OPERAND_SORTED, keys);
    use_vector(pass, WF_OPERAND_ORDER, values);
    if (!values.operand.in_workspace) wf_bind(&values.operand, WF_OPERAND_ORDER);
    pass->variant.loop.unrolled = (int)r->thread_keys;
    pass->variant.shared.tile_bytes = (int)(8 * r->thread_keys * r->threads + r->bin_bytes);
    wf_budget_registers(planner, pass, planner->tuning->sort_registers + 3 * r->thread_keys);
    wf_finish_pass(planner, pass);
  }
  // An empty group ends where the one before it does.
  vector ends = {job->operand[WF_OPERAND_OFFSETS], job->segments.stride[WF_OPERAND_OFFSETS]};
  if (!ends.operand.in_workspace) wf_bind(&ends.operand, WF_OPERAND_OFFSETS);
  add_scan(planner, job, (wf_fold_choice){WF_FOLD_EXTREMUM, WF_PICK_MAX}, ends,
           (wf_gpu_axis){.length = 1}, job->segments.length + 1);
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
  add_rounds(planner, job, keys, values, order);
  if (!values.operand.used) return;
  order.operand.dtype = job->operand[WF_OPERAND_X].dtype;
  use_vector(job, WF_OPERAND_X, order);
  wf_drop_operand(job, WF_OPERAND_ORDER);
}
