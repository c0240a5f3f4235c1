// Loads and stores of every size on surfaces of every shape, in bounds and out of them.
#include <algorithm>
#include <vector>

#include "check.cuh"

enum Shape { Line, Flat, Solid, LayeredLine, LayeredFlat, Cube };

constexpr int kWidth = 21, kHeight = 10, kDepth = 6, kThreads = 128;

template <class T, cudaSurfaceBoundaryMode kMode>
__device__ T load(Shape shape, cudaSurfaceObject_t surface, int x, int y, int z) {
  if (shape == Line) return surf1Dread<T>(surface, x, kMode);
  if (shape == Flat) return surf2Dread<T>(surface, x, y, kMode);
  if (shape == Solid) return surf3Dread<T>(surface, x, y, z, kMode);
  if (shape == LayeredLine) return surf1DLayeredread<T>(surface, x, z, kMode);
  if (shape == LayeredFlat) return surf2DLayeredread<T>(surface, x, y, z, kMode);
  return surfCubemapread<T>(surface, x, y, z, kMode);
}

template <class T, cudaSurfaceBoundaryMode kMode>
__device__ void store(T value, Shape shape, cudaSurfaceObject_t surface, int x, int y, int z) {
  if (shape == Line) surf1Dwrite(value, surface, x, kMode);
  if (shape == Flat) surf2Dwrite(value, surface, x, y, kMode);
  if (shape == Solid) surf3Dwrite(value, surface, x, y, z, kMode);
  if (shape == LayeredLine) surf1DLayeredwrite(value, surface, x, z, kMode);
  if (shape == LayeredFlat) surf2DLayeredwrite(value, surface, x, y, z, kMode);
  if (shape == Cube) surfCubemapwrite(value, surface, x, y, z, kMode);
}

/// Copies texels to the same places of another surface, so threads that collide store the same.
template <class T, cudaSurfaceBoundaryMode kMode>
__global__ void copy(Shape shape, cudaSurfaceObject_t from, const cudaSurfaceObject_t* to, T* loaded) {
  const int i = threadIdx.x;
  const int x = (i * 7 % (kWidth + 4) - 2) * static_cast<int>(sizeof(T)), y = i % (kHeight + 3) - 1,
            z = i / 3 % (kDepth + 2) - 1;
  loaded[i] = load<T, kMode>(shape, from, x, y, z);
  store<T, kMode>(loaded[i], shape, to[i % 2], x, y, z);
}

struct Surface {
  cudaArray_t array;
  cudaSurfaceObject_t handle;
  cudaExtent extent;
  size_t row;
  std::vector<char> bytes;

  Surface(Shape shape, const cudaChannelFormatDesc& format, unsigned seed) {
    const size_t height = shape == Line || shape == LayeredLine ? 0 : shape == Cube ? kWidth : kHeight;
    const size_t depth = shape == Line || shape == Flat ? 0 : kDepth;
    const unsigned flags = shape == Cube ? cudaArrayCubemap : shape >= LayeredLine ? cudaArrayLayered : 0;
    CHECK(cudaMalloc3DArray(&array, &format, {kWidth, height, depth}, flags | cudaArraySurfaceLoadStore));
    extent = {kWidth, std::max<size_t>(height, 1), std::max<size_t>(depth, 1)};
    row = kWidth * (format.x + format.y + format.z + format.w) / 8;
    bytes.resize(row * extent.height * extent.depth);
    for (char& byte : bytes) byte = static_cast<char>(next_random(seed) >> 16);
    const cudaMemcpy3DParms upload{.srcPtr = on_host(), .dstArray = array, .extent = extent, .kind = cudaMemcpyDefault};
    CHECK(cudaMemcpy3D(&upload));
    const cudaResourceDesc resource{cudaResourceTypeArray, {.array = {array}}};
    CHECK(cudaCreateSurfaceObject(&handle, &resource));
  }

  cudaPitchedPtr on_host() { return {bytes.data(), row, kWidth, extent.height}; }

  unsigned contents() {
    const cudaMemcpy3DParms download{
        .srcArray = array, .dstPtr = on_host(), .extent = extent, .kind = cudaMemcpyDefault};
    CHECK(cudaMemcpy3D(&download));
    return digest(bytes.data(), bytes.size());
  }
};

template <class T, cudaSurfaceBoundaryMode kMode>
void run(const char* name, const cudaChannelFormatDesc& format = cudaCreateChannelDesc<T>()) {
  T* loaded;
  cudaSurfaceObject_t* targets;
  CHECK(cudaMallocManaged(&loaded, kThreads * sizeof(T)));
  CHECK(cudaMallocManaged(&targets, 2 * sizeof *targets));
  printf("%s:", name);
  for (const Shape shape : {Line, Flat, Solid, LayeredLine, LayeredFlat, Cube}) {
    Surface from(shape, format, 1), even(shape, format, 2), odd(shape, format, 3);
    targets[0] = even.handle, targets[1] = odd.handle;
    copy<T, kMode><<<1, kThreads>>>(shape, from.handle, targets, loaded);
    CHECK(cudaDeviceSynchronize());
    printf(" %08x/%08x", digest(loaded, kThreads * sizeof(T)), even.contents() + 2 * odd.contents());
  }
  puts("");
}

__global__ void paint(cudaSurfaceObject_t surface) {
  surf2Dwrite(static_cast<float>(threadIdx.x + 100 * threadIdx.y), surface, 4 * threadIdx.x, threadIdx.y);
}

__global__ void look(cudaTextureObject_t texture) {
  printf("between four texels: %g\n", tex2D<float>(texture, 3.75f, 6.0f));
}

/// The objects are destroyed while their kernels are still queued, as many programs do.
void paint_and_look() {
  const Surface canvas(Flat, cudaCreateChannelDesc<float>(), 1);
  const cudaResourceDesc resource{cudaResourceTypeArray, {.array = {canvas.array}}};
  const cudaTextureDesc sampler{.filterMode = cudaFilterModeLinear};
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  paint<<<1, dim3(kWidth, kHeight)>>>(canvas.handle);
  look<<<1, 1>>>(texture);
  CHECK(cudaDestroyTextureObject(texture));
  CHECK(cudaDestroySurfaceObject(canvas.handle));
  CHECK(cudaFreeArray(canvas.array));
  CHECK(cudaDeviceSynchronize());
}

int main() {
  run<char, cudaBoundaryModeZero>("char, zero");
  run<short, cudaBoundaryModeClamp>("short, clamp");
  run<uchar4, cudaBoundaryModeZero>("uchar4, zero");
  run<float2, cudaBoundaryModeClamp>("float2, clamp");
  run<int4, cudaBoundaryModeZero>("int4, zero");
  run<int4, cudaBoundaryModeClamp>("int4 of ints, clamp", cudaCreateChannelDesc<int>());
  paint_and_look();
}
