// A step of heat flow in a volume with cold walls: TMA loads bricks with their halos, and fills the outside with zeros.
#include <cuda/barrier>
#include <cuda/ptx>

#include "hopper.cuh"

constexpr int kX = 256, kY = 250, kZ = 126;
constexpr int kHalo = 4;  // along x, where a box must start on a multiple of 16 bytes

__host__ __device__ float relax(float centre, float around) { return 0.4F * centre + 0.1F * around; }

__global__ void __launch_bounds__(128)
    diffuse(const __grid_constant__ CUtensorMap before, const __grid_constant__ CUtensorMap after) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(128) float in[10][10][64 + 2 * kHalo];
  __shared__ alignas(128) float out[8][8][64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> loaded;
  const int corner[3] = {int(blockIdx.x) * 64, int(blockIdx.y) * 8, int(blockIdx.z) * 8};
  if (threadIdx.x == 0) {
    init(&loaded, blockDim.x);
    fence_async_proxy();
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    const int start[3] = {corner[0] - kHalo, corner[1] - 1, corner[2] - 1};
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, in, &before, start,
                              cuda::device::barrier_native_handle(loaded));
  }
  loaded.wait(threadIdx.x == 0 ? cuda::device::barrier_arrive_tx(loaded, 1, sizeof(in)) : loaded.arrive());

  const int x = threadIdx.x % 16 * 4 + kHalo, y = threadIdx.x / 16 + 1;
  const auto four = [&](int z, int y) { return *reinterpret_cast<const float4*>(&in[z][y][x]); };
  float4 below = four(0, y), here = four(1, y);
#pragma unroll
  for (int z = 1; z <= 8; ++z) {
    const float4 above = four(z + 1, y), north = four(z, y - 1), south = four(z, y + 1);
    *reinterpret_cast<float4*>(&out[z - 1][y - 1][x - kHalo]) = {
        relax(here.x, in[z][y][x - 1] + here.y + north.x + south.x + below.x + above.x),
        relax(here.y, here.x + here.z + north.y + south.y + below.y + above.y),
        relax(here.z, here.y + here.w + north.z + south.z + below.z + above.z),
        relax(here.w, here.z + in[z][y][x + 4] + north.w + south.w + below.w + above.w)};
    below = here;
    here = above;
  }
  fence_async_proxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &after, corner, out);
    finish_stores();
  }
}

int main() {
  const auto before = random_reals<float>(kX * kY * kZ, 1);
  float* after = device_zeros<float>(before.size());
  diffuse<<<dim3(kX / 64, divide_up(kY, 8), divide_up(kZ, 8)), 128>>>(
      tiled_map(upload(before), {kX, kY, kZ}, {64 + 2 * kHalo, 10, 10}), tiled_map(after, {kX, kY, kZ}, {64, 8, 8}));
  const auto result = download_result(after, before.size());
  const auto at = [&](unsigned x, unsigned y, unsigned z) {
    return x < kX && y < kY && z < kZ ? before[(z * kY + y) * kX + x] : 0;
  };
  for_samples(result.size(), 50000, [&](int i) {
    const int x = i % kX, y = i / kX % kY, z = i / (kX * kY);
    const float around =
        at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
    REQUIRE(near(result[i], relax(before[i], around)));
  });
}
