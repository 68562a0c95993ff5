// `warpfold OP FILE.npy`.
#include <stdlib.h>
#include <string.h>

#include "by_states.h"
#include "commands.h"
#include "progress.h"
#include "support.h"

#define ABRIDGED_FROM 1000 // elements

static const char usage[] =
    "usage: warpfold OP[,OP...] FILE.npy [options]\n"
    "Reduces the file, or - for standard input, and prints the results. Several operations share\n"
    "one read, and each option goes to those that take it.\n";

static const char own_help[] =
    "  -o, --output FILE   write a .npy instead, - for standard output; once for each operation,\n"
    "                      or for each output, such as top_k's values and indices\n"
    "      --keepdims      keep the reduced axes, with length 1; also --keepdim\n"
    "      --all           print every element, even on a terminal\n"
    "      --threads N     on the CPU, use at most N\n"
    "      --tile-bytes N  how much of the input goes into one call (default 256 MiB)\n"
    "      --progress      show progress even where standard error is no terminal\n"
    "  -q, --quiet         show none\n";

static void open_result(run *r, int index, int k, output *o) {
  const wf_result_info *info = &r->call->infos[index];
  result_part whole = part_of_result(r->job, r->call, index);
  o->path = r->job->output_paths[o - r->outputs];
  dense_layout *shown = &o->header.layout;
  *shown = o->layout = whole.layout;
  if (!r->job->keepdims) {
    shown->rank = info->rank;
    memcpy(shown->shape, info->shape, sizeof info->shape);
  }
  shown->is_fortran &= shown->rank > 1;
  o->header.dtype = info->output_dtypes[k];
  o->header.data_bytes =
      (size_t)box_volume(&o->layout, &whole.part) * wf_dtype_size(o->header.dtype);
  open_output(o);
}

// With one -o for each operation, second outputs are dropped.
static void open_outputs(run *r) {
  const job *j = r->job;
  int all = 0;
  for (int i = 0; i < j->count; i++) all += r->call->infos[i].output_count;
  if (j->output_count && j->output_count != j->count && j->output_count != all)
    die_of_usage("-o must be given once for each operation%s: %d times, not %d",
                 all > j->count ? ", or for each of their outputs" : "", all, j->output_count);
  for (int i = 0; i < j->count; i++) {
    int count = j->output_count == j->count ? 1 : r->call->infos[i].output_count;
    r->first_output[i + 1] = r->first_output[i] + count;
    for (int k = 0; k < count; k++) open_result(r, i, k, &r->outputs[r->first_output[i] + k]);
  }
}

static void reduce_band(run *r, int64_t group) {
  const job *j = r->job;
  call *c = r->call;
  aim_run(r, group, 0);
  allocate_outputs(j, c);
  require_ok(wf_reduce_many(j->device, c->input, j->axes, c->results, j->count, &r->launch));
  for (int i = 0; i < j->count; i++) emit_result(r, i);
  progress_add(1);
}

static void reduce_bands(run *r) {
  const banding *b = &r->bands;
  int64_t reads = b->groups * b->parts * (b->parts > 1 && has_map(r->job) ? 2 : 1);
  progress_start("reducing", reads > 1 ? reads : 0);
  for (int64_t group = 0; group < b->groups; group++)
    (b->parts > 1 ? reduce_group_by_states : reduce_band)(r, group);
  progress_stop();
}

static void print_results(run *r) {
  const job *j = r->job;
  for (int at = 0, i = 0; at < r->first_output[j->count] && j->output_count == 0; at++) {
    output *o = &r->outputs[at];
    bool is_long = o->header.data_bytes / wf_dtype_size(o->header.dtype) > ABRIDGED_FROM;
    i += at == r->first_output[i + 1];
    if (r->first_output[j->count] > 1)
      printf("%s:%c",
             at == r->first_output[i] ? wf_op_name(j->ops[i]) : op_info(j->ops[i]).second_output,
             o->header.layout.rank > 1 ? '\n' : ' ');
    print_elements(&o->header, &o->elements, is_long && !j->prints_all && is_terminal(stdout));
  }
}

static job *read_arguments(int argc, char **argv) {
  job *j = parse_job(argc, argv, usage, own_help);
  parse_operations(argv[0], j);
  if (optind == argc) die_of_usage("%s needs a .npy file, or - for standard input", argv[0]);
  j->inputs[0].path = argv[optind++];
  refuse_operands(argc, argv);
  for (int i = 0; i < j->output_count; i++)
    if (strcmp(j->output_paths[i], "-") == 0 && is_terminal(stdout))
      die_of_usage("-o - would write a .npy to the terminal; redirect it, or leave -o out");
  warn_of_surprises(j);
  return j;
}

int reduce_command(int argc, char **argv) {
  run *r = allocate_zeros(1, sizeof *r);
  job *j = r->job = read_arguments(argc, argv);
  j->device = open_device(j->device_name, &j->info);
  for (int i = 0; i < j->input_count; i++)
    load_array(j->inputs[i].path, j->raw_dtype, &j->inputs[i].array);
  for (int i = 0; i < j->input_count; i++) require_end(&j->inputs[i].array);
  resolve_job(j);
  r->launch = (wf_launch){.size = sizeof r->launch, .threads = j->threads};

  r->call = outline_call(j);
  choose_bands(j, r->call, &r->bands);
  open_outputs(r);
  reduce_bands(r);
  commit_outputs(r->outputs, r->first_output[j->count]);
  print_results(r);
  for (int i = 0; i < r->first_output[j->count]; i++) release_output(&r->outputs[i]);
  release_call(j, r->call);
  release_job(j);
  free(r->bands.cuts);
  free(r);
  return EXIT_SUCCESS;
}
