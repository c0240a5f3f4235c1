// Stores and atomics that crowd onto a few words, as the flags and sums of graph algorithms do. Figures are
// microseconds.
#include "probe.cuh"

constexpr int kRounds = 32;

// Each warp's first `lanes` store to one of `words`, which lie `step` words apart.
struct HotStores {
  unsigned* memory;
  unsigned lanes, words, step;
  __device__ unsigned operator()(unsigned thread, unsigned) const {
    if (thread % 32 >= lanes) return 0;
    for (int round = 0; round < kRounds; ++round) {
      asm volatile(
          "st.global.u32 [%0], 1;" ::"l"(memory + (thread / 32 + round) % words * step + (lanes == 8) * (thread % 8)));
    }
    __threadfence();
    return 0;
  }
};

// A chain of loads from the L2, with or without a store to one word beside each.
struct LoadsBesideStores {
  unsigned* memory;
  bool stores;
  __device__ unsigned operator()(unsigned thread, unsigned) const {
    unsigned sum = 0;
    for (int round = 0; round < kRounds; ++round) {
      sum += __ldcg(memory + 1024 + mix(thread / 32 * kRounds + round + sum) % 65536);
      if (stores) asm volatile("st.global.u32 [%0], 1;" ::"l"(memory));
    }
    __threadfence();
    return sum;
  }
};

// Each of `lanes` adds to a random word among the `window` that follow its own, in an array of 16,384.
struct NearbySums {
  float* memory;
  unsigned lanes, window;
  __device__ unsigned operator()(unsigned thread, unsigned) const {
    if (thread % 32 >= lanes) return 0;
    for (int round = 0; round < kRounds; ++round)
      atomicAdd(memory + (thread + mix(thread * kRounds + round) % window) % 16384, 1.F);
    __threadfence();
    return 0;
  }
};

int main(int count, char** arguments) {
  Probes probes(count, arguments);
  char* const memory = device_memory(kMiB);
  const auto run = [&](const std::string& name, auto step, int blocks) {
    probes.run(name, [&] {
      cudaMemset(memory, 0, kMiB);
      probes.launch(step, blocks, 256);
      return Figures{probes.time(step, blocks, 256)};
    });
  };
  auto* const words = reinterpret_cast<unsigned*>(memory);
  for (const int blocks : {1, 16, 128})
    run("store_one_word_" + std::to_string(blocks) + "_blocks", HotStores{words, 1, 1, 0}, blocks);
  run("store_one_word_all_lanes", HotStores{words, 32, 1, 0}, 128);
  run("store_one_sector", HotStores{words, 8, 1, 0}, 128);
  run("store_words_of_a_sector", HotStores{words, 1, 8, 1}, 128);
  run("store_word_of_4_sectors", HotStores{words, 1, 4, 8}, 128);
  run("store_word_of_1024_lines", HotStores{words, 1, 1024, 32}, 128);
  run("loads_alone", LoadsBesideStores{words, false}, 128);
  run("loads_beside_stores", LoadsBesideStores{words, true}, 128);
  for (const unsigned lanes : {4, 32}) {
    for (const unsigned window : {512, 16384}) {
      run("sums_of_" + std::to_string(lanes) + "_lanes_within_" + std::to_string(window),
          NearbySums{reinterpret_cast<float*>(memory), lanes, window}, 64);
    }
  }
}
