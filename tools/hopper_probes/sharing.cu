// Cycles for 128 SMs to stream tiles that several of them share, as a GEMM's blocks do, by where the tiles are.
#include "probe.cuh"

constexpr int kBlocks = 128, kTileBytes = 16384, kStages = 8;

struct Stream {
  const char* data;
  int tiles, sharers;
  bool are_neighbours;  // or as far apart in the grid as they can be
  int warm_laps;
};

__global__ void stream(float* out, Stream s) {
  const unsigned mbarriers = shared_address(room), ring = mbarriers + 1024;
  const int group = s.are_neighbours ? blockIdx.x / s.sharers : blockIdx.x % (gridDim.x / s.sharers);
  for (int stage = 0; stage < kStages; ++stage) init_mbarrier(mbarriers + 8 * stage, 1);
  fence_async();
  const auto lap = [&](int number) {
#pragma unroll 1
    for (int tile = 0; tile < s.tiles + kStages; ++tile) {
      const unsigned stage = tile % kStages, mbarrier = mbarriers + 8 * stage;
      if (tile >= kStages) wait(mbarrier, ((number * s.tiles + tile) / kStages - 1) & 1);
      if (tile >= s.tiles) continue;
      arrive_expecting(mbarrier, kTileBytes);
      bulk_load(ring + stage * kTileBytes, s.data + size_t(group * s.tiles + tile) * kTileBytes, kTileBytes, mbarrier);
    }
  };
  time_laps(out, 1, lap, s.warm_laps);
}

int main(int count, char** words) {
  Probes p(count, words);
  std::vector<unsigned> noise(4 << 20);
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = unsigned(i) * 2654435761U;
  for (const std::string state : {"read", "written", "set", "uploaded", "cold"}) {
    for (const int sharers : {1, 2, 4, 8, 16}) {
      for (const bool are_neighbours : {true, false}) {
        const std::string name = p.name(state.c_str(), sharers, are_neighbours ? "near" : "far");
        if (!p.wants(name) || (sharers == 1 && !are_neighbours)) continue;
        const int tiles = kStages * std::min(sharers, 4);
        const size_t bytes = size_t(kBlocks / sharers) * tiles * kTileBytes;
        p.fill(bytes);
        if (state == "uploaded" || state == "cold") {
          p.run(name + "_flush", stream, kBlocks, 1, 0, Stream{p.data + (64 << 20), 48, 1, true, 0});
        }
        if (state == "set") CHECK(cudaMemset(p.data, 0x5a, bytes));
        if (state == "uploaded") CHECK(cudaMemcpy(p.data, noise.data(), bytes, cudaMemcpyHostToDevice));
        p.run(name, stream, kBlocks, 1, 0, Stream{p.data, tiles, sharers, are_neighbours, state == "read" ? 2 : 0});
      }
    }
  }
}
