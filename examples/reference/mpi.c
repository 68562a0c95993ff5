// The MPI examples of docs/reference/c.md. The comment above each names the functions that show it.
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpfold_mpi.h>

static wf_device *cpu;
static float total;
static const wf_tensor y = {.data = &total, .dtype = WF_F32};
static int ranks;

static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// wf_mpi_allreduce
static void allreduce(wf_state state) {
  // Each rank's `state` is from wf_partial, of the sum of {1, 3}. `y` is the float `total`.
  check(wf_mpi_allreduce(cpu, &state, NULL, NULL, MPI_COMM_WORLD));
  check(wf_finish(cpu, &state, NULL, &y, NULL));
  assert(total == 4 * ranks);
}

// wf_mpi_message_size, wf_mpi_pack, wf_mpi_unpack, wf_mpi_type_create, wf_mpi_op_create
static void scan(wf_state state, int rank) {
  // With the same `state`, each rank gets the sum of all ranks up to its own.
  MPI_Datatype type;
  MPI_Op merge;
  check(wf_mpi_type_create(&state, NULL, &type));
  check(wf_mpi_op_create(&merge));
  void *message = malloc(wf_mpi_message_size(&state));
  check(wf_mpi_pack(cpu, &state, message));
  MPI_Scan(MPI_IN_PLACE, message, 1, type, merge, MPI_COMM_WORLD);
  check(wf_mpi_unpack(cpu, message, &state));
  check(wf_finish(cpu, &state, NULL, &y, NULL));
  assert(total == 4 * (rank + 1));
  free(message);
  MPI_Op_free(&merge);
  MPI_Type_free(&type);
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(wf_device_open("cpu", &cpu));

  wf_tensor shard = {.data = (float[]){1, 3}, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){2}};
  wf_result_info info = {.size = sizeof info};
  check(wf_query(cpu, WF_SUM, &shard, WF_AXIS(0), WF_NO_DTYPE, NULL, &info));
  wf_state state = {.payload = malloc(info.payload_bytes), .payload_bytes = info.payload_bytes};
  check(wf_partial(cpu, WF_SUM, &shard, WF_AXIS(0), WF_NO_DTYPE, NULL, NULL, &state, NULL));
  allreduce(state);
  check(wf_partial(cpu, WF_SUM, &shard, WF_AXIS(0), WF_NO_DTYPE, NULL, NULL, &state, NULL));
  scan(state, rank);

  free(state.payload);
  wf_device_close(cpu);
  MPI_Finalize();
}
