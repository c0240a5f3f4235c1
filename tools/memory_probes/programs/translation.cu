// Address translation: the same few lines, spread over more and more pages.
#include "probe.cuh"

// One thread goes round one line in each of `pages` places. Gives the mean cycles of a load in each lap. Lines are
// staggered so that they do not meet in a set.
__global__ void laps(const char* memory, size_t stride, unsigned pages, unsigned* cycles) {
  for (int lap = 0; lap < 3; ++lap) {
    unsigned sum = 0;
    for (unsigned page = 0; page < pages; ++page) {
      const auto* word = reinterpret_cast<const unsigned*>(memory + page * stride + mix(page) % 512 * kLine);
      sum += cycles_of([=] { return __ldcg(word); });
    }
    cycles[lap] = sum / pages;
  }
}

// Runs of `lanes` lanes read random sectors of the same random 2 MiB page, of whose lines `lines` are used.
struct Gather {
  const char* memory;
  unsigned pages, lines, lanes, steps;
  __device__ unsigned operator()(unsigned thread, unsigned threads) const {
    unsigned sum = 0;
    const unsigned run = thread / lanes;
#pragma unroll 4
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned page = __umulhi(mix(run + step * threads + 1), pages);
      const unsigned line = (__umulhi(mix(~(thread + step * threads)), lines) + page * 1237) % (2 * kMiB / kLine);
      sum += __ldcg(reinterpret_cast<const unsigned*>(memory + page * 2 * kMiB + line * kLine));
    }
    return sum;
  }
};

int main(int count, char** arguments) {
  Probes probes(count, arguments);
  constexpr size_t kLargest = 72 * kGiB;
  const char* const memory = device_memory(kLargest);
  auto* const cycles = reinterpret_cast<unsigned*>(device_memory(kMiB));

  for (const size_t stride : {2 * kMiB, 8 * kMiB, 16 * kMiB, 32 * kMiB}) {
    for (const unsigned pages : {8, 12, 16, 64, 256, 1024, 2048, 2304, 4096, 36864}) {
      if (stride * pages > kLargest) continue;
      probes.run(sized("laps", stride) + "_" + std::to_string(pages), [&] {
        for (int launch = 0; launch < 2; ++launch) laps<<<1, 1>>>(memory, stride, pages, cycles);
        const auto times = download<unsigned>(cycles, 3);
        return Figures(times.begin(), times.end());
      });
    }
  }

  constexpr unsigned kWholePage = 2 * kMiB / kLine, kCachedLines = 1 << 16;
  for (const unsigned pages : {8, 32, 128, 192, 256, 512, 2048, 32768, 36864}) {
    const auto gather = [&](const std::string& name, unsigned lines, unsigned lanes, int blocks, unsigned steps) {
      probes.run(sized(name, pages * 2 * kMiB), [&] {
        const Gather step{memory, pages, lines, lanes, steps};
        probes.launch(step, blocks);
        return Figures{probes.time(step, blocks)};
      });
    };
    const unsigned few = std::max(1U, kCachedLines / pages);
    gather("gather_dram", kWholePage, 1, Probes::kFullGrid, 16);
    gather("gather_dram_warp_a_page", kWholePage, 32, Probes::kFullGrid, 16);
    for (const int blocks : {1, 8, 132, Probes::kFullGrid}) {
      gather("gather_l2_" + std::to_string(blocks) + "_blocks", few, 1, blocks, 16);
    }
  }
}
