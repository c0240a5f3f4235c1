// Many steps of diffusion on periodic plates, each kept in a cluster whose blocks send their edges by st.async.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kPlates = 30, kWidth = 256, kCluster = 8, kRows = 16, kHeight = kCluster * kRows, kSteps = 24;
constexpr int kThreads = 256, kRowsPerThread = 4;

struct Shared {
  float cells[2][kRows + 2][kWidth];
  Barrier loaded, edges_arrived[2];
};

__host__ __device__ float relax(float centre, float around) { return 0.6F * centre + 0.1F * around; }

__device__ void send(float* place, float4 four, Barrier& arrived, int rank) {
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, [%5];" ::"r"(
                   address_in_block(place, rank)),
               "f"(four.x), "f"(four.y), "f"(four.z), "f"(four.w), "r"(address_in_block(&arrived, rank))
               : "memory");
}

__global__ void __cluster_dims__(kCluster) diffuse(const float* before, float* after) {
  auto& shared = shared_storage<Shared>();
  constexpr int kRowBytes = kWidth * sizeof(float);
  const int rank = blockIdx.x, up = (rank + kCluster - 1) % kCluster, down = (rank + 1) % kCluster;
  const auto strip = [](int block) { return (blockIdx.y * kHeight + block * kRows) * kWidth; };
  if (threadIdx.x == 0) {
    for (Barrier& arrived : shared.edges_arrived) arrived.init(1);
    shared.loaded.init(1);
    shared.loaded.arrive_expecting(sizeof(shared.cells[0]));
    bulk_load(shared.cells[0][0], before + strip(up) + (kRows - 1) * kWidth, kRowBytes, shared.loaded);
    bulk_load(shared.cells[0][1], before + strip(rank), kRows * kRowBytes, shared.loaded);
    bulk_load(shared.cells[0][kRows + 1], before + strip(down), kRowBytes, shared.loaded);
  }
  sync_cluster();
  shared.loaded.wait(0);

  const int x = threadIdx.x % 64 * 4, first_row = threadIdx.x / 64 * kRowsPerThread + 1;
  const int west = (x + kWidth - 1) % kWidth, east = (x + 4) % kWidth;
  // A neighbour needs this step's edge to begin its next, so it cannot overwrite a halo that is still to be read.
#pragma unroll 2
  for (int step = 0; step < kSteps; ++step) {
    const auto& old = shared.cells[step % 2];
    auto& next = shared.cells[1 - step % 2];
    Barrier& arrived = shared.edges_arrived[step % 2];
    if (threadIdx.x == 0) arrived.arrive_expecting(2 * kRowBytes);
    const auto four = [&](int y) { return *reinterpret_cast<const float4*>(&old[y][x]); };
    float4 north = four(first_row - 1), here = four(first_row);
#pragma unroll
    for (int i = 0; i < kRowsPerThread; ++i) {
      const int y = first_row + i;
      const float4 south = four(y + 1);
      const float4 now = {
          relax(here.x, old[y][west] + here.y + north.x + south.x), relax(here.y, here.x + here.z + north.y + south.y),
          relax(here.z, here.y + here.w + north.z + south.z), relax(here.w, here.z + old[y][east] + north.w + south.w)};
      *reinterpret_cast<float4*>(&next[y][x]) = now;
      if (i == 0 && y == 1) send(&next[kRows + 1][x], now, arrived, up);
      if (i == kRowsPerThread - 1 && y == kRows) send(&next[0][x], now, arrived, down);
      north = here;
      here = south;
    }
    arrived.wait(step / 2);
    __syncthreads();
  }
  fence_async_proxy();
  sync_cluster();
  if (threadIdx.x == 0) {
    bulk_store(after + strip(rank), shared.cells[kSteps % 2][1], kRows * kRowBytes);
    finish_stores();
  }
}

int main() {
  constexpr int kCells = kHeight * kWidth;
  const auto before = random_reals<float>(kPlates * kCells, 1);
  float* after = device_zeros<float>(before.size());
  launch<Shared>(diffuse, dim3(kCluster, kPlates), kThreads, upload(before), after);
  const auto result = download_result(after, before.size());
  for_samples(kPlates, 4, [&](int plate) {
    std::vector<float> cells(before.begin() + plate * kCells, before.begin() + (plate + 1) * kCells);
    const auto at = [&](unsigned x, unsigned y) { return cells[y % kHeight * kWidth + x % kWidth]; };
    for (int step = 0; step < kSteps; ++step) {
      cells = tabulate(kCells, [&](int i) {
        const int x = i % kWidth, y = i / kWidth;
        return relax(cells[i], at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1));
      });
    }
    for (int i = 0; i < kCells; ++i) REQUIRE(near(result[plate * kCells + i], cells[i], 1e-5));
  });
}
