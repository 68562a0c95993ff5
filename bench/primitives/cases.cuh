// Each case pairs warpfold's functions with a functor that gives CUB and the shuffle tree the same
// job. CUB's own float minimum, maximum and ArgMax skip the NaN rule, so the functors here add it.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/functional>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "harness.cuh"

// How a peer sees a case: as states of type S, merged by Op.
template <class S, class Op> struct Peer {
  using state = S;
  using op = Op;
  template <class T> __device__ static S enter(T x) { return same_bits<S>(x); }
  template <class T> __device__ static T leave(S x) { return same_bits<T>(x); }
};

template <auto merge> struct Call {
  template <class T> __device__ T operator()(T a, T b) const { return merge(a, b); }
};

struct HalfMax {
  template <class T> __device__ T operator()(T a, T b) const { return __hmax_nan(a, b); }
};

struct ArgMax {
  template <class T> __device__ T operator()(T a, T b) const {
    bool a_nan = a.value != a.value, b_nan = b.value != b.value;
    bool tie = (a.value == b.value) | (a_nan & b_nan);
    return (tie ? b.index < a.index : b_nan | (b.value > a.value)) ? b : a;
  }
};

struct AbsMax : Peer<float, Call<wf_max_f32>> {
  __device__ static float enter(float x) { return fabsf(x); }
};

struct HalfSum : Peer<float, cuda::std::plus<>> {
  __device__ static float enter(wf_u16 x) { return wf_f32_from_f16(x); }
  template <class T> __device__ static T leave(float x) { return wf_f16_from_f32(x); }
};

struct QuadMax : Peer<wf_u128, Call<wf_two_max_u128>> {
  __device__ static wf_u128 enter(wf_f128 x) { return wf_order_f128(wf_canonical_f128(x)); }
  template <class T> __device__ static T leave(wf_u128 x) { return wf_from_order_f128(x); }
};

// A merge that does not commute: composing maps x -> scale * x + shift.
struct Affine {
  float scale, shift;
};

WF_FN Affine compose(Affine a, Affine b) {
  return {a.scale * b.scale, fmaf(a.shift, b.scale, b.shift)};
}

#define WF_REDUCE_NAME(scope) wf_##scope##_affine
#define WF_REDUCE_TYPE Affine
#define WF_REDUCE(a, b) compose(a, b)
#include <warpfold/reduce.h>

