#include <cmath>

#include "cli/run_warpsim.hpp"
#include "frontend_sass/sass_fixture.hpp"
#include "kernel_text.hpp"
#include "runtime/play_workload.hpp"
#include "runtime/simulated_device.hpp"
#include "support/data_folder.hpp"
#include "workload/elements.hpp"

namespace warpsim {
namespace {

TEST_CASE_METHOD(CompilingFixture, "Generated CUDA, simulated as SASS, computes what the direct lowering does",
                 "[toolkit]") {
  const GpuConfig gpu = preset("h100");
  WorkloadFile file = open_workload(data_folder() / "tests/data/every_synthetic_feature.json");
  Workload direct(file, gpu);
  file.synthetic_as_cuda = true;
  Workload compiled(file, gpu);
  CHECK(compiled.kernel_uses().at(0).kernel->program()->origin == ProgramOrigin::Sass);
  SimulatedDevice first(gpu, test_policies(), 1);
  SimulatedDevice second(gpu, test_policies(), 1);
  const std::array devices{DeviceBuffers(first, direct), DeviceBuffers(second, compiled)};
  play_workload(direct, devices[0], {.untimed = true});
  play_workload(compiled, devices[1], {.untimed = true});
  for (BufferId id = 0; id < direct.buffers().size(); ++id) {
    const Buffer& buffer = direct.buffers()[id];
    const double tolerance = buffer.type == ElementType::F32   ? 2e-6
                             : buffer.type == ElementType::F16 ? 2e-3
                             : buffer.type == ElementType::F64 ? 1e-15
                                                               : 0;
    for (std::int64_t index = 0; index < buffer.count; ++index) {
      const auto element = [&](const DeviceBuffers& device) {
        std::vector<std::byte> bytes(kElementBytes[buffer.type]);
        device.read({id, size_of(buffer.type, index)}, bytes);
        return real_element(buffer.type, bytes.data());
      };
      INFO(buffer.allocation.name << "[" << index << "]");
      const long double wanted = element(devices[0]);
      REQUIRE(std::abs(element(devices[1]) - wanted) <= tolerance * std::max(1.0L, std::abs(wanted)));
    }
  }
}

TEST_CASE("Generated CUDA can be printed, with only what its kernels need") {
  const CommandOutcome outcome = run_warpsim({"run", "vector_add", "--print-cuda"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("const f32* __restrict__ a"));
  CHECK_THAT(outcome.out, ContainsSubstring("c[i] = a[i] + b[i];"));
  CHECK_THAT(outcome.out, !ContainsSubstring("template"));
  CHECK_THAT(run_warpsim({"run", "latency_hiding", "--print-cuda"}).error, ContainsSubstring("no form in CUDA"));
}

}  // namespace
}  // namespace warpsim
