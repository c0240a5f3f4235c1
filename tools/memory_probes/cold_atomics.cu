// What waits behind an atomic whose line has to be fetched. Prints the quartiles of a later access's cycles.
// On an H100, lines 0, 1, 4 and 5 of a page share a slice of the L2.
//
//   nvcc -O3 -std=c++17 -arch=sm_90a cold_atomics.cu -o cold_atomics && ./cold_atomics > cold_atomics.tsv

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int kTrials = 256, kPageWords = 1024, kLineWords = 32, kWarps = 8;
constexpr size_t kFlushWords = 48 << 20;

enum First { Nothing, SameSlice, OtherSlice };
enum Last { Atomic, Load };

__global__ void flush(const int* words, int* sink) {
  int sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < kFlushWords; i += gridDim.x * blockDim.x) sum += words[i];
  if (sum != 0) *sink = sum;
}

__device__ void reduce(int* to, int value) {
  asm volatile("red.global.add.u32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

/// A cold reduction, then `Each` warm ones on line 0 by every warp, and then a timed access to line 4, which is warm
/// too.
template <int Each>
__global__ void behind(int* pages, First first, Last last, int lanes, int zero, unsigned* cycles) {
  const bool leads = threadIdx.y == 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    int* word = pages + trial * kPageWords + threadIdx.x;
    const bool takes_part = threadIdx.x < lanes;
    int value = atomicAdd(word, zero) + atomicAdd(word + 4 * kLineWords, zero);
    if (last == Load) value += __ldcg(word + 4 * kLineWords + value);
    if (__syncthreads_or(value)) return;
    const unsigned start = clock();
    if (leads && takes_part && first != Nothing) reduce(word + (first == SameSlice ? 1 : 24) * kLineWords, zero);
    __syncthreads();
    if (takes_part) {
#pragma unroll
      for (int i = 0; i < Each; ++i) reduce(word, zero);
    }
    __syncthreads();
    if (leads && takes_part) {
      value = last == Load ? __ldcg(word + 4 * kLineWords) : atomicAdd(word + 4 * kLineWords, zero);
      if (value == 0) cycles[trial] = unsigned(clock()) - start;
    }
    __threadfence();
    __syncthreads();
  }
}

struct Buffers {
  int* pages;
  int* other;
  unsigned* cycles;
};

template <int Each>
void run(const Buffers& buffers) {
  for (const int lanes : {8, 32}) {
    for (const Last last : {Atomic, Load}) {
      std::printf("%s\t%d\t%d", last == Load ? "load" : "atomic", lanes / 8, Each * kWarps);
      for (const First first : {Nothing, SameSlice, OtherSlice}) {
        flush<<<1056, 256>>>(buffers.other, buffers.pages);
        behind<Each><<<1, dim3(32, kWarps)>>>(buffers.pages, first, last, lanes, 0, buffers.cycles);
        std::vector<unsigned> cycles(kTrials);
        cudaMemcpy(cycles.data(), buffers.cycles, kTrials * sizeof(unsigned), cudaMemcpyDeviceToHost);
        std::sort(cycles.begin(), cycles.end());
        std::printf("\t%u\t%u", cycles[kTrials / 4], cycles[3 * kTrials / 4]);
      }
      std::printf("\n");
    }
  }
}

template <int... Each>
void run_each(const Buffers& buffers) {
  (run<Each>(buffers), ...);
}

int main() {
  Buffers buffers{};
  cudaMalloc(&buffers.pages, kTrials * kPageWords * sizeof(int));
  cudaMalloc(&buffers.other, kFlushWords * sizeof(int));
  cudaMalloc(&buffers.cycles, kTrials * sizeof(unsigned));
  cudaMemset(buffers.pages, 0, kTrials * kPageWords * sizeof(int));
  cudaMemset(buffers.other, 0, kFlushWords * sizeof(int));
  std::printf("last\tsectors\tbetween\talone_near\talone_far\tsame_near\tsame_far\tother_near\tother_far\n");
  run_each<0, 2, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 20, 24, 32>(buffers);
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
