// Arrays: their shapes and limits, and the copies to and from them.
#include <utility>
#include <vector>

#include "check.cuh"

const cudaChannelFormatDesc kInt = cudaCreateChannelDesc<int>();

void print_info(cudaArray_t array) {
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
  CHECK(cudaArrayGetInfo(&format, &extent, &flags, array));
  printf("  %zu x %zu x %zu, flags %u, bits %d %d %d %d of kind %d\n", extent.width, extent.height, extent.depth, flags,
         format.x, format.y, format.z, format.w, format.f);
}

cudaError_t try_array(cudaExtent extent, unsigned flags = 0, cudaChannelFormatDesc format = kInt) {
  cudaArray_t array = nullptr;
  const cudaError_t error = cudaMalloc3DArray(&array, &format, extent, flags);
  if (array != nullptr) print_info(array);
  CHECK(cudaFreeArray(array));
  return error;
}

cudaError_t try_format(int x, int y, int z, int w, int kind) {
  return try_array({4, 4, 0}, 0, {x, y, z, w, cudaChannelFormatKind(kind)});
}

cudaError_t try_mipmaps(cudaExtent extent, unsigned levels, unsigned flags = 0) {
  cudaMipmappedArray_t mipmaps = nullptr;
  const cudaError_t error = cudaMallocMipmappedArray(&mipmaps, &kInt, extent, levels, flags);
  if (mipmaps == nullptr) return error;
  cudaArray_t level;
  for (unsigned i = 0; cudaGetMipmappedArrayLevel(&level, mipmaps, i) == cudaSuccess; ++i) print_info(level);
  VALUE(cudaGetLastError());
  CHECK(cudaFreeMipmappedArray(mipmaps));
  return error;
}

void limits() {
  for (const auto& [first, last] : {std::pair(21, 29), {42, 43}, {45, 49}, {52, 74}, {77, 77}}) {
    for (int attribute = first; attribute <= last; ++attribute) {
      int value;
      CHECK(cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0));
      printf("%d: %d%c", attribute, value, attribute == last ? '\n' : ' ');
    }
  }
  cudaDeviceProp properties;
  CHECK(cudaGetDeviceProperties(&properties, 0));
  for (const int* limit = &properties.maxTexture1D; limit <= &properties.maxSurfaceCubemapLayered[1]; ++limit) {
    printf("%d ", *limit);
  }
  puts("");
  for (const auto& format : {cudaCreateChannelDesc<char>(), kInt, cudaCreateChannelDesc<float4>()}) {
    size_t width;
    CHECK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &format, 0));
    VALUE(width);
  }
}

