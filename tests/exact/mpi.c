// The MPI layer, under mpirun with 4 ranks: the table of hashes over 1 to 4 shards, the datatype
// and the op in other reductions, and states that do not match.
#include <stdlib.h>
#include <string.h>
#include <warpfold_mpi.h>

#include "table.h"

static wf_device *device;
static int rank, failures;

static void expect(bool holds, const char *what) {
  if (!holds) printf("rank %d: %s (last error: %s)\n", rank, what, wf_last_error());
  failures += !holds;
}

static void match_table(int shards) {
  MPI_Comm some;
  MPI_Comm_split(MPI_COMM_WORLD, rank < shards ? 0 : MPI_UNDEFINED, rank, &some);
  if (some == MPI_COMM_NULL) return;
  FILE *table = open_table();
  int cases = 0;
  for (table_case c; read_case(table, &c); cases++) {
    matrix m = make_matrix(device, &c, shards == 3);
    window shard;
    wf_state state;
    make_shard(&m, rank, shards, &shard);
    make_state(&m, &shard, &state);
    must(wf_mpi_allreduce(device, &state, NULL, NULL, some));
    finish_state(&m, &shard, &state);
    size_t bytes;
    uint8_t *output = read_output(&m, &bytes);
    if (c.normalises) MPI_Allreduce(MPI_IN_PLACE, output, (int)bytes, MPI_BYTE, MPI_BOR, some);
    expect(hash_of(output, bytes) == c.hash, c.name);
    free(output);
    wf_device_free(device, state.payload);
    free_matrix(&m);
  }
  expect(cases > 0, "the table has cases");
  fclose(table);
  MPI_Comm_free(&some);
}

// A state of one value on each rank, in host memory.
typedef struct {
  wf_state state;
  uint64_t payload[64];
} small_state;

static void make_small(small_state *s, wf_op op, float value, const wf_options *options) {
  wf_tensor x = {.data = &value, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){1}};
  wf_result_info info = {.size = sizeof info};
  must(wf_query(device, op, &x, WF_AXIS(0), WF_NO_DTYPE, options, &info));
  s->state = (wf_state){.payload = s->payload, .payload_bytes = info.payload_bytes};
  wf_shard place = {.start = (int64_t[]){rank}};
  must(wf_partial(device, op, &x, WF_AXIS(0), WF_NO_DTYPE, options, &place, &s->state, NULL));
}

static wf_status finish_small(const small_state *s, const wf_options *options, wf_dtype dtype,
                              void *result) {
  return wf_finish(device, &s->state, options, &(wf_tensor){.data = result, .dtype = dtype}, NULL);
}

static const wf_options exact = {.exact = true};

static void merge_default_states(void) {
  small_state s;
  int64_t index = -1;
  make_small(&s, WF_ARGMAX, rank == 2 ? 9.0f : 1.0f, NULL);
  must(wf_mpi_allreduce(device, &s.state, NULL, NULL, MPI_COMM_WORLD));
  must(finish_small(&s, NULL, WF_I64, &index));
  expect(index == 2, "argmax is a global index");

  float scale = 2, result = 0;
  wf_options scaled = {.scales = &(wf_tensor){.data = &scale, .dtype = WF_F32}};
  make_small(&s, WF_LOGSUMEXP, (float)rank, &scaled);
  must(wf_mpi_allreduce(device, &s.state, &scaled, NULL, MPI_COMM_WORLD));
  must(finish_small(&s, &scaled, WF_F32, &result));
  expect(result > 6.14506f && result < 6.14510f,
         "scales reach the merge"); // log(1 + e^2 + e^4 + e^6)
}

