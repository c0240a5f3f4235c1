// What the Hopper programs share: inputs, tensor maps, and thin wrappers of mbarriers, TMA, clusters and wgmma.
#pragma once

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../../programs/sources/benchmark.cuh"

using bf16 = __nv_bfloat16;
using fp8 = __nv_fp8_e4m3;

// Inputs and checks

inline unsigned random_bits(size_t index, unsigned seed) { return scramble(index + seed * 0x9e3779b9U); }

/// Values from -1 to 1.
template <class T>
std::vector<T> random_reals(size_t count, unsigned seed) {
  return tabulate(count, [=](size_t i) { return T((random_bits(i, seed) >> 8) * 0x1p-23F - 1); });
}

/// Multiples of `step`, up to `most` of them either way. Their sums are exact, so the order of adding is of no matter.
template <class T>
std::vector<T> random_multiples(size_t count, unsigned seed, int most, float step = 1) {
  const std::vector<T> choices = tabulate(2 * most + 1, [=](int i) { return T((i - most) * step); });
  return tabulate(count, [&](size_t i) { return choices[random_bits(i, seed) * choices.size() >> 32]; });
}

/// Most checks take samples and allow for rounding. This line depends on every bit, and is the same in every run.
template <class T>
void print_digest(const std::vector<T>& values) {
  const char* bytes = reinterpret_cast<const char*>(values.data());
  const size_t size = values.size() * sizeof(T);
  REQUIRE(size % sizeof(uint64_t) == 0);
  uint64_t digest = 0;
  for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
    uint64_t word;
    std::memcpy(&word, bytes + i, sizeof(word));
    digest = (digest ^ (digest >> 32) ^ word) * 0x9e3779b97f4a7c15U;
  }
  std::printf("%zu bytes, digest %016llx\n", size, static_cast<unsigned long long>(digest));
}

template <class T>
std::vector<T> download_result(const T* array, size_t count) {
  std::vector<T> values = download(array, count);
  print_digest(values);
  return values;
}

/// Calls `check` with the first index below `count`, the last, and random ones.
template <class Check>
void for_samples(size_t count, int samples, Check check) {
  check(0);
  check(count - 1);
  for (int sample = 2; sample < samples; ++sample) check(random_bits(sample, 99) % count);
}

template <class T>
double dot(const T* a, const T* b, int count) {
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += double(float(a[i])) * float(b[i]);
  return sum;
}

/// One query's attention over `keys` keys and values, which are `stride` elements apart.
template <class T>
std::vector<double> attend_on_host(const T* query, const T* key, const T* value, int keys, size_t stride, int depth) {
  std::vector<double> result(depth);
  double total = 0;
  for (int i = 0; i < keys; ++i) {
    const double weight = std::exp(dot(query, key + i * stride, depth) / std::sqrt(depth));
    total += weight;
    for (int d = 0; d < depth; ++d) result[d] += weight * float(value[i * stride + d]);
  }
  for (double& element : result) element /= total;
  return result;
}

__host__ __device__ constexpr int divide_up(int count, int size) { return (count + size - 1) / size; }

// Launches

/// Gives each block a `Shared`, which may be larger than static shared memory can be.
template <class Shared, class Kernel, class... Arguments>
void launch(Kernel kernel, dim3 blocks, int threads, const Arguments&... arguments) {
  CUDA(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)));
  kernel<<<blocks, threads, sizeof(Shared)>>>(arguments...);
  CUDA(cudaGetLastError());
}

template <class Shared>
__device__ Shared& shared_storage() {
  extern __shared__ __align__(1024) unsigned char dynamic_shared[];
  return *reinterpret_cast<Shared*>(dynamic_shared);
}

/// Lets the kernels of a stream keep `hit_ratio` of an array in a part of L2 that is set aside, while this lives.
class PersistingWindow {
 public:
  PersistingWindow(cudaStream_t stream, void* array, size_t bytes, float hit_ratio) {
    CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, size_t(bytes * hit_ratio)));
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {array, bytes, hit_ratio, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    CUDA(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  }
  ~PersistingWindow() {
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaCtxResetPersistingL2Cache());
    CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  }
};

