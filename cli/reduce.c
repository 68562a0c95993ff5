// `warpfold OP FILE.npy`. A large input goes through in bands of its outermost axis, which bounds
// the memory that a copy takes and lets progress show. Where that axis is reduced, the bands meet
// as partial states.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "job.h"
#include "operation.h"
#include "progress.h"
#include "support.h"

#define ABRIDGED_FROM 1000 // elements
// States merge in a tree, since a long chain of them would round too often.
#define BRANCHES 16
#define MAX_LEVELS 11 // for 2^44 bands

static const char usage[] =
    "usage: warpfold OP[,OP...] FILE.npy [options]\n"
    "Reduces the file, or - for standard input, and prints the results. Several operations share\n"
    "one read, and each option goes to those that take it.\n"
    "\n" JOB_OPTIONS_HELP
    "  -o, --output FILE   write a .npy instead, - for standard output; once for each operation\n"
    "      --keepdims      keep the reduced axes, with length 1\n"
    "      --all           print every element, even on a terminal\n"
    "      --threads N     on the CPU, use at most N\n"
    "      --tile-bytes N  how much of the input goes into one call (default 256 MiB)\n"
    "      --progress      show progress even where standard error is no terminal\n"
    "  -q, --quiet         show none\n";

typedef struct run {
  job job;
  call *call;
  wf_launch launch;
  output outputs[MAX_OUTPUTS];
  band first; // the others follow it, and the last may be shorter
  int64_t bands;
  // Where the bands' axis is reduced: the state so far at each level of the tree, from its root to
  // that of one band.
  bool by_states;
  int levels;
  wf_state states[MAX_OUTPUTS][MAX_LEVELS + 1];
} run;

static size_t bytes_of(const view *v, wf_dtype dtype) {
  return (size_t)view_volume(v, WF_ALL_AXES) * wf_dtype_size(dtype);
}

static void *allocate_on(wf_device *device, size_t bytes) {
  void *data;
  require_ok(wf_device_allocate(device, bytes, &data));
  return data;
}

static wf_op op_of_state(wf_op op) { return keeps_shape(op) ? WF_LOGSUMEXP : op; }

// False where the operations have no states, or theirs would be larger than a band.
static bool outline_states(run *r, const call *whole) {
  const job *j = &r->job;
  for (int i = 0; i < j->count; i++) {
    wf_result_info info = {.size = sizeof info};
    if (is_backward(j->ops[i]) || j->paths[OFFSETS]) return false;
    require_ok(wf_query(j->device, op_of_state(j->ops[i]), whole->input, j->axes, j->dtype,
                        &whole->options[i], &info));
    if (info.payload_bytes > (uint64_t)j->tile_bytes) return false;
    for (int level = 0; level <= MAX_LEVELS; level++)
      r->states[i][level].payload_bytes = info.payload_bytes;
  }
  return true;
}

static void choose_bands(run *r, const call *whole) {
  const array *input = &r->job.arrays[INPUT];
  const view *v = &input->view;
  int64_t bytes = (int64_t)bytes_of(v, input->dtype);
  r->first = (band){.rank = v->rank, .axis = -1};
  r->bands = 1;
  int axis = -1;
  for (int i = 0; i < v->rank; i++)
    if (v->shape[i] > 1 && (axis < 0 || input->is_fortran)) axis = i;
  if (axis < 0 || bytes <= r->job.tile_bytes) return;
  if (has_axis(r->job.axes, axis) && !outline_states(r, whole)) return;
  int64_t length = r->job.tile_bytes / (bytes / v->shape[axis]);
  r->first.axis = axis;
  r->first.length = length > 1 ? length : 1;
  r->bands = (v->shape[axis] + r->first.length - 1) / r->first.length;
  r->by_states = has_axis(r->job.axes, axis);
}

static band nth_band(const run *r, int64_t n) {
  band b = r->first;
  b.start = n * b.length;
  if (b.axis >= 0 && n == r->bands - 1)
    b.length = r->job.arrays[INPUT].view.shape[b.axis] - b.start;
  return b;
}

