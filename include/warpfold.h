// warpfold: tensor reductions, softmax, norms, losses, top-k, sampling, scans and groups, on CUDA,
// Metal, OpenCL and SIMD CPUs.
//
//   wf_device *cpu;
//   wf_device_open("cpu", &cpu);
//   wf_tensor x = {.data = values, .dtype = WF_F32, .rank = 2, .shape = (int64_t[]){8, 100}};
//   wf_tensor y = {.data = sums, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){8}};
//   if (wf_reduce(cpu, WF_SUM, &x, WF_AXIS(1), &y, NULL, NULL)) puts(wf_last_error());
//
// A slice is the elements that one result is made from: above, a row of 100.
//
// Every function may be called from any thread. A struct that starts with `size` may grow in a
// later release: set `size` to its sizeof, or leave it 0. All zeros, or a NULL pointer to it, means
// the defaults.
#ifndef WARPFOLD_H
#define WARPFOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) // where the DLL is linked with a list of its exports
#define WF_API
#elif defined(__GNUC__)
#define WF_API __attribute__((visibility("default")))
#else
#define WF_API
#endif

#define WF_VERSION_MAJOR 1
#define WF_VERSION_MINOR 1
#define WF_VERSION_PATCH 0

// wf_options and wf_launch have grown since release 1.0, so a `size` of 0 alone does not say how
// long they are. The symbol does: these names mean this header's structs, and the plain ones, which
// programs built against 1.0 call, mean those of 1.0. A caller that finds the symbols by itself
// should set `size`.
#define wf_reduce wf_reduce_v2
#define wf_reduce_many wf_reduce_many_v2
#define wf_query wf_query_v2
#define wf_plan_create wf_plan_create_v2
#define wf_plan_run wf_plan_run_v2
#define wf_partial wf_partial_v2
#define wf_merge wf_merge_v2
#define wf_finish wf_finish_v2

// ---- Version ----

// The loaded library's version, as "major.minor.patch".
WF_API const char *wf_version(void);

// ---- Errors ----

typedef enum wf_status {
  WF_OK = 0,
  WF_INVALID = 1,       // an argument is wrong
  WF_UNSUPPORTED = 2,   // the call is well formed, but this device cannot do it
  WF_UNAVAILABLE = 3,   // no such driver, device or compiler on this machine
  WF_OUT_OF_MEMORY = 4, // on the host or on the device
  WF_DEVICE_FAULT = 5,  // the driver or the device failed
  WF_COMPILE_ERROR = 6, // a fold's source does not compile
  WF_INTERRUPTED = 7,   // by wf_launch.interrupted
} wf_status;

// Why this thread's latest failed call failed. Valid until its next failure.
WF_API const char *wf_last_error(void);
// A few words for a status, such as "invalid argument".
WF_API const char *wf_status_name(wf_status status);
// For layers built on the library: sets what wf_last_error gives, and returns `status`.
WF_API wf_status wf_set_last_error(wf_status status, const char *message);

// ---- Tensors ----

#define WF_MAX_RANK 64
#define WF_MAX_ELEMENTS ((int64_t)1 << 44)

typedef enum wf_dtype {
  WF_NO_DTYPE = 0,
  WF_BOOL = 1,
  WF_I8 = 2,
  WF_I16 = 3,
  WF_I32 = 4,
  WF_I64 = 5,
  WF_U8 = 6,
  WF_U16 = 7,
  WF_U32 = 8,
  WF_U64 = 9,
  WF_F16 = 10,
  WF_BF16 = 11,
  WF_F32 = 12,
  WF_F64 = 13,
  WF_C64 = 14,
  WF_C128 = 15,
  WF_E4M3FN = 16, // fp8 with no infinities; the greatest is 448
  WF_E5M2 = 17,   // fp8: the upper byte of an f16
} wf_dtype;

// Such as "f32". NULL for a value that is no dtype, so that a loop from 1 can list them all.
WF_API const char *wf_dtype_name(wf_dtype dtype);
// The bytes of one element; 0 for a value that is no dtype.
WF_API size_t wf_dtype_size(wf_dtype dtype);
// Takes "f32" or "float32", in any letter case; WF_NO_DTYPE for an unknown name.
WF_API wf_dtype wf_dtype_from_name(const char *name);

