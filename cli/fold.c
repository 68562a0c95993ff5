// warpfold fold: a user's fold as C, to be compiled into their program.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "support.h"

static const char usage[] =
    "usage: warpfold fold FILE --name NAME --dtypes f32[,f32...] [-D NAME=VALUE]\n\n"
    "Prints C source that defines `const void *const NAME`. Compile it into a program, and pass\n"
    "NAME as wf_fold_source.precompiled: the fold then runs on the CPU with no compiler.\n\n"
    "  -n, --name NAME          the C name to define\n"
    "  -t, --dtypes LIST        a dtype for each input; repeat it for other types\n"
    "  -D, --define NAME=VALUE  a constant of the fold; may be repeated\n";

static char *read_text(const char *path) {
  wf_text text = {0};
  if (!wf_file_read_path(path, &text)) die("cannot open %s: %s", path, strerror(errno));
  if (text.length == 0 || strlen(text.chars) != text.length)
    die("%s is empty, or is not text", path);
  char *copy = copy_text(text.chars);
  wf_text_free(&text);
  return copy;
}

static int parse_dtypes(char *list, wf_dtype *dtypes) {
  int count = 0;
  for (char *name; (name = next_field(&list, ',')); count++) {
    if (count == 3) die_of_usage("--dtypes takes at most three, one for each input");
    dtypes[count] = parse_dtype("a type of --dtypes", name);
  }
  return count;
}

int fold_command(int argc, char **argv) {
  static const struct option options[] = {{"name", required_argument, NULL, 'n'},
                                          {"dtypes", required_argument, NULL, 't'},
                                          {"define", required_argument, NULL, 'D'},
                                          {NULL, 0, NULL, 0}};
  wf_constant *constants = allocate_zeros((size_t)argc, sizeof *constants);
  wf_dtype *dtypes = allocate_zeros(3 * (size_t)argc, sizeof *dtypes);
  wf_fold_source source = {.constants = constants};
  const char *name = NULL;
  int sets = 0;
  for (int letter; (letter = next_option(argc, argv, "n:t:D:", options, usage)) != -1;) {
    char *value = optarg;
    if (letter == 'n') name = value;
    if (letter == 't') {
      int inputs = parse_dtypes(value, dtypes + (size_t)sets * source.inputs);
      if (sets++ && inputs != source.inputs)
        die_of_usage("each --dtypes must list as many as the first");
      source.inputs = inputs;
    }
    if (letter == 'D') {
      const char *constant = next_field(&value, '=');
      if (!value) die_of_usage("--define is \"%s\"; expected NAME=VALUE", constant);
      constants[source.constant_count++] = (wf_constant){constant, value};
    }
  }
  if (optind + 1 != argc || !name || !sets)
    die_of_usage("fold takes one file, --name and --dtypes");
  char *text = read_text(argv[optind]), *generated;
  source.name = argv[optind];
  source.text = text;
  wf_fold *fold;
  require_ok(wf_fold_create(&source, &fold));
  require_ok(wf_fold_cpu_source(fold, name, dtypes, sets, &generated));
  fputs(generated, stdout);
  free(generated);
  wf_fold_destroy(fold);
  free(text);
  free(dtypes);
  free(constants);
  return EXIT_SUCCESS;
}
