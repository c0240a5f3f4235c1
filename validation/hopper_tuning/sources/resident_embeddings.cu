// Adds embeddings to three batches of activations: the table persists in L2, and the batches are evicted first.
#include "hopper.cuh"

constexpr int kWords = 32768, kWidth = 128, kTokens = 53248, kBatches = 3, kPerWarp = 4;

__global__ void add_embeddings(float4* activations, const int* words, const float4* __restrict__ table) {
  const int lane = threadIdx.x % 32, first = global_thread() / 32 * kPerWarp;
  const uint64_t once = evict_first_policy();
  float4 old[kPerWarp], embedding[kPerWarp];
  for (int i = 0; i < kPerWarp; ++i) {
    asm volatile("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=f"(old[i].x), "=f"(old[i].y), "=f"(old[i].z), "=f"(old[i].w)
                 : "l"(activations + (first + i) * 32 + lane), "l"(once));
    embedding[i] = table[words[first + i] * 32 + lane];
  }
  for (int i = 0; i < kPerWarp; ++i) {
    asm volatile(
        "st.global.L2::cache_hint.v4.f32 [%0], {%1, %2, %3, %4}, %5;" ::"l"(activations + (first + i) * 32 + lane),
        "f"(old[i].x + embedding[i].x), "f"(old[i].y + embedding[i].y), "f"(old[i].z + embedding[i].z),
        "f"(old[i].w + embedding[i].w), "l"(once)
        : "memory");
  }
}

int main() {
  const auto table = random_reals<float>(kWords * kWidth, 1),
             activations = random_reals<float>(kBatches * kTokens * kWidth, 2);
  const auto words = tabulate(kBatches * kTokens, [](int i) { return int(random_bits(i, 3) % kWords); });
  float *device_table = upload(table), *device_activations = upload(activations);
  const int* device_words = upload(words);
  const cudaStream_t stream = new_stream();
  const PersistingWindow window(stream, device_table, table.size() * sizeof(float), 1);
  for (int first = 0; first < kBatches * kTokens; first += kTokens) {
    add_embeddings<<<kTokens / kPerWarp / 8, 256, 0, stream>>>(
        reinterpret_cast<float4*>(device_activations + first * kWidth), device_words + first,
        reinterpret_cast<float4*>(device_table));
  }
  const auto result = download_result(device_activations, activations.size());
  for_samples(result.size(), 50000,
              [&](int i) { REQUIRE(result[i] == activations[i] + table[words[i / kWidth] * kWidth + i % kWidth]); });
}
