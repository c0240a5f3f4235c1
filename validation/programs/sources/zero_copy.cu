// Kernels that read and write 8 MB of mapped host memory, with no copies.
#include "benchmark.cuh"

constexpr int kCount = 2 << 20;

__global__ void count_matches(int* matches, const unsigned* keys) {
  int found = 0;
  for (int i = global_thread(); i < kCount; i += gridDim.x * blockDim.x) found += keys[i] % 8 == 0;
  add_block_sum(matches, found);
}

__global__ void generate(unsigned* keys) { keys[global_thread()] = scramble(global_thread()); }

int main() {
  unsigned *keys = nullptr, *mapped = nullptr;
  CUDA(cudaHostAlloc(&keys, kCount * sizeof(unsigned), cudaHostAllocMapped));
  CUDA(cudaHostGetDevicePointer(&mapped, keys, 0));
  int* matches = device_zeros<int>(1);
  report("write", best_of(2, [&] { return event_time([&] { generate<<<kCount / 256, 256>>>(mapped); }); }));
  report("read", best_of(2, [&] { return event_time([&] { count_matches<<<528, 256>>>(matches, mapped); }); }));
  int expected = 0;
  for (int i = 0; i < kCount; ++i) {
    REQUIRE(keys[i] == scramble(i));
    expected += keys[i] % 8 == 0;
  }
  REQUIRE(download(matches, 1)[0] == 3 * expected);
}
