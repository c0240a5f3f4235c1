// Scores three batches of sparse examples with a large linear model, most of which persists in L2 as they stream past.
#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kWeights = 6 << 20, kExamples = 1 << 16, kFeatures = 28, kBatches = 3, kEntries = kExamples * kFeatures;

struct alignas(8) Feature {
  int index;
  float value;
};

/// The features are stored by their place in the example, so that a warp's loads are contiguous.
__global__ void score(const Feature* features, const float* __restrict__ weights, float* scores) {
  const int example = global_thread();
  const uint64_t once = evict_first_policy();
  float sum = 0;
#pragma unroll 7
  for (int i = 0; i < kFeatures; ++i) {
    Feature feature;
    asm("ld.global.nc.L1::no_allocate.L2::cache_hint.v2.b32 {%0, %1}, [%2], %3;"
        : "=r"(feature.index), "=f"(feature.value)
        : "l"(features + i * kExamples + example), "l"(once));
    sum += feature.value * weights[feature.index];
  }
  uint64_t half_kept;
  asm("createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 %0, 0.5;" : "=l"(half_kept));
  asm volatile("st.global.L2::cache_hint.f32 [%0], %1, %2;" ::"l"(scores + example), "f"(1 / (1 + __expf(-sum))),
               "l"(half_kept)
               : "memory");
}

int main() {
  const auto weights = random_reals<float>(kWeights, 1);
  const auto features = tabulate(kBatches * kEntries, [](int i) {
    return Feature{int(random_bits(i, 2) % kWeights), random_bits(i, 3) % 1000 * 0.001F};
  });
  float *device_weights = upload(weights), *scores = device_zeros<float>(kBatches * kExamples);
  const Feature* device_features = upload(features);
  const cudaStream_t stream = new_stream();
  const PersistingWindow window(stream, device_weights, kWeights * sizeof(float), 0.75F);
  for (int batch = 0; batch < kBatches; ++batch) {
    score<<<kExamples / 128, 128, 0, stream>>>(device_features + batch * kEntries, device_weights,
                                               scores + batch * kExamples);
  }
  const auto result = download_result(scores, kBatches * kExamples);
  for_samples(result.size(), 5000, [&](int example) {
    double sum = 0;
    for (int i = 0; i < kFeatures; ++i) {
      const Feature feature = features[example / kExamples * kEntries + i * kExamples + example % kExamples];
      sum += feature.value * weights[feature.index];
    }
    REQUIRE(near(result[example], 1 / (1 + std::exp(-sum))));
  });
}
