// Merges warpfold's partial states across MPI ranks. Link with -lwarpfold_mpi -lwarpfold.
//
//   wf_partial(device, WF_SUM, &shard, WF_AXIS(0), WF_NO_DTYPE, &options, NULL, &state, NULL);
//   wf_mpi_allreduce(device, &state, NULL, NULL, MPI_COMM_WORLD);
//   wf_finish(device, &state, NULL, &total, NULL);
//
// States travel through host memory and are merged on the CPU. See docs/distributed.md.
#ifndef WARPFOLD_MPI_H
#define WARPFOLD_MPI_H

#include <mpi.h>
#include <warpfold.h>

#ifdef __cplusplus
extern "C" {
#endif

// As in warpfold.h, the symbol says which release's wf_options a `size` of 0 stands for.
#define wf_mpi_allreduce wf_mpi_allreduce_v2
#define wf_mpi_type_create wf_mpi_type_create_v2

// ---- MPI ----

// Replaces every rank's state, whose payload is on `device`, by the merge of them all. `options`
// is as for wf_merge, and the call waits for the stream of `launch`. If the states do not match, or
// a rank has none to give, every rank gets an error and its state is marked invalid.
WF_API wf_status wf_mpi_allreduce(wf_device *device, wf_state *state, const wf_options *options,
                                  const wf_launch *launch, MPI_Comm communicator);

// ---- For MPI's other reductions: MPI_Reduce, MPI_Iallreduce, MPI_Scan, ... ----

// The bytes of a message: a state in one piece of host memory, aligned to 8 bytes. 0 for an invalid
// state.
WF_API size_t wf_mpi_message_size(const wf_state *state);
// Copies a state into a message. The work that writes the payload must be complete.
WF_API wf_status wf_mpi_pack(wf_device *device, const wf_state *state, void *message);
// Copies a message over a state of the same size. An invalid message gives an error and an invalid
// state.
WF_API wf_status wf_mpi_unpack(wf_device *device, const void *message, wf_state *state);

// A committed datatype for one message of this state's size, which must be the same on every rank.
// `options` is as for wf_merge on the CPU, and must outlive the type. Free it with MPI_Type_free.
WF_API wf_status wf_mpi_type_create(const wf_state *state, const wf_options *options,
                                    MPI_Datatype *type);
// Merges messages of any such datatype. Where two do not match, the result is an invalid message
// that says why. Free it with MPI_Op_free.
WF_API wf_status wf_mpi_op_create(MPI_Op *op);

#ifdef __cplusplus
}
#endif

#endif
