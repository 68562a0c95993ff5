// Plans the selections that take many passes: a radix selection that blocks share, and the sort of
// a large top_k.
#include "gpu/plan/selection.h"

static int64_t search_bytes(const wf_gpu_pass *job) {
  int64_t windows = job->folds[0].kind == WF_FOLD_QUANTILE ? 2 : 1;
  return WF_SEARCH_BYTES +
         (windows * (job->variant.select.wide_tallies ? 8 : 4) << WF_SEARCH_DIGIT_BITS);
}

bool wf_shares_search(const wf_gpu_planner *planner, const wf_gpu_pass *job, int64_t searches) {
  int64_t all = wf_slice_count(job) * searches;
  return wf_slice_length(job) >= planner->tuning->searched_length &&
         all < planner->traits->processors &&
         all * search_bytes(job) <= wf_input_bytes(job) / 10 + (900 << 10) &&
         search_bytes(job) < planner->traits->shared_bytes;
}

static int64_t sharing_parts(const wf_gpu_planner *planner, const wf_gpu_pass *job, int threads,
                             int64_t searches) {
  int64_t batch = (int64_t)threads * job->variant.loop.unrolled * job->variant.loop.vector;
  int64_t wave = (int64_t)planner->traits->processors * 1024 / threads;
  return wf_within(wave / (wf_slice_count(job) * searches), 1,
                   wf_ceil_div(wf_slice_length(job), batch));
}

void wf_add_search(const wf_gpu_planner *planner, wf_gpu_pass *job, int64_t searches) {
  bool is_top_k = job->folds[0].kind == WF_FOLD_TOP_K;
  int threads = wf_block_threads(planner, planner->traits->warp_size >= 8 ? 512 : 128);
  int64_t parts = sharing_parts(planner, job, threads, searches);
  int64_t rounds =
      wf_ceil_div(job->variant.select.key_bits, WF_SEARCH_DIGIT_BITS) +
      (is_top_k ? wf_ceil_div(wf_ceil_log2(wf_slice_length(job)), WF_SEARCH_DIGIT_BITS) : 0);
  wf_place_in_workspace(planner, job, WF_OPERAND_PARTIALS, searches * search_bytes(job), 1);
  job->variant.select.digit_bits = WF_SEARCH_DIGIT_BITS;
  job->selecting.rounds = (uint32_t)rounds;
  job->layout.line_units = wf_divisor_of(parts);
  for (int round = 0; round <= rounds; round++) {
    job->selecting.round = (uint32_t)round;
    if (round > 0) {
      wf_gpu_pass *count = wf_add_selection_pass(planner, job, WF_SKELETON_COUNT, threads, threads,
                                                 searches * parts);
      count->variant.shared.tile_bytes = (int)(search_bytes(job) - WF_SEARCH_BYTES);
      wf_drop_outputs(count);
    }
    wf_gpu_pass *narrow =
        wf_add_selection_pass(planner, job, WF_SKELETON_NARROW, threads, threads, searches);
    if (is_top_k) wf_drop_outputs(narrow);
  }
}

// ---- A large top_k ----

// Where some values and their indices lie.
typedef struct {
  wf_gpu_operand operand[2];
  int64_t kept_stride[2][WF_MAX_AXES], pick_stride[2];
} picks_place;

static picks_place place_of_outputs(const wf_gpu_pass *pass) {
  picks_place place;
  for (int i = 0; i < 2; i++) {
    place.operand[i] = pass->operand[WF_OPERAND_OUTPUT + i];
    wf_bind(&place.operand[i], WF_OPERAND_OUTPUT + i);
    place.pick_stride[i] = pass->selecting.pick_stride[i];
    for (int axis = 0; axis < pass->kept_rank; axis++)
      place.kept_stride[i][axis] = pass->kept[axis].stride[WF_OPERAND_OUTPUT + i];
  }
  return place;
}

