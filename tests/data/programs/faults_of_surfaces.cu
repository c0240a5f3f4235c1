// How a kernel ends that misuses a surface.
#include <string>

#include "check.cuh"

__global__ void load(cudaSurfaceObject_t surface, int x, int y, int* result) {
  *result = surf2Dread<int>(surface, x, y);
}
__global__ void store(cudaSurfaceObject_t surface, int x, int y) { surf2Dwrite(1, surface, x, y); }

int main(int, char** arguments) {
  const std::string misuse = arguments[1];
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaSurfaceObject_t surface;
  int* result;
  CHECK(cudaMalloc(&result, sizeof *result));
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 5, 3, cudaArraySurfaceLoadStore));
  CHECK(cudaCreateSurfaceObject(&surface, &resource));
  load<<<1, 1>>>(surface, 16, 2, result);
  SHOW(cudaDeviceSynchronize());
  if (misuse == "load") load<<<1, 1>>>(surface, 20, 2, result);
  if (misuse == "store") store<<<1, 1>>>(surface, 0, -1);
  if (misuse == "misaligned") load<<<1, 1>>>(surface, 2, 0, result);
  SHOW(cudaDeviceSynchronize());
}
