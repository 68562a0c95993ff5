// Logical warps, partial counts and segments, beside CUB and the candidates that lost.
#include "cases.cuh"

template <class Case, int width> struct First : Method<Case> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32) {
    return Case::lanes_first(g, x, width, width);
  }
};

template <class Case, int width> struct Every : Method<Case> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32) {
    return Case::lanes(g, x, width, width);
  }
};

template <class Case, int width> struct Partial : Method<Case> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32 valid) {
    return Case::lanes_first(g, x, width, valid);
  }
};

template <class Case, int width> struct CubPartial : Method<Case> {
  __device__ static auto run(wf_group, typename Case::type x, wf_u32 valid) {
    return with_cub_warp<Case, width>(
        x, [=](auto cub, auto state) { return cub.Reduce(state, typename Case::op(), valid); });
  }
};

// One full-warp reduction for each logical warp, the other lanes padded.
template <int width> struct ReduxEach : Method<sum_u32> {
  __device__ static wf_u32 run(wf_group g, wf_u32 x, wf_u32) {
    wf_u32 result = 0;
    for (int run = 0; run < 32 / width; run++) {
      bool mine = wf_lane(g) / width == run;
      wf_u32 sum = wf_warp_sum_u32(g, mine ? x : 0);
      if (mine) result = sum;
    }
    return result;
  }
};

// Flags come from the data, so that finding the segments is part of the chain.
template <class T> __device__ bool flag_of(T x) { return Words<T>::of(x).word[0] % 8 == 0; }

template <class Case, bool heads> struct Segments : Method<Case> {
  __device__ static auto run(wf_group g, typename Case::type x, wf_u32) {
    return heads ? Case::head_segments(g, x, flag_of(x)) : Case::tail_segments(g, x, flag_of(x));
  }
};

template <class Case, bool heads> struct CubSegments : Method<Case> {
  __device__ static auto run(wf_group, typename Case::type x, wf_u32) {
    return with_cub_warp<Case, 32>(x, [flag = flag_of(x)](auto cub, auto state) {
      typename Case::op op;
      return heads ? cub.HeadSegmentedReduce(state, flag, op)
                   : cub.TailSegmentedReduce(state, flag, op);
    });
  }
};

// No vote: the tail flag travels with the value.
struct CarriedFlag : Method<sum_u32> {
  __device__ static wf_u32 run(wf_group g, wf_u32 x, wf_u32) {
    bool closed = flag_of(x) || wf_lane(g) == 31;
    for (int distance = 1; distance < 32; distance *= 2) {
      wf_u32 later = wf_shuffle_word_down(x, distance),
             ends = wf_shuffle_word_down(closed, distance);
      if (!closed) x += later;
      closed |= ends;
    }
    return x;
  }
};

// The shuffle's own range test, with the segment's last lane as its limit.
struct ClampedShuffle : Method<sum_u32> {
  __device__ static wf_u32 run(wf_group g, wf_u32 x, wf_u32) {
    wf_u32 tails = wf_ballot(flag_of(x)) & ~0u << wf_lane(g) | 0x80000000u;
    wf_u32 last = __popc(~tails & (tails - 1));
    for (int distance = 1; distance < 32; distance *= 2)
      asm volatile("{ .reg .pred p; .reg .u32 t; shfl.sync.down.b32 t|p, %0, %1, %2, -1; @p "
                   "add.u32 %0, %0, t; }"
                   : "+r"(x)
                   : "r"(distance), "r"(last));
    return x;
  }
};

// redux with each segment as its member mask.
struct MaskedRedux : Method<sum_u32> {
  __device__ static wf_u32 run(wf_group g, wf_u32 x, wf_u32) {
    wf_u32 tails = wf_ballot(flag_of(x));
    wf_u32 segment = __popc(tails & ((1u << wf_lane(g)) - 1));
    return __reduce_add_sync(__match_any_sync(~0u, segment), x);
  }
};

template <class Case> std::string label(const char *what, int n) {
  return std::string(Case::name) + " " + what + " " + std::to_string(n);
}

template <class Case, int... width> void widths(Bench &b) {
  (b.row(label<Case>("width", width), b.time<First<Case, width>>("ours"),
         b.time<CubWarp<Case, width>>("CUB"), {b.time<Every<Case, width>>("every lane")}),
   ...);
}

template <int width, class... Cases> void partial(Bench &b, wf_u32 valid) {
  (b.row(label<Cases>("valid", valid) + " of " + std::to_string(width),
         b.time<Partial<Cases, width>>("ours", valid),
         b.time<CubPartial<Cases, width>>("CUB", valid)),
   ...);
}

template <bool heads, class... Cases> void segments(Bench &b) {
  (b.row(std::string(Cases::name) + (heads ? " head segments" : " tail segments"),
         b.time<Segments<Cases, heads>>("ours"), b.time<CubSegments<Cases, heads>>("CUB")),
   ...);
}

int main() {
  Bench b;
  widths<sum_u32, 2, 4, 8, 16, 3, 12, 24>(b);
  widths<sum_f32, 2, 4, 8, 16, 3, 12, 24>(b);
  widths<max_f32, 4, 16, 24>(b);
  widths<max_f16, 4, 16>(b);
  widths<absmax_f32, 4, 16>(b);
  widths<argmax_f32, 4, 16>(b);
  widths<sum_u64, 4, 16>(b);
  widths<vote, 4, 16, 12>(b);
  widths<affine, 4, 7, 16, 32>(b);
  b.row("sum_u32 width 16", b.time<First<sum_u32, 16>>("ours"), b.time<CubWarp<sum_u32, 16>>("CUB"),
        {b.time<ReduxEach<16>>("redux each")});
  b.row("sum_u32 width 8", b.time<First<sum_u32, 8>>("ours"), b.time<CubWarp<sum_u32, 8>>("CUB"),
        {b.time<ReduxEach<8>>("redux each")});
  partial<32, vote, sum_u32, sum_u64, sum_f32, max_f32, sum_f64, affine>(b, 21);
  partial<8, vote, sum_u32, sum_f32>(b, 5);
  segments<true, sum_u32, sum_u64, sum_f32, max_f32, sum_f64, argmax_f32, affine>(b);
  segments<false, sum_f32, affine>(b);
  b.row("sum_u32 tail segments", b.time<Segments<sum_u32, false>>("ours"),
        b.time<CubSegments<sum_u32, false>>("CUB"),
        {b.time<CarriedFlag>("carried flag"), b.time<ClampedShuffle>("clamped shuffle"),
         b.time<MaskedRedux>("masked redux")});
}
