// Turns a dict of options into a wf_options. The caller keeps the dict alive during the call.
#include "binding.h"

static void *field_of(const options *given, int option) {
  return (char *)&given->values + option_table[option].offset;
}

static bool read_view_option(const void *Py_UNUSED(context), PyObject *object, view *out) {
  return read_view(object, out);
}
const reader view_reader = {read_view_option, NULL};

bool read_payload(PyObject *fields, wf_state *state) {
  view given;
  if (!read_view(fields, &given)) return false;
  const wf_tensor *t = &given.tensor;
  bool dense = true;
  uint64_t bytes = 1;
  for (int i = t->rank - 1; i >= 0; i--) {
    dense &= !t->strides || t->shape[i] == 1 || (uint64_t)t->strides[i] == bytes;
    bytes *= (uint64_t)t->shape[i];
  }
  state->payload = t->data;
  state->payload_offset = t->byte_offset;
  state->payload_bytes = bytes;
  if (t->dtype == WF_U8 && (dense || bytes == 0)) return true;
  PyErr_SetString(PyExc_ValueError, "a state's payload must be an array of uint8 in C order");
  return false;
}

bool read_state(PyObject *pair, wf_state *state) {
  char *header;
  Py_ssize_t size;
  PyObject *bytes, *fields;
  if (!PyArg_ParseTuple(pair, "SO", &bytes, &fields) ||
      PyBytes_AsStringAndSize(bytes, &header, &size) || !read_payload(fields, state))
    return false;
  if (size != WF_STATE_HEADER_BYTES) {
    PyErr_Format(PyExc_ValueError, "a state's header has %d bytes, not %zd", WF_STATE_HEADER_BYTES,
                 size);
    return false;
  }
  memcpy(state->header, header, WF_STATE_HEADER_BYTES);
  return true;
}

static bool refuse(PyObject *kind, const char *name, const char *wanted, PyObject *value) {
  PyErr_Format(kind, "%s must be %s, not %R", name, wanted, value);
  return false;
}

static bool read_flag(PyObject *value, bool *flag) {
  int truth = PyObject_IsTrue(value);
  *flag = truth > 0;
  return truth >= 0;
}

static bool read_real(const char *name, PyObject *value, double *real) {
  if (!PyFloat_Check(value) && !PyLong_Check(value))
    return refuse(PyExc_TypeError, name, "a real number", value);
  *real = PyFloat_AsDouble(value);
  if (*real != -1 || !PyErr_Occurred()) return true;
  PyErr_Clear();
  return refuse(PyExc_ValueError, name, "within the range of a float", value);
}

// To the library a zero means the default. Where that is not 0, a zero must not get through.
static bool check_nonzero(const double *real, const wf_options *among, PyObject *value) {
  if (*real != 0) return true;
  if (real == &among->scale) return refuse(PyExc_ValueError, "scale", "positive", value);
  return real != &among->ord || refuse(PyExc_ValueError, "ord", "1, 2 or inf", value);
}

static bool read_scalar(const char *name, PyObject *value, wf_scalar *scalar) {
  if (PyComplex_Check(value)) {
    *scalar = (wf_scalar){
        WF_C128, .as.c128 = {PyComplex_RealAsDouble(value), PyComplex_ImagAsDouble(value)}};
    return true;
  }
  if (PyLong_Check(value)) {
    int overflow;
    *scalar = (wf_scalar){WF_I64, .as.i64 = PyLong_AsLongLongAndOverflow(value, &overflow)};
    if (!overflow) return true;
    *scalar = (wf_scalar){WF_U64, .as.u64 = PyLong_AsUnsignedLongLong(value)};
    if (!PyErr_Occurred()) return true;
    PyErr_Clear();
  }
  scalar->dtype = WF_F64;
  return read_real(name, value, &scalar->as.f64);
}

static bool read_choice(const wf_option_info *info, PyObject *value, int32_t *choice) {
  char accepted[200] = "one of";
  for (*choice = 0; info->choices[*choice]; ++*choice) {
    if (PyUnicode_Check(value) &&
        PyUnicode_CompareWithASCIIString(value, info->choices[*choice]) == 0)
      return true;
    size_t length = strlen(accepted);
    PyOS_snprintf(accepted + length, sizeof accepted - length, "%s '%s'", *choice ? "," : "",
                  info->choices[*choice]);
  }
  return refuse(PyExc_ValueError, info->name, accepted, value);
}

