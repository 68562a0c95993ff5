// What a job's arguments mean, once its arrays are known.
#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "flags.h"
#include "support.h"

bool has_map(const job *j) {
  for (int i = 0; i < j->count; i++)
    if (maps(j->ops[i])) return true;
  return false;
}

array *option_array(job *j, int option) {
  for (int i = 1; i < j->input_count; i++)
    if (j->inputs[i].option == option) return &j->inputs[i].array;
  return NULL;
}

// An option goes to the operations that take it. If none does, it goes to all, and the library says
// why it cannot be. So does `exact`, which is a promise about every result.
bool gets_option(const job *j, int index, int option) {
  bool is_taken = false;
  for (int i = 0; i < j->count; i++) is_taken |= takes_option(j->ops[i], option);
  return takes_option(j->ops[index], option) || !is_taken || option == OPTION(exact);
}

// In `max,argmax --dtype f64` the type is meant for the values, and the index keeps its own.
wf_dtype wanted_dtype(const job *j, int index) {
  bool has_values = false;
  for (int i = 0; i < j->count; i++) has_values |= op_info(j->ops[i]).result != WF_RESULT_INDEX;
  wf_op op = j->ops[index];
  bool is_taken = wf_op_result_dtypes(op, j->inputs[0].array.dtype) >> j->dtype & 1;
  return op_info(op).result == WF_RESULT_INDEX && has_values && !is_taken ? WF_NO_DTYPE : j->dtype;
}

bool has_keys(job *j) { return option_array(j, OPTION(keys)) || option_array(j, OPTION(grouping)); }

static bool cuts_axis(job *j) { return option_array(j, OPTION(offsets)) || has_keys(j); }

dense_layout slices_layout(job *j) {
  const array *offsets = option_array(j, OPTION(offsets));
  int64_t count = offsets       ? offsets->layout.shape[0] - 1
                  : has_keys(j) ? j->options.groups.as.i64
                                : 1;
  dense_layout slices = *input_layout(j);
  for (int axis = 0; axis < slices.rank; axis++)
    if (has_axis(j->axes, axis)) slices.shape[axis] = count;
  return slices;
}

static wf_axes all_axes(int rank) { return rank ? WF_ALL_AXES >> (WF_MAX_RANK - rank) : 0; }

static wf_axes default_axes(job *j, int rank) {
  bool takes_last = false;
  for (int i = 0; i < j->count; i++) takes_last |= op_info(j->ops[i]).last_axis;
  if (rank == 0) return 0;
  if (j->options.scan) return WF_AXIS(rank - 1);
  if (cuts_axis(j)) return WF_AXIS(0);
  return takes_last ? WF_AXIS(rank - 1) : all_axes(rank);
}

static const char *parse_axes(const char *list, int rank, wf_axes *axes) {
  static char problem[100];
  *axes = strcasecmp(list, "all") == 0 ? all_axes(rank) : 0;
  if (strcasecmp(list, "all") == 0 || strcasecmp(list, "none") == 0) return NULL;
  char *copy = copy_text(list);
  problem[0] = 0;
  for (char *rest = copy, *word; !problem[0] && (word = next_field(&rest, ','));) {
    int given = (int)parse_integer("an axis", word, -WF_MAX_RANK, WF_MAX_RANK);
    int axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank)
      append(problem, sizeof problem, "--axis names axis %d, but the input has %d ax%cs", given,
             rank, rank == 1 ? 'i' : 'e');
    else if (has_axis(*axes, axis))
      append(problem, sizeof problem, "--axis names axis %d twice", axis);
    else
      *axes |= WF_AXIS(axis);
  }
  free(copy);
  return problem[0] ? problem : NULL;
}

// PyTorch's fp8 and bf16 reach NumPy as views of unsigned integers.
static void apply_raw_dtype(job *j) {
  array *input = &j->inputs[0].array;
  bool is_used = false;
  for (int i = 0; i < j->input_count; i++)
    is_used |= j->inputs[i].array.is_raw || j->inputs[i].array.dtype == j->raw_dtype;
  if (is_used) return;
  if (dtype_info(input->dtype).kind == WF_KIND_UNSIGNED &&
      wf_dtype_size(input->dtype) == wf_dtype_size(j->raw_dtype))
    input->dtype = j->raw_dtype;
  else if (!j->is_one_of_many)
    die("--raw-dtype is %s, but no file holds raw bytes of that size, and %s holds %s; --dtype "
        "chooses the result's type",
        wf_dtype_name(j->raw_dtype), input->name, wf_dtype_name(input->dtype));
}

