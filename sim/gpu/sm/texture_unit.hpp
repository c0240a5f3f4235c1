#pragma once

#include "gpu/sm/lsu.hpp"

namespace warpsim {

/// Works out the addresses of textures and surfaces, and filters texels. Their data comes through the L1.
/// Results come in order, which compilers rely on: of several fetches, they wait for the last alone.
class TextureUnit : public PassiveUnit {
 public:
  explicit TextureUnit(Lsu& lsu) : lsu_(lsu) {}

  OperationTimes issue(const Issue& issue) {
    const TimedInstruction& instruction = issue.instruction();
    const bool fetches = instruction.kind == InstructionKind::Texture && issue.effect.executed != 0;
    const FineCycles time = instruction.pipe_time * (fetches ? issue.effect.rounds : 1);
    issue.kernel_state.unit_time[SmUnit::Texture] += time;
    return lsu_.issue(
        issue, {filter_.reserve(issue.now, time), instruction.latency + whole(time - instruction.pipe_time), true});
  }

 private:
  Lsu& lsu_;
  Server filter_;
};

}  // namespace warpsim
