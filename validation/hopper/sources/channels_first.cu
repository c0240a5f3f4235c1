// Turns volumes from channels-last to channels-first, through swizzled boxes of five dimensions.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kBatch = 3, kDepth = 14, kHeight = 56, kWidth = 56, kChannels = 64, kLines = 4;
constexpr int kVoxels = kDepth * kHeight * kWidth;

struct Shared {
  Tile<float, kLines * 32> by_voxel, by_channel;
  Barrier loaded;
};

__global__ void __launch_bounds__(256)
    permute(const __grid_constant__ CUtensorMap from, const __grid_constant__ CUtensorMap to) {
  auto& shared = shared_storage<Shared>();
  const int channel = blockIdx.x % 2 * 32, x = blockIdx.x / 2 * 32, y = blockIdx.y * kLines;
  const int z = blockIdx.z % kDepth, volume = blockIdx.z / kDepth;
  if (threadIdx.x == 0) {
    shared.loaded.init(1);
    shared.loaded.arrive_expecting(sizeof(shared.by_voxel));
    tma_load(&shared.by_voxel, from, shared.loaded, channel, x, y, z, volume);
  }
  __syncthreads();
  shared.loaded.wait(0);

  // Each thread transposes four voxels of four channels.
  const int my_channel = threadIdx.x % 8 * 4, my_x = (threadIdx.x / 8 + threadIdx.x) % 8 * 4, line = threadIdx.x / 64;
  float4 voxels[4];
  for (int i = 0; i < 4; ++i) voxels[i] = shared.by_voxel.at<float4>(line * 32 + my_x + i, my_channel);
  const auto of_channel = [&](int i) -> float4& {
    return shared.by_channel.at<float4>((my_channel + i) * kLines + line, my_x);
  };
  of_channel(0) = {voxels[0].x, voxels[1].x, voxels[2].x, voxels[3].x};
  of_channel(1) = {voxels[0].y, voxels[1].y, voxels[2].y, voxels[3].y};
  of_channel(2) = {voxels[0].z, voxels[1].z, voxels[2].z, voxels[3].z};
  of_channel(3) = {voxels[0].w, voxels[1].w, voxels[2].w, voxels[3].w};
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    tma_store(to, &shared.by_channel, x, y, z, channel, volume);
    finish_stores();
  }
}

int main() {
  const auto input = random_reals<float>(kBatch * kVoxels * kChannels, 1);
  float* output = device_zeros<float>(input.size());
  launch<Shared>(
      permute, dim3(2 * divide_up(kWidth, 32), kHeight / kLines, kBatch * kDepth), 256,
      tiled_map(upload(input), {kChannels, kWidth, kHeight, kDepth, kBatch}, {32, 32, kLines, 1, 1}, kSwizzle128),
      tiled_map(output, {kWidth, kHeight, kDepth, kChannels, kBatch}, {32, kLines, 1, 32, 1}, kSwizzle128));
  const auto result = download_result(output, input.size());
  for_samples(result.size(), 100000, [&](int i) {
    const int voxel = i % kVoxels, channel = i / kVoxels % kChannels, volume = i / (kVoxels * kChannels);
    REQUIRE(result[i] == input[(volume * kVoxels + voxel) * kChannels + channel]);
  });
}
