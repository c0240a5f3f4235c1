// Makes one kind of call many times, for benchmark_calls.py. Usage: benchmark_calls KIND COUNT
#include <cstdlib>
#include <string>

__global__ void tiny(int* x) { ++*x; }

int main(int, char** words) {
  const std::string kind = words[1];
  int *x, number;
  cudaMalloc(&x, 4);
  tiny<<<1, 1>>>(x);
  cudaDeviceSynchronize();
  for (long count = std::atol(words[2]); count > 0; --count) {
    if (kind == "get_device") cudaGetDevice(&number);
    if (kind == "query_idle_stream") cudaStreamQuery(nullptr);
    if (kind == "launch" || kind == "launch_and_wait") tiny<<<1, 1>>>(x);
    if (kind == "launch_and_wait") cudaDeviceSynchronize();
  }
  return cudaDeviceSynchronize();
}
