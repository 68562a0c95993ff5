// Each check runs one case, prints what is wrong.
#ifndef WF_TESTS_PRIMITIVES_CHECKS_H
#define WF_TESTS_PRIMITIVES_CHECKS_H

#include "device.h"

typedef struct {
  unsigned long checked, wrong;
} tally;

void check_reduction(int which, const char *name, device_traits device, tally *t);
void check_merge(int which, device_traits device, tally *t);
void check_scan(device_traits device, tally *t);
void check_scalars(device_traits device, tally *t);

// Counts one result. True if it is wrong and among the first few that are, so worth printing.
static inline bool newly_wrong(tally *t, bool right) {
  t->checked++;
  return !right && ++t->wrong <= 5;
}

#endif
