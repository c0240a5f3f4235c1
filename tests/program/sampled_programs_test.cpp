#include "program/exec_fixture.hpp"

namespace warpsim {
namespace {

constexpr std::string_view kSampledProgram = R"(#include <cstdio>
#include <cstring>
__global__ void between(float* begin, float* end) {
  float* const at = begin + blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= end) return;
  float x = *at;
#pragma unroll 1
  for (int i = 0; i < 12; ++i) x = x * 1.0001f + 1;
  *at = x;
}
__global__ void fill_shared(float* out) {
  __shared__ float all[8192];
  float x = threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < 128; ++i) {
#pragma unroll
    for (int j = 0; j < 100; ++j) x = x * 1.0001f + 1;
    all[i * 64 + threadIdx.x] = x;
  }
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = all[8191 - threadIdx.x];
}
__global__ void count_blocks(unsigned* count, float* out) {
  float x = threadIdx.x;
#pragma unroll
  for (int i = 0; i < 1000; ++i) x = x * 1.0001f + 1;
  out[blockIdx.x * 256 + threadIdx.x] = x;
  if (threadIdx.x == 0) atomicAdd_system(count, 1);
}
__global__ void drip(unsigned* count) {
  for (int i = 0; i < 3000; ++i) atomicAdd_system(count, 1000), __nanosleep(1000);
}
int main(int, char** argv) {
  float* data;
  unsigned* count;
  cudaMalloc(&data, 4 << 20), cudaMemset(data, 0, 4 << 20), cudaMalloc(&count, 4), cudaMemset(count, 0, 4);
  cudaDeviceSynchronize();
  const auto is = [&](const char* name) { return strcmp(argv[1], name) == 0; };
  for (int i = 0; is("between") && i < 6; ++i) {
    between<<<512, 256>>>(data, data + (i < 5 ? 4 : 500) * 256);
    cudaDeviceSynchronize();
  }
  if (is("shared")) fill_shared<<<132, 64>>>(data);
  if (is("peer")) {
    cudaSetDevice(1), cudaDeviceEnablePeerAccess(0, 0), drip<<<1, 1>>>(count);
    cudaSetDevice(0), count_blocks<<<500, 256>>>(count, data);
    cudaDeviceSynchronize(), cudaSetDevice(1);
  }
  const cudaError_t error = cudaDeviceSynchronize();
  unsigned total = 0;
  cudaMemcpy(&total, count, 4, cudaMemcpyDeviceToHost);
  fprintf(fopen("result", "w"), "%s %u", cudaGetErrorName(error), total);
})";

struct SampledProgram : ExecFixture {
  std::string source = folder.write("sampled.cu", kSampledProgram);
};

TEST_CASE_METHOD(SampledProgram, "A launch is no repeat if its length is the distance between two pointers",
                 "[toolkit]") {
  const nlohmann::json whole = report_of({"exec", "--time-repeats", source, "between"})["launches"][5];
  const nlohmann::json sampled = report_of({"exec", "--sample", source, "between"})["launches"][5];
  CHECK(sampled["warp_instructions"] == whole["warp_instructions"]);
}

TEST_CASE_METHOD(SampledProgram, "A sample that is checked finds no fault in a correct kernel", "[toolkit]") {
  static_cast<void>(report_of({"exec", "--sample", "--check", source, "shared"}));
  CHECK(folder.read("result") == "cudaSuccess 0");
}

TEST_CASE_METHOD(SampledProgram, "A sample loses nothing that another GPU adds meanwhile", "[toolkit]") {
  static_cast<void>(report_of({"exec", "--sample", "--gpus", "2", "--set", "sm.count=4", source, "peer"}));
  CHECK(folder.read("result") == "cudaSuccess " + std::to_string(3000 * 1000 + 500));
}

}  // namespace
}  // namespace warpsim