static void open_outputs(run *r, const call *whole) {
  const job *j = &r->job;
  const array *input = &j->arrays[INPUT];
  for (int i = 0; i < j->count; i++) {
    view v = whole->output_views[i];
    if (j->keepdims && v.rank < input->view.rank) {
      v = input->view;
      for (int axis = 0; axis < v.rank; axis++)
        if (has_axis(j->axes, axis)) v.shape[axis] = 1;
    }
    output *o = &r->outputs[i];
    o->path = j->output_paths[i];
    o->header = (npy_header){.dtype = whole->infos[i].dtype,
                             .is_fortran = input->is_fortran && v.rank > 1,
                             .rank = v.rank,
                             .data_bytes = bytes_of(&v, whole->infos[i].dtype)};
    memcpy(o->header.shape, v.shape, sizeof v.shape);
    open_output(o);
  }
}

// The first band is the longest.
static void allocate_result(const run *r, call *c, int i) {
  if (c->outputs[i].data) return;
  c->outputs[i].data =
      allocate_on(r->job.device, bytes_of(&c->output_views[i], c->outputs[i].dtype));
}

static void emit_result(run *r, const call *c, int i) {
  size_t bytes = bytes_of(&c->output_views[i], c->outputs[i].dtype);
  require_ok(wf_device_wait(r->job.device, NULL));
  if (r->job.info.uses_host_memory || bytes == 0) {
    write_output(&r->outputs[i], bytes ? c->outputs[i].data : "", bytes);
    return;
  }
  void *elements = reallocate(NULL, bytes, 1);
  require_ok(wf_device_read(r->job.device, c->outputs[i].data, 0, elements, bytes));
  write_output(&r->outputs[i], elements, bytes);
  free(elements);
}

static void reduce_band(run *r, call *c, int64_t n) {
  (void)n;
  const job *j = &r->job;
  for (int i = 0; i < j->count; i++) allocate_result(r, c, i);
  require_ok(wf_reduce_many(j->device, c->input, j->axes, c->results, j->count, &r->launch));
  for (int i = 0; i < j->count; i++) emit_result(r, c, i);
}

// Hands the state of band `n` up the tree, as far as it completes a branch.
static void merge_upwards(const run *r, wf_state *states, int64_t n, const wf_options *options) {
  bool is_last = n == r->bands - 1;
  for (wf_state *child = states + r->levels; child > states; child--, n /= BRANCHES) {
    wf_state *parent = child - 1;
    if (n % BRANCHES == 0) {
      wf_state spare = *parent;
      *parent = *child;
      *child = spare;
    } else {
      require_ok(wf_merge(r->job.device, parent, 2, options, parent, &r->launch));
    }
    if (!is_last && n % BRANCHES != BRANCHES - 1) return;
  }
}

static void absorb_band(run *r, call *c, int64_t n) {
  const job *j = &r->job;
  int64_t start[WF_MAX_RANK] = {0};
  start[r->first.axis] = nth_band(r, n).start;
  wf_shard shard = {start, j->arrays[INPUT].view.shape};
  for (int i = 0; i < j->count; i++) {
    wf_state *states = r->states[i];
    wf_options folding = c->options[i], finishing = {.size = sizeof finishing};
    folding.initial.dtype = WF_NO_DTYPE;
    folding.correction = 0;
    finishing.scales = folding.scales;
    require_ok(wf_partial(j->device, op_of_state(j->ops[i]), c->input, j->axes, j->dtype, &folding,
                          &shard, &states[r->levels], &r->launch));
    merge_upwards(r, states, n, &finishing);
    if (n < r->bands - 1 || keeps_shape(j->ops[i])) continue;
    finishing.initial = c->options[i].initial;
    finishing.correction = c->options[i].correction;
    allocate_result(r, c, i);
    require_ok(wf_finish(j->device, states, &finishing, &c->outputs[i], &r->launch));
    emit_result(r, c, i);
  }
}