// Tensor maps. Sizes and coordinates are in elements, with the innermost dimension first.

template <class T>
constexpr CUtensorMapDataType map_type() {
  if (std::is_same_v<T, float>) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  if (std::is_same_v<T, half>) return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  if (std::is_same_v<T, bf16>) return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  return sizeof(T) == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_INT32;
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  cudaDriverEntryPointQueryResult found;
  CUDA(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, &found));
  REQUIRE(found == cudaDriverEntryPointSuccess);
  return reinterpret_cast<Function*>(function);
}

inline std::vector<cuuint64_t> dense_strides(std::vector<cuuint64_t> sizes, size_t element_bytes) {
  for (cuuint64_t& size : sizes) size = element_bytes *= size;
  return sizes;
}

constexpr CUtensorMapSwizzle kNoSwizzle = CU_TENSOR_MAP_SWIZZLE_NONE, kSwizzle64 = CU_TENSOR_MAP_SWIZZLE_64B,
                             kSwizzle128 = CU_TENSOR_MAP_SWIZZLE_128B;

template <class T>
CUtensorMap tiled_map(T* array, const std::vector<cuuint64_t>& sizes, const std::vector<cuuint32_t>& box,
                      CUtensorMapSwizzle swizzle = kNoSwizzle,
                      CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                      CUtensorMapFloatOOBfill fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
  const auto encode = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const cuuint32_t steps[] = {1, 1, 1, 1, 1};
  CUtensorMap map;
  REQUIRE(encode(&map, map_type<T>(), sizes.size(), array, sizes.data(), dense_strides(sizes, sizeof(T)).data(),
                 box.data(), steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion, fill) == CUDA_SUCCESS);
  return map;
}

/// For a filter three wide, with a padding of one: a copy takes 128 bytes of channels from each of `pixels` pixels.
template <class T>
CUtensorMap im2col_map(T* array, const std::vector<cuuint64_t>& sizes, const std::vector<cuuint32_t>& steps,
                       int pixels) {
  const auto encode = driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const int corner[] = {-1, -1, -1};
  CUtensorMap map;
  REQUIRE(encode(&map, map_type<T>(), sizes.size(), array, sizes.data(), dense_strides(sizes, sizeof(T)).data(), corner,
                 corner, 128 / sizeof(T), pixels, steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, kSwizzle128,
                 CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS);
  return map;
}

// With -arch=sm_90a, nvcc also makes PTX for plain sm_90, which lacks some instructions. An H100 never runs that.
#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define SM90A_ASM(...) __trap()
#else
#define SM90A_ASM(...) asm volatile(__VA_ARGS__)
#endif

// Barriers and clusters

__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

/// The same place in the shared memory of the cluster's block `rank`.
__device__ inline unsigned address_in_block(const void* pointer, unsigned rank) {
  unsigned address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared_address(pointer)), "r"(rank));
  return address;
}

__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__device__ inline void sync_warpgroup() { asm volatile("bar.sync %0, 128;" ::"r"(1 + threadIdx.x / 128) : "memory"); }

/// Puts a thread's writes to shared memory before what TMA or wgmma do there afterwards.
__device__ inline void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

struct Barrier {
  uint64_t state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
    fence_async_proxy();
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_in_block(unsigned rank) {
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(address_in_block(this, rank)) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  /// Waits for the end of a phase; the first is 0.
  __device__ void wait(unsigned phase) {
    for (unsigned done = 0; !done;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(shared_address(this)), "r"(phase % 2)
                   : "memory");
    }
  }
};

/// The barriers of a ring of buffers, of which step `i` uses number `i % Stages`.
template <unsigned Stages>
struct Pipeline {
  Barrier full[Stages], empty[Stages];

  __device__ void init(int consumers) {
    for (unsigned stage = 0; stage < Stages; ++stage) {
      full[stage].init(1);
      empty[stage].init(consumers);
    }
  }
  /// Waits until the step's buffer is free, and returns the barrier for the copies that fill it.
  __device__ Barrier& produce(unsigned step, int bytes) {
    if (step >= Stages) empty[step % Stages].wait(step / Stages - 1);
    full[step % Stages].arrive_expecting(bytes);
    return full[step % Stages];
  }
  /// Waits until the step's buffer is full, and returns its number.
  __device__ unsigned consume(unsigned step) {
    full[step % Stages].wait(step / Stages);
    return step % Stages;
  }
  __device__ void release(unsigned step) { empty[step % Stages].arrive(); }
  __device__ void release_in_block(unsigned step, unsigned rank) { empty[step % Stages].arrive_in_block(rank); }
};

