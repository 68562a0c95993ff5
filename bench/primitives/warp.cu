// Full warps, with the result in every lane, beside CUB (first lane only) and a shuffle tree.
#include "cases.cuh"

template <class Case> struct Ours : Method<Case> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32) { return Case::warp(g, x); }
};

// The same method in a chain of plain additions, where the words of a wide result overlap.
template <class Base> struct Added : Base {
  using T = typename Base::type;
  __device__ static T feed(T result, T own) { return result + own; }
};

// What the NaN rule costs: keys alone would lose a NaN whose sign is set.
struct KeysAlone : Method<max_f32> {
  __device__ static float run(wf_group g, float x, wf_u32) {
    return wf_f32_from_key(wf_warp_max_u32(g, wf_key_f32(x)));
  }
};

template <class... Cases> void added_rows(Bench &b) {
  (b.row(std::string(Cases::name) + " chained by +", b.time<Added<Ours<Cases>>>("ours"),
         b.time<Added<CubWarp<Cases>>>("CUB"), {b.time<Added<Tree<Cases>>>("tree")}),
   ...);
}

template <class... Cases> void rows(Bench &b) {
  (b.row(Cases::name, b.time<Ours<Cases>>("ours"), b.time<CubWarp<Cases>>("CUB"),
         {b.time<Tree<Cases>>("tree")}),
   ...);
}

int main() {
  Bench b;
  rows<vote, sum_u32, prod_u32, min_i32, max_u32, or_u32, argmax_i32>(b);
  rows<sum_u64, prod_u64, min_i64, max_u64, or_u64>(b);
  rows<sum_u128, prod_u128, min_i128, max_u128, xor_u128>(b);
  rows<sum_f16, max_f16, max_bf16, sum_f32, prod_f32, min_f32, max_f32, absmax_f32, argmax_f32>(b);
  rows<sum_f64, min_f64, max_f64, argmax_f64, max_f128>(b);
  rows<sum_u16x2, min_i16x2, max_u16x2, sum_f16x2, min_f16x2, max_f16x2, sum_bf16x2, max_bf16x2>(b);
  rows<max_f32x2, sum_c64, sum_c128>(b);
  added_rows<sum_u32, sum_u64, max_u64, or_u64, max_f32>(b);
  b.row("max_f32, no NaN rule, by +", b.time<Added<KeysAlone>>("ours"),
        b.time<Added<CubWarp<max_f32>>>("CUB"), {b.time<Added<Tree<max_f32>>>("tree")});
}
