// A case of the conformance suite, as plain data. Its name follows from its fields, and its seed
// from its name.
#ifndef CHECK_CASE_H
#define CHECK_CASE_H

#include "check/rules.h"
#include "support.h"
#include "view.h"

#define MAX_REQUESTS 10
#define NAME_BYTES 400
#define CHECKSUM_WEIGHT 0x100000003 // the parameter of checksum.fold, which WF_FOLD stands for

// Each level holds those before it. They differ mainly in how many kernels a GPU must compile.
typedef enum level { SMOKE, STANDARD, FULL, EXHAUSTIVE } level;

typedef enum filling {
  FILL_PLAIN,      // random, such that the operation's result hangs on few positions or on all
  FILL_TIES,       // a few values, both zeros among them
  FILL_SPECIAL,    // NaNs, infinities and zeros: one or all of a slice
  FILL_OFFSET,     // a mean far larger than the spread
  FILL_CONSTANT,   // one value that no float holds exactly
  FILL_HUGE,       // near the largest value
  FILL_TINY,       // squares underflow
  FILL_SUBNORMAL,  // and zeros
  FILL_CANCELLING, // pairs that cancel, of all magnitudes, around a small rest
  FILL_HALFWAY,    // sums fall on or just beside a tie of the rounding
  FILL_OUTLIER,    // one value dwarfs all the others
  FILL_ASCENDING,
  FILL_DESCENDING,
  FILL_EVERY_VALUE, // each bit pattern of a type of one or two bytes in turn
  FILL_RESULT_TIES, // on and just beside each tie of the result type
  // From the whole range of the type, and with them the bias, the gradient and the scales:
  FILL_ANY_SIZE,    // each slice has one exponent
  FILL_MIXED_SIZES, // each element has its own
  FILL_ANY_OFFSET,  // a shared offset, down to a spread of one unit in its last place
  FILL_ANYTHING,    // each slice is one of those three, and some hold NaNs and infinities too
} filling;

// How a tensor other than the input lies in memory.
typedef enum layout {
  ABSENT, // for an output, the same as C_ORDER
  C_ORDER,
  FORTRAN_ORDER,
  STEPPED,
  REVERSED,
  MISALIGNED,
  PER_POSITION, // broadcast along the kept axes
  PER_SLICE,    // broadcast along the reduced axes
  ONE_VALUE,    // rank 0
  KEEPDIMS,     // outputs only
  IN_PLACE,     // outputs only
} layout;

typedef enum segmenting {
  UNSEGMENTED,
  SEGMENTS_SHORT,     // 0 to 7 long
  SEGMENTS_MEDIUM,    // up to 300
  SEGMENTS_LONG,      // a handful
  SEGMENTS_POWER_LAW, // every size
  SEGMENTS_ONE_HUGE,  // among many short and empty ones
  SEGMENTS_INNER,     // leaving both ends of the axis out
  SEGMENTS_ALL_EMPTY,
  SEGMENTS_NONE, // a single offset
  SEGMENTS_DECREASING,
  SEGMENTS_OVERRUNNING,
  SEGMENTS_NEGATIVE,
  SEGMENTS_PADDED, // a few, which leave most of the axis out
} segmenting;

// How a case's segments are given.
typedef enum keying {
  BY_OFFSETS,
  KEYS, // i32, in a plain vector
  KEYS_OF_ANY_TYPE,
  KEYS_PREPARED, // a grouping of the `offsets_dtype`
} keying;

enum { SCAN = 1, SCAN_EXCLUSIVE = 2, SCAN_REVERSE = 4 };

// Which functions of the library compute the case.
typedef enum route {
  BY_CALL,
  BY_PLAN,    // made for other addresses and values, and run on two kinds of dirty workspace
  BY_REPEATS, // with other thread counts, executors and floating-point modes
  BY_STATES,  // cut into shards, which are merged and finished
} route;

// One result.
typedef struct request {
  wf_op op;
  wf_dtype dtype; // WF_NO_DTYPE: the default
  layout output;
  bool skip_nan, exact, last;
  bool has_initial, has_empty, has_eps, has_sink;
  bool weighted;    // by the case's `second`
  bool ignores_one; // the label 1, and not -100
  bool unmasked;    // does without the case's `where`
  double initial, empty, correction, ord, scale, softcap, smoothing, eps, weight_offset;
  double sink, bias_scale; // the second is 0 for none
  // Of the selections.
  int64_t picks; // k, sample's top_k, or the length of `qs`
  wf_quantile_method method;
  bool smallest, has_log_probability;
  bool per_slice; // sample's options are tensors
  double temperature, top_p, min_p;
} request;

typedef struct trial trial;
typedef struct check_case check_case;

struct check_case {
  char name[NAME_BYTES];
  view input;
  wf_axes axes;
  wf_dtype dtype;
  filling fill;
  request requests[MAX_REQUESTS]; // up to an `op` of 0
  layout where, scales, second;   // `second` is the bias, the gradient or the fold's second input
  layout sinks, bias_scales;      // for the requests that take them, in place of the numbers
  wf_dtype second_dtype;          // of the other float options too; WF_NO_DTYPE: the input's
  segmenting segments;
  wf_dtype offsets_dtype;
  keying keying;
  int scan; // a set of SCAN and its kin, for all requests
  route route;
  bool is_huge;     // takes gigabytes or billions of steps
  bool refused;     // the call must fail and write nothing
  bool is_unknown;  // stands for an operation or a type that the oracle lacks, and is skipped
  bool is_optional; // is refused likewise where wf_query refuses it, which the contract allows

  // A case that is code, and not data, has these, its name, its dtype and its input's size.
  bool (*procedure)(trial *t);
  const void *argument;
};

// Receives cases from the groups, and keeps those that the user asked for.
typedef struct suite suite;
void submit(suite *s, const char *group, level first_level, check_case c);
uint64_t suite_seed(const suite *s);

void name_case(check_case *c, const char *group);
int request_count(const check_case *c);
bool has_request(const check_case *c, bool (*is_wanted)(wf_op));
bool has_bad_offsets(const check_case *c);
// Whether the result has an element for each of the input's.
static inline bool fills_shape(const check_case *c, wf_op op) { return c->scan || keeps_shape(op); }
bool needs_f64(const check_case *c);
bool fails_over_nothing(const request *r);
wf_dtype result_dtype(const request *r, wf_dtype input);

#endif
