// `warpfold check`: chooses cases, runs them and reports.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "check/groups.h"
#include "check/trial.h"
#include "commands.h"
#include "embedded.h"
#include "progress.h"
#include "random.h"

#define MAX_JOBS 256
#define STACK_BYTES (8 << 20) // the drivers' compilers need more than some systems' default

static const char usage[] =
    "usage: warpfold check [options]\n"
    "Runs the conformance suite on a device, against an independent oracle.\n"
    "\n"
    "  -d, --device NAME       cpu (default), cuda:0, opencl:1, metal, auto\n"
    "  -l, --level LEVEL       smoke, standard, full (default on a GPU) or exhaustive (default on\n"
    "                          the CPU); each compiles several times more GPU kernels\n"
    "  -f, --filter PATTERNS   only cases whose name holds one of these, separated by commas;\n"
    "                          * matches any text, ^ and $ the name's ends\n"
    "  -x, --exclude PATTERNS  none of these\n"
    "      --sample N          a fixed sample of about one case in N\n"
    "      --shard I/N         the Ith of N equal parts, from 1\n"
    "      --max-elements N    leave out larger inputs\n"
    "      --huge              run the cases past 2^32 elements or bytes (13 GB of memory)\n"
    "      --seed N            other random values and shapes\n"
    "  -j, --jobs N            threads that run cases (default: one a processor, up to 16)\n"
    "      --max-failures N    stop after this many (default 50)\n"
    "      --list              print the names and run nothing\n"
    "  -v, --verbose           print each name before its case runs\n";

static const char *const level_names[] = {"smoke", "standard", "full", "exhaustive"};

typedef struct entry {
  uint64_t hash; // of the name
  check_case *c;
} entry;

struct suite {
  const char *device_name, *filter, *exclude;
  int level; // negative until chosen
  int64_t sample, shard, shards, max_elements, max_failures, jobs;
  uint64_t seed;
  bool huge, list, verbose;

  entry *entries;
  int count;

  wf_device *device, *cpu;
  wf_device_info info;
  wf_fold *fold;
  char no_compiler[200]; // why the fold cannot run here
  atomic_int next, passed, failed, lacking_f64, too_huge, uncompiled;
};

static atomic_bool interrupted;

// The cases under way end, and the summary is printed. A second signal ends the process.
static void interrupt(int number) {
  interrupted = true;
  signal(number, SIG_DFL);
}

void submit(suite *s, const char *group, level first_level, check_case c) {
  if ((int)first_level > s->level || view_volume(&c.input, WF_ALL_AXES) > s->max_elements) return;
  name_case(&c, group);
  uint64_t hash = hash_bytes(0, c.name, strlen(c.name));
  if ((s->filter && !matches_any(s->filter, c.name)) ||
      (s->exclude && matches_any(s->exclude, c.name)) || (hash >> 32) % (uint64_t)s->sample != 0 ||
      (int64_t)((uint32_t)hash % (uint64_t)s->shards) != s->shard - 1)
    return;
  if ((s->count & (s->count - 1)) == 0)
    s->entries = reallocate(s->entries, 2 * (size_t)s->count + 1, sizeof *s->entries);
  s->entries[s->count] = (entry){hash, reallocate(NULL, 1, sizeof c)};
  *s->entries[s->count++].c = c;
}

uint64_t suite_seed(const suite *s) { return s->seed; }

static int by_name(const void *a, const void *b) {
  return strcmp(((const entry *)a)->c->name, ((const entry *)b)->c->name);
}

static int by_hash(const void *a, const void *b) {
  uint64_t first = ((const entry *)a)->hash, second = ((const entry *)b)->hash;
  return (first > second) - (first < second);
}

static void collect_cases(suite *s) {
  static void (*const groups[])(suite *) = {add_length_cases, add_view_cases,   add_operation_cases,
                                            add_option_cases, add_hard_cases,   add_feature_cases,
                                            add_random_cases, add_refusal_cases};
  for (int i = 0; i < COUNT_OF(groups); i++) groups[i](s);
  if (s->count == 0) die("no case of level %s matches", level_names[s->level]);
  // Sweeps cross, and a case that two of them reach runs once.
  qsort(s->entries, (size_t)s->count, sizeof *s->entries, by_name);
  int kept = 1;
  for (int i = 1; i < s->count; i++) {
    if (by_name(&s->entries[kept - 1], &s->entries[i]) != 0)
      s->entries[kept++] = s->entries[i];
    else
      free(s->entries[i].c);
  }
  s->count = kept;
}

