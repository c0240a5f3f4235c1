// Reserves addresses, and maps memory there: to grow an array in place, and to see one piece at two addresses.
#include "check_driver.cuh"

CUmemAllocationProp properties{
    CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
CUmemGenericAllocationHandle first, second, handle;
CUdeviceptr range, alias, base;
size_t page, size;

__global__ void count_from(CUdeviceptr start, int value) {
  reinterpret_cast<int*>(start)[threadIdx.x] = value + threadIdx.x;
}

CUresult allow(CUdeviceptr start, size_t bytes, CUmemAccess_flags flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE) {
  const CUmemAccessDesc access{properties.location, flags};
  return cuMemSetAccess(start, bytes, &access, 1);
}

unsigned long long access_to(CUdeviceptr address) {
  unsigned long long flags;
  CHECK(cuMemGetAccess(&flags, &properties.location, address));
  return flags;
}

size_t free_bytes() {
  size_t free, total;
  CHECK(cuMemGetInfo(&free, &total));
  return free;
}

void grow() {
  SHOW(cuMemAddressReserve(&range, 1000, 0, 0, 0));
  SHOW(cuMemAddressReserve(&range, size_t{1} << 38, 0, 0, 0), cuMemAddressFree(range, size_t{1} << 38));
  SHOW(cuMemAddressReserve(&range, 4 * page, 16 * page, 0, 0));
  VALUE(range % (16 * page));
  SHOW(cuMemCreate(&first, 1000, &properties, 0));
  SHOW(cuMemCreate(&first, size_t{1} << 40, &properties, 0));
  SHOW(cuMemCreate(&first, page, &properties, 0));
  SHOW(cuMemCreate(&second, 2 * page, &properties, 0));
  SHOW(cuMemsetD32(range, 1, 1));
  SHOW(allow(range, page));
  SHOW(cuMemMap(range + 4096, page, 0, first, 0));
  SHOW(cuMemMap(range, 2 * page, 0, first, 0));
  SHOW(cuMemMap(range, page, 0, first, 0));
  SHOW(cuMemMap(range, page, 0, first, 0));
  VALUE(access_to(range));
  SHOW(allow(range, page));
  VALUE(access_to(range));
  SHOW(cuMemsetD32(range, 1, 1));
  SHOW(cuMemMap(range + page, page, page, second, 0));
  SHOW(cuMemMap(range + page, 2 * page, 0, second, 0));
  SHOW(allow(range, 3 * page));
  SHOW(count_from<<<1, 32>>>(range + page - 64, 100), cudaDeviceSynchronize());
  int across[32];
  SHOW(cuMemcpyDtoH(across, range + page - 64, sizeof across));
  VALUE(across[15] * 1000 + across[16]);
  SHOW(cuMemsetD32(range + page - 8, 9, 3));
  VALUE(read_int(range) * 10 + read_int(range + page));
  SHOW(cuMemcpyDtoH(across, range + 3 * page - 64, sizeof across));
}

void ask() {
  SHOW(cuMemGetAddressRange(&base, &size, range + page + 8));
  printf("  from page %zu, %zu pages\n", static_cast<size_t>(base - range) / page, size / page);
  cudaPointerAttributes attributes;
  VALUE(cudaPointerGetAttributes(&attributes, reinterpret_cast<void*>(range)), attributes.type);
  VALUE(cudaPointerGetAttributes(&attributes, reinterpret_cast<void*>(range + 3 * page)), attributes.type);
  SHOW(cuMemRetainAllocationHandle(&handle, reinterpret_cast<void*>(range + page + 8)));
  VALUE(handle == second);
  CUmemAllocationProp found{};
  VALUE(cuMemGetAllocationPropertiesFromHandle(&found, handle), found.location.type);
  SHOW(cuMemRelease(handle));
}

void alias_and_release() {
  CHECK(cuMemAddressReserve(&alias, page, 0, 0, 0));
  SHOW(cuMemMap(alias, page, 0, first, 0), allow(alias, page));
  SHOW(count_from<<<1, 1>>>(alias, 55), cudaDeviceSynchronize());
  VALUE(read_int(range));
  SHOW(allow(alias, page, CU_MEM_ACCESS_FLAGS_PROT_READ));
  VALUE(access_to(alias));
  // Memory lives until its handle is released and its last mapping is gone.
  SHOW(cuMemRelease(first));
  SHOW(cuMemAddressFree(range, 4 * page));
  SHOW(cuMemUnmap(range + page, page));
  SHOW(cuMemUnmap(range, 3 * page));
  VALUE(read_int(alias));
  SHOW(cuMemMap(range, 2 * page, 0, second, 0), allow(range, 2 * page));
  VALUE(read_int(range));
  SHOW(cuMemUnmap(range, 2 * page));
  size = free_bytes();
  VALUE(cuMemRelease(second), (free_bytes() - size) / page);
  SHOW(cuMemUnmap(alias, page));
  SHOW(cuMemAddressFree(range, page));
  SHOW(cuMemAddressFree(range, 4 * page));
  SHOW(cuMemAddressFree(alias, page));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  enter_primary_context();
  CHECK(cuMemGetAllocationGranularity(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  VALUE(page);
  grow();
  ask();
  alias_and_release();
}
