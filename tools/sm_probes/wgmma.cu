// Times wgmma on one SM with the SM's own clock, and prints a name and a number of cycles on each line.
//
//   nvcc -gencode=arch=compute_90a,code=sm_90a wgmma.cu -o wgmma && ./wgmma > h100/wgmma.tsv
//
// `latency` is one fence, wgmma, commit and wait. `chain` is what each further wgmma adds to a run of them on one
// accumulator. `two_chains` and `three_chains` are the same with more warp groups at once, counting the instructions of
// all. `issue` is how long a warp group takes to get past a run's instructions, before it waits for them.
#include <cstdint>
#include <cstdio>

constexpr int kGroupThreads = 128;
constexpr int kRowBytes = 128;
constexpr int kRowsOfA = 64;
constexpr int kSharedWords = (kRowsOfA + 256) * kRowBytes / 4;
// Each figure is the difference between a long run and a short one, so that starting and stopping cancel.
constexpr int kShortRun = 8;
constexpr int kLongRun = 24;

// Only the assembly names the accumulators, which spares it a list of up to 128 operands.
#define TEN(tens)                                                                                            \
  ",d" #tens "0,d" #tens "1,d" #tens "2,d" #tens "3,d" #tens "4,d" #tens "5,d" #tens "6,d" #tens "7,d" #tens \
  "8,d" #tens "9"
#define FIRST_TEN "d0,d1,d2,d3,d4,d5,d6,d7,d8,d9"
#define FIRST_SIXTY FIRST_TEN TEN(1) TEN(2) TEN(3) TEN(4) TEN(5)
#define SUMS_8 "d0,d1,d2,d3"
#define SUMS_16 "d0,d1,d2,d3,d4,d5,d6,d7"
#define SUMS_32 FIRST_TEN ",d10,d11,d12,d13,d14,d15"
#define SUMS_64 FIRST_TEN TEN(1) TEN(2) ",d30,d31"
#define SUMS_128 FIRST_SIXTY ",d60,d61,d62,d63"
#define SUMS_192 FIRST_SIXTY TEN(6) TEN(7) TEN(8) ",d90,d91,d92,d93,d94,d95"
#define SUMS_256 FIRST_SIXTY TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) ",d120,d121,d122,d123,d124,d125,d126,d127"

struct Operands {
  std::uint64_t a;
  std::uint64_t b;
  uint4 a_fragment;
  unsigned metadata;
};

/// `swizzle` is in bytes, or 0 for none.
__device__ std::uint64_t descriptor(const unsigned* matrix, int swizzle) {
  const std::uint64_t mode = swizzle == 0 ? 0 : swizzle == 128 ? 1 : swizzle == 64 ? 2 : 3;
  const std::uint64_t leading = (swizzle == 0 ? 128 : 512) / 16;
  const std::uint64_t stride = 8 * kRowBytes / 16;
  return mode << 62 | stride << 32 | leading << 16 | __cvta_generic_to_shared(matrix) / 16;
}

__device__ void fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ void finish() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

enum class Timed { EachWait, Chain, Issue };

template <class Multiply, Timed What, int Count>
__device__ __forceinline__ long long time_run(const Operands& operands) {
  __syncthreads();
  const long long start = clock64();
  long long issued = 0;
#pragma unroll
  for (int i = 0; i < Count; ++i) {
    if (What == Timed::EachWait || i == 0) fence();
    Multiply::template issue<1>(operands);
    if (What == Timed::Issue && i == Count - 1) issued = clock64();
    if (What == Timed::EachWait || i == Count - 1) finish();
  }
  __syncthreads();
  return (What == Timed::Issue ? issued : clock64()) - start;
}

template <class Multiply, Timed What, int Short, int Long>
__global__ void measure(long long* cycles, unsigned* words, int swizzle) {
  __shared__ __align__(1024) unsigned shared[kSharedWords];
  for (int i = threadIdx.x; i < kSharedWords / 4; i += blockDim.x) reinterpret_cast<uint4*>(shared)[i] = {};
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  const Operands operands{descriptor(shared, swizzle), descriptor(shared + kRowsOfA * kRowBytes / 4, swizzle),
                          *reinterpret_cast<uint4*>(words), words[4] | 0x44444444};
  asm volatile(".reg .b32 d<128>;");
  fence();
  Multiply::template issue<0>(operands);
  finish();
  long long difference = 0;
#pragma unroll 1
  for (int lap = 0; lap < 2; ++lap) {  // the first warms the instruction cache
    const long long brief = time_run<Multiply, What, Short>(operands);
    difference = time_run<Multiply, What, Long>(operands) - brief;
  }
  asm volatile("st.global.b32 [%0], d0;" ::"l"(words + 8) : "memory");
  if (threadIdx.x == 0) *cycles = difference;
}

struct Buffers {
  long long* cycles;
  unsigned* words;
};

template <class Multiply, Timed What, int Short = kShortRun, int Long = kLongRun>
void print(const Buffers& buffers, const char* figure, int groups = 1, int swizzle = 128) {
  measure<Multiply, What, Short, Long><<<1, groups * kGroupThreads>>>(buffers.cycles, buffers.words, swizzle);
  long long cycles = 0;
  cudaMemcpy(&cycles, buffers.cycles, sizeof cycles, cudaMemcpyDeviceToHost);
  std::printf("%s_%s\t%.2f\n", Multiply::kName, figure,
              double(cycles) / (What == Timed::Issue ? 1 : groups * (Long - Short)));
}

template <class Multiply>
void report(const Buffers& buffers) {
  print<Multiply, Timed::EachWait>(buffers, "latency");
  print<Multiply, Timed::Chain>(buffers, "chain");
  print<Multiply, Timed::Chain>(buffers, "two_chains", 2);
}

