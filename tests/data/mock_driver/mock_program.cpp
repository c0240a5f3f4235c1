// A whole program for the mock driver: it launches the kernels that its arguments name, copies 1000 bytes, and prints
// two times. The argument "fail" ends it with status 3, and "vanish" without its exit handlers.
// NOLINTBEGIN: the names and types are NVIDIA's
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

extern "C" {
int cuInit(unsigned);
int cuModuleGetFunction(void**, void*, const char*);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
int cuMemcpyAsync(void*, const void*, std::size_t, void*);
}

int main(int count, char** words) {
  cuInit(0);
  static int data[500];
  void* pointer = data;
  void* arguments[] = {&pointer};
  for (int i = 1; i < count; ++i) {
    if (words[i] == std::string("fail")) return std::puts("wrong result"), 3;
    if (words[i] == std::string("vanish")) std::_Exit(0);
    void* kernel = nullptr;
    cuModuleGetFunction(&kernel, nullptr, words[i]);
    cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  }
  cuMemcpyAsync(data + 250, data, 1000, nullptr);

  // The nth run with no tracer takes n * n microseconds, and a traced one a second.
  if (std::getenv("CUDA_INJECTION64_PATH") != nullptr) return std::puts("time loop: 1 s"), 0;
  std::ofstream tally(std::getenv("MOCK_TALLY"), std::ios::app | std::ios::ate);
  const long run = (tally << '.').tellp();
  std::printf("time loop: %ld us (host-bound)\ntime whole run: 0.25 ms\n", run * run);
}
// NOLINTEND
