// Partial states. Python holds one as (header bytes, View of the payload).
#include "binding.h"

static PyObject *header_of(const wf_state *state) {
  return PyBytes_FromStringAndSize((const char *)state->header, WF_STATE_HEADER_BYTES);
}

static PyObject *close_with_header(launch *where, wf_status status, const wf_state *state) {
  PyObject *none = close_launch(where, status);
  if (!none) return NULL;
  Py_DECREF(none);
  return header_of(state);
}

// Leaves `*field` NULL for None.
static bool read_extents(PyObject *tuple, int32_t rank, int64_t *values, const int64_t **field) {
  int32_t count;
  if (tuple == Py_None) return true;
  if (!read_integers(tuple, values, &count)) return false;
  if (count != rank) PyErr_SetString(PyExc_ValueError, "a shard needs an entry for each axis");
  *field = values;
  return count == rank;
}

static PyObject *partial(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  wf_device *device = has_arguments(count, 10) ? device_named(args[0]) : NULL;
  view input;
  wf_state state;
  wf_axes axes;
  wf_op op;
  options given;
  wf_dtype dtype;
  int64_t start[WF_MAX_RANK], whole[WF_MAX_RANK];
  wf_shard shard = {0};
  launch where;
  if (!device || !read_view(args[1], &input) || !read_axes(args[2], input.tensor.rank, &axes) ||
      !read_op(args[3], &op) || !read_options(args[4], &view_reader, &given) ||
      !read_dtype(args[5], &dtype) ||
      !read_extents(args[6], input.tensor.rank, start, &shard.start) ||
      !read_extents(args[7], input.tensor.rank, whole, &shard.whole) ||
      !read_payload(args[8], &state) || !open_launch(args[9], &where))
    return NULL;
  PyThreadState *thread = PyEval_SaveThread();
  wf_status status = wf_partial(device, op, &input.tensor, axes, dtype, &given.values,
                                shard.start ? &shard : NULL, &state, &where.values);
  PyEval_RestoreThread(thread);
  return close_with_header(&where, status, &state);
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  wf_device *device = has_arguments(count, 5) ? device_named(args[0]) : NULL;
  Py_ssize_t parts = device ? PyTuple_Size(args[1]) : -1;
  if (parts < 0) return NULL;
  wf_state *states = PyMem_New(wf_state, parts), merged;
  options given;
  launch where;
  PyObject *header = NULL;
  bool ok = states || PyErr_NoMemory();
  for (Py_ssize_t i = 0; ok && i < parts; i++)
    ok = read_state(PyTuple_GetItem(args[1], i), &states[i]);
  if (ok && read_options(args[2], &view_reader, &given) && read_payload(args[3], &merged) &&
      open_launch(args[4], &where)) {
    PyThreadState *thread = PyEval_SaveThread();
    wf_status status = wf_merge(device, states, (int)parts, &given.values, &merged, &where.values);
    PyEval_RestoreThread(thread);
    header = close_with_header(&where, status, &merged);
  }
  PyMem_Free(states);
  return header;
}

static PyObject *finish(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  wf_device *device = has_arguments(count, 5) ? device_named(args[0]) : NULL;
  Py_ssize_t output_count = device ? PyTuple_Size(args[3]) : -1;
  if (output_count < 0) return NULL;
  view *views = PyMem_New(view, output_count);
  wf_tensor *outputs = PyMem_New(wf_tensor, output_count);
  wf_state state;
  options given;
  launch where;
  PyObject *none = NULL;
  bool ok = (views && outputs) || PyErr_NoMemory();
  for (Py_ssize_t i = 0; ok && i < output_count; i++)
    if ((ok = read_view(PyTuple_GetItem(args[3], i), &views[i]))) outputs[i] = views[i].tensor;
  if (ok && read_state(args[1], &state) && read_options(args[2], &view_reader, &given) &&
      open_launch(args[4], &where)) {
    PyThreadState *thread = PyEval_SaveThread();
    wf_status status = wf_finish(device, &state, &given.values, outputs, &where.values);
    PyEval_RestoreThread(thread);
    none = close_launch(&where, status);
  }
  PyMem_Free(views);
  PyMem_Free(outputs);
  return none;
}

static PyObject *query_state(PyObject *Py_UNUSED(module), PyObject *pair) {
  wf_state state;
  wf_op op;
  wf_result_info info = {.size = sizeof info};
  if (!read_state(pair, &state) || !status_is_ok(wf_state_query(&state, &op, &info))) return NULL;
  return Py_BuildValue("sNN", wf_op_name(op), result_dtypes(&info),
                       integers_tuple(info.shape, info.rank));
}

static PyObject *save_state(PyObject *Py_UNUSED(module), PyObject *pair) {
  wf_state state;
  if (!read_state(pair, &state)) return NULL;
  size_t size = wf_state_saved_size(&state);
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (bytes && !status_is_ok(wf_state_save(&state, PyBytes_AsString(bytes), size))) Py_CLEAR(bytes);
  return bytes;
}

static PyObject *load_state(PyObject *Py_UNUSED(module), PyObject *bytes) {
  char *data;
  Py_ssize_t size;
  wf_state state;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) ||
      !status_is_ok(wf_state_load(data, (size_t)size, &state)))
    return NULL;
  wf_result_info info = {.size = sizeof info};
  if (!status_is_ok(wf_state_query(&state, NULL, &info))) return NULL;
  info.shape[info.rank] = (int64_t)info.state_bytes;
  return Py_BuildValue("NnN", header_of(&state), (Py_ssize_t)((char *)state.payload - data),
                       integers_tuple(info.shape, info.rank + 1));
}

PyMethodDef state_methods[] = {FAST_METHOD("partial", partial),
                               FAST_METHOD("merge", merge),
                               FAST_METHOD("finish", finish),
                               {"query_state", query_state, METH_O, NULL},
                               {"save_state", save_state, METH_O, NULL},
                               {"load_state", load_state, METH_O, NULL},
                               {0}};
