// A fused RMS norm on warpfold's primitives: y = x * weight / sqrt(mean(x^2) + epsilon).
// A block keeps its row in registers, so the row is read once and written once.
//
//   nvcc -arch=native -Iinclude examples/rms_norm.cu -o rms_norm && ./rms_norm
#include <cmath>
#include <cstdio>

#include <warpfold/primitives.h>

enum { THREADS = 256, ITEMS = 16 }; // rows of up to 4,096

__global__ void rms_norm(float *y, const float *x, const float *weight, unsigned length,
                         float epsilon) {
  WF_SHARED_ARRAY(wf_u32, scratch, WF_BLOCK_SCRATCH_WORDS(THREADS, sizeof(float)));
  wf_group g = WF_GROUP(scratch);
  size_t row = (size_t)g.block * length;

  float values[ITEMS], squares[ITEMS];
  for (unsigned i = 0; i < ITEMS; i++) {
    unsigned column = i * THREADS + g.thread_id;
    values[i] = column < length ? x[row + column] : 0;
    squares[i] = values[i] * values[i];
  }
  float total = wf_block_sum_f32(g, wf_thread_sum_f32(squares, ITEMS), THREADS);
  float scale = rsqrtf(total / length + epsilon);

  for (unsigned i = 0; i < ITEMS; i++) {
    unsigned column = i * THREADS + g.thread_id;
    if (column < length) y[row + column] = values[i] * scale * weight[column];
  }
}

static bool failed(cudaError_t error) {
  if (error != cudaSuccess) fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  return error != cudaSuccess;
}

int main() {
  const unsigned rows = 64, length = 4000, size = rows * length;
  const float epsilon = 1e-6f;
  float *x;
  if (failed(cudaMallocManaged(&x, (2 * size + length) * sizeof(float)))) return 1;
  float *y = x + size, *weight = y + size;
  for (unsigned i = 0; i < size; i++) x[i] = sinf(i) * (1 + i / length);
  for (unsigned i = 0; i < length; i++) weight[i] = 1 + 0.25f * cosf(i);

  rms_norm<<<rows, THREADS>>>(y, x, weight, length, epsilon);
  if (failed(cudaGetLastError()) || failed(cudaDeviceSynchronize())) return 1;

  unsigned wrong = 0;
  for (unsigned row = 0; row < size; row += length) {
    double total = 0;
    for (unsigned i = 0; i < length; i++) total += (double)x[row + i] * x[row + i];
    for (unsigned i = 0; i < length; i++)
      wrong += !(fabs(y[row + i] - x[row + i] * weight[i] / sqrt(total / length + epsilon)) < 1e-5);
  }
  printf("%u of %u results differ from double precision by 1e-5 or more\n", wrong, size);
  return failed(cudaFree(x)) || wrong > 0;
}
