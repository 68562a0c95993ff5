// Users' folds.
#include "binding.h"

static void destroy_fold(PyObject *capsule) {
  wf_fold_destroy(PyCapsule_GetPointer(capsule, "warpfold.fold"));
}

static bool append(PyObject *list, PyObject *item) {
  bool ok = item && PyList_Append(list, item) == 0;
  Py_XDECREF(item);
  return ok;
}

// Takes the fold over, and gives (handle, its operation, its results, its parameters).
static PyObject *describe_fold(wf_fold *fold) {
  PyObject *handle = PyCapsule_New(fold, "warpfold.fold", destroy_fold);
  if (!handle) {
    wf_fold_destroy(fold);
    return NULL;
  }
  PyObject *results = PyList_New(0), *parameters = PyList_New(0);
  bool ok = results && parameters;
  const char *name;
  wf_dtype dtype;
  size_t offset;
  for (int i = 0; ok && (name = wf_fold_result_name(fold, i)); i++)
    ok = append(results, Py_BuildValue("si", name, wf_fold_result_length(fold, i)));
  for (int i = 0; ok && (name = wf_fold_parameter(fold, i, &dtype, &offset)); i++)
    ok = append(parameters, Py_BuildValue("sin", name, (int)dtype, (Py_ssize_t)offset));
  PyObject *described =
      ok ? Py_BuildValue("OsOO", handle, wf_op_name(wf_fold_op(fold)), results, parameters) : NULL;
  Py_DECREF(handle);
  Py_XDECREF(results);
  Py_XDECREF(parameters);
  return described;
}

static PyObject *create_fold(PyObject *Py_UNUSED(module), PyObject *args) {
  wf_fold_source source = {.size = sizeof source};
  PyObject *pairs;
  if (!PyArg_ParseTuple(args, "ssO!i", &source.name, &source.text, &PyTuple_Type, &pairs,
                        &source.inputs))
    return NULL;
  source.constant_count = (int32_t)PyTuple_Size(pairs);
  wf_constant *constants = PyMem_New(wf_constant, source.constant_count);
  if (!constants) return PyErr_NoMemory();
  source.constants = constants;
  bool ok = true;
  for (int32_t i = 0; ok && i < source.constant_count; i++)
    ok = PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "ss", &constants[i].name, &constants[i].value);
  wf_fold *fold = NULL;
  ok = ok && status_is_ok(wf_fold_create(&source, &fold));
  PyMem_Free(constants);
  return ok ? describe_fold(fold) : NULL;
}

PyMethodDef fold_methods[] = {{"create_fold", create_fold, METH_VARARGS, NULL}, {0}};
