// SAXPY on 2 x 16 MB of managed memory that the host has just written: on demand, and after a prefetch.
#include "benchmark.cuh"

constexpr int kCount = 4 << 20;
constexpr size_t kBytes = kCount * sizeof(float);

__global__ void saxpy(float* y, const float* x) {
  for (int i = global_thread(); i < kCount; i += gridDim.x * blockDim.x) y[i] += 2 * x[i];
}

double time_fresh_arrays(bool prefetches) {
  float *x = nullptr, *y = nullptr;
  CUDA(cudaMallocManaged(&x, kBytes));
  CUDA(cudaMallocManaged(&y, kBytes));
  std::fill_n(x, kCount, 1.0F);
  std::fill_n(y, kCount, 3.0F);
  const double time = wall_time([&] {
    for (float* array : {x, y}) {
      if (prefetches) CUDA(cudaMemPrefetchAsync(array, kBytes, {cudaMemLocationTypeDevice, 0}, 0));
    }
    saxpy<<<1056, 256>>>(y, x);
  });
  for (int i = 0; i < kCount; ++i) REQUIRE(y[i] == 5);
  CUDA(cudaFree(x));
  CUDA(cudaFree(y));
  return time;
}

int main() {
  // The driver moves the pages, on the host's processor.
  report_host_bound("on demand", best_of(1, [] { return time_fresh_arrays(false); }));
  report_host_bound("prefetched", best_of(1, [] { return time_fresh_arrays(true); }));
}
