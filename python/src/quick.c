// The common call, whole: built-in operations on an ordinary NumPy array or PyTorch tensor.
// Anything else is declined, wrong arguments included, so that the general path alone words the
// errors.
#include "binding.h"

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
      .device = self->from.place, .rank = 1, .dtype = {DL_UINT, 8, 1}, .shape = &length};
  if (self->block || self->from.type->exchange->allocate(&wanted, &self->block, NULL, ignore_error))
    return NULL;
  return (char *)self->block->tensor.data + self->block->tensor.byte_offset;
}

static void return_scratch(void *context, void *Py_UNUSED(data), void *Py_UNUSED(stream)) {
  scratch *self = context;
  self->block->deleter(self->block);
  self->block = NULL;
}

// Asked of the library once for each pair, since a query takes as long as a small call.
static wf_dtype default_dtype(const array_type *type, wf_op op, wf_dtype input) {
  static wf_dtype known[WF_LOG_SOFTMAX + 1][WF_C128 + 1];
  if (!known[op][input]) {
    wf_device *host = device_at((dl_device){DL_CPU, 0});
    wf_result_info info = {.size = sizeof info};
    if (host && !wf_query(host, op, &(wf_tensor){.dtype = input}, 0, WF_NO_DTYPE, NULL, &info))
      known[op][input] = info.dtype;
  }
  bool to_signed =
      type->signed_sums && known[op][input] == WF_U64 && (op == WF_SUM || op == WF_PROD);
  return to_signed ? WF_I64 : known[op][input];
}

typedef struct part {
  options given;
  view output;
} part;

typedef struct quick_call {
  origin from;
  PyObject *x;
  view input;
  wf_axes axes;
  bool keepdims;
  int count;
  part *parts;
  wf_result results[WF_MAX_RESULTS];
} quick_call;

static PyObject *make_array(const quick_call *call, const wf_result *result, wf_dtype dtype) {
  const array_type *type = call->from.type;
  const wf_tensor *offsets = result->options->offsets;
  const int64_t *whole = NULL;
  int64_t segmented[WF_MAX_RANK];
  if (result->op == WF_SOFTMAX || result->op == WF_LOG_SOFTMAX) {
    whole = call->input.shape;
  } else if (offsets) {
    if (offsets->rank != 1 || offsets->shape[0] == 0) return NULL;
    for (int32_t i = 0; i < call->input.tensor.rank; i++)
      segmented[i] = call->axes >> i & 1 ? offsets->shape[0] - 1 : call->input.shape[i];
    whole = segmented;
  }
  PyObject *shape, *strides;
  if (!lay_out(&call->input, call->axes, call->keepdims, whole, !type->exchange, &shape, &strides))
    return NULL;
  PyObject *code = PyLong_FromLong(dtype);
  PyObject *array =
      code ? PyObject_CallFunctionObjArgs(type->empty, call->x, shape, strides, code, NULL) : NULL;
  Py_DECREF(shape);
  Py_DECREF(strides);
  Py_XDECREF(code);
  return array;
}

// Reads (op, options, dtype, out) as result `index`, and gives a new array for it.
static PyObject *prepare(quick_call *call, int index, PyObject *request) {
  const array_type *type = call->from.type;
  part *own = &call->parts[index];
  wf_result *result = &call->results[index];
  *result = (wf_result){.output = &own->output.tensor, .options = &own->given.values};
  if (PyTuple_GetItem(request, 3) != Py_None ||
      !read_op(PyTuple_GetItem(request, 0), &result->op) || result->op > WF_LOG_SOFTMAX ||
      !read_options(PyTuple_GetItem(request, 1), &(reader){read_sibling, &call->from},
                    &own->given) ||
      own->given.values.state)
    return NULL;
  for (int i = 0; i < index; i++) share_tensors(&call->parts[i].given, &own->given);
  PyObject *wanted = PyTuple_GetItem(request, 2);
  wf_dtype dtype = default_dtype(type, result->op, call->input.tensor.dtype);
  if (!dtype || (wanted != Py_None && !find_dtype(type, wanted, &dtype))) return NULL;
  PyObject *array = make_array(call, result, dtype);
  if (array && !borrow_array(type, array, dtype, &own->output)) Py_CLEAR(array);
  return array;
}

static wf_status reduce(const quick_call *call) {
  dl_device place = call->from.place;
  wf_device *device = device_at(place);
  scratch memory = {call->from, NULL};
  wf_allocator allocator = {&memory, take_scratch, return_scratch};
  wf_launch where = {.size = sizeof where, .allocator = place.type == DL_CPU ? NULL : &allocator};
  if (!device || (where.allocator &&
                  call->from.type->exchange->current_stream(place.type, place.id, &where.stream)))
    return WF_UNAVAILABLE;
  PyThreadState *thread = PyEval_SaveThread();
  wf_status status =
      wf_reduce_many(device, &call->input.tensor, call->axes, call->results, call->count, &where);
  PyEval_RestoreThread(thread);
  return status;
}

static bool to_scalar(PyObject *arrays, int index) {
  PyObject *no_indices = PyTuple_New(0);
  PyObject *scalar =
      no_indices ? PyObject_GetItem(PyList_GetItem(arrays, index), no_indices) : NULL;
  Py_XDECREF(no_indices);
  return scalar && PyList_SetItem(arrays, index, scalar) == 0;
}

static PyObject *decline(void) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyErr_Clear();
  Py_RETURN_NONE;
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
  for (int i = 0; ok && !call->from.type->exchange && i < call->count; i++)
    ok = call->parts[i].output.tensor.rank > 0 || to_scalar(arrays, i);
  if (!ok) Py_CLEAR(arrays);
  return arrays;
}

static PyObject *quick(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  if (!has_arguments(count, 4)) return NULL;
  quick_call call; // not cleared: it is large
  call.x = args[0];
  call.keepdims = args[2] == Py_True;
  call.from.type = type_of(call.x);
  Py_ssize_t results = PyList_Size(args[3]);
  if (!call.from.type || !PyBool_Check(args[2]) || results < 1 || results > WF_MAX_RESULTS ||
      !read_plain(call.from.type, call.x, &call.input) ||
      !read_axes(args[1], call.input.tensor.rank, &call.axes))
    return decline();
  call.from.place = call.input.place;
  call.count = (int)results;

  part single;
  call.parts = results == 1 ? &single : PyMem_New(part, results);
  if (!call.parts) return PyErr_NoMemory();
  PyObject *arrays = perform(&call, args[3]);
  if (results > 1) PyMem_Free(call.parts);
  return arrays;
}

PyMethodDef quick_methods[] = {FAST_METHOD("quick", quick), {0}};
