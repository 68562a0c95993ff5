// The common call, whole: one result from an ordinary NumPy array or PyTorch tensor. Anything else
// is declined, wrong arguments included, so that the general path alone words the errors.
#include "binding.h"

enum { MAX_ARRAY_TYPES = 8 };

typedef struct array_type {
  PyObject *type;
  PyObject *dtypes;            // the library's dtype objects, to their codes
  PyObject *empty;             // empty(like, shape, strides, code) makes a result
  PyObject *is_plain;          // None, or tells whether an array's memory is all there is to it
  const dl_exchange *exchange; // NULL: the buffer protocol, and scalars for results of rank 0
  int signed_sums;
} array_type;

static array_type array_types[MAX_ARRAY_TYPES];
static int array_type_count;
static PyObject *dtype_attribute;

// An array's type and device, which the other arrays of its call must share.
typedef struct origin {
  const array_type *type;
  dl_device place;
} origin;

static bool find_dtype(const array_type *type, PyObject *object, wf_dtype *dtype) {
  PyObject *code = PyDict_GetItemWithError(type->dtypes, object);
  return code && read_dtype(code, dtype);
}

static bool borrow(const array_type *type, PyObject *array, wf_dtype dtype, view *out) {
  if (!type->exchange) return read_buffer(array, dtype, out);
  dl_tensor tensor;
  return type->exchange->borrow(array, &tensor) == 0 && read_dl_tensor(&tensor, out);
}

static bool read_input(const array_type *type, PyObject *array, view *out) {
  wf_dtype dtype = WF_NO_DTYPE;
  bool readable = true;
  if (type->is_plain != Py_None) {
    PyObject *plain = PyObject_CallFunctionObjArgs(type->is_plain, array, NULL);
    readable = plain == Py_True;
    Py_XDECREF(plain);
  }
  if (readable && !type->exchange) {
    PyObject *object = PyObject_GetAttr(array, dtype_attribute);
    readable = object && find_dtype(type, object, &dtype);
    Py_XDECREF(object);
  }
  return readable && borrow(type, array, dtype, out);
}

static bool read_sibling(const void *context, PyObject *array, view *out) {
  const origin *first = context;
  return (PyObject *)Py_TYPE(array) == first->type->type && read_input(first->type, array, out) &&
         out->place.type == first->place.type && out->place.id == first->place.id;
}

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

static wf_status reduce(wf_device *device, origin from, wf_op op, const view *input, wf_axes axes,
                        const view *output, const wf_options *given) {
  scratch memory = {from, NULL};
  wf_allocator allocator = {&memory, take_scratch, return_scratch};
  wf_launch where = {.size = sizeof where};
  if (from.place.type != DL_CPU) {
    where.allocator = &allocator;
    if (from.type->exchange->current_stream(from.place.type, from.place.id, &where.stream))
      return WF_DEVICE_FAULT;
  }
  PyThreadState *thread = PyEval_SaveThread();
  wf_status status = wf_reduce(device, op, &input->tensor, axes, &output->tensor, given, &where);
  PyEval_RestoreThread(thread);
  return status;
}

// Asked of the library once for each pair, since a query takes as long as a small call.
static wf_dtype default_dtype(const array_type *type, wf_op op, wf_dtype input) {
  static wf_dtype known[WF_LOG_SOFTMAX + 1][WF_C128 + 1];
  if (op > WF_LOG_SOFTMAX) return WF_NO_DTYPE;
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

static PyObject *make_result(const array_type *type, PyObject *like, const view *input,
                             wf_axes axes, bool keepdims, const int64_t *whole, wf_dtype dtype) {
  PyObject *shape, *strides;
  if (!lay_out(input, axes, keepdims, whole, !type->exchange, &shape, &strides)) return NULL;
  PyObject *code = PyLong_FromLong(dtype);
  PyObject *result =
      code ? PyObject_CallFunctionObjArgs(type->empty, like, shape, strides, code, NULL) : NULL;
  Py_DECREF(shape);
  Py_DECREF(strides);
  Py_XDECREF(code);
  return result;
}

static PyObject *to_scalar(PyObject *array) {
  PyObject *no_indices = PyTuple_New(0);
  PyObject *scalar = no_indices ? PyObject_GetItem(array, no_indices) : NULL;
  Py_XDECREF(no_indices);
  Py_DECREF(array);
  return scalar;
}

static PyObject *decline(void) {
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  PyErr_Clear();
  Py_RETURN_NONE;
}

static PyObject *quick(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  if (!has_arguments(count, 6)) return NULL;
  PyObject *name = args[0], *x = args[1], *axis = args[2], *keepdims = args[3], *wanted = args[4];
  const array_type *type = NULL;
  for (int i = 0; !type && i < array_type_count; i++)
    if (array_types[i].type == (PyObject *)Py_TYPE(x)) type = &array_types[i];

  view input, output;
  if (!type || !PyBool_Check(keepdims) || !read_input(type, x, &input)) return decline();
  origin from = {type, input.place};
  wf_device *device = device_at(from.place);
  wf_op op;
  wf_axes axes;
  wf_dtype dtype = WF_NO_DTYPE;
  options given;
  if (!device || !read_op(name, &op) || !read_axes(axis, input.tensor.rank, &axes) ||
      (wanted != Py_None && !find_dtype(type, wanted, &dtype)) ||
      !read_options(args[5], &(reader){read_sibling, &from}, &given))
    return decline();
  if (!dtype && !(dtype = default_dtype(type, op, input.tensor.dtype))) return decline();

  const int64_t *whole = op == WF_SOFTMAX || op == WF_LOG_SOFTMAX ? input.shape : NULL;
  PyObject *result = make_result(type, x, &input, axes, keepdims == Py_True, whole, dtype);
  if (!result || !borrow(type, result, dtype, &output)) {
    Py_XDECREF(result);
    return decline();
  }
  wf_status status = reduce(device, from, op, &input, axes, &output, &given.values);
  if (status != WF_OK) {
    Py_DECREF(result);
    if (status == WF_INVALID) return decline();
    status_is_ok(status);
    return NULL;
  }
  return type->exchange || output.tensor.rank ? result : to_scalar(result);
}

static PyObject *register_type(PyObject *Py_UNUSED(module), PyObject *args) {
  array_type type = {0};
  PyObject *capsule;
  if (!PyArg_ParseTuple(args, "OO!OOOp", &type.type, &PyDict_Type, &type.dtypes, &type.empty,
                        &type.is_plain, &capsule, &type.signed_sums))
    return NULL;
  if (!dtype_attribute && !(dtype_attribute = PyUnicode_InternFromString("dtype"))) return NULL;
  if (capsule != Py_None) {
    if (!PyCapsule_IsValid(capsule, "dlpack_exchange_api")) Py_RETURN_FALSE;
    type.exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    while (type.exchange && type.exchange->major != DL_MAJOR_VERSION)
      type.exchange = type.exchange->previous;
    if (!type.exchange || !type.exchange->borrow) Py_RETURN_FALSE;
  }
  if (array_type_count == MAX_ARRAY_TYPES) Py_RETURN_FALSE;
  Py_INCREF(args); // holds the objects for good
  array_types[array_type_count++] = type;
  Py_RETURN_TRUE;
}

PyMethodDef quick_methods[] = {
    FAST_METHOD("quick", quick), {"register_type", register_type, METH_VARARGS, NULL}, {0}};
