// A kernel timed as benchmark libraries do it: alone after a memset that flushes the L2, and in a warm loop.
#include "benchmark.cuh"

constexpr int kRows = 1024, kColumns = 4096;

__global__ void row_sums(float* sums, const float4* matrix) {
  float sum = 0;
  for (int i = threadIdx.x; i < kColumns / 4; i += blockDim.x) {
    const float4 part = matrix[blockIdx.x * kColumns / 4 + i];
    sum += part.x + part.y + part.z + part.w;
  }
  add_block_sum(&sums[blockIdx.x], sum);
}

int main() {
  constexpr size_t kFlushBytes = 256 << 20;
  constexpr int kLoop = 8;
  const float* matrix = upload(tabulate(kRows * kColumns, [](int i) { return float(i / kColumns % 7); }));
  float* sums = device_zeros<float>(kRows);
  char* flush = device_zeros<char>(kFlushBytes);
  int launches = 0;
  const auto launch = [&](int times) {
    for (int i = 0; i < times; ++i, ++launches) row_sums<<<kRows, 128>>>(sums, reinterpret_cast<const float4*>(matrix));
  };
  report("flushed", best_of(2, [&] {
           CUDA(cudaMemsetAsync(flush, 0, kFlushBytes));
           return event_time([&] { launch(1); });
         }));
  report("warm", best_of(1, [&] { return event_time([&] { launch(kLoop); }) / kLoop; }));
  const std::vector<float> result = download(sums, kRows);
  for (int row = 0; row < kRows; ++row) REQUIRE(result[row] == launches * kColumns * (row % 7));
}
