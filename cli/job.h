// A call as the command line describes it, which running, `explain` and `warm` share.
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "array.h"
#include "descriptors.h"
#include "output.h"

#define MAX_INPUTS 16

// The input itself, or the tensor of an option.
typedef struct job_input {
  int option; // -1 for the input
  const char *path;
  array array;
} job_input;

typedef struct job {
  wf_op ops[MAX_OUTPUTS];
  int count;
  const char *device_name, *axis_list, *array_name;
  const char *output_paths[2 * MAX_OUTPUTS];
  int output_count;
  struct {
    int option;
    const char *path;
  } statistics[MAX_STATISTICS]; // the options that the call writes to
  int statistic_count;
  uint64_t given;     // the options on the command line
  wf_options options; // their values, but for tensors
  wf_dtype dtype, raw_dtype;
  bool keepdims, prints_all, prints_json;
  bool is_one_of_many; // in a report, which shows the progress itself
  int32_t threads;
  int64_t tile_bytes; // 0 for the default

  job_input inputs[MAX_INPUTS]; // the input comes first
  int input_count;
  wf_device *device;
  wf_device_info info;
  wf_axes axes;
} job;

static inline const dense_layout *input_layout(const job *j) { return &j->inputs[0].array.layout; }

// Reads the options, and leaves the other arguments from argv[optind] on. Its help text has the
// options that all three commands take between `before` and `after`. If argv[0] `names_ops`,
// it has only theirs, and examples.
job *parse_job(int argc, char **argv, bool names_ops, const char *before, const char *after);
// Dies if the job writes to that file already.
void require_new_output(const job *j, const char *path);
// Such as "min,max".
void parse_operations(const char *list, job *j);
// Of arguments that may not do what their writer meant.
void warn_of_surprises(const job *j);
// Once the arrays are known: chooses the axes, and fits each array to its option. Returns NULL,
// or why the axes do not suit the input.
const char *resolve_job(job *j);
void release_job(job *j);

bool has_map(const job *j); // among its operations
bool has_keys(job *j);      // or a grouping
// NULL for an option that is not given.
array *option_array(job *j, int option);
// The input's shape, with 1 or the number of segments on the reduced axes.
dense_layout slices_layout(job *j);
// The result type that operation `index` is asked for, or WF_NO_DTYPE.
wf_dtype wanted_dtype(const job *j, int index);
// Whether operation `index` gets an option that is given.
bool gets_option(const job *j, int index, int option);

#endif
