// A call as the command line describes it, which running, `explain` and `warm` share.
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "array.h"
#include "output.h"

// The tensors of a job.
typedef enum role { INPUT, WHERE, BIAS, SCALES, GRADIENT, OFFSETS, ROLES } role;

typedef struct job {
  wf_op ops[MAX_OUTPUTS];
  int count;
  const char *device_name, *axis_list;
  const char *paths[ROLES];
  const char *output_paths[MAX_OUTPUTS];
  int output_count;
  wf_options options; // without tensors
  wf_dtype dtype;
  bool keepdims, prints_all;
  int32_t threads;
  int64_t tile_bytes;

  wf_device *device;
  wf_device_info info;
  array arrays[ROLES];
  wf_axes axes;
} job;

// The options that all three take, for their help texts.
#define JOB_OPTIONS_HELP                                                                 \
  "  -a, --axis LIST     axes to reduce, such as 0,2 or -1, or `none`\n"                 \
  "                      (default: all; for the softmaxes, the last)\n"                  \
  "  -d, --device NAME   cpu (default), cuda:0, opencl:1, metal, auto\n"                 \
  "      --dtype TYPE    the result's type\n"                                            \
  "      --exact         the same bits on every device; sums are rounded once\n"         \
  "      --where FILE    a bool mask, broadcast: false positions are left out\n"         \
  "      --skip-nan      leave NaNs out\n"                                               \
  "      --offsets FILE  reduce the segments between these offsets (default axis: 0)\n"  \
  "      --initial X     sum, prod, min, max, absmin, absmax, bitwise: folded in once\n" \
  "      --last          argmin, argmax: the last of equal values\n"                     \
  "      --correction X  var, std: divide by count - X\n"                                \
  "      --ord 1|2|inf   norm: which one\n"                                              \
  "      --scale X, --scales FILE, --bias FILE\n"                                        \
  "                      logsumexp and the softmaxes act on scale * x + bias\n"          \
  "      --gradient FILE the backward operations: the gradient of the output\n"

// Reads the options, and leaves the other arguments from argv[optind] on.
void parse_job(int argc, char **argv, const char *usage, job *j);
// Such as "min,max".
void parse_operations(const char *list, job *j);
// Once the input is known.
void resolve_axes(job *j);
void release_job(job *j);

// The arguments of a call on one band of the job's tensors. Outputs have no memory at first.
typedef struct call {
  staged tensors[ROLES];
  const wf_tensor *input;
  wf_options options[MAX_OUTPUTS];
  wf_result_info infos[MAX_OUTPUTS];
  view output_views[MAX_OUTPUTS];
  wf_tensor outputs[MAX_OUTPUTS];
  wf_result results[MAX_OUTPUTS];
} call;

// The whole job, with no data. Dies where the library refuses it.
call *outline_call(const job *j);
// Turns it to one band, and keeps the memory of the bands before.
void aim_call(const job *j, band b, call *c);
void release_call(const job *j, call *c);

#endif