// A set of dtypes: bit 1 << dtype for each.
typedef uint64_t wf_dtypes;

typedef enum wf_dtype_kind {
  WF_KIND_BOOL = 1,
  WF_KIND_SIGNED = 2,
  WF_KIND_UNSIGNED = 3,
  WF_KIND_FLOAT = 4,
  WF_KIND_COMPLEX = 5,
} wf_dtype_kind;

typedef struct wf_dtype_info {
  size_t size;
  const char *name;      // "bf16"
  const char *long_name; // "bfloat16", as NumPy, PyTorch and JAX spell it
  wf_dtype_kind kind;
  int32_t bytes;
  int32_t dlpack_code; // its DLDataTypeCode
} wf_dtype_info;

// A type's names, kind and size, for a binding's tables.
WF_API wf_status wf_dtype_describe(wf_dtype dtype, wf_dtype_info *info);

// A view of memory that the caller owns, field by field a DLPack DLTensor.
typedef struct wf_tensor {
  void *data;           // a pointer; on OpenCL a cl_mem, on Metal an id<MTLBuffer>
  uint64_t byte_offset; // from `data` to the element whose indices are all 0
  wf_dtype dtype;
  int32_t rank;
  const int64_t *shape;
  const int64_t *strides; // in elements, of any sign; NULL for C order
} wf_tensor;

// A set of axes, one bit each. 0 reduces nothing.
typedef uint64_t wf_axes;
#define WF_AXIS(axis) ((wf_axes)1 << (axis))
#define WF_ALL_AXES (~(wf_axes)0)

// One number. `dtype` names the member in use: WF_I64, WF_U64, WF_F64 or WF_C128.
typedef struct wf_scalar {
  wf_dtype dtype; // WF_NO_DTYPE: no number is given
  union {
    int64_t i64;
    uint64_t u64;
    double f64;
    double c128[2];
  } as;
} wf_scalar;

// ---- Devices ----

typedef struct wf_device wf_device;

// Opens "cpu", "cuda", "cuda:1", "opencl", "opencl:1", "metal" or "auto", in any letter case.
// A CUDA device uses the primary context, as the CUDA runtime does.
WF_API wf_status wf_device_open(const char *name, wf_device **device);
// A device on the caller's CUcontext, which must outlive it.
WF_API wf_status wf_device_wrap_cuda(void *context, wf_device **device);
// A device on the caller's cl_context and cl_device_id.
WF_API wf_status wf_device_wrap_opencl(void *context, void *device_id, wf_device **device);
// A device on the caller's id<MTLDevice>.
WF_API wf_status wf_device_wrap_metal(void *metal_device, wf_device **device);
// Unloads the device's kernels: its plans and captured graphs must not run afterwards.
WF_API void wf_device_close(wf_device *device);

typedef struct wf_device_info {
  size_t size;
  char name[32];         // what wf_device_open takes, such as "cuda:0"
  char description[160]; // the hardware, and the instruction set or driver in use
  char caveat[160];      // what a user should know before relying on it, or ""
  uint64_t memory_bytes;
  int32_t processors; // CPU threads or GPU multiprocessors
  bool has_f64;
  bool uses_host_memory; // tensors hold ordinary pointers to host memory
} wf_device_info;

// What an open device is, and what it can do.
WF_API wf_status wf_device_describe(const wf_device *device, wf_device_info *info);
// How many devices this machine has. A driver that is missing adds none.
WF_API int wf_device_count(void);
// Describes one of them, from index 0, which is the CPU.
WF_API wf_status wf_device_at(int index, wf_device_info *info);

// Memory on the device, for callers who have no GPU code of their own. `data` is what a wf_tensor
// holds.
WF_API wf_status wf_device_allocate(wf_device *device, size_t bytes, void **data);
// Frees what wf_device_allocate gave.
WF_API void wf_device_free(wf_device *device, void *data);
// Copies from the host. It is ordered on the device's own stream, and returns when done.
WF_API wf_status wf_device_write(wf_device *device, void *data, uint64_t byte_offset,
                                 const void *from, size_t bytes);
