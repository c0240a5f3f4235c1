#pragma once

#include "gpu/sm/lsu.hpp"

namespace warpsim {

/// Works out the addresses of textures and surfaces, and filters texels. Their data comes through the L1.
class TextureUnit : public PassiveUnit {
 public:
  TextureUnit(const SmConfig& sm, Lsu& lsu)
      : config_(sm.texture), round_time_(fine_cycles(sm.warp_size / sm.texture.lanes)), lsu_(lsu) {}

  OperationTimes issue(const Issue& issue) {
    const bool fetches = issue.instruction().kind == InstructionKind::Texture;
    const FineCycles time = round_time_ * (fetches && issue.effect.executed != 0 ? issue.effect.rounds : 1);
    issue.kernel_state.unit_time[SmUnit::Texture] += time;
    const Cycles latency = (fetches ? config_.latency : config_.surface_latency) + whole(time - round_time_);
    return lsu_.issue(issue, {filter_.reserve(issue.now, time), latency});
  }

 private:
  const TextureConfig& config_;
  FineCycles round_time_;
  Lsu& lsu_;
  Server filter_;
};

}  // namespace warpsim
