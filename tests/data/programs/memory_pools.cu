// Allocates in stream order, and watches what the pools keep.
#include "check.cuh"

constexpr size_t kMiB = 1 << 20;
cudaMemPool_t pool, own, current;
cudaStream_t stream, other;
char *a, *b, *c;

__global__ void put(char* where, char value) { *where = value; }

unsigned long long attribute(cudaMemPoolAttr which) {
  unsigned long long value = 0;
  CHECK(cudaMemPoolGetAttribute(pool, which, &value));
  return value;
}

cudaError_t set(cudaMemPoolAttr which, unsigned long long value) {
  return cudaMemPoolSetAttribute(pool, which, &value);
}

// SHOW, and then the pool's state.
#define STEP(...)                                                                                                    \
  SHOW(__VA_ARGS__);                                                                                                 \
  printf("  used %llu (at most %llu), reserved %llu MiB (at most %llu)\n", attribute(cudaMemPoolAttrUsedMemCurrent), \
         attribute(cudaMemPoolAttrUsedMemHigh), attribute(cudaMemPoolAttrReservedMemCurrent) / kMiB,                 \
         attribute(cudaMemPoolAttrReservedMemHigh) / kMiB)

void default_pool() {
  STEP(cudaDeviceGetDefaultMemPool(&pool, 0));
  VALUE(cudaDeviceGetMemPool(&current, 0), current == pool);
  VALUE(attribute(cudaMemPoolAttrReleaseThreshold));
  VALUE(attribute(cudaMemPoolReuseFollowEventDependencies));
  VALUE(attribute(cudaMemPoolReuseAllowOpportunistic));
  VALUE(attribute(cudaMemPoolReuseAllowInternalDependencies));
  STEP(cudaMallocAsync(&a, 1000, stream));
  STEP(cudaMallocAsync(&b, 1, stream));
  VALUE(reinterpret_cast<size_t>(b) % 256);
  STEP(cudaFreeAsync(a, stream));
  STEP(cudaMallocAsync(&c, 1000, stream));
  VALUE(c == a);
  STEP(cudaMallocAsync(&a, 40 * kMiB, stream));
  STEP(cudaFreeAsync(a, stream), cudaFreeAsync(b, stream), cudaFreeAsync(c, stream));
  STEP(cudaStreamSynchronize(stream));
  STEP(set(cudaMemPoolAttrUsedMemHigh, 0), set(cudaMemPoolAttrReservedMemHigh, 0));
  SHOW(set(cudaMemPoolAttrUsedMemHigh, 1));
  SHOW(set(cudaMemPoolAttrUsedMemCurrent, 0));
  SHOW(set(cudaMemPoolAttrReleaseThreshold, ~0ULL));
  STEP(cudaMallocAsync(&a, 100 * kMiB, stream), cudaFreeAsync(a, stream), cudaDeviceSynchronize());
  STEP(cudaMemPoolTrimTo(pool, 40 * kMiB));
  STEP(cudaMemPoolTrimTo(pool, 0));
}

void across_streams() {
  cudaEvent_t event;
  char value;
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMallocAsync(&a, 64, stream));
  put<<<1, 1, 0, stream>>>(a, 42);
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(other, event));
  CHECK(cudaMemcpyAsync(&value, a, 1, cudaMemcpyDeviceToHost, other));
  SHOW(cudaFreeAsync(a, other));
  VALUE(cudaStreamSynchronize(other), value);
  cudaPointerAttributes attributes;
  VALUE(cudaMallocAsync(&a, 64, stream), cudaPointerGetAttributes(&attributes, a), attributes.type);
  SHOW(cudaStreamSynchronize(stream), cudaFree(a));
  SHOW(cudaMalloc(&a, 64), cudaFreeAsync(a, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeAsync(&value, stream));
  SHOW(cudaMallocAsync(&a, 0, stream));
  VALUE(a == nullptr);
  SHOW(cudaMallocAsync(&a, size_t{1} << 40, stream));
}

void own_pool() {
  cudaMemPoolProps properties{};
  SHOW(cudaMemPoolCreate(&own, &properties));
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 64 * kMiB;
  SHOW(cudaMemPoolCreate(&own, &properties));
  SHOW(cudaMemPoolDestroy(pool));
  const cudaMemPool_t first = pool;
  pool = own;
  STEP(cudaMallocFromPoolAsync(&a, kMiB, own, stream));
  SHOW(cudaMallocFromPoolAsync(&b, 100 * kMiB, own, stream));
  STEP(cudaDeviceSetMemPool(0, own), cudaMallocAsync(&b, kMiB, stream));
  cudaMemAccessFlags flags;
  VALUE(cudaMemPoolGetAccess(&flags, own, &properties.location), flags);
  const cudaMemAccessDesc access{properties.location, cudaMemAccessFlagsProtReadWrite};
  SHOW(cudaMemPoolSetAccess(own, &access, 1));
  SHOW(cudaMemPoolDestroy(own));
  VALUE(cudaDeviceGetMemPool(&current, 0), current == first);
  SHOW(put<<<1, 1, 0, stream>>>(a, 1), cudaFreeAsync(a, stream), cudaFreeAsync(b, stream), cudaDeviceSynchronize());
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&other));
  default_pool();
  across_streams();
  own_pool();
}
