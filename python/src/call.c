// Calls on View tuples: ask what one gives, run it, or describe its plan.
#include "binding.h"

typedef struct call {
  wf_device *device;
  view input;
  wf_axes axes;
  int count;
  wf_result *results;
  options *options;
  view *views; // of all results' outputs, in order
  wf_tensor *outputs;
} call;

static bool read_input(PyObject *device, PyObject *input, PyObject *axis, call *out) {
  return (out->device = device_named(device)) && read_view(input, &out->input) &&
         read_axes(axis, out->input.tensor.rank, &out->axes);
}

static void free_call(call *self) {
  PyMem_Free(self->results);
  PyMem_Free(self->options);
  PyMem_Free(self->views);
  PyMem_Free(self->outputs);
}

// `results` is a tuple of (op, options, index of its first output), `outputs` a tuple of Views.
static bool read_results(PyObject *results, PyObject *outputs, call *out) {
  Py_ssize_t count = PyTuple_Size(results), output_count = PyTuple_Size(outputs);
  if (count < 0 || output_count < 0) return false;
  out->count = (int)count;
  out->results = PyMem_New(wf_result, count);
  out->options = PyMem_New(options, count);
  out->views = PyMem_New(view, output_count);
  out->outputs = PyMem_New(wf_tensor, output_count);
  if (!out->results || !out->options || !out->views || !out->outputs) return PyErr_NoMemory();
  for (Py_ssize_t i = 0; i < output_count; i++) {
    if (!read_view(PyTuple_GetItem(outputs, i), &out->views[i])) return false;
    out->outputs[i] = out->views[i].tensor;
  }
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *op, *dict;
    Py_ssize_t first;
    if (!PyArg_ParseTuple(PyTuple_GetItem(results, i), "OOn", &op, &dict, &first) ||
        !read_op(op, &out->results[i].op) || !read_options(dict, &view_reader, &out->options[i]))
      return false;
    for (Py_ssize_t j = 0; j < i; j++) share_tensors(&out->options[j], &out->options[i]);
    out->results[i].output = first >= 0 && first < output_count ? &out->outputs[first] : NULL;
    out->results[i].options = &out->options[i].values;
  }
  return true;
}

static bool read_call(PyObject *const *args, call *out) {
  return read_input(args[0], args[1], args[2], out) && read_results(args[3], args[4], out);
}

static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  call job = {0};
  launch where;
  PyObject *none = NULL;
  if (has_arguments(count, 6) && read_call(args, &job) && open_launch(args[5], &where)) {
    wf_status status = wf_reduce_many(job.device, &job.input.tensor, job.axes, job.results,
                                      job.count, &where.values);
    none = close_launch(&where, status);
  }
  free_call(&job);
  return none;
}

static PyObject *plan(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  call job = {0};
  PyObject *described = NULL;
  if (has_arguments(count, 5) && read_call(args, &job)) {
    wf_plan *made;
    PyThreadState *thread = PyEval_SaveThread();
    wf_status status =
        wf_plan_create(job.device, &job.input.tensor, job.axes, job.results, job.count, &made);
    PyEval_RestoreThread(thread);
    if (status_is_ok(status)) {
      described =
          Py_BuildValue("sn", wf_plan_describe(made), (Py_ssize_t)wf_plan_workspace_size(made));
      wf_plan_destroy(made);
    }
  }
  free_call(&job);
  return described;
}

static PyObject *answer_query(call *job, PyObject *const *args) {
  const wf_options *given = &job->options->values;
  wf_op op;
  wf_dtype dtype;
  wf_result_info info = {.size = sizeof info};
  PyObject *shape, *strides;
  if (!read_input(args[0], args[1], args[2], job) || !read_op(args[3], &op) ||
      !read_options(args[4], &view_reader, job->options) || !read_dtype(args[5], &dtype) ||
      !status_is_ok(wf_query(job->device, op, &job->input.tensor, job->axes, dtype, given, &info)))
    return NULL;
  result_form form;
  if (!form_of(op, &job->input.tensor, job->axes, given, args[6] == Py_True, &form))
    return PyErr_Format(PyExc_TypeError, "k must be an integer");
  if (!lay_out(&job->input, job->axes, &form, true, &shape, &strides)) return NULL;
  return Py_BuildValue("NNNn", output_dtypes(&info), shape, strides, (Py_ssize_t)info.state_bytes);
}

static PyObject *query(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  if (!has_arguments(count, 7)) return NULL;
  call job = {.options = PyMem_New(options, 1)};
  PyObject *answer = job.options ? answer_query(&job, args) : PyErr_NoMemory();
  free_call(&job);
  return answer;
}

PyMethodDef call_methods[] = {
    FAST_METHOD("run", run), FAST_METHOD("plan", plan), FAST_METHOD("query", query), {0}};
