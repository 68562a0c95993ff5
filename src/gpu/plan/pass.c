// Measures of a pass, and the steps that all skeletons take to fill one in.
#include "gpu/plan/planner.h"

static int64_t volume(const wf_gpu_axis *axes, int rank) {
  int64_t product = 1;
  for (int i = 0; i < rank; i++) product *= axes[i].length;
  return product;
}

int64_t wf_slice_count(const wf_gpu_pass *pass) { return volume(pass->kept, pass->kept_rank); }
int64_t wf_slice_length(const wf_gpu_pass *pass) {
  return volume(pass->reduced, pass->reduced_rank);
}
int64_t wf_input_bytes(const wf_gpu_pass *pass) {
  return wf_slice_count(pass) * wf_slice_length(pass) * wf_x_bytes(pass);
}

bool wf_is_small(const wf_gpu_planner *planner, const wf_gpu_pass *pass) {
  return wf_input_bytes(pass) <=
         (int64_t)planner->traits->processors * planner->tuning->small_bytes;
}

int64_t wf_joined_bytes(const wf_gpu_pass *pass) {
  // Every fold but the last may be followed by a word of padding, and then so may the last.
  return 4 * (int64_t)(wf_state_words(pass) + (pass->fold_count > 1 ? pass->fold_count : 0));
}

int wf_state_words(const wf_gpu_pass *pass) {
  int words = 0;
  for (int i = 0; i < pass->fold_count; i++) {
    const wf_fold_use *fold = &pass->folds[i];
    bool narrow = fold->narrow_state_bytes && pass->operand[WF_OPERAND_INDEX].dtype == WF_U32;
    words += ((narrow ? fold->narrow_state_bytes : fold->state_bytes) + 3) / 4;
  }
  return words;
}

bool wf_rounds(const wf_gpu_pass *pass) {
  bool rounds = false;
  for (int i = 0; i < pass->fold_count; i++) rounds = rounds || !pass->folds[i].associative;
  return rounds;
}

int wf_position_bytes(const wf_gpu_pass *pass) {
  int bytes = 0;
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_MASK; operand++)
    if (pass->operand[operand].used && !pass->operand[operand].map_only &&
        !pass->operand[operand].is_reloaded)
      bytes += (int)wf_dtype_size(pass->operand[operand].dtype);
  return bytes;
}

wf_divisor wf_divisor_of(int64_t length) {
  wf_divisor divisor = {.length = (uint64_t)length};
  if (length < 1 || length > INT32_MAX) return divisor;
  divisor.shift = (uint32_t)wf_ceil_log2(length);
  divisor.magic =
      (uint32_t)(((((uint64_t)1 << divisor.shift) - divisor.length) << 32) / divisor.length + 1);
  return divisor;
}

int wf_block_threads(const wf_gpu_planner *planner, int wanted) {
  return (int)wf_min(wf_max(wanted, planner->traits->warp_size),
                     wf_floor_power(planner->traits->max_threads));
}

int wf_cluster_limit(const wf_gpu_planner *planner, const wf_gpu_pass *pass) {
  bool fits_launch =
      wf_slice_count(pass) * planner->traits->max_cluster <= planner->traits->max_blocks;
  bool may = fits_launch && !pass->variant.job.is_fallback && !wf_maps_stored(pass) &&
             wf_state_words(pass) <= 32;
  return may ? (int)wf_min(planner->traits->max_cluster, WF_MAX_CLUSTER) : 1;
}

void wf_move_axis_first(wf_gpu_axis *axes, int axis) {
  wf_gpu_axis leader = axes[axis];
  for (int i = axis; i > 0; i--) axes[i] = axes[i - 1];
  axes[0] = leader;
}

