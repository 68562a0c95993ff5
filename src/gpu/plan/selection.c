// Plans top_k, the quantiles and sample: by the length of a slice, a thread, a warp or a block
// takes it, and for long ones a first pass summarises its chunks.
#include "gpu/plan/selection.h"

#include "fold/dtype.h"
#include "ops/select/sampling.h"

#define THREAD_LENGTH 32 // the longest slice of select/by_thread.h
#define WARP_LENGTH 1024 // and of select/by_warp.h
#define WARP_PICKS 64
#define FEW_QUANTILES 4 // more share a sort
#define QUANTILE_CAPACITY 128
#define SAMPLE_CAPACITY 1536
#define SCRATCH_BYTES 6144 // of shared memory, kept for merges and scans

static wf_fold_kind kind_of(const wf_gpu_pass *job) { return job->folds[0].kind; }

// A narrow float has the upper bits of its f32's key, and a narrow integer one to spare.
static int key_bits(const wf_gpu_pass *job) {
  wf_dtype dtype = job->operand[WF_OPERAND_X].dtype;
  int bits = 8 * wf_x_bytes(job);
  if (bits >= 32 || job->operand[WF_OPERAND_Y].used) return (int)wf_max(bits, 32);
  return wf_is_integer(dtype) ? bits + 1 : dtype == WF_BF16 ? 16 : dtype == WF_F16 ? 19 : 12;
}

// Whether no key can stand for a position that is left out, though some may be.
static bool lacks_spare_key(const wf_gpu_pass *job) {
  return job->operand[WF_OPERAND_MASK].used && wf_x_bytes(job) >= 4 &&
         wf_is_integer(job->operand[WF_OPERAND_X].dtype);
}

// Whether neighbouring slices lie closer in memory than a slice's own elements.
static bool is_outer(const wf_gpu_pass *job) {
  int64_t along = job->reduced[0].stride[WF_OPERAND_X], across = job->kept[0].stride[WF_OPERAND_X];
  return job->kept[0].length >= 8 && across > 0 && across < wf_max(along, -along);
}

static void choose_loads(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  const wf_gpu_axis *axis = &job->reduced[0];
  int size = wf_x_bytes(job), vector = 16 / size;
  bool whole = axis->length % vector == 0;
  if (axis->stride[WF_OPERAND_X] != size || axis->length < vector ||
      (!whole && job->reduced_rank > 1) || !wf_is_aligned(planner, job, WF_OPERAND_X, axis, 16))
    vector = 1;
  wf_use_vectors(planner, job, axis, vector);
  job->variant.loop.ragged = vector > 1 && !whole ? WF_RAGGED_ANY : WF_RAGGED_NEVER;
  job->variant.loop.unrolled = vector == 1 ? 16 : vector == 16 ? 2 : 4;
  job->variant.select.key_bits = key_bits(job);
  job->selecting.length = job->selecting.nodes[0] = (uint64_t)wf_slice_length(job);
}

wf_gpu_pass *wf_add_selection_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                   wf_skeleton skeleton, int threads, int slice_threads,
                                   int64_t parts) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  pass->variant.skeleton = skeleton;
  pass->variant.grid.fixed_map = pass->variant.grid.slice_major = pass->variant.grid.parts_first =
      true;
  pass->parts = parts;
  wf_map_threads(pass, threads, slice_threads, wf_slice_count(pass));
  bool is_sparse = pass->groups * parts * threads <= (int64_t)planner->traits->processors * 512;
  wf_budget_registers(planner, pass, is_sparse || wf_x_bytes(pass) == 8 ? 128 : 64);
  wf_finish_pass(planner, pass);
  pass->variant.job.streams_input = false;
  // The pass that follows has few blocks, and should be waiting when this one ends.
  pass->layout.releases_early |= job->operand[WF_OPERAND_PARTIALS].used;
  return pass;
}

static int64_t usable_shared_bytes(const wf_gpu_planner *planner) {
  return wf_min(planner->traits->shared_bytes, 48 << 10) - SCRATCH_BYTES;
}

