// `warpfold OP FILE`.
#include <stdlib.h>

#include "commands.h"
#include "print.h"
#include "report.h"
#include "run.h"
#include "support.h"

static const char usage[] = "usage: warpfold OP[,OP...] FILE [options]\n"
                            "FILE is a .npy, .npz or safetensors file, or - for standard input. Of "
                            "the last two, a reduction\n"
                            "reports every array, and FILE:NAME picks one, also for an option. "
                            "Several operations share one\n"
                            "read, and each option goes to those that take it.\n";

static const char own_help[] =
    "      --array NAME    the array to take from an .npz or safetensors file\n"
    "      --json          print the results as JSON\n"
    "  -o, --output FILE   write a .npy instead, - for standard output; once for each operation,\n"
    "                      or for each output, such as top_k's values and indices\n"
    "      --keepdims      keep the reduced axes, with length 1; also --keepdim\n"
    "      --all           print every element, even on a terminal\n"
    "      --threads N     on the CPU, use at most N\n"
    "      --tile-bytes N  how much of the input goes into one call (default 256 MiB)\n"
    "      --progress      show progress even where standard error is no terminal\n"
    "  -q, --quiet         show none\n";

static job *read_arguments(int argc, char **argv) {
  job *j = parse_job(argc, argv, true, usage, own_help);
  if (optind == argc)
    die_of_usage("%s needs a .npy file, an .npz, safetensors, or - for standard input", argv[0]);
  j->inputs[0].path = argv[optind++];
  refuse_operands(argc, argv);
  if (j->prints_json && j->output_count) die_of_usage("--json prints the results, and -o does not");
  warn_of_surprises(j);
  return j;
}

// An archive is left without a chosen array if the job can report on all of them.
static void load_inputs(job *j) {
  array *input = &j->inputs[0].array;
  open_array(j->inputs[0].path, j->raw_dtype, input);
  if (j->array_name && has_data(input))
    die_of_usage("--array picks from an .npz or safetensors file, and %s is one array",
                 input->name);
  const bool needs_one =
      j->array_name || j->output_count || j->statistic_count || has_map(j) || j->options.scan;
  if (!has_data(input) && needs_one) choose_member(j->array_name, j->raw_dtype, input);
  for (int i = 1; i < j->input_count; i++)
    load_array(j->inputs[i].path, j->raw_dtype, &j->inputs[i].array);
  for (int i = 0; i < j->input_count; i++) require_end(&j->inputs[i].array);
}

static int reduce_array(job *j) {
  const char *problem = resolve_job(j);
  if (problem) die_of_usage("%s", problem);
  run *r = run_job(j, &problem);
  if (!r) die("%s", problem);
  const int count = j->output_count ? 0 : r->first_output[j->count];
  for (int at = 0; at < count; at++) {
    if (count > 1)
      printf("%s:%c", output_title(r, at), r->outputs[at].header.layout.rank > 1 ? '\n' : ' ');
    print_output(&r->outputs[at], j->prints_all);
  }
  release_run(r);
  return EXIT_SUCCESS;
}

int reduce_command(int argc, char **argv) {
  job *j = read_arguments(argc, argv);
  j->device = open_device(j->device_name, &j->info);
  load_inputs(j);
  const array *input = &j->inputs[0].array;
  const int status = !has_data(input) ? report_archive(j, input->archive)
                     : j->prints_json ? report_array(j)
                                      : reduce_array(j);
  release_job(j);
  return status;
}
