// What the files of the extension share. A function that returns bool or a pointer leaves a Python
// exception set when it fails.
#ifndef WF_PYTHON_BINDING_H
#define WF_PYTHON_BINDING_H

#include <Python.h>
#include <stdlib.h>
#include <string.h>
#include <warpfold.h>

#include "dlpack_abi.h"

// One binary serves every Python from 3.11 on, whichever built it. From 3.12 on these macros take
// no reference, which 3.11 needs. Formats with '#' are out too: built on 3.13, they fail on 3.11.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED

// ---- module.c ----

extern PyObject *axis_error;
// Raises the exception that stands for `status`, unless it is WF_OK.
bool status_is_ok(wf_status status);
bool has_arguments(Py_ssize_t given, Py_ssize_t wanted);

// ---- descriptors.c ----

enum { TABLE_ROWS = 64 }; // the library's sets of dtypes and of options have as many bits

// By enum value, and options by their index.
extern wf_dtype_info dtype_table[TABLE_ROWS];
extern wf_op_info op_table[TABLE_ROWS];
extern wf_option_info option_table[TABLE_ROWS];
extern int dtype_end, option_end;
// Of a number, the option that takes an array in its place, as `scales` for `scale`; else -1.
extern int array_form[TABLE_ROWS];

bool load_descriptors(PyObject *module);
bool read_dtype(PyObject *code, wf_dtype *dtype);
bool read_op(PyObject *name, wf_op *op);
int find_option(PyObject *name); // -1 on failure
extern PyMethodDef descriptor_methods[];

// ---- view.c ----

// A tensor with its own copy of the shape and strides, which stay put while the GIL is released.
typedef struct view {
  wf_tensor tensor;
  dl_device place;
  int64_t shape[WF_MAX_RANK], strides[WF_MAX_RANK];
} view;

bool rank_fits(Py_ssize_t rank);
bool read_integers(PyObject *tuple, int64_t values[WF_MAX_RANK], int32_t *count);
PyObject *integers_tuple(const int64_t *values, int32_t count);
// From the package's View tuple.
bool read_view(PyObject *tuple, view *out);
// From a NumPy array of elements `dtype`. Raises BufferError unless it can be read in place.
bool read_buffer(PyObject *array, wf_dtype dtype, bool writable, view *out);
// From what array_type.describe gives, likewise.
bool read_description(PyObject *fields, PyObject *dtypes, view *out);
bool read_dl_tensor(const dl_tensor *from, view *out);
dl_dtype dl_dtype_of(wf_dtype dtype);
extern PyMethodDef view_methods[];

// ---- options.c ----

enum { MAX_OPTION_TENSORS = 8 }; // of one result

// Too large for the stack, which on a thread may be as small as 64 KB.
typedef struct options {
  wf_options values;
  int tensor_count;
  int tensor_options[MAX_OPTION_TENSORS]; // which option each tensor is
  view tensors[MAX_OPTION_TENSORS];
  wf_state state;
  wf_shard shard;
  int64_t start[WF_MAX_RANK], whole[WF_MAX_RANK]; // of that
} options;

// How the tensors among a call's options are given.
typedef struct reader {
  bool (*read)(const void *context, PyObject *object, view *out);
  const void *context;
} reader;
extern const reader view_reader;

bool read_options(PyObject *dict, const reader *tensors, options *out);
// Makes equal tensors the same struct, which is how the library sees that results can share a read.
void share_tensors(const options *earlier, options *later);
// From (header, View of the payload).
bool read_state(PyObject *pair, wf_state *state);
// From a View of contiguous bytes.
bool read_payload(PyObject *fields, wf_state *state);

// ---- axes.c ----

bool read_axes(PyObject *axis, int32_t rank, wf_axes *axes);
extern PyMethodDef axes_methods[];

// ---- results.c ----

// What the reduced axes are in a result.
typedef struct result_form {
  wf_axes dropped;  // those that it lacks
  bool as_in_input; // the others keep their lengths, or else have 1
  int64_t last;     // but the last has this one, if that is not negative: the segments, or k
  int64_t leading;  // the length of a further axis in front, if that is not negative
  bool in_c_order;  // and not in the input's
} result_form;

