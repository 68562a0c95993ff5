// `warpfold explain` and `warpfold warm`: both make plans, and run nothing.
#include <stdlib.h>
#include <string.h>

#include "base/disk_cache.h"
#include "call.h"
#include "commands.h"
#include "progress.h"
#include "support.h"

#define MAX_STEPS 1000000

#define INPUT_HELP                                                                                \
  "An INPUT, or an option's FILE, is a .npy file or a type and shape: bf16:8,50257, with :F at\n" \
  "its end for Fortran order.\n"

static const char explain_usage[] = "usage: warpfold explain OP[,OP...] INPUT [options]\n"
                                    "Prints how a device would compute a call.\n" INPUT_HELP;

static const char warm_usage[] =
    "usage: warpfold warm OP[,OP...] INPUT... --device NAME [options]\n"
    "Compiles the kernels of these calls into the disk cache, so that a later process needs no\n"
    "compiler: those of each operation alone, and of all together.\n" INPUT_HELP
    "A length may be a range, as in bf16:1..256,50257. Ranges step together.\n";

static job *read_arguments(int argc, char **argv, const char *usage) {
  job *j = parse_job(argc, argv, false, usage, "");
  if (j->array_name || j->prints_json || j->statistic_count)
    die_of_usage("%s takes no --array, --json or file to write; name an array as FILE:NAME",
                 argv[0]);
  if (argc - optind < 2)
    die_of_usage("%s needs an operation and an input, as in `warpfold %s softmax bf16:8,50257`",
                 argv[0], argv[0]);
  if (j->output_count) die_of_usage("%s writes no file, and takes no -o", argv[0]);
  parse_operations(argv[optind++], j);
  j->device = open_device(j->device_name, &j->info);
  warn_of_surprises(j);
  return j;
}

// Returns the number of steps of the job's ranges.
static int64_t describe_arrays(job *j, int64_t step) {
  int64_t steps = 0;
  for (job_input *input = j->inputs; input < j->inputs + j->input_count; input++) {
    if (step > 0 && has_data(&input->array)) continue;
    release_array(&input->array);
    int64_t own = describe_array(input->path, j->raw_dtype, step, &input->array);
    if (own && steps && own != steps)
      die_of_usage("ranges step together, and must be equally long");
    if (own > MAX_STEPS) die_of_usage("a range may have at most %d lengths", MAX_STEPS);
    if (own) steps = own;
  }
  const char *problem = resolve_job(j);
  if (problem) die_of_usage("%s", problem);
  return steps ? steps : 1;
}

static wf_plan *create_plan(const job *j, const call *c, int first, int count) {
  wf_plan *plan;
  require_ok(wf_plan_create(j->device, c->input, j->axes, c->results + first, count, &plan));
  return plan;
}

int explain_command(int argc, char **argv) {
  job *j = read_arguments(argc, argv, explain_usage);
  j->inputs[0].path = argv[optind++];
  refuse_operands(argc, argv);
  if (describe_arrays(j, 0) > 1) die_of_usage("explain takes one shape, and no range");
  call *c = outline_call(j);
  if (!c) die("%s", wf_last_error());
  wf_plan *plan = create_plan(j, c, 0, j->count);
  const char *text = wf_plan_describe(plan);
  printf("%s%s", text, text[0] && text[strlen(text) - 1] == '\n' ? "" : "\n");
  wf_plan_destroy(plan);
  release_call(j, c);
  release_job(j);
  return EXIT_SUCCESS;
}

static void warm_call(job *j) {
  call *c = outline_call(j);
  if (!c) die("%s", wf_last_error());
  for (int i = 0; i < j->count; i++) wf_plan_destroy(create_plan(j, c, i, 1));
  if (j->count > 1) wf_plan_destroy(create_plan(j, c, 0, j->count));
  release_call(j, c);
}

// A call shrugs off a cache that it cannot write, but warming is for nothing else.
static void require_cache(const job *j) {
  if (strcmp(j->info.name, "cpu") == 0 || strncmp(j->info.name, "metal", 5) == 0) return;
  const char *trouble = wf_disk_cache_is_off() ? "WARPFOLD_CACHE is off" : wf_disk_cache_prepare();
  if (trouble) die("no kernel would be kept: %s", trouble);
}

int warm_command(int argc, char **argv) {
  job *j = read_arguments(argc, argv, warm_usage);
  require_cache(j);
  double started = seconds_now();
  int64_t shapes = 0;
  for (; optind < argc; optind++) {
    j->inputs[0].path = argv[optind];
    int64_t steps = describe_arrays(j, 0);
    progress_start(argv[optind], steps);
    for (int64_t step = 0; step < steps; step++, shapes++) {
      if (step > 0) describe_arrays(j, step);
      warm_call(j);
      progress_add(1);
    }
    progress_stop();
  }
  if (strcmp(j->info.name, "cpu") == 0)
    puts("cpu: its kernels are built in, so there is nothing to compile; name a GPU with --device");
  else
    printf("%s: ready for %lld shape%s, after %.1f s\n", j->info.name, (long long)shapes,
           shapes == 1 ? "" : "s", seconds_now() - started);
  release_job(j);
  return EXIT_SUCCESS;
}
