// The calls that set aside part of the L2, and that give streams and launches a window.
#include "check.cuh"

__global__ void increment(int* values) { ++values[threadIdx.x]; }

int main() {
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  VALUE(properties.persistingL2CacheMaxSize);
  VALUE(properties.accessPolicyMaxWindowSize);
  size_t limit = 0;
  CHECK(cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize));
  VALUE(limit);
  for (const size_t bytes : {0, 1, 1 << 20, 3276800, 3276801, 10 << 20, 30 << 20, 32768000, 32768001, 4 << 20}) {
    const cudaError_t error = cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes);
    cudaGetLastError();
    CHECK(cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize));
    printf("%zu: %s, %zu\n", bytes, cudaGetErrorName(error), limit);
  }
  int* values;
  cudaStream_t stream;
  CHECK(cudaMalloc(&values, 1 << 20));
  CHECK(cudaMemset(values, 0, 1 << 20));
  CHECK(cudaStreamCreate(&stream));
  const auto set = [&](size_t bytes, float ratio, int hit, int miss) {
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {values, bytes, ratio, cudaAccessProperty(hit), cudaAccessProperty(miss)};
    return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
  };
  SHOW(set(1 << 20, 1.5F, 2, 1));
  SHOW(set(1 << 20, -0.5F, 2, 1));
  SHOW(set(1 << 20, 1, 2, 2));
  SHOW(set(1 << 20, 1, 3, 1));
  SHOW(set(properties.accessPolicyMaxWindowSize + 1, 1, 2, 1));
  SHOW(set(0, 0, 0, 0));
  SHOW(set(1 << 20, 0.5F, 2, 1));
  cudaStreamAttrValue kept{};
  SHOW(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &kept));
  const cudaAccessPolicyWindow& window = kept.accessPolicyWindow;
  printf("%d %zu %g %d %d\n", window.base_ptr == values, window.num_bytes, window.hitRatio, window.hitProp,
         window.missProp);
  increment<<<1, 32, 0, stream>>>(values);
  cudaLaunchAttribute attribute{cudaLaunchAttributeAccessPolicyWindow};
  attribute.val.accessPolicyWindow = window;
  const cudaLaunchConfig_t config{1, 32, 0, stream, &attribute, 1};
  SHOW(cudaLaunchKernelEx(&config, increment, values));
  SHOW(cudaCtxResetPersistingL2Cache());
  int first = 0;
  CHECK(cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
  VALUE(first);
}
