// The driver API's contexts, alone and beside the runtime, and the look-up of its entry points.
#include <cudaTypedefs.h>

#include <thread>

#include "check_driver.cuh"

__device__ int variable = 3;
__global__ void put(int* where, int value) { *where = value; }

CUcontext primary, first, second, popped;
CUdeviceptr memory;
CUdevice device;
CUstream stream;
int number, active;
unsigned flags;
void* entry;

CUcontext current() {
  CUcontext context;
  CHECK(cuCtxGetCurrent(&context));
  return context;
}

bool primary_is_active() {
  CHECK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  return active;
}

void before_any_context() {
  const char* text;
  SHOW(cuDriverGetVersion(&number));
  VALUE(number);
  SHOW(cuGetErrorString(static_cast<CUresult>(12345), &text));
  SHOW(cuDeviceGetCount(&number));
  SHOW(cuCtxGetCurrent(&popped));
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cuGetProcAddress("cuInit", &entry, 13000, 0, nullptr));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&device, 1));
  SHOW(cuDeviceGet(&device, 0));
  char name[8];
  SHOW(cuDeviceGetName(name, sizeof name, device));
  printf("  %.8s\n", name);
  VALUE(current() == nullptr);
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cuStreamCreate(&stream, 0));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetDevice(&device));
  SHOW(cuCtxPopCurrent(&popped));
  SHOW(cuDevicePrimaryCtxRelease(0));
}

void stack_of_contexts() {
  CUcontext owner;
  SHOW(cuCtxCreate(&first, nullptr, CU_CTX_SCHED_BLOCKING_SYNC, 0));
  VALUE(cuCtxGetFlags(&flags), flags);
  VALUE(cuCtxGetApiVersion(first, &flags), flags);
  CHECK(cuMemAlloc(&memory, 4));
  CHECK(cuMemsetD32(memory, 11, 1));
  CHECK(cuCtxSynchronize());
  CHECK(cuStreamCreate(&stream, 0));
  SHOW(cuCtxCreate(&second, nullptr, 0, 0));
  VALUE(current() == second);
  VALUE(read_int(memory));
  VALUE(cuStreamGetCtx(stream, &owner), owner == first);
  VALUE(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, memory), owner == first);
  std::thread([] { VALUE(current() == nullptr); }).join();
  VALUE(cuCtxPushCurrent(first), current() == first);
  VALUE(cuCtxPopCurrent(&popped), popped == first && current() == second);
  VALUE(cuCtxSetCurrent(nullptr), current() == first);
  VALUE(cuCtxPushCurrent(second), cuCtxDestroy(second), current() == first);
  SHOW(cuCtxPushCurrent(nullptr));
  // The runtime works in whichever context is current.
  SHOW(put<<<1, 1>>>(reinterpret_cast<int*>(memory), 12), cudaDeviceSynchronize());
  VALUE(read_int(memory));
  SHOW(number = 4, cudaMemcpyToSymbol(variable, &number, 4));
  VALUE(current() == first);
  VALUE(primary_is_active());
  SHOW(cuCtxDestroy(first));
  VALUE(current() == nullptr);
}

void primary_context() {
  SHOW(cuDevicePrimaryCtxSetFlags(0, CU_CTX_SCHED_YIELD));
  SHOW(cuDevicePrimaryCtxRetain(&primary, 0));
  VALUE(primary_is_active());
  VALUE(flags);
  VALUE(current() == nullptr);
  CHECK(cuCtxSetCurrent(primary));
  SHOW(cuMemFree(memory));
  SHOW(cuCtxDestroy(primary));
  SHOW(cuDevicePrimaryCtxRelease(0));
  VALUE(primary_is_active());
  SHOW(cuMemAlloc(&memory, 4));
  CHECK(cuCtxSetCurrent(nullptr));
  int* allocated;
  SHOW(cudaMalloc(&allocated, 4));
  VALUE(current() == primary);
  VALUE(cudaMemcpyFromSymbol(&number, variable, 4), number);
  cudaFunction_t function;
  SHOW(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(put)));
  CHECK(cudaStreamCreate(&stream));
  void* arguments[] = {&allocated, &number};
  SHOW(number = 13, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  VALUE(read_int(reinterpret_cast<CUdeviceptr>(allocated)));
  SHOW(cuMemFree(reinterpret_cast<CUdeviceptr>(allocated)));
  VALUE(cuMemFree(1), cudaGetLastError());
  std::thread([] { VALUE(cudaSetDevice(0), current() == primary); }).join();
  SHOW(cudaDeviceReset());
  VALUE(primary_is_active());
  SHOW(cuMemAlloc(&memory, 4));
  SHOW(cudaFree(nullptr), cuMemAlloc(&memory, 4));
}

void look_up(const char* name, int version, cuuint64_t how = CU_GET_PROC_ADDRESS_DEFAULT) {
  CUdriverProcAddressQueryResult status{};
  entry = nullptr;
  const CUresult result = cuGetProcAddress(name, &entry, version, how, &status);
  printf("%s of %d: %s, status %d, found %d\n", name, version, name_of(result), status, entry != nullptr);
}

void entry_points() {
  look_up("cuMemAlloc", 13000);
  SHOW(reinterpret_cast<PFN_cuMemAlloc_v3020>(entry)(&memory, 4));
  look_up("cuMemsetD32", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  SHOW(reinterpret_cast<PFN_cuMemsetD32_v7000_ptds>(entry)(memory, 14, 1));
  VALUE(read_int(memory));
  look_up("cuCtxCreate", 3020);
  SHOW(reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(entry)(&first, 0, 0));
  look_up("cuCtxGetDevice", 13000);
  SHOW(reinterpret_cast<PFN_cuCtxGetDevice_v13000>(entry)(&device, first));
  look_up("cuMemAlloc_v2", 13000);
  look_up("cuNothing", 13000);
  look_up("cuMemAllocAsync", 11000);
  look_up("cuMemAlloc", 99000);
  cudaDriverEntryPointQueryResult status;
  SHOW(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &entry, 12000, cudaEnableDefault, &status));
  VALUE(reinterpret_cast<PFN_cuDeviceGetCount_v2000>(entry)(&number), number);
  SHOW(cudaGetDriverEntryPointByVersion("cuNothing", &entry, 12000, cudaEnableDefault, &status));
  VALUE(status);
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  before_any_context();
  stack_of_contexts();
  primary_context();
  entry_points();
}
