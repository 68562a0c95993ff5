// The stream of a call, and scratch from a Python allocator.
#include "binding.h"

// Runs on the calling thread, which has released the GIL. An exception stays set for close_launch.
static void *allocate(void *context, size_t bytes, void *Py_UNUSED(stream)) {
  launch *self = context;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *block = PyObject_CallFunction(self->allocate, "n", (Py_ssize_t)bytes);
  PyObject *address =
      block && !PyList_Append(self->blocks, block) ? PyTuple_GetItem(block, 0) : NULL;
  void *data = address ? PyLong_AsVoidPtr(address) : NULL;
  Py_XDECREF(block);
  PyGILState_Release(gil);
  return data;
}

// The blocks go when the call returns.
static void release(void *Py_UNUSED(context), void *Py_UNUSED(data), void *Py_UNUSED(stream)) {}

bool open_launch(PyObject *pair, launch *out) {
  PyObject *stream;
  if (!PyArg_ParseTuple(pair, "OO", &stream, &out->allocate)) return false;
  out->allocator = (wf_allocator){out, allocate, release};
  out->values = (wf_launch){.size = sizeof(wf_launch),
                            .stream = PyLong_AsVoidPtr(stream),
                            .allocator = out->allocate == Py_None ? NULL : &out->allocator};
  return !PyErr_Occurred() && (out->blocks = PyList_New(0));
}

PyObject *close_launch(launch *self, wf_status status) {
  Py_DECREF(self->blocks);
  return status_is_ok(status) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
}