int64_t wf_most_entries(const wf_gpu_planner *planner, int64_t bytes) {
  return wf_floor_power((usable_shared_bytes(planner) - WF_NOTES_BYTES) / bytes);
}

int wf_sweeping_threads(const wf_gpu_planner *planner, int64_t blocks, int64_t elements) {
  // More would gain nothing, and PoCL takes minutes over barriers in branches, and gets some wrong.
  if (planner->traits->threads_in_turn) return planner->traits->warp_size;
  // With slices to spare, small blocks spend the fewest instructions on what each does once.
  int64_t filling = wf_floor_power(planner->traits->processors * 1024 / blocks);
  int64_t threads = wf_max(wf_floor_power(elements / planner->tuning->swept_elements),
                           wf_min(filling, wf_ceil_power(elements / 4)));
  // Without warps a merge takes shared memory for every thread.
  int64_t most = planner->traits->warp_size >= 8 ? 512 : 128;
  return wf_block_threads(planner,
                          (int)wf_forced(planner->tuning->lanes, wf_within(threads, 32, most)));
}

static int64_t padded(int64_t bytes) { return wf_ceil_div(bytes, 128) * 128; }

void wf_lay_out_block(wf_gpu_pass *pass, int64_t capacity) {
  wf_select_variant *v = &pass->variant.select;
  v->capacity = (int)capacity;
  if (!v->digit_bits)
    v->digit_bits = wf_ceil_log2(wf_max(wf_min(4 * (int64_t)pass->variant.grid.threads, 1024),
                                        wf_max(pass->variant.grid.threads, 256)));
  int64_t histogram = (v->wide_tallies ? 8 : 4) << v->digit_bits;
  v->list_at = v->entries_at + (int)padded(wf_max(capacity * wf_entry_bytes(pass), histogram));
  pass->variant.shared.tile_bytes =
      v->list_at + (int)padded(v->levels ? capacity * wf_index_bytes(pass) : 0) + WF_NOTES_BYTES;
}

// ---- Short slices ----

static void hold_in_registers(wf_gpu_pass *job, int threads) {
  int64_t vectors = wf_ceil_div(wf_slice_length(job), (int64_t)threads * job->variant.loop.vector);
  // Few lengths of kernel serve all lengths of slice.
  job->variant.loop.unrolled =
      (int)(vectors > 12 ? wf_ceil_div(vectors, 4) * 4 : wf_max(vectors, 1));
}

static int64_t registers_to_hold(const wf_gpu_pass *pass) {
  return 32 + (int64_t)pass->variant.loop.unrolled * pass->variant.loop.vector *
                  wf_key_bytes(pass) / 4 * 3 / 2;
}

static void add_by_thread(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  hold_in_registers(job, 1);
  wf_gpu_pass *pass = wf_add_selection_pass(planner, job, WF_SKELETON_SELECT_BY_THREAD,
                                            wf_block_threads(planner, 128), 1, 1);
  wf_budget_registers(planner, pass, 2 * registers_to_hold(pass));
}

static bool add_by_warp(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  const wf_gpu_traits *traits = planner->traits;
  int64_t length = wf_slice_length(job), picks = (int64_t)job->selecting.picks;
  bool is_top_k = kind_of(job) == WF_FOLD_TOP_K, transposed = is_outer(job);
  int threads = wf_block_threads(planner, transposed ? 256 : 128);
  int64_t warps = threads / 32, keys_bytes = warps * (length + 5 * 32) * wf_key_bytes(job);
  if (traits->warp_size != 32 || traits->warps_in_lockstep || kind_of(job) == WF_FOLD_SAMPLE ||
      length > WARP_LENGTH || picks > (is_top_k ? WARP_PICKS : FEW_QUANTILES) ||
      lacks_spare_key(job))
    return false;
  wf_select_variant *v = &job->variant.select;
  v->transposed = transposed && keys_bytes <= usable_shared_bytes(planner);
  v->capacity = is_top_k ? 2 * (int)wf_max(wf_ceil_power(picks), 16) : 0;
  hold_in_registers(job, 32);
  keys_bytes =
      v->transposed ? (warps * job->variant.loop.unrolled + 1) * 32 * wf_key_bytes(job) : 0;
  job->variant.shared.tile_bytes =
      (int)wf_max(warps * v->capacity * wf_entry_bytes(job), keys_bytes);
  wf_gpu_pass *pass =
      wf_add_selection_pass(planner, job, WF_SKELETON_SELECT_BY_WARP, threads, 32, 1);
  wf_budget_registers(planner, pass, registers_to_hold(pass) - 12);
  return true;
}

