// The common call, whole: on ordinary arrays of NumPy, PyTorch or CuPy, where they lie. Anything
// else is declined, wrong arguments included, so that the general path alone words the errors.
#include "binding.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

// Scratch from the framework's caching allocator, which needs no GIL.
typedef struct scratch {
  origin from;
  dl_versioned *block;
} scratch;

static void ignore_error(void *Py_UNUSED(context), const char *Py_UNUSED(kind),
                         const char *Py_UNUSED(message)) {}

static void *take_scratch(void *context, size_t bytes, void *Py_UNUSED(stream)) {
  scratch *self = context;
  int64_t length = (int64_t)bytes;
  dl_tensor wanted = {
      .device = self->from.place, .rank = 1, .dtype = dl_dtype_of(WF_U8), .shape = &length};
  if (self->block || self->from.type->exchange->allocate(&wanted, &self->block, NULL, ignore_error))
    return NULL;
  return (char *)self->block->tensor.data + self->block->tensor.byte_offset;
}

static void return_scratch(void *context, void *Py_UNUSED(data), void *Py_UNUSED(stream)) {
  scratch *self = context;
  self->block->deleter(self->block);
  self->block = NULL;
}

typedef struct part {
  options given;
  PyObject *out; // the caller's, or NULL
  view views[WF_MAX_FOLD_OUTPUTS];
  wf_tensor outputs[WF_MAX_FOLD_OUTPUTS];
} part;

typedef struct quick_call {
  origin from;
  wf_device *device;
  PyObject *x;
  view input;
  wf_axes axes;
  bool keepdims;
  quick_mode mode;
  int count;
  wf_result results[WF_MAX_RESULTS];
  part parts[];
} quick_call;

static bool form_of_result(const quick_call *call, const wf_result *result, result_form *form) {
  return form_of(result->op, &call->input.tensor, call->axes, result->options, call->keepdims,
                 form);
}

static PyObject *make_array(const quick_call *call, const wf_result *result, wf_dtype dtype) {
  const array_type *type = call->from.type;
  result_form form;
  PyObject *shape, *strides;
  if (!form_of_result(call, result, &form)) return NULL;
  form.in_c_order = call->mode == OVERRIDING;
  if (!lay_out(&call->input, call->axes, &form, !type->exchange, &shape, &strides)) return NULL;
  PyObject *code = PyLong_FromLong(dtype);
  PyObject *array =
      code ? PyObject_CallFunctionObjArgs(type->empty, call->x, shape, strides, code, NULL) : NULL;
  Py_DECREF(shape);
  Py_DECREF(strides);
  Py_XDECREF(code);
  return array;
}

