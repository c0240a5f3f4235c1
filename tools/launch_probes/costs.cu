// What small launches cost. For each way of issuing them it prints, in nanoseconds, the median duration in CUPTI's
// activity records (of the even launches, then the odd ones) and the time from launch to launch by events.
// With an argument CUPTI stays off, which shows what it adds. Link with -lcupti.
#include <cupti.h>

#include "probe.cuh"

template <int kWords>
struct Words {
  unsigned at[kWords];
};

extern "C" __global__ void with_stack(unsigned* x, int words) {
  volatile unsigned stack[256];
#pragma unroll 1
  for (int i = 0; i < words; ++i) stack[i] = i;
  if (words > 0) x[0] = stack[words / 2];
}
template <int kWords>
__global__ void with_parameters(Words<kWords> words) {
  if (words.at[kWords - 1] == 0xDEADBEEF) __trap();
}
extern "C" __global__ void trigger_then_wait(unsigned* x) {
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
  ++x[blockIdx.x * blockDim.x + threadIdx.x];
}
extern "C" __global__ void wait_then_trigger(unsigned* x) {
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  ++x[blockIdx.x * blockDim.x + threadIdx.x];
}
extern "C" __global__ void only_wait(unsigned* x) {
  cudaGridDependencySynchronize();
  ++x[blockIdx.x * blockDim.x + threadIdx.x];
}
extern "C" __global__ void only_trigger() { cudaTriggerProgrammaticLaunchCompletion(); }

std::vector<std::pair<uint64_t, uint64_t>> records;

void CUPTIAPI give_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    const auto* kernel = reinterpret_cast<CUpti_ActivityKernel10*>(record);
    records.emplace_back(kernel->start, kernel->end);
  }
  std::free(buffer);
}

int main(int argc, char**) {
  constexpr int kLaunches = 100;
  const bool traces = argc == 1;
  if (traces) {
    cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    if (cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) != CUPTI_SUCCESS) return 1;
  }
  const cudaStream_t s = new_stream();
  unsigned* const x = zeros_on_device<unsigned>(1 << 24);
  unsigned* const zeros = zeros_on_device<unsigned>(1 << 16);
  const auto measure = [&](const std::string& name, const std::function<void(int)>& step) {
    run_steps(Issue::Alone, s, 4, step);
    std::printf("%s:", name.c_str());
    for (const Issue issue : kIssues) {
      const double period = run_steps(issue, s, kLaunches, step) / kLaunches;
      std::vector<uint64_t> durations[2];
      if (traces) {
        cuptiActivityFlushAll(1);
        std::sort(records.begin(), records.end());
        for (int i = 0; i < kLaunches; ++i) {
          const auto [start, end] = records.at(records.size() - kLaunches + i);
          durations[i % 2].push_back(end - start);
        }
        records.clear();
      }
      std::printf(" %s %lu %lu %.0f", name_of(issue), median(durations[0]), median(durations[1]), period);
    }
    std::printf("\n");
  };
  const auto number = [](int value) { return " " + std::to_string(value); };

  for (const int threads : {32, 256, 1024}) {
    for (const int blocks : {1, 8, 32, 132, 264, 1056, 4096, 16384}) {
      measure("empty" + number(blocks) + number(threads), [&](int) { empty<<<blocks, threads, 0, s>>>(); });
    }
  }
  for (const auto& shape : {std::pair{1, 32}, {1, 1024}, {16, 256}, {132, 256}, {1056, 256}, {4096, 256}}) {
    const int blocks = shape.first, threads = shape.second;
    const std::string size = number(blocks) + number(threads);
    measure("store" + size, [&](int) { store<<<blocks, threads, 0, s>>>(x); });
    measure("load" + size, [&](int) { load<<<blocks, threads, 0, s>>>(x); });
    measure("increment" + size, [&](int) { increment<<<blocks, threads, 0, s>>>(x); });
    measure("count_blocks" + size, [&](int) { count_blocks<<<blocks, threads, 0, s>>>(x); });
  }
  for (const int cycles : {0, 2000, 20000}) {
    for (const int blocks : {1, 132}) {
      measure("spin" + number(blocks) + number(cycles), [&](int) { spin<<<blocks, 32, 0, s>>>(cycles); });
    }
  }
  for (const int steps : {1, 4, 16})
    measure("chase" + number(steps), [&](int) { chase<<<1, 1, 0, s>>>(zeros, steps); });
  measure("parameters 16", [&](int) { with_parameters<<<1, 32, 0, s>>>(Words<4>{}); });
  measure("parameters 256", [&](int) { with_parameters<<<1, 32, 0, s>>>(Words<64>{}); });
  measure("parameters 1024", [&](int) { with_parameters<<<1, 32, 0, s>>>(Words<256>{}); });
  measure("parameters 4096", [&](int) { with_parameters<<<1, 32, 0, s>>>(Words<1024>{}); });
  check(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  for (const int blocks : {1, 132}) {
    for (const int words : {0, 2}) {
      measure("stack" + number(blocks) + number(words), [&](int) { with_stack<<<blocks, 32, 0, s>>>(x, words); });
    }
    for (const int kib : {4, 48, 200}) {
      const std::string size = number(blocks) + number(kib);
      measure("shared" + size, [&](int) { empty<<<blocks, 256, kib << 10, s>>>(); });
      measure("shared_when_odd" + size, [&](int i) { empty<<<blocks, 256, i % 2 * kib << 10, s>>>(); });
    }
    measure("empty_or_increment" + number(blocks), [&](int i) {
      if (i % 2 == 0) empty<<<blocks, 256, 0, s>>>();
      if (i % 2 == 1) increment<<<blocks, 256, 0, s>>>(x);
    });
    measure("dependent empty" + number(blocks), [&](int) { launch_dependent(empty, blocks, 32, s); });
    measure("dependent only_trigger" + number(blocks), [&](int) { launch_dependent(only_trigger, blocks, 32, s); });
    measure("dependent trigger_then_wait" + number(blocks),
            [&](int) { launch_dependent(trigger_then_wait, blocks, 32, s, x); });
    measure("dependent wait_then_trigger" + number(blocks),
            [&](int) { launch_dependent(wait_then_trigger, blocks, 32, s, x); });
    measure("dependent only_wait" + number(blocks), [&](int) { launch_dependent(only_wait, blocks, 32, s, x); });
    measure("only_wait" + number(blocks), [&](int) { only_wait<<<blocks, 32, 0, s>>>(x); });
  }
}
