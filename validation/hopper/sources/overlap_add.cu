// Rebuilds a sound from overlapping frames: each warp windows a frame, and TMA adds it into the signal.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kFrames = 7200, kFrame = 1024, kHop = 256, kBox = 256, kWarps = 8, kCluster = 3;
constexpr int kSamples = (kFrames - 1) * kHop + kFrame;

struct Shared {
  float4 window[kFrame / 4], frames[kWarps][kFrame / 4];
  Barrier window_full, frame_full[kWarps];
};

__global__ void __cluster_dims__(kCluster) synthesise(const __grid_constant__ CUtensorMap frames,
                                                      const __grid_constant__ CUtensorMap signal, const float* window) {
  auto& shared = shared_storage<Shared>();
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, frame = blockIdx.x * kWarps + warp;
  float4* mine = shared.frames[warp];
  if (lane == 0) {
    shared.frame_full[warp].init(1);
    shared.frame_full[warp].arrive_expecting(sizeof(shared.frames[0]));
    for (int i = 0; i < kFrame; i += kBox)
      tma_load_hinted(mine + i / 4, frames, shared.frame_full[warp], evict_first_policy(), frame * kFrame + i);
  }
  if (threadIdx.x == 0) {
    shared.window_full.init(1);
    shared.window_full.arrive_expecting(sizeof(shared.window));
  }
  sync_cluster();
  if (threadIdx.x == 0 && blockIdx.x % kCluster == 0) {
    SM90A_ASM("cp.async.bulk" TO_SHARED
              ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(shared_address(shared.window)),
              "l"(window), "r"(int(sizeof(shared.window))), "r"(shared_address(&shared.window_full)),
              "h"(uint16_t((1 << kCluster) - 1)) : "memory");
  }
  shared.window_full.wait(0);
  asm volatile("barrier.cluster.arrive.relaxed;");
  shared.frame_full[warp].wait(0);

  for (int i = lane; i < kFrame / 4; i += 32) {
    const float4 sample = mine[i], weight = shared.window[i];
    mine[i] = {sample.x * weight.x, sample.y * weight.y, sample.z * weight.z, sample.w * weight.w};
  }
  fence_async_proxy();
  __syncwarp();
  if (lane == 0) {
    for (int i = 0; i < kFrame; i += kBox) tma_add(signal, mine + i / 4, frame * kHop + i);
    finish_stores();
  }
  asm volatile("barrier.cluster.wait;");  // the sender stays until every block has the window
}

int main() {
  const auto frames = random_multiples<float>(kFrames * kFrame, 1, 1024, 1.0F / 1024);
  const auto window =
      tabulate(kFrame, [](int i) { return float(std::round(512 * std::sin(M_PI * (i + 0.5) / kFrame)) / 512); });
  float* signal = device_zeros<float>(kSamples);
  launch<Shared>(synthesise, kFrames / kWarps, kWarps * 32, tiled_map(upload(frames), {kFrames * kFrame}, {kBox}),
                 tiled_map(signal, {kSamples}, {kBox}), upload(window));
  std::vector<float> expected(kSamples);
  for (int i = 0; i < kFrames * kFrame; ++i) expected[i / kFrame * kHop + i % kFrame] += frames[i] * window[i % kFrame];
  REQUIRE(download_result(signal, kSamples) == expected);
}
