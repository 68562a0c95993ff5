// Inclusive and exclusive scans of a warp and of a block, beside CUB's.
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "harness.cuh"

#define WF_SCAN_NAME(name) u32_##name
#define WF_SCAN_TYPE wf_u32
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0u
#include <warpfold/scan.h>

#define WF_SCAN_NAME(name) f32_##name
#define WF_SCAN_TYPE wf_f32
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0.0f
#include <warpfold/scan.h>

#define WF_SCAN_NAME(name) f64_##name
#define WF_SCAN_TYPE wf_f64
#define WF_SCAN(a, b, context) ((a) + (b))
#define WF_SCAN_IDENTITY(context) 0.0
#include <warpfold/scan.h>

template <class T, int count> struct Scan {
  using type = T;
  static constexpr int threads = count;
  __device__ static T feed(T result, T own) { return feed_back(result, own); }
};

template <class T, int threads, bool exclusive> struct Ours : Scan<T, threads> {
  __device__ static T run(wf_group g, T x, wf_u32) {
    if constexpr (std::is_same_v<T, wf_u32>)
      return exclusive ? u32_exclusive(g, x, threads) : u32_inclusive(g, x, threads);
    else if constexpr (std::is_same_v<T, wf_f32>)
      return exclusive ? f32_exclusive(g, x, threads) : f32_inclusive(g, x, threads);
    else
      return exclusive ? f64_exclusive(g, x, threads) : f64_inclusive(g, x, threads);
  }
};

template <class T, int threads, bool exclusive, cub::BlockScanAlgorithm algorithm>
struct Cub : Scan<T, threads> {
  __device__ static T run(wf_group, T x, wf_u32) {
    using Method =
        std::conditional_t<threads == 32, cub::WarpScan<T>, cub::BlockScan<T, threads, algorithm>>;
    __shared__ typename Method::TempStorage storage;
    if constexpr (exclusive) Method(storage).ExclusiveSum(x, x);
    if constexpr (!exclusive) Method(storage).InclusiveSum(x, x);
    if constexpr (threads > 32) __syncthreads(); // ours also leaves its scratch free
    return x;
  }
};

template <class T, int threads, bool exclusive> void row(Bench &b, const std::string &name) {
  std::vector<Timing> others;
  if constexpr (threads > 32)
    others.push_back(b.time<Cub<T, threads, exclusive, cub::BLOCK_SCAN_RAKING>>("CUB raking"));
  b.row(name + (exclusive ? " exclusive " : " inclusive ") + std::to_string(threads),
        b.time<Ours<T, threads, exclusive>>("ours"),
        b.time<Cub<T, threads, exclusive, cub::BLOCK_SCAN_WARP_SCANS>>("CUB"), others);
}

template <class T, int... threads> void rows(Bench &b, const char *name) {
  (row<T, threads, false>(b, name), ...);
  (row<T, threads, true>(b, name), ...);
}

int main() {
  Bench b;
  rows<wf_u32, 32, 128, 256, 1024>(b, "sum_u32");
  rows<wf_f32, 32, 128, 256, 1024>(b, "sum_f32");
  rows<wf_f64, 32, 256>(b, "sum_f64");
}
