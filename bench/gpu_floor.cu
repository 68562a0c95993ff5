// The time that a GPU needs just to read memory, or to read and write it.
constexpr int THREADS = 256;

template <int LOADS, bool COPIES>
__global__ void __launch_bounds__(THREADS)
    stream_through(const uint4 *__restrict__ from, size_t count, uint4 *to) {
  size_t first = (size_t)blockIdx.x * THREADS * LOADS + threadIdx.x;
  uint4 held[LOADS];
  unsigned seen = 0;
#pragma unroll
  for (int i = 0; i < LOADS; i++)
    held[i] = first + i * THREADS < count ? __ldcs(from + first + i * THREADS) : uint4{};
#pragma unroll
  for (int i = 0; i < LOADS; i++) {
    seen ^= held[i].x ^ held[i].y ^ held[i].z ^ held[i].w;
    if (COPIES && first + i * THREADS < count) __stcs(to + first + i * THREADS, held[i]);
  }
  // Hardly ever true, but the compiler must keep the loads.
  if (!COPIES && seen == 0x9e3779b9u) to->x = seen;
}

template <int LOADS>
static void launch(bool copies, const uint4 *from, size_t count, uint4 *to, cudaStream_t stream) {
  auto kernel = copies ? stream_through<LOADS, true> : stream_through<LOADS, false>;
  kernel<<<(count + THREADS * LOADS - 1) / (THREADS * LOADS), THREADS, 0, stream>>>(from, count,
                                                                                    to);
}

extern "C" void floor_pass(int loads, int copies, const uint4 *from, size_t bytes, uint4 *to,
                           cudaStream_t stream) {
  auto chosen = loads == 2 ? launch<2> : loads == 4 ? launch<4> : launch<8>;
  chosen(copies, from, bytes / sizeof(uint4), to, stream);
}
