#pragma once

#include <string>
#include <vector>

#include "gpu_sm/test_gpu.hpp"

namespace warpsim {

/// For timing Hopper's machine code to the cycle.
struct H100Sass {
  /// Instruction fetch never holds a warp up.
  static TestGpu h100(std::vector<std::string> overrides = {}) {
    overrides.emplace_back("sm.instruction_cache.size=0");
    return TestGpu({.gpu = "h100", .overrides = std::move(overrides)});
  }

  /// Every global access takes 600 cycles.
  static TestGpu flat_h100(std::vector<std::string> overrides = {}) {
    overrides.insert(overrides.end(), {"memory.flat=true", "memory.flat_latency=600", "sm.tensor_clock=0"});
    return h100(std::move(overrides));
  }

  static TestKernel sass(const std::string& code = "", std::uint32_t warps = 1) {
    return {
        .code =
            "[s15] MOV R2, c[0x0][0x210]; [s15] MOV R3, c[0x0][0x214]; [s2 w0] S2R R0, SR_TID.X; [s15 b0] NOP;" + code,
        .warps = warps,
        .shared = kibibytes(32),
        .architecture = "sm_90a"};
  }

  static double cycles(Cycles count) { return count.real(); }
};

}  // namespace warpsim