template <int Registers>
__device__ void shrink_registers() {
  SM90A_ASM("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Registers));
}

template <int Registers>
__device__ void grow_registers() {
  SM90A_ASM("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Registers));
}

// Eviction policies

__device__ inline uint64_t evict_first_policy() {
  uint64_t policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  return policy;
}

__device__ inline uint64_t evict_last_policy() {
  uint64_t policy;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  return policy;
}

// TMA

// An instruction in as many dimensions as the pack `at` has coordinates. Its other operands begin at %5.
#define TMA_IN(rank, name, before, coordinates, after, ...)                                                          \
  if constexpr (sizeof...(at) == rank)                                                                               \
  SM90A_ASM(name "." #rank "d" before ", {" coordinates "}]" after ";" ::"r"(c[0]), "r"(c[1]), "r"(c[2]), "r"(c[3]), \
            "r"(c[4]), __VA_ARGS__ : "memory")
#define TMA(name, before, after, ...)                            \
  const int c[5] = {int(at)...};                                 \
  TMA_IN(1, name, before, "%0", after, __VA_ARGS__);             \
  TMA_IN(2, name, before, "%0, %1", after, __VA_ARGS__);         \
  TMA_IN(3, name, before, "%0, %1, %2", after, __VA_ARGS__);     \
  TMA_IN(4, name, before, "%0, %1, %2, %3", after, __VA_ARGS__); \
  TMA_IN(5, name, before, "%0, %1, %2, %3, %4", after, __VA_ARGS__)
#define TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes"

template <class... At>
__device__ void tma_load(void* to, const CUtensorMap& map, Barrier& done, At... at) {
  TMA("cp.async.bulk.tensor", TO_SHARED " [%5], [%6", ", [%7]", "r"(shared_address(to)), "l"(&map),
      "r"(shared_address(&done)));
}

template <class... At>
__device__ void tma_load_hinted(void* to, const CUtensorMap& map, Barrier& done, uint64_t policy, At... at) {
  TMA("cp.async.bulk.tensor", TO_SHARED ".L2::cache_hint [%5], [%6", ", [%7], %8", "r"(shared_address(to)), "l"(&map),
      "r"(shared_address(&done)), "l"(policy));
}

template <class... At>
__device__ void tma_multicast(void* to, const CUtensorMap& map, Barrier& done, uint16_t blocks, At... at) {
  TMA("cp.async.bulk.tensor", TO_SHARED ".multicast::cluster [%5], [%6", ", [%7], %8", "r"(shared_address(to)),
      "l"(&map), "r"(shared_address(&done)), "h"(blocks));
}

template <class... At>
__device__ void tma_prefetch(const CUtensorMap& map, At... at) {
  TMA("cp.async.bulk.prefetch.tensor", ".L2.global [%5", "", "l"(&map));
}

template <class... At>
__device__ void tma_store(const CUtensorMap& map, const void* from, At... at) {
  TMA("cp.async.bulk.tensor", ".global.shared::cta.bulk_group [%5", ", [%6]", "l"(&map), "r"(shared_address(from)));
}

template <class... At>
__device__ void tma_add(const CUtensorMap& map, const void* from, At... at) {
  TMA("cp.reduce.async.bulk.tensor", ".global.shared::cta.add.bulk_group [%5", ", [%6]", "l"(&map),
      "r"(shared_address(from)));
}

__device__ inline void prefetch_map(const CUtensorMap& map) { asm volatile("prefetch.tensormap [%0];" ::"l"(&map)); }

__device__ inline void bulk_load(void* to, const void* from, int bytes, Barrier& done) {
  asm volatile("cp.async.bulk" TO_SHARED " [%0], [%1], %2, [%3];" ::"r"(shared_address(to)), "l"(from), "r"(bytes),
               "r"(shared_address(&done))
               : "memory");
}

__device__ inline void bulk_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(shared_address(from)),
               "r"(bytes)
               : "memory");
}

