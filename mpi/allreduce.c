#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "message.h"

// What one rank brings to the collective.
typedef struct {
  wf_options options;
  wf_tensor scales;
  void *scale_values, *message;
  size_t size;
  MPI_Datatype type;
  MPI_Op op;
} exchange;

// The merge runs on the CPU, so it needs the stretch of memory that `scales` spans.
static wf_status fetch_scales(wf_device *device, exchange *e) {
  wf_tensor *scales = &e->scales;
  *scales = *e->options.scales;
  e->options.scales = scales;
  int64_t size = (int64_t)wf_dtype_size(scales->dtype), lowest = 0, highest = 0, volume = 1;
  for (int axis = scales->rank - 1; axis >= 0; axis--) {
    int64_t reach = (scales->shape[axis] - 1) * (scales->strides ? scales->strides[axis] : volume);
    *(reach < 0 ? &lowest : &highest) += reach;
    volume *= scales->shape[axis];
  }
  if (volume == 0) return WF_OK;
  size_t bytes = (size_t)((highest - lowest + 1) * size);
  e->scale_values = malloc(bytes);
  if (!e->scale_values) return wf_set_last_error(WF_OUT_OF_MEMORY, "no host memory for scales");
  WF_MPI_TRY(wf_device_read(device, scales->data, scales->byte_offset + (uint64_t)(lowest * size),
                            e->scale_values, bytes));
  scales->data = e->scale_values;
  scales->byte_offset = (uint64_t)(-lowest * size);
  return WF_OK;
}

static wf_status prepare(wf_device *device, wf_state *state, const wf_options *options,
                         const wf_launch *launch, exchange *e) {
  // A merge of one state changes nothing, and checks every argument.
  WF_MPI_TRY(wf_merge(device, state, 1, options, state, launch));
  WF_MPI_TRY(wf_device_wait(device, launch ? launch->stream : NULL));
  if (options)
    e->options =
        (wf_options){.scales = options->scales, .fold = options->fold, .params = options->params};
  if (e->options.scales) WF_MPI_TRY(fetch_scales(device, e));
  e->size = wf_mpi_message_size(state);
  e->message = malloc(e->size);
  if (!e->message) return wf_set_last_error(WF_OUT_OF_MEMORY, "no host memory for a message");
  WF_MPI_TRY(wf_mpi_pack(device, state, e->message));
  WF_MPI_TRY(wf_mpi_type_create(state, &e->options, &e->type));
  return wf_mpi_op_create(&e->op);
}

// Messages of different sizes, or a rank that stays away, would break or hang the reduction itself.
static wf_status agree(wf_status own, size_t size, MPI_Comm communicator) {
  int rank;
  WF_MPI_TRY(wf_mpi_check(MPI_Comm_rank(communicator, &rank)));
  int64_t most[3] = {own == WF_OK ? -1 : rank, (int64_t)size, -(int64_t)size};
  WF_MPI_TRY(
      wf_mpi_check(MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT64_T, MPI_MAX, communicator)));
  if (own != WF_OK || (most[0] < 0 && most[1] == -most[2])) return own;
  char text[128];
  if (most[0] >= 0)
    snprintf(text, sizeof text, "rank %d could not give its state; its own error says why",
             (int)most[0]);
  else
    snprintf(text, sizeof text,
             "states do not match: the ranks' messages have from %lld to %lld bytes",
             (long long)-most[2], (long long)most[1]);
  return wf_set_last_error(WF_INVALID, text);
}

wf_status wf_mpi_allreduce(wf_device *device, wf_state *state, const wf_options *options,
                           const wf_launch *launch, MPI_Comm communicator) {
  WF_MPI_TRY(wf_mpi_check_running());
  if (communicator == MPI_COMM_NULL)
    return wf_set_last_error(WF_INVALID, "communicator is MPI_COMM_NULL");
  exchange e = {.type = MPI_DATATYPE_NULL, .op = MPI_OP_NULL};
  wf_status status = prepare(device, state, options, launch, &e);
  status = agree(status, e.size, communicator);
  if (status == WF_OK)
    status = wf_mpi_check(MPI_Allreduce(MPI_IN_PLACE, e.message, 1, e.type, e.op, communicator));
  if (status == WF_OK) status = wf_mpi_unpack(device, e.message, state);
  // What is left is this rank's shard alone, which must not be finished as if it were the whole.
  if (status != WF_OK) {
    char reason[512];
    snprintf(reason, sizeof reason, "%s", wf_last_error());
    if (wf_state_query(state, NULL, NULL) == WF_OK) wf_state_invalidate(state, reason);
    wf_set_last_error(status, reason);
  }
  if (e.op != MPI_OP_NULL) MPI_Op_free(&e.op);
  if (e.type != MPI_DATATYPE_NULL) MPI_Type_free(&e.type);
  free(e.message);
  free(e.scale_values);
  return status;
}
