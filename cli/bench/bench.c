// `warpfold bench`: the project's cases beside the memory floor, and a table beside a baseline.
#include "bench/bench.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "embedded.h"

#define MAX_GROUPS 16
#define MAX_FLOORS 256

static const char usage[] =
    "usage: warpfold bench [options]\n"
    "Times 54 reductions and 12 of fp8 beside the device's memory floor, and then sum, argmin and\n"
    "softmax of (1, 1024, 1024) beside a plain kernel.\n"
    "\n"
    "  -d, --device NAME      cpu (default), cuda:0, opencl:1, metal, auto\n"
    "  -f, --filter PATTERNS  only cases whose GROUP/NAME holds one of these, separated by "
    "commas;\n"
    "                         the later tables' groups are `fp8` and `baseline`\n"
    "  -x, --exclude PATTERNS none of these\n"
    "      --rotate BYTES     calls take turns over this much input (default 512000000)\n"
    "      --shrink N         make each input about N times smaller, for small or emulated "
    "devices\n";

typedef struct score {
  char group[16];
  int count;
  double log_sum, worst;
} score;

typedef struct bench {
  const char *device_name, *filter, *exclude;
  int64_t rotated_bytes, shrink;
  wf_device *device;
  wf_device_info info;
  bool on_cpu;
  int shown;
  score scores[MAX_GROUPS];
  struct {
    size_t bytes;
    double read, copy;
  } floors[MAX_FLOORS];
} bench;

static void enqueue_library(const workload *w, const void *context, int64_t first, int64_t count) {
  (void)context;
  const bench_case *c = w->c;
  for (int64_t call = first; call < first + count; call++) {
    uint64_t copy = (uint64_t)(call % w->copies);
    uint64_t skipped = (uint64_t)c->input.misalignment * wf_dtype_size(c->dtype);
    wf_tensor input = view_tensor(&c->input, c->dtype, w->input, copy * w->input_pitch + skipped);
    wf_tensor output = view_tensor(&w->output_view, w->result, w->output, copy * w->output_pitch);
    require_ok(wf_reduce(w->device, c->op, &input, c->axes, &output, NULL, NULL));
  }
}

static double time_library(const workload *w) {
  verify_calls(w, enqueue_library, NULL, "the library");
  return time_calls(w, enqueue_library, NULL);
}

static double time_moving(const bench *b, const workload *w, void *to) {
  return b->on_cpu ? time_cpu_floor(w, to, b->info.processors) : time_gpu_floor(w, to);
}

// A read, plus the share of a copy's extra time that the output's size calls for.
static double time_floor(bench *b, const workload *w) {
  int i = 0;
  while (i + 1 < MAX_FLOORS && b->floors[i].bytes && b->floors[i].bytes != w->read_bytes) i++;
  if (b->floors[i].bytes != w->read_bytes) {
    b->floors[i].bytes = w->read_bytes;
    b->floors[i].read = time_moving(b, w, NULL);
    b->floors[i].copy = 0;
  }
  double read = b->floors[i].read, share = (double)w->written_bytes / (double)w->read_bytes;
  if (share < 0.005) return read;
  if (b->floors[i].copy == 0) {
    void *to = w->output;
    if (w->output_pitch < w->input_pitch)
      require_ok(wf_device_allocate(b->device, w->input_pitch * (size_t)w->copies, &to));
    b->floors[i].copy = time_moving(b, w, to);
    if (to != w->output) wf_device_free(b->device, to);
  }
  return read + fmax(b->floors[i].copy - read, 0) * share;
}

static void add_score(bench *b, const char *group, double ratio) {
  score *s = b->scores;
  while (s + 1 < b->scores + MAX_GROUPS && s->count && strcmp(s->group, group) != 0) s++;
  snprintf(s->group, sizeof s->group, "%s", group);
  s->count++;
  s->log_sum += log(ratio);
  s->worst = fmax(s->worst, ratio);
}

static double gigabytes_a_second(const workload *w, double microseconds) {
  return (double)(w->read_bytes + w->written_bytes) / microseconds * 1e-3;
}

static void print_title(const bench *b) {
  printf("warpfold %s on %s (%s)\n", wf_version(), b->info.name, b->info.description);
  if (b->shrink > 1) printf("every input is shrunk about %lld times\n", (long long)b->shrink);
}

// Prints the table's heading before its first row, and the row's name.
static bool begin_row(bench *b, const bench_case *c, const char **heading, workload *w) {
  char name[80];
  snprintf(name, sizeof name, "%s/%s", c->group, c->name);
  if ((b->filter && !matches_any(b->filter, name)) || (b->exclude && matches_any(b->exclude, name)))
    return false;
  if (b->shown++ == 0) print_title(b);
  fputs(*heading, stdout);
  *heading = "";
  printf("%-26s", c->name);
  fflush(stdout);
  if (load_workload(b->device, c, b->rotated_bytes, w)) return true;
  printf(" skipped: %s\n", wf_last_error());
  return false;
}

static int parse_list(char *text, int64_t *values) {
  int count = 0;
  for (char *word; count < WF_MAX_RANK && (word = next_field(&text, ','));)
    values[count++] = parse_integer("a number in the list of cases", word, 0, WF_MAX_ELEMENTS);
  return count;
}

// Halves the longest axis, again and again.
static view shrunk(view v, int64_t factor) {
  for (; factor > 1; factor /= 2) {
    int longest = 0;
    for (int axis = 1; axis < v.rank; axis++)
      if (v.shape[axis] > v.shape[longest]) longest = axis;
    if (view_volume(&v, WF_ALL_AXES) > 4096) v.shape[longest] = (v.shape[longest] + 1) / 2;
  }
  return dense_view(v.rank, v.shape);
}

