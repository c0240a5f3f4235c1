// Launch-bound loops: small updates queued as fast as the host can, and then waited for one by one.
#include "benchmark.cuh"

__global__ void advance(float* positions, float step) { positions[global_thread()] += step; }

int main() {
  constexpr int kSteps = 400, kCount = 4096;
  float* positions = device_zeros<float>(kCount);
  const auto steps = [&](bool waits) {
    return wall_time([&] {
      for (int step = 0; step < kSteps; ++step) {
        advance<<<kCount / 256, 256>>>(positions, 0.25F);
        if (waits) CUDA(cudaDeviceSynchronize());
      }
    });
  };
  report_host_bound("queued", best_of(1, [&] { return steps(false); }));
  report_host_bound("waited for", best_of(1, [&] { return steps(true); }));
  for (const float position : download(positions, kCount)) REQUIRE(position == kSteps);
}
