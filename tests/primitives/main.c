// Checks the device-side headers against a serial oracle: PROGRAM DEVICE [CASE...].
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "checks.h"

enum { SKIPPED = 77, MAX_COMPILERS = 16, CASES_A_KERNEL = 8 };

#define CASE_NAME(name, Input, Result) #name,
static const char *const names[CASE_COUNT] = {CASES_WITHOUT_F64(CASE_NAME)
                                                  CASES_WITH_F64(CASE_NAME) "merge_1",
                                              "merge_3",
                                              "merge_20",
                                              "merge_300",
                                              "scan",
                                              "scalars"};

static bool chosen[CASE_COUNT];

// Neighbouring cases share a kernel, since each compile reads all of the headers.
static void *prepare_cases(void *next) {
  for (int first; (first = atomic_fetch_add((atomic_int *)next, CASES_A_KERNEL)) < CASE_COUNT;) {
    int end = first + CASES_A_KERNEL < CASE_COUNT ? first + CASES_A_KERNEL : CASE_COUNT;
    while (first < end) {
      int last = first;
      while (last < end && chosen[last]) last++;
      if (last > first) device_prepare(first, last);
      first = last + 1;
    }
  }
  return NULL;
}

static void prepare_in_parallel(void) {
  atomic_int next = 0;
  pthread_t helpers[MAX_COMPILERS];
  long wanted = sysconf(_SC_NPROCESSORS_ONLN) - 1;
  int started = 0;
  while (started < wanted && started < MAX_COMPILERS &&
         pthread_create(&helpers[started], NULL, prepare_cases, &next) == 0)
    started++;
  prepare_cases(&next);
  while (started--) pthread_join(helpers[started], NULL);
}

static bool choose(const char *name) {
  for (int which = 0; which < CASE_COUNT; which++)
    if (strcmp(names[which], name) == 0) return chosen[which] = true;
  printf("there is no case %s\n", name);
  return false;
}

int main(int argc, char **argv) {
  device_traits device;
  if (!device_open(argc > 1 ? argv[1] : "cuda", &device)) return SKIPPED;
  for (int which = 0; which < CASE_COUNT; which++) chosen[which] = argc <= 2;
  for (int i = 2; i < argc; i++)
    if (!choose(argv[i])) return 1;
  for (int which = CASE_sum_f64; which < CASE_MERGE_1; which++) chosen[which] &= device.has_f64;
  prepare_in_parallel();

  tally all = {0};
  int cases = 0;
  for (int which = 0; which < CASE_COUNT; which++) {
    if (!chosen[which]) continue;
    tally t = {0};
    if (which == CASE_SCALARS)
      check_scalars(device, &t);
    else if (which == CASE_SCAN)
      check_scan(device, &t);
    else if (which >= CASE_MERGE_1)
      check_merge(which, device, &t);
    else
      check_reduction(which, names[which], device, &t);
    all.checked += t.checked;
    all.wrong += t.wrong;
    cases++;
  }
  device_close();
  printf("%d cases, %lu results, %lu wrong\n", cases, all.checked, all.wrong);
  return all.wrong > 0 || all.checked == 0;
}