// Copies to the host. It is ordered on the device's own stream, and returns when done.
WF_API wf_status wf_device_read(wf_device *device, void *data, uint64_t byte_offset, void *to,
                                size_t bytes);
// Waits for `stream` (see wf_launch), and reports a fault of the work that ran on it.
WF_API wf_status wf_device_wait(wf_device *device, void *stream);

// ---- What to compute ----

// docs/semantics.md says what each computes.
typedef enum wf_op {
  WF_NO_OP = 0,
  WF_SUM = 1,
  WF_PROD = 2,
  WF_MIN = 3,
  WF_MAX = 4,
  WF_ABSMIN = 5,
  WF_ABSMAX = 6,
  WF_ARGMIN = 7,
  WF_ARGMAX = 8,
  WF_ANY = 9,
  WF_ALL = 10,
  WF_COUNT_NONZERO = 11,
  WF_BITWISE_AND = 12,
  WF_BITWISE_OR = 13,
  WF_BITWISE_XOR = 14,
  WF_MEAN = 15,
  WF_VAR = 16,
  WF_STD = 17,
  WF_SUM_SQUARES = 18,
  WF_NORM = 19,
  WF_LOGSUMEXP = 20,
  WF_SOFTMAX = 21,
  WF_LOG_SOFTMAX = 22,
  WF_FOLD = 23, // the user's own: wf_options.fold
  // The gradient with respect to scale * x + bias, times `scale`. The input is the forward
  // call's output, and wf_options.second is the gradient of that output.
  WF_SOFTMAX_BACKWARD = 24,
  WF_LOG_SOFTMAX_BACKWARD = 25,
  WF_COUNT = 26, // of the positions that are not left out

  // The losses, of the softmax of the input.
  WF_CROSS_ENTROPY = 27, // needs wf_options.labels
  WF_ENTROPY = 28,
  WF_KL_DIV = 29, // KL(p || q), where the input is p; needs wf_options.q_logits
  // Their gradients, in the input's shape. They take the forward call's input and options, and
  // wf_options.result_gradient.
  WF_CROSS_ENTROPY_BACKWARD = 30,
  WF_ENTROPY_BACKWARD = 31,
  WF_KL_DIV_BACKWARD = 32,
  WF_KL_DIV_BACKWARD_Q = 33, // with respect to q_logits
  // The norms, which keep the input's shape. With wf_options.residual the first two have a second
  // output: the total that they normalise.
  WF_RMS_NORM = 34,
  WF_LAYER_NORM = 35,
  WF_NORMALIZE = 36,
  // The gradients of their inputs. They take what was normalised, the forward call's `weight` and
  // numbers, and the result's gradient as `second`. That of a total may be added, as `third`.
  WF_RMS_NORM_BACKWARD = 37,
  WF_LAYER_NORM_BACKWARD = 38,
  WF_NORMALIZE_BACKWARD = 39,

  // Two outputs, the values and then their indices, with length wf_options.k on the last reduced
  // axis.
  WF_TOP_K = 40,
  WF_MEDIAN = 41,
  WF_QUANTILE = 42, // needs wf_options.q; or `qs`, whose axis then comes first in the output
  WF_SAMPLE = 43,   // needs wf_options.seed, or `seeds`

  // Sorts a vector of keys once, for wf_options.grouping; needs wf_options.groups. The output is
  // one vector of i32 or i64: the keys, their positions in sorted order, and groups + 1 offsets.
  WF_GROUPING = 44,

  // The gradients of reductions of floats, in the input's shape. They take the forward call's input
  // and options, and wf_options.result_gradient.
  WF_SUM_BACKWARD = 45,
  WF_MEAN_BACKWARD = 46,
  WF_SUM_SQUARES_BACKWARD = 47,
  WF_MIN_BACKWARD = 48,
  WF_MAX_BACKWARD = 49,
  WF_ABSMIN_BACKWARD = 50,
  WF_ABSMAX_BACKWARD = 51,
  WF_VAR_BACKWARD = 52,
  WF_STD_BACKWARD = 53,
  WF_NORM_BACKWARD = 54,
  WF_LOGSUMEXP_BACKWARD = 55,
  WF_PROD_BACKWARD = 56,

  WF_FOLD_MAP = 57, // a user's fold that has a `map`, which gives a result for each element
} wf_op;