// Rank r has the elements r and 10, with the keys r % 2 and 2.
static void merge_groups(void) {
  float values[] = {(float)rank, 10}, means[3] = {0};
  int32_t keys[] = {rank % 2, 2};
  wf_tensor x = {.data = values, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){2}};
  wf_tensor by = {.data = keys, .dtype = WF_I32, .rank = 1, .shape = x.shape};
  wf_tensor result = {.data = means, .dtype = WF_F32, .rank = 1, .shape = (int64_t[]){3}};
  wf_options options = {.keys = &by, .groups = {WF_I64, {.i64 = 3}}};
  wf_result_info info = {.size = sizeof info};
  must(wf_query(device, WF_MEAN, &x, WF_AXIS(0), WF_NO_DTYPE, &options, &info));
  small_state s = {.state = {.payload = s.payload, .payload_bytes = info.payload_bytes}};
  must(wf_partial(device, WF_MEAN, &x, WF_AXIS(0), WF_NO_DTYPE, &options, NULL, &s.state, NULL));
  must(wf_mpi_allreduce(device, &s.state, NULL, NULL, MPI_COMM_WORLD));
  must(wf_finish(device, &s.state, NULL, &result, NULL));
  expect(means[0] == 1 && means[1] == 2 && means[2] == 10, "groups merge by their keys");
}

// Two messages at once, of which the second goes wrong from rank 2 on.
static void scan_messages(void) {
  const float values[] = {1e30f, 1, -1e30f, 2}, sums[] = {1e30f, 1e30f, 1, 3};
  small_state good, bad;
  make_small(&good, WF_SUM, values[rank], &exact);
  make_small(&bad, rank == 2 ? WF_MEAN : WF_SUM, 1, &exact);
  size_t size = wf_mpi_message_size(&good.state);
  uint64_t messages[512];
  char *second = (char *)messages + size;
  MPI_Datatype type;
  MPI_Op op;
  must(wf_mpi_type_create(&good.state, NULL, &type));
  must(wf_mpi_op_create(&op));
  must(wf_mpi_pack(device, &good.state, messages));
  must(wf_mpi_pack(device, &bad.state, second));
  MPI_Scan(MPI_IN_PLACE, messages, 2, type, op, MPI_COMM_WORLD);
  MPI_Op_free(&op);
  MPI_Type_free(&type);

  float sum = 0;
  must(wf_mpi_unpack(device, messages, &good.state));
  must(finish_small(&good, NULL, WF_F32, &sum));
  expect(sum == sums[rank], "a scan gives each prefix's exact sum");
  expect((wf_mpi_unpack(device, second, &bad.state) == WF_OK) == (rank < 2), "a mismatch shows");
  wf_status status = finish_small(&bad, NULL, WF_F32, &sum);
  expect(rank < 2 ? status == WF_OK && sum == (float)rank + 1
                  : status == WF_INVALID && strstr(wf_last_error(), "mean of f32"),
         "the finish reports a mismatch, and only that");
}

static void expect_refusal(small_state *s, const char *reason) {
  float result = -1;
  expect(wf_mpi_allreduce(device, &s->state, NULL, NULL, MPI_COMM_WORLD) == WF_INVALID, reason);
  expect(strstr(wf_last_error(), reason) != NULL, reason);
  wf_set_last_error(WF_OK, "");
  expect(finish_small(s, NULL, WF_F32, &result) == WF_INVALID && result == -1, reason);
  expect(strstr(wf_last_error(), reason) != NULL, reason);
}

static void refuse_mismatches(void) {
  small_state s;
  make_small(&s, rank == 3 ? WF_STD : WF_VAR, 1, &exact);
  expect_refusal(&s, "states do not match");
  make_small(&s, WF_SUM, 1, rank == 1 ? NULL : &exact);
  expect_refusal(&s, "messages have from 1032 to 1080 bytes");
  make_small(&s, WF_SUM, 1, &exact);
  if (rank == 2) wf_state_invalidate(&s.state, "a broken shard");
  expect_refusal(&s, rank == 2 ? "a broken shard" : "rank 2 could not give its state");
}

int main(int count, char **arguments) {
  MPI_Op op;
  expect(wf_mpi_op_create(&op) == WF_UNAVAILABLE, "nothing works before MPI_Init");
  MPI_Init(&count, &arguments);
  int ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (ranks != 4) must(wf_set_last_error(WF_INVALID, "run this under mpirun -n 4"));
  must(wf_device_open("cpu", &device));
  for (int shards = 1; shards <= 4; shards++) match_table(shards);
  merge_default_states();
  merge_groups();
  scan_messages();
  refuse_mismatches();
  wf_device_close(device);
  MPI_Finalize();
  return failures > 0;
}
