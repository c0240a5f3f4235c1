// Memory that the host and the GPU both reach: pinned, registered and managed.
#include "check.cuh"

__managed__ int managed_variable = 5;
__device__ int device_variable;
alignas(4096) int pages[4096];
int* odd = pages + 25;
unsigned flags;
int* mapped;

__global__ void increment(int* x) { atomicAdd(x, 1); }

void classify(const void* pointer, const char* name) {
  cudaPointerAttributes attributes;
  CHECK(cudaPointerGetAttributes(&attributes, pointer));
  const auto relation = [&](void* other) { return other == nullptr ? "null" : other == pointer ? "same" : "another"; };
  printf("  %s: type %d, device %d, device pointer %s, host pointer %s\n", name, attributes.type, attributes.device,
         relation(attributes.devicePointer), relation(attributes.hostPointer));
}
#define CLASSIFY(pointer) classify(pointer, #pointer)

int incremented(int* on_device, const int* on_host) {
  increment<<<1, 3>>>(on_device);
  CHECK(cudaDeviceSynchronize());
  return *on_host;
}

void pinned_memory() {
  int *device, *pinned;
  CHECK(cudaMalloc(&device, 64));
  CLASSIFY(device + 3);
  CLASSIFY(pages);
  CLASSIFY(nullptr);
  CHECK(cudaGetSymbolAddress(reinterpret_cast<void**>(&mapped), device_variable));
  CLASSIFY(mapped);
  SHOW(cudaHostGetFlags(&flags, device));
  SHOW(cudaHostGetFlags(&flags, pages));
  SHOW(cudaHostGetDevicePointer(&mapped, device, 0));
  for (const unsigned asked :
       {cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaHostAllocWriteCombined}) {
    CHECK(cudaHostAlloc(&pinned, 64, asked));
    CHECK(cudaHostGetFlags(&flags, pinned + 1));
    CHECK(cudaHostGetDevicePointer(&mapped, pinned + 1, 0));
    pinned[1] = 10;
    printf("asked for %u, has %u, gives %d\n", asked, flags, incremented(mapped, pinned + 1));
    CLASSIFY(pinned + 1);
  }
  SHOW(cudaHostGetDevicePointer(&mapped, pinned, 1));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaFreeHost(pinned + 1));
  SHOW(cudaHostRegister(device, 64, 0));
  CHECK(cudaFree(device));
  CLASSIFY(device);
}