// Attention masks are saved as integers.
static void take_integers_as_bools(job_input *input) {
  wf_dtype_kind kind = dtype_info(input->array.dtype).kind;
  wf_dtypes taken = option_info(input->option).dtypes;
  if ((kind == WF_KIND_SIGNED || kind == WF_KIND_UNSIGNED) && taken >> WF_BOOL & 1 &&
      !(taken >> input->array.dtype & 1))
    input->array.dtype = WF_BOOL;
}

// Lines the axes of `a` up with the last of those that `skipped` leaves. False if they do not fit.
static bool align(const dense_layout *a, const dense_layout *slices, wf_axes skipped,
                  dense_layout *aligned) {
  *aligned = (dense_layout){.rank = slices->rank, .is_fortran = a->is_fortran};
  int own = a->rank;
  for (int axis = slices->rank; axis-- > 0;) {
    aligned->shape[axis] = own > 0 && !has_axis(skipped, axis) ? a->shape[--own] : 1;
    if (aligned->shape[axis] != 1 && aligned->shape[axis] != slices->shape[axis]) return false;
  }
  return own == 0;
}

// An array of lower rank is broadcast to the kept axes. Scales go as in NumPy, if they fit so.
static void fit_to_slices(job *j, job_input *input) {
  dense_layout *own = &input->array.layout, slices = slices_layout(j), to_all, to_kept;
  bool skips = option_info(input->option).skips_reduced_axes;
  if ((skips && cuts_axis(j)) || !align(own, &slices, j->axes, &to_kept)) return;
  if (skips || !align(own, &slices, 0, &to_all)) {
    *own = to_kept;
  } else if (memcmp(to_all.shape, to_kept.shape, sizeof to_all.shape) != 0) {
    char taken[200] = "", other[200] = "";
    append_list(taken, sizeof taken, to_all.shape, to_all.rank, ", ");
    append_list(other, sizeof other, to_kept.shape, to_kept.rank, ", ");
    warn_user("--%s is read as shape (%s), but could also mean (%s); save it with the input's rank",
              flag_name(input->option), taken, other);
  }
}

// As when an argmax beside a softmax would choose a token that the bias bans.
static void warn_if_ignored(const job *j, int option) {
  for (int i = 0; i < j->count; i++)
    if (op_info(j->ops[i]).required_options >> option & 1) return;
  for (int i = 0; i < j->count; i++)
    if (!gets_option(j, i, option))
      warn_user("%s does not take --%s, and reads the input without it", wf_op_name(j->ops[i]),
                flag_name(option));
}

const char *resolve_job(job *j) {
  int rank = input_layout(j)->rank;
  j->axes = default_axes(j, rank);
  const char *problem = j->axis_list ? parse_axes(j->axis_list, rank, &j->axes) : NULL;
  if (problem) return problem;
  if (j->options.groups.dtype && j->options.groups.dtype != WF_U64)
    die_of_usage("--groups must be a whole number, 0 or more");
  if (j->raw_dtype) apply_raw_dtype(j);
  for (job_input *input = j->inputs + 1; input < j->inputs + j->input_count; input++) {
    take_integers_as_bools(input);
    if (option_info(input->option).kind == WF_OPTION_PER_SLICE) fit_to_slices(j, input);
  }
  return NULL;
}

void warn_of_surprises(const job *j) {
  if (j->axis_list && strcasecmp(j->axis_list, "none") == 0 && strcmp(j->axis_list, "none") != 0)
    warn_user("--axis %s reduces no axis, though Python's None means all; write `all` or `none`",
              j->axis_list);
  for (const job_input *input = j->inputs + 1; input < j->inputs + j->input_count; input++)
    if (option_info(input->option).kind == WF_OPTION_PER_ELEMENT) warn_if_ignored(j, input->option);
}

void release_job(job *j) {
  for (int i = 0; i < j->input_count; i++) release_array(&j->inputs[i].array);
  wf_device_close(j->device);
  free(j);
}
