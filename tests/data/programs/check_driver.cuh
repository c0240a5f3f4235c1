// CHECK and SHOW for the driver API. Programs that include this are linked with -lcuda.
#pragma once

#include <cuda.h>

#include "check.cuh"

inline const char* name_of(CUresult result) {
  const char* name = "no name";
  cuGetErrorName(result, &name);
  return name;
}

inline void check(CUresult result, const char* call, int line) {
  if (result == CUDA_SUCCESS) return;
  printf("line %d: %s: %s\n", line, call, name_of(result));
  exit(9);
}

inline void show(CUresult result, const char* call) { printf("%s: %s\n", call, name_of(result)); }

inline CUcontext enter_primary_context() {
  CUcontext context;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  return context;
}

inline int read_int(CUdeviceptr address) {
  int value;
  CHECK(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}
