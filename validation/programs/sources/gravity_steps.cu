// Steps of an all-pairs simulation of 2,048 bodies, with a snapshot downloaded after each, by the host's clock.
#include "benchmark.cuh"

constexpr int kBodies = 2048, kThreads = 128, kSteps = 4;

__global__ void accelerate(float4* velocities, const float4* bodies) {
  __shared__ float4 tile[kThreads];
  const float4 me = bodies[global_thread()];
  float4 velocity = velocities[global_thread()];
  for (int first = 0; first < kBodies; first += kThreads) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
    for (const float4 other : tile) {
      const float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
      const float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01F), pull = other.w * inverse * inverse * inverse;
      velocity = {velocity.x + pull * dx, velocity.y + pull * dy, velocity.z + pull * dz, 0};
    }
    __syncthreads();
  }
  velocities[global_thread()] = velocity;
}

__global__ void drift(float4* bodies, const float4* velocities) {
  const float4 body = bodies[global_thread()], velocity = velocities[global_thread()];
  bodies[global_thread()] = {body.x + velocity.x, body.y + velocity.y, body.z + velocity.z, body.w};
}

int main() {
  const auto place = [](int i) { return scramble(i) % 1000 / 1000.0F; };
  const std::vector<float4> start =
      tabulate(kBodies, [&](int i) { return float4{place(3 * i), place(3 * i + 1), place(3 * i + 2), 1e-6F}; });
  float4 *bodies = upload(start), *velocities = device_zeros<float4>(kBodies), *snapshot = nullptr;
  CUDA(cudaMallocHost(&snapshot, kBodies * sizeof(float4)));
  const auto steps = [&] {
    for (int step = 0; step < kSteps; ++step) {
      accelerate<<<kBodies / kThreads, kThreads>>>(velocities, bodies);
      drift<<<kBodies / kThreads, kThreads>>>(bodies, velocities);
      CUDA(cudaMemcpy(snapshot, bodies, kBodies * sizeof(float4), cudaMemcpyDeviceToHost));
    }
  };
  report("steps", best_of(1, [&] { return wall_time(steps); }));
  // The centre of mass stays, and the cloud falls towards it.
  double shift = 0, shrinkage = 0;
  for (int i = 0; i < kBodies; ++i) {
    shift += (snapshot[i].x - start[i].x) / kBodies;
    shrinkage += (std::abs(start[i].x - 0.5) - std::abs(snapshot[i].x - 0.5)) / kBodies;
  }
  REQUIRE(near(shift, 0) && shrinkage > 0.01);
}
