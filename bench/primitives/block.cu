// Blocks, with the result in thread 0, beside CUB's default and its raking. Every method is
// followed by the barrier that frees its shared memory for the next call.
#include "cases.cuh"

enum Scope { first, partials, raking, every };

template <class Case, int threads, Scope scope> struct Ours : Method<Case, threads> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32) {
    if constexpr (scope == first) x = Case::block_first(g, x, threads);
    if constexpr (scope == partials) x = Case::block_partials(g, x, threads);
    if constexpr (scope == raking) x = Case::block_raking(g, x, threads);
    if constexpr (scope == every) x = Case::block(g, x, threads);
    wf_barrier(g);
    return x;
  }
};

template <class Case, int threads, cub::BlockReduceAlgorithm algorithm>
struct Cub : Method<Case, threads> {
  __device__ static auto run(wf_group, typename Case::type x, wf_u32) {
    using Reduce = cub::BlockReduce<typename Case::state, threads, algorithm>;
    __shared__ typename Reduce::TempStorage storage;
    x = Cub::leave(Reduce(storage).Reduce(Case::enter(x), typename Case::op()));
    __syncthreads();
    return x;
  }
};

template <class Case, int threads> void row(Bench &b) {
  constexpr auto cub_raking = std::is_same_v<Case, affine>
                                  ? cub::BLOCK_REDUCE_RAKING
                                  : cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY;
  std::vector<Timing> others = {b.time<Cub<Case, threads, cub_raking>>("CUB raking")};
  if constexpr (!std::is_same_v<Case, vote>) {
    others.push_back(b.time<Ours<Case, threads, partials>>("partials"));
    others.push_back(b.time<Ours<Case, threads, raking>>("raking"));
  }
  others.push_back(b.time<Ours<Case, threads, every>>("every thread"));
  b.row(std::string(Case::name) + " block " + std::to_string(threads),
        b.time<Ours<Case, threads, first>>("ours"),
        b.time<Cub<Case, threads, cub::BLOCK_REDUCE_WARP_REDUCTIONS>>("CUB"), others);
}

template <class Case, int... threads> void rows(Bench &b) { (row<Case, threads>(b), ...); }

int main() {
  Bench b;
  rows<sum_u32, 48, 64, 100, 128, 256, 512, 1000, 1024>(b);
  rows<sum_f32, 48, 64, 100, 128, 256, 512, 1000, 1024>(b);
  rows<max_f32, 64, 128, 256, 512, 1024>(b);
  rows<sum_u64, 128, 256, 1024>(b);
  rows<sum_f64, 128, 256, 1024>(b);
  rows<argmax_f32, 128, 256, 512, 1024>(b);
  rows<sum_c64, 128, 256, 1024>(b);
  rows<max_u128, 256, 1024>(b);
  rows<affine, 64, 100, 128, 256, 1024>(b);
  rows<vote, 256, 1024>(b);
}