// The Fold keeps its handle alive.
static bool read_fold(PyObject *value, const wf_fold **fold) {
  PyObject *handle = PyObject_GetAttrString(value, "_handle");
  *fold = handle ? PyCapsule_GetPointer(handle, "warpfold.fold") : NULL;
  Py_XDECREF(handle);
  return *fold;
}

// From (start, whole), each with an entry for every axis. The package makes these itself.
static bool read_shard(PyObject *pair, options *out) {
  PyObject *start, *whole;
  int32_t count;
  out->shard = (wf_shard){out->start, out->whole};
  out->values.shard = &out->shard;
  return PyArg_ParseTuple(pair, "OO", &start, &whole) && read_integers(start, out->start, &count) &&
         read_integers(whole, out->whole, &count);
}

static bool read_pointer(void *field, PyObject *value, options *out) {
  wf_options *to = &out->values;
  if (field == &to->fold) return read_fold(value, &to->fold);
  if (field == &to->params) return (to->params = PyBytes_AsString(value));
  if (field == &to->shard) return read_shard(value, out);
  to->state = &out->state;
  return PyTuple_Check(value) ? read_state(value, &out->state)
                              : refuse(PyExc_TypeError, "state", "a State", value);
}

static bool read_tensor(int option, PyObject *value, const reader *tensors, options *out) {
  if (out->tensor_count == MAX_OPTION_TENSORS) {
    PyErr_Format(PyExc_ValueError, "a result takes at most %d arrays", MAX_OPTION_TENSORS);
    return false;
  }
  view *tensor = &out->tensors[out->tensor_count];
  out->tensor_options[out->tensor_count++] = option;
  *(const wf_tensor **)field_of(out, option) = &tensor->tensor;
  return tensors->read(tensors->context, value, tensor);
}

static bool read_option(int option, PyObject *value, const reader *tensors, options *out) {
  const wf_option_info *info = &option_table[option];
  void *field = field_of(out, option);
  if (array_form[option] >= 0 && tensors != &view_reader && !PyFloat_Check(value) &&
      !PyLong_Check(value))
    return read_tensor(array_form[option], value, tensors, out);
  switch (info->kind) {
  case WF_OPTION_FLAG: return read_flag(value, field);
  case WF_OPTION_REAL:
    return read_real(info->name, value, field) && check_nonzero(field, &out->values, value);
  case WF_OPTION_SCALAR: return read_scalar(info->name, value, field);
  case WF_OPTION_CHOICE: return read_choice(info, value, field);
  case WF_OPTION_POINTER: return read_pointer(field, value, out);
  default: return read_tensor(option, value, tensors, out);
  }
}

bool read_options(PyObject *dict, const reader *tensors, options *out) {
  out->values = (wf_options){.size = sizeof(wf_options)};
  out->tensor_count = 0;
  if (!PyDict_Check(dict)) return refuse(PyExc_TypeError, "options", "a dict", dict);
  PyObject *key, *value;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
    if (value == Py_None) continue;
    int option = find_option(key);
    if (option < 0 || !read_option(option, value, tensors, out)) return false;
  }
  return true;
}

static bool same_tensor(const wf_tensor *a, const wf_tensor *b) {
  size_t bytes = (size_t)a->rank * sizeof(int64_t);
  return a->data == b->data && a->byte_offset == b->byte_offset && a->dtype == b->dtype &&
         a->rank == b->rank && !memcmp(a->shape, b->shape, bytes) &&
         !memcmp(a->strides, b->strides, bytes);
}

void share_tensors(const options *earlier, options *later) {
  for (int i = 0; i < later->tensor_count; i++) {
    const wf_tensor *first = *(const wf_tensor **)field_of(earlier, later->tensor_options[i]);
    const wf_tensor **second = field_of(later, later->tensor_options[i]);
    if (first && same_tensor(first, *second)) *second = first;
  }
}
