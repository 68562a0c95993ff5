// Plans the segment kernels: search the chunks, fold them, join what crosses them, and map.
#include "gpu/plan/planner.h"

static void add_search(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_make_plain(pass, WF_SKELETON_SEGMENT_SEARCH);
  pass->operand[WF_OPERAND_OFFSETS] = job->operand[WF_OPERAND_OFFSETS];
  pass->operand[WF_OPERAND_FIRSTS] = job->operand[WF_OPERAND_FIRSTS];
  pass->segments.stride[WF_OPERAND_OFFSETS] = job->segments.stride[WF_OPERAND_OFFSETS];
  wf_map_threads(pass, wf_block_threads(planner, 128), 1, (int64_t)job->segmenting.chunks + 1);
  wf_finish_pass(planner, pass);
}

// Folds only the segments that cross chunks, so that the map finds their states ready.
static const wf_gpu_pass *add_crossing(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_drop_outputs(pass);
  pass->variant.job.output = WF_OUTPUT_CROSSING;
  pass->variant.shared.tile_bytes = 0;
  pass->variant.segments.staged = false; // most of a chunk is not read
  wf_finish_pass(planner, pass);
  return pass;
}

static void add_join(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *pass = wf_add_pass(planner, job);
  wf_drop_inputs(pass);
  wf_drop_operand(pass, WF_OPERAND_ORDER);
  pass->variant.skeleton = WF_SKELETON_SEGMENT_JOIN;
  pass->variant.loop.vector = 1;
  wf_map_threads(pass, pass->variant.grid.threads, (int64_t)1 << pass->layout.threads_shift,
                 wf_slice_count(pass));
  pass->variant.loop.run_length = 1;
  pass->variant.loop.unrolled = 8;
  pass->variant.shared = (wf_gpu_shared_memory){0};
  int64_t chunks_in_block =
      wf_max(((int64_t)1 << pass->layout.threads_shift) >> WF_JOIN_THREADS_SHIFT, 1);
  pass->parts = wf_ceil_div(job->parts, chunks_in_block);
  wf_budget_registers(planner, pass, 64 + 4 * wf_state_words(pass));
  wf_finish_pass(planner, pass);
}

void wf_plan_segments(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  wf_gpu_variant *variant = &job->variant;
  // A chunk costs much to open, so a large problem takes the larger tile.
  int factor = wf_is_small(planner, job) ? 1 : 2;
  int threads = wf_block_threads(planner, planner->tuning->tile_threads * factor);
  int64_t slices = wf_slice_count(job), size = wf_x_bytes(job), state_bytes = wf_joined_bytes(job);
  int64_t along = job->reduced[0].stride[WF_OPERAND_X];
  bool by_rows = along == size && job->kept[0].stride[WF_OPERAND_X] != size;
  int columns =
      slices < 16 && !wf_maps(job)
          ? 1
          : wf_column_vector(planner, job, wf_forced(planner->tuning->columns, 16 / state_bytes));
  if (columns > 1) wf_use_vectors(planner, job, &job->kept[0], columns);
  int64_t width = by_rows ? 1 : wf_min(wf_min(wf_ceil_power(slices / columns), 32), threads);
  wf_map_threads(job, threads, threads / width, slices / columns);

  // Two states for each chunk must stay a small share of its elements.
  int64_t tile = wf_min(
      (int64_t)planner->tuning->tile_bytes * factor,
      (planner->traits->shared_bytes - (int64_t)threads * wf_min(state_bytes, 32) - 1024) * 8 / 9);
  int64_t shortest = wf_ceil_power(256 * state_bytes / size);
  bool staged = by_rows && !job->operand[WF_OPERAND_ORDER].used &&
                wf_floor_power(tile / size) >= shortest / 2;
  int64_t chunk =
      staged
          ? wf_floor_power(tile / size)
          : wf_max(shortest, threads / width * (columns > 1 ? planner->tuning->segment_rows : 64));
  chunk = wf_min(chunk, wf_max(wf_ceil_power(job->reduced[0].length + job->segments.length), 64));
  job->segmenting.segments = (uint64_t)job->segments.length;
  job->segmenting.density =
      (uint64_t)((double)job->segments.length /
                 (double)(job->reduced[0].length + job->segments.length + 1) * 0x1p63) *
      2;
  job->segmenting.chunk_shift = (uint32_t)wf_ceil_log2(chunk);
  job->parts = wf_max(wf_ceil_div(job->reduced[0].length + job->segments.length, chunk), 1);
  job->segmenting.chunks = (uint64_t)job->parts;
  job->operand[WF_OPERAND_FIRSTS] = (wf_gpu_operand){
      .used = true, .in_workspace = true, .base = (int64_t)planner->plan->workspace_bytes};
  planner->plan->workspace_bytes += (size_t)wf_ceil_div(job->parts + 1, 2) * 16;
  if (!wf_maps_stored(job))
    wf_place_in_workspace(planner, job, WF_OPERAND_PARTIALS, state_bytes, 2 * job->parts);
  job->layout.stored_stride = slices * state_bytes;

  variant->skeleton = WF_SKELETON_SEGMENTS;
  variant->segments = (wf_segments_variant){
      .staged = staged,
      .are_short = staged && !wf_is_small(planner, job) && wf_state_words(job) <= 4 &&
                   job->reduced[0].length <= planner->tuning->short_segment * job->segments.length,
      .columns = columns};
  wf_gpu_operand *offsets = &job->operand[WF_OPERAND_OFFSETS];
  if (job->segments.stride[WF_OPERAND_OFFSETS] == (int64_t)wf_dtype_size(offsets->dtype))
    offsets->step = WF_STEP_DENSE;
  variant->shared.tile_bytes = staged ? (int)(wf_floor_power(tile / size) * size + 128) : 0;
  variant->shared.exchange_slots = 1 + WF_LONG_SEGMENT_SLOTS;
  // Strips as long as a thread's share of a segment of mean length.
  variant->loop.run_length = (int)wf_floor_power(wf_forced(
      planner->tuning->unroll, job->reduced[0].length <= 6 * job->segments.length ? 4 : 8));
  variant->loop.ragged = WF_RAGGED_ANY;
  variant->grid.fixed_map = width == 1;
  wf_budget_registers(planner, job,
                      32 + 8 * wf_ceil_div((int64_t)columns * wf_position_bytes(job), 4) +
                          4 * (columns * wf_state_words(job) - 1) +
                          (job->operand[WF_OPERAND_ORDER].used ? 8 : 0));

  add_search(planner, job);
  if (wf_folds_and_maps(job)) add_join(planner, add_crossing(planner, job));
  wf_finish_pass(planner, wf_add_pass(planner, job));
  if (!wf_maps(job)) add_join(planner, job);
}
