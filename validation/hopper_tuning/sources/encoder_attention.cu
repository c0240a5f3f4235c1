// Unmasked f16 attention over packed queries, keys and values, with one warpgroup a block and two buffers.
#include "hopper.cuh"

constexpr int kBatch = 4, kLength = 512, kHeads = 16, kDepth = 64, kSteps = kLength / 128;
constexpr int kQuery = 0, kKey = 1, kValue = 2;
constexpr float kLog2Scale = 1.442695F / 8;

struct Shared {
  Tile<half, 64> queries;
  Tile<half, 128> keys[2], values[2];
  Barrier queries_full, full[2];
};

/// d += a * b, where a is in registers and b has a row for each key.
__device__ __forceinline__ void add_values(float (&d)[32], const unsigned* a, uint64_t b) {
  SM90A_ASM("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " TEXT_32
            ", {%32, %33, %34, %35}, %36, 1, 1, 1, 1;" : SUMS_32("+f", 0) : "r"(a[0]),
            "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
}

__global__ void __launch_bounds__(128, 3)
    attend(const __grid_constant__ CUtensorMap packed, const __grid_constant__ CUtensorMap result) {
  auto& shared = shared_storage<Shared>();
  const int first_query = blockIdx.x * 64, head = blockIdx.y, sequence = blockIdx.z;
  const auto load_step = [&](int step) {
    Barrier& full = shared.full[step % 2];
    full.arrive_expecting(2 * sizeof(shared.keys[0]));
    for (int row = 0; row < 128; row += 64) {
      tma_load(shared.keys[step % 2].row(row), packed, full, 0, head, kKey, step * 128 + row, sequence);
      tma_load(shared.values[step % 2].row(row), packed, full, 0, head, kValue, step * 128 + row, sequence);
    }
  };
  if (threadIdx.x == 0) {
    shared.queries_full.init(1);
    for (Barrier& full : shared.full) full.init(1);
    shared.queries_full.arrive_expecting(sizeof(shared.queries));
    tma_load(&shared.queries, packed, shared.queries_full, 0, head, kQuery, first_query, sequence);
    load_step(0);
    load_step(1);
  }
  __syncthreads();
  shared.queries_full.wait(0);

  RunningSoftmax softmax;
  float output[32] = {};
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    float scores[64];
    shared.full[step % 2].wait(step / 2);
    wgmma_fence();
    multiply_tiles(scores, shared.queries, 0, shared.keys[step % 2], false);
    wgmma_commit();
    wait_for_sums(scores);

    unsigned weights[32];
    softmax.weigh<half2>(scores, kLog2Scale, weights, output);
    pin(weights);
    pin(output);
    wgmma_fence();
#pragma unroll
    for (int part = 0; part < 8; ++part)
      add_values(output, weights + 4 * part, shared.values[step % 2].descriptor(16 * part));
    wgmma_commit();
    wait_for_sums(output);
    __syncthreads();
    if (threadIdx.x == 0 && step + 2 < kSteps) load_step(step + 2);
  }

  softmax.normalise(output);
  for_pairs(output, [&](int row, int column, float x, float y) {
    shared.queries.at<half2>(row, column) = __floats2half2_rn(x, y);
  });
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    tma_store(result, &shared.queries, 0, head, first_query, sequence);
    finish_stores();
  }
}

int main() {
  constexpr int kWidth = kHeads * kDepth, kTokens = kBatch * kLength;
  const auto packed = random_multiples<half>(kTokens * 3 * kWidth, 1, 1000, 0.002F);
  half* output = device_zeros<half>(kTokens * kWidth);
  launch<Shared>(attend, dim3(kLength / 64, kHeads, kBatch), 128,
                 tiled_map(upload(packed), {kDepth, kHeads, 3, kLength, kBatch}, {64, 1, 1, 64, 1}, kSwizzle128),
                 tiled_map(output, {kDepth, kHeads, kLength, kBatch}, {64, 1, 64, 1}, kSwizzle128));
  const auto result = download_result(output, kTokens * kWidth);
  for_samples(kTokens * kHeads, 64, [&](int i) {
    const int token = i / kHeads;
    const half* first = &packed[token / kLength * kLength * 3 * kWidth + i % kHeads * kDepth];
    const auto expected = attend_on_host(first + token % kLength * 3 * kWidth, first + kKey * kWidth,
                                         first + kValue * kWidth, kLength, 3 * kWidth, kDepth);
    for (int d = 0; d < kDepth; ++d) REQUIRE(near(float(result[i * kDepth + d]), expected[d], 2e-3));
  });
}
