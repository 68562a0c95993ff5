#include "job.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "operation.h"
#include "progress.h"
#include "support.h"

#define DEFAULT_TILE_BYTES (256 << 20)

void parse_operations(const char *list, job *j) {
  char copy[512], known[512] = "";
  snprintf(copy, sizeof copy, "%s", list);
  for (char *at = copy; *at; at++)
    if (*at == '-') *at = '_';
  for (wf_op op = WF_SUM; wf_op_name(op); op++)
    if (is_builtin(op)) append(known, sizeof known, " %s", wf_op_name(op));
  for (char *rest = copy, *name; (name = strsep(&rest, ",")); j->count++) {
    if (j->count == MAX_OUTPUTS) die_of_usage("at most %d operations run at once", MAX_OUTPUTS);
    j->ops[j->count] = wf_op_from_name(name);
    if (!is_builtin(j->ops[j->count]))
      die_of_usage("unknown operation '%s'; see `warpfold --help`, or choose from:%s", name, known);
  }
}

static wf_dtype parse_dtype(const char *name) {
  char known[128] = "";
  for (wf_dtype dtype = WF_BOOL; wf_dtype_name(dtype); dtype++)
    append(known, sizeof known, " %s", wf_dtype_name(dtype));
  if (!wf_dtype_from_name(name))
    die_of_usage("--dtype is '%s', and must be one of:%s", name, known);
  return wf_dtype_from_name(name);
}

// Integers stay whole, since a double cannot hold every 64-bit one.
static wf_scalar parse_initial(const char *text) {
  if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0)
    return (wf_scalar){WF_I64, {.i64 = strcasecmp(text, "true") == 0}};
  char *end;
  errno = 0;
  wf_scalar whole = text[0] == '-' ? (wf_scalar){WF_I64, {.i64 = strtoll(text, &end, 10)}}
                                   : (wf_scalar){WF_U64, {.u64 = strtoull(text, &end, 10)}};
  if (end != text && !*end && !errno && (text[0] != '-' || whole.as.i64 != 0)) return whole;
  double real = strtod(text, &end);
  if (end != text && !*end) return (wf_scalar){WF_F64, {.f64 = real}};
  if (end != text && strcmp(end, "j") == 0) return (wf_scalar){WF_C128, {.c128 = {0, real}}};
  const char *second = end;
  double imaginary = strtod(second, &end);
  if (second == text || end == second || strcmp(end, "j") != 0)
    die_of_usage("--initial is '%s', and must be a number, such as 7, -inf or 1+2j", text);
  return (wf_scalar){WF_C128, {.c128 = {real, imaginary}}};
}

// The library reads 0 as its default, which is not what one who types it means.
static double parse_positive(const char *option, const char *text) {
  double value = parse_real(option, text);
  if (!(value > 0)) die_of_usage("%s is %s, and must be positive", option, text);
  return value;
}

enum {
  FIRST_ROLE = 256,
  DTYPE = FIRST_ROLE + ROLES,
  EXACT,
  SKIP_NAN,
  LAST,
  INITIAL,
  CORRECTION,
  ORD,
  SCALE,
  KEEPDIMS,
  THREADS,
  TILE_BYTES,
  ALL,
  PROGRESS
};

static const struct option options[] = {
    {"axis", 1, 0, 'a'},
    {"device", 1, 0, 'd'},
    {"output", 1, 0, 'o'},
    {"quiet", 0, 0, 'q'},
    {"where", 1, 0, FIRST_ROLE + WHERE},
    {"bias", 1, 0, FIRST_ROLE + BIAS},
    {"scales", 1, 0, FIRST_ROLE + SCALES},
    {"gradient", 1, 0, FIRST_ROLE + GRADIENT},
    {"offsets", 1, 0, FIRST_ROLE + OFFSETS},
    {"dtype", 1, 0, DTYPE},
    {"exact", 0, 0, EXACT},
    {"skip-nan", 0, 0, SKIP_NAN},
    {"last", 0, 0, LAST},
    {"initial", 1, 0, INITIAL},
    {"correction", 1, 0, CORRECTION},
    {"ord", 1, 0, ORD},
    {"scale", 1, 0, SCALE},
    {"keepdims", 0, 0, KEEPDIMS},
    {"threads", 1, 0, THREADS},
    {"tile-bytes", 1, 0, TILE_BYTES},
    {"all", 0, 0, ALL},
    {"progress", 0, 0, PROGRESS},
    {0},
};

static void add_output_path(job *j, const char *path) {
  if (j->output_count == MAX_OUTPUTS) die_of_usage("-o is given more than %d times", MAX_OUTPUTS);
  for (int i = 0; i < j->output_count; i++)
    if (is_same_path(path, j->output_paths[i])) die_of_usage("-o names %s twice", path);
  j->output_paths[j->output_count++] = path;
}

void parse_job(int argc, char **argv, const char *usage, job *j) {
  *j = (job){.device_name = "cpu", .tile_bytes = DEFAULT_TILE_BYTES};
  j->options.size = sizeof j->options;
  for (int option; (option = next_option(argc, argv, "a:d:o:q", options, usage)) != -1;) {
    switch (option) {
    case 'a':
      if (j->axis_list) die_of_usage("--axis is given twice; list the axes, as in --axis 0,2");
      j->axis_list = optarg;
      break;
    case 'd': j->device_name = optarg; break;
    case 'o': add_output_path(j, optarg); break;
    case 'q': progress_choose(PROGRESS_NEVER); break;
    case PROGRESS: progress_choose(PROGRESS_ALWAYS); break;
    case DTYPE: j->dtype = parse_dtype(optarg); break;
    case EXACT: j->options.exact = true; break;
    case SKIP_NAN: j->options.skip_nan = true; break;
    case LAST: j->options.last = true; break;
    case INITIAL: j->options.initial = parse_initial(optarg); break;
    case CORRECTION: j->options.correction = parse_real("--correction", optarg); break;
    case ORD: j->options.ord = parse_positive("--ord", optarg); break;
    case SCALE: j->options.scale = parse_positive("--scale", optarg); break;
    case KEEPDIMS: j->keepdims = true; break;
    case THREADS: j->threads = (int32_t)parse_integer("--threads", optarg, 1, 4096); break;
    case TILE_BYTES: j->tile_bytes = parse_integer("--tile-bytes", optarg, 1, INT64_MAX); break;
    case ALL: j->prints_all = true; break;
    default: j->paths[option - FIRST_ROLE] = optarg;
    }
  }
}

static wf_axes default_axes(const job *j, int rank) {
  bool normalises = false;
  for (int i = 0; i < j->count; i++) normalises |= keeps_shape(j->ops[i]);
  if (rank == 0) return 0;
  if (j->paths[OFFSETS]) return WF_AXIS(0);
  return normalises ? WF_AXIS(rank - 1) : WF_ALL_AXES >> (WF_MAX_RANK - rank);
}

void resolve_axes(job *j) {
  int rank = j->arrays[INPUT].view.rank;
  j->axes = j->axis_list ? 0 : default_axes(j, rank);
  if (!j->axis_list || strcasecmp(j->axis_list, "none") == 0) return;
  char copy[512];
  snprintf(copy, sizeof copy, "%s", j->axis_list);
  for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
    int given = (int)parse_integer("an axis", word, -WF_MAX_RANK, WF_MAX_RANK);
    int axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank)
      die_of_usage("--axis names axis %d, but the input has %d ax%cs", given, rank,
                   rank == 1 ? 'i' : 'e');
    if (has_axis(j->axes, axis)) die_of_usage("--axis names axis %d twice", axis);
    j->axes |= WF_AXIS(axis);
  }
}
