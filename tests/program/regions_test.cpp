#include <random>

#include "program/call_site.hpp"
#include "program/exec_fixture.hpp"

namespace warpsim {
namespace {

/// A launch's grid tells which it is.
constexpr std::string_view kProgramWithRanges = R"(#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
__global__ void count(int* total) { atomicAdd(total, 1); }
int main() {
  int *total, got;
  cudaMalloc(&total, 4), cudaMemset(total, 0, 4);
  count<<<1, 1>>>(total);
  nvtxRangePushA("step");
  count<<<2, 1>>>(total);
  cudaProfilerStart();
  nvtxRangePushW(L"inner");
  count<<<3, 1>>>(total);
  nvtxRangePop();
  nvtxRangePop();
  const nvtxRangeId_t last = nvtxRangeStartA("<last>\xff");
  count<<<4, 1>>>(total);
  cudaProfilerStop();
  nvtxRangeEnd(last);
  count<<<5, 1>>>(total);
  cudaMemcpy(&got, total, 4, cudaMemcpyDeviceToHost);
  return got != 15;
})";

struct ProgramWithRanges : ExecFixture {
  std::string source = folder.write("ranges.cu", kProgramWithRanges);

  [[nodiscard]] std::vector<int> grids_timed(const std::string& option) const {
    const nlohmann::json report = report_of({"exec", option, source});
    std::vector<int> grids;
    for (const nlohmann::json& launch : report["launches"]) grids.push_back(launch["grid"]["x"]);
    CHECK(report["transfers"].empty());
    return grids;
  }
};

TEST_CASE_METHOD(ProgramWithRanges, "Each launch has the NVTX ranges that were open", "[toolkit]") {
  const nlohmann::json report = report_of({"exec", source});
  nlohmann::json ranges;
  for (const nlohmann::json& launch : report["launches"]) ranges.push_back(launch["origin"]["range"]);
  CHECK(ranges == nlohmann::json{nullptr, "step", "step/inner", "<last>", nullptr});
}

TEST_CASE_METHOD(ProgramWithRanges, "Outside the chosen region, launches only compute", "[toolkit]") {
  CHECK(grids_timed("--timed-range=step") == std::vector{2, 3});
  CHECK(grids_timed("--timed-range=inner") == std::vector{3});
  CHECK(grids_timed("--profile-from-start=off") == std::vector{3, 4});
  CHECK_THAT(warpsim({"exec", "--timed-range=stpe", source}).error, ContainsSubstring("'step'"));
}

TEST_CASE("Any bytes that a program sends as its call site become valid text") {
  std::mt19937 random(1);
  const std::string alphabet("omlxtrRb\0\0\xff\xc3\xa9", 13);
  for (int round = 0; round < 2000; ++round) {
    std::string fields(random() % 40, '\0');
    for (char& each : fields) each = alphabet[random() % alphabet.size()];
    const Origin origin = program::read_call_site(fields).origin;
    CHECK_NOTHROW(nlohmann::json{origin.framework_operator, origin.module, origin.line, origin.ranges}.dump());
  }
}

}  // namespace
}  // namespace warpsim