void wf_map_threads(wf_gpu_pass *pass, int threads, int64_t slice_threads, int64_t slices) {
  pass->variant.grid.threads = threads;
  pass->layout.threads_shift = (uint32_t)wf_ceil_log2(slice_threads);
  pass->layout.slices_shift = (uint32_t)wf_ceil_log2(threads / slice_threads);
  pass->layout.slices = (uint64_t)slices;
  pass->groups = wf_ceil_div(slices, threads / slice_threads);
}

int64_t wf_affordable_parts(const wf_gpu_pass *pass) {
  // Within the promised 1% and 1 MB, of which a quick fold and its fallback get half each.
  int64_t budget = (wf_input_bytes(pass) / 104 + (900 << 10)) /
                   (pass->operand[WF_OPERAND_FALLBACK_FLAGS].used ? 2 : 1);
  return wf_max(budget / wf_max(wf_slice_count(pass) * wf_joined_bytes(pass), 1), 1);
}

int64_t wf_choose_parts(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t wanted,
                        int64_t units, int64_t chain) {
  int64_t parts = wf_forced(planner->tuning->parts, wanted);
  if (wf_maps_stored(pass)) return wf_within(parts, 1, wf_max(units, 1));
  if (wf_rounds(pass)) parts = wf_max(parts, wf_ceil_div(units, chain));
  return wf_within(wf_min(parts, wf_affordable_parts(pass)), 1, wf_max(units, 1));
}

bool wf_is_aligned(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int operand,
                   const wf_gpu_axis *axis, int64_t bytes) {
  int64_t bits = pass->operand[operand].base;
  for (int i = 0; i < pass->kept_rank; i++)
    if (&pass->kept[i] != axis) bits |= pass->kept[i].stride[operand];
  for (int i = 0; i < pass->reduced_rank; i++)
    if (&pass->reduced[i] != axis) bits |= pass->reduced[i].stride[operand];
  return planner->aligned && bits % bytes == 0;
}

int wf_column_vector(const wf_gpu_planner *planner, const wf_gpu_pass *pass, int64_t most) {
  const wf_gpu_axis *axis = &pass->kept[0];
  int64_t size = wf_x_bytes(pass), vector = wf_floor_power(wf_min(16 / size, most));
  while (vector > 1 && (axis->stride[WF_OPERAND_X] != size || axis->length % vector != 0 ||
                        !wf_is_aligned(planner, pass, WF_OPERAND_X, axis, vector * size)))
    vector /= 2;
  return (int)vector;
}

// Whether an operand is laid out as X is, so that X's aligned vectors are aligned in it too.
static bool is_laid_out_as_x(const wf_gpu_pass *pass, int operand) {
  int64_t size = (int64_t)wf_dtype_size(pass->operand[operand].dtype), x_size = wf_x_bytes(pass);
  bool alike = pass->operand[operand].base / size == pass->operand[WF_OPERAND_X].base / x_size;
  for (int i = 0; i < pass->kept_rank + pass->reduced_rank; i++) {
    const wf_gpu_axis *axis =
        i < pass->kept_rank ? &pass->kept[i] : &pass->reduced[i - pass->kept_rank];
    alike = alike && axis->stride[operand] / size == axis->stride[WF_OPERAND_X] / x_size;
  }
  return alike;
}

void wf_use_vectors(const wf_gpu_planner *planner, wf_gpu_pass *pass, const wf_gpu_axis *axis,
                    int vector) {
  pass->variant.loop.vector = vector;
  for (int operand = 0; operand < WF_OPERAND_OFFSETS; operand++) {
    wf_gpu_operand *use = &pass->operand[operand];
    if (!use->used || (operand > WF_OPERAND_MASK && operand < WF_OPERAND_OUTPUT)) continue;
    int64_t size = (int64_t)wf_dtype_size(use->dtype);
    bool aligned = wf_is_peeled(&pass->variant)
                       ? planner->aligned && is_laid_out_as_x(pass, operand)
                       : wf_is_aligned(planner, pass, operand, axis, wf_min(size * vector, 16));
    use->step = operand == WF_OPERAND_X         ? WF_STEP_ALIGNED
                : axis->stride[operand] == 0    ? WF_STEP_NONE
                : axis->stride[operand] != size ? WF_STEP_ANY
                : aligned                       ? WF_STEP_ALIGNED
                                                : WF_STEP_DENSE;
  }
}