// ---- Chunks ----

// Adds a level whose nodes each have 2^shift of the last, and returns the bytes of all summaries.
static int64_t add_level(wf_gpu_pass *job, int shift, int64_t bytes) {
  wf_selecting *s = &job->selecting;
  int level = ++job->variant.select.levels;
  s->node_shift[level] = (uint32_t)shift;
  s->nodes[level] = (uint64_t)wf_ceil_div((int64_t)s->nodes[level - 1], (int64_t)1 << shift);
  s->maxima_at[level] = (uint64_t)bytes;
  return bytes + wf_ceil_div((int64_t)s->nodes[level], 16) * 16 * wf_key_bytes(job);
}

// Shares a chunk among a team, each of whose threads loads up to 16 elements of it.
static void form_teams(wf_gpu_pass *pass, bool across_slices, int threads) {
  wf_gpu_loop *loop = &pass->variant.loop;
  int64_t vectors = ((int64_t)1 << pass->selecting.node_shift[1]) / loop->vector;
  int64_t team = wf_max(vectors * loop->vector / 16,
                        across_slices ? 1 : wf_min(vectors, loop->vector == 1 ? 16 : 4));
  team = wf_min(team, threads);
  pass->variant.select.team = (int)team;
  pass->variant.select.chunk_vectors = (int)(vectors / team);
  loop->unrolled = (int)wf_max(loop->unrolled, vectors / team);
}

static void add_summary_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                             bool across_slices) {
  wf_gpu_pass *draft = &planner->plan->derived_job;
  if (draft != job) *draft = *job;
  wf_drop_outputs(draft);
  int threads = wf_block_threads(planner, wf_is_small(planner, job) && !across_slices ? 128 : 256);
  if (planner->traits->threads_in_turn) threads = planner->traits->warp_size;
  form_teams(draft, across_slices, threads);
  int slice_threads =
      across_slices ? (int)wf_max(threads / 32, draft->variant.select.team) : threads;
  int64_t batch = slice_threads / draft->variant.select.team * draft->variant.loop.unrolled /
                  draft->variant.select.chunk_vectors;
  // Later batches hide the latency of what a block does first.
  if (!wf_is_small(planner, job)) batch *= planner->tuning->summarised_batches;
  draft->layout.part_units = (uint64_t)batch;
  wf_gpu_pass *pass =
      wf_add_selection_pass(planner, draft, WF_SKELETON_SUMMARISE, threads, slice_threads,
                            wf_ceil_div((int64_t)draft->selecting.nodes[1], batch));
  pass->variant.grid.slice_major = pass->variant.grid.parts_first = !across_slices;
  wf_finish_pass(planner, pass);
  pass->variant.job.streams_input = false;
  pass->layout.releases_early = true;
}

// The maxima of one level are the input of the next.
static void add_upper_summary_pass(const wf_gpu_planner *planner, const wf_gpu_pass *job,
                                   int level) {
  wf_gpu_pass *draft = &planner->plan->derived_job;
  *draft = *job;
  wf_drop_inputs(draft);
  draft->operand[WF_OPERAND_X] = job->operand[WF_OPERAND_PARTIALS];
  draft->operand[WF_OPERAND_X].dtype = wf_unsigned_of_size((size_t)wf_key_bytes(job));
  draft->operand[WF_OPERAND_X].base += (int64_t)job->selecting.maxima_at[level - 1];
  for (int i = 0; i < job->kept_rank; i++)
    draft->kept[i].stride[WF_OPERAND_X] = job->kept[i].stride[WF_OPERAND_PARTIALS];
  draft->reduced_rank = 1;
  draft->reduced[0] = (wf_gpu_axis){.length = (int64_t)job->selecting.nodes[level - 1],
                                    .stride[WF_OPERAND_X] = wf_key_bytes(job)};
  draft->folds[0].variant = 0;
  choose_loads(planner, draft);
  draft->selecting.nodes[1] = job->selecting.nodes[level];
  draft->selecting.node_shift[1] = job->selecting.node_shift[level];
  draft->selecting.maxima_at[1] = job->selecting.maxima_at[level];
  add_summary_pass(planner, draft, false);
}

