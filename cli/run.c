#include "run.h"

#include <stdlib.h>
#include <string.h>

#include "by_states.h"
#include "progress.h"
#include "statistics.h"
#include "support.h"

void aim_run(run *r, int64_t group, int64_t part) {
  band b = band_at(&r->bands, group, part);
  require_ok(wf_device_wait(r->job->device, NULL));
  aim_call(r->job, &b, r->call);
}

void emit_result(run *r, int index) {
  result_part whole = part_of_result(r->job, r->call, index);
  for (int at = r->first_output[index]; at < r->first_output[index + 1]; at++) {
    void *copy;
    const staged *result = &r->call->outputs[index][at - r->first_output[index]];
    write_output(&r->outputs[at], &whole.part, fetch_staged(r->job->device, result, &copy));
    free(copy);
  }
}

void count_reads(const run *r, int64_t bands) {
  if (!r->job->is_one_of_many) progress_add(bands);
}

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
  attach_statistics(r);
  require_ok(wf_reduce_many(j->device, c->input, j->axes, c->results, j->count, &r->launch));
  for (int i = 0; i < j->count; i++) emit_result(r, i);
  emit_statistics(r);
  count_reads(r, 1);
}

static void reduce_bands(run *r) {
  const banding *b = &r->bands;
  int64_t reads = b->groups * b->parts * (b->parts > 1 && has_map(r->job) ? 2 : 1);
  if (!r->job->is_one_of_many) progress_start("reducing", reads > 1 ? reads : 0);
  for (int64_t group = 0; group < b->groups; group++)
    (b->parts > 1 ? reduce_group_by_states : reduce_band)(r, group);
  if (!r->job->is_one_of_many) progress_stop();
}

// wf_query allows an empty axis, which a shard may have. Only a plan tells if the whole call does.
static bool has_results(job *j, const call *c) {
  if (view_volume(&c->inputs[0].view, j->axes) > 0) return true;
  wf_plan *plan;
  if (wf_plan_create(j->device, c->input, j->axes, c->results, j->count, &plan) != WF_OK)
    return false;
  wf_plan_destroy(plan);
  return true;
}

static int file_count(const run *r) {
  return r->first_output[r->job->count] + r->job->statistic_count;
}

run *run_job(job *j, const char **problem) {
  run *r = allocate_zeros(1, sizeof *r);
  r->job = j;
  r->launch = (wf_launch){.size = sizeof r->launch, .threads = j->threads};
  r->call = outline_call(j);
  if (!r->call || !has_results(j, r->call)) {
    *problem = wf_last_error();
    free(r->call);
    free(r);
    return NULL;
  }
  choose_bands(j, r->call, &r->bands);
  open_outputs(r);
  open_statistics(r);
  reduce_bands(r);
  commit_outputs(r->outputs, file_count(r));
  return r;
}

const char *output_title(const run *r, int at) {
  int i = 0;
  while (at >= r->first_output[i + 1]) i++;
  return at == r->first_output[i] ? wf_op_name(r->job->ops[i])
                                  : op_info(r->job->ops[i]).second_output;
}

void release_run(run *r) {
  for (int i = 0; i < file_count(r); i++) release_output(&r->outputs[i]);
  release_call(r->job, r->call);
  free(r->bands.cuts);
  free(r);
}
