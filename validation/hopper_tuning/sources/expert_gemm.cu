// The fp8 matrix products of a mixture of experts; each block makes the tensor map of its expert's tokens.
#include "hopper.cuh"

constexpr int kExperts = 12, kN = 1024, kK = 1536, kSteps = kK / 64, kStages = 6;

struct Job {
  int expert, first_token, tokens, top;
};

struct Shared {
  Tile<fp8, 128, 64> tokens[kStages], weights[kStages];
  alignas(128) CUtensorMap draft;
  Pipeline<kStages> pipeline;
};

__global__ void __launch_bounds__(288, 2)
    apply_experts(const __grid_constant__ CUtensorMap model, const __grid_constant__ CUtensorMap weights,
                  CUtensorMap* maps, const Job* jobs, const fp8* tokens, half* output) {
  auto& shared = shared_storage<Shared>();
  const Job job = jobs[blockIdx.y];
  const int left = blockIdx.x * 128;
  if (threadIdx.x == 0) shared.pipeline.init(2);
  __syncthreads();

  if (threadIdx.x >= 256) {
    CUtensorMap& map = maps[blockIdx.y * gridDim.x + blockIdx.x];
    retarget_map(map, shared.draft, model, tokens + job.first_token * kK, kK, job.tokens, kK);
    if (threadIdx.x > 256) return;
    for (int step = 0; step < kSteps; ++step) {
      Barrier& full = shared.pipeline.produce(step, 2 * sizeof(shared.tokens[0]));
      tma_load(&shared.tokens[step % kStages], map, full, step * 64, job.top);
      tma_load(&shared.weights[step % kStages], weights, full, step * 64, left, job.expert);
    }
  } else {
    const int first_row = threadIdx.x / 128 * 64;
    float sums[64];
    for (int step = 0; step < kSteps; ++step) {
      const int stage = shared.pipeline.consume(step);
      wgmma_fence();
      multiply_tiles(sums, shared.tokens[stage], first_row, shared.weights[stage], step > 0);
      wgmma_commit();
      wgmma_wait<1>();
      if (step > 0 && threadIdx.x % 128 == 0) shared.pipeline.release(step - 1);
    }
    wait_for_sums(sums);
    for_pairs(sums, [&](int row, int column, float x, float y) {
      const int token = job.top + first_row + row;
      if (token >= job.tokens) return;
      *reinterpret_cast<half2*>(output + (job.first_token + token) * kN + left + column) = __floats2half2_rn(x, y);
    });
  }
}

int main() {
  std::vector<Job> jobs;
  std::vector<int> expert_of;
  for (int expert = 0; expert < kExperts; ++expert) {
    const int tokens = 100 + random_bits(expert, 3) % 256;
    for (int top = 0; top < tokens; top += 128) jobs.push_back({expert, int(expert_of.size()), tokens, top});
    expert_of.insert(expert_of.end(), tokens, expert);
  }
  const auto tokens = random_multiples<fp8>(expert_of.size() * kK, 1, 4, 0.25F);
  const auto weights = random_multiples<fp8>(kExperts * kN * kK, 2, 4, 0.25F);
  fp8* device_tokens = upload(tokens);
  half* output = device_zeros<half>(expert_of.size() * kN);
  const dim3 blocks(kN / 128, jobs.size());
  launch<Shared>(apply_experts, blocks, 288, tiled_map(device_tokens, {kK, expert_of.size()}, {64, 128}, kSwizzle64),
                 tiled_map(upload(weights), {kK, kN, kExperts}, {64, 128, 1}, kSwizzle64),
                 device_zeros<CUtensorMap>(blocks.x * blocks.y), upload(jobs), device_tokens, output);
  const auto result = download_result(output, expert_of.size() * kN);
  for_samples(result.size(), 1000, [&](int i) {
    const double expected = dot(&tokens[i / kN * kK], &weights[(expert_of[i / kN] * kN + i % kN) * kK], kK);
    REQUIRE(near(float(result[i]), expected, 1e-3));
  });
}