// What a quantile gives between two elements, as in NumPy.
typedef enum wf_quantile_method {
  WF_LINEAR = 0,
  WF_LOWER = 1,
  WF_HIGHER = 2,
  WF_NEAREST = 3,
  WF_MIDPOINT = 4,
} wf_quantile_method;

// Such as "log_softmax". NULL for a value that is no operation, so that a loop from 1 can list them
// all.
WF_API const char *wf_op_name(wf_op op);
// The operation of that name, in any letter case; WF_NO_OP if there is none.
WF_API wf_op wf_op_from_name(const char *name);

typedef struct wf_fold wf_fold;
typedef struct wf_state wf_state;

// Where a shard lies in the whole, with an entry for each axis. sample reads those of the kept
// axes, and all else those of the reduced ones.
typedef struct wf_shard {
  const int64_t *start;
  const int64_t *whole; // may be NULL when one axis is reduced
} wf_shard;

// Options of one result. One that its operation does not take is refused. Tensors are on the
// device and broadcast to the input as in NumPy, unless their comment says otherwise.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): a release fixes the order of its fields
typedef struct wf_options {
  size_t size;
  const wf_tensor *where; // bool: false positions are left out
  bool skip_nan;          // NaNs are left out
  bool exact;             // the same bits on every device, layout and sharding
  bool last;              // argmin, argmax: the last of equal values
  wf_scalar initial;      // sum, prod, min, max, absmin, absmax, bitwise: folded in once
  double correction;      // var, std: the divisor is count - correction
  double ord;             // norm, normalize: 1, 2 or INFINITY; 0 means 2

  // logsumexp, the softmaxes and the losses act on scale * x + bias.
  double scale;            // positive; 0 means 1
  const wf_tensor *scales; // float, instead of `scale`: broadcast to the input, with length 1 on
                           // reduced axes (with `offsets`: 1, or the number of segments).
                           // Its values are not checked
  const wf_tensor *bias;   // float; layer_norm adds it to its result
  const wf_state *state;   // for a shard: the merged, unfinished state of wf_op_info.state_op

  // Rank 1, i32 or i64: cuts the one reduced axis into segments [offsets[i], offsets[i + 1]).
  // The output keeps that axis, with one element a segment.
  const wf_tensor *offsets;

  const wf_fold *fold;     // WF_FOLD: the fold
  const void *params;      // WF_FOLD: its run-time parameters, a host struct
  const wf_tensor *second; // WF_FOLD and the backward operations: further inputs
  const wf_tensor *third;

  // Since release 1.1.
  wf_scalar empty;           // reductions: the result of a slice in which no position counts
  double softcap;            // turns scale * x into softcap * tanh(scale * x / softcap); 0 for none
  double label_smoothing;    // cross_entropy: from 0 to 1
  wf_scalar ignore_index;    // cross_entropy: the label whose loss is 0; by default -100
  const wf_tensor *q_logits; // kl_div: float
  // These two have one value a slice: length 1 on the reduced axes, or else a lower rank than the
  // input, and then they are broadcast to the shape without those axes.
  const wf_tensor *labels;          // cross_entropy: integers, which count as argmax's indices do
  const wf_tensor *result_gradient; // the gradients of reductions and losses: float
  const wf_shard *shard; // sample, scan, or with `state`: where the input lies. NULL: at the start
  wf_scalar eps; // the norms: 0 or more; by default 1e-6 (rms_norm), 1e-5 (layer_norm) or 1e-12
  double weight_offset;      // rms_norm: is added to `weight`
  const wf_tensor *weight;   // rms_norm, layer_norm: float; multiplies the result, before `bias`
  const wf_tensor *residual; // rms_norm, layer_norm: float; is first added to the input

  // A reduction over one axis gives each position the result of all up to it. The output has the
  // input's shape, and may be the input. With `offsets` it starts anew in each segment.
  // It goes on from a `state`, for which wf_partial with `scan` keeps the elements' order.
  bool scan;
  bool exclusive; // scan: of all before it
  bool reverse;   // scan: from the end

  bool return_log_prob; // sample: a second output has the token's log-probability, as f32 or f64
  bool smallest;        // top_k: the least values, and not the greatest
  wf_scalar k;          // top_k: from 0 to a slice's length
  wf_quantile_method method;
  wf_scalar q;         // quantile: from 0 to 1
  const wf_tensor *qs; // float, of rank 1, instead of `q`. May be f64 on any device
  // sample takes each as a number, or under its plural as a tensor with one value a slice. A bad
  // value in a tensor gives the token -1.
  wf_scalar temperature;  // 0 or more; by default 1
  wf_scalar top_k;        // 0 or less for off
  wf_scalar top_p, min_p; // from 0 to 1
  wf_scalar seed, step;   // any 64-bit integers
  const wf_tensor *temperatures, *top_ks, *top_ps, *min_ps, *seeds, *steps;

  // As `offsets`, but position i of the reduced axis belongs to the group keys[i]. Keys outside
  // [0, groups) are left out, and indices count along the axis.
  const wf_tensor *keys;     // rank 1, of any integer type
  const wf_tensor *grouping; // instead of `keys`: what WF_GROUPING made of them
  wf_scalar groups;

  // logsumexp and the softmaxes take each as a number, or under its plural as a float tensor with
  // one value a slice.
  wf_scalar sink;       // one more logit, which has no output and is not scaled, capped or biased
  wf_scalar bias_scale; // multiplies `bias`
  const wf_tensor *sinks, *bias_scales;

  // sum, mean, var, std: real numbers that multiply the positions. The divisor is their sum, and a
  // position whose weight is 0 is left out. The result has the type of a mean.
  const wf_tensor *weights;

  // Floats that a norm writes, one for each slice, shaped as a reduction's output is.
  const wf_tensor *rstd; // rms_norm, layer_norm: the reciprocal of what the slice is divided by
  const wf_tensor *mean; // layer_norm

  // Floats that the backward operations of rms_norm and layer_norm write, in the shapes of the
  // forward call's `weight` and `bias`.
  const wf_tensor *weight_gradient, *bias_gradient;
  const wf_tensor *saved_rstd; // they also take the forward call's `rstd` in place of `eps`
  bool by_weights; // a backward operation with `weights` gives their gradient, in the input's shape
} wf_options;