__device__ inline void commit_stores() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }

/// Waits until all but the last `Pending` groups of stores have read their shared memory.
template <int Pending = 0>
__device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
}

__device__ inline void finish_stores() {
  commit_stores();
  wait_for_stores();
}

/// A whole warp makes `map` a copy of the 2D map `model` that describes another matrix. `draft` is in shared memory.
__device__ inline void retarget_map(CUtensorMap& map, CUtensorMap& draft, const CUtensorMap& model, const void* matrix,
                                    int columns, int rows, uint64_t row_bytes) {
  const unsigned lane = threadIdx.x % 32, address = shared_address(&draft);
  reinterpret_cast<unsigned*>(&draft)[lane] = reinterpret_cast<const unsigned*>(&model)[lane];
  __syncwarp();
  if (lane == 0) {
    SM90A_ASM(
        "tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;"
        "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 0, %2;"
        "tensormap.replace.tile.global_dim.shared::cta.b1024.b32 [%0], 1, %3;"
        "tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], 0, %4;" ::"r"(address),
        "l"(matrix), "r"(columns), "r"(rows), "l"(row_bytes) : "memory");
  }
  __syncwarp();
  asm volatile(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(&map),
      "r"(address)
      : "memory");
}

// wgmma

/// A matrix in shared memory whose rows are as long as its swizzle, as TMA writes it and wgmma reads it.
template <class T, int Rows, int RowBytes = 128>
struct alignas(1024) Tile {
  unsigned char bytes[Rows * RowBytes];

  __device__ void* row(int index) { return bytes + index * RowBytes; }

  template <class As = T>
  __device__ As& at(unsigned row, unsigned column) {
    const unsigned flip = (row * RowBytes >> 3) & (RowBytes - 16);
    return *reinterpret_cast<As*>(bytes + row * RowBytes + (column * unsigned(sizeof(T)) ^ flip));
  }

  /// A transposed operand that is wider than a tile goes on in the next tile.
  __device__ uint64_t descriptor(int first_row, int first_byte = 0) const {
    constexpr uint64_t kSwizzle = RowBytes == 128 ? 1 : 2, kNextRows = 8 * RowBytes / 16,
                       kNextTile = sizeof(bytes) / 16;
    const unsigned start = (shared_address(bytes + first_row * RowBytes) & 0x3ffff) / 16 + first_byte / 16;
    return kSwizzle << 62 | kNextRows << 32 | kNextTile << 16 | start;
  }
};

// The accumulators `d` as operands, and as text.
#define SUMS_8(c, i) c(d[i]), c(d[i + 1]), c(d[i + 2]), c(d[i + 3]), c(d[i + 4]), c(d[i + 5]), c(d[i + 6]), c(d[i + 7])
#define SUMS_32(c, i) SUMS_8(c, i), SUMS_8(c, i + 8), SUMS_8(c, i + 16), SUMS_8(c, i + 24)
#define SUMS_64(c, i) SUMS_32(c, i), SUMS_32(c, i + 32)
#define SUMS_128(c, i) SUMS_64(c, i), SUMS_64(c, i + 64)
#define TEN(t) "%" #t "0, %" #t "1, %" #t "2, %" #t "3, %" #t "4, %" #t "5, %" #t "6, %" #t "7, %" #t "8, %" #t "9, "
#define TEXT_30 TEN() TEN(1) TEN(2)
#define TEXT_60 TEXT_30 TEN(3) TEN(4) TEN(5)
#define TEXT_32 "{" TEXT_30 "%30, %31}"
#define TEXT_64 "{" TEXT_60 "%60, %61, %62, %63}"
#define TEXT_128 \
  "{" TEXT_60 TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "%120, %121, %122, %123, %124, %125, %126, %127}"

#define WGMMA_OF(sums, width, a_text, b_text, keep_text, kind, options, c)                                   \
  if constexpr (Sums == sums)                                                                                \
  SM90A_ASM("{ .reg .pred p; setp.ne.b32 p, " keep_text ", 0; wgmma.mma_async.sync.aligned.m64n" #width kind \
            " " TEXT_##sums ", " a_text ", " b_text ", p" options "; }" : SUMS_##sums(c, 0) : "l"(a),        \
            "l"(b), "r"(int(keep)))
