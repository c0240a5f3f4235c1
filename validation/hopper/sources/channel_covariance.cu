// The tf32 covariance matrices of many recordings; a cluster splits one's samples, and adds up through shared memory.
#include <cooperative_groups.h>

#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kRecordings = 60, kChannels = 128, kSamples = 2048, kCluster = 4, kSteps = kSamples / kCluster / 32;
constexpr int kStages = 6, kThreads = 256;

struct Shared {
  union {
    Tile<float, kChannels> samples[kStages];
    float part[kChannels][kChannels + 8];
  };
  Pipeline<kStages> pipeline;
};

__global__ void __cluster_dims__(kCluster) __launch_bounds__(kThreads, 2)
    covariance(const __grid_constant__ CUtensorMap samples, float* matrices) {
  auto& shared = shared_storage<Shared>();
  const auto cluster = cooperative_groups::this_cluster();
  const int rank = blockIdx.x, first_row = threadIdx.x / 128 * 64;
  const auto load = [&](int step) {
    Barrier& full = shared.pipeline.produce(step, sizeof(shared.samples[0]));
    tma_load_hinted(&shared.samples[step % kStages], samples, full, evict_first_policy(), (rank * kSteps + step) * 32,
                    0, blockIdx.y);
  };
  if (threadIdx.x == 0) {
    shared.pipeline.init(2);
    for (int step = 0; step < kStages - 1; ++step) load(step);
  }
  __syncthreads();

  float sums[64];
#pragma unroll 1
  for (int step = 0; step < kSteps; ++step) {
    if (threadIdx.x == 0 && step + kStages - 1 < kSteps) load(step + kStages - 1);
    __syncwarp();
    const int stage = shared.pipeline.consume(step);
    wgmma_fence();
    multiply_tiles(sums, shared.samples[stage], first_row, shared.samples[stage], step > 0);
    wgmma_commit();
    wait_for_sums(sums);
    if (threadIdx.x % 128 == 0) shared.pipeline.release(step);
  }
  __syncthreads();
  for_pairs(sums, [&](int row, int column, float x, float y) {
    *reinterpret_cast<float2*>(&shared.part[first_row + row][column]) = {x, y};
  });
  cluster.sync();

  const int column = threadIdx.x % 32 * 4;
  for (int row = rank * kThreads / 32 + threadIdx.x / 32; row < kChannels; row += kCluster * kThreads / 32) {
    float4 total = {};
    for (int other = 0; other < kCluster; ++other) {
      const float4 part = *cluster.map_shared_rank(reinterpret_cast<float4*>(&shared.part[row][column]), other);
      total = {total.x + part.x / kSamples, total.y + part.y / kSamples, total.z + part.z / kSamples,
               total.w + part.w / kSamples};
    }
    *reinterpret_cast<float4*>(matrices + (blockIdx.y * kChannels + row) * kChannels + column) = total;
  }
  cluster.sync();
}

int main() {
  const auto samples = random_multiples<float>(kRecordings * kChannels * kSamples, 1, 512, 1.0F / 128);
  float* matrices = device_zeros<float>(kRecordings * kChannels * kChannels);
  launch<Shared>(covariance, dim3(kCluster, kRecordings), kThreads,
                 tiled_map(upload(samples), {kSamples, kChannels, kRecordings}, {32, kChannels, 1}, kSwizzle128,
                           CU_TENSOR_MAP_L2_PROMOTION_L2_256B),
                 matrices);
  const auto result = download_result(matrices, kRecordings * kChannels * kChannels);
  for_samples(result.size(), 4000, [&](int i) {
    const int first = i / kChannels, second = first / kChannels * kChannels + i % kChannels;
    REQUIRE(near(result[i], dot(&samples[first * kSamples], &samples[second * kSamples], kSamples) / kSamples));
  });
}
