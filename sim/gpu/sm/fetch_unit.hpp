#pragma once

#include "gpu/sm/fetch_caches.hpp"
#include "gpu/sm/running_launch.hpp"

namespace warpsim {

/// Brings a warp its next instruction, and a constant that this names. The caches are the SM's, for all launches.
class FetchUnit {
 public:
  explicit FetchUnit(const SmConfig& sm) : instructions_(sm.instruction_cache), constants_(sm.constant_cache) {}

  /// Before a launch's first block here.
  void open(const RunningLaunch& launch, SmKernelState& state) {
    state.code = launch.starts_cold ? instructions_.open_cold(launch.plan) : instructions_.open(launch.shared_plan);
    state.constants = constants_.open(!launch.starts_cold);
  }

  [[nodiscard]] static bool in_one_line(Pc pc, Pc other) {
    return pc / InstructionCache::kLineInstructions == other / InstructionCache::kLineInstructions;
  }

  // Each gives the cycle in which what is asked for at `now` is at hand.
  Cycles instruction(SmKernelState& state, Pc pc, Cycles now) { return instructions_.fetch(state.code, pc, now); }
  /// `address` is bank * 65536 + offset.
  Cycles constant(SmKernelState& state, std::uint32_t address, Cycles now) {
    return constants_.read(state.constants, address, now);
  }

 private:
  InstructionCache instructions_;
  ConstantCache constants_;
};

}  // namespace warpsim
