#pragma once

#include "gpu/sm/arithmetic_pipes.hpp"
#include "gpu/sm/mio.hpp"

namespace warpsim {

/// The tensor cores, one for each scheduler. A wgmma is asynchronous, and reads operands from shared memory.
class TensorUnit : public FixedTimeUnit {
 public:
  /// They count among `pipes`, as fp16 arithmetic can use them too.
  TensorUnit(const TensorConfig& config, ArithmeticPipes& pipes, Mio& mio)
      : config_(config), pipes_(pipes), mio_(mio) {}

  OperationTimes issue(const Issue& issue) {
    OperationTimes times = pipes_.issue(issue);
    if (issue.instruction().kind == InstructionKind::WarpGroupTensor) {
      times.done = std::max(times.done, mio_.feed_tensor_core(issue) + config_.warp_group_latency);
    }
    return times;
  }

 private:
  const TensorConfig& config_;
  ArithmeticPipes& pipes_;
  Mio& mio_;
};

}  // namespace warpsim
