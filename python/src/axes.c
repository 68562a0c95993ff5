// The `axis` argument, and the layout of a result.
#include "binding.h"

static bool add_axis(PyObject *item, int32_t rank, wf_axes *axes) {
  if (PyBool_Check(item) || !PyIndex_Check(item)) {
    PyErr_Format(PyExc_TypeError, "axis must be None, an integer or a tuple of them, not %R", item);
    return false;
  }
  Py_ssize_t axis = PyNumber_AsSsize_t(item, NULL);
  if (axis == -1 && PyErr_Occurred()) return false;
  if (axis < -rank || axis >= rank) {
    PyErr_Format(axis_error, "axis %S is out of range for an array of rank %d", item, rank);
    return false;
  }
  wf_axes bit = WF_AXIS(axis < 0 ? axis + rank : axis);
  if (*axes & bit) {
    PyErr_Format(axis_error, "axis %S is named twice", item);
    return false;
  }
  *axes |= bit;
  return true;
}

bool read_axes(PyObject *axis, int32_t rank, wf_axes *axes) {
  *axes = 0;
  if (axis == Py_None) {
    *axes = rank < WF_MAX_RANK ? WF_AXIS(rank) - 1 : WF_ALL_AXES;
    return true;
  }
  if (!PyTuple_Check(axis) && !PyList_Check(axis)) return add_axis(axis, rank, axes);
  PyObject *items = PySequence_Tuple(axis);
  bool ok = items;
  for (Py_ssize_t i = 0; ok && i < PyTuple_Size(items); i++)
    ok = add_axis(PyTuple_GetItem(items, i), rank, axes);
  Py_XDECREF(items);
  return ok;
}

// Sorts axes from the widest step to the narrowest, and tells whether any moved. An axis with no
// step says nothing about the order, and stays where it is.
static bool sort_by_step(const uint64_t *steps, int32_t rank, int32_t *order) {
  bool moved = false;
  for (int32_t i = 0; i < rank; i++) {
    int32_t at = i;
    for (int32_t j = i - 1; steps[i] && j >= 0; j--) {
      if (!steps[order[j]]) continue;
      if (steps[order[j]] >= steps[i]) break;
      order[at] = order[j];
      at = j;
      moved = true;
    }
    order[at] = i;
  }
  return moved;
}

bool lay_out(const view *input, wf_axes axes, bool keepdims, const int64_t *whole,
             bool omit_c_order, PyObject **shape, PyObject **strides) {
  int64_t lengths[WF_MAX_RANK], dense[WF_MAX_RANK];
  uint64_t steps[WF_MAX_RANK];
  int32_t rank = 0, order[WF_MAX_RANK];
  bool empty = false;
  for (int32_t i = 0; i < input->tensor.rank; i++) {
    bool reduced = axes >> i & 1;
    if (reduced && !whole && !keepdims) continue;
    lengths[rank] = whole ? whole[i] : reduced ? 1 : input->shape[i];
    uint64_t stride = (uint64_t)input->strides[i];
    steps[rank] = lengths[rank] <= 1 ? 0 : input->strides[i] < 0 ? -stride : stride;
    empty |= lengths[rank++] == 0;
  }
  if (!(*shape = integers_tuple(rank ? lengths : NULL, rank))) return false;
  bool is_c_order = !sort_by_step(steps, rank, order);
  if (omit_c_order && (is_c_order || empty)) {
    *strides = Py_NewRef(Py_None);
    return true;
  }
  uint64_t volume = 1; // may wrap, for a shape that will be refused
  for (int32_t i = rank - 1; i >= 0; i--) {
    dense[order[i]] = (int64_t)volume;
    volume *= lengths[order[i]] ? (uint64_t)lengths[order[i]] : 1;
  }
  if (!(*strides = integers_tuple(rank ? dense : NULL, rank))) Py_CLEAR(*shape);
  return *strides;
}

PyObject *result_dtypes(const wf_result_info *info) {
  int64_t codes[WF_MAX_FOLD_OUTPUTS] = {0};
  for (int32_t i = 0; i < info->output_count; i++) codes[i] = info->output_dtypes[i];
  return integers_tuple(codes, info->output_count);
}

static PyObject *reduced_axes(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *axis;
  int rank;
  wf_axes axes;
  if (!PyArg_ParseTuple(args, "Oi", &axis, &rank)) return NULL;
  if (rank > WF_MAX_RANK)
    return PyErr_Format(PyExc_ValueError, "the rank is %d; at most %d is accepted", rank,
                        WF_MAX_RANK);
  if (!read_axes(axis, rank, &axes)) return NULL;
  int64_t list[WF_MAX_RANK];
  int32_t count = 0;
  for (int i = 0; i < rank; i++)
    if (axes >> i & 1) list[count++] = i;
  return integers_tuple(list, count);
}

PyMethodDef axes_methods[] = {{"reduced_axes", reduced_axes, METH_VARARGS, NULL}, {0}};
