// Splats points into a 16 MB grid that a memset clears for each frame, and sums the grid.
#include "benchmark.cuh"

constexpr int kCells = 4 << 20, kPoints = 1 << 18, kFrames = 4;

__global__ void splat(int* grid, int frame) {
  atomicAdd(&grid[scramble(global_thread() + frame * kPoints) % kCells], 1);
}

__global__ void count(int* total, const int4* grid) {
  int sum = 0;
  for (int i = global_thread(); i < kCells / 4; i += gridDim.x * blockDim.x) {
    sum += grid[i].x + grid[i].y + grid[i].z + grid[i].w;
  }
  add_block_sum(total, sum);
}

int main() {
  int *grid = device_zeros<int>(kCells), *total = device_zeros<int>(1);
  const auto frames = [&] {
    for (int frame = 0; frame < kFrames; ++frame) {
      CUDA(cudaMemsetAsync(grid, 0, kCells * sizeof(int)));
      splat<<<kPoints / 256, 256>>>(grid, frame);
      count<<<528, 256>>>(total, reinterpret_cast<const int4*>(grid));
    }
  };
  report("frames", best_of(2, [&] { return event_time(frames); }));
  REQUIRE(download(total, 1)[0] == 3 * kFrames * kPoints);
}
