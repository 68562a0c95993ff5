// A message is a state's header, its payload, and zeros up to a whole unit.
#include "message.h"

#include <string.h>

static size_t message_bytes(size_t payload) {
  size_t units = (payload + WF_MPI_UNIT_BYTES - 1) / WF_MPI_UNIT_BYTES;
  return WF_STATE_HEADER_BYTES + units * WF_MPI_UNIT_BYTES;
}

size_t wf_mpi_message_size(const wf_state *state) {
  wf_result_info info = {.size = sizeof info};
  return wf_state_query(state, NULL, &info) == WF_OK ? message_bytes(info.payload_bytes) : 0;
}

static wf_status check_payload(const wf_state *state, size_t bytes) {
  if (state->payload_bytes == bytes) return WF_OK;
  return wf_set_last_error(WF_INVALID,
                           "state.payload_bytes must be the size that the header gives");
}

wf_status wf_mpi_pack(wf_device *device, const wf_state *state, void *message) {
  if (!message) return wf_set_last_error(WF_INVALID, "message is NULL");
  wf_result_info info = {.size = sizeof info};
  WF_MPI_TRY(wf_state_query(state, NULL, &info));
  size_t bytes = info.payload_bytes;
  char *payload = (char *)message + WF_STATE_HEADER_BYTES;
  WF_MPI_TRY(check_payload(state, bytes));
  if (bytes > 0)
    WF_MPI_TRY(wf_device_read(device, state->payload, state->payload_offset, payload, bytes));
  memcpy(message, state->header, WF_STATE_HEADER_BYTES);
  memset(payload + bytes, 0, message_bytes(bytes) - WF_STATE_HEADER_BYTES - bytes);
  return WF_OK;
}

wf_status wf_mpi_view(const void *message, size_t size, wf_state *state) {
  wf_result_info info = {.size = sizeof info};
  memcpy(state->header, message, WF_STATE_HEADER_BYTES);
  WF_MPI_TRY(wf_state_query(state, NULL, &info));
  if (message_bytes(info.payload_bytes) > size)
    return wf_set_last_error(WF_INVALID, "a message is longer than its MPI datatype");
  state->payload = (void *)message;
  state->payload_offset = WF_STATE_HEADER_BYTES;
  state->payload_bytes = info.payload_bytes;
  return WF_OK;
}

wf_status wf_mpi_unpack(wf_device *device, const void *message, wf_state *state) {
  if (!message || !state)
    return wf_set_last_error(WF_INVALID, message ? "state is NULL" : "message is NULL");
  wf_state received;
  wf_result_info info = {.size = sizeof info};
  memcpy(received.header, message, WF_STATE_HEADER_BYTES);
  wf_status status = wf_state_query(&received, NULL, &info);
  size_t bytes = status == WF_OK ? info.payload_bytes : 0;
  if (status == WF_OK) WF_MPI_TRY(check_payload(state, bytes));
  if (bytes > 0)
    WF_MPI_TRY(wf_device_write(device, state->payload, state->payload_offset,
                               (const char *)message + WF_STATE_HEADER_BYTES, bytes));
  memcpy(state->header, received.header, WF_STATE_HEADER_BYTES);
  return status;
}

wf_status wf_mpi_check(int code) {
  if (code == MPI_SUCCESS) return WF_OK;
  char text[MPI_MAX_ERROR_STRING] = "MPI failed";
  int length;
  MPI_Error_string(code, text, &length);
  return wf_set_last_error(WF_DEVICE_FAULT, text);
}

wf_status wf_mpi_check_running(void) {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started && !ended) return WF_OK;
  return wf_set_last_error(WF_UNAVAILABLE,
                           "MPI is not running: call between MPI_Init and MPI_Finalize");
}
