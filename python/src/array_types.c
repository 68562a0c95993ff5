// The types of array that the extension reads by itself, which the package registers.
#include "binding.h"

enum { MAX_ARRAY_TYPES = 8 };

static array_type array_types[MAX_ARRAY_TYPES];
static int array_type_count;
static PyObject *dtype_attribute;

const array_type *type_of(PyObject *array) {
  for (int i = 0; i < array_type_count; i++)
    if (array_types[i].type == (PyObject *)Py_TYPE(array)) return &array_types[i];
  return NULL;
}

bool find_dtype(const array_type *type, PyObject *object, wf_dtype *dtype) {
  PyObject *code = PyDict_GetItemWithError(type->dtypes, object);
  return code && read_dtype(code, dtype);
}

bool borrow_array(const array_type *type, PyObject *array, wf_dtype dtype, bool writable,
                  view *out) {
  if (is_numpy(type)) return read_buffer(array, dtype, writable, out);
  if (type->exchange) {
    dl_tensor tensor;
    return type->exchange->borrow(array, &tensor) == 0 && read_dl_tensor(&tensor, out);
  }
  PyObject *fields = PyObject_CallFunctionObjArgs(type->describe, array, NULL);
  const bool readable = fields && read_description(fields, type->dtypes, out);
  Py_XDECREF(fields);
  return readable;
}

static bool read_plain(const origin *first, const array_type *type, PyObject *array, bool writable,
                       view *out) {
  wf_dtype dtype = WF_NO_DTYPE;
  bool readable = true;
  if (type->is_plain != Py_None && !first->is_dispatched) {
    PyObject *plain = PyObject_CallFunctionObjArgs(type->is_plain, array, NULL);
    readable = plain == Py_True;
    Py_XDECREF(plain);
  }
  if (readable && is_numpy(type)) {
    PyObject *object = PyObject_GetAttr(array, dtype_attribute);
    readable = object && find_dtype(type, object, &dtype);
    Py_XDECREF(object);
  }
  return readable && borrow_array(type, array, dtype, writable, out);
}

bool read_first(origin *first, PyObject *array, view *out) {
  if (!read_plain(first, first->type, array, false, out)) return false;
  first->place = out->place;
  return true;
}

bool read_sibling(const origin *first, PyObject *array, bool writable, view *out) {
  const array_type *type = type_of(array);
  return type && type->exchange == first->type->exchange &&
         type->describe == first->type->describe && read_plain(first, type, array, writable, out) &&
         out->place.type == first->place.type && out->place.id == first->place.id;
}

static PyObject *register_type(PyObject *Py_UNUSED(module), PyObject *args) {
  array_type type = {0};
  PyObject *source;
  if (!PyArg_ParseTuple(args, "OO!OOOOp", &type.type, &PyDict_Type, &type.dtypes, &type.empty,
                        &type.is_plain, &type.was_written, &source, &type.signed_totals))
    return NULL;
  if (!dtype_attribute && !(dtype_attribute = PyUnicode_InternFromString("dtype"))) return NULL;
  if (PyTuple_Check(source)) {
    if (!PyArg_ParseTuple(source, "OO", &type.describe, &type.launch)) return NULL;
  } else if (source != Py_None) {
    if (!PyCapsule_IsValid(source, "dlpack_exchange_api")) return Py_NewRef(Py_False);
    type.exchange = PyCapsule_GetPointer(source, "dlpack_exchange_api");
    while (type.exchange && type.exchange->major != DL_MAJOR_VERSION)
      type.exchange = type.exchange->previous;
    if (!type.exchange || !type.exchange->borrow) return Py_NewRef(Py_False);
  }
  if (array_type_count == MAX_ARRAY_TYPES) return Py_NewRef(Py_False);
  Py_INCREF(args); // holds the objects for good
  array_types[array_type_count++] = type;
  return Py_NewRef(Py_True);
}

PyMethodDef array_type_methods[] = {{"register_type", register_type, METH_VARARGS, NULL}, {0}};
