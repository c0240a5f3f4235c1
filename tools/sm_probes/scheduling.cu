// Shows which warps a scheduler prefers, and how deep its queues to shared memory are. Prints NAME<TAB>FIGURE.
//
//   nvcc -O3 -std=c++17 -arch=sm_90a scheduling.cu -o scheduling && ./scheduling > h100/scheduling.tsv
//
// end.B.W       when warp W of an SM's block B ends a loop that fills the scheduler, in percent of the last one's time
// scheduler.B   the scheduler of block B's first warp
// queue.N       how many 32-way conflicts each of N warps issues before it is held up
// interval.*    cycles for each access, when four warps of one scheduler make them
#include <algorithm>
#include <cstdio>
#include <vector>

#include "../../tests/data/programs/check.cuh"

struct Life {
  unsigned sm, slot, start, end;
};

__device__ unsigned now() {
  unsigned cycles;
  asm volatile("mov.u32 %0, %%clock;" : "=r"(cycles)::"memory");
  return cycles;
}

__global__ void compete(Life* lives, float factor) {
  Life life{0, 0, now(), 0};
  asm volatile("mov.u32 %0, %%smid; mov.u32 %1, %%warpid;" : "=r"(life.sm), "=r"(life.slot));
  __nanosleep(3000);
  float value = threadIdx.x;
#pragma unroll 64
  for (int step = 0; step < 6400; ++step) value = value * factor + 1;
  life.end = value == 123 ? 0 : now();
  if (threadIdx.x % 32 == 0) lives[blockIdx.x * 8 + threadIdx.x / 32] = life;
}

__global__ void fill_queue(unsigned* out, int warps) {
  __shared__ volatile int words[1088];
  unsigned times[65];
#pragma unroll 1
  for (int lap = 0; lap < 3; ++lap) {
    __syncthreads();
    if (threadIdx.x / 32 >= warps) continue;
#pragma unroll
    for (int i = 0; i < 65; ++i) {
      times[i] = now();
      words[threadIdx.x % 32 * 32 + i] = lap;
    }
    words[0] = words[1];
  }
  unsigned held = 0;
#pragma unroll
  for (int i = 63; i > 0; --i) held = times[i + 1] - times[i] >= 20 ? i : held;
  if (threadIdx.x == 0) *out = held;
}

template <int Words>
__global__ void store_words(unsigned* out) {
  __shared__ __align__(16) int words[128];
  const auto to = unsigned(__cvta_generic_to_shared(words + threadIdx.x % 32 * Words));
  __syncthreads();
  const unsigned start = now();
  if (threadIdx.x / 32 % 4 == 0) {
#pragma unroll 16
    for (int i = 0; i < 1024; ++i) {
      if (Words == 1) asm volatile("st.volatile.shared.u32 [%0], %1;" ::"r"(to), "r"(start));
      if (Words == 2) asm volatile("st.volatile.shared.v2.u32 [%0], {%1, %1};" ::"r"(to), "r"(start));
      if (Words == 4) asm volatile("st.volatile.shared.v4.u32 [%0], {%1, %1, %1, %1};" ::"r"(to), "r"(start));
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) *out = now() - start;
}

template <class T>
std::vector<T> read(const void* from, size_t count) {
  std::vector<T> values(count);
  CHECK(cudaMemcpy(values.data(), from, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

void show_preferences(void* out) {
  int sms = 0;
  CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  compete<<<8 * sms, 256>>>(static_cast<Life*>(out), 0.5F);
  const auto lives = read<Life>(out, 64 * sms);
  std::vector<const Life*> blocks;
  unsigned last = 0;
  for (size_t first = 0; first < lives.size(); first += 8) {
    if (lives[first].sm != lives[0].sm) continue;
    blocks.push_back(&lives[first]);
    last = std::max(last, lives[first].end - lives[0].start);
  }
  for (size_t block = 0; block < blocks.size(); ++block) {
    printf("scheduler.%zu\t%u\n", block, blocks[block]->slot % 4);
    for (const int warp : {0, 4})
      printf("end.%zu.%d\t%.0f\n", block, warp, 100.0 * (blocks[block][warp].end - lives[0].start) / last);
  }
}

int main() {
  unsigned* out = nullptr;
  CHECK(cudaMalloc(&out, 1 << 20));
  show_preferences(out);
  for (const int warps : {1, 2, 4}) {
    fill_queue<<<1, 128>>>(out, warps);
    printf("queue.%d\t%u\n", warps, read<unsigned>(out, 1)[0]);
  }
  int bits = 32;
  for (const auto kernel : {store_words<1>, store_words<2>, store_words<4>}) {
    kernel<<<1, 512>>>(out);
    printf("interval.store_%d\t%.2f\n", bits, read<unsigned>(out, 1)[0] / 4096.0);
    bits *= 2;
  }
}