static void normalise_band(run *r, call *c, int64_t n) {
  (void)n;
  const job *j = &r->job;
  for (int i = 0; i < j->count; i++) {
    if (!keeps_shape(j->ops[i])) continue;
    allocate_result(r, c, i);
    c->options[i].state = r->states[i];
    require_ok(wf_reduce_many(j->device, c->input, j->axes, &c->results[i], 1, &r->launch));
    emit_result(r, c, i);
  }
}

static void each_band(run *r, const char *task, void (*work)(run *, call *, int64_t)) {
  progress_start(task, r->bands > 1 ? r->bands : 0);
  for (int64_t n = 0; n < r->bands; n++) {
    aim_call(&r->job, nth_band(r, n), r->call);
    work(r, r->call, n);
    require_ok(wf_device_wait(r->job.device, NULL));
    progress_add(1);
  }
  progress_stop();
}

static void reduce_by_states(run *r) {
  const job *j = &r->job;
  bool normalises = false;
  for (int64_t reach = 1; reach < r->bands; reach *= BRANCHES) r->levels++;
  for (int i = 0; i < j->count; i++) {
    for (wf_state *state = r->states[i]; state <= r->states[i] + r->levels; state++)
      state->payload = allocate_on(j->device, state->payload_bytes);
    normalises |= keeps_shape(j->ops[i]);
  }
  each_band(r, "reducing", absorb_band);
  if (normalises) each_band(r, "normalising", normalise_band);
  for (int i = 0; i < j->count; i++)
    for (int level = 0; level <= r->levels; level++)
      wf_device_free(j->device, r->states[i][level].payload);
}

static void print_results(run *r) {
  const job *j = &r->job;
  for (int i = 0; i < j->count && j->output_count == 0; i++) {
    output *o = &r->outputs[i];
    bool is_long = o->header.data_bytes / wf_dtype_size(o->header.dtype) > ABRIDGED_FROM;
    if (j->count > 1) printf("%s:%c", wf_op_name(j->ops[i]), o->header.rank > 1 ? '\n' : ' ');
    print_elements(&o->header, o->elements, is_long && !j->prints_all && isatty(STDOUT_FILENO));
    free(o->elements);
  }
}

static void read_arguments(int argc, char **argv, job *j) {
  parse_job(argc, argv, usage, j);
  parse_operations(argv[0], j);
  if (optind == argc) die_of_usage("%s needs a .npy file, or - for standard input", argv[0]);
  j->paths[INPUT] = argv[optind++];
  refuse_operands(argc, argv);
  if (j->output_count && j->output_count != j->count)
    die_of_usage("-o must be given once for each operation: %d times, not %d", j->count,
                 j->output_count);
  for (int i = 0; i < j->output_count; i++)
    if (strcmp(j->output_paths[i], "-") == 0 && isatty(STDOUT_FILENO))
      die_of_usage("-o - would write a .npy to the terminal; redirect it, or leave -o out");
}

int reduce_command(int argc, char **argv) {
  run *r = allocate_zeros(1, sizeof *r);
  job *j = &r->job;
  read_arguments(argc, argv, j);
  j->device = open_device(j->device_name, &j->info);
  for (role which = INPUT; which < ROLES; which++)
    if (j->paths[which]) load_array(j->paths[which], &j->arrays[which]);
  resolve_axes(j);
  r->launch = (wf_launch){.size = sizeof r->launch, .threads = j->threads};

  r->call = outline_call(j);
  choose_bands(r, r->call);
  open_outputs(r, r->call);
  if (r->by_states)
    reduce_by_states(r);
  else
    each_band(r, "reducing", reduce_band);
  commit_outputs(r->outputs, j->count);
  print_results(r);
  release_call(j, r->call);
  release_job(j);
  free(r);
  return EXIT_SUCCESS;
}
