// CUB's device-wide reductions as C calls.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cuda_bf16.h>

#define WHOLE(name, Input, Output, ...)                                                  \
  extern "C" int name(void *scratch, size_t bytes, const Input *x, Output *y, int count, \
                      cudaStream_t stream) {                                             \
    return cub::DeviceReduce::__VA_ARGS__;                                               \
  }

WHOLE(sum_f32, float, float, Sum(scratch, bytes, x, y, count, stream))
WHOLE(sum_u8, unsigned char, unsigned long long, Sum(scratch, bytes, x, y, count, stream))
WHOLE(max_bf16, __nv_bfloat16, __nv_bfloat16, Max(scratch, bytes, x, y, count, stream))
WHOLE(min_i64, long long, long long, Min(scratch, bytes, x, y, count, stream))
WHOLE(argmax_f32, float, float, ArgMax(scratch, bytes, x, y, (long long *)y + 1, count, stream))

extern "C" int segmented_sum_f32(void *scratch, size_t bytes, const float *x, float *y,
                                 int segments, const int *offsets, cudaStream_t stream) {
  return cub::DeviceSegmentedReduce::Sum(scratch, bytes, x, y, segments, offsets, offsets + 1,
                                         stream);
}