static picks_place place_in_workspace(const wf_gpu_planner *planner, const wf_gpu_pass *job) {
  wf_gpu_pass *draft = &planner->plan->derived_job;
  *draft = *job;
  for (int i = 0; i < 2; i++) {
    wf_dtype dtype = job->operand[i ? WF_OPERAND_OUTPUT + 1 : WF_OPERAND_X].dtype;
    int64_t size = draft->selecting.pick_stride[i] = (int64_t)wf_dtype_size(dtype);
    wf_place_in_workspace(planner, draft, WF_OPERAND_OUTPUT + i,
                          size * (int64_t)job->selecting.picks, 1);
    draft->operand[WF_OPERAND_OUTPUT + i].dtype = dtype;
  }
  return place_of_outputs(draft);
}

// `first` is the operand of the values: WF_OPERAND_OUTPUT or WF_OPERAND_VALUES.
static void use_place(wf_gpu_pass *job, int first, const picks_place *place) {
  for (int i = 0; i < 2; i++) {
    job->operand[first + i] = place->operand[i];
    (first == WF_OPERAND_OUTPUT ? job->selecting.pick_stride : job->selecting.source_stride)[i] =
        place->pick_stride[i];
    for (int axis = 0; axis < job->kept_rank; axis++)
      job->kept[axis].stride[first + i] = place->kept_stride[i][axis];
  }
}

static void add_collection(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int threads = wf_sweeping_threads(planner, wf_slice_count(job), 4 * wf_slice_length(job));
  int64_t parts = 1;
  if (wf_shares_search(planner, job, 1)) {
    wf_add_search(planner, job, 1);
    parts = sharing_parts(planner, job, threads, 1);
  }
  job->layout.line_units = wf_divisor_of(parts);
  job->layout.part_units =
      (uint64_t)wf_ceil_div(wf_ceil_div(wf_slice_length(job), job->variant.loop.vector), parts);
  wf_lay_out_block(
      wf_add_selection_pass(planner, job, WF_SKELETON_COLLECT, threads, threads, parts), 0);
  wf_drop_operand(job, WF_OPERAND_PARTIALS);
}

// A merge cannot work in place, so the picks go back and forth between the outputs and a copy of
// them in the workspace. An output of another type than the input's only takes the last pass's.
void wf_add_large_top_k(const wf_gpu_planner *planner, wf_gpu_pass *job) {
  int64_t k = (int64_t)job->selecting.picks;
  int64_t run =
      wf_min(wf_most_entries(planner, wf_entry_bytes(job)), wf_max(wf_ceil_power(k), 256));
  int merges = wf_ceil_log2(wf_ceil_div(k, run));
  bool converts = job->operand[WF_OPERAND_OUTPUT].dtype != job->operand[WF_OPERAND_X].dtype;
  picks_place outputs = place_of_outputs(job), places[2] = {outputs, outputs};
  if (merges > 0) places[1] = place_in_workspace(planner, job);
  if (converts && merges != 1) places[0] = place_in_workspace(planner, job);

  use_place(job, WF_OPERAND_OUTPUT, &places[merges % 2]);
  add_collection(planner, job);
  for (int left = merges; left >= 0; left--) {
    bool sorts = left == merges;
    int threads = wf_block_threads(planner, sorts ? 512 : 256);
    use_place(job, WF_OPERAND_VALUES, &places[(left + !sorts) % 2]);
    use_place(job, WF_OPERAND_OUTPUT, left ? &places[left % 2] : &outputs);
    job->variant.select.capacity = sorts ? (int)run : 0;
    job->variant.shared.tile_bytes = (int)(job->variant.select.capacity * wf_entry_bytes(job));
    job->layout.part_units = (uint64_t)run;
    wf_add_selection_pass(planner, job, sorts ? WF_SKELETON_SORT_RUNS : WF_SKELETON_MERGE_RUNS,
                          threads, threads, wf_ceil_div(k, sorts ? run : threads));
    if (!sorts) run *= 2;
  }
}
