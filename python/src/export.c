// Hands memory to another library as a DLPack capsule.
#include "binding.h"

typedef struct exported {
  dl_managed managed;
  view array;
} exported;

// A consumer may call this on any thread, and even after Python has shut down.
static void delete_exported(dl_managed *managed) {
  if (Py_IsInitialized()) {
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF((PyObject *)managed->context);
    PyGILState_Release(gil);
  }
  free(managed);
}

// A consumer renames the capsule when it takes the tensor over.
static void delete_unless_consumed(PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor"))
    delete_exported(PyCapsule_GetPointer(capsule, "dltensor"));
}

static PyObject *export_view(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *fields, *capsule = NULL;
  dl_device place;
  if (!PyArg_ParseTuple(args, "O(ii)", &fields, &place.type, &place.id)) return NULL;
  exported *self = malloc(sizeof *self);
  if (!self) return PyErr_NoMemory();
  if (read_view(fields, &self->array))
    capsule = PyCapsule_New(self, "dltensor", delete_unless_consumed);
  if (!capsule) {
    free(self);
    return NULL;
  }
  const wf_tensor *from = &self->array.tensor;
  self->managed = (dl_managed){{from->data, place, from->rank, dl_dtype_of(from->dtype),
                                self->array.shape, self->array.strides, from->byte_offset},
                               Py_NewRef(fields),
                               delete_exported};
  return capsule;
}

PyMethodDef export_methods[] = {{"export", export_view, METH_VARARGS, NULL}, {0}};
