// Which tensor maps the driver encodes, and maps that a kernel makes or changes.
#include <functional>
#include <vector>

#include "check.cuh"
#include "hopper.cuh"

#define TRY(...) attempt(#__VA_ARGS__, base, [](Map& m) { __VA_ARGS__; })

struct Map {
  bool im2col;
  char* address;
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, rank = 3, interleave = 0, swizzle = 0, promotion = 0, fill = 0, shift = 0;
  cuuint64_t sizes[6] = {64, 32, 8, 2, 2, 2}, strides[5] = {128, 4096, 32768, 65536, 131072};
  cuuint32_t box[6] = {16, 8, 2, 1, 1, 1}, steps[6] = {1, 1, 1, 1, 1, 1};
  int lower[3] = {}, upper[3] = {};

  CUresult encode(CUtensorMap* map) const {
    const auto t = CUtensorMapDataType(type);
    const auto i = CUtensorMapInterleave(interleave);
    const auto s = CUtensorMapSwizzle(swizzle);
    const auto p = CUtensorMapL2promotion(promotion);
    const auto f = CUtensorMapFloatOOBfill(fill);
    return im2col
               ? encode_im2col()(map, t, rank, address, sizes, strides, lower, upper, box[0], box[1], steps, i, s, p, f)
               : encode_tiled()(map, t, rank, address, sizes, strides, box, steps, i, s, p, f);
  }
};

void attempt(const char* change, char* base, const std::function<void(Map&)>& apply) {
  printf("%s:", change);
  for (const bool im2col : {false, true}) {
    Map map{im2col, base};
    apply(map);
    CUtensorMap room[2];
    printf(" %d", map.encode(reinterpret_cast<CUtensorMap*>(reinterpret_cast<char*>(room) + map.shift)));
  }
  printf("\n");
}

#define REPLACE(field, value) PTX("tensormap.replace.tile." field ";", "r"(draft), value)

/// Makes a map from nothing, as Triton does, or changes the given one, as CUTLASS does.
__global__ void remake(const __grid_constant__ CUtensorMap given, bool from_nothing, char* data, CUtensorMap* made,
                       unsigned* out) {
  __shared__ alignas(1024) unsigned tile[256];
  __shared__ alignas(128) unsigned words[32];
  __shared__ uint64_t barrier;
  const unsigned draft = shared_address(words), mbarrier = shared_address(&barrier);
  words[threadIdx.x] = from_nothing ? 0 : reinterpret_cast<const unsigned*>(&given)[threadIdx.x];
  __syncwarp();
  if (threadIdx.x == 0) {
    init_mbarrier(mbarrier, 1);
    REPLACE("global_address.shared::cta.b1024.b64 [%0], %1", "l"(data + 256));
    REPLACE("global_dim.shared::cta.b1024.b32 [%0], 0, %1", "r"(28));
    REPLACE("global_dim.shared::cta.b1024.b32 [%0], 1, %1", "r"(13));
    REPLACE("global_stride.shared::cta.b1024.b64 [%0], 0, %1", "l"(192L));
    if (from_nothing) {
      REPLACE("rank.shared::cta.b1024.b32 [%0], %1", "n"(1));
      REPLACE("box_dim.shared::cta.b1024.b32 [%0], 0, %1", "r"(32));
      REPLACE("box_dim.shared::cta.b1024.b32 [%0], 1, %1", "r"(32));
      REPLACE("element_stride.shared::cta.b1024.b32 [%0], 0, %1", "r"(1));
      REPLACE("element_stride.shared::cta.b1024.b32 [%0], 1, %1", "r"(2));
      REPLACE("elemtype.shared::cta.b1024.b32 [%0], %1", "n"(10));
      REPLACE("interleave_layout.shared::cta.b1024.b32 [%0], %1", "n"(0));
      REPLACE("swizzle_mode.shared::cta.b1024.b32 [%0], %1", "n"(2));
      REPLACE("fill_mode.shared::cta.b1024.b32 [%0], %1", "n"(1));
    }
  }
  __syncwarp();
  PTX("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
      "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;",
      "l"(made), "r"(draft));
  __syncwarp();
  if (threadIdx.x == 0) {
    PTX("prefetch.tensormap [%0]; cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {0, 0}];", "l"(made));
    arrive_expecting(mbarrier, sizeof tile);
    load_tile(shared_address(tile), made, 0, 1, mbarrier);
  }
  __syncwarp();
  wait(mbarrier, 0);
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = tile[i];
}

__constant__ CUtensorMap constant_map;

__global__ void through_constant(unsigned* out) {
  __shared__ alignas(128) unsigned tile[256];
  __shared__ uint64_t barrier;
  init_mbarrier(shared_address(&barrier), 1);
  arrive_expecting(shared_address(&barrier), sizeof tile);
  load_tile(shared_address(tile), &constant_map, 8, 4, shared_address(&barrier));
  wait(shared_address(&barrier), 0);
  for (int i = 0; i < 256; ++i) out[i] = tile[i];
}

