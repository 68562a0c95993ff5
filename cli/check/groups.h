// The groups of cases. Geometry is swept with a few operations and types, and operations, types and
// options over a few geometries, since a GPU compiles a kernel for each combination.
#ifndef CHECK_GROUPS_H
#define CHECK_GROUPS_H

#include "check/case.h"

void add_length_cases(suite *s);
void add_view_cases(suite *s);
void add_operation_cases(suite *s);
void add_option_cases(suite *s);
void add_feature_cases(suite *s);
void add_random_cases(suite *s);
void add_combined_cases(suite *s);
void add_hard_cases(suite *s);
void add_limit_cases(suite *s);
void add_fp8_cases(suite *s);
void add_selection_cases(suite *s);
void add_gradient_cases(suite *s);
void add_parameter_cases(suite *s);
void add_ordered_cases(suite *s);
void add_refusal_cases(suite *s);

// The group `combined` has no end. So many draws in a row make the same call on other kinds of
// values, which costs a GPU no more compiling.
#define DRAWS_OF_A_CALL (FILL_ANYTHING - FILL_ANY_SIZE + 1)
check_case combined_case(uint64_t seed, int64_t draw);

#define A0 WF_AXIS(0)
#define A1 WF_AXIS(1)
#define A2 WF_AXIS(2)
#define A3 WF_AXIS(3)

typedef struct pairing {
  wf_op op;
  wf_dtype dtype;
  level level;
} pairing;

// Small geometries that between them reach every way of walking memory.
typedef enum probe {
  PROBE_ROWS,
  PROBE_COLUMNS,
  PROBE_SHORT_ROWS,
  PROBE_SPLIT_ROW,
  PROBE_SPLIT_COLUMNS,
  PROBE_SCATTERED,
  PROBES
} probe;

check_case reduction(wf_op op, wf_dtype dtype, view input, wf_axes axes);
check_case probing(wf_op op, wf_dtype dtype, probe p);
// f32, or i32 for the operations that take no float.
wf_dtype usual_dtype(wf_op op);

// The `index`th order of `rank` axes. False when there are no more.
bool nth_order(int rank, int index, int *order);

static inline level at_least(level a, level b) { return a > b ? a : b; }
// `chosen` for about one key in `n`, and the last level for the others.
level one_in(int n, int key, level chosen);

#endif
