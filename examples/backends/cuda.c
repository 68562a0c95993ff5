// Softmax on the caller's own CUDA memory and stream, captured into a graph and replayed.
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <warpfold.h>

static void check(wf_status status) {
  if (status == WF_OK) return;
  fprintf(stderr, "%s\n", wf_last_error());
  exit(1);
}

static void check_cuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

int main(void) {
  // "cuda" shares the CUDA runtime's context. wf_device_wrap_cuda takes any other.
  wf_device *device;
  check(wf_device_open("cuda:0", &device));

  float logits[2][4] = {{1, 2, 3, 4}, {0, 0, 0, 0}}, probabilities[2][4];
  void *memory;
  cudaStream_t stream;
  check_cuda(cudaMalloc(&memory, sizeof logits));
  check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  wf_tensor x = {.data = memory, .dtype = WF_F32, .rank = 2, .shape = (int64_t[]){2, 4}};

  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  check(wf_reduce(device, WF_SOFTMAX, &x, WF_AXIS(1), &x, NULL, &(wf_launch){.stream = stream}));
  check_cuda(cudaStreamEndCapture(stream, &graph));
  check_cuda(cudaGraphInstantiate(&replay, graph, 0));

  check_cuda(cudaMemcpyAsync(memory, logits, sizeof logits, cudaMemcpyHostToDevice, stream));
  check_cuda(cudaGraphLaunch(replay, stream));
  check_cuda(cudaMemcpyAsync(probabilities, memory, sizeof logits, cudaMemcpyDeviceToHost, stream));
  check_cuda(cudaStreamSynchronize(stream));
  printf("last probabilities: %.4f %.4f\n", probabilities[0][3], probabilities[1][3]);

  cudaGraphExecDestroy(replay);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  cudaFree(memory);
  wf_device_close(device);
  return 0;
}
