#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "descriptors.h"
#include "support.h"

static const struct {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} commands[] = {
    {"info", info_command, "list the devices"},
    {"explain", explain_command, "print how a call would be computed"},
    {"warm", warm_command, "fill the kernel cache ahead of time"},
    {"fold", fold_command, "print a fold as C, to compile it into a program"},
    {"check", check_command, "run the conformance suite on a device"},
    {"bench", bench_command, "time a device beside its memory floor"},
};

static void print_usage(FILE *to) {
  fputs("usage: warpfold OP[,OP...] FILE [--axis 0,2] [--device NAME] [--exact] [-o OUT.npy]\n"
        "       warpfold COMMAND [options]\n\n"
        "FILE is a .npy, .npz or safetensors file. For example:\n"
        "  warpfold mean,std x.npy --axis 0\n"
        "  warpfold absmax model.safetensors\n\noperations:\n",
        to);
  for (wf_op op = 1; wf_op_name(op); op++)
    if (is_command_op(op))
      fprintf(to, "  %-22s %s%s\n", wf_op_name(op), op_info(op).summary,
              op_info(op).last_axis ? " (last axis)" : "");
  fputs("\ncommands:\n", to);
  for (int i = 0; i < COUNT_OF(commands); i++)
    fprintf(to, "  %-22s %s\n", commands[i].name, commands[i].summary);
  fputs("\n`warpfold OP --help` gives an example and the options; commands take --help too.\n", to);
}

static int dispatch(int argc, char **argv) {
  const char *word = argv[0];
  if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcasecmp(word, "help") == 0) {
    print_usage(stdout);
    return EXIT_SUCCESS;
  }
  if (strcmp(word, "--version") == 0) {
    printf("warpfold %s\n", wf_version());
    return EXIT_SUCCESS;
  }
  if (word[0] == '-') die_of_usage("%s must follow an operation or a command", word);
  for (int i = 0; i < COUNT_OF(commands); i++)
    if (strcasecmp(word, commands[i].name) == 0) return commands[i].run(argc, argv);
  return reduce_command(argc, argv);
}

int main(int argc, char **argv) {
  prepare_standard_streams();
  if (argc < 2) {
    print_usage(stderr);
    return EXIT_USAGE;
  }
  int status = dispatch(argc - 1, argv + 1);
  if (fflush(stdout) != 0 || ferror(stdout))
    die("cannot write standard output: %s", strerror(errno));
  return status;
}
