// A small but deep tf32 matrix product, split along K; TMA prefetches the operands and adds up the parts.
#include "hopper.cuh"

constexpr int kM = 512, kN = 512, kK = 6144, kSplits = 8, kSteps = kK / kSplits / 32, kStages = 5, kAhead = 8;

struct Shared {
  Tile<float, 128> a[kStages], b[kStages];
  Pipeline<kStages> pipeline;
};

__global__ void __launch_bounds__(288)
    multiply_part(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                  const __grid_constant__ CUtensorMap c) {
  auto& shared = shared_storage<Shared>();
  const int top = blockIdx.x * 128, left = blockIdx.y * 128;
  if (threadIdx.x == 0) shared.pipeline.init(2);
  __syncthreads();

  if (threadIdx.x == 256) {
    for (int step = 0; step < kSteps; ++step) {
      const int k = (blockIdx.z * kSteps + step) * 32;
      Barrier& full = shared.pipeline.produce(step, 2 * sizeof(shared.a[0]));
      tma_load(&shared.a[step % kStages], a, full, k, top);
      tma_load(&shared.b[step % kStages], b, full, k, left);
      // The blocks on the diagonal prefetch for their row and column.
      if (top == left && step + kAhead < kSteps) {
        tma_prefetch(a, k + kAhead * 32, top);
        tma_prefetch(b, k + kAhead * 32, left);
      }
    }
  } else if (threadIdx.x < 256) {
    const int first_row = threadIdx.x / 128 * 64;
    const bool leads = threadIdx.x % 128 == 0;
    float sums[64];
    for (int step = 0; step < kSteps; ++step) {
      const int stage = shared.pipeline.consume(step);
      wgmma_fence();
      multiply_tiles(sums, shared.a[stage], first_row, shared.b[stage], step > 0);
      wgmma_commit();
      wgmma_wait<1>();
      if (step > 0 && leads) shared.pipeline.release(step - 1);
    }
    wait_for_sums(sums);

    // The warpgroup's rows of A's buffers are now free to hold its results.
    sync_warpgroup();
    for_pairs(sums, [&](int row, int column, float x, float y) {
      shared.a[column / 32].at<float2>(first_row + row, column % 32) = {x, y};
    });
    fence_async_proxy();
    sync_warpgroup();
    if (leads) {
      for (int part = 0; part < 4; ++part) tma_add(c, shared.a[part].row(first_row), left + part * 32, top + first_row);
      finish_stores();
    }
  }
}

int main() {
  const auto a = random_multiples<float>(kM * kK, 1, 32, 1.0F / 32),
             b = random_multiples<float>(kN * kK, 2, 32, 1.0F / 32);
  float* c = device_zeros<float>(kM * kN);
  launch<Shared>(multiply_part, dim3(kM / 128, kN / 128, kSplits), 288,
                 tiled_map(upload(a), {kK, kM}, {32, 128}, kSwizzle128),
                 tiled_map(upload(b), {kK, kN}, {32, 128}, kSwizzle128), tiled_map(c, {kN, kM}, {32, 64}, kSwizzle128));
  const auto result = download_result(c, kM * kN);
  for_samples(kM * kN, 2000, [&](int i) { REQUIRE(near(result[i], dot(&a[i / kN * kK], &b[i % kN * kK], kK))); });
}
