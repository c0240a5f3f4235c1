// Times the texture unit of one SM with clock64, and prints NAME<TAB>CYCLES.
//
//   nvcc -O3 -std=c++17 -arch=sm_90a textures.cu -o textures && ./textures > h100/textures.tsv
//
// latency.*     a fetch whose coordinate is the result of the one before, with no instruction between them but
//               two moves in 3D. A plain load chases pointers in the same way.
// throughput.*  for each warp instruction, when 32 warps fetch independently and hit the L1. A warp's lanes take
//               32 texels of a row, an 8 x 4 patch or a column. Linear fetches fall between texels on every axis,
//               and trilinear ones between two levels too.
// neighbour.*   a fetch so many bytes and rows from one that has just missed: a hit if they share a sector.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <type_traits>
#include <vector>

enum Access { Load, Fetch1D, Tex2D, Tex3D, Trilinear, Gather, SurfaceRead, SurfaceWrite };

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "%s\n", cudaGetErrorString(error));
  exit(1);
}

template <class T>
T* allocate(size_t count) {
  T* memory;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

template <class T>
void upload(cudaArray_t array, const std::vector<T>& texels, cudaExtent extent) {
  const cudaMemcpy3DParms copy{
      .srcPtr = {const_cast<T*>(texels.data()), extent.width * sizeof(T), extent.width, extent.height},
      .dstArray = array,
      .extent = extent,
      .kind = cudaMemcpyDefault};
  check(cudaMemcpy3D(&copy));
}

/// A pointer, texture or surface with which `access` reads these texels.
template <class T>
unsigned long long source_of(Access access, const std::vector<T>& texels, cudaExtent extent, bool is_linear) {
  // Here a ushort4 stands for four halves.
  const auto format = std::is_same_v<T, ushort4> ? cudaCreateChannelDescHalf4() : cudaCreateChannelDesc<T>();
  cudaResourceDesc resource{};
  if (access == Load || access == Fetch1D) {
    T* const memory = allocate<T>(texels.size());
    check(cudaMemcpy(memory, texels.data(), texels.size() * sizeof(T), cudaMemcpyDefault));
    if (access == Load) return reinterpret_cast<unsigned long long>(memory);
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, format, texels.size() * sizeof(T)};
  } else if (access == Trilinear) {
    resource.resType = cudaResourceTypeMipmappedArray;
    check(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {extent.width, extent.height, 0}, 2));
    std::vector<T> halved(texels.size() / 4);
    const size_t width = extent.width / 2;
    for (size_t i = 0; i < halved.size(); ++i) halved[i] = texels[i / width * 4 * width + i % width * 2];
    cudaArray_t fine, coarse;
    check(cudaGetMipmappedArrayLevel(&fine, resource.res.mipmap.mipmap, 0));
    check(cudaGetMipmappedArrayLevel(&coarse, resource.res.mipmap.mipmap, 1));
    upload(fine, texels, extent);
    upload(coarse, halved, {width, extent.height / 2, 1});
  } else {
    check(cudaMalloc3DArray(&resource.res.array.array, &format,
                            {extent.width, extent.height, access == Tex3D ? extent.depth : 0},
                            access == Gather ? cudaArrayTextureGather : cudaArraySurfaceLoadStore));
    upload(resource.res.array.array, texels, extent);
  }
  const cudaTextureDesc how{.filterMode = is_linear ? cudaFilterModeLinear : cudaFilterModePoint,
                            .readMode = format.x == 8 ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                            .normalizedCoords = access == Trilinear,
                            .mipmapFilterMode = access == Trilinear ? cudaFilterModeLinear : cudaFilterModePoint,
                            .maxMipmapLevelClamp = 1};
  unsigned long long object;
  check(access >= SurfaceRead ? cudaCreateSurfaceObject(&object, &resource)
                              : cudaCreateTextureObject(&object, &resource, &how, nullptr));
  return object;
}

void report(const std::string& name, const long long* cycles, int count) {
  long long total;
  check(cudaMemcpy(&total, cycles, sizeof total, cudaMemcpyDefault));
  printf("%s\t%.2f\n", name.c_str(), static_cast<double>(total) / count);
}

void empty_l2() {
  constexpr size_t kBytes = 256 << 20;
  char* const memory = allocate<char>(kBytes);
  check(cudaMemset(memory, 0, kBytes));
  check(cudaFree(memory));
}

constexpr int kSteps = 2048;

