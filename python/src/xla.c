// The handler of XLA's custom call, for JAX. It runs on XLA's threads, and never takes the GIL.
#include "binding.h"

#include <stdatomic.h>
#include <stdio.h>

#include "xla_abi.h"

// The call's one attribute. An exported program keeps these bytes, so nothing here may move; the
// options may grow, as their `size` tells. No pointer in them is ever followed.
typedef struct packed_call {
  wf_axes axes;
  int32_t op, array_count;
  uint8_t arrays[MAX_OPTION_TENSORS]; // the option that each argument after x is, or last result
  wf_options options;
} packed_call;
_Static_assert(offsetof(packed_call, options) == 24, "exported programs hold this layout");

static PyObject *pack(packed_call *call, options *given, PyObject *const *args) {
  wf_op op;
  const long rank = PyLong_AsLong(args[2]);
  const Py_ssize_t count = PyTuple_Size(args[4]);
  if (PyErr_Occurred() || !rank_fits(rank) || !read_op(args[0], &op) ||
      !read_axes(args[1], (int32_t)rank, &call->axes) ||
      !read_options(args[3], &view_reader, given))
    return NULL;
  if (count > MAX_OPTION_TENSORS)
    return PyErr_Format(PyExc_ValueError, "a result takes at most %d arrays", MAX_OPTION_TENSORS);
  call->op = (int32_t)op;
  call->options = given->values;
  for (; call->array_count < count; call->array_count++) {
    const int option = find_option(PyTuple_GetItem(args[4], call->array_count));
    if (option < 0) return NULL;
    call->arrays[call->array_count] = (uint8_t)option;
  }
  return PyBytes_FromStringAndSize((const char *)call, sizeof *call);
}

static PyObject *pack_call(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
  if (!has_arguments(count, 5)) return NULL;
  options *given = PyMem_Calloc(1, sizeof *given);
  PyObject *bytes = given ? pack(&(packed_call){0}, given, args) : PyErr_NoMemory();
  PyMem_Free(given);
  return bytes;
}

static wf_tensor tensor_of(const xla_buffer *buffer) {
  // By XLA's numbers.
  static const wf_dtype dtypes[] = {[1] = WF_BOOL, WF_I8,    WF_I16,        WF_I32,  WF_I64,
                                    WF_U8,         WF_U16,   WF_U32,        WF_U64,  WF_F16,
                                    WF_F32,        WF_F64,   [15] = WF_C64, WF_BF16, [18] = WF_C128,
                                    WF_E5M2,       WF_E4M3FN};
  const bool is_known = (size_t)buffer->dtype < sizeof dtypes / sizeof *dtypes;
  return (wf_tensor){
      buffer->data,  0,   is_known ? dtypes[buffer->dtype] : WF_NO_DTYPE, (int32_t)buffer->rank,
      buffer->shape, NULL};
}

// Reads the attribute, and points its options at `tensors`, which get the arguments after x, and
// the results after the first for the options that are written.
static bool unpack(const xla_frame *frame, packed_call *call, wf_tensor *tensors) {
  if (frame->attributes.count != 1 || frame->attributes.kinds[0] != XLA_ARRAY_ATTRIBUTE)
    return false;
  const xla_array *bytes = frame->attributes.at[0];
  if (bytes->count < offsetof(packed_call, options) || bytes->count > sizeof *call) return false;
  memcpy(call, bytes->data, bytes->count);
  call->options.size = sizeof call->options;
  char *const fields = (char *)&call->options;
  for (int option = 0; option < option_end; option++)
    if (option_table[option].dtypes || option_table[option].kind == WF_OPTION_POINTER)
      memset(fields + option_table[option].offset, 0, sizeof(void *));
  if ((uint32_t)call->array_count > MAX_OPTION_TENSORS) return false;
  int64_t arguments = 1, results = 1;
  for (int i = 0; i < call->array_count; i++) {
    if (call->arrays[i] >= option_end) return false;
    const wf_option_info *option = &option_table[call->arrays[i]];
    const bool is_written = option->kind >= WF_OPTION_STATISTIC;
    if (!option->dtypes ||
        (is_written ? results >= frame->results.count : arguments >= frame->arguments.count))
      return false;
    tensors[i] =
        tensor_of(is_written ? frame->results.at[results++] : frame->arguments.at[arguments++]);
    *(const wf_tensor **)(fields + option->offset) = &tensors[i];
  }
  return arguments == frame->arguments.count && frame->results.count <= WF_MAX_FOLD_OUTPUTS;
}