int main() {
  char* base;
  CHECK(cudaMalloc(&base, 1 << 20));
  TRY(m.rank = 3);
  TRY(m.rank = 0);
  TRY(m.rank = 1);
  TRY(m.rank = 2);
  TRY(m.rank = 5);
  TRY(m.rank = 6);
  TRY(m.shift = 32);
  TRY(m.shift = 64);
  TRY(m.address += 8);
  TRY(m.address += 16);
  TRY(m.address = nullptr);
  TRY(m.address = reinterpret_cast<char*>(1ULL << 60));
  TRY(m.type = 12);
  TRY(m.type = 13);
  TRY(m.type = 16);
  TRY(m.sizes[1] = 0);
  TRY(m.sizes[2] = 1ULL << 32);
  TRY(m.sizes[2] = (1ULL << 32) + 1);
  TRY(m.strides[0] = 136);
  TRY(m.strides[0] = 0);
  TRY(m.strides[1] = 16);
  TRY(m.strides[1] = (1ULL << 40) - 16);
  TRY(m.strides[1] = 1ULL << 40);
  TRY(m.box[0] = 0);
  TRY(m.box[0] = 4);
  TRY(m.box[0] = 12);
  TRY(m.box[0] = 256);
  TRY(m.box[0] = 264);
  TRY(m.box[1] = 0);
  TRY(m.box[1] = 257);
  TRY(m.box[1] = 1024);
  TRY(m.box[1] = 1025);
  TRY(m.box[0] = m.box[1] = 256, m.box[2] = 1);
  TRY(m.box[0] = 256, m.box[1] = 228);
  TRY(m.box[0] = 256, m.box[1] = 229);
  TRY(m.box[0] = 256, m.box[1] = 456);
  TRY(m.box[0] = 256, m.box[1] = 457);
  TRY(m.box[0] = m.box[1] = 256);
  TRY(m.box[0] = m.box[1] = 256, m.steps[1] = 2);
  TRY(m.steps[0] = 0);
  TRY(m.steps[0] = 8);
  TRY(m.steps[1] = 0);
  TRY(m.steps[1] = 8);
  TRY(m.steps[1] = 9);
  TRY(m.swizzle = 1);
  TRY(m.swizzle = 1, m.box[0] = 24);
  TRY(m.swizzle = 3, m.box[0] = 64);
  TRY(m.swizzle = 3, m.box[0] = 72);
  TRY(m.swizzle = 4);
  TRY(m.swizzle = 7);
  TRY(m.promotion = 3);
  TRY(m.promotion = 4);
  TRY(m.fill = 1);
  TRY(m.fill = 2);
  TRY(m.fill = 1, m.type = 1);
  TRY(m.interleave = 1);
  TRY(m.interleave = 3);
  TRY(m.interleave = 1, m.rank = 2);
  TRY(m.interleave = 1, m.box[0] = 3);
  TRY(m.interleave = 1, m.swizzle = 1, m.box[0] = 64);
  TRY(m.interleave = 2);
  TRY(m.interleave = 2, m.swizzle = 1);
  TRY(m.interleave = 2, m.swizzle = 1, m.address += 16);
  TRY(m.interleave = 2, m.swizzle = 1, m.strides[0] = 144);
  TRY(m.lower[0] = -32768);
  TRY(m.lower[0] = -32769);
  TRY(m.upper[0] = 32768);
  TRY(m.lower[0] = 31);
  TRY(m.lower[0] = 32);
  TRY(m.upper[0] = -32);
  TRY(m.rank = 4, m.lower[1] = -128);
  TRY(m.rank = 4, m.lower[1] = -129);
  TRY(m.rank = 4, m.lower[1] = 8);
  TRY(m.rank = 5, m.upper[2] = 15);
  TRY(m.rank = 5, m.upper[2] = 16);

  std::vector<unsigned> values(4096);
  unsigned state = 1, *out;
  for (unsigned& value : values) value = next_random(state);
  CHECK(cudaMemcpy(base, values.data(), 4 * values.size(), cudaMemcpyHostToDevice));
  CHECK(cudaMalloc(&out, 1024));
  const auto show_tile = [&](const char* name) {
    CHECK(cudaMemcpy(values.data(), out, 1024, cudaMemcpyDeviceToHost));
    printf("%s: %08x\n", name, digest(values.data(), 1024));
  };
  Map plain{false, base};
  plain.rank = 2, plain.box[0] = 32, plain.box[1] = 16;
  CUtensorMap map, *made;
  plain.encode(&map);
  CHECK(cudaMalloc(&made, sizeof map));
  remake<<<1, 32>>>(map, false, base, made, out);
  show_tile("changed by a kernel");
  remake<<<1, 32>>>(map, true, base, made, out);
  show_tile("made by a kernel");
  const auto replace = driver_function<PFN_cuTensorMapReplaceAddress_v12000>("cuTensorMapReplaceAddress");
  VALUE(replace(&map, base + 8));
  VALUE(replace(&map, nullptr));
  VALUE(replace(&map, base + 1024));
  CHECK(cudaMemcpyToSymbol(constant_map, &map, sizeof map));
  through_constant<<<1, 1>>>(out);
  show_tile("in constant memory");
}