#define SCOPE(scope, NAME) \
  template <class... A> __device__ static type scope(A... a) { return wf_##scope##_##NAME(a...); }

#define VOTE_CASE_BODY(NAME, T)              \
  using type = T;                            \
  static constexpr const char *name = #NAME; \
  SCOPE(warp, NAME)                          \
  SCOPE(lanes, NAME)                         \
  SCOPE(lanes_first, NAME)                   \
  SCOPE(head_segments, NAME) SCOPE(tail_segments, NAME) SCOPE(block, NAME) SCOPE(block_first, NAME)

#define CASE(NAME, T, ...)                                                        \
  struct NAME : __VA_ARGS__ {                                                     \
    VOTE_CASE_BODY(NAME, T) SCOPE(block_partials, NAME) SCOPE(block_raking, NAME) \
  }

using Sum = cuda::std::plus<>;
using Product = cuda::std::multiplies<>;
using Or = cuda::std::bit_or<>;
using Min = cuda::minimum<>;
using Max = cuda::maximum<>;

CASE(sum_u32, wf_u32, Peer<wf_u32, Sum>);
CASE(prod_u32, wf_u32, Peer<wf_u32, Product>);
CASE(min_i32, wf_i32, Peer<wf_i32, Min>);
CASE(max_u32, wf_u32, Peer<wf_u32, Max>);
CASE(or_u32, wf_u32, Peer<wf_u32, Or>);
CASE(argmax_i32, wf_indexed_i32, Peer<wf_indexed_i32, ArgMax>);
CASE(sum_u64, wf_u64, Peer<wf_u64, Sum>);
CASE(prod_u64, wf_u64, Peer<wf_u64, Product>);
CASE(min_i64, wf_i64, Peer<wf_i64, Min>);
CASE(max_u64, wf_u64, Peer<wf_u64, Max>);
CASE(or_u64, wf_u64, Peer<wf_u64, Or>);
// CUB sends a __int128 through local memory, so it gets the struct, with which it is faster.
CASE(sum_u128, wf_u128, Peer<wf_u128, Call<wf_two_sum_u128>>);
CASE(prod_u128, wf_u128, Peer<wf_u128, Call<wf_two_prod_u128>>);
CASE(min_i128, wf_i128, Peer<wf_i128, Call<wf_two_min_i128>>);
CASE(max_u128, wf_u128, Peer<wf_u128, Call<wf_two_max_u128>>);
CASE(xor_u128, wf_u128, Peer<wf_u128, Call<wf_two_xor_u128>>);
CASE(sum_f16, wf_u16, HalfSum);
CASE(max_f16, wf_u16, Peer<__half, HalfMax>);
CASE(max_bf16, wf_u16, Peer<__nv_bfloat16, HalfMax>);
CASE(sum_f32, float, Peer<float, Sum>);
CASE(prod_f32, float, Peer<float, Product>);
CASE(min_f32, float, Peer<float, Call<wf_min_f32>>);
CASE(max_f32, float, Peer<float, Call<wf_max_f32>>);
CASE(absmax_f32, float, AbsMax);
CASE(argmax_f32, wf_indexed_f32, Peer<wf_indexed_f32, ArgMax>);
CASE(sum_f64, double, Peer<double, Sum>);
CASE(min_f64, double, Peer<double, Call<wf_min_f64>>);
CASE(max_f64, double, Peer<double, Call<wf_max_f64>>);
CASE(argmax_f64, wf_indexed_f64, Peer<wf_indexed_f64, ArgMax>);
CASE(max_f128, wf_f128, QuadMax);
CASE(sum_u16x2, wf_u32, Peer<wf_u32, Call<wf_add_u16x2>>);
CASE(min_i16x2, wf_u32, Peer<wf_u32, Call<wf_min_i16x2>>);
CASE(max_u16x2, wf_u32, Peer<wf_u32, Call<wf_max_u16x2>>);
CASE(sum_f16x2, wf_u32, Peer<__half2, Sum>);
CASE(min_f16x2, wf_u32, Peer<wf_u32, Call<wf_min_f16x2>>);
CASE(max_f16x2, wf_u32, Peer<wf_u32, Call<wf_max_f16x2>>);
CASE(sum_bf16x2, wf_u32, Peer<__nv_bfloat162, Sum>);
CASE(max_bf16x2, wf_u32, Peer<wf_u32, Call<wf_max_bf16x2>>);
CASE(max_f32x2, wf_f32x2, Peer<wf_f32x2, Call<wf_two_max_f32x2>>);
CASE(sum_c64, wf_c64, Peer<wf_c64, Call<wf_two_sum_c64>>);
CASE(sum_c128, wf_c128, Peer<wf_c128, Call<wf_two_sum_c128>>);
CASE(affine, Affine, Peer<Affine, Call<compose>>);

struct vote : Peer<wf_u32, Or> {
  VOTE_CASE_BODY(any, bool)
  __device__ static wf_u32 enter(bool x) { return x; }
  template <class T> __device__ static bool leave(wf_u32 x) { return x; }
};

template <class Case, int count = 32> struct Method {
  using type = typename Case::type;
  using state = typename Case::state;
  static constexpr int threads = count;
  __device__ static type feed(type result, type own) { return feed_back(result, own); }
  __device__ static type leave(state x) { return Case::template leave<type>(x); }
};

// The plain way: a butterfly of shuffles, word by word.
template <class Case, int width = 32> struct Tree : Method<Case> {
  __device__ static auto run(wf_group, typename Case::type x, wf_u32) {
    auto state = Case::enter(x);
    for (int mask = width / 2; mask > 0; mask /= 2) {
      auto other = Words<decltype(state)>::of(state);
      for (wf_u32 &word : other.word) word = __shfl_xor_sync(~0u, word, mask);
      state = typename Case::op()(state, other.value());
    }
    return Tree::leave(state);
  }
};

// `call` gets a cub::WarpReduce and the state. For a width that is no power of two, CUB runs only
// one logical warp in each warp, through shared memory.
template <class Case, int width, class Body>
__device__ auto with_cub_warp(typename Case::type x, Body call) {
  using Reduce = cub::WarpReduce<typename Case::state, width>;
  __shared__ typename Reduce::TempStorage storage[8];
  typename Case::state state = Case::enter(x);
  if ((width & (width - 1)) == 0 || threadIdx.x % 32 < width)
    state = call(Reduce(storage[threadIdx.x / 32]), state);
  return Method<Case>::leave(state);
}

template <class Case, int width = 32> struct CubWarp : Method<Case> {
  __device__ static auto run(wf_group, typename Case::type x, wf_u32) {
    return with_cub_warp<Case, width>(
        x, [](auto cub, auto state) { return cub.Reduce(state, typename Case::op()); });
  }
};
