// Loads, stores and reductions through tensor maps. Given a case's name, it runs that alone and prints every word.
#include <cstring>
#include <string>
#include <vector>

#include "check.cuh"
#include "hopper.cuh"

enum Action { Load, Store, Add, Min, Max, Inc, Dec, And, Or, Xor };
enum Type { U8, U16, U32, S32, U64, S64, F16, F32, F64, BF16, F32_FTZ, TF32, TF32_FTZ };
constexpr int kSizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
constexpr int kGlobalWords = 8192, kSharedWords = 2048;

struct Request {
  int rank, at[5];
  Action action;
  bool im2col;
  short offsets[3];
  unsigned shift, bytes;
};

#define C1 "{%2}"
#define C2 "{%2, %3}"
#define C3 "{%2, %3, %4}"
#define C4 "{%2, %3, %4, %5}"
#define C5 "{%2, %3, %4, %5, %6}"
#define TMA(text)                                                                                                      \
  PTX(text, "r"(tile), "l"(&map), "r"(r.at[0]), "r"(r.at[1]), "r"(r.at[2]), "r"(r.at[3]), "r"(r.at[4]), "r"(mbarrier), \
      "h"(r.offsets[0]), "h"(r.offsets[1]), "h"(r.offsets[2]))
#define LOAD(n, mode, more) \
  if (r.rank == n)          \
  TMA("cp.async.bulk.tensor." #n "d.shared::cluster.global" mode COMPLETE_TX " [%0], [%1, " C##n "], [%7]" more ";")
#define STORE(n, mode) \
  if (r.rank == n) TMA("cp.async.bulk.tensor." #n "d.global.shared::cta" mode ".bulk_group [%1, " C##n "], [%0];")
#define REDUCE(kind, name)                                                             \
  if (r.action == kind)                                                                \
  TMA("cp.reduce.async.bulk.tensor.2d.global.shared::cta." name ".bulk_group [%1, " C2 \
      "], "                                                                            \
      "[%0];")

__global__ void transfer(const __grid_constant__ CUtensorMap map, Request r, unsigned* contents) {
  __shared__ alignas(1024) unsigned words[kSharedWords];
  __shared__ uint64_t barrier;
  const unsigned tile = shared_address(words) + r.shift, mbarrier = shared_address(&barrier);
  for (int i = threadIdx.x; i < kSharedWords; i += blockDim.x) words[i] = contents[i];
  if (threadIdx.x == 0) init_mbarrier(mbarrier, 1);
  fence_async();
  __syncthreads();
  if (threadIdx.x == 0 && r.action == Load) {
    arrive_expecting(mbarrier, r.bytes);
    if (r.im2col) {
      LOAD(3, ".im2col", ", {%8}");
      LOAD(4, ".im2col", ", {%8, %9}");
      LOAD(5, ".im2col", ", {%8, %9, %10}");
    } else {
      LOAD(1, "", "");
      LOAD(2, "", "");
      LOAD(3, "", "");
      LOAD(4, "", "");
      LOAD(5, "", "");
    }
    // Bounded, so that a wrong count of bytes shows.
    bool has_come = false;
    for (const long long start = clock64(); !has_come && clock64() - start < 100000;) has_come = try_wait(mbarrier, 0);
    contents[kSharedWords] = has_come;
  } else if (threadIdx.x == 0) {
    if (r.action == Store && r.im2col) {
      STORE(3, ".im2col_no_offs");
      STORE(4, ".im2col_no_offs");
      STORE(5, ".im2col_no_offs");
    } else if (r.action == Store) {
      STORE(1, "");
      STORE(2, "");
      STORE(3, "");
      STORE(4, "");
      STORE(5, "");
    }
    REDUCE(Add, "add");
    REDUCE(Min, "min");
    REDUCE(Max, "max");
    REDUCE(Inc, "inc");
    REDUCE(Dec, "dec");
    REDUCE(And, "and");
    REDUCE(Or, "or");
    REDUCE(Xor, "xor");
    await_stores();
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kSharedWords; i += blockDim.x) contents[i] = words[i];
}

struct Case {
  std::string name;
  Type type;
  std::vector<cuuint64_t> sizes, strides;
  std::vector<cuuint32_t> box;  // for im2col, the channels and the pixels
  std::vector<int> at;
  Action action = Load;
  int swizzle = 0, interleave = 0, fill = 0;
  unsigned shift = 0;
  std::vector<cuuint32_t> steps{1, 1, 1, 1, 1};
  std::vector<int> lower, upper;
  std::vector<short> offsets;
  bool is_random = false;

  Case& swizzled(int mode, unsigned by = 0) { return swizzle = mode, shift = by, *this; }
  Case& stepped(std::vector<cuuint32_t> by) { return steps = by, *this; }
  Case& interleaved(int mode) { return interleave = mode, *this; }
  Case& filled() { return fill = 1, *this; }
  Case& random() { return is_random = true, *this; }
  Case& im2col(std::vector<int> low, std::vector<int> high, std::vector<short> by = {}) {
    return lower = low, upper = high, offsets = by, *this;
  }
};

/// Each half-word says where it came from, or else has floats' edge cases among random bits.
std::vector<unsigned> pattern(int words, unsigned first, bool is_random) {
  constexpr unsigned kEdges[] = {0,          0x80000000, 1,          0x807fffff, 0x00800000, 0x80800001, 0x7f800000,
                                 0xff800000, 0x7fc00001, 0xff800001, 0x3f801000, 0x3f803000, 0x7f7fffff, 0x7c00fc00,
                                 0x7e017d00, 0x80008000, 0x7ff00000, 0xfff80001, 3,          0x00401000};
  std::vector<unsigned> values(words);
  unsigned state = first + 1;
  for (int i = 0; i < words; ++i) {
    values[i] = (first + 2 * i) | (first + 2 * i + 1) << 16;
    if (is_random) values[i] = next_random(state) % 2 ? kEdges[next_random(state) % 20] : next_random(state) * 40503U;
  }
  return values;
}

unsigned bytes_of(const Case& c) {
  const unsigned unit = c.interleave == 0 ? kSizes[c.type] : 8 << c.interleave;
  if (!c.lower.empty()) return c.box[0] * c.box[1] * kSizes[c.type];
  unsigned bytes = unit;
  for (size_t i = 0; i < c.box.size(); ++i) {
    const unsigned step = i == 0 && c.interleave == 0 ? 1 : c.steps[i];
    if (c.interleave == 0 || i + 2 != c.box.size()) bytes *= (c.box[i] + step - 1) / step;
  }
  return bytes;
}

void run(Case c, bool verbose, unsigned* global, unsigned* shared) {
  const auto type = CUtensorMapDataType(c.type);
  const auto interleave = CUtensorMapInterleave(c.interleave);
  const auto swizzle = CUtensorMapSwizzle(c.swizzle);
  const auto fill = CUtensorMapFloatOOBfill(c.fill);
  const int rank = c.sizes.size();
  c.strides.push_back(0);
  CUtensorMap map;
  const CUresult encoded =
      c.lower.empty() ? encode_tiled()(&map, type, rank, global, c.sizes.data(), c.strides.data(), c.box.data(),
                                       c.steps.data(), interleave, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill)
                      : encode_im2col()(&map, type, rank, global, c.sizes.data(), c.strides.data(), c.lower.data(),
                                        c.upper.data(), c.box[0], c.box[1], c.steps.data(), interleave, swizzle,
                                        CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
  if (encoded != CUDA_SUCCESS) return void(printf("%s: not encoded\n", c.name.c_str()));
  Request request{rank, {}, c.action, !c.lower.empty(), {}, c.shift, bytes_of(c)};
  std::copy(c.at.begin(), c.at.end(), request.at);
  std::copy(c.offsets.begin(), c.offsets.end(), request.offsets);
  std::vector<unsigned> outer = pattern(kGlobalWords, 0, c.is_random),
                        inner = pattern(kSharedWords + 1, 0x8000, c.is_random);
  CHECK(cudaMemcpy(global, outer.data(), 4 * outer.size(), cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(shared, inner.data(), 4 * inner.size(), cudaMemcpyHostToDevice));
  transfer<<<1, 128>>>(map, request, shared);
  const std::vector<unsigned>& before = c.action == Load ? inner : outer;
  std::vector<unsigned> after(before.size());
  const cudaError_t error =
      cudaMemcpy(after.data(), c.action == Load ? shared : global, 4 * after.size(), cudaMemcpyDeviceToHost);
  printf("%s: %s %08x\n", c.name.c_str(), cudaGetErrorName(error), digest(after.data(), 4 * after.size()));
  for (size_t i = 0; verbose && error == cudaSuccess && i < after.size(); ++i) {
    if (after[i] != before[i]) printf("  %zu: %08x was %08x\n", 4 * i, after[i], before[i]);
  }
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  const auto add = [&](Case c) -> Case& { return cases.emplace_back(c); };
  for (const Action a : {Load, Store}) {
    const std::string way = a == Load ? "load_" : "store_";
    add({way + "1d", U16, {100}, {}, {64}, {56}, a});
    add({way + "2d", U16, {45, 20}, {128}, {32, 8}, {24, 15}, a});
    add({way + "2d_bytes", U8, {37, 20}, {48}, {32, 8}, {16, 3}, a});
    add({way + "3d", U32, {20, 6, 5}, {96, 1024}, {8, 4, 3}, {16, 3, 3}, a});
    add({way + "4d", U64, {6, 5, 4, 3}, {64, 512, 4096}, {4, 2, 3, 2}, {4, 4, 1, 1}, a});
    add({way + "5d", U16, {16, 3, 3, 3, 3}, {32, 128, 512, 2048}, {8, 2, 2, 2, 3}, {8, 2, 0, 1, 1}, a});
    add({way + "steps", U16, {64, 20, 9}, {128, 2560}, {16, 7, 5}, {8, 15, 1}, a}).stepped({1, 2, 3});
    add({way + "inner_step", U16, {64, 20}, {128}, {32, 4}, {8, 1}, a}).stepped({2, 1});
    for (const int mode : {1, 2, 3}) {
      const std::string name = way + "swizzle_" + std::to_string(16 << mode);
      add({name, U16, {128, 40}, {256}, {8U << mode, 18}, {8, 2}, a}).swizzled(mode);
      add({name + "_shifted", U16, {128, 40}, {256}, {8U << mode, 18}, {8, 2}, a}).swizzled(mode, 384);
      add({name + "_narrow", U16, {128, 40}, {256}, {4U << mode, 18}, {8, 2}, a}).swizzled(mode);
    }
    add({way + "swizzle_48_of_64", U16, {128, 40}, {256}, {24, 10}, {8, 2}, a}).swizzled(2);
    add({way + "interleave_16", F16, {10, 6, 4}, {256, 2048}, {8, 2, 2}, {3, 1, 1}, a}).interleaved(1);
    add({way + "interleave_32", F16, {10, 6, 4}, {512, 4096}, {8, 2, 2}, {3, 1, 1}, a}).interleaved(2).swizzled(1);
    add({way + "interleave_4d", F16, {10, 6, 3, 2}, {256, 2048, 8192}, {8, 3, 2, 2}, {3, 4, 1, 0}, a})
        .interleaved(1)
        .stepped({2, 1, 1, 1});
    add({way + "im2col_3d", U16, {16, 9, 4}, {32, 512}, {16, 20}, {0, 3, 1}, a}).im2col({0}, {0});
    add({way + "im2col_4d", U16, {32, 5, 4, 3}, {64, 512, 2048}, {16, 40}, {8, 2, 1, 1}, a})
        .im2col({0, 0}, {-1, -2})
        .swizzled(1);
    for (const Type type : {F32, F32_FTZ, TF32, TF32_FTZ}) {
      add({way + "type_" + std::to_string(type), type, {64, 8}, {256}, {64, 4}, {0, 0}, a}).random();
    }
  }
  add({"before_start", U16, {45, 20}, {128}, {32, 8}, {-8, -3}});
  add({"all_outside", U16, {45, 20}, {128}, {32, 8}, {64, 30}});
  add({"broadcast_rows", U16, {45, 20}, {0}, {32, 8}, {0, 0}});
  for (const Type type : {F16, BF16, F32, F64, F32_FTZ, TF32, TF32_FTZ}) {
    add({"nan_fill_" + std::to_string(type), type, {5, 3}, {128}, {8, 4}, {0, 0}}).filled();
  }
  add({"im2col_padded", U16, {16, 5, 4, 3}, {32, 256, 2048}, {16, 50}, {0, -1, -1, 0}})
      .im2col({-1, -1}, {-1, -1}, {2, 1});
  add({"im2col_uneven", U16, {16, 5, 4, 3}, {32, 256, 2048}, {8, 64}, {8, 1, 0, 1}}).im2col({-2, -1}, {1, 0}, {1, 0});
  add({"im2col_strided", U16, {16, 7, 8, 3}, {32, 256, 2048}, {16, 30}, {0, 1, 2, 0}})
      .im2col({-1, -1}, {-1, -1}, {1, 2})
      .stepped({1, 2, 3, 1});
  add({"im2col_off_stride", U16, {16, 7, 8, 3}, {32, 256, 2048}, {16, 30}, {0, 0, 0, 0}})
      .im2col({-1, -1}, {-1, -1}, {0, 0})
      .stepped({1, 2, 3, 1});
  add({"im2col_5d", U16, {12, 3, 3, 3, 2}, {32, 128, 512, 2048}, {16, 60}, {0, 0, -1, 1, 0}})
      .im2col({-1, -1, -1}, {-1, 0, -1}, {1, 2, 1});
  add({"im2col_offset_3d", F16, {16, 9, 2}, {32, 512}, {16, 24}, {0, -2, 0}}).im2col({-2}, {-2}, {4}).filled();
  const auto reduce = [&](std::vector<Action> actions, std::vector<Type> types) {
    for (const Action a : actions) {
      for (const Type type : types) {
        add({"reduce_" + std::to_string(a) + "_" + std::to_string(type), type, {61, 7}, {512}, {64, 8}, {0, 0}, a})
            .random();
      }
    }
  };
  reduce({Add}, {U32, S32, U64, F16, BF16, F32, F64, F32_FTZ, TF32, TF32_FTZ});
  reduce({Min, Max}, {U32, S32, U64, S64, F16, BF16});
  reduce({Inc, Dec}, {U32});
  reduce({And, Or, Xor}, {U32, U64});
  // These fault, and so run only by name.
  add({"fault_unaligned_column", U16, {45, 20}, {128}, {32, 8}, {3, 0}});
  add({"fault_unaligned_tile", U16, {45, 20}, {128}, {32, 8}, {0, 0}}).swizzled(0, 64);
  add({"fault_store_before_start", U16, {45, 20}, {128}, {32, 8}, {0, -2}, Store});
  add({"fault_past_shared", U16, {256, 40}, {512}, {256, 64}, {0, 0}});
  add({"fault_past_buffer", U16, {64, 40}, {1ULL << 36}, {64, 8}, {0, 0}});
  add({"fault_float_minimum", F32, {61, 7}, {512}, {64, 8}, {0, 0}, Min});
  add({"fault_byte_sum", U8, {61, 7}, {512}, {64, 8}, {0, 0}, Add});
  add({"fault_outside_corners", U16, {16, 5, 4, 3}, {32, 256, 2048}, {16, 50}, {0, -3, 0, 0}})
      .im2col({-1, -1}, {-1, -1}, {0, 0});
  return cases;
}

int main(int count, char** words) {
  unsigned *global, *shared;
  CHECK(cudaMalloc(&global, 4 * kGlobalWords));
  CHECK(cudaMalloc(&shared, 4 * kSharedWords + 4));
  for (const Case& c : all_cases()) {
    if (count > 1 ? c.name == words[1] : c.name.rfind("fault", 0) != 0) run(c, count > 1, global, shared);
  }
}
