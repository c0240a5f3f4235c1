// Finds each int8 query's best match by inner product; the queries stay in shared memory as the database streams past.
#include <climits>

#include "../../hopper_tuning/sources/hopper.cuh"

constexpr int kQueries = 1024, kVectors = 24576, kDepth = 256, kSlices = 16, kChunks = kDepth / 64, kStages = 8;
constexpr int kTiles = kVectors / kSlices / 128;

struct Shared {
  Tile<int8_t, 128, 64> queries[kChunks], vectors[kStages];
  Pipeline<kStages> pipeline;
  Barrier queries_full;
};

/// One maximum finds both the score and its vector.
__host__ __device__ int ranked(int score, int vector) { return score * 32768 + vector; }

__global__ void __launch_bounds__(288)
    search(const __grid_constant__ CUtensorMap queries, const __grid_constant__ CUtensorMap vectors, int* best) {
  auto& shared = shared_storage<Shared>();
  const int first_query = blockIdx.x * 128, first_vector = blockIdx.y * kTiles * 128;
  if (threadIdx.x == 0) {
    shared.pipeline.init(2);
    shared.queries_full.init(1);
  }
  __syncthreads();

  if (threadIdx.x == 256) {
    shared.queries_full.arrive_expecting(sizeof(shared.queries));
    for (int chunk = 0; chunk < kChunks; ++chunk)
      tma_load(&shared.queries[chunk], queries, shared.queries_full, chunk * 64, first_query);
    for (int step = 0; step < kTiles * kChunks; ++step) {
      Barrier& full = shared.pipeline.produce(step, sizeof(shared.vectors[0]));
      tma_load(&shared.vectors[step % kStages], vectors, full, step % kChunks * 64,
               first_vector + step / kChunks * 128);
    }
  } else if (threadIdx.x < 256) {
    const int first_row = threadIdx.x / 128 * 64;
    int mine[2] = {INT_MIN, INT_MIN};
    shared.queries_full.wait(0);
#pragma unroll 1
    for (int tile = 0; tile < kTiles; ++tile) {
      int scores[64];
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk) {
        const int stage = shared.pipeline.consume(tile * kChunks + chunk);
        wgmma_fence();
        multiply_tiles(scores, shared.queries[chunk], first_row, shared.vectors[stage], chunk > 0);
        wgmma_commit();
      }
      wait_for_sums(scores);
      if (threadIdx.x % 128 < kChunks) shared.pipeline.release(tile * kChunks + threadIdx.x % 128);
#pragma unroll
      for (int i = 0; i < 64; ++i)
        mine[i / 2 % 2] = max(mine[i / 2 % 2], ranked(scores[i], first_vector + tile * 128 + column_of_sum(i)));
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      mine[row] = max(mine[row], __shfl_xor_sync(~0U, mine[row], 1));
      mine[row] = max(mine[row], __shfl_xor_sync(~0U, mine[row], 2));
      if (threadIdx.x % 4 == 0) atomicMax(best + first_query + first_row + row_of_sum(2 * row), mine[row]);
    }
  }
}

int main() {
  const auto queries = random_multiples<int8_t>(kQueries * kDepth, 1, 15),
             vectors = random_multiples<int8_t>(kVectors * kDepth, 2, 15);
  int* best = upload(std::vector<int>(kQueries, INT_MIN));
  launch<Shared>(search, dim3(kQueries / 128, kSlices), 288,
                 tiled_map(upload(queries), {kDepth, kQueries}, {64, 128}, kSwizzle64),
                 tiled_map(upload(vectors), {kDepth, kVectors}, {64, 128}, kSwizzle64), best);
  const auto result = download_result(best, kQueries);
  for_samples(kQueries, 24, [&](int query) {
    int expected = INT_MIN;
    for (int vector = 0; vector < kVectors; ++vector) {
      int score = 0;
      for (int d = 0; d < kDepth; ++d) score += queries[query * kDepth + d] * vectors[vector * kDepth + d];
      expected = std::max(expected, ranked(score, vector));
    }
    REQUIRE(result[query] == expected);
  });
}