#define WF_MAX_RESULTS 64     // of one call
#define WF_MAX_FOLD_OUTPUTS 8 // of a user's fold

// One result of a call. The output's dtype is the result type. Its shape is the input's without
// the reduced axes, or with length 1 on them; the maps keep the whole shape.
typedef struct wf_result {
  wf_op op;
  const wf_tensor *output; // an array, where the operation or a user's fold has several
  const wf_options *options;
} wf_result;

// ---- What the operations are, for bindings and other front ends ----

typedef enum wf_op_job {
  WF_REDUCES = 1, // gives one result for each slice, and has partial states
  WF_MAPS = 2,    // folds each slice, then gives a result for each element
  WF_SELECTS = 3, // picks elements of each slice by their rank, and has no partial states
  WF_SORTS = 4,   // orders keys, for other calls
} wf_op_job;

typedef enum wf_result_kind {
  WF_RESULT_ELEMENT = 1, // has the input's type, or that of its magnitude
  WF_RESULT_TOTAL = 2,   // a sum or a product: integers widen to 64 bits
  WF_RESULT_FLOAT = 3,   // real or complex, whatever the input
  WF_RESULT_INDEX = 4,
  WF_RESULT_COUNT = 5,
  WF_RESULT_TRUTH = 6,
} wf_result_kind;

