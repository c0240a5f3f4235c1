// 3x3 max pooling of f16 images by persistent blocks. TMA prefetches, and pads with NaN, which a maximum ignores.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kImages = 28, kSide = 112, kHalf = kSide / 2, kChannels = 64, kAcross = kHalf / 8;
constexpr int kTiles = kImages * kAcross * kAcross, kBlocks = 132, kStages = 3, kWorkers = 512;

struct alignas(16) Eight {
  half2 pairs[4];
};

struct Shared {
  Eight in[kStages][17][17][kChannels / 8], out[2][kWorkers];
  Pipeline<kStages> pipeline;
};

__device__ int3 corner_of(int tile) {
  return {tile % kAcross * 8, tile / kAcross % kAcross * 8, tile / (kAcross * kAcross)};
}

__global__ void __launch_bounds__(kWorkers + 32)
    pool(const __grid_constant__ CUtensorMap input, const __grid_constant__ CUtensorMap output) {
  auto& shared = shared_storage<Shared>();
  if (threadIdx.x == 0) shared.pipeline.init(1);
  __syncthreads();

  if (threadIdx.x == kWorkers) {
    for (int tile = blockIdx.x, step = 0; tile < kTiles; tile += kBlocks, ++step) {
      const int3 at = corner_of(tile), next = corner_of(tile + kBlocks);
      Barrier& full = shared.pipeline.produce(step, sizeof(shared.in[0]));
      tma_load(shared.in[step % kStages], input, full, 0, 2 * at.x - 1, 2 * at.y - 1, at.z);
      if (step >= kStages - 1 && next.z < kImages) tma_prefetch(input, 0, 2 * next.x - 1, 2 * next.y - 1, next.z);
    }
  } else if (threadIdx.x < kWorkers) {
    const int group = threadIdx.x % 8, x = threadIdx.x / 8 % 8 * 2, y = threadIdx.x / 64 * 2;
    for (int tile = blockIdx.x, step = 0; tile < kTiles; tile += kBlocks, ++step) {
      const auto& in = shared.in[shared.pipeline.consume(step)];
      Eight most = in[y][x][group];
#pragma unroll
      for (int tap = 1; tap < 9; ++tap) {
        const Eight other = in[y + tap / 3][x + tap % 3][group];
        for (int i = 0; i < 4; ++i) most.pairs[i] = __hmax2(most.pairs[i], other.pairs[i]);
      }
      shared.out[step % 2][threadIdx.x] = most;
      fence_async_proxy();
      if (threadIdx.x == 0) wait_for_stores();  // frees the other buffer for the next step
      asm volatile("bar.sync 1, %0;" ::"n"(kWorkers) : "memory");
      if (threadIdx.x == 0) {
        const int3 at = corner_of(tile);
        shared.pipeline.release(step);
        tma_store(output, shared.out[step % 2], 0, at.x, at.y, at.z);
        commit_stores();
      }
    }
    if (threadIdx.x == 0) wait_for_stores();
  }
}

int main() {
  const auto input = random_multiples<half>(kImages * kSide * kSide * kChannels, 1, 1000, 0.01F);
  half* output = device_zeros<half>(input.size() / 4);
  launch<Shared>(pool, kBlocks, kWorkers + 32,
                 tiled_map(upload(input), {kChannels, kSide, kSide, kImages}, {kChannels, 17, 17, 1}, kNoSwizzle,
                           CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA),
                 tiled_map(output, {kChannels, kHalf, kHalf, kImages}, {kChannels, 8, 8, 1}));
  const auto result = download_result(output, input.size() / 4);
  for_samples(result.size(), 50000, [&](int i) {
    const int pixel = i / kChannels, x = pixel % kHalf * 2, y = pixel / kHalf % kHalf * 2,
              image = pixel / (kHalf * kHalf);
    float most = -INFINITY;
    for (int row = std::max(y - 1, 0); row <= y + 1; ++row) {
      for (int column = std::max(x - 1, 0); column <= x + 1; ++column) {
        most = std::max(most, float(input[((image * kSide + row) * kSide + column) * kChannels + i % kChannels]));
      }
    }
    REQUIRE(float(result[i]) == most);
  });
}