void registered_memory() {
  int* device;
  CHECK(cudaMalloc(&device, sizeof pages));
  odd[-1] = 77;
  odd[1100] = 20;
  SHOW(cudaHostRegister(odd, 5000, cudaHostRegisterDefault));
  CLASSIFY(odd);
  CLASSIFY(odd - 1);
  CLASSIFY(odd + 1249);
  CLASSIFY(odd + 1250);
  VALUE(cudaHostGetFlags(&flags, odd), flags);
  SHOW(cudaHostGetDevicePointer(&mapped, odd + 1100, 0));
  VALUE(incremented(mapped, odd + 1100));
  SHOW(cudaMemcpyAsync(device, odd, 5000, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyAsync(device, odd, 6000, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpyAsync(device, pages, 6000, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(odd, 1, 4), cudaDeviceSynchronize());
  VALUE(odd[0]);
  SHOW(cudaHostRegister(odd, 5000, 0));
  SHOW(cudaHostRegister(odd + 1300, 400, cudaHostRegisterMapped | cudaHostRegisterPortable));
  VALUE(cudaHostGetFlags(&flags, odd + 1300), flags);
  SHOW(cudaHostUnregister(odd + 1));
  SHOW(cudaFreeHost(odd));
  SHOW(cudaHostUnregister(odd));
  CLASSIFY(odd);
  VALUE(odd[-1]);
  VALUE(odd[1100]);
  SHOW(cudaHostGetDevicePointer(&mapped, odd + 1300, 0));
  VALUE(incremented(mapped, odd + 1300));
  SHOW(cudaHostUnregister(odd + 1300));
  SHOW(cudaHostRegister(pages + 3072, 4096, 1 << 10));
  SHOW(cudaHostRegister(nullptr, 4096, 0));
  int on_stack = 30;
  SHOW(cudaHostRegister(&on_stack, 4, cudaHostRegisterMapped), cudaHostGetDevicePointer(&mapped, &on_stack, 0));
  VALUE(incremented(mapped, &on_stack));
  SHOW(cudaHostUnregister(&on_stack));
}

void describe_range(const void* start, size_t bytes) {
  int read_mostly, preferred, prefetched, accessed_by[2];
  CHECK(cudaMemRangeGetAttribute(&read_mostly, 4, cudaMemRangeAttributeReadMostly, start, bytes));
  CHECK(cudaMemRangeGetAttribute(&preferred, 4, cudaMemRangeAttributePreferredLocation, start, bytes));
  CHECK(cudaMemRangeGetAttribute(&prefetched, 4, cudaMemRangeAttributeLastPrefetchLocation, start, bytes));
  CHECK(cudaMemRangeGetAttribute(accessed_by, 8, cudaMemRangeAttributeAccessedBy, start, bytes));
  printf("  %zu bytes: read mostly %d, preferred %d, last prefetched to %d, accessed by %d %d\n", bytes, read_mostly,
         preferred, prefetched, accessed_by[0], accessed_by[1]);
}

void managed_memory() {
  constexpr size_t kBytes = 256 << 10, kHalf = kBytes / 2;
  constexpr cudaMemLocation kGpu{cudaMemLocationTypeDevice, 0}, kHost{cudaMemLocationTypeHost};
  int *managed, value;
  CHECK(cudaMallocManaged(&managed, kBytes));
  CLASSIFY(managed + 1);
  CLASSIFY(&managed_variable);
  VALUE(incremented(&managed_variable, &managed_variable));
  describe_range(managed, kBytes);
  SHOW(cudaMemAdvise(managed, kHalf, cudaMemAdviseSetReadMostly, kGpu));
  SHOW(cudaMemAdvise(managed, kHalf, cudaMemAdviseSetPreferredLocation, kHost));
  SHOW(cudaMemAdvise(managed, kBytes, cudaMemAdviseSetAccessedBy, kGpu));
  SHOW(managed[0] = 40, cudaMemPrefetchAsync(managed, kHalf, kGpu, 0));
  VALUE(incremented(managed, managed));
  describe_range(managed, kHalf);
  describe_range(managed, kBytes);
  SHOW(cudaMemAdvise(managed, kBytes, cudaMemAdviseUnsetReadMostly, kGpu));
  SHOW(cudaMemAdvise(managed, kBytes, cudaMemAdviseSetPreferredLocation, kGpu));
  SHOW(cudaMemAdvise(managed, kBytes, cudaMemAdviseUnsetAccessedBy, kGpu));
  SHOW(cudaMemPrefetchAsync(managed, kBytes, kHost, 0), cudaDeviceSynchronize());
  describe_range(managed, kBytes);
  SHOW(cudaMemPrefetchAsync(managed, 0, kGpu, 0));
  SHOW(cudaMemPrefetchAsync(managed, 64 * kBytes, kGpu, 0));
  SHOW(cudaMemPrefetchAsync(managed, kBytes, {cudaMemLocationTypeDevice, 5}, 0));
  SHOW(cudaMemPrefetchAsync(pages, 4096, kGpu, 0));
  SHOW(cudaMemAdvise(pages, 4096, cudaMemAdviseSetReadMostly, kGpu));
  SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, pages, 4096));
  SHOW(cudaMemRangeGetAttribute(&value, 2, cudaMemRangeAttributeReadMostly, managed, 4096));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  SHOW(cudaStreamAttachMemAsync(stream, managed));
  SHOW(cudaStreamAttachMemAsync(nullptr, managed));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachGlobal));
  SHOW(cudaFreeHost(managed));
  SHOW(cudaFree(managed));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  pinned_memory();
  registered_memory();
  managed_memory();
}
