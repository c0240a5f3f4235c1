// Kernels that use the host's pinned memory.
#include "probe.cuh"

enum Kind { kLoad, kCachedLoad, kVolatileLoad, kStore, kFencedStore, kAtomic, kReduction, kUpdate };

template <class Word>
__device__ unsigned touch(Kind kind, char* address) {
  auto* const word = reinterpret_cast<unsigned*>(address);
  const auto fold = [](Word value) {
    if constexpr (sizeof(Word) == 16)
      return value.x + value.y + value.z + value.w;
    else
      return value;
  };
  Word* const whole = reinterpret_cast<Word*>(address);
  if (kind == kLoad) return fold(__ldcg(whole));
  if (kind == kCachedLoad) return fold(__ldca(whole));
  if (kind == kVolatileLoad) return *static_cast<volatile unsigned*>(word);
  if (kind == kAtomic) return atomicAdd(word, 1);
  if (kind == kReduction) atomicAdd(word, 1);
  if (kind == kStore || kind == kFencedStore) *whole = {};
  if (kind == kFencedStore) __threadfence_system();
  if (kind == kUpdate) __stcg(whole, __ldcg(whole));
  return 0;
}

// The mean cycles of an access in each of two laps.
template <Kind kKind>
__global__ void latency(char* memory, unsigned* cycles) {
  constexpr int kLines = 64;
  for (int lap = 0; lap < 2; ++lap) {
    unsigned sum = 0;
    for (int line = 0; line < kLines; ++line)
      sum += cycles_of([=] { return touch<unsigned>(kKind, memory + line * 512); });
    cycles[lap] = sum / kLines;
  }
}

// Runs of `lanes` consecutive words, `run_step` bytes apart, `words` in all; addresses wrap round at `footprint`.
template <Kind kKind, class Word>
struct Sweep {
  char* memory;
  unsigned words, lanes, run_step, footprint;
  __device__ unsigned operator()(unsigned thread, unsigned threads) const {
    unsigned sum = 0;
    for (unsigned at = thread; at < words; at += threads) {
      sum += touch<Word>(kKind, memory + ((at / lanes * run_step + at % lanes * sizeof(Word)) & (footprint - 1)));
    }
    if (kKind == kStore || kKind == kReduction || kKind == kUpdate) __threadfence_system();
    return sum;
  }
};

template <Kind kKind>
void probe(Probes& probes, const std::string& name, char* memory, unsigned* cycles) {
  probes.run(name + "_latency", [&] {
    for (int launch = 0; launch < 2; ++launch) latency<kKind><<<1, 1>>>(memory, cycles);
    const auto times = download<unsigned>(cycles, 2);
    return Figures(times.begin(), times.end());
  });
  if (kKind == kFencedStore) return;
  constexpr unsigned kAll = 64 * kMiB, kRuns = kKind == kAtomic || kKind == kReduction ? 1 << 12 : 1 << 16;
  const auto sweep = [&](const std::string& shape, auto step, int blocks = Probes::kFullGrid) {
    probes.run(name + "_" + shape, [&] { return Figures{probes.time(step, blocks)}; });
  };
  using Narrow = Sweep<kKind, unsigned>;
  for (const unsigned lanes : {1, 8, 16, 32}) {
    sweep("runs_of_" + std::to_string(4 * lanes), Narrow{memory, kRuns * lanes, lanes, 256, kAll});
  }
  sweep("neighbouring_sectors", Narrow{memory, kRuns * 8, 8, 32, kAll});
  sweep("one_word", Narrow{memory, 4096, 1, 0, kAll}, 4);
  sweep("stream", Narrow{memory, kRuns * 32, 32, kLine, kAll});
  sweep("stream_1_block", Narrow{memory, kRuns * 4, 32, kLine, kAll}, 1);
  sweep("laps_of_256k", Narrow{memory, kRuns * 32, 32, kLine, 256 * kKiB});
  if constexpr (kKind != kAtomic && kKind != kReduction && kKind != kVolatileLoad) {
    for (const unsigned bytes : {64 * kKiB, kMiB, 4 * kMiB, 16 * kMiB, 64 * kMiB}) {
      sweep(sized("wide_stream", bytes), Sweep<kKind, uint4>{memory, bytes / 16, 8, kLine, kAll});
    }
  }
}

int main(int count, char** arguments) {
  Probes probes(count, arguments);
  char* const memory = pinned_memory(64 * kMiB);
  auto* const cycles = reinterpret_cast<unsigned*>(device_memory(kMiB));
  probe<kLoad>(probes, "load", memory, cycles);
  probe<kCachedLoad>(probes, "cached_load", memory, cycles);
  probe<kVolatileLoad>(probes, "volatile_load", memory, cycles);
  probe<kStore>(probes, "store", memory, cycles);
  probe<kFencedStore>(probes, "fenced_store", memory, cycles);
  probe<kUpdate>(probes, "update", memory, cycles);
  probe<kAtomic>(probes, "atomic", memory, cycles);
  probe<kReduction>(probes, "reduction", memory, cycles);
}
