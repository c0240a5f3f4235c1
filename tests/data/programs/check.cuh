#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>

#define CHECK(call) check(call, #call, __LINE__)
// Prints what a call returns, and the error that it leaves behind.
#define SHOW(...) show((__VA_ARGS__), #__VA_ARGS__)
// Prints an integer, a truth value or an enumerator.
#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, static_cast<long long>((__VA_ARGS__)))

inline void check(cudaError_t error, const char* call, int line) {
  if (error == cudaSuccess) return;
  printf("line %d: %s: %s\n", line, call, cudaGetErrorString(error));
  exit(9);
}

inline void show(cudaError_t error, const char* call) {
  const cudaError_t last = cudaGetLastError();
  printf("%s: %s%s%s\n", call, cudaGetErrorName(error), last == error ? "" : ", last ",
         last == error ? "" : cudaGetErrorName(last));
}

// FNV-1a, so that one line of output stands for every bit of an array.
inline unsigned digest(const void* data, size_t bytes) {
  unsigned hash = 2166136261U;
  for (size_t i = 0; i < bytes; ++i) hash = (hash ^ static_cast<const unsigned char*>(data)[i]) * 16777619U;
  return hash;
}

inline unsigned next_random(unsigned& state) { return (state = state * 1664525U + 1013904223U) >> 8; }
