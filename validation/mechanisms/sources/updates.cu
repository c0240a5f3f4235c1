// A store that does not wait for a load of its line meets that load's fetch in the L2.
#include "probe.cuh"

enum Change { None, Store, Reduction };

/// A warp loads the first sector of a cold line, and at once changes sector `Sector`.
template <Change Kind, int Sector, int Spacing>
__global__ void load_then(int* lines, int zero) {
  if (lane() >= 8) return;
  int* word = lines + global_thread() / 32 * 32 + lane();
  // Blocks that come apart stop the slices one after another.
  if (Spacing > 0) pause(blockIdx.x * Spacing);
  const int value = load(word);
  if (Kind == Store) store(word + 8 * Sector + zero, zero);
  if (Kind == Reduction) atomicAdd(word + 8 * Sector + zero, lane());
  keep(value, lines);
}

/// The first half of the line has come already when the warp loads the second, and at once stores to the first.
template <bool Stores>
__global__ void load_second_half(int* lines, int zero) {
  if (lane() >= 8) return;
  int* word = lines + global_thread() / 32 * 32 + lane();
  const int first = load(word);
  const int second = load(word + 16 + first);
  if (Stores) store(word + zero, first);
  keep(second, lines);
}

constexpr int kWidth = 2048, kHeight = 1024;

__device__ void pause_at_random(unsigned cycles) {
  const unsigned warp = (blockIdx.y * gridDim.x + blockIdx.x) * 8 + (threadIdx.y * blockDim.x + threadIdx.x) / 32;
  if (cycles > 0) pause((warp * 2654435761U >> 16) % cycles);
}

/// Each thread adds to its own word, in tiles that may be narrower than a line.
template <int TileWidth, int LongestPause>
__global__ void update_tiles(int* matrix) {
  pause_at_random(LongestPause);
  ++matrix[(blockIdx.y * blockDim.y + threadIdx.y) * kWidth + global_thread()];
}

template <int TileWidth, int LongestPause>
void run_tiles(int* matrix) {
  constexpr int kTileHeight = 256 / TileWidth;
  update_tiles<TileWidth, LongestPause>
      <<<dim3(kWidth / TileWidth, kHeight / kTileHeight), dim3(TileWidth, kTileHeight)>>>(matrix);
}

template <int LongestPause>
__global__ void update_surface(cudaSurfaceObject_t surface) {
  pause_at_random(LongestPause);
  const int x = 4 * global_thread(), y = blockIdx.y * blockDim.y + threadIdx.y;
  surf2Dwrite(surf2Dread<int>(surface, x, y) + 1, surface, x, y);
}

cudaSurfaceObject_t new_surface() {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource{};
  cudaSurfaceObject_t surface = 0;
  if (cudaMallocArray(&resource.res.array.array, &format, kWidth, kHeight, cudaArraySurfaceLoadStore) != cudaSuccess ||
      cudaCreateSurfaceObject(&surface, &resource) != cudaSuccess) {
    std::exit(1);
  }
  return surface;
}

int main() {
  int* lines = zeros<int>(kWidth * kHeight);
  load_then<None, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<Store, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<Store, 2, 0><<<1024, 256>>>(lines, 0);
  load_then<Reduction, 0, 0><<<1024, 256>>>(lines, 0);
  load_then<None, 0, 8><<<1024, 256>>>(lines, 0);
  load_then<Store, 0, 8><<<1024, 256>>>(lines, 0);
  load_second_half<false><<<1024, 256>>>(lines, 0);
  load_second_half<true><<<1024, 256>>>(lines, 0);
  run_tiles<32, 0>(lines);
  run_tiles<16, 0>(lines);
  run_tiles<8, 0>(lines);
  run_tiles<32, 1024>(lines);
  run_tiles<16, 1024>(lines);
  const cudaSurfaceObject_t surface = new_surface();
  update_surface<0><<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(surface);
  update_surface<1024><<<dim3(kWidth / 16, kHeight / 16), dim3(16, 16)>>>(surface);
  return finish();
}
