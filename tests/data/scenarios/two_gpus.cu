// Several GPUs in one program.
#include "scenarios.cuh"

__device__ int own = 5;
__global__ void add(int* x, int amount) { *x += amount + own++; }

int* zero_on(int gpu, std::size_t bytes = 4) {
  int* x;
  EXPECT(cudaSetDevice(gpu) == cudaSuccess && cudaMalloc(&x, bytes) == cudaSuccess);
  cudaMemset(x, 0, bytes), cudaDeviceSynchronize();
  return x;
}

int value_at(const int* x) {
  int value;
  EXPECT(cudaMemcpy(&value, x, 4, cudaMemcpyDefault) == cudaSuccess);
  return value;
}

SCENARIO(each_has_its_own_variables) {
  int count;
  EXPECT(cudaGetDeviceCount(&count) == cudaSuccess && count == 2 && cudaSetDevice(2) == cudaErrorInvalidDevice);
  int* first = zero_on(0);
  add<<<1, 1>>>(first, 10), add<<<1, 1>>>(first, 10);
  int* second = zero_on(1);
  EXPECT(cudaMemcpyPeer(second, 1, first, 0, 4) == cudaSuccess);
  add<<<1, 1>>>(second, 100);
  EXPECT(value_at(second) == 15 + 16 + 105);
}

SCENARIO(a_peer_copy_takes_its_turn_on_both) {
  int *second = zero_on(1), *first = zero_on(0);
  nap<<<1, 1>>>(500, first);
  cudaSetDevice(1), cudaMemcpyPeer(second, 1, first, 0, 4);
  cudaSetDevice(0), add<<<1, 1>>>(first, 10), cudaFree(first);
  cudaSetDevice(1);
  EXPECT(value_at(second) == 1);
}

__managed__ int of_both;

SCENARIO(a_managed_variable_has_one_address) {
  for (const int gpu : {0, 1}) cudaSetDevice(gpu), add<<<1, 1>>>(&of_both, 1), cudaDeviceSynchronize();
  EXPECT(of_both == 12);
}

SCENARIO(a_kernel_reaches_a_peer_only_with_access) {
  int* theirs = zero_on(1);
  cudaSetDevice(0);
  EXPECT(cudaDeviceEnablePeerAccess(1, 0) == cudaSuccess);
  add<<<1, 1>>>(theirs, 1);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && value_at(theirs) == 6);
  EXPECT(cudaDeviceDisablePeerAccess(1) == cudaSuccess);
  add<<<1, 1>>>(theirs, 1);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

SCENARIO(they_run_side_by_side) {
  cudaEvent_t other_end;
  cudaSetDevice(1), warm_up(), cudaEventCreate(&other_end);
  cudaSetDevice(0), warm_up();
  const double time = gpu_us([&] {
    cudaSetDevice(1), nap<<<1, 1>>>(1000), cudaEventRecord(other_end);
    cudaSetDevice(0), nap<<<1, 1>>>(500), cudaStreamWaitEvent(nullptr, other_end);
  });
  EXPECT(time > 1000 && time < 1100);
}

SCENARIO(peer_access_lets_a_copy_take_nvlink) {
  constexpr std::size_t kBytes = 64 << 20;
  int *theirs = zero_on(1, kBytes), *ours = zero_on(0, kBytes);
  const auto gigabytes_a_second = [&] {
    return kBytes / 1e3 / gpu_us([&] { cudaMemcpyPeerAsync(theirs, 1, ours, 0, kBytes); });
  };
  EXPECT(gigabytes_a_second() < 64);
  cudaDeviceEnablePeerAccess(1, 0);
  const double rate = gigabytes_a_second();
  EXPECT(rate > 300 && rate < 450);
}
