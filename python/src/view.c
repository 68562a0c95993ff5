// Reads arrays in place: through the buffer protocol, DLPack, or the package's View tuple.
#include "binding.h"

dl_dtype dl_dtype_of(wf_dtype dtype) {
  const wf_dtype_info *info = &dtype_table[dtype];
  return (dl_dtype){(uint8_t)info->dlpack_code, (uint8_t)(8 * info->bytes), 1};
}

bool rank_fits(Py_ssize_t rank) {
  if (rank >= 0 && rank <= WF_MAX_RANK) return true;
  PyErr_Format(PyExc_ValueError, "the rank is %zd; at most %d is accepted", rank, WF_MAX_RANK);
  return false;
}

bool read_integers(PyObject *tuple, int64_t values[WF_MAX_RANK], int32_t *count) {
  Py_ssize_t size = PyTuple_Size(tuple);
  if (size < 0 || !rank_fits(size)) return false;
  for (Py_ssize_t i = 0; i < size; i++) {
    values[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
    if (values[i] == -1 && PyErr_Occurred()) return false;
  }
  *count = (int32_t)size;
  return true;
}

PyObject *integers_tuple(const int64_t *values, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t i = 0; tuple && i < count; i++) {
    PyObject *value = PyLong_FromLongLong(values[i]);
    if (!value || PyTuple_SetItem(tuple, i, value)) Py_CLEAR(tuple);
  }
  return tuple;
}

static void point_at(view *out, void *data, uint64_t byte_offset, wf_dtype dtype, int32_t rank) {
  out->tensor = (wf_tensor){data, byte_offset, dtype, rank, out->shape, out->strides};
}

bool read_view(PyObject *tuple, view *out) {
  PyObject *address, *code, *shape, *strides, *device, *owner;
  unsigned long long byte_offset;
  wf_dtype dtype;
  int32_t rank, stride_count;
  if (!PyArg_ParseTuple(tuple, "OKOOOOO", &address, &byte_offset, &code, &shape, &strides, &device,
                        &owner) ||
      !read_dtype(code, &dtype) || !read_integers(shape, out->shape, &rank) ||
      !read_integers(strides, out->strides, &stride_count))
    return false;
  if (stride_count != rank) {
    PyErr_SetString(PyExc_ValueError, "the shape and the strides differ in length");
    return false;
  }
  point_at(out, PyLong_AsVoidPtr(address), byte_offset, dtype, rank);
  return !PyErr_Occurred();
}

// Turns the view's strides from bytes into elements. Raises BufferError if that cannot be done.
static bool count_in_elements(view *out) {
  const wf_dtype_info *type = &dtype_table[out->tensor.dtype];
  const int64_t size = type->bytes, scalar = type->kind == WF_KIND_COMPLEX ? size / 2 : size;
  bool aligned = ((uintptr_t)out->tensor.data & (uintptr_t)(scalar - 1)) == 0, empty = false;
  for (int32_t i = 0; i < out->tensor.rank; i++) {
    aligned &= out->shape[i] == 1 || out->strides[i] % size == 0;
    empty |= out->shape[i] == 0;
    out->strides[i] /= size;
  }
  if (!aligned && !empty)
    PyErr_SetString(PyExc_BufferError, "the array is not aligned to its elements");
  return aligned || empty;
}

bool read_buffer(PyObject *array, wf_dtype dtype, bool writable, view *out) {
  // Asking for no format lets NumPy lend types that have none, such as bfloat16. The caller's
  // reference to the array keeps the memory alive after the buffer is released.
  Py_buffer buffer;
  if (PyObject_GetBuffer(array, &buffer, writable ? PyBUF_STRIDED : PyBUF_STRIDED_RO)) return false;
  const bool fits =
      dtype && dtype_table[dtype].bytes == buffer.itemsize && buffer.ndim <= WF_MAX_RANK;
  for (int i = 0; fits && i < buffer.ndim; i++) {
    out->shape[i] = buffer.shape[i];
    out->strides[i] = buffer.strides[i];
  }
  point_at(out, buffer.buf, 0, dtype, buffer.ndim);
  out->place = (dl_device){DL_CPU, 0};
  PyBuffer_Release(&buffer);
  if (!fits) PyErr_SetString(PyExc_BufferError, "the array has other elements, or too many axes");
  return fits && count_in_elements(out);
}

