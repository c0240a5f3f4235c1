// Questions that programs ask in passing, settings that they read back, and the less common copies.
#include <cuda_profiler_api.h>

#include <cstring>
#include <numeric>

#include "check.cuh"

struct Pair {
  double a;
  char b;
};
__global__ void mixed(char, Pair, short, int*) {}
__global__ void paired() {}

cudaStream_t stream, other;
int number, least, greatest;
unsigned flags;
size_t size, offset;
char* device;

void functions() {
  const char* name;
  SHOW(cudaFuncGetName(&name, mixed));
  printf("  %s\n", name);
  for (size_t i = 0; cudaFuncGetParamInfo(reinterpret_cast<void*>(mixed), i, &offset, &size) == cudaSuccess; ++i) {
    printf("  %zu bytes at %zu\n", size, offset);
  }
  SHOW(cudaPeekAtLastError());
  cudaFuncAttributes attributes;
  VALUE(cudaFuncGetAttributes(&attributes, mixed), attributes.preferredShmemCarveout);
  CHECK(cudaFuncSetAttribute(mixed, cudaFuncAttributePreferredSharedMemoryCarveout, 25));
  VALUE(cudaFuncGetAttributes(&attributes, mixed), attributes.preferredShmemCarveout);
  VALUE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, mixed, 32, 16384), number);
  cudaLaunchAttribute hints[] = {
      {cudaLaunchAttributePriority}, {cudaLaunchAttributeMemSyncDomain}, {cudaLaunchAttributeIgnore}};
  hints[0].val.priority = -100;
  hints[1].val.memSyncDomain = cudaLaunchMemSyncDomainRemote;
  cudaLaunchConfig_t config{2, 32, 0, nullptr, hints, 3};
  SHOW(cudaLaunchKernelEx(&config, paired));
  SHOW(hints[2].id = static_cast<cudaLaunchAttributeID>(999), config.gridDim = 2, cudaLaunchKernelEx(&config, paired));
}

void streams() {
  SHOW(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  printf("  from %d to %d\n", least, greatest);
  CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -2));
  CHECK(cudaStreamCreateWithPriority(&other, cudaStreamDefault, 9));
  VALUE(cudaStreamGetPriority(other, &number), number);
  VALUE(cudaStreamGetFlags(stream, &flags), flags);
  VALUE(cudaStreamGetFlags(nullptr, &flags), flags);
  VALUE(cudaStreamGetFlags(cudaStreamPerThread, &flags), flags);
  VALUE(cudaStreamGetDevice(stream, &number), number);
  unsigned long long a, b;
  VALUE(cudaStreamGetId(stream, &a), cudaStreamGetId(other, &b), a != b);
  VALUE(cudaStreamGetId(nullptr, &a), cudaStreamGetId(cudaStreamLegacy, &b), a == b);
  cudaStreamAttrValue value{};
  VALUE(cudaStreamGetAttribute(stream, cudaStreamAttributePriority, &value), value.priority);
  VALUE(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value), value.syncPolicy);
  VALUE(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value),
        value.accessPolicyWindow.num_bytes);
  SHOW(cudaStreamGetAttribute(stream, cudaLaunchAttributeCooperative, &value));
  SHOW(value.syncPolicy = cudaSyncPolicyYield,
       cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  SHOW(cudaStreamCopyAttributes(other, stream));
  VALUE(value = {}, cudaStreamGetAttribute(other, cudaStreamAttributeSynchronizationPolicy, &value), value.syncPolicy);
  VALUE(cudaStreamGetPriority(other, &number), number);
}

void the_device() {
  char bus[32];
  SHOW(cudaDeviceGetPCIBusId(bus, sizeof bus, 0));
  VALUE(strlen(bus));
  VALUE(cudaDeviceGetByPCIBusId(&number, bus), number);
  SHOW(cudaDeviceGetByPCIBusId(&number, "0000:ff:1f.0"));
  VALUE(cudaGetDeviceFlags(&flags), flags);
  VALUE(cudaSetDeviceFlags(cudaDeviceScheduleYield), cudaGetDeviceFlags(&flags), flags);
  SHOW(cudaInitDevice(0, 0, 0));
  cudaDeviceProp wanted{};
  VALUE(wanted.major = 8, cudaChooseDevice(&number, &wanted), number);
  SHOW(cudaSetValidDevices(&number, 1));
  cudaFuncCache cache;
  VALUE(cudaDeviceGetCacheConfig(&cache), cache);
  VALUE(cudaDeviceSetCacheConfig(cudaFuncCachePreferShared), cudaDeviceGetCacheConfig(&cache), cache);
  SHOW(cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaCtxResetPersistingL2Cache());
  SHOW(cudaProfilerStart());
  SHOW(cudaProfilerStop());
  for (const cudaLimit limit :
       {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimePendingLaunchCount}) {
    CHECK(cudaDeviceGetLimit(&size, limit));
    printf("limit %d is %zu; ", limit, size);
    show(cudaDeviceSetLimit(limit, 2 * size), "doubling it");
    VALUE(cudaDeviceGetLimit(&size, limit), size);
  }
}

void copies() {
  char host[256], back[256];
  std::iota(host, host + sizeof host, 0);
  CHECK(cudaMemset(device, 0, sizeof host));
  CHECK(cudaDeviceSynchronize());
  void* to[] = {device, device + 100};
  const void* from[] = {host + 5, host + 50};
  size_t sizes[] = {10, 20}, first_with_attributes = 0;
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderStream};
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first_with_attributes, 1, stream));
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &first_with_attributes, 1, nullptr));
  SHOW(cudaMemcpyPeerAsync(device + 200, 0, device, 0, 10, stream));
  SHOW(cudaStreamSynchronize(stream), cudaMemcpyPeer(device + 220, 0, device + 100, 0, 10));
  SHOW(cudaMemcpyPeer(device + 220, 1, device, 0, 10));
  CHECK(cudaMemcpy(back, device, sizeof back, cudaMemcpyDeviceToHost));
  VALUE(digest(back, sizeof back));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaMalloc(&device, 256));
  the_device();
  functions();
  streams();
  copies();
}
