#include "flags.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support.h"

#define NAME_BYTES 40
#define HELP_COLUMN 22
#define HELP_WIDTH 100

// What the command adds to the library's account of an option. Most need nothing.
typedef struct flag_note {
  const char *option;
  const char *name, *alias, *summary;
  const char *example;   // a value; a file's is made from its flag
  const char *needed_by; // an operation that needs it or its plural, and so does not require it
  bool is_positive;      // the library reads 0 as the default, which one who types it does not mean
} flag_note;

static const flag_note notes[] = {
    {"correction", .alias = "ddof"},
    {"ord", .is_positive = true},
    {"scale", .is_positive = true},
    {"k", .example = "3"},
    {"q", .example = "0.9", .needed_by = "quantile"},
    {"seed", .example = "7", .needed_by = "sample"},
    {"groups", .example = "10"},
    {"third", .summary = "the gradient of the total with the residual"},
    {"second", "gradient", .summary = "the gradient of the forward call's output"},
};

static flag_note note_on(int option) {
  for (int i = 0; i < COUNT_OF(notes); i++)
    if (strcmp(notes[i].option, option_info(option).name) == 0) return notes[i];
  return (flag_note){0};
}

const char *flag_name(int option) {
  static char names[MAX_FLAGS / 2][NAME_BYTES];
  if (note_on(option).name) return note_on(option).name;
  snprintf(names[option], NAME_BYTES, "%s", option_info(option).name);
  for (char *at = names[option]; (at = strchr(at, '_'));) *at = '-';
  return names[option];
}

// How many of the command's operations take the option, or do not.
static int count_ops(int option, bool taking) {
  int count = 0;
  for (wf_op op = 1; wf_op_name(op); op++)
    count += takes_option(op, option) == taking && is_command_op(op);
  return count;
}

static bool has_flag(int option) {
  return option_info(option).kind != WF_OPTION_POINTER && count_ops(option, true) > 0;
}

static bool is_written(int option) { return option_info(option).kind >= WF_OPTION_STATISTIC; }

void print_example(wf_text *to, wf_op op) {
  const wf_op_info info = op_info(op);
  const bool takes_floats = info.input_dtypes >> WF_F32 & 1;
  wf_text_print(to, "warpfold %s %s.npy", info.name,
                info.job == WF_SORTS ? "keys"
                : takes_floats       ? "x"
                                     : "integers");
  if (!info.last_axis && info.job != WF_SORTS) wf_text_print(to, " --axis 1");
  for (int option = 0; option < wf_option_count(); option++) {
    const flag_note note = note_on(option);
    if (!(info.required_options >> option & 1) &&
        !(note.needed_by && strcmp(note.needed_by, info.name) == 0))
      continue;
    if (note.example)
      wf_text_print(to, " --%s %s", flag_name(option), note.example);
    else
      wf_text_print(to, " --%s %s.npy", flag_name(option), flag_name(option));
  }
  if (info.job == WF_MAPS || info.job == WF_SORTS) wf_text_print(to, " -o out.npy");
}

int list_flags(int first_value, struct option flags[static MAX_FLAGS]) {
  int count = 0;
  for (int option = 0; option < wf_option_count(); option++) {
    if (!has_flag(option)) continue;
    struct option flag = {flag_name(option), option_info(option).kind != WF_OPTION_FLAG, NULL,
                          first_value + option};
    flags[count++] = flag;
    flag.name = note_on(option).alias;
    if (flag.name) flags[count++] = flag;
  }
  return count;
}

// The operations that take the option or, if those are most, the others.
static void print_operations(wf_text *to, int option) {
  int others = count_ops(option, false);
  if (others == 0) return;
  bool taking = count_ops(option, true) <= others;
  int column = wf_text_print(to, "%*s%s", HELP_COLUMN, "", taking ? "for:" : "not for:");
  for (wf_op op = 1; wf_op_name(op); op++) {
    if (!is_command_op(op) || takes_option(op, option) != taking) continue;
    if (column + (int)strlen(wf_op_name(op)) >= HELP_WIDTH)
      column = wf_text_print(to, "\n%*s", HELP_COLUMN + 1, "");
    column += wf_text_print(to, " %s", wf_op_name(op));
  }
  wf_text_print(to, "\n");
}