static int64_t resident_blocks(const wf_gpu_planner *planner, int threads, int64_t registers) {
  int64_t granted = wf_ceil_div(wf_forced(planner->tuning->registers, registers), 8) * 8;
  return wf_within(
      wf_min(planner->tuning->processor_registers / granted, planner->traits->resident_threads) /
          threads,
      1, 16);
}

int64_t wf_filling_parts(const wf_gpu_planner *planner, int64_t groups, int threads,
                         int64_t registers, int64_t shared_bytes) {
  const wf_gpu_tuning *tuning = planner->tuning;
  int64_t processors = planner->traits->processors;
  int64_t resident = wf_min(resident_blocks(planner, threads, registers),
                            tuning->processor_shared_bytes / (shared_bytes + 2048));
  int64_t wave = processors * wf_max(resident, 1);
  // One wave leaves the fewest states to merge and no tail, if it is nearly full. Otherwise there
  // must be so many that the last does not matter.
  return wave / groups * groups * 4 >= wave * 3
             ? wave / groups
             : wf_ceil_div(processors * tuning->full_blocks * 256 / threads, groups);
}

// Blocks that hold long rows, or columns, leave memory idle while they merge. For all others a
// prefetch only costs, and so it does where reloaded inputs keep the cache busy.
void wf_plan_prefetches(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  const wf_gpu_tuning *tuning = planner->tuning;
  const bool is_rows = pass->variant.skeleton == WF_SKELETON_ROWS,
             clustered = pass->layout.cluster > 1;
  if (wf_is_small(planner, pass) || !wf_folds_and_maps(pass) || !wf_is_resident(&pass->variant) ||
      pass->operand[WF_OPERAND_Y].is_reloaded ||
      (is_rows && !clustered && pass->variant.grid.threads <= tuning->threads))
    return;
  const int64_t bytes = tuning->resident_lead / (is_rows && clustered ? 1 : 2);
  const int64_t item_bytes = wf_max(wf_input_bytes(pass) / (pass->parts * pass->groups), 1);
  wf_prefetch_ahead(pass, bytes * planner->traits->processors / item_bytes);
}

void wf_budget_registers(const wf_gpu_planner *planner, wf_gpu_pass *pass, int64_t registers) {
  pass->variant.grid.min_blocks =
      (int)resident_blocks(planner, pass->variant.grid.threads, registers);
}

wf_gpu_pass *wf_add_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *pass = &planner->plan->passes[planner->plan->pass_count++];
  *pass = *job;
  return pass;
}

void wf_finish_pass(const wf_gpu_planner *planner, wf_gpu_pass *pass) {
  wf_gpu_variant *variant = &pass->variant;
  int64_t items = pass->parts * pass->groups, blocks = wf_min(items, planner->traits->max_blocks);
  // A fallback pass usually has nothing to do, and few blocks find that out soonest.
  if (variant->job.is_fallback)
    blocks =
        wf_min(blocks, (int64_t)planner->traits->processors * wf_max(variant->grid.min_blocks, 2));
  variant->grid.loops = blocks < items || variant->job.is_fallback;
  variant->grid.split = pass->parts > 1;
  variant->grid.clustered = pass->layout.cluster > 1;
  variant->grid.parts_first =
      variant->grid.split && (variant->grid.parts_first || variant->grid.clustered);
  // Early blocks of the next kernel would crowd onto the processors that a sparse launch leaves
  // idle.
  pass->layout.releases_early = blocks >= 2 * (int64_t)planner->traits->processors ||
                                variant->job.is_fallback ||
                                pass->operand[WF_OPERAND_OUTPUT].in_workspace;
  pass->layout.iteration_units = pass->layout.part_units * (uint64_t)pass->parts;
  // Streamed loads leave the cache to whatever else is in it, but cost more than they save beside
  // many stores. A second read streams both, to keep the rest of its input there.
  bool writes_little = !wf_maps(pass) && wf_slice_length(pass) >= planner->tuning->streamed_length;
  variant->job.streams_input =
      (variant->job.streams_input && writes_little) || variant->job.backwards;
  int64_t largest =
      wf_max(wf_max(wf_slice_count(pass), wf_slice_length(pass) + pass->segments.length),
             wf_max(items, (int64_t)(pass->layout.stored | pass->layout.edges)));
  variant->grid.wide_counts = wf_is_wide_count(wf_max(largest, (int64_t)pass->selecting.picks));
  pass->layout.inner_items = wf_divisor_of(variant->grid.parts_first ? pass->parts : pass->groups);
  pass->layout.items = (uint64_t)items;
  pass->layout.blocks = (uint64_t)blocks;
}