bool read_description(PyObject *fields, PyObject *dtypes, view *out) {
  PyObject *address, *type, *shape, *strides;
  wf_dtype dtype;
  int32_t rank, stride_count;
  if (!PyArg_ParseTuple(fields, "OOOO(ii)", &address, &type, &shape, &strides, &out->place.type,
                        &out->place.id))
    return false;
  PyObject *code = PyDict_GetItemWithError(dtypes, type);
  if (!code || !read_dtype(code, &dtype) || !read_integers(shape, out->shape, &rank) ||
      !read_integers(strides, out->strides, &stride_count))
    return false;
  point_at(out, PyLong_AsVoidPtr(address), 0, dtype, rank);
  return stride_count == rank && !PyErr_Occurred() && count_in_elements(out);
}

static bool read_dl_dtype(dl_dtype from, wf_dtype *dtype) {
  for (int code = 1; from.lanes == 1 && code < dtype_end; code++) {
    *dtype = (wf_dtype)code;
    dl_dtype own = dl_dtype_of(*dtype);
    if (own.code == from.code && own.bits == from.bits) return true;
  }
  PyErr_Format(PyExc_TypeError, "unsupported element type (DLPack code %d, %d bits, %d lanes)",
               from.code, from.bits, from.lanes);
  return false;
}

static bool read_dl_device(dl_device from, dl_device *place) {
  if (from.type == DL_CPU || from.type == DL_CUDA_HOST) {
    *place = (dl_device){DL_CPU, 0};
  } else if (from.type == DL_CUDA || from.type == DL_CUDA_MANAGED) {
    *place = (dl_device){DL_CUDA, from.id};
  } else {
    PyErr_Format(PyExc_TypeError,
                 "the array is on DLPack device type %d; only the CPU and CUDA are read in place",
                 from.type);
    return false;
  }
  return true;
}

bool read_dl_tensor(const dl_tensor *from, view *out) {
  wf_dtype dtype;
  if (!rank_fits(from->rank) || !read_dl_dtype(from->dtype, &dtype) ||
      !read_dl_device(from->device, &out->place))
    return false;
  uint64_t dense = 1;
  for (int32_t i = from->rank - 1; i >= 0; i--) {
    out->shape[i] = from->shape[i];
    out->strides[i] = from->strides ? from->strides[i] : (int64_t)dense;
    dense *= (uint64_t)from->shape[i];
  }
  point_at(out, from->data, from->byte_offset, dtype, from->rank);
  return true;
}

static PyObject *view_fields(const view *from, PyObject *owner) {
  const wf_tensor *tensor = &from->tensor;
  return Py_BuildValue(
      "NKiNNNO", PyLong_FromVoidPtr(tensor->data), (unsigned long long)tensor->byte_offset,
      (int)tensor->dtype, integers_tuple(from->shape, tensor->rank),
      integers_tuple(from->strides, tensor->rank), name_of_place(from->place), owner);
}

static PyObject *view_buffer(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  view array;
  wf_dtype dtype;
  if (!has_arguments(count, 2) || !read_dtype(args[1], &dtype) ||
      !read_buffer(args[0], dtype, false, &array))
    return NULL;
  return view_fields(&array, args[0]);
}

// The capsule is borrowed and not consumed, so its producer frees the tensor when the View goes.
static PyObject *view_capsule(PyObject *Py_UNUSED(module), PyObject *capsule) {
  const dl_tensor *tensor;
  if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
    const dl_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->major != DL_MAJOR_VERSION)
      return PyErr_Format(PyExc_TypeError, "the array speaks DLPack %u; version 1 is accepted",
                          managed->major);
    tensor = &managed->tensor;
  } else if (PyCapsule_IsValid(capsule, "dltensor")) {
    tensor = &((const dl_managed *)PyCapsule_GetPointer(capsule, "dltensor"))->tensor;
  } else {
    return PyErr_Format(PyExc_TypeError, "__dlpack__ gave %R, not an unused capsule", capsule);
  }
  view array;
  return read_dl_tensor(tensor, &array) ? view_fields(&array, capsule) : NULL;
}

PyMethodDef view_methods[] = {
    FAST_METHOD("view_buffer", view_buffer), {"view_capsule", view_capsule, METH_O, NULL}, {0}};