typedef struct {
  char chars[200];
} choice_list;

static choice_list list_choices(const char *const *choices) {
  choice_list list = {""};
  for (int i = 0; choices[i]; i++)
    append(list.chars, sizeof list.chars, "%s%s", i ? ", " : "", choices[i]);
  return list;
}

static int32_t parse_choice(const char *flag, const char *text, const char *const *choices) {
  for (int32_t i = 0; choices[i]; i++)
    if (strcasecmp(text, choices[i]) == 0) return i;
  die_of_usage("%s is '%s', and must be one of %s", flag, text, list_choices(choices).chars);
}

void print_flags(wf_text *to, const job *j) {
  for (int option = 0; option < wf_option_count(); option++) {
    bool is_taken = j->count == 0;
    for (int i = 0; i < j->count; i++) is_taken |= takes_option(j->ops[i], option);
    if (!has_flag(option) || !is_taken) continue;
    wf_option_info info = option_info(option);
    flag_note note = note_on(option);
    const char *value = is_tensor_option(option) || is_written(option) ? " FILE"
                        : info.kind == WF_OPTION_CHOICE                ? " NAME"
                        : info.kind == WF_OPTION_FLAG                  ? ""
                                                                       : " X";
    int column = wf_text_print(to, "      --%s%s ", flag_name(option), value);
    wf_text_print(to, "%*s%s", (int)greater(HELP_COLUMN - column, 0), "",
                  note.summary ? note.summary : info.summary);
    if (info.choices)
      wf_text_print(to, ":\n%*s%s", HELP_COLUMN, "", list_choices(info.choices).chars);
    if (note.alias) wf_text_print(to, "; also --%s", note.alias);
    wf_text_print(to, "\n");
    if (j->count != 1) print_operations(to, option);
  }
}

// Integers stay whole, since a double cannot hold every 64-bit one.
static wf_scalar parse_scalar(const char *flag, const char *text) {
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
    die_of_usage("%s is '%s', and must be a number, such as 7, -inf or 1+2j", flag, text);
  return (wf_scalar){WF_C128, {.c128 = {real, imaginary}}};
}

static void add_input(job *j, int option, const char *path) {
  int i = 1;
  while (i < j->input_count && j->inputs[i].option != option) i++;
  if (i == MAX_INPUTS) die_of_usage("at most %d files can be read at once", MAX_INPUTS);
  if (i == j->input_count) j->input_count++;
  j->inputs[i].option = option;
  j->inputs[i].path = path;
}

static void add_statistic(job *j, int option, const char *path) {
  if (j->given >> option & 1 || j->statistic_count == MAX_STATISTICS)
    die_of_usage("--%s is given twice", flag_name(option));
  require_new_output(j, path);
  j->statistics[j->statistic_count].option = option;
  j->statistics[j->statistic_count++].path = path;
}

void read_flag(job *j, int option, const char *value) {
  wf_option_info info = option_info(option);
  void *field = (char *)&j->options + info.offset;
  char flag[NAME_BYTES + 2];
  snprintf(flag, sizeof flag, "--%s", flag_name(option));
  switch (info.kind) {
  case WF_OPTION_STATISTIC:
  case WF_OPTION_GRADIENT: add_statistic(j, option, value); break;
  case WF_OPTION_FLAG: *(bool *)field = true; break;
  case WF_OPTION_SCALAR: *(wf_scalar *)field = parse_scalar(flag, value); break;
  case WF_OPTION_CHOICE: *(int32_t *)field = parse_choice(flag, value, info.choices); break;
  case WF_OPTION_REAL:
    *(double *)field = parse_real(flag, value);
    if (note_on(option).is_positive && !(*(double *)field > 0))
      die_of_usage("%s is %s, and must be positive", flag, value);
    break;
  default: add_input(j, option, value);
  }
  j->given |= (uint64_t)1 << option;
}
