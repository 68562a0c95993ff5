// warpfold._core: the module and its exceptions. _core.pyi documents each function.
#include "binding.h"

PyObject *axis_error, *op_codes;
static PyObject *exceptions[WF_COMPILE_ERROR + 1];

bool status_is_ok(wf_status status) {
  if (status == WF_OK) return true;
  // An allocator's own exception says more than the library can.
  if (!PyErr_Occurred())
    PyErr_Format(status <= WF_COMPILE_ERROR ? exceptions[status] : PyExc_RuntimeError, "%s",
                 wf_last_error());
  return false;
}

bool has_arguments(Py_ssize_t given, Py_ssize_t wanted) {
  if (given != wanted) PyErr_Format(PyExc_TypeError, "takes %zd arguments, not %zd", wanted, given);
  return given == wanted;
}

static bool add_exception(PyObject *module, wf_status status, const char *name, PyObject *base,
                          const char *doc) {
  exceptions[status] = PyErr_NewExceptionWithDoc(name, doc, base, NULL);
  return PyModule_AddObjectRef(module, strchr(name, '.') + 1, exceptions[status]) == 0;
}

static bool add_exceptions(PyObject *module) {
  PyObject *numpy = PyImport_ImportModule("numpy.exceptions");
  if (!numpy) return false;
  axis_error = PyObject_GetAttrString(numpy, "AxisError");
  Py_DECREF(numpy);
  exceptions[WF_INVALID] = PyExc_ValueError;
  exceptions[WF_OUT_OF_MEMORY] = PyExc_MemoryError;
  return axis_error &&
         add_exception(module, WF_UNSUPPORTED, "warpfold.UnsupportedError", PyExc_ValueError,
                       "The call is well formed, but this device cannot do it.") &&
         add_exception(module, WF_UNAVAILABLE, "warpfold.UnavailableError", PyExc_RuntimeError,
                       "This machine has no such driver, device or compiler.") &&
         add_exception(module, WF_DEVICE_FAULT, "warpfold.DeviceError", PyExc_RuntimeError,
                       "The driver or the device failed.") &&
         add_exception(module, WF_COMPILE_ERROR, "warpfold.CompileError", PyExc_ValueError,
                       "A fold's source does not compile.");
}

static const char *op_name(int code) { return wf_op_name((wf_op)code); }
static const char *dtype_name(int code) { return wf_dtype_name((wf_dtype)code); }

// Adds a dict from each of an enum's names to its value.
static bool add_names(PyObject *module, const char *title, const char *(*name)(int)) {
  PyObject *names = PyDict_New();
  bool ok = names;
  for (int code = 1; ok && name(code); code++) {
    PyObject *value = PyLong_FromLong(code);
    ok = value && PyDict_SetItemString(names, name(code), value) == 0;
    Py_XDECREF(value);
  }
  ok = ok && PyModule_AddObjectRef(module, title, names) == 0;
  Py_XDECREF(names);
  return ok;
}

PyMODINIT_FUNC PyInit__core(void) { // NOLINT(bugprone-reserved-identifier): Python's rule
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warpfold._core", .m_size = -1};
  PyMethodDef *tables[] = {view_methods,   axes_methods,  device_methods,
                           call_methods,   quick_methods, state_methods,
                           export_methods, fold_methods,  array_type_methods};
  PyObject *module = PyModule_Create(&definition);
  bool ok = module && add_exceptions(module) && add_names(module, "OPS", op_name) &&
            add_names(module, "DTYPES", dtype_name) &&
            (op_codes = PyObject_GetAttrString(module, "OPS")) &&
            PyModule_AddStringConstant(module, "VERSION", wf_version()) == 0;
  for (size_t i = 0; ok && i < sizeof tables / sizeof tables[0]; i++)
    ok = PyModule_AddFunctions(module, tables[i]) == 0;
  if (!ok) Py_CLEAR(module);
  return module;
}
