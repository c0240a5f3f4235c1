// When launches that may overlap really do: dependent launches, priorities and carve-outs. Times are nanoseconds of the
// card's global timer, from the first block of the experiment's first launch.
#include "probe.cuh"

constexpr int kSms = 132;
constexpr int kMostBlocks = 4096;

struct Stamps {
  long long start, triggered, released, end, sm, reload;
};

/// Cycles before each thing that a block does; negative for never.
struct Script {
  int trigger = -1;
  int wait = -1;
  int end = 0;
  bool first_warp_triggers = false;
};

__device__ long long now() {
  long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
  return time;
}

template <int kCopy>
__global__ void act(Stamps* stamps, Script script, const unsigned* word) {
  Stamps mine{now()};
  if (script.trigger >= 0) {
    wait_cycles(script.trigger);
    mine.triggered = now();
    if (threadIdx.x < 32 || !script.first_warp_triggers) cudaTriggerProgrammaticLaunchCompletion();
  }
  if (script.wait >= 0) {
    const unsigned zero = word == nullptr ? 0 : __ldca(word);
    wait_cycles(script.wait + zero);
    cudaGridDependencySynchronize();
    mine.released = now();
    if (word != nullptr) {
      const long long start = clock64();
      if (__ldca(word + (start >> 62)) == 0xDEADBEEF) __trap();
      mine.reload = clock64() - start;
    }
  }
  wait_cycles(script.end);
  mine.sm = sm_id();
  mine.end = now();
  if (threadIdx.x == 0) stamps[blockIdx.x] = mine;
}

extern "C" __global__ void chase_l1(unsigned* cycles, const unsigned* zeros, int lines) {
  unsigned at = 0;
  for (int lap = 0; lap < 3; ++lap) {
    const unsigned start = clock();
#pragma unroll 1
    for (int line = 0; line < lines; ++line) at = __ldca(zeros + at + line * 32 + threadIdx.x);
    *cycles = (static_cast<unsigned>(clock()) + at - start) / lines;
  }
}