// False, with no exception, for options that the library will refuse.
bool form_of(wf_op op, const wf_tensor *input, wf_axes axes, const wf_options *given, bool keepdims,
             result_form *form);
int32_t rank_of_form(const result_form *form, int32_t input_rank);
// The shape of a result, and dense strides that keep the input's memory order. With
// `omit_c_order`, strides in C order are None.
bool lay_out(const view *input, wf_axes axes, const result_form *form, bool omit_c_order,
             PyObject **shape, PyObject **strides);
// With `signed_totals`, sums and products of unsigned integers give i64, as in PyTorch.
wf_dtype default_dtype(wf_op op, wf_dtype input, bool signed_totals);
PyObject *output_dtypes(const wf_result_info *info);
extern PyMethodDef result_methods[];

// ---- devices.c ----

wf_device *device_named(PyObject *name);
wf_device *device_at(dl_device place);
// The name of a place, as wf_device_info has it.
PyObject *name_of_place(dl_device place);
extern PyMethodDef device_methods[];

// ---- array_types.c ----

typedef struct array_type {
  PyObject *type;
  PyObject *dtypes;      // the library's dtype objects, to their codes
  PyObject *empty;       // empty(like, shape, strides, code) makes a result
  PyObject *is_plain;    // None, or tells whether an array's memory is all there is to it
  PyObject *was_written; // None, or is told of an array that a call wrote to
  int signed_totals;
  // An array is read through one of the first two, or else the buffer protocol.
  const dl_exchange *exchange;
  PyObject *describe; // gives (address, dtype, shape, strides in bytes, DLPack device)
  PyObject *launch;   // with `describe`: gives what open_launch takes
} array_type;

// An array's type and device. The other arrays of its call share that library and device.
typedef struct origin {
  const array_type *type;
  dl_device place;
  bool is_dispatched; // comes from PyTorch's dispatcher, which has left nothing but its memory
} origin;

static inline bool is_numpy(const array_type *type) { return !type->exchange && !type->describe; }

// NULL for a type that is not registered. These may all fail with no exception set.
const array_type *type_of(PyObject *array);
bool find_dtype(const array_type *type, PyObject *object, wf_dtype *dtype);
bool borrow_array(const array_type *type, PyObject *array, wf_dtype dtype, bool writable,
                  view *out);
// These borrow an array if its memory is all there is to it. The first fills in the origin's place.
bool read_first(origin *first, PyObject *array, view *out);
bool read_sibling(const origin *first, PyObject *array, bool writable, view *out);
extern PyMethodDef array_type_methods[];

// ---- launch.c ----

// Must not move once it is filled in.
typedef struct launch {
  wf_launch values;
  wf_allocator allocator;
  PyObject *allocate, *blocks;
  PyThreadState *thread;
} launch;

bool find_main_thread(void);
// These go around a call of the library with `values`, which a signal can then interrupt.
void release_gil(launch *self);
void retake_gil(launch *self);
// From (stream, allocate), where `allocate` is None or gives (address, owner) for a size.
// Releases the GIL if it succeeds.
bool open_launch(PyObject *pair, launch *out);
// Retakes the GIL, lets go of the scratch, and returns None or raises.
PyObject *close_launch(launch *self, wf_status status);

// ---- quick.c ----

typedef enum quick_mode {
  CALLED,     // by the package
  OPERATOR,   // by PyTorch's dispatcher, and so on PyTorch's threads
  DISPATCHED, // the same, below autograd
  OVERRIDING, // the same, in the place of one of PyTorch's kernels, whose results are in C order
} quick_mode;

// `args` are x, axis, keepdims, device and the results, as _core.quick takes them. Gives a list
// of the results, or None for a call that it declines.
PyObject *quick_reduce(PyObject *const args[5], quick_mode mode);

// ---- kernels.c ----

// PyTorch's own threads on the CPU, or NULL if it does not lend them.
const wf_executor *pytorch_threads(wf_executor *room);

extern PyMethodDef call_methods[], quick_methods[], state_methods[], export_methods[],
    fold_methods[], kernel_methods[], xla_methods[];

#define FAST_METHOD(name, function) \
  { name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL, NULL }

#endif