// A set of options has bit 1 << i for option i of wf_option_at.
typedef struct wf_op_info {
  size_t size;
  const char *name;
  const char *summary; // a line for a help text
  wf_op_job job;
  wf_result_kind result;
  wf_dtypes input_dtypes;
  uint64_t options, required_options;
  uint64_t overwrites;       // the options whose tensor may also be the output
  bool in_place;             // the input may also be the output
  bool last_axis;            // by default a front end reduces the last axis, and not all
  wf_op backward;            // the operation that gives this one's gradient, or WF_NO_OP
  wf_op forward;             // the operation whose gradient this one gives, or WF_NO_OP
  wf_op state_op;            // the one whose partial states serve a sharded call, or WF_NO_OP
  const char *second_output; // what a second output holds, if it may have one; else NULL
} wf_op_info;

// What an operation does, and which types and options it takes.
WF_API wf_status wf_op_describe(wf_op op, wf_op_info *info);
// The default result type. WF_NO_DTYPE if the operation does not take `input`, and for WF_FOLD.
WF_API wf_dtype wf_op_result_dtype(wf_op op, wf_dtype input);
// The result types that may be asked for; none if the operation does not take `input`.
WF_API wf_dtypes wf_op_result_dtypes(wf_op op, wf_dtype input);

typedef enum wf_option_kind {
  WF_OPTION_FLAG = 1,        // bool
  WF_OPTION_REAL = 2,        // double; 0 means the default
  WF_OPTION_SCALAR = 3,      // wf_scalar
  WF_OPTION_PER_ELEMENT = 4, // const wf_tensor *, broadcast to the input
  WF_OPTION_PER_SLICE = 5,   // the same, with length 1 on the reduced axes
  WF_OPTION_VECTOR = 6,      // const wf_tensor *, of rank 1
  WF_OPTION_POINTER = 7,     // to something else
  WF_OPTION_CHOICE = 8,      // an enum; 0 is the default
  WF_OPTION_STATISTIC = 9,   // const wf_tensor *, in which the call writes a value for each slice
  WF_OPTION_GRADIENT = 10,   // the same, for the gradient of an argument that was broadcast
} wf_option_kind;

typedef struct wf_option_info {
  size_t size;
  const char *name; // of its field in wf_options
  const char *summary;
  size_t offset;    // of that field
  wf_dtypes dtypes; // of a tensor: those that some operation takes
  wf_option_kind kind;
  bool skips_reduced_axes;    // per slice: one of lower rank lines up with the other axes alone
  const char *const *choices; // of a choice: the names of its values from 0 on, and then NULL
} wf_option_info;

// How many options wf_options has.
WF_API int wf_option_count(void);
// Describes one field of wf_options. An option keeps its index in later releases.
WF_API wf_status wf_option_at(int index, wf_option_info *info);

// ---- Where to run ----

// Gives scratch memory on the device. `release` is called as soon as the work is enqueued, so
// the memory must be reused in the order of `stream`.
typedef struct wf_allocator {
  void *context;
  void *(*allocate)(void *context, size_t bytes, void *stream); // NULL when out of memory
  void (*release)(void *context, void *data, void *stream);
} wf_allocator;

// Gives the host memory that the library takes: for devices, plans, folds and the CPU's scratch.
// Both functions may be called from any thread. `release` gets the size that was asked for.
typedef struct wf_host_allocator {
  void *context;
  void *(*allocate)(void *context, size_t bytes); // of any alignment; NULL when out of memory
  void (*release)(void *context, void *data, size_t bytes);
} wf_host_allocator;

// Serves the whole process from now on; NULL brings back malloc. Memory always returns to the
// allocator that gave it, so the struct must last until all that was made with it is destroyed.
WF_API wf_status wf_set_host_allocator(const wf_host_allocator *allocator);

// Stands in for the CPU's thread pool. `run` calls task(argument, i) once for each i below
// `count`, on any threads and in any order, and returns when all have returned.
typedef struct wf_executor {
  void *context;
  int32_t threads; // how many tasks can run at once
  void (*run)(void *context, void (*task)(void *argument, int32_t index), void *argument,
              int32_t count);
} wf_executor;

