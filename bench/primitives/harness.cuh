// Times a reduction in a dependent chain: each result, XORed with the thread's own value, is the
// next input. Latency is one warp or block alone on the GPU; throughput is every SM full of them.
// Both are in SM clock cycles for each call, the chain's XOR included.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include <warpfold/primitives.h>

constexpr int chain_length = 1024, max_sms = 512, max_words = 8;

struct Clocks {
  unsigned long long start[max_sms], stop[max_sms];
};

template <class To, class From> __device__ To same_bits(From from) {
  union Both {
    From from;
    To to;
    __device__ Both() {}
  } both;
  both.from = from;
  return both.to;
}

template <class T> struct Words {
  static constexpr int count = WF_WORDS(sizeof(T));
  wf_u32 word[count];

  __device__ static Words of(T x) { return same_bits<Words>(x); }
  __device__ T value() const { return same_bits<T>(*this); }
};

template <class T> __device__ T feed_back(T result, T own) {
  Words<T> a = Words<T>::of(result), b = Words<T>::of(own);
  // Every word waits for all of the result, or one call could start before the last has ended.
  wf_u32 mixed = 0;
  for (int i = 0; i < (std::is_same_v<T, wf_indexed_f64> ? 3 : a.count); i++) mixed ^= a.word[i];
  for (wf_u32 &word : b.word) word ^= mixed;
  return b.value();
}

__device__ inline bool feed_back(bool result, bool own) { return result != own; }

template <class T> __device__ T load(const wf_u32 *words) {
  return ((const Words<T> *)words)->value();
}
template <> __device__ inline bool load<bool>(const wf_u32 *words) { return *words & 1; }

// A method has a `type`, a count of `threads` that share a call, `run(g, x, valid)` and `feed`.
template <class Method>
__global__ void __launch_bounds__(Method::threads > 32 ? Method::threads : 256)
    chain(wf_u32 *data, wf_u32 valid, Clocks *clocks) {
  using T = typename Method::type;
  WF_SHARED_ARRAY(wf_u32, scratch, WF_RAKING_SCRATCH_WORDS(Method::threads, sizeof(T)));
  wf_group g = WF_GROUP(scratch);
  const T own = load<T>(data + threadIdx.x * max_words);
  T x = own;
  __syncthreads();
  unsigned long long start = clock64();
#pragma unroll 8
  for (int i = 0; i < chain_length; i++) x = Method::feed(Method::run(g, x, valid), own);
  *(Words<T> *)(data + (1024 + threadIdx.x) * max_words) = Words<T>::of(x);
  __syncthreads();
  unsigned long long stop = clock64();
  if (threadIdx.x == 0) {
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    atomicMin(&clocks->start[sm], start);
    atomicMax(&clocks->stop[sm], stop);
  }
}

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  exit(1);
}

struct Timing {
  const char *name;
  double latency, throughput;
};

class Bench {
public:
  Bench() {
    check(cudaGetDeviceProperties(&device, 0));
    check(cudaMalloc(&clocks, sizeof *clocks));
    std::vector<wf_u32> words(2 * 1024 * max_words);
    for (size_t i = 0; i < words.size(); i++)
      words[i] = (wf_u32)((i * i + 1) * 0x9e3779b97f4a7c15ull >> 32);
    check(cudaMalloc(&data, words.size() * 4));
    check(cudaMemcpy(data, words.data(), words.size() * 4, cudaMemcpyHostToDevice));
    printf("%s; cycles a call as latency / throughput; (warpfold's gains)\n", device.name);
  }

  ~Bench() { printf("\n%d of %d rows are over 3%% behind CUB\n", behind, rows); }

  template <class Method> Timing time(const char *name, wf_u32 valid = 0) {
    int threads = Method::threads > 32 ? Method::threads : 256, resident;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, chain<Method>, threads, 0));
    int blocks = device.multiProcessorCount * resident, calls = threads / Method::threads;
    return {name, cycles(chain<Method>, 1, Method::threads, valid),
            cycles(chain<Method>, blocks, threads, valid) / (blocks * calls)};
  }

  // Prints warpfold's timing, CUB's, and the other candidates'.
  void row(const std::string &label, Timing ours, Timing cub, std::vector<Timing> others = {}) {
    printf("%-30s %6.1f /%6.1f", label.c_str(), ours.latency, ours.throughput);
    others.insert(others.begin(), cub);
    for (Timing t : others)
      printf(" | %s %6.1f /%6.1f (%.2fx %.2fx)", t.name, t.latency, t.throughput,
             t.latency / ours.latency, t.throughput / ours.throughput);
    bool slow = ours.latency > 1.03 * cub.latency || ours.throughput > 1.03 * cub.throughput;
    puts(slow ? " BEHIND" : "");
    behind += slow;
    rows++;
  }

private:
  // The busy cycles of all SMs for one link of the chain: the least of a few launches.
  double cycles(void (*kernel)(wf_u32 *, wf_u32, Clocks *), int blocks, int threads, wf_u32 valid) {
    double least = 1e300;
    for (int launch = 0; launch < 3; launch++) {
      Clocks seen;
      check(cudaMemset(clocks->start, 0xff, sizeof seen.start));
      check(cudaMemset(clocks->stop, 0, sizeof seen.stop));
      kernel<<<blocks, threads>>>(data, valid, clocks);
      check(cudaGetLastError());
      check(cudaMemcpy(&seen, clocks, sizeof seen, cudaMemcpyDeviceToHost));
      double busy = 0;
      for (int sm = 0; sm < max_sms; sm++)
        if (seen.stop[sm]) busy += (double)(seen.stop[sm] - seen.start[sm]);
      least = std::min(least, busy / chain_length);
    }
    return least;
  }

  cudaDeviceProp device;
  Clocks *clocks;
  wf_u32 *data;
  int rows = 0, behind = 0;
};
