// A persistent f16 dense layer with bias and ReLU: two consumer warpgroups take turns, so one stores as the other
// multiplies.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kM = 4096, kN = 1536, kK = 640, kSteps = kK / 64, kStages = 5, kBlocks = 132;
constexpr int kAcross = kN / 128, kTiles = kM / 128 * kAcross;

struct Shared {
  Tile<half, 128> a[kStages], b[kStages], out[2][2];
  Pipeline<kStages> pipeline;
  Barrier turn[2];
};

__global__ void __launch_bounds__(384, 1)
    dense_layer(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                const __grid_constant__ CUtensorMap c, const float* __restrict__ bias) {
  auto& shared = shared_storage<Shared>();
  if (threadIdx.x == 0) {
    shared.pipeline.init(1);
    for (Barrier& turn : shared.turn) turn.init(128);
  }
  __syncthreads();

  if (threadIdx.x < 128) {
    shrink_registers<40>();
    if (threadIdx.x == 0) {
      unsigned step = 0;
      for (int tile = blockIdx.x; tile < kTiles; tile += kBlocks) {
        for (int k = 0; k < kK; k += 64, ++step) {
          Barrier& full = shared.pipeline.produce(step, 2 * sizeof(shared.a[0]));
          tma_load(&shared.a[step % kStages], a, full, k, tile / kAcross * 128);
          tma_load(&shared.b[step % kStages], b, full, k, tile % kAcross * 128);
        }
      }
    }
  } else {
    grow_registers<232>();
    const int consumer = threadIdx.x / 128 - 1;
    const bool leads = threadIdx.x % 128 == 0;
    for (int round = consumer; blockIdx.x + round * kBlocks < kTiles; round += 2) {
      const int tile = blockIdx.x + round * kBlocks, top = tile / kAcross * 128, left = tile % kAcross * 128;
      if (round > 0) shared.turn[consumer].wait((round - 1) / 2);
      float upper[64], lower[64];
      for (int i = 0; i < kSteps; ++i) {
        const int stage = shared.pipeline.consume(round * kSteps + i);
        wgmma_fence();
        multiply_tiles(upper, shared.a[stage], 0, shared.b[stage], i > 0);
        multiply_tiles(lower, shared.a[stage], 64, shared.b[stage], i > 0);
        wgmma_commit();
        wgmma_wait<1>();
        if (i > 0 && leads) shared.pipeline.release(round * kSteps + i - 1);
      }
      shared.turn[1 - consumer].arrive();
      wait_for_sums(upper);
      pin(lower);
      if (leads) {
        shared.pipeline.release((round + 1) * kSteps - 1);
        wait_for_stores();
      }
      sync_warpgroup();

      const auto activate = [&](int row, int column, float x, float y) {
        const float2 shift = *reinterpret_cast<const float2*>(bias + left + column);
        shared.out[consumer][column / 64].at<half2>(row, column % 64) =
            __floats2half2_rn(fmaxf(x + shift.x, 0), fmaxf(y + shift.y, 0));
      };
      for_pairs(upper, activate);
      for_pairs(lower, [&](int row, int column, float x, float y) { activate(row + 64, column, x, y); });
      fence_async_proxy();
      sync_warpgroup();
      if (leads) {
        for (int part = 0; part < 2; ++part) tma_store(c, &shared.out[consumer][part], left + part * 64, top);
        commit_stores();
      }
    }
    if (leads) wait_for_stores();
  }
}

int main() {
  const auto a = random_multiples<half>(kM * kK, 1, 1000, 0.001F), b = random_multiples<half>(kN * kK, 2, 1000, 0.001F);
  const auto bias = random_reals<float>(kN, 3);
  half* c = device_zeros<half>(kM * kN);
  launch<Shared>(dense_layer, kBlocks, 384, tiled_map(upload(a), {kK, kM}, {64, 128}, kSwizzle128),
                 tiled_map(upload(b), {kK, kN}, {64, 128}, kSwizzle128), tiled_map(c, {kN, kM}, {64, 128}, kSwizzle128),
                 upload(bias));
  const auto result = download_result(c, kM * kN);
  for_samples(kM * kN, 2000, [&](int i) {
    REQUIRE(near(float(result[i]), std::max(0.0, dot(&a[i / kN * kK], &b[i % kN * kK], kK) + bias[i % kN]), 1e-3));
  });
}
