// A million random look-ups in a sparse hash table of 128 MB, and in one of 2 GB.
#include "benchmark.cuh"

constexpr int kLookups = 1 << 20, kStride = 1024;

__device__ size_t slot_of(unsigned key, unsigned slots) { return __umulhi(scramble(key), slots); }

__global__ void insert(unsigned long long* table, unsigned slots) {
  const unsigned key = global_thread() * kStride + 1;
  table[slot_of(key, slots)] = key;
}

__global__ void look_up(int* hits, const unsigned long long* table, unsigned slots, unsigned first_key) {
  const unsigned key = first_key + global_thread();
  if (table[slot_of(key, slots)] == key) atomicAdd(hits, 1);
}

int main() {
  constexpr int kRuns = 2, kKeys = kRuns * kLookups / kStride;
  for (const unsigned slots : {16U << 20, 256U << 20}) {
    unsigned long long* table = device_zeros<unsigned long long>(slots);
    int* hits = device_zeros<int>(1);
    insert<<<kKeys / 256, 256>>>(table, slots);
    unsigned first_key = 1;
    const auto batch = [&] {
      look_up<<<kLookups / 256, 256>>>(hits, table, slots, first_key);
      first_key += kLookups;
    };
    report(slots == 16U << 20 ? "128 MB" : "2 GB", best_of(kRuns - 1, [&] { return event_time(batch); }));
    // A key that shares its slot with another is lost.
    const auto slot = [&](int i) { return scramble(i * kStride + 1) * static_cast<unsigned long long>(slots) >> 32; };
    std::vector<unsigned long long> used = tabulate(kKeys, slot);
    std::sort(used.begin(), used.end());
    REQUIRE(download(hits, 1)[0] == std::unique(used.begin(), used.end()) - used.begin());
    CUDA(cudaFree(table));
  }
}