// The package's own table of devices needs the GIL. An ordinal of -1 is the CPU.
static wf_status find_device(int32_t ordinal, wf_device **device) {
  enum { MOST = 65 };
  static _Atomic(wf_device *) devices[MOST];
  if (ordinal < -1 || ordinal + 1 >= MOST)
    return wf_set_last_error(WF_UNAVAILABLE, "there is no such CUDA device");
  if ((*device = devices[ordinal + 1])) return WF_OK;
  char name[32] = "cpu";
  if (ordinal >= 0) snprintf(name, sizeof name, "cuda:%d", ordinal);
  wf_device *opened;
  const wf_status status = wf_device_open(name, &opened);
  if (status) return status;
  if (atomic_compare_exchange_strong(&devices[ordinal + 1], device, opened))
    *device = opened;
  else
    wf_device_close(opened);
  return WF_OK;
}

static xla_error *reduce(const xla_frame *frame, int32_t ordinal, const wf_launch *launch) {
  packed_call call = {0};
  wf_tensor tensors[MAX_OPTION_TENSORS], outputs[WF_MAX_FOLD_OUTPUTS] = {0};
  wf_device *device = NULL;
  wf_status status =
      unpack(frame, &call, tensors)
          ? find_device(ordinal, &device)
          : wf_set_last_error(WF_INVALID,
                              "the custom call is not one that this release of warpfold makes");
  if (!status) {
    const wf_tensor x = tensor_of(frame->arguments.at[0]);
    for (int64_t i = 0; i < frame->results.count; i++) outputs[i] = tensor_of(frame->results.at[i]);
    status = wf_reduce(device, (wf_op)call.op, &x, call.axes, outputs, &call.options, launch);
  }
  if (!status) return NULL;
  const int code = status == WF_INVALID         ? XLA_INVALID_ARGUMENT
                   : status == WF_OUT_OF_MEMORY ? XLA_RESOURCE_EXHAUSTED
                                                : XLA_INTERNAL;
  return frame->api->new_error(
      &(xla_new_error){{sizeof(xla_new_error), NULL}, wf_last_error(), code});
}

// XLA also calls a handler to ask which version of the interface it speaks.
static bool is_a_run(const xla_frame *frame) {
  const xla_extension *extension = frame->header.extensions;
  if (!extension || extension->type != XLA_METADATA_EXTENSION)
    return frame->stage == XLA_EXECUTE_STAGE;
  xla_metadata *metadata = ((const xla_metadata_extension *)extension)->metadata;
  metadata->version = (xla_version){{sizeof(xla_version), NULL}, XLA_MAJOR, XLA_MINOR};
  metadata->traits = 0;
  return false;
}

static xla_error *on_cpu(xla_frame *frame) {
  return is_a_run(frame) ? reduce(frame, -1, NULL) : NULL;
}

// Scratch from XLA's allocator, which reuses memory in the order of its stream.
typedef struct scratch {
  const xla_frame *frame;
  size_t bytes;
} scratch;

static bool failed(const xla_frame *frame, xla_error *error) {
  if (error)
    frame->api->destroy_error(&(xla_destroy_error){{sizeof(xla_destroy_error), NULL}, error});
  return error;
}

static void *take_scratch(void *context, size_t bytes, void *Py_UNUSED(stream)) {
  scratch *self = context;
  xla_allocate request = {
      {sizeof request, NULL}, self->frame->context, self->bytes = bytes, 16, NULL};
  return failed(self->frame, self->frame->api->allocate(&request)) ? NULL : request.data;
}

static void return_scratch(void *context, void *data, void *Py_UNUSED(stream)) {
  const scratch *self = context;
  xla_free request = {{sizeof request, NULL}, self->frame->context, self->bytes, data};
  failed(self->frame, self->frame->api->free(&request));
}

static xla_error *on_cuda(xla_frame *frame) {
  if (!is_a_run(frame)) return NULL;
  xla_get_stream stream = {{sizeof stream, NULL}, frame->context, NULL};
  xla_get_ordinal device = {{sizeof device, NULL}, frame->context, 0};
  xla_error *error = frame->api->get_stream(&stream);
  if (!error) error = frame->api->get_ordinal(&device);
  if (error) return error;
  const wf_allocator allocator = {&(scratch){frame, 0}, take_scratch, return_scratch};
  return reduce(
      frame, device.ordinal,
      &(wf_launch){.size = sizeof(wf_launch), .stream = stream.stream, .allocator = &allocator});
}

static PyObject *capsule_of(xla_error *(*handler)(xla_frame *)) {
  void *address;
  memcpy((void *)&address, (const void *)&handler, sizeof address);
  return PyCapsule_New(address, NULL, NULL);
}

static PyObject *xla_handlers(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
  return Py_BuildValue("{sNsN}", "cpu", capsule_of(on_cpu), "CUDA", capsule_of(on_cuda));
}

PyMethodDef xla_methods[] = {
    FAST_METHOD("pack_call", pack_call), {"xla_handlers", xla_handlers, METH_NOARGS, NULL}, {0}};
