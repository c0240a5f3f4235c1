// Causal bf16 attention with grouped queries: a producer feeds keys and values through one ring to two warpgroups.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kLength = 1024, kHeads = 32, kGroup = 4, kDepth = 128, kStages = 5;
constexpr float kLog2Scale = 1.442695F / 11.313708F;

/// 128 positions, as two halves of their depth.
using Positions = Tile<bf16, 128>[2];

struct Shared {
  Positions queries, ring[kStages];
  Pipeline<kStages> pipeline;
  Barrier queries_full;
};

/// d += a * b, where a is in registers and b has a row for each key.
__device__ __forceinline__ void add_values(float (&d)[64], const unsigned* a, uint64_t b) {
  SM90A_ASM("wgmma.mma_async.sync.aligned.m64n128k16.f32.bf16.bf16 " TEXT_64
            ", {%64, %65, %66, %67}, %68, 1, 1, 1, 1;" : SUMS_64("+f", 0) : "r"(a[0]),
            "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

__global__ void __launch_bounds__(384, 1)
    attend(const __grid_constant__ CUtensorMap queries, const __grid_constant__ CUtensorMap keys,
           const __grid_constant__ CUtensorMap values, bf16* result) {
  auto& shared = shared_storage<Shared>();
  const int head = blockIdx.x, diagonal = gridDim.y - 1 - blockIdx.y;  // the longest rows start first
  if (threadIdx.x == 0) {
    shared.pipeline.init(2);
    shared.queries_full.init(1);
  }
  __syncthreads();

  if (threadIdx.x < 128) {
    shrink_registers<24>();
    if (threadIdx.x == 0) {
      shared.queries_full.arrive_expecting(sizeof(Positions));
      for (int part = 0; part < 2; ++part)
        tma_load(&shared.queries[part], queries, shared.queries_full, part * 64, head, diagonal * 128);
#pragma unroll 1
      for (int step = 0; step < 2 * (diagonal + 1); ++step) {
        Barrier& full = shared.pipeline.produce(step, sizeof(Positions));
        for (int part = 0; part < 2; ++part) {
          tma_load(&shared.ring[step % kStages][part], step % 2 == 0 ? keys : values, full, part * 64, head / kGroup,
                   step / 2 * 128);
        }
      }
    }
  } else {
    grow_registers<240>();
    const int first_row = (threadIdx.x / 128 - 1) * 64;
    const bool leads = threadIdx.x % 128 == 0;
    RunningSoftmax softmax;
    float output[64] = {};
    shared.queries_full.wait(0);
#pragma unroll 1
    for (int tile = 0; tile <= diagonal; ++tile) {
      float scores[64];
      const Positions& key_tile = shared.ring[shared.pipeline.consume(2 * tile)];
      wgmma_fence();
      multiply_tiles(scores, shared.queries[0], first_row, key_tile[0], false);
      multiply_tiles(scores, shared.queries[1], first_row, key_tile[1], true);
      wgmma_commit();
      wait_for_sums(scores);
      if (leads) shared.pipeline.release(2 * tile);
      if (tile == diagonal) {
#pragma unroll
        for (int i = 0; i < 64; ++i) {
          if (column_of_sum(i) > first_row + row_of_sum(i)) scores[i] = -INFINITY;
        }
      }

      unsigned weights[32];
      softmax.weigh<__nv_bfloat162>(scores, kLog2Scale, weights, output);
      const Positions& value_tile = shared.ring[shared.pipeline.consume(2 * tile + 1)];
      pin(weights);
      pin(output);
      wgmma_fence();
#pragma unroll
      for (int part = 0; part < 8; ++part) add_values(output, weights + 4 * part, value_tile[0].descriptor(16 * part));
      wgmma_commit();
      wait_for_sums(output);
      if (leads) shared.pipeline.release(2 * tile + 1);
    }
    softmax.normalise(output);
    bf16* corner = result + ((diagonal * 128 + first_row) * kHeads + head) * kDepth;
    for_pairs(output, [&](int row, int column, float x, float y) {
      *reinterpret_cast<__nv_bfloat162*>(corner + row * kHeads * kDepth + column) = __floats2bfloat162_rn(x, y);
    });
  }
}

int main() {
  constexpr int kSharedHeads = kHeads / kGroup;
  const auto queries = random_multiples<bf16>(kLength * kHeads * kDepth, 1, 400, 0.01F);
  const auto keys = random_reals<bf16>(kLength * kSharedHeads * kDepth, 2), values = random_reals<bf16>(keys.size(), 3);
  const auto map = [](const std::vector<bf16>& heads) {
    return tiled_map(upload(heads), {kDepth, heads.size() / kDepth / kLength, kLength}, {64, 1, 128}, kSwizzle128);
  };
  bf16* output = device_zeros<bf16>(queries.size());
  launch<Shared>(attend, dim3(kHeads, kLength / 128), 384, map(queries), map(keys), map(values), output);
  const auto result = download_result(output, queries.size());
  for_samples(kLength * kHeads, 100, [&](int i) {
    const int first = i % kHeads / kGroup * kDepth;
    const auto expected = attend_on_host(&queries[i * kDepth], &keys[first], &values[first], i / kHeads + 1,
                                         kSharedHeads * kDepth, kDepth);
    for (int d = 0; d < kDepth; ++d) REQUIRE(near(float(result[i * kDepth + d]), expected[d], 5e-3));
  });
}