// A line of bench/cases.tsv: name, op, dtype, shape, view, axes and group.
static bench_case parse_case(const bench *b, char *line) {
  char *fields[7];
  for (int i = 0; i < COUNT_OF(fields); i++)
    if (!(fields[i] = next_field(&line, '\t'))) die("a line of the list of cases is too short");
  bench_case c = {.op = wf_op_from_name(fields[1]), .dtype = wf_dtype_from_name(fields[2])};
  snprintf(c.name, sizeof c.name, "%s", fields[0]);
  snprintf(c.group, sizeof c.group, "%s", fields[6]);
  int64_t numbers[WF_MAX_RANK] = {0};
  int rank = parse_list(fields[3], numbers), order[WF_MAX_RANK] = {0};
  c.input = shrunk(dense_view(rank, numbers), b->shrink);
  char *change = next_field(&fields[4], ':');
  int count = fields[4] ? parse_list(fields[4], numbers) : 0;
  for (int i = 0; i < count; i++) order[i] = (int)numbers[i];
  if (strcmp(change, "perm") == 0) c.input = transposed(c.input, order);
  if (strcmp(change, "drop_first") == 0)
    c.input =
        misaligned(sliced(c.input, rank - 1, c.input.shape[rank - 1] - order[0], 1), order[0]);
  for (int i = parse_list(fields[5], numbers); i > 0; i--) c.axes |= WF_AXIS(numbers[i - 1]);
  return c;
}

// Only the project's own list adds to the scores ALL and LARGE.
static void run_against_floor(bench *b, const char *list, bool is_main_list) {
  const char *heading =
      "\ncase                             MB   floor us    time us     GB/s  x floor\n";
  char *text = copy_text(embedded_file(list)), *rest = text;
  memset(b->scores, 0, sizeof b->scores);
  next_field(&rest, '\n');
  for (char *line; (line = next_field(&rest, '\n')) && *line;) {
    bench_case c = parse_case(b, line);
    workload w;
    if (!begin_row(b, &c, &heading, &w)) continue;
    double floor = time_floor(b, &w), time = time_library(&w);
    printf(" %8.1f %10.1f %10.1f %8.1f %8.2f\n", (double)(w.read_bytes + w.written_bytes) * 1e-6,
           floor, time, gigabytes_a_second(&w, time), time / floor);
    if (is_main_list) add_score(b, "ALL", time / floor);
    if (is_main_list && strcmp(c.group, "small") != 0) add_score(b, "LARGE", time / floor);
    add_score(b, c.group, time / floor);
    release_workload(&w);
  }
  free(text);
  if (b->scores[0].count) puts("\ngroup     cases  x floor (geometric mean)  worst");
  for (const score *s = b->scores; s < b->scores + MAX_GROUPS && s->count; s++)
    printf("%-9s %5d %8.2f %23.2f\n", s->group, s->count, exp(s->log_sum / s->count), s->worst);
}

static void run_against_baseline(bench *b) {
  static const wf_op ops[] = {WF_SUM, WF_ARGMIN, WF_SOFTMAX};
  static const wf_dtype types[] = {WF_F32, WF_F16, WF_BF16};
  static const struct {
    const char *name;
    int order[3];
  } views[] = {{"contiguous", {0, 1, 2}}, {"swap-0-2", {2, 1, 0}}, {"swap-1-2", {0, 2, 1}}};
  const char *heading = "\n(1, 1024, 1024), last axis     GB/s  baseline GB/s  speed-up\n";
  for (int i = 0; i < 27; i++) {
    bench_case c = {
        .group = "baseline", .op = ops[i / 9], .dtype = types[i / 3 % 3], .axes = WF_AXIS(2)};
    c.input = transposed(shrunk(DENSE(1, 1024, 1024), b->shrink), views[i % 3].order);
    snprintf(c.name, sizeof c.name, "%s-%s-%s", wf_op_name(c.op), wf_dtype_name(c.dtype),
             views[i % 3].name);
    workload w;
    if (!begin_row(b, &c, &heading, &w)) continue;
    double time = time_library(&w), baseline = b->on_cpu ? 0 : time_gpu_baseline(&w);
    printf(" %8.1f", gigabytes_a_second(&w, time));
    if (b->on_cpu)
      printf(" %14s %9s\n", "-", "-");
    else
      printf(" %14.1f %9.2f\n", gigabytes_a_second(&w, baseline), baseline / time);
    release_workload(&w);
  }
}

int bench_command(int argc, char **argv) {
  enum { ROTATE = 256, SHRINK };
  static const struct option options[] = {{"device", 1, 0, 'd'},    {"filter", 1, 0, 'f'},
                                          {"exclude", 1, 0, 'x'},   {"rotate", 1, 0, ROTATE},
                                          {"shrink", 1, 0, SHRINK}, {0}};
  bench b = {.device_name = "cpu", .rotated_bytes = 512000000, .shrink = 1};
  for (int option; (option = next_option(argc, argv, "d:f:x:", options, usage)) != -1;) {
    switch (option) {
    case 'd': b.device_name = optarg; break;
    case 'f': b.filter = optarg; break;
    case 'x': b.exclude = optarg; break;
    case ROTATE: b.rotated_bytes = parse_integer("--rotate", optarg, 1, INT64_MAX); break;
    default: b.shrink = parse_integer("--shrink", optarg, 1, INT64_MAX);
    }
  }
  refuse_operands(argc, argv);
  b.device = open_device(b.device_name, &b.info);
  b.on_cpu = strcmp(b.info.name, "cpu") == 0;
  run_against_floor(&b, "cases.tsv", true);
  run_against_floor(&b, "bench/fp8.tsv", false);
  run_against_baseline(&b);
  wf_device_close(b.device);
  if (b.shown == 0) die("no case matches");
  return EXIT_SUCCESS;
}
