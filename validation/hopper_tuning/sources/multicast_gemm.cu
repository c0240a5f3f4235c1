// A bf16 matrix product with a producer and two consumer warpgroups; pairs of blocks share B by multicast.
#include "hopper.cuh"

constexpr int kM = 2048, kN = 2048, kK = 1280, kStages = 4, kSteps = kK / 64;

struct Shared {
  Tile<bf16, 128> a[kStages];
  Tile<bf16, 256> b[kStages];
  Pipeline<kStages> pipeline;
};

__global__ void __cluster_dims__(2) __launch_bounds__(384, 1)
    multiply(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
             const __grid_constant__ CUtensorMap c) {
  auto& shared = shared_storage<Shared>();
  const int top = blockIdx.x * 128, left = blockIdx.y * 256, rank = blockIdx.x % 2;
  if (threadIdx.x == 0) {
    prefetch_map(a);
    prefetch_map(b);
    shared.pipeline.init(4);  // the consumers of both blocks
  }
  sync_cluster();

  if (threadIdx.x < 128) {
    shrink_registers<40>();
    if (threadIdx.x == 0) {
      for (int step = 0; step < kSteps; ++step) {
        Barrier& full = shared.pipeline.produce(step, sizeof(shared.a[0]) + sizeof(shared.b[0]));
        tma_load(&shared.a[step % kStages], a, full, step * 64, top);
        tma_multicast(shared.b[step % kStages].row(rank * 128), b, full, 0b11, step * 64, left + rank * 128);
      }
    }
    __syncwarp();
    sync_cluster();
  } else {
    grow_registers<232>();
    const int first_row = (threadIdx.x / 128 - 1) * 64, thread = threadIdx.x % 128;
    float sums[128];
    for (int step = 0; step < kSteps; ++step) {
      const int stage = shared.pipeline.consume(step);
      wgmma_fence();
      multiply_tiles(sums, shared.a[stage], first_row, shared.b[stage], step > 0);
      wgmma_commit();
      wgmma_wait<1>();
      if (step > 0 && thread < 2) shared.pipeline.release_in_block(step - 1, thread);
    }
    wait_for_sums(sums);

    // The warpgroup's rows of A's buffers are now free to hold its results.
    sync_warpgroup();
    for_pairs(sums, [&](int row, int column, float x, float y) {
      shared.a[column / 64].at<__nv_bfloat162>(first_row + row, column % 64) = __floats2bfloat162_rn(x, y);
    });
    fence_async_proxy();
    sync_warpgroup();
    if (thread == 0) {
      for (int part = 0; part < 4; ++part)
        tma_store(c, shared.a[part].row(first_row), left + part * 64, top + first_row);
      finish_stores();
    }
    __syncwarp();
    sync_cluster();  // the other block may still arrive at this one's barriers
  }
}

int main() {
  const auto a = random_reals<bf16>(kM * kK, 1), b = random_reals<bf16>(kN * kK, 2);
  bf16* c = device_zeros<bf16>(kM * kN);
  launch<Shared>(multiply, dim3(kM / 128, kN / 256), 384, tiled_map(upload(a), {kK, kM}, {64, 128}, kSwizzle128),
                 tiled_map(upload(b), {kK, kN}, {64, 128}, kSwizzle128), tiled_map(c, {kN, kM}, {64, 64}, kSwizzle128));
  const auto result = download_result(c, kM * kN);
  for_samples(kM * kN, 2000,
              [&](int i) { REQUIRE(near(float(result[i]), dot(&a[i / kN * kK], &b[i % kN * kK], kK), 5e-3)); });
}
