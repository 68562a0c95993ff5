#include "support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/machine.h"
#include "base/process.h"
#include "progress.h"

WF_PRINTF_LIKE(2, 0) static void complain(const char *kind, const char *format, va_list arguments) {
  progress_clear();
  fprintf(stderr, "warpfold: %s", kind);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
}

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain("", format, arguments);
  va_end(arguments);
  exit(EXIT_FAILURE);
}

void die_of_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain("", format, arguments);
  va_end(arguments);
  exit(EXIT_USAGE);
}

void warn_user(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain("warning: ", format, arguments);
  va_end(arguments);
}

void require_ok(wf_status status) {
  if (status != WF_OK) die("%s", wf_last_error());
}

void *allocate_zeros(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size ? size : 1);
  if (!memory) die("out of memory, asking for %zu x %zu bytes", count, size);
  return memory;
}

void *reallocate(void *memory, size_t count, size_t size) {
  size_t bytes;
  memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : realloc(memory, bytes ? bytes : 1);
  if (!memory) die("out of memory, asking for %zu x %zu bytes", count, size);
  return memory;
}

char *copy_text(const char *text) {
  size_t size = strlen(text) + 1;
  return memcpy(reallocate(NULL, size, 1), text, size);
}

char *finish_text(wf_text *text) {
  if (text->failed) die("out of memory");
  char *copy = copy_text(text->chars ? text->chars : "");
  wf_text_free(text);
  return copy;
}

double seconds_now(void) { return (double)wf_nanoseconds() * 1e-9; }
int processor_count(void) { return wf_usable_processors(); }

int next_option(int argc, char **argv, const char *letters, const struct option *options,
                const char *usage) {
  char all_letters[32];
  snprintf(all_letters, sizeof all_letters, ":h%s", letters);
  opterr = 0;
  int found = -1, option = getopt_long(argc, argv, all_letters, options, &found);
  const char *word = argv[optind - 1];
  // An abbreviation would stop working when a later release adds an option.
  if (found >= 0 && option != '?' && option != ':') {
    if (options[found].has_arg && optarg == word) word = argv[optind - 2];
    if (strcspn(word + 2, "=") != strlen(options[found].name)) option = '?';
  }
  if (option == 'h' || (option == '?' && strcmp(word, "--help") == 0)) {
    fputs(usage, stdout);
    exit(EXIT_SUCCESS);
  }
  if (option == ':') die_of_usage("%s needs a value", word);
  if (option == '?' && optopt > ' ' && optopt < 127 && strncmp(word, "--", 2) != 0)
    die_of_usage("unknown option -%c; see `warpfold %s --help`", optopt, argv[0]);
  if (option == '?') die_of_usage("unknown option %s; see `warpfold %s --help`", word, argv[0]);
  return option;
}

void refuse_operands(int argc, char **argv) {
  if (optind < argc)
    die_of_usage("unexpected argument '%s'; see `warpfold %s --help`", argv[optind], argv[0]);
}

int64_t parse_integer(const char *option, const char *text, int64_t least, int64_t most) {
  char *end;
  errno = 0;
  int64_t value = strtoll(text, &end, 10);
  if (errno || end == text || *end || value < least || value > most)
    die_of_usage("%s is '%s', and must be a whole number from %" PRId64 " to %" PRId64, option,
                 text, least, most);
  return value;
}

double parse_real(const char *option, const char *text) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end) die_of_usage("%s is '%s', and must be a number", option, text);
  return value;
}

wf_dtype parse_dtype(const char *option, const char *name) {
  if (wf_dtype_from_name(name)) return wf_dtype_from_name(name);
  char known[400] = "";
  for (wf_dtype dtype = 1; wf_dtype_name(dtype); dtype++)
    append(known, sizeof known, " %s", wf_dtype_name(dtype));
  die_of_usage("%s is '%s', and must be one of these, or a long name such as float64:%s", option,
               name, known);
}

wf_device *open_device(const char *name, wf_device_info *info) {
  wf_device *device;
  require_ok(wf_device_open(name, &device));
  *info = (wf_device_info){.size = sizeof *info};
  require_ok(wf_device_describe(device, info));
  return device;
}
