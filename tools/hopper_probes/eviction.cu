// What L2 eviction hints keep. A table is read twice, then a stream; the figure is the share of the table, in percent,
// that a chase then finds in the L2.
#include "probe.cuh"

enum Hint { None, First, Last, HalfLast, Normal, Streaming };

__global__ void read(const uint4* data, size_t bytes, Hint hint, float* out) {
  uint64_t policy = 0;
  if (hint == First) asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
  if (hint == Last) asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  if (hint == HalfLast) asm("createpolicy.fractional.L2::evict_last.L2::evict_first.b64 %0, 0.5;" : "=l"(policy));
  if (hint == Normal) asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
  unsigned sum = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes / 16; i += gridDim.x * blockDim.x) {
    uint4 v;
    if (hint == None)
      v = __ldcg(data + i);
    else if (hint == Streaming)
      v = __ldcs(data + i);
    else
      asm volatile("ld.global.cg.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                   : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
                   : "l"(data + i), "l"(policy));
    sum += v.x + v.y + v.z + v.w;
  }
  if (sum == 12345) *out = 0;
}

__global__ void count_hits(float* out, const char* table, size_t bytes) {
  constexpr int kSamples = 256, kSlowestHit = 520;
  int hits = 0;
  for (int i = 0; i < kSamples; ++i) {
    const char* place = table + (bytes / kSamples * i + i % 7 * 512) / 128 * 128;
    const unsigned start = clock();
    *reinterpret_cast<volatile int*>(room) = __ldcg(reinterpret_cast<const int*>(place));
    hits += unsigned(clock()) - start < kSlowestHit;
  }
  *out = 100.0F * hits / kSamples;
}

int main(int count, char** words) {
  Probes p(count, words);
  const char* names[] = {"none", "first", "last", "half_last", "normal", "streaming"};
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  const auto sweep = [&](const char* data, int megabytes, Hint hint, cudaStream_t in = nullptr) {
    read<<<528, 512, 0, in>>>(reinterpret_cast<const uint4*>(data), size_t(megabytes) << 20, hint, p.out);
  };
  // A window's hit ratio is in percent.
  const auto probe = [&](int aside, int table, Hint kept, Hint passing, int window = 0, int passed = 96) {
    const std::string name =
        p.name("aside", aside, "table", table, names[kept], "window", window, "stream", passed, names[passing]);
    if (!p.wants(name)) return;
    CHECK(cudaCtxResetPersistingL2Cache());
    CHECK(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, size_t(aside) << 20));
    sweep(p.data + (512 << 20), 96, None);
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = {p.data, window == 0 ? 0 : size_t(table) << 20, window / 100.0F,
                                cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
    CHECK(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    for (int pass = 0; pass < 2; ++pass) sweep(p.data, table, kept, stream);
    sweep(p.data + (256 << 20), passed, passing);
    p.run(name, count_hits, 1, 1, 0, p.data, size_t(table) << 20);
  };
  probe(0, 8, None, None, 0, 0);
  for (const int table : {4, 8, 16}) probe(9, table, Last, None);
  for (const Hint passing : {None, First, Streaming, Normal, Last}) probe(0, 8, None, passing);
  for (const Hint kept : {None, First}) probe(0, 8, kept, None, 0, 24);
  probe(0, 24, None, First);
  for (const int aside : {0, 8, 30}) {
    for (const int table : {4, 8, 16, 32}) {
      probe(aside, table, Last, None);
      probe(aside, table, None, None, 100);
    }
  }
  probe(30, 8, HalfLast, None);
  probe(30, 8, None, None, 50);
  probe(30, 8, Last, Last);
  probe(30, 16, None, None, 0, 8);
  probe(0, 16, None, None, 0, 8);
}
