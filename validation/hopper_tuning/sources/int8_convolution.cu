// A quantised 3x3 convolution layer with ReLU, as an int8 matrix product fed by TMA's im2col mode.
#include "hopper.cuh"

constexpr int kImages = 24, kSide = 28, kChannels = 128, kFilters = 256, kTaps = 9, kStages = 3;
constexpr int kPixels = kImages * kSide * kSide;

struct Shared {
  Tile<int8_t, 128> pixels[kStages], weights[kStages];
  Pipeline<kStages> pipeline;
};

__host__ __device__ int8_t requantise(int sum) { return min(max(sum >> 11, 0), 127); }

__global__ void __launch_bounds__(288, 2)
    convolve(const __grid_constant__ CUtensorMap input, const __grid_constant__ CUtensorMap weights, int8_t* output) {
  auto& shared = shared_storage<Shared>();
  const int first_pixel = blockIdx.x * 128, first_filter = blockIdx.y * 128;
  if (threadIdx.x == 0) shared.pipeline.init(2);
  __syncthreads();

  if (threadIdx.x == 256) {
    const int x = first_pixel % kSide, y = first_pixel / kSide % kSide, image = first_pixel / (kSide * kSide);
    for (int tap = 0; tap < kTaps; ++tap) {
      Barrier& full = shared.pipeline.produce(tap, 2 * sizeof(shared.pixels[0]));
      asm volatile(
          "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(shared_address(&shared.pixels[tap % kStages])),
          "l"(&input), "r"(shared_address(&full)), "r"(0), "r"(x - 1), "r"(y - 1), "r"(image), "h"(uint16_t(tap % 3)),
          "h"(uint16_t(tap / 3))
          : "memory");
      tma_load_hinted(&shared.weights[tap % kStages], weights, full, evict_last_policy(), 0, tap, first_filter);
    }
  } else if (threadIdx.x < 256) {
    const int first_row = threadIdx.x / 128 * 64;
    int sums[64];
    for (int tap = 0; tap < kTaps; ++tap) {
      const int stage = shared.pipeline.consume(tap);
      wgmma_fence();
      multiply_tiles(sums, shared.pixels[stage], first_row, shared.weights[stage], tap > 0);
      wgmma_commit();
      wait_for_sums(sums);
      if (threadIdx.x % 128 == 0) shared.pipeline.release(tap);
    }
    int8_t* corner = output + (first_pixel + first_row) * kFilters + first_filter;
    for_pairs(sums, [&](int row, int column, int x, int y) {
      *reinterpret_cast<char2*>(corner + row * kFilters + column) = make_char2(requantise(x), requantise(y));
    });
  }
}

int main() {
  const auto input = random_multiples<int8_t>(kPixels * kChannels, 1, 127);
  const auto weights = random_multiples<int8_t>(kFilters * kTaps * kChannels, 2, 63);
  int8_t* output = device_zeros<int8_t>(kPixels * kFilters);
  launch<Shared>(convolve, dim3(kPixels / 128, kFilters / 128), 288,
                 im2col_map(upload(input), {kChannels, kSide, kSide, kImages}, {1, 1, 1, 1}, 128),
                 tiled_map(upload(weights), {kChannels, kTaps, kFilters}, {128, 1, 128}, kSwizzle128), output);
  const auto result = download_result(output, kPixels * kFilters);
  for_samples(result.size(), 4000, [&](int i) {
    const int pixel = i / kFilters, filter = i % kFilters;
    int sum = 0;
    for (int tap = 0; tap < kTaps; ++tap) {
      const int dx = tap % 3 - 1, dy = tap / 3 - 1, x = pixel % kSide + dx, y = pixel / kSide % kSide + dy;
      if (x < 0 || x >= kSide || y < 0 || y >= kSide) continue;
      sum +=
          dot(&input[(pixel + dy * kSide + dx) * kChannels], &weights[(filter * kTaps + tap) * kChannels], kChannels);
    }
    REQUIRE(result[i] == requantise(sum));
  });
}
