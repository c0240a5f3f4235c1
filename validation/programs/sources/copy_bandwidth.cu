// A bandwidth test with 32 MB: up from pinned memory, within the GPU, down again, and up from pageable memory.
#include "benchmark.cuh"

int main() {
  constexpr int kCount = 8 << 20;
  constexpr size_t kBytes = kCount * sizeof(unsigned);
  const std::vector<unsigned> pageable = tabulate(kCount, scramble);
  unsigned *pinned = nullptr, *first = device_zeros<unsigned>(kCount), *second = device_zeros<unsigned>(kCount);
  CUDA(cudaMallocHost(&pinned, kBytes));
  std::copy(pageable.begin(), pageable.end(), pinned);
  const auto copy_time = [](void* to, const void* from) {
    return best_of(3, [&] { return event_time([&] { CUDA(cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDefault)); }); });
  };
  report("upload", copy_time(first, pinned));
  report("within the GPU", copy_time(second, first));
  std::fill_n(pinned, kCount, 0);
  report("download", copy_time(pinned, second));
  REQUIRE(std::equal(pageable.begin(), pageable.end(), pinned));
  report_host_bound("pageable upload", copy_time(first, pageable.data()));
}