#define WGMMA(type, kind, options, c)                             \
  if constexpr (std::is_same_v<T, type>) {                        \
    WGMMA_OF(64, 128, "%64", "%65", "%66", kind, options, c);     \
    WGMMA_OF(128, 256, "%128", "%129", "%130", kind, options, c); \
  }

/// Starts d = a * b over 32 bytes of each row, or d += a * b if `keep`. The result has 64 rows and 2 * Sums columns.
template <class T, class Sum, int Sums>
__device__ __forceinline__ void wgmma(Sum (&d)[Sums], uint64_t a, uint64_t b, bool keep) {
  static_assert(Sums == 64 || Sums == 128);
  WGMMA(half, "k16.f32.f16.f16", ", 1, 1, 0, 0", "+f")
  WGMMA(bf16, "k16.f32.bf16.bf16", ", 1, 1, 0, 0", "+f")
  WGMMA(float, "k8.f32.tf32.tf32", ", 1, 1", "+f")
  WGMMA(fp8, "k32.f32.e4m3.e4m3", ", 1, 1", "+f")
  WGMMA(int8_t, "k32.s32.s8.s8", "", "+r")
}

template <class T, class Sum, int Sums, int RowsA, int RowBytes>
__device__ __forceinline__ void multiply_tiles(Sum (&d)[Sums], const Tile<T, RowsA, RowBytes>& a, int first_row,
                                               const Tile<T, 2 * Sums, RowBytes>& b, bool keep) {
#pragma unroll
  for (int byte = 0; byte < RowBytes; byte += 32) {
    wgmma<T>(d, a.descriptor(first_row, byte), b.descriptor(0, byte), keep || byte > 0);
  }
}

__device__ inline void wgmma_fence() { SM90A_ASM("wgmma.fence.sync.aligned;" :: : "memory"); }

__device__ inline void wgmma_commit() { SM90A_ASM("wgmma.commit_group.sync.aligned;" :: : "memory"); }

template <int Pending>
__device__ void wgmma_wait() {
  SM90A_ASM("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Keeps the compiler from moving work on these registers across a wgmma's fence or wait.
template <class T, int Count>
__device__ __forceinline__ void pin(T (&registers)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if constexpr (std::is_same_v<T, float>) {
      asm volatile("" : "+f"(registers[i])::"memory");
    } else {
      asm volatile("" : "+r"(registers[i])::"memory");
    }
  }
}

template <class Sum, int Sums>
__device__ __forceinline__ void wait_for_sums(Sum (&d)[Sums]) {
  wgmma_wait<0>();
  pin(d);
}

/// Where a thread's accumulator `i` is in its warpgroup's result.
__device__ inline int row_of_sum(int i) { return threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8; }
__device__ inline int column_of_sum(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

/// Calls use(row, column, left, right) for each pair of neighbours among a thread's accumulators.
template <class Sum, int Sums, class Use>
__device__ __forceinline__ void for_pairs(const Sum (&d)[Sums], Use use) {
#pragma unroll
  for (int i = 0; i < Sums; i += 2) use(row_of_sum(i), column_of_sum(i), d[i], d[i + 1]);
}

/// The softmax of a thread's two rows of scores, which come a tile at a time.
struct RunningSoftmax {
  float most[2] = {-INFINITY, -INFINITY}, total[2] = {};

  /// Makes packed weights of the scores, laid out as wgmma's A operand, and rescales `output` to match them.
  template <class Pair, int Scores, int Sums>
  __device__ __forceinline__ void weigh(const float (&scores)[Scores], float log2_scale,
                                        unsigned (&weights)[Scores / 2], float (&output)[Sums]) {
    float now[2] = {most[0], most[1]}, fade[2];
#pragma unroll
    for (int i = 0; i < Scores; ++i) now[i / 2 % 2] = fmaxf(now[i / 2 % 2], scores[i]);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      now[row] = fmaxf(now[row], __shfl_xor_sync(~0U, now[row], 1));
      now[row] = fmaxf(now[row], __shfl_xor_sync(~0U, now[row], 2));
      fade[row] = power_of_two((most[row] - now[row]) * log2_scale);
      most[row] = now[row];
      total[row] *= fade[row];
    }
#pragma unroll
    for (int i = 0; i < Scores / 2; ++i) {
      const float shift = -now[i % 2] * log2_scale;
      const float left = power_of_two(fmaf(scores[2 * i], log2_scale, shift));
      const float right = power_of_two(fmaf(scores[2 * i + 1], log2_scale, shift));
      total[i % 2] += left + right;
      if constexpr (std::is_same_v<Pair, half2>) {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(weights[i]) : "f"(right), "f"(left));
      } else {
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(weights[i]) : "f"(right), "f"(left));
      }
    }
#pragma unroll
    for (int i = 0; i < Sums; ++i) output[i] *= fade[i / 2 % 2];
  }

  template <int Sums>
  __device__ __forceinline__ void normalise(float (&output)[Sums]) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      total[row] += __shfl_xor_sync(~0U, total[row], 1);
      total[row] += __shfl_xor_sync(~0U, total[row], 2);
      total[row] = __fdividef(1, total[row]);
    }