static void report_failure(const trial *t) {
  char plan[2000];
  describe_plan(t, plan, sizeof plan);
  flockfile(stdout);
  progress_clear();
  printf("FAILED %s\n  %s\n", t->c->name, t->failure);
  for (char *rest, *line = strtok_r(plan, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    printf("  | %s\n", line);
  fflush(stdout);
  funlockfile(stdout);
}

static void run_entry(suite *s, const entry *e) {
  if (s->verbose) {
    printf("%s\n", e->c->name);
    fflush(stdout);
  }
  trial *t = allocate_zeros(1, sizeof *t);
  t->c = e->c;
  t->device = s->device;
  t->info = &s->info;
  t->cpu = s->cpu;
  t->fold = s->fold;
  t->seed = t->random = hash_bytes(e->hash, &s->seed, sizeof s->seed);
  if (run_trial(t) && !t->failure[0]) {
    s->passed++;
  } else {
    s->failed++;
    wf_device_wait(s->device, NULL); // its buffers may still be in use
    report_failure(t);
  }
  release_trial(t);
  free(t);
}

// One thread runs the huge cases at the end, so that their memory does not add up.
static void *work(void *argument) {
  suite *s = argument;
  for (int i; !interrupted && s->failed < s->max_failures && (i = s->next++) < s->count;
       progress_add(1)) {
    const check_case *c = s->entries[i].c;
    if (needs_f64(c) && !s->info.has_f64)
      s->lacking_f64++;
    else if (c->requests[0].op == WF_FOLD && s->no_compiler[0])
      s->uncompiled++;
    else if (c->is_huge)
      s->too_huge += !s->huge;
    else
      run_entry(s, &s->entries[i]);
  }
  return NULL;
}

// The CPU compiles a user's fold with the system's C compiler, which a machine need not have.
static void create_fold(suite *s) {
  wf_fold_source source = {.size = sizeof source,
                           .name = "checksum.fold",
                           .text = embedded_file("check/checksum.fold"),
                           .inputs = 2};
  require_ok(wf_fold_create(&source, &s->fold));
  bool is_used = false;
  for (int i = 0; i < s->count; i++) is_used |= s->entries[i].c->requests[0].op == WF_FOLD;
  if (!is_used || strcmp(s->info.name, "cpu") != 0) return;
  uint64_t weight = 0;
  wf_tensor input = {.dtype = WF_I32}, output = {.dtype = WF_I64};
  wf_options options = {
      .size = sizeof options, .fold = s->fold, .params = &weight, .second = &input};
  wf_plan *plan;
  wf_status status =
      wf_plan_create(s->device, &input, 0, &(wf_result){WF_FOLD, &output, &options}, 1, &plan);
  if (status == WF_OK) wf_plan_destroy(plan);
  if (status == WF_UNAVAILABLE)
    snprintf(s->no_compiler, sizeof s->no_compiler, "%s", wf_last_error());
}

static void run_cases(suite *s) {
  create_fold(s);
  signal(SIGINT, interrupt);
  // Neighbours by name need the same kernel, and threads should compile different ones.
  if (s->jobs > 1) qsort(s->entries, (size_t)s->count, sizeof *s->entries, by_hash);
  pthread_t threads[MAX_JOBS];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int started = 0;
  while (started + 1 < s->jobs && pthread_create(&threads[started], &attributes, work, s) == 0)
    started++;
  pthread_attr_destroy(&attributes);
  work(s);
  while (started > 0) pthread_join(threads[--started], NULL);
  for (int i = 0; i < s->count && s->huge && !interrupted; i++)
    if (s->entries[i].c->is_huge) run_entry(s, &s->entries[i]);
}

static int parse_level(const char *name) {
  for (int i = 0; i < COUNT_OF(level_names); i++)
    if (strcasecmp(name, level_names[i]) == 0) return i;
  die_of_usage("--level is '%s', and must be smoke, standard, full or exhaustive", name);
}

static void parse_shard(suite *s, char *text) {
  char *slash = strchr(text, '/');
  if (!slash) die_of_usage("--shard is '%s', and must be like 1/4", text);
  *slash = 0;
  s->shards = parse_integer("the number of shards", slash + 1, 1, INT32_MAX);
  s->shard = parse_integer("the shard", text, 1, s->shards);
}

static void parse_arguments(suite *s, int argc, char **argv) {
  enum { SAMPLE = 256, SHARD, MAX_ELEMENTS, HUGE_CASES, SEED, MAX_FAILURES, LIST };
  static const struct option options[] = {
      {"device", 1, 0, 'd'},    {"level", 1, 0, 'l'},
      {"filter", 1, 0, 'f'},    {"exclude", 1, 0, 'x'},
      {"sample", 1, 0, SAMPLE}, {"max-elements", 1, 0, MAX_ELEMENTS},
      {"shard", 1, 0, SHARD},   {"huge", 0, 0, HUGE_CASES},
      {"seed", 1, 0, SEED},     {"max-failures", 1, 0, MAX_FAILURES},
      {"jobs", 1, 0, 'j'},      {"list", 0, 0, LIST},
      {"verbose", 0, 0, 'v'},   {0}};
  for (int option; (option = next_option(argc, argv, "d:l:f:x:j:v", options, usage)) != -1;) {
    switch (option) {
    case 'd': s->device_name = optarg; break;
    case 'l': s->level = parse_level(optarg); break;
    case 'f': s->filter = optarg; break;
    case 'x': s->exclude = optarg; break;
    case 'j': s->jobs = parse_integer("--jobs", optarg, 1, MAX_JOBS); break;
    case 'v': s->verbose = true; break;
    case SAMPLE: s->sample = parse_integer("--sample", optarg, 1, INT32_MAX); break;
    case SHARD: parse_shard(s, optarg); break;
    case MAX_ELEMENTS:
      s->max_elements = parse_integer("--max-elements", optarg, 0, INT64_MAX);
      break;
    case HUGE_CASES: s->huge = true; break;
    case SEED: s->seed = (uint64_t)parse_integer("--seed", optarg, 0, INT64_MAX); break;
    case MAX_FAILURES:
      s->max_failures = parse_integer("--max-failures", optarg, 1, INT32_MAX);
      break;
    default: s->list = true;
    }
  }
  refuse_operands(argc, argv);
}

static void print_summary(const suite *s) {
  int skipped = s->count - s->passed - s->failed;
  int unreached = skipped - s->lacking_f64 - s->too_huge - s->uncompiled;
  if (s->lacking_f64) printf("skipped %d cases: %s has no f64\n", s->lacking_f64, s->info.name);
  if (s->too_huge)
    printf("skipped %d cases past 2^32 elements or bytes: --huge runs them\n", s->too_huge);
  if (s->uncompiled)
    printf("skipped %d cases of a user's fold: %s\n", s->uncompiled, s->no_compiler);
  if (unreached)
    printf("skipped %d cases: %s\n", unreached,
           interrupted ? "interrupted" : "stopped at --max-failures");
  printf("%d passed, %d failed, %d skipped\n", s->passed, s->failed, skipped);
}

int check_command(int argc, char **argv) {
  suite s = {.device_name = "cpu",
             .level = -1,
             .sample = 1,
             .shard = 1,
             .shards = 1,
             .max_elements = INT64_MAX,
             .max_failures = 50,
             .jobs = processor_count() < 16 ? processor_count() : 16};
  parse_arguments(&s, argc, argv);
  s.device = open_device(s.device_name, &s.info);
  require_ok(wf_device_open("cpu", &s.cpu));
  if (s.level < 0) s.level = strcmp(s.info.name, "cpu") == 0 ? EXHAUSTIVE : FULL;
  collect_cases(&s);
  if (s.list) {
    for (int i = 0; i < s.count; i++) puts(s.entries[i].c->name);
  } else {
    printf("%s (%s): %d cases of level %s\n", s.info.name, s.info.description, s.count,
           level_names[s.level]);
    fflush(stdout);
    progress_start("checking", s.count);
    run_cases(&s);
    progress_stop();
    print_summary(&s);
  }
  for (int i = 0; i < s.count; i++) free(s.entries[i].c);
  free(s.entries);
  wf_device_close(s.cpu);
  wf_device_close(s.device);
  if (s.fold) wf_fold_destroy(s.fold);
  return s.failed || interrupted ? EXIT_FAILURE : EXIT_SUCCESS;
}