int main() {
  Stamps* const stamps = zeros_on_device<Stamps>(16 * kMostBlocks);
  unsigned* const zeros = zeros_on_device<unsigned>(1 << 17);
  unsigned* const cycles = zeros_on_device<unsigned>(1);
  const auto of = [&](int launch) { return stamps + launch * kMostBlocks; };
  // For each launch: its first and last start, last trigger, first release, last end, first SM and reload.
  const auto print = [&](const std::string& name, const std::vector<int>& blocks) {
    std::printf("%s:", name.c_str());
    long long origin = 0;
    for (size_t launch = 0; launch < blocks.size(); ++launch) {
      const std::vector<Stamps> all = read_back(of(launch), blocks[launch]);
      Stamps first = all[0], last = all[0];
      for (const Stamps& block : all) {
        first.start = std::min(first.start, block.start);
        first.released = std::min(first.released, block.released);
        last = {std::max(last.start, block.start), std::max(last.triggered, block.triggered), 0,
                std::max(last.end, block.end)};
      }
      if (launch == 0) origin = first.start;
      std::printf(" |");
      for (const long long time : {first.start, last.start, last.triggered, first.released, last.end})
        std::printf(" %lld", time == 0 ? -1 : time - origin);
      std::printf(" %lld %lld", first.sm, first.reload);
    }
    std::printf("\n");
  };

  const cudaStream_t s = new_stream();
  const auto chain = [&](const std::string& name, const std::vector<Script>& scripts, bool dependent = true,
                         const unsigned* word = nullptr) {
    for (const int blocks : {1, kSms}) {
      for (const Issue issue : {Issue::Queued, Issue::Graph}) {
        for (int lap = 0; lap < 3; ++lap) {
          run_steps(issue, s, scripts.size(), [&](int i) {
            if (dependent && i > 0) return launch_dependent(act<0>, blocks, 64, s, of(i), scripts[i], word);
            act<0><<<blocks, 64, 0, s>>>(of(i), scripts[i], word);
          });
          if (lap > 0)
            print(name + " " + std::to_string(blocks) + " " + name_of(issue), std::vector<int>(scripts.size(), blocks));
        }
      }
    }
  };
  chain("serial", {{-1, -1, 20000}, {-1, 0, 0}, {-1, 0, 0}}, false);
  chain("trigger_at_once", {{0, -1, 20000}, {-1, 0, 0}});
  chain("trigger_midway", {{20000, -1, 20000}, {-1, 0, 0}});
  chain("trigger_at_end", {{20000, -1, 0}, {-1, 0, 0}});
  chain("no_trigger", {{-1, -1, 20000}, {-1, 0, 0}});
  chain("one_warp_triggers", {{20000, -1, 20000, true}, {-1, 0, 0}});
  chain("reload", {{0, -1, 20000}, {-1, 0, 0}}, true, zeros);
  chain("never_waits", {{0, -1, 40000}, {0, -1, 0}, {-1, 0, 0}});
  std::vector<Script> deep(12, {0, 0, 0});
  deep[0].end = 100000;
  chain("deep", deep);

  // Launches of different streams, each begun when the one before it is under way.
  struct Rival {
    int blocks, threads, shared_kib, cycles, priority = 0, carve_out = -1;
  };
  void (*const kernels[])(Stamps*, Script, const unsigned*) = {act<1>, act<2>, act<3>};
  const auto contend = [&](const std::string& name, const std::vector<Rival>& rivals) {
    std::vector<cudaStream_t> streams;
    std::vector<int> blocks;
    for (const Rival& rival : rivals) {
      const auto kernel = kernels[streams.size()];
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, rival.carve_out));
      streams.push_back(new_stream(rival.priority));
      blocks.push_back(rival.blocks);
    }
    for (int lap = 0; lap < 2; ++lap) {
      for (size_t i = 0; i < rivals.size(); ++i) {
        const Rival& r = rivals[i];
        kernels[i]<<<r.blocks, r.threads, r.shared_kib << 10, streams[i]>>>(of(i), {-1, -1, r.cycles}, nullptr);
      }
      check(cudaDeviceSynchronize());
    }
    print(name, blocks);
    for (const cudaStream_t stream : streams) cudaStreamDestroy(stream);
  };
  constexpr int kLong = 400'000;
  contend("equal_priority", {{4 * kSms, 32, 200, kLong}, {kSms, 32, 200, kLong}});
  contend("urgent", {{4 * kSms, 32, 200, kLong}, {kSms, 32, 200, kLong, -1}});
  contend("more_urgent", {{4 * kSms, 32, 200, kLong}, {kSms, 32, 200, kLong, -1}, {kSms, 32, 200, kLong, -2}});
  contend("small_behind_equal", {{4 * kSms, 32, 200, kLong}, {kSms, 32, 0, 1000}});
  contend("small_behind_urgent", {{4 * kSms, 32, 200, kLong, -1}, {kSms, 32, 0, 1000}});
  contend("small_and_urgent", {{4 * kSms, 32, 200, kLong}, {kSms, 32, 0, 1000, -1}});
  for (const int kib : {0, 1, 4, 16, 48, 100}) {
    const std::string size = " " + std::to_string(kib);
    contend("shared_after_none" + size, {{kSms, 256, 0, kLong}, {kSms, 256, kib, 1000}});
    contend("none_after_shared" + size, {{kSms, 256, kib, kLong}, {kSms, 256, 0, 1000}});
    contend("shared_after_16" + size, {{kSms, 256, 16, kLong}, {kSms, 256, kib, 1000}});
  }
  contend("prefers_l1_after_shared", {{kSms, 256, 0, kLong, 0, 100}, {kSms, 256, 0, 1000, 0, 0}});
  contend("prefers_shared_after_l1", {{kSms, 256, 0, kLong, 0, 0}, {kSms, 256, 0, 1000, 0, 100}});

  // The blocks that an SM holds, by the driver's word and in fact, and a load's cycles by the KiB that it goes round.
  for (const int percent : {-1, 0, 5, 10, 25, 50, 75, 100}) {
    check(cudaFuncSetAttribute(act<1>, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
    check(cudaFuncSetAttribute(chase_l1, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
    std::printf("blocks %d:", percent);
    for (const int kib : {0, 2, 10, 40}) {
      int promised = 0;
      check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&promised, act<1>, 64, kib << 10));
      act<1><<<kMostBlocks, 64, kib << 10, s>>>(of(0), {-1, -1, 100'000}, nullptr);
      const std::vector<Stamps> all = read_back(of(0), kMostBlocks);
      const auto is_first = [&](const Stamps& block) {
        return block.sm == all[0].sm && block.start < all[0].end - 5000;
      };
      std::printf(" %d %ld", promised, std::count_if(all.begin(), all.end(), is_first));
    }
    std::printf("\nl1 %d:", percent);
    for (const int kib : {16, 40, 72, 104, 136, 168, 200, 232, 264}) {
      chase_l1<<<1, 32, 0, s>>>(cycles, zeros, kib * 8);
      std::printf(" %u", read_back(cycles, 1)[0]);
    }
    std::printf("\n");
  }
}
