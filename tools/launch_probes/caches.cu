// What an SM's caches keep from one launch to the next. One warp on each SM times its first touches, in cycles. A line
// gives the median over the SMs of the last of several launches, each of which follows what the line names.
#include "probe.cuh"

constexpr int kFigures = 12;
constexpr int kSms = 132;

struct Table {
  unsigned at[1000];
};

__constant__ Table constants;

/// Reads word 992 twice, which warms this code, and then words 0, 4, 12, 28 and so on to 508, and the last again.
template <class Read>
__device__ void time_reads(unsigned* cycles, Read read) {
  __shared__ unsigned taken[kFigures];
#pragma unroll 1
  for (int i = 0; i < kFigures; ++i) {
    const unsigned word = i < 2 ? 992 : (4 << min(i - 2, 7)) - 4;
    const long long start = clock64();
    if (read(word + static_cast<unsigned>(start >> 62)) == 0xDEADBEEF) __trap();
    taken[i] = clock64() - start;
  }
  __syncwarp();
  if (threadIdx.x < kFigures) cycles[blockIdx.x * kFigures + threadIdx.x] = taken[threadIdx.x];
}

extern "C" __global__ void read_parameters(const __grid_constant__ Table table, unsigned* cycles) {
  time_reads(cycles, [&](unsigned word) { return table.at[word]; });
}
extern "C" __global__ void read_constants(unsigned* cycles) {
  time_reads(cycles, [&](unsigned word) { return constants.at[word]; });
}
extern "C" __global__ void read_global(unsigned* cycles, const unsigned* memory) {
  time_reads(cycles, [&](unsigned word) { return __ldca(memory + word); });
}
extern "C" __global__ void read_global_read_only(unsigned* cycles, const unsigned* memory) {
  time_reads(cycles, [&](unsigned word) { return __ldg(memory + word); });
}

/// Three laps of straight code, and the SM that ran them.
template <int kKib, int kCopy = 0>
__global__ void run_code(unsigned* cycles, float x) {
#pragma unroll 1
  for (int lap = 0; lap < 3; ++lap) {
    const unsigned start = clock();
#pragma unroll
    for (int i = 0; i < kKib * 64; ++i) asm volatile("fma.rn.f32 %0, %0, %0, %0;" : "+f"(x));
    if (x == 1 + kCopy) __trap();
    cycles[blockIdx.x * kFigures + lap] = clock() - start;
  }
  cycles[blockIdx.x * kFigures + 3] = sm_id();
}

extern "C" __global__ void sweep(uint4* memory) { ++memory[blockIdx.x * blockDim.x + threadIdx.x].x; }

int main() {
  const cudaStream_t s = new_stream();
  unsigned* const cycles = zeros_on_device<unsigned>(64 * kSms * kFigures);
  unsigned* const other = zeros_on_device<unsigned>(kSms * kFigures);
  unsigned* const memory = zeros_on_device<unsigned>(1024);
  uint4* const large = zeros_on_device<uint4>(1 << 24);
  unsigned* pinned = nullptr;
  check(cudaMallocHost(&pinned, 64));
  *pinned = 0;
  check(cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));

  const std::pair<const char*, std::function<void()>> betweens[] = {
      {"nothing", [] {}},
      {"other_code", [&] { run_code<2, 1><<<kSms, 32, 0, s>>>(other, 0); }},
      {"much_other_code", [&] { run_code<192, 1><<<kSms, 32, 0, s>>>(other, 0); }},
      {"other_carve_out", [&] { empty<<<kSms, 32, 200 << 10, s>>>(); }},
      {"l2_sweep", [&] { sweep<<<1 << 16, 256, 0, s>>>(large); }},
      {"copy", [&] { cudaMemcpyAsync(other, pinned, 4, cudaMemcpyHostToDevice, s); }},
      {"copy_back", [&] { cudaMemcpyAsync(pinned + 1, other, 4, cudaMemcpyDeviceToHost, s); }},
      {"memset", [&] { cudaMemsetAsync(other, 0, 1024, s); }},
      {"constant_write", [&] { cudaMemcpyToSymbolAsync(constants, pinned, 4, 0, cudaMemcpyHostToDevice, s); }}};
  const auto print = [&](const std::string& name, int figures, int blocks = kSms) {
    const std::vector<unsigned> all = read_back(cycles, kSms * kFigures);
    std::printf("%s:", name.c_str());
    for (int figure = 0; figure < figures; ++figure) {
      std::vector<unsigned> of_sms;
      for (int block = 0; block < blocks; ++block) of_sms.push_back(all[block * kFigures + figure]);
      std::printf(" %u", median(of_sms));
    }
    std::printf("\n");
  };
  const auto measure = [&](const std::string& name, int figures, const std::function<void(int)>& launch) {
    launch(kSms);
    print(name + " first", figures);
    for (const auto& [between, act] : betweens) {
      for (const Issue issue : kIssues) {
        run_steps(issue, s, 8, [&, &act = act](int i) { i % 2 == 0 ? act() : launch(kSms); });
        print(name + " " + between + " " + name_of(issue), figures);
      }
    }
    for (const Issue issue : kIssues) {
      run_steps(issue, s, 8, [&](int) { launch(1); });
      print(name + " one_block " + name_of(issue), figures, 1);
    }
  };
  measure("parameters", 11, [&](int blocks) { read_parameters<<<blocks, 32, 0, s>>>({}, cycles); });
  measure("constants", 11, [&](int blocks) { read_constants<<<blocks, 32, 0, s>>>(cycles); });
  measure("global", 11, [&](int blocks) { read_global<<<blocks, 32, 0, s>>>(cycles, memory); });
  measure("read_only", 11, [&](int blocks) { read_global_read_only<<<blocks, 32, 0, s>>>(cycles, memory); });
  measure("code_2", 2, [&](int blocks) { run_code<2><<<blocks, 32, 0, s>>>(cycles, 0); });
  measure("code_16", 2, [&](int blocks) { run_code<16><<<blocks, 32, 0, s>>>(cycles, 0); });
  measure("code_64", 2, [&](int blocks) { run_code<64><<<blocks, 32, 0, s>>>(cycles, 0); });
  measure("code_192", 2, [&](int blocks) { run_code<192><<<blocks, 32, 0, s>>>(cycles, 0); });

  // Where the first block of each small launch goes, and what it finds there.
  for (const int blocks : {1, 5}) {
    for (const Issue issue : kIssues) {
      run_code<192, 1><<<kSms, 32, 0, s>>>(other, 0);
      run_steps(issue, s, 12, [&](int i) { run_code<16><<<blocks, 32, 0, s>>>(cycles + i * kSms * kFigures, 0); });
      const std::vector<unsigned> all = read_back(cycles, 12 * kSms * kFigures);
      std::printf("sm_and_first_lap %d %s:", blocks, name_of(issue));
      for (int i = 0; i < 12; ++i) std::printf(" %u %u", all[i * kSms * kFigures + 3], all[i * kSms * kFigures]);
      std::printf("\n");
    }
  }
}