// A large new array has no pages yet, and faulting in small ones takes longer than filling them.
// NumPy asks for huge ones itself, and PyTorch does not. It is only a hint, so may be refused.
static void prefer_huge_pages(const wf_tensor *dense) {
#ifdef MADV_HUGEPAGE
  const size_t page = (size_t)2 << 20, skipped = -(uintptr_t)dense->data % page;
  size_t bytes = wf_dtype_size(dense->dtype);
  for (int32_t axis = 0; axis < dense->rank; axis++) bytes *= (size_t)dense->shape[axis];
  if (bytes >= 2 * page)
    madvise((char *)dense->data + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

// Gives a new array, which is output `output` of result `index`.
static PyObject *add_output(quick_call *call, int index, int output, wf_dtype dtype) {
  part *own = &call->parts[index];
  PyObject *array = dtype ? make_array(call, &call->results[index], dtype) : NULL;
  if (array && !borrow_array(call->from.type, array, dtype, true, &own->views[output]))
    Py_CLEAR(array);
  if (!array) return NULL;
  own->outputs[output] = own->views[output].tensor;
  if (call->from.type->exchange && call->from.place.type == DL_CPU)
    prefer_huge_pages(&own->outputs[output]);
  return array;
}

// The library checks the shape, but takes it with the reduced axes or without.
static PyObject *use_out(quick_call *call, int index, wf_dtype dtype) {
  part *own = &call->parts[index];
  result_form form;
  if (!form_of_result(call, &call->results[index], &form) ||
      !read_sibling(&call->from, own->out, true, own->views))
    return NULL;
  int32_t rank = rank_of_form(&form, call->input.tensor.rank);
  own->outputs[0] = own->views[0].tensor;
  bool fits = own->outputs[0].rank == rank && (!dtype || dtype == own->outputs[0].dtype);
  return fits ? Py_NewRef(own->out) : NULL;
}

// Gives an array, or a list of them if there are several results.
static PyObject *add_outputs(quick_call *call, int index, const wf_dtype *dtypes, int count) {
  if (count == 1) return add_output(call, index, 0, dtypes[0]);
  PyObject *arrays = PyList_New(count);
  for (int i = 0; arrays && i < count; i++) {
    PyObject *array = add_output(call, index, i, dtypes[i]);
    if (!array || PyList_SetItem(arrays, i, array)) Py_CLEAR(arrays);
  }
  return arrays;
}

static PyObject *prepare_by_query(quick_call *call, int index, wf_dtype dtype) {
  wf_result_info info = {.size = sizeof info};
  if (wf_query(call->device, call->results[index].op, &call->input.tensor, call->axes, dtype,
               call->results[index].options, &info))
    return NULL;
  if (call->parts[index].out)
    return info.output_count == 1 ? use_out(call, index, info.dtype) : NULL;
  return add_outputs(call, index, info.output_dtypes, info.output_count);
}

static bool read_option_array(const void *first, PyObject *array, view *out) {
  return read_sibling(first, array, false, out);
}

// Whether a per-slice option of lower rank could also line up with the kept axes, and otherwise
// than the library lines it up. The general path then warns.
static bool may_be_ambiguous(const quick_call *call, const options *given) {
  for (int i = 0; i < given->tensor_count && !given->values.offsets && !given->values.groups.dtype;
       i++) {
    const wf_option_info *option = &option_table[given->tensor_options[i]];
    if (option->kind != WF_OPTION_PER_SLICE || option->skips_reduced_axes) continue;
    const wf_tensor *tensor = &given->tensors[i].tensor;
    int32_t own = tensor->rank - 1, shift = call->input.tensor.rank - tensor->rank;
    bool fits = true, differs = false;
    for (int32_t axis = call->input.tensor.rank - 1; axis >= 0 && own >= 0; axis--) {
      if (call->axes >> axis & 1) continue;
      fits &= tensor->shape[own] == 1 || tensor->shape[own] == call->input.shape[axis];
      differs |= tensor->shape[own] != 1 && axis != own + shift;
      own--;
    }
    if (own < 0 && fits && differs) return true;
  }
  return false;
}

// Reads (op, options, dtype, out) as result `index`, and gives what it will be written to.
static PyObject *prepare(quick_call *call, int index, PyObject *request) {
  const array_type *type = call->from.type;
  part *own = &call->parts[index];
  wf_result *result = &call->results[index];
  *result = (wf_result){.output = own->outputs, .options = &own->given.values};
  PyObject *wanted = PyTuple_GetItem(request, 2), *out = PyTuple_GetItem(request, 3);
  own->out = out == Py_None ? NULL : out;
  wf_dtype dtype = WF_NO_DTYPE;
  if (!out || !read_op(PyTuple_GetItem(request, 0), &result->op) ||
      !read_options(PyTuple_GetItem(request, 1), &(reader){read_option_array, &call->from},
                    &own->given) ||
      own->given.values.state || may_be_ambiguous(call, &own->given) ||
      (wanted != Py_None && !find_dtype(type, wanted, &dtype)))
    return NULL;
  for (int i = 0; i < index; i++) share_tensors(&call->parts[i].given, &own->given);
  const wf_options *given = result->options;
  for (int i = 0; result->op == WF_FOLD && i < WF_MAX_FOLD_OUTPUTS; i++)
    if (wf_fold_result_length(given->fold, i)) return NULL; // it has a shape of its own
  if (result->op == WF_FOLD || given->residual || given->return_log_prob)
    return prepare_by_query(call, index, dtype);
  bool has_indices = given->k.dtype != WF_NO_DTYPE;
  if (own->out) return has_indices ? NULL : use_out(call, index, dtype);
  const wf_op typed_as = result->op == WF_SUM && given->weights ? WF_MEAN : result->op;
  if (!dtype) dtype = default_dtype(typed_as, call->input.tensor.dtype, type->signed_totals);
  // A k that is too large must be refused before memory is asked for.
  int64_t length = 1;
  for (int32_t axis = 0; has_indices && axis < call->input.tensor.rank; axis++)
    if (call->axes >> axis & 1)
      length = (int64_t)((uint64_t)length * (uint64_t)call->input.shape[axis]);
  if (has_indices && given->k.as.i64 > length) return NULL;
  return add_outputs(call, index, (wf_dtype[]){dtype, WF_I64}, 1 + has_indices);
}

// With the stream and the allocator that a function of the package gives.
static wf_status reduce_by_launch(const quick_call *call) {
  PyObject *pair = PyObject_CallNoArgs(call->from.type->launch);
  launch where;
  wf_status status = WF_UNAVAILABLE;
  if (pair && open_launch(pair, &where)) {
    status = wf_reduce_many(call->device, &call->input.tensor, call->axes, call->results,
                            call->count, &where.values);
    retake_gil(&where);
    Py_DECREF(where.blocks);
  }
  Py_XDECREF(pair);
  return status;
}

static wf_status reduce(const quick_call *call) {
  if (call->from.type->launch) return reduce_by_launch(call);
  dl_device place = call->from.place;
  wf_executor threads;
  scratch memory = {call->from, NULL};
  wf_allocator allocator = {&memory, take_scratch, return_scratch};
  launch where;
  where.values =
      (wf_launch){.size = sizeof(wf_launch), .allocator = place.type == DL_CPU ? NULL : &allocator};
  if (call->mode != CALLED && place.type == DL_CPU)
    where.values.executor = pytorch_threads(&threads);
  if (where.values.allocator &&
      call->from.type->exchange->current_stream(place.type, place.id, &where.values.stream))
    return WF_UNAVAILABLE;
  release_gil(&where);
  wf_status status = wf_reduce_many(call->device, &call->input.tensor, call->axes, call->results,
                                    call->count, &where.values);
  retake_gil(&where);
  return status;
}

static bool to_scalar(PyObject *arrays, Py_ssize_t index) {
  PyObject *no_indices = PyTuple_New(0);
  PyObject *scalar =
      no_indices ? PyObject_GetItem(PyList_GetItem(arrays, index), no_indices) : NULL;
  Py_XDECREF(no_indices);
  return scalar && PyList_SetItem(arrays, index, scalar) == 0;
}

static bool to_scalars(PyObject *arrays, int index) {
  PyObject *several = PyList_GetItem(arrays, index);
  if (!PyList_Check(several)) return to_scalar(arrays, index);
  bool ok = true;
  for (Py_ssize_t i = 0; ok && i < PyList_Size(several); i++) ok = to_scalar(several, i);
  return ok;
}

static bool deliver(const quick_call *call, PyObject *arrays, int index) {
  const array_type *type = call->from.type;
  const part *own = &call->parts[index];
  if (!own->out) return !is_numpy(type) || own->outputs[0].rank > 0 || to_scalars(arrays, index);
  if (type->was_written == Py_None) return true;
  PyObject *none = PyObject_CallFunctionObjArgs(type->was_written, own->out, NULL);
  Py_XDECREF(none);
  return none;
}

static bool is_named(dl_device place, PyObject *device) {
  PyObject *name = PyUnicode_Check(device) ? name_of_place(place) : NULL;
  bool same = name && PyUnicode_Compare(name, device) == 0;
  Py_XDECREF(name);
  return same;
}

static PyObject *decline(void) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyErr_Clear();
  return Py_NewRef(Py_None);
}

static PyObject *perform(quick_call *call, PyObject *requests) {
  PyObject *arrays = PyList_New(call->count);
  wf_status status = arrays ? WF_OK : WF_INVALID;
  for (int i = 0; !status && i < call->count; i++) {
    PyObject *array = prepare(call, i, PyList_GetItem(requests, i));
    if (!array || PyList_SetItem(arrays, i, array)) status = WF_INVALID;
  }
  if (!status) status = reduce(call);
  if (status == WF_INVALID) {
    Py_XDECREF(arrays);
    return decline();
  }
  bool ok = status_is_ok(status);
  for (int i = 0; ok && i < call->count; i++) ok = deliver(call, arrays, i);
  if (!ok) Py_CLEAR(arrays);
  return arrays;
}

static bool read_call(quick_call *call, PyObject *const *args) {
  call->x = args[0];
  call->keepdims = args[2] == Py_True;
  if (!PyBool_Check(args[2]) || !read_first(&call->from, call->x, &call->input) ||
      (args[3] != Py_None && !is_named(call->input.place, args[3])) ||
      !read_axes(args[1], call->input.tensor.rank, &call->axes))
    return false;
  return (call->device = device_at(call->from.place));
}

PyObject *quick_reduce(PyObject *const args[5], quick_mode mode) {
  // A call is too large for a small stack, so one is kept for the next. The GIL guards it.
  static quick_call *spare;
  const array_type *type = type_of(args[0]);
  Py_ssize_t results = PyList_Size(args[4]);
  if (!type || results < 1 || results > WF_MAX_RESULTS) return decline();
  bool reuses = results == 1 && spare;
  quick_call *call = reuses ? spare : PyMem_Malloc(sizeof *call + (size_t)results * sizeof(part));
  if (!call) return PyErr_NoMemory();
  if (reuses) spare = NULL;
  call->from = (origin){.type = type, .is_dispatched = mode >= DISPATCHED};
  call->mode = mode;
  call->count = (int)results;
  PyObject *arrays = read_call(call, args) ? perform(call, args[4]) : decline();
  if (results == 1 && !spare)
    spare = call;
  else
    PyMem_Free(call);
  return arrays;
}

static PyObject *quick(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  return has_arguments(count, 5) ? quick_reduce(args, CALLED) : NULL;
}

PyMethodDef quick_methods[] = {FAST_METHOD("quick", quick), {0}};
