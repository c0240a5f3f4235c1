// What the probes share. Each launch isolates one behaviour, and its kernel's name says which.
#pragma once

#include <cstddef>
#include <cstdlib>

constexpr int kSms = 132;

__device__ inline int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int lane() { return threadIdx.x % 32; }

// The compiler neither merges these nor moves them.
__device__ inline void store(int* to, int value) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(to), "r"(value) : "memory");
}

__device__ inline int load(const int* from) {
  int value;
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

__device__ inline void pause(unsigned cycles) {
  const unsigned start = clock();
  while (unsigned(clock()) - start < cycles) {
  }
}

/// Keeps a result alive, and stores nothing.
template <class T>
__device__ void keep(T value, T* to) {
  if (value == T(123457)) *to = value;
}

template <class T>
T* zeros(size_t count) {
  T* memory = nullptr;
  if (cudaMalloc(&memory, count * sizeof(T)) != cudaSuccess) std::exit(1);
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

inline int finish() { return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1; }
