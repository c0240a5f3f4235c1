// An fp8 matrix product with a scale for each 128 along K; clusters of 2x2 blocks multicast both operands.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kM = 2048, kN = 2048, kK = 1536, kSteps = kK / 128, kStages = 4;

struct Shared {
  Tile<fp8, 128> a[kStages], b[kStages];
  Pipeline<kStages> pipeline;
};

__global__ void __cluster_dims__(2, 2) __launch_bounds__(384, 1)
    multiply_scaled(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                    const float* __restrict__ row_scales, const float* __restrict__ tile_scales, bf16* c) {
  auto& shared = shared_storage<Shared>();
  const int left = blockIdx.x * 128, top = blockIdx.y * 128, x = blockIdx.x % 2, y = blockIdx.y % 2;
  if (threadIdx.x == 0) shared.pipeline.init(6);  // two consumers each here, beside and above or below
  sync_cluster();

  if (threadIdx.x < 128) {
    shrink_registers<24>();
    if (threadIdx.x == 0) {
#pragma unroll 1
      for (int step = 0; step < kSteps; ++step) {
        Barrier& full = shared.pipeline.produce(step, 2 * sizeof(shared.a[0]));
        tma_multicast(shared.a[step % kStages].row(x * 64), a, full, 0b0011 << 2 * y, step * 128, top + x * 64);
        tma_multicast(shared.b[step % kStages].row(y * 64), b, full, 0b0101 << x, step * 128, left + y * 64);
      }
    }
    __syncwarp();
    sync_cluster();
  } else {
    grow_registers<240>();
    const int first_row = (threadIdx.x / 128 - 1) * 64, thread = threadIdx.x % 128;
    float sums[64] = {};
#pragma unroll 1
    for (int step = 0; step < kSteps; ++step) {
      const float* scale_of_row = row_scales + step * kM + top + first_row;
      const float tile_scale = tile_scales[blockIdx.x * kSteps + step];
      const float scales[2] = {scale_of_row[row_of_sum(0)] * tile_scale, scale_of_row[row_of_sum(2)] * tile_scale};
      const int stage = shared.pipeline.consume(step);
      float part[64];
      wgmma_fence();
      multiply_tiles(part, shared.a[stage], first_row, shared.b[stage], false);
      wgmma_commit();
      wait_for_sums(part);
      if (thread < 3) shared.pipeline.release_in_block(step, (2 * y + x) ^ thread);
#pragma unroll
      for (int i = 0; i < 64; ++i) sums[i] += part[i] * scales[i / 2 % 2];
    }
    bf16* corner = c + (top + first_row) * kN + left;
    for_pairs(sums, [&](int row, int column, float first, float second) {
      *reinterpret_cast<__nv_bfloat162*>(corner + row * kN + column) = __floats2bfloat162_rn(first, second);
    });
    sync_cluster();  // the other blocks may still arrive at this one's barriers
  }
}

int main() {
  const auto a = random_multiples<fp8>(kM * kK, 1, 8, 0.125F), b = random_multiples<fp8>(kN * kK, 2, 8, 0.125F);
  const auto row_scales = random_reals<float>(kSteps * kM, 3), tile_scales = random_reals<float>(kN / 128 * kSteps, 4);
  bf16* c = device_zeros<bf16>(kM * kN);
  launch<Shared>(multiply_scaled, dim3(kN / 128, kM / 128), 384, tiled_map(upload(a), {kK, kM}, {128, 64}, kSwizzle128),
                 tiled_map(upload(b), {kK, kN}, {128, 64}, kSwizzle128), upload(row_scales), upload(tile_scales), c);
  const auto result = download_result(c, kM * kN);
  for_samples(kM * kN, 1000, [&](int i) {
    const int row = i / kN, column = i % kN;
    double sum = 0;
    for (int step = 0; step < kSteps; ++step) {
      sum += dot(&a[row * kK + step * 128], &b[column * kK + step * 128], 128) * row_scales[step * kM + row] *
             tile_scales[column / 128 * kSteps + step];
    }
    REQUIRE(near(float(result[i]), sum, 5e-3));
  });
}