void wf_drop_operand(wf_gpu_pass *pass, int operand) {
  pass->operand[operand] = (wf_gpu_operand){.dtype = pass->operand[operand].dtype};
  for (int i = 0; i < pass->kept_rank; i++) pass->kept[i].stride[operand] = 0;
  for (int i = 0; i < pass->reduced_rank; i++) pass->reduced[i].stride[operand] = 0;
  pass->segments.stride[operand] = 0;
}

void wf_drop_inputs(wf_gpu_pass *pass) {
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_MASK; operand++)
    wf_drop_operand(pass, operand);
  wf_drop_operand(pass, WF_OPERAND_INDEX);
  pass->variant.job.skips_nan = false;
}

void wf_drop_outputs(wf_gpu_pass *pass) {
  for (int i = 0; i < WF_MAX_OUTPUTS; i++) wf_drop_operand(pass, WF_OPERAND_OUTPUT + i);
  for (int operand = 0; operand < WF_OPERANDS; operand++)
    if (pass->operand[operand].map_only) wf_drop_operand(pass, operand);
  pass->output_count = 0;
  if (wf_maps(pass)) pass->variant.job.output = WF_OUTPUT_RESULTS;
}

void wf_make_plain(wf_gpu_pass *pass, wf_skeleton skeleton) {
  for (int operand = 0; operand < WF_GPU_OPERANDS; operand++) wf_drop_operand(pass, operand);
  for (int operand = WF_OPERAND_X; operand <= WF_OPERAND_INDEX; operand++)
    pass->operand[operand].dtype = WF_U32;
  pass->folds[0] = (wf_fold_use){.kind = WF_FOLD_BITWISE,
                                 .accumulator = WF_U32,
                                 .param_offset = WF_NO_PARAMS,
                                 .param_bytes = sizeof(wf_params),
                                 .state_bytes = 4,
                                 .associative = true};
  pass->fold_count = pass->kept_rank = 1;
  pass->kept[0].length = pass->parts = 1;
  pass->output_count = 0;
  pass->variant = (wf_gpu_variant){.skeleton = skeleton,
                                   .grid = {.min_blocks = 1},
                                   .loop = {.vector = 1, .unrolled = 1, .run_length = 1}};
}

void wf_place_in_workspace(const wf_gpu_planner *planner, wf_gpu_pass *pass, int operand,
                           int64_t bytes, int64_t count) {
  wf_drop_operand(pass, operand);
  pass->operand[operand] = (wf_gpu_operand){.used = true,
                                            .in_workspace = true,
                                            .dtype = WF_U8,
                                            .base = (int64_t)planner->plan->workspace_bytes};
  for (int i = 0; i < pass->kept_rank; i++) {
    pass->kept[i].stride[operand] = bytes;
    bytes *= pass->kept[i].length;
  }
  planner->plan->workspace_bytes += (size_t)wf_ceil_div(bytes * count, 16) * 16;
}
