// The shape, strides and default type of a result: the package's only copy of these rules.
#include "binding.h"

static int last_of(wf_axes axes) { return axes ? 63 - __builtin_clzll(axes) : -1; }

static result_form plain_form(wf_op op, wf_axes axes, bool keepdims, bool has_last) {
  bool maps = op_table[op].job == WF_MAPS;
  wf_axes dropped = keepdims || maps ? 0 : axes;
  if (has_last && dropped) dropped ^= WF_AXIS(last_of(axes));
  return (result_form){dropped, maps, -1, -1, false};
}

bool form_of(wf_op op, const wf_tensor *input, wf_axes axes, const wf_options *given, bool keepdims,
             result_form *form) {
  const wf_tensor *offsets = given->offsets, *qs = given->qs;
  *form = plain_form(op, axes, keepdims, offsets || given->k.dtype || given->groups.dtype);
  if (given->scan) *form = plain_form(WF_SOFTMAX, axes, keepdims, false);
  if (given->groups.dtype) {
    bool sorts = op_table[op].job == WF_SORTS;
    form->last = given->groups.as.i64;
    if (given->groups.dtype != WF_I64 || (uint64_t)form->last > WF_MAX_ELEMENTS ||
        (sorts && input->rank != 1))
      return false;
    if (sorts) form->last += 2 * input->shape[0] + 1;
  }
  if ((offsets && (offsets->rank != 1 || offsets->shape[0] == 0)) || (qs && qs->rank != 1))
    return false;
  if (offsets) form->last = offsets->shape[0] - 1;
  if (qs) form->leading = qs->shape[0];
  if (given->k.dtype) form->last = given->k.as.i64;
  return !given->k.dtype || (given->k.dtype == WF_I64 && form->last >= 0);
}

int32_t rank_of_form(const result_form *form, int32_t input_rank) {
  return input_rank - __builtin_popcountll(form->dropped) + (form->leading >= 0);
}

wf_dtype default_dtype(wf_op op, wf_dtype input, bool signed_totals) {
  wf_dtype dtype = wf_op_result_dtype(op, input);
  return signed_totals && dtype == WF_U64 && op_table[op].result == WF_RESULT_TOTAL ? WF_I64
                                                                                    : dtype;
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

bool lay_out(const view *input, wf_axes axes, const result_form *form, bool omit_c_order,
             PyObject **shape, PyObject **strides) {
  int64_t lengths[WF_MAX_RANK], dense[WF_MAX_RANK];
  uint64_t steps[WF_MAX_RANK];
  int32_t rank = 0, order[WF_MAX_RANK];
  bool empty = form->leading == 0;
  if (!rank_fits(rank_of_form(form, input->tensor.rank))) return false;
  if (form->leading >= 0) {
    lengths[0] = form->leading;
    steps[rank++] = 0;
  }
  for (int32_t i = 0; i < input->tensor.rank; i++) {
    if (form->dropped >> i & 1) continue;
    lengths[rank] = !(axes >> i & 1) || form->as_in_input   ? input->shape[i]
                    : form->last >= 0 && i == last_of(axes) ? form->last
                                                            : 1;
    uint64_t stride = (uint64_t)input->strides[i];
    steps[rank] = lengths[rank] <= 1 || form->in_c_order ? 0
                  : input->strides[i] < 0                ? -stride
                                                         : stride;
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

PyObject *output_dtypes(const wf_result_info *info) {
  int64_t codes[WF_MAX_FOLD_OUTPUTS] = {0};
  for (int32_t i = 0; i < info->output_count; i++) codes[i] = info->output_dtypes[i];
  return integers_tuple(codes, info->output_count);
}

// The same for lengths of any kind, such as symbols. `last` is None, or the segments or k.
static PyObject *result_shape(PyObject *Py_UNUSED(module), PyObject *args) {
  PyObject *name, *lengths, *axis, *last;
  int keepdims;
  wf_op op;
  wf_axes axes;
  if (!PyArg_ParseTuple(args, "OO!OpO", &name, &PyTuple_Type, &lengths, &axis, &keepdims, &last) ||
      !read_op(name, &op) || !rank_fits(PyTuple_Size(lengths)) ||
      !read_axes(axis, (int32_t)PyTuple_Size(lengths), &axes))
    return NULL;
  result_form form = plain_form(op, axes, keepdims, last != Py_None);
  if (form.as_in_input) return Py_NewRef(lengths);
  Py_ssize_t rank = PyTuple_Size(lengths), at = 0;
  PyObject *one = PyLong_FromLong(1);
  PyObject *shape = one ? PyTuple_New(rank_of_form(&form, (int32_t)rank)) : NULL;
  for (Py_ssize_t i = 0; shape && i < rank; i++) {
    if (form.dropped >> i & 1) continue;
    PyObject *reduced = last != Py_None && i == last_of(axes) ? last : one;
    PyTuple_SetItem(shape, at++, Py_NewRef(axes >> i & 1 ? reduced : PyTuple_GetItem(lengths, i)));
  }
  Py_XDECREF(one);
  return shape;
}

static PyObject *memory_order(PyObject *Py_UNUSED(module), PyObject *tuple) {
  int64_t values[WF_MAX_RANK];
  int32_t rank, order[WF_MAX_RANK];
  if (!read_integers(tuple, values, &rank)) return NULL;
  sort_by_step((const uint64_t *)values, rank, order);
  for (int32_t i = 0; i < rank; i++) values[i] = order[i];
  return integers_tuple(values, rank);
}

static PyObject *result_dtype(PyObject *Py_UNUSED(module), PyObject *const *args,
                              Py_ssize_t count) {
  wf_op op;
  wf_dtype input;
  if (!has_arguments(count, 3) || !read_op(args[0], &op) || !read_dtype(args[1], &input))
    return NULL;
  wf_dtype dtype = default_dtype(op, input, args[2] == Py_True);
  if (dtype) return PyLong_FromLong(dtype);
  // A query words the refusal.
  wf_device *host = device_at((dl_device){DL_CPU, 0});
  wf_result_info info = {.size = sizeof info};
  return host && status_is_ok(
                     wf_query(host, op, &(wf_tensor){.dtype = input}, 0, WF_NO_DTYPE, NULL, &info))
             ? PyLong_FromLong(info.dtype)
             : NULL;
}

PyMethodDef result_methods[] = {{"result_shape", result_shape, METH_VARARGS, NULL},
                                {"memory_order", memory_order, METH_O, NULL},
                                FAST_METHOD("result_dtype", result_dtype),
                                {0}};
