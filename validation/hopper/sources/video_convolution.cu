// A 3x3x3 bf16 convolution of video clips that halves their width and height, by im2col in five dimensions.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kClips = 4, kFrames = 8, kSide = 56, kHalf = kSide / 2, kChannels = 64, kFilters = 128, kTaps = 27;
constexpr int kPixels = kClips * kFrames * kHalf * kHalf, kConsumers = 3, kRows = kConsumers * 64, kStages = 5;

struct Shared {
  Tile<bf16, kRows> pixels[kStages];
  Tile<bf16, kFilters> weights[kStages];
  Pipeline<kStages> pipeline;
};

/// The input at the centre of an output pixel's filter.
struct Centre {
  int x, y, frame, clip;
  __host__ __device__ explicit Centre(int pixel)
      : x(pixel % kHalf * 2),
        y(pixel / kHalf % kHalf * 2),
        frame(pixel / (kHalf * kHalf) % kFrames),
        clip(pixel / (kHalf * kHalf * kFrames)) {}
};

__global__ void __launch_bounds__(512, 1)
    convolve(const __grid_constant__ CUtensorMap input, const __grid_constant__ CUtensorMap weights,
             const __grid_constant__ CUtensorMap output) {
  auto& shared = shared_storage<Shared>();
  if (threadIdx.x == 0) {
    prefetch_map(output);
    shared.pipeline.init(kConsumers);
  }
  __syncthreads();

  if (threadIdx.x < 128) {
    shrink_registers<32>();
    if (threadIdx.x == 0) {
      const Centre first(blockIdx.x * kRows);
#pragma unroll 1
      for (unsigned tap = 0; tap < kTaps; ++tap) {
        Barrier& full = shared.pipeline.produce(tap, sizeof(shared.pixels[0]) + sizeof(shared.weights[0]));
        asm volatile(
            "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
            " [%0], [%1, {%3, %4, %5, %6, %7}], [%2], {%8, %9, %10};" ::"r"(
                shared_address(&shared.pixels[tap % kStages])),
            "l"(&input), "r"(shared_address(&full)), "r"(0), "r"(first.x - 1), "r"(first.y - 1), "r"(first.frame - 1),
            "r"(first.clip), "h"(uint16_t(tap % 3)), "h"(uint16_t(tap / 3 % 3)), "h"(uint16_t(tap / 9))
            : "memory");
        tma_load(&shared.weights[tap % kStages], weights, full, tap * kChannels, 0);
      }
    }
  } else {
    grow_registers<160>();
    const int first_row = (threadIdx.x / 128 - 1) * 64, first_pixel = blockIdx.x * kRows + first_row;
    const bool leads = threadIdx.x % 128 == 0;
    float sums[64];
    for (int tap = 0; tap < kTaps; ++tap) {
      const int stage = shared.pipeline.consume(tap);
      wgmma_fence();
      multiply_tiles(sums, shared.pixels[stage], first_row, shared.weights[stage], tap > 0);
      wgmma_commit();
      wgmma_wait<1>();
      if (tap > 0 && leads) shared.pipeline.release(tap - 1);
    }
    wait_for_sums(sums);

    // The warpgroup's rows of the input buffers are now free to hold its results.
    sync_warpgroup();
    for_pairs(sums, [&](int row, int column, float x, float y) {
      shared.pixels[column / 64].at<__nv_bfloat162>(first_row + row, column % 64) = __floats2bfloat162_rn(x, y);
    });
    fence_async_proxy();
    sync_warpgroup();
    if (leads) {
      for (int part = 0; part < 2; ++part)
        tma_store(output, shared.pixels[part].row(first_row), part * 64, first_pixel);
      finish_stores();
    }
  }
}

int main() {
  const auto input = random_reals<bf16>(kClips * kFrames * kSide * kSide * kChannels, 1),
             weights = random_reals<bf16>(kFilters * kTaps * kChannels, 2);
  bf16* output = device_zeros<bf16>(kPixels * kFilters);
  launch<Shared>(convolve, divide_up(kPixels, kRows), 512,
                 im2col_map(upload(input), {kChannels, kSide, kSide, kFrames, kClips}, {1, 2, 2, 1, 1}, kRows),
                 tiled_map(upload(weights), {kTaps * kChannels, kFilters}, {64, kFilters}, kSwizzle128),
                 tiled_map(output, {kFilters, kPixels}, {64, 64}, kSwizzle128));
  const auto result = download_result(output, kPixels * kFilters);
  for_samples(result.size(), 2000, [&](int i) {
    const Centre centre(i / kFilters);
    double sum = 0;
    for (int tap = 0; tap < kTaps; ++tap) {
      const unsigned x = centre.x + tap % 3 - 1, y = centre.y + tap / 3 % 3 - 1, frame = centre.frame + tap / 9 - 1;
      if (x >= kSide || y >= kSide || frame >= kFrames) continue;
      const int pixel = ((centre.clip * kFrames + frame) * kSide + y) * kSide + x;
      sum += dot(&input[pixel * kChannels], &weights[(i % kFilters * kTaps + tap) * kChannels], kChannels);
    }
    REQUIRE(near(float(result[i]), sum, 5e-3));
  });
}
