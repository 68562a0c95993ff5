// The library's tables of element types, operations and options, read once and given to Python.
#include "binding.h"

wf_dtype_info dtype_table[TABLE_ROWS];
wf_op_info op_table[TABLE_ROWS];
wf_option_info option_table[TABLE_ROWS];
int array_form[TABLE_ROWS];
int dtype_end, option_end;

// Dicts from a name to its row.
static PyObject *dtype_rows, *op_rows, *option_rows;

bool read_dtype(PyObject *code, wf_dtype *dtype) {
  long value = PyLong_AsLong(code);
  *dtype = (wf_dtype)value;
  if (value >= WF_NO_DTYPE && value < dtype_end) return true;
  if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "%ld is not the code of a dtype", value);
  return false;
}

static int find_row(PyObject *rows, PyObject *name, PyObject *error, const char *what) {
  PyObject *row = PyDict_GetItemWithError(rows, name);
  if (!row && !PyErr_Occurred()) PyErr_Format(error, "%R is not an %s", name, what);
  return row ? (int)PyLong_AsLong(row) : -1;
}

bool read_op(PyObject *name, wf_op *op) {
  int row = find_row(op_rows, name, PyExc_ValueError, "operation");
  if (row >= 0) *op = (wf_op)row;
  return row >= 0;
}

int find_option(PyObject *name) { return find_row(option_rows, name, PyExc_TypeError, "option"); }

static PyObject *dtypes_tuple(wf_dtypes dtypes) {
  int64_t codes[TABLE_ROWS];
  int32_t count = 0;
  for (int code = 1; code < dtype_end; code++)
    if (dtypes >> code & 1) codes[count++] = code;
  return integers_tuple(count ? codes : NULL, count);
}

static PyObject *option_names(uint64_t set) {
  PyObject *names = PyTuple_New(__builtin_popcountll(set));
  for (int row = 0, at = 0; names && row < option_end; row++) {
    if (!(set >> row & 1)) continue;
    PyObject *name = PyUnicode_InternFromString(option_table[row].name);
    if (!name || PyTuple_SetItem(names, at++, name)) Py_CLEAR(names);
  }
  return names;
}

static PyObject *describe_dtype(PyObject *Py_UNUSED(module), PyObject *code) {
  static const char *const kinds[] = {[WF_KIND_BOOL] = "bool",
                                      [WF_KIND_SIGNED] = "signed",
                                      [WF_KIND_UNSIGNED] = "unsigned",
                                      [WF_KIND_FLOAT] = "float",
                                      [WF_KIND_COMPLEX] = "complex"};
  wf_dtype dtype;
  if (!read_dtype(code, &dtype)) return NULL;
  const wf_dtype_info *info = &dtype_table[dtype];
  return Py_BuildValue("zzi", info->long_name, kinds[info->kind], info->bytes);
}

static PyObject *describe_op(PyObject *Py_UNUSED(module), PyObject *name) {
  static const char *const jobs[] = {
      [WF_REDUCES] = "reduces", [WF_MAPS] = "maps", [WF_SELECTS] = "selects", [WF_SORTS] = "sorts"};
  static const char *const results[] = {
      [WF_RESULT_ELEMENT] = "element", [WF_RESULT_TOTAL] = "total", [WF_RESULT_FLOAT] = "float",
      [WF_RESULT_INDEX] = "index",     [WF_RESULT_COUNT] = "count", [WF_RESULT_TRUTH] = "truth"};
  wf_op op;
  if (!read_op(name, &op)) return NULL;
  const wf_op_info *info = &op_table[op];
  wf_dtypes allowed = 0;
  for (int input = 1; input < dtype_end; input++)
    allowed |= wf_op_result_dtypes(op, (wf_dtype)input);
  return Py_BuildValue("ssNNNNzzz", jobs[info->job], results[info->result], dtypes_tuple(allowed),
                       option_names(info->options), PyBool_FromLong(info->in_place),
                       info->last_axis ? PyLong_FromLong(-1) : Py_NewRef(Py_None),
                       wf_op_name(info->backward), wf_op_name(info->forward),
                       wf_op_name(info->state_op));
}

static PyObject *describe_option(PyObject *Py_UNUSED(module), PyObject *name) {
  static const char *const kinds[] = {
      [WF_OPTION_FLAG] = "flag",           [WF_OPTION_REAL] = "real",
      [WF_OPTION_SCALAR] = "scalar",       [WF_OPTION_PER_ELEMENT] = "per element",
      [WF_OPTION_PER_SLICE] = "per slice", [WF_OPTION_VECTOR] = "vector",
      [WF_OPTION_POINTER] = "pointer",     [WF_OPTION_CHOICE] = "choice",
      [WF_OPTION_STATISTIC] = "statistic", [WF_OPTION_GRADIENT] = "gradient"};
  int row = find_option(name);
  if (row < 0) return NULL;
  return Py_BuildValue("sNzN", kinds[option_table[row].kind],
                       dtypes_tuple(option_table[row].dtypes),
                       array_form[row] < 0 ? NULL : option_table[array_form[row]].name,
                       PyBool_FromLong(option_table[row].skips_reduced_axes));
}

PyMethodDef descriptor_methods[] = {{"describe_dtype", describe_dtype, METH_O, NULL},
                                    {"describe_op", describe_op, METH_O, NULL},
                                    {"describe_option", describe_option, METH_O, NULL},
                                    {0}};

// A number's array form is the tensor option whose name is its plural.
static int find_array_form(const char *name) {
  size_t length = strlen(name);
  for (int row = 0; row < option_end; row++) {
    const wf_option_info *other = &option_table[row];
    if (other->dtypes && !strncmp(other->name, name, length) && !strcmp(other->name + length, "s"))
      return row;
  }
  return -1;
}

static bool add_row(PyObject *rows, wf_status described, const char *name, int row) {
  PyObject *value = status_is_ok(described) ? PyLong_FromLong(row) : NULL;
  bool ok = value && PyDict_SetItemString(rows, name, value) == 0;
  Py_XDECREF(value);
  return ok;
}

static bool add_dict(PyObject *module, const char *title, PyObject **dict) {
  return (*dict = PyDict_New()) && PyModule_AddObjectRef(module, title, *dict) == 0;
}

bool load_descriptors(PyObject *module) {
  bool ok = add_dict(module, "DTYPES", &dtype_rows) && add_dict(module, "OPS", &op_rows) &&
            add_dict(module, "OPTIONS", &option_rows);
  for (dtype_end = 1; ok && wf_dtype_name((wf_dtype)dtype_end); dtype_end++) {
    wf_dtype_info *info = &dtype_table[dtype_end];
    info->size = sizeof *info;
    wf_status status = wf_dtype_describe((wf_dtype)dtype_end, info);
    ok = add_row(dtype_rows, status, info->name, dtype_end);
  }
  for (int row = 1; ok && row < TABLE_ROWS && wf_op_name((wf_op)row); row++) {
    op_table[row].size = sizeof *op_table;
    wf_status status = wf_op_describe((wf_op)row, &op_table[row]);
    ok = add_row(op_rows, status, op_table[row].name, row);
  }
  option_end = wf_option_count();
  for (int row = 0; ok && row < option_end; row++) {
    option_table[row].size = sizeof *option_table;
    wf_status status = wf_option_at(row, &option_table[row]);
    ok = add_row(option_rows, status, option_table[row].name, row);
  }
  for (int row = 0; ok && row < option_end; row++)
    array_form[row] = option_table[row].dtypes ? -1 : find_array_form(option_table[row].name);
  return ok;
}
