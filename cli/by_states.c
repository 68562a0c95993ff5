#include "by_states.h"

#include <math.h>
#include <stdlib.h>

#include "number.h"
#include "support.h"

// States merge in a tree, since a long chain of them would round too often.
#define BRANCHES 16
#define MAX_LEVELS 11 // for 2^44 bands

// The state so far at each level, from the root to that of one band.
typedef struct tree {
  bool is_pending; // its operation is folded in the next pass
  bool is_exact;   // even if the job is not
  int levels;
  wf_state states[MAX_LEVELS + 1];
} tree;

// A state in the default mode holds squared distances as they are, so they can overflow or
// underflow where the result would not. An exact one has no such limit, but is slower. With
// weights a state has the range of the whole call.
static bool has_narrow_state(const job *j, int index) {
  wf_dtype_kind kind = dtype_info(j->inputs[0].array.dtype).kind;
  return takes_option(j->ops[index], OPTION(correction)) && !j->options.exact &&
         !(j->given >> OPTION(weights) & 1) && (kind == WF_KIND_FLOAT || kind == WF_KIND_COMPLEX);
}

// Above these, underflow has cost a sum of squares no accuracy.
static bool is_safely_in_range(const job *j, const staged *result) {
  wf_dtype dtype = result->tensor.dtype;
  if (!is_known_dtype(dtype)) return false;
  void *copy;
  const char *elements = fetch_staged(j->device, result, &copy);
  double least = is_double(dtype) ? 0x1p-450 : 0x1p-45;
  bool is_safe = true;
  for (int64_t i = view_volume(&result->view, WF_ALL_AXES) - 1; i >= 0 && is_safe; i--) {
    double value = load_number(dtype, elements + i * dtypes[dtype].bytes).real;
    is_safe = value >= least && isfinite(value);
  }
  free(copy);
  return is_safe;
}

static wf_options state_options(const call *c, int index, bool exact) {
  wf_options options = c->options[index];
  options.exact |= exact;
  options.result_gradient = NULL;
  return options;
}

static wf_result_info query_state(const job *j, const call *c, int index, bool exact) {
  wf_options options = state_options(c, index, exact);
  wf_result_info info = {.size = sizeof info};
  require_ok(wf_query(j->device, state_op(j->ops[index]), c->input, j->axes, wanted_dtype(j, index),
                      &options, &info));
  return info;
}

int64_t largest_state_bytes(const job *j, const call *whole) {
  int64_t largest = 0;
  for (int i = 0; i < j->count; i++) {
    if (!state_op(j->ops[i])) return 0;
    largest =
        greater(largest, (int64_t)query_state(j, whole, i, has_narrow_state(j, i)).state_bytes);
  }
  return largest;
}

static void allocate_tree(const run *r, int index, tree *t) {
  uint64_t bytes = query_state(r->job, r->call, index, t->is_exact).payload_bytes;
  t->levels = 0;
  for (int64_t reach = 1; reach < r->bands.parts; reach *= BRANCHES) t->levels++;
  for (wf_state *state = t->states; state <= t->states + t->levels; state++) {
    state->payload_bytes = bytes;
    require_ok(wf_device_allocate(r->job->device, bytes, &state->payload));
  }
}

static void free_tree(const run *r, tree *t) {
  require_ok(wf_device_wait(r->job->device, NULL));
  for (int level = 0; level <= t->levels; level++)
    wf_device_free(r->job->device, t->states[level].payload);
}

// Hands the state of a part up the tree, as far as it completes a branch.
static void merge_upwards(const run *r, tree *t, int64_t part, const wf_options *options) {
  bool is_last = part == r->bands.parts - 1;
  for (wf_state *child = t->states + t->levels; child > t->states; child--, part /= BRANCHES) {
    wf_state *parent = child - 1;
    if (part % BRANCHES == 0) {
      wf_state spare = *parent;
      *parent = *child;
      *child = spare;
    } else {
      require_ok(wf_merge(r->job->device, parent, 2, options, parent, &r->launch));
    }
    if (!is_last && part % BRANCHES != BRANCHES - 1) return;
  }
}

static void fold_part(const run *r, int index, int64_t part, tree *t) {
  const job *j = r->job;
  const call *c = r->call;
  if (part == 0) allocate_tree(r, index, t);
  wf_shard shard = {c->band.positions.start, input_layout(j)->shape};
  wf_options options = state_options(c, index, t->is_exact), later = later_options(c, index);
  require_ok(wf_partial(j->device, state_op(j->ops[index]), c->input, j->axes,
                        wanted_dtype(j, index), &options, &shard, &t->states[t->levels],
                        &r->launch));
  merge_upwards(r, t, part, &later);
}

// Leaves the tree pending if the result must be made again, exactly.
static void finish_result(run *r, int index, tree *t) {
  const job *j = r->job;
  staged *result = r->call->outputs[index];
  wf_options later = later_options(r->call, index);
  allocate_staged(j->device, result);
  require_ok(wf_finish(j->device, t->states, &later, &result->tensor, &r->launch));
  free_tree(r, t);
  t->is_pending = !t->is_exact && has_narrow_state(j, index) && !is_safely_in_range(j, result);
  t->is_exact = true;
  if (!t->is_pending) emit_result(r, index);
}

// Returns whether another pass is needed.
static bool fold_group(run *r, int64_t group, tree *trees, bool counts_as_progress) {
  const job *j = r->job;
  for (int64_t part = 0; part < r->bands.parts; part++, count_reads(r, counts_as_progress)) {
    aim_run(r, group, part);
    for (int i = 0; i < j->count; i++)
      if (trees[i].is_pending) fold_part(r, i, part, &trees[i]);
  }
  bool is_pending = false;
  for (int i = 0; i < j->count; i++) {
    if (maps(j->ops[i])) trees[i].is_pending = false;
    if (trees[i].is_pending) finish_result(r, i, &trees[i]);
    is_pending |= trees[i].is_pending;
  }
  return is_pending;
}

static void map_part(run *r, int index, const tree *t) {
  const job *j = r->job;
  call *c = r->call;
  wf_options options = c->options[index];
  options.state = t->states;
  wf_shard shard = {c->band.positions.start, input_layout(j)->shape};
  if (takes_option(j->ops[index], OPTION(shard))) options.shard = &shard;
  allocate_staged(j->device, c->outputs[index]);
  require_ok(wf_reduce(j->device, j->ops[index], c->input, j->axes, &c->outputs[index]->tensor,
                       &options, &r->launch));
  emit_result(r, index);
}

void reduce_group_by_states(run *r, int64_t group) {
  const job *j = r->job;
  tree *trees = allocate_zeros((size_t)j->count, sizeof *trees);
  for (int i = 0; i < j->count; i++) trees[i].is_pending = true;
  if (fold_group(r, group, trees, true)) fold_group(r, group, trees, false);
  for (int64_t part = 0; part < r->bands.parts && has_map(j); part++, count_reads(r, 1)) {
    aim_run(r, group, part);
    for (int i = 0; i < j->count; i++)
      if (maps(j->ops[i])) map_part(r, i, &trees[i]);
  }
  for (int i = 0; i < j->count; i++)
    if (maps(j->ops[i])) free_tree(r, &trees[i]);
  free(trees);
}
