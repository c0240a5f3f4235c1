// Programs that check themselves, on a card as in warpsim. The first argument names the scenario; with none, they are
// listed.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define EXPECT(what) ((what) ? void() : (std::printf("line %d: not so: %s\n", __LINE__, #what), std::exit(1)))

inline std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                           \
  void name();                                                   \
  const bool name##_is_listed = (scenarios[#name] = name, true); \
  void name()

inline double now_us() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

__device__ inline void pause_us(int microseconds) {
  const auto time = [] {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  };
  for (const auto end = time() + 1000ULL * microseconds; time() < end;) __nanosleep(500);
}

__global__ void nap(int microseconds, volatile int* done = nullptr) {
  pause_us(microseconds);
  if (done != nullptr) *done = 1;
}

__global__ void await(volatile int* flag) {
  while (*flag == 0) __nanosleep(1000);
}

inline cudaStream_t new_stream(int priority = 0) {
  cudaStream_t stream;
  EXPECT(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority) == cudaSuccess);
  return stream;
}

inline volatile int* pinned_flag() {
  int* flag;
  EXPECT(cudaMallocHost(&flag, 4) == cudaSuccess);
  *flag = 0;
  return flag;
}

/// The first launch loads the module, which takes a while.
inline void warm_up() {
  nap<<<1, 1>>>(0);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

/// Between two events.
template <class Work>
double gpu_us(const Work& work, cudaStream_t stream = nullptr) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start, stream);
  work();
  cudaEventRecord(end, stream);
  EXPECT(cudaEventSynchronize(end) == cudaSuccess);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, start, end);
  return milliseconds * 1e3;
}

int main(int count, char** words) {
  if (count > 1) return scenarios.at(words[1])(), 0;
  for (const auto& [name, scenario] : scenarios) std::puts(name.c_str());
}
