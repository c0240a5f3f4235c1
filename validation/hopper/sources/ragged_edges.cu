// Finds the edges in a batch of images of different sizes; each block makes its image's two tensor maps.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kImages = 72, kBlocksPerImage = 7, kThreads = 256, kTileWidth = 128, kTileHeight = 16;
constexpr int kHalo = 4;  // along x, where a box must start on a multiple of 16 bytes

struct Image {
  int first, width, height;
};

struct Shared {
  struct alignas(128) {
    float at[kTileHeight + 2][kTileWidth + 2 * kHalo];
  } in[2];
  float out[2][kTileHeight][kTileWidth];
  CUtensorMap drafts[2];
  Barrier full[2];
};

__host__ __device__ float edge(float west, float east, float north, float south) {
  return fabsf(east - west) + fabsf(south - north);
}

__global__ void __launch_bounds__(kThreads)
    find_edges(const __grid_constant__ CUtensorMap input_model, const __grid_constant__ CUtensorMap output_model,
               CUtensorMap* maps, const Image* images, const float* input, float* output) {
  auto& shared = shared_storage<Shared>();
  const Image image = images[blockIdx.y];
  const int across = divide_up(image.width, kTileWidth), tiles = across * divide_up(image.height, kTileHeight);
  CUtensorMap* mine = maps + 2 * (blockIdx.y * kBlocksPerImage + blockIdx.x);
  const auto load = [&](int tile, int buffer) {
    if (tile >= tiles) return;
    shared.full[buffer].arrive_expecting(sizeof(shared.in[0].at));
    tma_load(&shared.in[buffer], mine[0], shared.full[buffer], tile % across * kTileWidth - kHalo,
             tile / across * kTileHeight - 1);
  };
  if (threadIdx.x < 32) {
    const int row_bytes = image.width * sizeof(float);
    retarget_map(mine[0], shared.drafts[0], input_model, input + image.first, image.width, image.height, row_bytes);
    retarget_map(mine[1], shared.drafts[1], output_model, output + image.first, image.width, image.height, row_bytes);
  }
  if (threadIdx.x == 0) {
    for (int buffer = 0; buffer < 2; ++buffer) {
      shared.full[buffer].init(1);
      load(blockIdx.x + buffer * kBlocksPerImage, buffer);
    }
  }
  __syncthreads();

  const int x = threadIdx.x % 32 * 4 + kHalo;
  for (int tile = blockIdx.x, step = 0; tile < tiles; tile += kBlocksPerImage, ++step) {
    const int buffer = step % 2;
    const auto& in = shared.in[buffer].at;
    const auto four = [&](int y) { return *reinterpret_cast<const float4*>(&in[y][x]); };
    shared.full[buffer].wait(step / 2);
    for (int i = 0; i < 2; ++i) {
      const int y = threadIdx.x / 32 * 2 + i + 1;
      const float4 north = four(y - 1), here = four(y), south = four(y + 1);
      *reinterpret_cast<float4*>(&shared.out[buffer][y - 1][x - kHalo]) = {
          edge(in[y][x - 1], here.y, north.x, south.x), edge(here.x, here.z, north.y, south.y),
          edge(here.y, here.w, north.z, south.z), edge(here.z, in[y][x + 4], north.w, south.w)};
    }
    fence_async_proxy();
    if (threadIdx.x == 0) wait_for_stores();  // frees the other buffer for the next step
    __syncthreads();
    if (threadIdx.x == 0) {
      tma_store(mine[1], shared.out[buffer], tile % across * kTileWidth, tile / across * kTileHeight);
      commit_stores();
      load(tile + 2 * kBlocksPerImage, buffer);
    }
  }
  if (threadIdx.x == 0) wait_for_stores();
}

int main() {
  int pixels = 0;
  const auto images = tabulate(kImages, [&](int i) {
    const Image image{pixels, int(256 + random_bits(i, 2) % 64 * 4), int(128 + random_bits(i, 3) % 256)};
    pixels += image.width * image.height;
    return image;
  });
  const auto input = random_reals<float>(pixels, 1);
  float *device_input = upload(input), *output = device_zeros<float>(pixels);
  launch<Shared>(find_edges, dim3(kBlocksPerImage, kImages), kThreads,
                 tiled_map(device_input, {512, 512}, {kTileWidth + 2 * kHalo, kTileHeight + 2}),
                 tiled_map(output, {512, 512}, {kTileWidth, kTileHeight}),
                 device_zeros<CUtensorMap>(2 * kBlocksPerImage * kImages), upload(images), device_input, output);
  const auto result = download_result(output, pixels);
  for (const Image& image : images) {
    const auto at = [&](int x, int y) {
      return x >= 0 && x < image.width && y >= 0 && y < image.height ? input[image.first + y * image.width + x] : 0;
    };
    for_samples(image.width * image.height, 2000, [&](int i) {
      const int x = i % image.width, y = i / image.width;
      REQUIRE(near(result[image.first + i], edge(at(x - 1, y), at(x + 1, y), at(x, y - 1), at(x, y + 1))));
    });
  }
}
