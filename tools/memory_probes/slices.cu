// Finds which lines share a slice of the L2, how far slices are, and when reads wait behind atomics.
//
//   nvcc -O3 -std=c++17 -arch=sm_90a slices.cu -o slices && ./slices > slices.tsv
//
// pair.N      the time of atomics on lines 0 and N, in percent of their time on line 0 alone
// latency.P   the Pth percentile, in cycles, of one SM's hits on 2,048 lines; each includes some 55 for the timing
// backlog.N   the median time of a load elsewhere, after each SM has sent N atomics to one whole line
#include <algorithm>
#include <cstdio>
#include <vector>

#include "../../tests/data/programs/check.cuh"

__global__ void hammer(unsigned* one, unsigned* other, unsigned* out) {
  unsigned* word = (threadIdx.x / 32 % 2 == 0 ? one : other) + threadIdx.x % 32;
  const unsigned start = clock();
  unsigned sum = 0;
  for (int lap = 0; lap < 8; ++lap) sum += atomicAdd(word, threadIdx.x);
  if (sum == 1) *one = 0;
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = unsigned(clock()) - start;
}

__device__ unsigned time_load(unsigned* word) {
  const unsigned start = clock();
  if (__ldcg(word) == 0x12345678) *word = 0;
  asm volatile("" ::: "memory");
  return unsigned(clock()) - start;
}

__global__ void time_lines(unsigned* lines, unsigned* out) {
  for (int line = 0; line < 2048; ++line) {
    time_load(lines + 32 * line);
    out[line] = min(time_load(lines + 32 * line), time_load(lines + 32 * line));
  }
}

__global__ void load_behind(unsigned* hot, unsigned* cool, unsigned* arrived, int atomics, unsigned* out) {
  unsigned* own = cool + 4096 * blockIdx.x;
  time_load(own);
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  while (*static_cast<volatile unsigned*>(arrived) < gridDim.x) {
  }
  __nanosleep(1000);
  const unsigned start = clock();
  for (int i = 0; i < atomics; ++i)
    asm volatile("red.global.add.u32 [%0], %1;" ::"l"(hot + threadIdx.x), "r"(i + threadIdx.x));
  while (unsigned(clock()) - start < 2000) {
  }
  out[blockIdx.x] = time_load(own);
}

std::vector<unsigned> sorted(const unsigned* from, size_t count) {
  std::vector<unsigned> values(count);
  CHECK(cudaMemcpy(values.data(), from, 4 * count, cudaMemcpyDeviceToHost));
  std::sort(values.begin(), values.end());
  return values;
}

int main() {
  unsigned* memory = nullptr;
  unsigned* out = nullptr;
  CHECK(cudaMalloc(&memory, 8 << 20));
  CHECK(cudaMalloc(&out, 1 << 16));
  CHECK(cudaMemset(memory, 0, 8 << 20));
  double alone = 0;
  for (int line = 0; line < 16; ++line) {
    for (int run = 0; run < 2; ++run) hammer<<<32, 512>>>(memory, memory + 32 * line, out);
    const unsigned time = sorted(out, 32).back();
    if (line == 0) alone = time;
    printf("pair.%d\t%.0f\n", line, 100 * time / alone);
  }
  time_lines<<<1, 1>>>(memory + (1 << 16), out);
  const auto times = sorted(out, 2048);
  for (const int percent : {1, 25, 50, 75, 99}) printf("latency.%d\t%u\n", percent, times[2048 * percent / 100]);
  for (const int atomics : {0, 16, 32, 48, 64}) {
    CHECK(cudaMemset(memory + 8192, 0, 4));
    load_behind<<<132, 32>>>(memory, memory + (1 << 20), memory + 8192, atomics, out);
    printf("backlog.%d\t%u\n", atomics, sorted(out, 132)[66]);
  }
}