// Whether a block for each slice keeps all processors busy to the end.
static bool fills_evenly(const wf_gpu_planner *planner, int64_t slices) {
  int64_t processors = planner->traits->processors, waves = wf_ceil_div(slices, processors);
  return waves >= planner->tuning->fused_blocks && slices * 100 >= waves * processors * 85;
}

// Adds the pass that takes a slice with one block, after those that write `summary_bytes` for it.
// Where slices are many or short, that block summarises its slice itself, into shared memory.
static void add_by_block(const wf_gpu_planner *planner, wf_gpu_pass *job, wf_skeleton skeleton,
                         int64_t summary_bytes, int64_t capacity) {
  wf_select_variant *v = &job->variant.select;
  int64_t slices = wf_slice_count(job), length = wf_slice_length(job);
  int64_t room = usable_shared_bytes(planner) - WF_NOTES_BYTES - 256 -
                 wf_max(capacity * wf_entry_bytes(job), 8 << 10) - capacity * wf_index_bytes(job);
  // Summaries of a few chunks would also take more than their share of the workspace.
  bool is_short = length <= 2048 || (length <= planner->tuning->fused_length && !is_outer(job));
  bool fuses = v->levels == 1 && summary_bytes <= room && !planner->tuning->two_reads &&
               (is_short || (!is_outer(job) && fills_evenly(planner, slices)));
  if (fuses) v->entries_at = (int)wf_ceil_power(padded(summary_bytes));
  if (v->entries_at > room) v->entries_at = (int)padded(summary_bytes);
  if (v->levels && !fuses) {
    wf_place_in_workspace(planner, job, WF_OPERAND_PARTIALS, summary_bytes, 1);
    add_summary_pass(planner, job, is_outer(job));
    for (int level = 2; level <= v->levels; level++) add_upper_summary_pass(planner, job, level);
  }
  int64_t swept = fuses || !v->levels || skeleton == WF_SKELETON_SAMPLE
                      ? length
                      : 16 * wf_max((int64_t)job->selecting.nodes[v->levels], capacity);
  int threads = wf_sweeping_threads(
      planner, slices, wf_max(swept, skeleton == WF_SKELETON_SAMPLE ? 0 : 16 * capacity));
  if (v->levels) form_teams(job, false, threads);
  wf_lay_out_block(wf_add_selection_pass(planner, job, skeleton, threads, threads, 1), capacity);
}

// ---- The operations ----

static void plan_top_k(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int64_t k = (int64_t)job->selecting.picks, length = wf_slice_length(job), bytes = 0;
  int64_t room = wf_max(wf_ceil_power(k), 64);
  if (room > wf_most_entries(planner, (wf_entry_bytes(job) + wf_index_bytes(job)) * 3 / 2) ||
      (lacks_spare_key(job) && wf_shares_search(planner, job, 1))) {
    wf_add_large_top_k(planner, job);
    return;
  }
  // This size balances the maxima against the k chunks that are read again. The least one keeps
  // the maxima within a tenth of the input.
  int least = wf_ceil_log2(10 * wf_key_bytes(job) / wf_x_bytes(job)), most = 7;
  // With few slices nothing else runs while one block reads the chunks.
  if (wf_slice_count(job) < planner->traits->processors)
    most = (int)wf_within(wf_ceil_log2(planner->tuning->reread_elements / room), least, most);
  int shift =
      (int)wf_within(wf_ceil_log2(length / k) / 2 + planner->tuning->chunk_bias - 2, least, most);
  if (length >> shift >= 2 * k && !lacks_spare_key(job)) bytes = add_level(job, shift, 0);
  for (int level = 1; bytes && level < WF_MAX_LEVELS; level++) {
    int64_t nodes = (int64_t)job->selecting.nodes[level];
    if (nodes <= wf_max(planner->tuning->top_nodes, 64 * k)) break;
    bytes = add_level(job, (int)wf_within(wf_ceil_log2(nodes / k) / 2, 4, most), bytes);
  }
  add_by_block(planner, job, WF_SKELETON_TOP_K, bytes, room * 3 / 2);
}

