// The driver API's allocations, memsets, copies, pointer attributes and stream memory operations.
#include <numeric>

#include "check_driver.cuh"

constexpr size_t kBytes = 4096;
unsigned char host[kBytes];
CUdeviceptr device, managed, base;
void* pinned;
size_t size;
CUstream stream, other;

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

unsigned contents() {
  unsigned char copy[kBytes];
  CHECK(cuMemcpyDtoH(copy, device, kBytes));
  return digest(copy, kBytes);
}

void allocations() {
  SHOW(cuMemAlloc(&base, 0));
  SHOW(cuMemAlloc(&base, size_t{1} << 40));
  SHOW(cuMemFree(0));
  SHOW(cuMemFree(device + 8));
  SHOW(cuMemAllocPitch(&base, &size, 100, 3, 3));
  VALUE(cuMemAllocPitch(&base, &size, 600, 3, 4), size);
  SHOW(cuMemGetAddressRange(&base, &size, device + 100));
  VALUE(base == device);
  VALUE(size);
  SHOW(cuMemGetAddressRange(&base, &size, address(host)));
  VALUE(cuMemHostGetDevicePointer(&base, pinned, 0), base == address(pinned));
}

void memsets() {
  SHOW(cuMemsetD8(device, 0xA5, kBytes));
  SHOW(cuMemsetD16(device + 2, 0x1234, 7));
  SHOW(cuMemsetD32Async(device + 64, 0xDEADBEEF, 9, stream));
  SHOW(cuMemsetD2D8(device + 257, 32, 1, 5, 3));
  SHOW(cuMemsetD2D16(device + 512, 32, 0x0203, 5, 3));
  SHOW(cuMemsetD2D32Async(device + 1024, 32, 0x04050607, 5, 3, stream));
  SHOW(cuMemsetD16(device + 1, 0, 1));
  SHOW(cuMemsetD32(device + 2, 0, 1));
  SHOW(cuMemsetD32(device, 0, kBytes));
  SHOW(cuMemsetD2D32(device, 16, 0, 5, 2));
  VALUE(contents());
}

void copies() {
  std::iota(host, host + kBytes, 0);
  SHOW(cuMemcpyHtoD(device, host, 100));
  SHOW(cuMemcpyDtoDAsync(device + 200, device + 1, 50, stream));
  SHOW(cuMemcpy(address(pinned), device, 256));
  SHOW(cuMemcpyAsync(device + 300, address(pinned) + 190, 30, stream));
  SHOW(cuMemcpy(device + 400, address(host), 30));
  SHOW(cuMemcpyHtoD(device, host, kBytes + 1));
  SHOW(cuMemcpyDtoH(host, address(host) + 64, 4));
  VALUE(contents());
  CUDA_MEMCPY2D rows{3, 1, CU_MEMORYTYPE_HOST, host};
  rows.srcPitch = 40;
  rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  rows.dstDevice = device;
  rows.dstXInBytes = 5;
  rows.dstY = 2;
  rows.dstPitch = 512;
  rows.WidthInBytes = 20;
  rows.Height = 4;
  SHOW(cuMemcpy2D(&rows));
  SHOW(rows.dstPitch = 101, cuMemcpy2DUnaligned(&rows));
  SHOW(rows.srcPitch = 10, cuMemcpy2DAsync(&rows, stream));
  VALUE(contents());
  CUDA_MEMCPY3D box{1, 2, 1, 0, CU_MEMORYTYPE_UNIFIED, nullptr, device};
  box.srcPitch = 32;
  box.srcHeight = 8;
  box.dstMemoryType = CU_MEMORYTYPE_HOST;
  box.dstHost = host;
  box.dstZ = 1;
  box.dstPitch = 16;
  box.dstHeight = 4;
  box.WidthInBytes = 10;
  box.Height = box.Depth = 3;
  SHOW(cuMemcpy3D(&box));
  SHOW(box.Height = 5, cuMemcpy3D(&box));
  VALUE(digest(host, kBytes));
}

void describe(const char* name, CUdeviceptr pointer) {
  printf("%s:", name);
  for (CUpointer_attribute attribute :
       {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_MAPPED, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER}) {
    CUdeviceptr alone = 0, value = 0;
    void* data = &value;
    const CUresult result = cuPointerGetAttribute(&alone, attribute, pointer);
    CHECK(cuPointerGetAttributes(1, &attribute, &data, pointer));
    // Addresses are told by their distance from the pointer.
    const bool near = pointer - value <= kBytes;
    printf(" [%d] %s%d%s", attribute, near ? "p-" : "", static_cast<int>(near ? pointer - value : value),
           result == CUDA_SUCCESS ? "" : " (fails alone)");
  }
  puts("");
}

void stream_operations() {
  CUevent event;
  CHECK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  volatile unsigned* const flag = static_cast<unsigned*>(pinned);
  *flag = 0;
  SHOW(cuStreamWriteValue32(stream, device, 5, 0));
  SHOW(cuStreamWriteValue64(stream, device + 8, 6ULL << 32, 0));
  SHOW(cuStreamWriteValue32(stream, device + 1, 5, 0));
  VALUE(read_int(device) * 10 + read_int(device + 12));
  SHOW(cuStreamWaitValue32(stream, address(pinned), 3, CU_STREAM_WAIT_VALUE_GEQ));
  SHOW(cuStreamWriteValue32(stream, device, 7, 0));
  SHOW(cuStreamWaitValue32(other, device, 7, CU_STREAM_WAIT_VALUE_EQ));
  CUstreamBatchMemOpParams write{};
  write.writeValue = {CU_STREAM_MEM_OP_WRITE_VALUE_32, device + 4, {8}};
  SHOW(cuStreamBatchMemOp(other, 1, &write, 0));
  SHOW(cuEventRecord(event, other), cuEventQuery(event));
  SHOW(cuStreamQuery(stream));
  *flag = 4;
  SHOW(cuEventSynchronize(event));
  VALUE(read_int(device + 4));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  enter_primary_context();
  CHECK(cuMemAlloc(&device, kBytes));
  CHECK(cuMemAllocManaged(&managed, kBytes, CU_MEM_ATTACH_GLOBAL));
  CHECK(cuMemHostAlloc(&pinned, kBytes, CU_MEMHOSTALLOC_DEVICEMAP));
  CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
  CHECK(cuStreamCreate(&other, CU_STREAM_NON_BLOCKING));
  allocations();
  memsets();
  copies();
  describe("device", device + 8);
  describe("pinned", address(pinned) + 8);
  describe("managed", managed + 8);
  describe("pageable", address(host));
  stream_operations();
}