void shapes() {
  constexpr unsigned kLayered = cudaArrayLayered, kCube = cudaArrayCubemap, kGather = cudaArrayTextureGather,
                     kSurface = cudaArraySurfaceLoadStore;
  SHOW(try_array({5, 0, 0}));
  SHOW(try_array({5, 1, 0}));
  SHOW(try_array({5, 3, 2}, kSurface));
  SHOW(try_array({0, 0, 0}));
  SHOW(try_array({0, 3, 0}));
  SHOW(try_array({5, 0, 2}));
  SHOW(try_array({5, 0, 2}, kLayered));
  SHOW(try_array({5, 3, 0}, kLayered));
  SHOW(try_array({5, 5, 6}, kCube));
  SHOW(try_array({5, 4, 6}, kCube));
  SHOW(try_array({5, 5, 12}, kCube));
  SHOW(try_array({5, 5, 12}, kCube | kLayered));
  SHOW(try_array({5, 5, 13}, kCube | kLayered));
  SHOW(try_array({5, 5, 0}, kGather));
  SHOW(try_array({5, 0, 0}, kGather));
  SHOW(try_array({5, 5, 5}, kGather));
  SHOW(try_array({5, 5, 5}, kGather | kLayered));
  SHOW(try_array({5, 5, 0}, 0x1000));
  SHOW(try_array({131072, 0, 0}));
  SHOW(try_array({131073, 0, 0}));
  SHOW(try_array({32769, 0, 0}, kSurface));
  SHOW(try_array({131072, 1, 0}, kSurface));
  SHOW(try_array({1, 65537, 0}));
  SHOW(try_array({32769, 1, 0}, kGather));
  SHOW(try_array({16385, 1, 1}));
  SHOW(try_array({1, 1, 32768}));
  SHOW(try_array({1, 1, 32768}, kSurface));
  SHOW(try_array({8193, 1, 16385}));
  SHOW(try_array({1, 1, 2049}, kLayered));
  SHOW(try_array({32769, 0, 1}, kLayered));
  SHOW(try_array({1, 1, 2046}, kCube | kLayered));
  SHOW(try_array({1, 1, 2052}, kCube | kLayered));
  SHOW(try_array({1, 1, 6 * 2047}, kCube | kLayered));
  SHOW(try_array({16384, 16384, 16384}));
  SHOW(try_format(8, 8, 0, 0, cudaChannelFormatKindUnsigned));
  SHOW(try_format(16, 16, 16, 16, cudaChannelFormatKindFloat));
  SHOW(try_format(8, 8, 8, 0, cudaChannelFormatKindUnsigned));
  SHOW(try_format(8, 16, 0, 0, cudaChannelFormatKindSigned));
  SHOW(try_format(8, 0, 8, 0, cudaChannelFormatKindSigned));
  SHOW(try_format(8, 0, 0, 0, cudaChannelFormatKindFloat));
  SHOW(try_format(64, 0, 0, 0, cudaChannelFormatKindFloat));
  SHOW(try_format(32, 0, 0, 0, cudaChannelFormatKindNone));
  SHOW(try_format(8, 8, 0, 0, cudaChannelFormatKindUnsignedNormalized8X2));
  SHOW(try_format(8, 0, 0, 0, cudaChannelFormatKindSignedNormalized16X4));
  SHOW(try_format(32, 0, 0, 0, 99));
  SHOW(try_mipmaps({9, 4, 0}, 9));
  SHOW(try_mipmaps({4, 0, 0}, 0));
  SHOW(try_mipmaps({2, 2, 5}, 9));
  SHOW(try_mipmaps({2, 2, 5}, 9, kLayered));
  SHOW(try_mipmaps({4, 4, 6}, 2, kCube | kSurface));
  SHOW(try_mipmaps({4, 4, 0}, 2, kGather));
  SHOW(try_mipmaps({32769, 0, 0}, 2));
  SHOW(try_mipmaps({32769, 1, 0}, 2));
  SHOW(try_mipmaps({32769, 1, 0}, 1));
  SHOW(try_mipmaps({0, 0, 0}, 1));

  cudaArray_t array;
  cudaChannelFormatDesc format;
  SHOW(cudaMallocArray(nullptr, &kInt, 4));
  SHOW(cudaMallocArray(&array, nullptr, 4));
  SHOW(cudaMallocArray(&array, &kInt, 0));
  SHOW(cudaMallocArray(&array, &kInt, 4, 4, kLayered));
  SHOW(cudaGetChannelDesc(&format, nullptr));
  SHOW(cudaArrayGetInfo(&format, nullptr, nullptr, nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
  SHOW(cudaGetMipmappedArrayLevel(&array, nullptr, 0));
}

void room() {
  size_t before, during, after, total;
  cudaArray_t array;
  CHECK(cudaMemGetInfo(&before, &total));
  CHECK(cudaMallocArray(&array, &kInt, 4096, 4096));
  CHECK(cudaMemGetInfo(&during, &total));
  CHECK(cudaFreeArray(array));
  CHECK(cudaMemGetInfo(&after, &total));
  VALUE((before - during) >> 20);
  VALUE((after - during) >> 20);
}

struct Copies {
  static constexpr size_t kWidth = 37, kHeight = 21, kDepth = 5, kRow = kWidth * sizeof(int);
  std::vector<int> host = std::vector<int>(kWidth * kHeight * kDepth), back = host;
  int* device;
  cudaArray_t flat, other, solid;
  cudaStream_t stream;

  Copies() {
    unsigned state = 1;
    for (int& value : host) value = next_random(state);
    CHECK(cudaMalloc(&device, host.size() * sizeof(int)));
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(int), cudaMemcpyDefault));
    CHECK(cudaMallocArray(&flat, &kInt, kWidth, kHeight));
    CHECK(cudaMallocArray(&other, &kInt, kWidth, kHeight));
    CHECK(cudaMalloc3DArray(&solid, &kInt, {kWidth, kHeight, kDepth}));
    CHECK(cudaStreamCreate(&stream));
  }

  void print_back() { printf("  %08x\n", digest(back.data(), back.size() * sizeof(int))); }
  void print(cudaArray_t array) {
    CHECK(cudaMemcpy2DFromArray(back.data(), kRow, array, 0, 0, kRow, kHeight, cudaMemcpyDeviceToHost));
    print_back();
  }

  void in_2d() {
    const int* from = host.data();
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, kRow, kRow, kHeight, cudaMemcpyHostToDevice));
    print(flat);
    SHOW(cudaMemcpy2DToArrayAsync(flat, 12, 3, device, 200, 100, 11, cudaMemcpyDeviceToDevice, stream));
    print(flat);
    SHOW(cudaMemcpy2DArrayToArray(other, 0, 0, flat, 0, 0, kRow, kHeight));
    SHOW(cudaMemcpy2DArrayToArray(other, 20, 9, flat, 4, 2, 120, 12));
    print(other);
    SHOW(cudaMemcpy2DFromArrayAsync(back.data(), 400, other, 36, 5, 64, 9, cudaMemcpyDefault, stream));
    CHECK(cudaStreamSynchronize(stream));
    print_back();
    SHOW(cudaMemcpy2DToArray(flat, 4, 0, from, kRow, kRow, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 1, from, kRow, kRow, kHeight, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 8, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 8, 16, 1, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 16, 16, 2, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 16, 16, 2, cudaMemcpyDeviceToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 2, 0, from, 16, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 16, 6, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(flat, 0, 0, from, 16, 0, 0, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, from, 16, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DToArray(solid, 0, 0, from, 16, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DFromArray(back.data(), 16, flat, 0, 0, 16, 2, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpy2DArrayToArray(other, 0, 0, flat, 0, 0, 16, 2, cudaMemcpyHostToDevice));
    print(flat);
  }

  // These run on from the end of one row to the start of the next.
  void in_lines() {
    SHOW(cudaMemcpyToArray(flat, 0, 0, host.data() + 9, kRow * kHeight, cudaMemcpyHostToDevice));
    SHOW(cudaMemcpyToArrayAsync(flat, 40, 2, device, 3 * kRow + 8, cudaMemcpyDeviceToDevice, stream));
    print(flat);
    SHOW(cudaMemcpyFromArray(back.data(), flat, 100, 7, 1000, cudaMemcpyDeviceToHost));
    print_back();
    SHOW(cudaMemcpyArrayToArray(other, 8, 1, flat, 60, 4, 700));
    print(other);
    SHOW(cudaMemcpyToArray(flat, 4, 0, host.data(), kRow * kHeight, cudaMemcpyHostToDevice));
  }

  void in_3d() {
    const cudaExtent whole{kWidth, kHeight, kDepth};
    const cudaMemcpy3DParms upload{.srcPtr = {host.data(), kRow, kWidth, kHeight},
                                   .dstArray = solid,
                                   .extent = whole,
                                   .kind = cudaMemcpyHostToDevice};
    const cudaMemcpy3DParms download{.srcArray = solid,
                                     .dstPtr = {back.data(), kRow, kWidth, kHeight},
                                     .extent = whole,
                                     .kind = cudaMemcpyDeviceToHost};
    const cudaMemcpy3DParms part{.srcPos = {8, 1, 1},
                                 .srcPtr = {device, kRow, kWidth, kHeight},
                                 .dstArray = solid,
                                 .dstPos = {3, 7, 2},
                                 .extent = {20, 10, 3},
                                 .kind = cudaMemcpyDeviceToDevice};
    const cudaMemcpy3DParms slice{.srcArray = solid,
                                  .srcPos = {0, 0, 3},
                                  .dstArray = flat,
                                  .extent = {kWidth, kHeight, 1},
                                  .kind = cudaMemcpyDefault};
    SHOW(cudaMemcpy3D(&upload));
    SHOW(cudaMemcpy3DAsync(&part, stream));
    SHOW(cudaMemcpy3D(&download));
    print_back();
    SHOW(cudaMemcpy3D(&slice));
    print(flat);
    cudaMemcpy3DParms bad = upload;
    SHOW((bad.dstPos.z = 1, cudaMemcpy3D(&bad)));
    SHOW((bad = upload, bad.dstPtr = bad.srcPtr, cudaMemcpy3D(&bad)));
    SHOW((bad = upload, bad.srcPtr.pitch = kWidth, cudaMemcpy3D(&bad)));
    SHOW((bad = upload, bad.kind = cudaMemcpyDeviceToHost, cudaMemcpy3D(&bad)));
    const cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
    bad = slice;
    CHECK(cudaMallocArray(&bad.dstArray, &bytes, kRow, kHeight));
    SHOW(cudaMemcpy3D(&bad));

    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaGraphNode_t node;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpy2DToArrayAsync(other, 0, 0, device + 5, kRow, kRow, kHeight, cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaMemcpy3D(&upload));
    SHOW(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &part));
    cudaMemcpy3DParms got;
    CHECK(cudaGraphMemcpyNodeGetParams(node, &got));
    VALUE(got.dstArray == solid && got.dstPtr.ptr == nullptr);
    printf("  %zu at %zu %zu %zu\n", got.extent.width, got.dstPos.x, got.dstPos.y, got.dstPos.z);
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaMemcpy3D(&download));
    print(other);
  }
};

int main() {
  limits();
  shapes();
  room();
  Copies copies;
  copies.in_2d();
  copies.in_lines();
  copies.in_3d();
}