// On the CPU a call returns when done. On a GPU it returns when the work is enqueued.
typedef struct wf_launch {
  size_t size;
  void *stream;  // CUstream, cl_command_queue or id<MTLCommandBuffer>; NULL: the device's own,
                 // which on CUDA is the default stream
  void *encoder; // Metal: an open id<MTLComputeCommandEncoder> to encode into. Scratch that the
                 // caller does not provide then needs its command buffer as `stream`
  // Scratch on the device, 16-byte aligned, with any contents. A plan's run needs it; a single
  // call that gets too little takes it from `allocator`, or else from the device.
  void *workspace;
  uint64_t workspace_offset;
  size_t workspace_bytes;
  const wf_allocator *allocator;
  const wf_executor *executor;
  int32_t threads; // CPU: use at most this many; 0 for the default

  // Since release 1.1. CPU: a long call asks this now and then, on the calling thread alone. Once
  // it gives true the call soon returns WF_INTERRUPTED, with its outputs partly written.
  bool (*interrupted)(void *context);
  void *interrupt_context;
} wf_launch;

// ---- Single calls: plans are cached on the device ----

// Runs one operation over the `axes` of `input`. The output is as wf_result describes. `options`
// and `launch` may be NULL. A call that is refused has written nothing.
WF_API wf_status wf_reduce(wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                           const wf_tensor *output, const wf_options *options,
                           const wf_launch *launch);
// Gives several results of one input. Reductions that agree in `skip_nan`, and whose options point
// to the same wf_tensor structs, share one read of it. An option with one value a slice need agree
// only among those that take it.
WF_API wf_status wf_reduce_many(wf_device *device, const wf_tensor *input, wf_axes axes,
                                const wf_result *results, int count, const wf_launch *launch);

typedef struct wf_result_info {
  size_t size;
  wf_dtype dtype;
  int32_t rank;
  int64_t shape[WF_MAX_RANK]; // without the reduced axes, unless the operation keeps them
  wf_scalar identity;         // the result over nothing; WF_NO_DTYPE where that is an error
  size_t state_bytes;         // of one slice's partial state; 0 where there is none
  uint64_t payload_bytes;     // of the states of all slices
  int32_t output_count;       // of wf_result.output
  wf_dtype output_dtypes[WF_MAX_FOLD_OUTPUTS]; // the first is `dtype`
} wf_result_info;

// Tells whether the device supports a call, and what it gives, without reading data or
// compiling. `dtype` is the result type wanted, or WF_NO_DTYPE for the default. An empty
// reduced axis is no error here, since a shard may have one.
WF_API wf_status wf_query(const wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                          wf_dtype dtype, const wf_options *options, wf_result_info *info);

// ---- Plans ----

typedef struct wf_plan wf_plan;

// Plans and compiles a call. No tensor's `data` or `byte_offset` is looked at.
WF_API wf_status wf_plan_create(wf_device *device, const wf_tensor *input, wf_axes axes,
                                const wf_result *results, int count, wf_plan **plan);
// The bytes of wf_launch.workspace that each run needs.
WF_API size_t wf_plan_workspace_size(const wf_plan *plan);
// Runs a plan, and never allocates, compiles or waits. The arguments are those of wf_plan_create,
// in which only addresses and the values of `params` and of numbers other than `ord`, `k` and
// `groups` may differ. `softcap` and `label_smoothing` must stay 0, or stay other than 0.
WF_API wf_status wf_plan_run(const wf_plan *plan, const wf_tensor *input, const wf_result *results,
                             const wf_launch *launch);
// What the plan does, as lines of text that live as long as the plan.
WF_API const char *wf_plan_describe(const wf_plan *plan);
// Frees a plan, which no thread may be running.
WF_API void wf_plan_destroy(wf_plan *plan);

// ---- Users' folds ----

typedef struct wf_constant {
  const char *name;
  const char *value; // source text
} wf_constant;