#pragma unroll
    for (int i = 0; i < Sums; ++i) output[i] *= total[i / 2 % 2];
  }

  static __device__ float power_of_two(float exponent) {
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
    return power;
  }
};

// Textures and surfaces

template <class T>
cudaResourceDesc linear_resource(const std::vector<T>& values) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {upload(values), cudaCreateChannelDesc<T>(), values.size() * sizeof(T)};
  return resource;
}

template <class T>
cudaResourceDesc pitched_resource(const std::vector<T>& values, size_t width) {
  const size_t row_bytes = width * sizeof(T), height = values.size() / width;
  void* rows = nullptr;
  size_t pitch = 0;
  CUDA(cudaMallocPitch(&rows, &pitch, row_bytes, height));
  CUDA(cudaMemcpy2D(rows, pitch, values.data(), row_bytes, row_bytes, height, cudaMemcpyHostToDevice));
  cudaResourceDesc resource{cudaResourceTypePitch2D};
  resource.res.pitch2D = {rows, cudaCreateChannelDesc<T>(), width, height, pitch};
  return resource;
}

/// A 2D array that can also be a surface.
template <class T>
cudaResourceDesc array_resource(int width, int height) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  CUDA(cudaMallocArray(&resource.res.array.array, &format, width, height, cudaArraySurfaceLoadStore));
  return resource;
}

template <class T>
std::vector<T> download_array(const cudaResourceDesc& resource, int width, int height) {
  std::vector<T> values(size_t(width) * height);
  CUDA(cudaMemcpy2DFromArray(values.data(), width * sizeof(T), resource.res.array.array, 0, 0, width * sizeof(T),
                             height, cudaMemcpyDeviceToHost));
  print_digest(values);
  return values;
}

/// Coordinates are in texels, and are clamped.
inline cudaTextureObject_t new_texture(const cudaResourceDesc& resource, cudaTextureFilterMode filter,
                                       cudaTextureReadMode read = cudaReadModeElementType) {
  cudaTextureDesc sampling{{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeClamp}, filter, read};
  cudaTextureObject_t texture = 0;
  CUDA(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

inline cudaSurfaceObject_t new_surface(const cudaResourceDesc& resource) {
  cudaSurfaceObject_t surface = 0;
  CUDA(cudaCreateSurfaceObject(&surface, &resource));
  return surface;
}

/// Linear filtering along one axis of `size` texels. The card's weights have 8 bits, so it is only near to this.
template <class Texel>
double filter_on_host(double position, int size, Texel texel) {
  const int low = std::floor(position - 0.5);
  const double weight = position - 0.5 - low;
  return (1 - weight) * texel(std::clamp(low, 0, size - 1)) + weight * texel(std::clamp(low + 1, 0, size - 1));
}

template <class Texel>
double filter_on_host(double x, double y, int width, int height, Texel texel) {
  return filter_on_host(y, height, [&](int row) {
    return filter_on_host(x, width, [&](int column) { return texel(row * width + column); });
  });
}
