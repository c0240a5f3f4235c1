// What the driver says of the card and of itself: attributes, error texts, limits and granularities.
#include <cuda.h>

#include <cstdio>

int main() {
  CUcontext context;
  if (cuInit(0) != CUDA_SUCCESS || cuDevicePrimaryCtxRetain(&context, 0) != CUDA_SUCCESS) return 1;
  cuCtxSetCurrent(context);
  size_t free_bytes, total_bytes, size;
  cuMemGetInfo(&free_bytes, &total_bytes);
  printf("memory\tfree\t%zu\nmemory\ttotal\t%zu\n", free_bytes, total_bytes);
  for (int attribute = 1, value; attribute < CU_DEVICE_ATTRIBUTE_MAX; ++attribute) {
    if (cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(attribute), 0) != CUDA_SUCCESS) continue;
    printf("attribute\t%d\t%d\n", attribute, value);
  }
  for (int code = 0; code <= CUDA_ERROR_UNKNOWN; ++code) {
    const char *name, *text;
    if (cuGetErrorName(static_cast<CUresult>(code), &name) != CUDA_SUCCESS) continue;
    cuGetErrorString(static_cast<CUresult>(code), &text);
    printf("error\t%d\t%s\t%s\n", code, name, text);
  }
  for (int limit = 0; limit < CU_LIMIT_MAX; ++limit) {
    if (cuCtxGetLimit(&size, static_cast<CUlimit>(limit)) == CUDA_SUCCESS) printf("limit\t%d\t%zu\n", limit, size);
  }
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  printf("granularity\tminimum\t%zu\n", size);
  cuMemGetAllocationGranularity(&size, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
  printf("granularity\trecommended\t%zu\n", size);
  CUdeviceptr pointer;
  cuMemAlloc(&pointer, 1);
  cuMemGetInfo(&size, &total_bytes);
  printf("granularity\tallocation\t%zu\n", free_bytes - size);
  CUmemoryPool pool;
  cuDeviceGetDefaultMemPool(&pool, 0);
  cuMemAllocAsync(&pointer, 1, nullptr);
  cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &size);
  printf("granularity\tpool\t%zu\n", size);
}
