// Jacobi's iteration on a 384 x 384 plate, which downloads its residual at every step.
#include "benchmark.cuh"

constexpr int kSide = 384;

__host__ __device__ float relaxed(const float* plate, int i) {
  const int x = i % kSide, y = i / kSide;
  if (x == 0 || y == 0 || x == kSide - 1 || y == kSide - 1) return plate[i];
  return 0.25F * (plate[i - 1] + plate[i + 1] + plate[i - kSide] + plate[i + kSide]);
}

__global__ void relax(float* next, const float* plate, float* residual) {
  const int i = global_thread();
  next[i] = relaxed(plate, i);
  add_block_sum(residual, fabsf(next[i] - plate[i]));
}

int main() {
  std::vector<float> expected = tabulate(kSide * kSide, [](int i) { return i < kSide ? 100.0F : 0.0F; });
  float *plate = upload(expected), *next = upload(expected), *residual = device_zeros<float>(1);
  int steps = 0;
  const auto solve_to = [&](float tolerance) {
    for (float change = 1e30F; change > tolerance; ++steps) {
      CUDA(cudaMemset(residual, 0, sizeof(float)));
      relax<<<kSide * kSide / 256, 256>>>(next, plate, residual);
      CUDA(cudaMemcpy(&change, residual, sizeof change, cudaMemcpyDeviceToHost));
      std::swap(plate, next);
    }
  };
  solve_to(5000);
  report_host_bound("solve", wall_time([&] { solve_to(1600); }));
  for (int step = 0; step < steps; ++step) {
    expected = tabulate(kSide * kSide, [&](int i) { return relaxed(expected.data(), i); });
  }
  const std::vector<float> result = download(plate, kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i) REQUIRE(near(result[i], expected[i]));
}