/// The last round is timed, and one before it fills the caches. Each texel holds the place of the next.
template <Access kAccess>
__global__ void chase(unsigned long long source, float2 start, int rounds, long long* cycles, float2* sink) {
  float2 at = start;
  auto pointer = *reinterpret_cast<unsigned long long*>(&start);
  for (int round = 0; round < rounds; ++round) {
    const long long begin = clock64();
#pragma unroll 32
    for (int step = 0; step < kSteps; ++step) {
      if (kAccess == Load) pointer = __ldca(reinterpret_cast<const unsigned long long*>(pointer));
      if (kAccess == Fetch1D) at = tex1Dfetch<float2>(source, __float_as_int(at.x));
      if (kAccess == Tex2D) at = tex2D<float2>(source, at.x, at.y);
      if (kAccess == Tex3D) at = tex3D<float2>(source, at.x, at.y, 1.0f);
      if (kAccess == Trilinear) at = tex2DLod<float2>(source, at.x, at.y, 0.5f);
      if (kAccess == SurfaceRead) at = surf2Dread<float2>(source, __float_as_int(at.x), __float_as_int(at.y));
    }
    *sink = kAccess == Load ? make_float2(pointer, 0) : at;
    *cycles = clock64() - begin;
  }
}

/// The chain joins cells of 16 x 8 texels. All of a cell's texels are alike, so filtering leaves them as they are.
/// 16 cells stay in the L1. kSteps of them do not, as the launch leaves the L1 only what shared memory does not take.
template <Access kAccess>
void latency(const std::string& name, bool is_linear = false) {
  constexpr int kWidth = 1024, kHeight = 256, kColumns = kWidth / 16;
  for (const std::string level : {"l1", "l2", "dram"}) {
    const int cells = level == "l1" ? 16 : kSteps;
    const cudaExtent extent{kWidth, kHeight, kAccess == Tex3D ? 2U : 1U};
    std::vector<float2> texels(kWidth * kHeight * extent.depth);
    float2* const memory = allocate<float2>(texels.size());
    const auto place_of = [&](int cell) {
      const int x = cell % kColumns * 16 + 1, y = cell / kColumns * 8 + 1;
      union {
        float2 reals;
        int2 integers;
        float2* pointer;
      } place{{static_cast<float>(x), static_cast<float>(y)}};
      if (kAccess == Load) place.pointer = memory + y * kWidth + x;
      if (kAccess == Trilinear) place.reals = {(x + 0.25f) / kWidth, (y + 0.25f) / kHeight};
      if (kAccess == Fetch1D) place.integers = {y * kWidth + x, 0};
      if (kAccess == SurfaceRead) place.integers = {x * 8, y};
      return place.reals;
    };
    for (size_t i = 0; i < texels.size(); ++i) {
      texels[i] = place_of((i / kWidth % kHeight / 8 * kColumns + i % kWidth / 16 + 1) % cells);
    }
    check(cudaMemcpy(memory, texels.data(), texels.size() * sizeof(float2), cudaMemcpyDefault));
    long long* const cycles = allocate<long long>(1);
    check(cudaFuncSetAttribute(chase<kAccess>, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
    const auto source = source_of(kAccess, texels, extent, is_linear);
    if (level == "dram") empty_l2();
    chase<kAccess><<<1, 1>>>(source, place_of(0), level == "dram" ? 1 : 2, cycles, allocate<float2>(1));
    report("latency." + name + "." + level, cycles, kSteps);
  }
}

constexpr int kWarps = 32, kTurns = 64, kInFlight = 8, kSide = 64;

__device__ float sum_of(float value) { return value; }
__device__ float sum_of(float2 value) { return value.x + value.y; }
__device__ float sum_of(float4 value) { return value.x + value.y + value.z + value.w; }
__device__ float sum_of(ushort4 value) { return sum_of(*reinterpret_cast<float2*>(&value)); }
__device__ float sum_of(uchar4 value) { return __int_as_float(*reinterpret_cast<int*>(&value)); }

/// `zero` keeps the compiler from taking the fetches out of the loop.
template <Access kAccess, class Texel, class Result>
__global__ void stream(unsigned long long source, int columns, int zero, long long* cycles, float* sink) {
  int x = threadIdx.x % 32 % columns;
  const int row = threadIdx.x % 32 / columns;
  float real_x = x + 0.75f, total = 0;
  const float real_zero = zero;
  for (int round = 0; round < 2; ++round) {
    __syncthreads();
    const long long begin = clock64();
#pragma unroll 1
    for (int turn = 0; turn < kTurns; ++turn, x += zero, real_x += real_zero) {
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int y = row + 4 * i;
        if (kAccess == Load) total += sum_of(__ldg(reinterpret_cast<const Texel*>(source) + y * kSide + x));
        if (kAccess == Fetch1D) total += sum_of(tex1Dfetch<Result>(source, y * kSide + x));
        if (kAccess == Tex2D) total += sum_of(tex2D<Result>(source, real_x, y + 0.75f));
        if (kAccess == Tex3D) total += sum_of(tex3D<Result>(source, real_x, y + 0.75f, 0.75f));
        if (kAccess == Trilinear) total += sum_of(tex2DLod<Result>(source, real_x / kSide, (y + 0.75f) / kSide, 0.5f));
        if (kAccess == Gather) total += sum_of(tex2Dgather<float4>(source, real_x, y + 0.75f));
        if (kAccess == SurfaceRead) total += sum_of(surf2Dread<Texel>(source, x * sizeof(Texel), y));
        if (kAccess == SurfaceWrite) surf2Dwrite(Texel{}, source, x * sizeof(Texel), y);
      }
    }
    sink[threadIdx.x] = total;
    __syncthreads();
    if (threadIdx.x == 0) *cycles = clock64() - begin;
  }
}

template <Access kAccess, class Texel, class Result>
void throughput(const std::string& name, bool is_linear = false) {
  const cudaExtent extent{kSide, kSide, kAccess == Tex3D ? 2U : 1U};
  const auto source = source_of(kAccess, std::vector<Texel>(kSide * kSide * extent.depth), extent, is_linear);
  long long* const cycles = allocate<long long>(1);
  for (const int columns : {32, 8, 1}) {
    stream<kAccess, Texel, Result><<<1, 32 * kWarps>>>(source, columns, 0, cycles, allocate<float>(32 * kWarps));
    report("throughput." + name +
               (columns == 32  ? ".row"
                : columns == 8 ? ".patch"
                               : ".column"),
           cycles, kWarps * kTurns * kInFlight);
  }
}

template <class Texel, class Result = Texel>
void throughputs(const std::string& type) {
  throughput<Load, Texel, Result>("load." + type);
  throughput<Fetch1D, Texel, Result>("tex1Dfetch." + type);
  throughput<Tex2D, Texel, Result>("tex2D.point." + type);
  throughput<Tex2D, Texel, Result>("tex2D.linear." + type, true);
  throughput<Tex3D, Texel, Result>("tex3D.point." + type);
  throughput<Tex3D, Texel, Result>("tex3D.linear." + type, true);
  throughput<Trilinear, Texel, Result>("tex2DLod.trilinear." + type, true);
  throughput<Gather, Texel, Result>("tex2Dgather." + type);
  throughput<SurfaceRead, Texel, Result>("surf2Dread." + type);
  throughput<SurfaceWrite, Texel, Result>("surf2Dwrite." + type);
}

/// The texels are zeros, which make each fetch wait for the one before.
__global__ void fetch_neighbour(cudaTextureObject_t texture, float x, float y, long long* cycles, float* sink) {
  float total = 0;
#pragma unroll 1
  for (int origin = 0; origin < 128; origin += 64) {
    *sink = total = tex2D<float>(texture, origin + total, total);
    const long long begin = clock64();
    *sink = total = tex2D<float>(texture, origin + x + total, y);
    *cycles = clock64() - begin;
  }
}

void neighbours() {
  const auto texture = source_of(Tex2D, std::vector<float>(128 * 16), {128, 16, 1}, false);
  long long* const cycles = allocate<long long>(1);
  float* const sink = allocate<float>(1);
  for (const int row : {0, 1, 2}) {
    for (const int column : {0, 3, 4}) {
      // The first launch brings the texels into the L2.
      for (int launch = 0; launch < 2; ++launch) fetch_neighbour<<<1, 1>>>(texture, column, row, cycles, sink);
      report("neighbour.bytes_" + std::to_string(4 * column) + ".rows_" + std::to_string(row), cycles, 1);
    }
  }
}

int main() {
  latency<Load>("load");
  latency<Fetch1D>("tex1Dfetch");
  latency<Tex2D>("tex2D.point");
  latency<Tex2D>("tex2D.linear", true);
  latency<Tex3D>("tex3D.linear", true);
  latency<Trilinear>("tex2DLod.trilinear", true);
  latency<SurfaceRead>("surf2Dread");
  throughputs<float>("float");
  throughputs<float2>("float2");
  throughputs<float4>("float4");
  throughputs<ushort4, float4>("half4");
  throughputs<uchar4, float4>("uchar4");
  throughputs<uchar4, float>("uchar4_one_channel");
  neighbours();
}
