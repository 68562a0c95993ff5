// One run of `warpfold check`: what the user asked for, the cases chosen, and their tally.
#ifndef CHECK_SUITE_H
#define CHECK_SUITE_H

#include <stdatomic.h>

#include "check/case.h"

#define MAX_JOBS 256

typedef struct entry {
  uint64_t hash; // of the name
  check_case *c;
} entry;

// Why a case is skipped.
typedef enum skip { LACKS_F64, TOO_HUGE, NO_COMPILER, LEFT_OUT, UNKNOWN_TO_ORACLE, SKIPS } skip;

struct suite {
  const char *device_name, *filter, *exclude;
  int level; // negative until chosen
  int64_t sample, shard, shards, max_elements, max_failures, jobs;
  int64_t seconds; // of drawing combined cases, in place of the list; or 0
  int64_t draw;    // the one combined case to run; or -1
  uint64_t seed;
  bool huge, list, verbose;

  entry *entries;
  int count;

  wf_device *device, *cpu;
  wf_device_info info;
  bool device_flushes;
  wf_fold *fold;
  char no_compiler[200]; // why the fold cannot run here
  atomic_int passed, failed, skipped[SKIPS];
};

// Names the case, and tells whether the user asked for it.
bool select_case(const suite *s, const char *group, entry *e);
// Fills `entries`, in order of their names.
void collect_cases(suite *s);
// Prints the failures and the summary. False unless every case was reached and none failed.
bool run_cases(suite *s);

#endif