template <class Multiply>
void report_details(const Buffers& buffers) {
  print<Multiply, Timed::Chain>(buffers, "three_chains", 3);
  print<Multiply, Timed::Chain>(buffers, "chain_swizzle_64", 1, 64);
  print<Multiply, Timed::Chain>(buffers, "chain_swizzle_32", 1, 32);
  print<Multiply, Timed::Chain>(buffers, "chain_no_swizzle", 1, 0);
}

/// Each is beyond the time for a run of one.
template <class Multiply>
void report_issue(const Buffers& buffers) {
  print<Multiply, Timed::Issue, 1, 2>(buffers, "issue_2");
  print<Multiply, Timed::Issue, 1, 3>(buffers, "issue_3");
  print<Multiply, Timed::Issue, 1, 4>(buffers, "issue_4");
  print<Multiply, Timed::Issue, 1, 6>(buffers, "issue_6");
  print<Multiply, Timed::Issue, 1, 8>(buffers, "issue_8");
  print<Multiply, Timed::Issue, 1, 16>(buffers, "issue_16");
}

#define DEFINE(name, text)                                                                                        \
  struct name {                                                                                                   \
    static constexpr const char* kName = #name;                                                                   \
    template <int Accumulates>                                                                                    \
    static __device__ __forceinline__ void issue(const Operands& in) {                                            \
      asm volatile(text ::"l"(in.a), "l"(in.b), "r"(in.a_fragment.x), "r"(in.a_fragment.y), "r"(in.a_fragment.z), \
                   "r"(in.a_fragment.w), "r"(in.metadata), "n"(Accumulates)                                       \
                   : "memory");                                                                                   \
    }                                                                                                             \
  };
#define REPORT(name, text) report<name>(buffers);
#define REPORT_DETAILS(name, text) report_details<name>(buffers);
#define REPORT_ISSUE(name, text) report_issue<name>(buffers);

// `signs` are the operands that negate A and B, and each `layout` those that transpose them.
#define BOTH_PLACES(DO, name, opcode, sums, metadata, signs, layout)                             \
  DO(name##_registers, opcode " {" sums "}, {%2,%3,%4,%5}, %1" metadata ", %7" signs layout ";") \
  DO(name##_shared, opcode " {" sums "}, %0, %1" metadata ", %7" signs layout layout ";")
#define DENSE(DO, name, n, sums, types, ...) \
  BOTH_PLACES(DO, name##_dense_n##n, "wgmma.mma_async.sync.aligned.m64n" #n types, sums, "", __VA_ARGS__)
#define BOTH_DENSITIES(DO, name, n, dense, sparse, ...)                                                      \
  DENSE(DO, name, n, SUMS_##n, dense, __VA_ARGS__)                                                           \
  BOTH_PLACES(DO, name##_sparse_n##n, "wgmma.mma_async.sp.sync.aligned.m64n" #n sparse, SUMS_##n, ", %6, 0", \
              __VA_ARGS__)
#define THREE_NS(DO, name, ...)             \
  BOTH_DENSITIES(DO, name, 8, __VA_ARGS__)  \
  BOTH_DENSITIES(DO, name, 64, __VA_ARGS__) \
  BOTH_DENSITIES(DO, name, 256, __VA_ARGS__)
#define F16(DO, name, n, layout) BOTH_DENSITIES(DO, name, n, "k16.f32.f16.f16", "k32.f32.f16.f16", ", 1, 1", layout)
#define USUAL_FORMS(DO) F16(DO, f16, 8, ", 0") F16(DO, f16, 64, ", 0") F16(DO, f16, 256, ", 0")
#define TRANSPOSED_FORMS(DO) F16(DO, f16_transposed, 64, ", 1")
#define EVERY_FORM(DO)                                                      \
  USUAL_FORMS(DO)                                                           \
  F16(DO, f16, 16, ", 0")                                                   \
  F16(DO, f16, 32, ", 0")                                                   \
  F16(DO, f16, 128, ", 0")                                                  \
  F16(DO, f16, 192, ", 0")                                                  \
  TRANSPOSED_FORMS(DO)                                                      \
  DENSE(DO, f16_sum, 64, SUMS_32, "k16.f16.f16.f16", ", 1, 1", ", 0")       \
  DENSE(DO, f16_sum, 256, SUMS_128, "k16.f16.f16.f16", ", 1, 1", ", 0")     \
  THREE_NS(DO, tf32, "k8.f32.tf32.tf32", "k16.f32.tf32.tf32", ", 1, 1", "") \
  THREE_NS(DO, fp8, "k32.f32.e4m3.e4m3", "k64.f32.e4m3.e4m3", ", 1, 1", "") \
  THREE_NS(DO, s8, "k32.s32.s8.s8", "k64.s32.s8.s8", "", "")                \
  DENSE(DO, b1, 64, SUMS_64, "k256.s32.b1.b1.and.popc", "", "")             \
  DENSE(DO, b1, 256, SUMS_256, "k256.s32.b1.b1.and.popc", "", "")

EVERY_FORM(DEFINE)

int main() {
  Buffers buffers{};
  cudaMalloc(&buffers.cycles, sizeof(long long));
  cudaMalloc(&buffers.words, 64);
  cudaMemset(buffers.words, 0, 64);
  EVERY_FORM(REPORT)
  USUAL_FORMS(REPORT_DETAILS)
  TRANSPOSED_FORMS(REPORT_DETAILS)
  DENSE(REPORT_ISSUE, f16, 64, , , , )
  DENSE(REPORT_ISSUE, f16, 256, , , , )
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  return status == cudaSuccess ? 0 : 1;
}
