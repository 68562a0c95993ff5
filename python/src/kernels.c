// Kernels for PyTorch's dispatcher. They are registered as Python callables, and not through its
// stable C interface, which has no Scalar arguments and turns every error into a RuntimeError.
#include "binding.h"

// ---- PyTorch's threads ----

typedef void range_function(int64_t begin, int64_t end, void *context);
static int32_t (*torch_parallel_for)(int64_t begin, int64_t end, int64_t grain, range_function *,
                                     void *);
static int32_t (*torch_get_num_threads)(uint32_t *count);

typedef struct {
  void (*task)(void *argument, int32_t index);
  void *argument;
} tasks;

static void run_range(int64_t begin, int64_t end, void *context) {
  const tasks *all = context;
  for (int64_t index = begin; index < end; index++) all->task(all->argument, (int32_t)index);
}

static void run_tasks(void *Py_UNUSED(context), void (*task)(void *, int32_t), void *argument,
                      int32_t count) {
  torch_parallel_for(0, count, 1, run_range, &(tasks){task, argument});
}

const wf_executor *pytorch_threads(wf_executor *room) {
  uint32_t count;
  if (!torch_get_num_threads || torch_get_num_threads(&count)) return NULL;
  *room = (wf_executor){NULL, (int32_t)count, run_tasks};
  return room;
}

static PyObject *use_pytorch_threads(PyObject *Py_UNUSED(module), PyObject *const *args,
                                     Py_ssize_t count) {
  if (!has_arguments(count, 2)) return NULL;
  void *const addresses[] = {PyLong_AsVoidPtr(args[0]), PyLong_AsVoidPtr(args[1])};
  if (PyErr_Occurred()) return NULL;
  memcpy((void *)&torch_parallel_for, (const void *)&addresses[0], sizeof *addresses);
  memcpy((void *)&torch_get_num_threads, (const void *)&addresses[1], sizeof *addresses);
  return Py_NewRef(Py_None);
}

// ---- Operators ----

enum { NAMES, GIVES_LIST, BELOW_AUTOGRAD, GENERAL };         // what _core.kernel was given
enum { X, OP, AXIS, KEEPDIMS, DTYPE, DEVICE, FIRST_OPTION }; // an operator's arguments

// Takes over what quick_reduce gave, and gives the one result: a tensor, or a list of them.
static PyObject *unless_declined(PyObject *arrays, bool gives_list, PyObject *general,
                                 PyObject *arguments) {
  if (!arrays) return NULL;
  PyObject *first = arrays == Py_None ? NULL : PyList_GetItem(arrays, 0);
  PyObject *returned = first ? Py_NewRef(gives_list && !PyList_Check(first) ? arrays : first)
                             : PyObject_CallObject(general, arguments);
  Py_DECREF(arrays);
  return returned;
}

// As _core.quick takes them.
static PyObject *results_of(PyObject *names, PyObject *arguments) {
  PyObject *options = PyDict_New();
  for (Py_ssize_t i = FIRST_OPTION; options && i < PyTuple_Size(arguments); i++) {
    PyObject *value = PyTuple_GetItem(arguments, i);
    if (value == Py_None || value == Py_False) continue;
    PyObject *name = PyTuple_GetItem(names, i - FIRST_OPTION);
    if (!name || PyDict_SetItem(options, name, value)) Py_CLEAR(options);
  }
  return Py_BuildValue("[(ONOO)]", PyTuple_GetItem(arguments, OP), options,
                       PyTuple_GetItem(arguments, DTYPE), Py_None);
}

static PyObject *call_kernel(PyObject *kernel, PyObject *arguments) {
  if (PyTuple_Size(arguments) < FIRST_OPTION)
    return PyErr_Format(PyExc_TypeError, "too few arguments");
  PyObject *results = results_of(PyTuple_GetItem(kernel, NAMES), arguments);
  if (!results) return NULL;
  PyObject *const call[] = {PyTuple_GetItem(arguments, X), PyTuple_GetItem(arguments, AXIS),
                            PyTuple_GetItem(arguments, KEEPDIMS),
                            PyTuple_GetItem(arguments, DEVICE), results};
  PyObject *arrays = quick_reduce(
      call, PyTuple_GetItem(kernel, BELOW_AUTOGRAD) == Py_True ? DISPATCHED : OPERATOR);
  Py_DECREF(results);
  return unless_declined(arrays, PyTuple_GetItem(kernel, GIVES_LIST) == Py_True,
                         PyTuple_GetItem(kernel, GENERAL), arguments);
}

static PyObject *make_kernel(PyObject *Py_UNUSED(module), PyObject *given) {
  static PyMethodDef definition = {"kernel", call_kernel, METH_VARARGS, NULL};
  return has_arguments(PyTuple_Size(given), GENERAL + 1)
             ? PyCFunction_NewEx(&definition, given, NULL)
             : NULL;
}

// ---- The operator of compiled graphs ----

// From (op, axis, keepdims, dtype, device, the numbers among its options, the names of the others).
static PyObject *run_parsed(PyObject *parsed, PyObject *x, PyObject *tensors) {
  PyObject *op, *call[5] = {x}, *dtype, *numbers, *names;
  if (!PyArg_UnpackTuple(parsed, "call", 7, 7, &op, &call[1], &call[2], &dtype, &call[3], &numbers,
                         &names))
    return NULL;
  PyObject *options = PyDict_Copy(numbers);
  for (Py_ssize_t i = 0; options && i < PyTuple_Size(names); i++) {
    PyObject *tensor = PyList_GetItem(tensors, i);
    if (!tensor || PyDict_SetItem(options, PyTuple_GetItem(names, i), tensor)) Py_CLEAR(options);
  }
  if (!(call[4] = Py_BuildValue("[(ONOO)]", op, options, dtype, Py_None))) return NULL;
  PyObject *arrays = quick_reduce(call, DISPATCHED);
  Py_DECREF(call[4]);
  return arrays;
}

static PyObject *call_compiled(PyObject *kernel, PyObject *arguments) {
  PyObject *x, *text, *tensors;
  if (!PyArg_UnpackTuple(arguments, "call", 3, 3, &x, &text, &tensors)) return NULL;
  PyObject *parsed = PyObject_CallFunctionObjArgs(PyTuple_GetItem(kernel, 0), text, NULL);
  PyObject *arrays = parsed ? run_parsed(parsed, x, tensors) : NULL;
  Py_XDECREF(parsed);
  return unless_declined(arrays, true, PyTuple_GetItem(kernel, 1), arguments);
}

static PyObject *make_compiled_kernel(PyObject *Py_UNUSED(module), PyObject *given) {
  static PyMethodDef definition = {"compiled_kernel", call_compiled, METH_VARARGS, NULL};
  return has_arguments(PyTuple_Size(given), 2) ? PyCFunction_NewEx(&definition, given, NULL) : NULL;
}

// ---- In the place of PyTorch's kernels ----

static PyObject *overriding(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  return has_arguments(count, 5) ? quick_reduce(args, OVERRIDING) : NULL;
}

PyMethodDef kernel_methods[] = {{"kernel", make_kernel, METH_VARARGS, NULL},
                                {"compiled_kernel", make_compiled_kernel, METH_VARARGS, NULL},
                                FAST_METHOD("overriding", overriding),
                                FAST_METHOD("use_pytorch_threads", use_pytorch_threads),
                                {0}};
