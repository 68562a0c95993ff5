// From the command line to a job.
#include "job.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "flags.h"
#include "progress.h"
#include "support.h"

enum {
  DTYPE = 256,
  RAW_DTYPE,
  KEEPDIMS,
  THREADS,
  TILE_BYTES,
  ALL,
  PROGRESS,
  ARRAY,
  JSON,
  FIRST_OPTION
};

static const struct option own_flags[] = {
    {"axis", 1, 0, 'a'},
    {"dim", 1, 0, 'a'},
    {"device", 1, 0, 'd'},
    {"output", 1, 0, 'o'},
    {"quiet", 0, 0, 'q'},
    {"dtype", 1, 0, DTYPE},
    {"raw-dtype", 1, 0, RAW_DTYPE},
    {"keepdims", 0, 0, KEEPDIMS},
    {"keepdim", 0, 0, KEEPDIMS},
    {"threads", 1, 0, THREADS},
    {"tile-bytes", 1, 0, TILE_BYTES},
    {"all", 0, 0, ALL},
    {"progress", 0, 0, PROGRESS},
    {"array", 1, 0, ARRAY},
    {"json", 0, 0, JSON},
};

static const char own_help[] =
    "  -a, --axis LIST     axes to reduce, such as 0,2 or -1, or `all` or `none`; also --dim. The\n"
    "                      default is all, or as `warpfold --help` says; the last with --scan,\n"
    "                      and else 0 with --offsets or keys\n"
    "  -d, --device NAME   cpu (default), cuda:0, opencl:1, metal, auto\n"
    "      --dtype TYPE    the result's type, such as f32 or float32\n"
    "      --raw-dtype T   the type of files of raw bytes, as NumPy saves fp8\n";

static char *make_usage(const job *j, const char *before, const char *after) {
  wf_text usage = {0};
  wf_text_print(&usage, "%s\n", before);
  for (int i = 0; i < j->count; i++) {
    wf_text_print(&usage, "%s gives %s. For example:\n  ", wf_op_name(j->ops[i]),
                  op_info(j->ops[i]).summary);
    print_example(&usage, j->ops[i]);
    wf_text_print(&usage, "\n\n");
  }
  wf_text_print(&usage, "%s", own_help);
  print_flags(&usage, j);
  wf_text_print(&usage, "%s", after);
  return finish_text(&usage);
}

_Noreturn static void refuse_operation(const char *name) {
  char known[1024] = "";
  for (wf_op op = 1; wf_op_name(op); op++)
    if (is_command_op(op)) append(known, sizeof known, " %s", wf_op_name(op));
  die_of_usage("unknown operation '%s'; see `warpfold --help`, or choose from:%s", name, known);
}

void parse_operations(const char *list, job *j) {
  char *copy = copy_text(list);
  for (char *at = copy; (at = strchr(at, '-'));) *at = '_';
  for (char *rest = copy, *name; (name = next_field(&rest, ',')); j->count++) {
    if (j->count == MAX_OUTPUTS) die_of_usage("at most %d operations run at once", MAX_OUTPUTS);
    j->ops[j->count] = wf_op_from_name(name);
    if (!is_command_op(j->ops[j->count])) refuse_operation(name);
  }
  free(copy);
}

void require_new_output(const job *j, const char *path) {
  for (int i = 0; i < j->output_count; i++)
    if (is_same_path(path, j->output_paths[i])) die_of_usage("-o names %s twice", path);
  for (int i = 0; i < j->statistic_count; i++)
    if (is_same_path(path, j->statistics[i].path)) die_of_usage("%s is to be written twice", path);
  if (strcmp(path, "-") == 0 && is_terminal(stdout))
    die_of_usage("-o - would write a .npy to the terminal; redirect it, or leave -o out");
}

static void add_output_path(job *j, const char *path) {
  if (j->output_count == MAX_OUTPUTS) die_of_usage("-o is given more than %d times", MAX_OUTPUTS);
  require_new_output(j, path);
  j->output_paths[j->output_count++] = path;
}

// Arrays that share a pipe are read in this order, and then in that of their options.
static int reading_order(const job_input *input) {
  const int first[] = {OPTION(where), OPTION(bias), OPTION(scales), OPTION(second),
                       OPTION(offsets)};
  for (int i = 0; i < COUNT_OF(first); i++)
    if (input->option == first[i]) return i;
  return COUNT_OF(first) + input->option;
}

static int by_reading_order(const void *a, const void *b) {
  return reading_order(a) - reading_order(b);
}

static void read_own_flag(job *j, int flag, const char *value) {
  switch (flag) {
  case 'a':
    if (j->axis_list) die_of_usage("--axis is given twice; list the axes, as in --axis 0,2");
    j->axis_list = value;
    break;
  case 'd': j->device_name = value; break;
  case 'o': add_output_path(j, value); break;
  case 'q': progress_choose(PROGRESS_NEVER); break;
  case PROGRESS: progress_choose(PROGRESS_ALWAYS); break;
  case DTYPE: j->dtype = parse_dtype("--dtype", value); break;
  case RAW_DTYPE: j->raw_dtype = parse_dtype("--raw-dtype", value); break;
  case ARRAY:
    if (j->array_name) die_of_usage("--array is given twice; without it, all arrays are reported");
    j->array_name = value;
    break;
  case JSON: j->prints_json = true; break;
  case KEEPDIMS: j->keepdims = true; break;
  case THREADS: j->threads = (int32_t)parse_integer("--threads", value, 1, 4096); break;
  case TILE_BYTES: j->tile_bytes = parse_integer("--tile-bytes", value, 1, INT64_MAX); break;
  default: j->prints_all = true;
  }
}

job *parse_job(int argc, char **argv, bool names_ops, const char *before, const char *after) {
  job *j = allocate_zeros(1, sizeof *j);
  if (names_ops) parse_operations(argv[0], j);
  j->device_name = "cpu";
  j->options.size = sizeof j->options;
  j->inputs[j->input_count++].option = -1;
  struct option flags[COUNT_OF(own_flags) + MAX_FLAGS + 1] = {{0}};
  memcpy(flags + list_flags(FIRST_OPTION, flags), own_flags, sizeof own_flags);
  char *usage = make_usage(j, before, after);
  for (int flag; (flag = next_option(argc, argv, "a:d:o:q", flags, usage)) != -1;) {
    if (flag >= FIRST_OPTION)
      read_flag(j, flag - FIRST_OPTION, optarg);
    else
      read_own_flag(j, flag, optarg);
  }
  free(usage);
  qsort(j->inputs + 1, (size_t)j->input_count - 1, sizeof *j->inputs, by_reading_order);
  return j;
}
