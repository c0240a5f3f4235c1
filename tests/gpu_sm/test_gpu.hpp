#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "config/load_config.hpp"
#include "exec/executor.hpp"
#include "gpu/gpu.hpp"

namespace warpsim {

struct TestKernel {
  std::string code;
  std::uint32_t blocks = 1;
  std::uint32_t warps = 1;  ///< in each block
  Bytes shared = kibibytes(4);
  /// Makes it SASS, whose control bits count.
  std::string architecture{};
};

/// A GPU that runs assembly text. The kernel's one parameter, at c[0x0][0x160], points to a buffer of zeros.
class TestGpu {
 public:
  explicit TestGpu(const ConfigRequest& request, PolicyRegistry policies = builtin_policies());

  [[nodiscard]] const GpuConfig& config() const { return config_; }
  [[nodiscard]] Gpu& gpu() { return gpu_; }

  LaunchId launch(const TestKernel& kernel, const LaunchOptions& options = {});
  /// Launches the program of an earlier launch once more.
  LaunchId launch_again(LaunchId earlier, LaunchOptions options = {});
  /// Runs until the GPU is idle.
  std::map<LaunchId, LaunchStatistics> finish();
  LaunchStatistics run(const TestKernel& kernel);
  /// What each further copy of `step` adds to the run of `kernel`, whose code comes first.
  double cycles_per_step(TestKernel kernel, std::string_view step, int steps = 16);

 private:
  struct Launched {
    std::shared_ptr<const Program> program;
    std::shared_ptr<LoadedModule> module;
    KernelLaunch request;
  };

  LaunchId start(Launched launched, LaunchOptions options);

  PolicyRegistry policies_;
  GpuConfig config_;
  DeviceMemory memory_;
  DeviceAddress buffer_;
  std::vector<Launched> launched_;  ///< by LaunchId
  std::vector<std::unique_ptr<KernelExecution>> executions_;
  Gpu gpu_;
};

/// Leaves the buffer's address in R2 and R3, the thread's index in R0, and zero in R4 and R5.
inline constexpr const char* kPrologue =
    "MOV R2, c[0x0][0x160]; MOV R3, c[0x0][0x164]; S2R R0, SR_TID.X; MOV R4, RZ; MOV R5, RZ;";

std::string repeated(std::string_view text, int times);

}  // namespace warpsim