static void plan_quantiles(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int64_t picks = (int64_t)job->selecting.picks, length = wf_slice_length(job);
  if (wf_shares_search(planner, job, picks)) {
    wf_add_search(planner, job, picks);
    return;
  }
  bool sorts = picks > FEW_QUANTILES && length <= wf_most_entries(planner, wf_entry_bytes(job));
  int64_t parts = sorts ? 1 : picks;
  int threads =
      wf_sweeping_threads(planner, wf_slice_count(job) * parts, sorts ? 16 * length : 4 * length);
  job->variant.select.sorts_all = sorts;
  wf_lay_out_block(
      wf_add_selection_pass(planner, job, WF_SKELETON_QUANTILE, threads, threads, parts),
      sorts ? wf_ceil_power(length) : wf_min(QUANTILE_CAPACITY, 2 * (int64_t)threads));
}

static void plan_sample(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int64_t length = wf_slice_length(job), chunks = wf_ceil_div(length, WF_SAMPLE_CHUNK);
  // The weights come first.
  int64_t bytes = add_level(job, WF_SAMPLE_CHUNK_SHIFT, wf_ceil_div(chunks, 2) * 16);
  int64_t capacity =
      wf_min(wf_most_entries(planner, (wf_entry_bytes(job) + wf_index_bytes(job)) * 3 / 2) * 3 / 2,
             wf_within(wf_ceil_power(length / 64) * 3 / 2, 96, SAMPLE_CAPACITY));
  job->variant.select.wide_tallies |=
      job->output_count == 2 && job->folds[0].variant & WF_SELECT_TOP_P;
  add_by_block(planner, job, WF_SKELETON_SAMPLE, bytes, capacity);
}

void wf_plan_selection(const wf_gpu_planner *planner, wf_gpu_pass *job, const wf_axis *picks) {
  wf_selecting *s = &job->selecting;
  wf_gpu_operand *qs = &job->operand[WF_OPERAND_QS];
  s->picks = (uint64_t)picks->length;
  for (int i = 0; i < job->output_count; i++)
    s->pick_stride[i] = picks->stride[WF_OPERAND_OUTPUT + i] *
                        (int64_t)wf_dtype_size(job->operand[WF_OPERAND_OUTPUT + i].dtype);
  if (kind_of(job) == WF_FOLD_QUANTILE && qs->used) {
    s->source_stride[0] = picks->stride[WF_OPERAND_QS] * (int64_t)wf_dtype_size(qs->dtype);
    if (qs->dtype == WF_F64) qs->dtype = WF_U64;
  }
  job->variant.select.wide_positions = job->variant.select.wide_tallies =
      wf_is_wide_count(wf_slice_length(job));
  choose_loads(planner, job);

  int forced = planner->tuning->skeleton;
  if (wf_slice_length(job) <= (forced == WF_SKELETON_GENERAL ? 1 : THREAD_LENGTH) &&
      (picks->length <= 64 || wf_slice_length(job) == 0))
    add_by_thread(planner, job);
  else if (forced != WF_SKELETON_GENERAL && add_by_warp(planner, job))
    return;
  else if (kind_of(job) == WF_FOLD_TOP_K)
    plan_top_k(planner, job);
  else if (kind_of(job) == WF_FOLD_QUANTILE)
    plan_quantiles(planner, job);
  else
    plan_sample(planner, job);
}
