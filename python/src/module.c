// warpfold._core: the module and its exceptions. _core.pyi documents each function.
#include "binding.h"

PyObject *axis_error;
static PyObject *exceptions[WF_COMPILE_ERROR + 1];

// The library's message, with an option's array form under the one name that Python has for both.
static PyObject *in_pythons_words(const char *text) {
  PyObject *message = PyUnicode_FromFormat("%s", text);
  for (int row = 0; message && row < option_end; row++) {
    if (array_form[row] < 0) continue;
    PyObject *renamed = PyObject_CallMethod(
        message, "replace", "ss", option_table[array_form[row]].name, option_table[row].name);
    Py_DECREF(message);
    message = renamed;
  }
  return message;
}

bool status_is_ok(wf_status status) {
  if (status == WF_OK) return true;
  // The exception of an allocator or of a signal's handler says more than the library can.
  if (PyErr_Occurred()) return false;
  PyObject *message = status == WF_INVALID || status == WF_UNSUPPORTED
                          ? in_pythons_words(wf_last_error())
                          : PyUnicode_FromFormat("%s", wf_last_error());
  if (message)
    PyErr_SetObject(status <= WF_COMPILE_ERROR ? exceptions[status] : PyExc_RuntimeError, message);
  Py_XDECREF(message);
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

PyMODINIT_FUNC PyInit__core(void) { // NOLINT(bugprone-reserved-identifier): Python's rule
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "warpfold._core", .m_size = -1};
  PyMethodDef *tables[] = {view_methods,       axes_methods,       device_methods, call_methods,
                           quick_methods,      state_methods,      export_methods, fold_methods,
                           array_type_methods, descriptor_methods, result_methods, kernel_methods,
                           xla_methods};
  PyObject *module = PyModule_Create(&definition);
  bool ok = module && add_exceptions(module) && load_descriptors(module) && find_main_thread() &&
            PyModule_AddStringConstant(module, "VERSION", wf_version()) == 0;
  for (size_t i = 0; ok && i < sizeof tables / sizeof tables[0]; i++)
    ok = PyModule_AddFunctions(module, tables[i]) == 0;
  if (!ok) Py_CLEAR(module);
  return module;
}