typedef struct wf_fold_source {
  size_t size;
  const char *name; // stands for the file in compile errors
  const char *text; // see docs/folds.md
  const wf_constant *constants;
  int32_t constant_count;
  int32_t inputs;          // 1 to 3; 0 means 1
  const void *precompiled; // for the CPU, optional: see wf_fold_cpu_source
} wf_fold_source;

// Makes a fold from a copy of the source. It is compiled on first use, for each device and element
// type.
WF_API wf_status wf_fold_create(const wf_fold_source *source, wf_fold **fold);
// Releases a fold. Plans that use it keep it alive.
WF_API void wf_fold_destroy(wf_fold *fold);
// C source that defines `const void *const name`, the value for wf_fold_source.precompiled.
// `dtypes` holds `count` sets of types to compile for, each with a dtype for every input. Release
// the source with free(). `warpfold fold` prints the same.
WF_API wf_status wf_fold_cpu_source(const wf_fold *fold, const char *name, const wf_dtype *dtypes,
                                    int count, char **source);
// The name of one of the fold's RESULTS, or NULL past the last.
WF_API const char *wf_fold_result_name(const wf_fold *fold, int index);
// The name of one of its PARAMS, or NULL past the last. It lies `offset` bytes into
// wf_options.params, as in a C struct of the same fields.
WF_API const char *wf_fold_parameter(const wf_fold *fold, int index, wf_dtype *dtype,
                                     size_t *offset);
// WF_FOLD_MAP if the fold has a `map`, and else WF_FOLD.
WF_API wf_op wf_fold_op(const wf_fold *fold);
// The length of a result that is an ARRAY, whose output has it as one more axis, last; else 0.
WF_API int wf_fold_result_length(const wf_fold *fold, int index);

// ---- Partial states ----

#define WF_STATE_HEADER_BYTES 1024

// The unfinished result of a shard. The header describes it, in the byte layout of
// docs/states.md. The payload is the caller's memory on the device, aligned to 8 bytes.
struct wf_state {
  uint8_t header[WF_STATE_HEADER_BYTES];
  void *payload; // as wf_tensor.data
  uint64_t payload_offset;
  uint64_t payload_bytes; // exactly wf_result_info.payload_bytes
};

// Reduces a shard to a state: fills in its header and writes its payload, which the caller
// provides. `dtype` is the result type, as in wf_query. A NULL `shard` starts at 0.
WF_API wf_status wf_partial(wf_device *device, wf_op op, const wf_tensor *input, wf_axes axes,
                            wf_dtype dtype, const wf_options *options, const wf_shard *shard,
                            wf_state *state, const wf_launch *launch);
// Merges `count` states, in order. `merged` may be the first of them. `options` gives a user's
// fold and its parameters, or `scales`.
WF_API wf_status wf_merge(wf_device *device, const wf_state *states, int count,
                          const wf_options *options, wf_state *merged, const wf_launch *launch);
// Writes the result that a state stands for. `options` is as for wf_merge, and also gives `labels`.
// An `initial` or `empty` in it, or a `correction` other than 0, replaces that of wf_partial. Only
// a state that was made with `empty` knows which slices are.
WF_API wf_status wf_finish(wf_device *device, const wf_state *state, const wf_options *options,
                           const wf_tensor *output, const wf_launch *launch);
// Marks a state as unusable, for a merge that cannot return an error, such as an MPI_Op. Every
// later use of it fails, with `reason` in the message.
WF_API void wf_state_invalidate(wf_state *state, const char *reason);

// What wf_query said of the call that made the state.
WF_API wf_status wf_state_query(const wf_state *state, wf_op *op, wf_result_info *info);
// The bytes that wf_state_save writes.
WF_API size_t wf_state_saved_size(const wf_state *state);
// Writes a state whose payload is in host memory as checksummed bytes, which every later release
// can load.
WF_API wf_status wf_state_save(const wf_state *state, void *bytes, size_t size);
// Reads what wf_state_save wrote, and refuses damaged bytes. The payload points into `bytes`, which
// must be 8-byte aligned for use in place.
WF_API wf_status wf_state_load(const void *bytes, size_t size, wf_state *state);

#ifdef __cplusplus
}
#endif

#endif
