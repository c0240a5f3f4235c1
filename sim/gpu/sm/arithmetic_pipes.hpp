#pragma once

#include <vector>

#include "gpu/sm/unit.hpp"

namespace warpsim {

/// The arithmetic and tensor pipes of one scheduler, or of a whole SM where they are pooled.
class Pipes {
 public:
  struct Start {
    Cycles cycle;
    Pipe pipe;
  };

  explicit Pipes(const SmConfig& sm);

  /// For Route::Tensor and the arithmetic routes.
  [[nodiscard]] Entrance entrance(Route route) const;

  Start issue(const TimedInstruction& instruction, Cycles now, Cycles operand_overrun);

 private:
  struct RouteState {
    Gate gate;
    Pipe pipe = Pipe::Tensor;
    Pipe second_pipe = Pipe::Tensor;  ///< the first again where there is none
    Cycles queued_work;               ///< how far ahead of the pipe instructions may issue
  };

  static constexpr std::size_t kRoutes = static_cast<std::size_t>(Route::Tensor) + 1;

  /// In the cycle of an issue, the scheduler's other warps lost the choice rather than the pipe.
  Cycles busy_from_;
  int warp_group_queue_depth_;
  std::array<RouteState, kRoutes> routes_;
  EnumArray<Pipe, Server> servers_;
  EnumArray<Pipe, std::uint16_t> routes_through_;  ///< masks
};

/// Every scheduler's pipes.
class ArithmeticPipes : public FixedTimeUnit {
 public:
  explicit ArithmeticPipes(const SmConfig& sm) : pipes_(sm.pooled_pipes ? 1 : sm.schedulers, Pipes(sm)) {
    for (int scheduler = 0; scheduler < sm.schedulers; ++scheduler)
      of_.at(scheduler) = &pipes_[scheduler % pipes_.size()];
  }

  [[nodiscard]] Entrance entrance(int scheduler, Route route) const { return of_[scheduler]->entrance(route); }

  OperationTimes issue(const Issue& issue) {
    const TimedInstruction& instruction = issue.instruction();
    const Pipes::Start start = of_[issue.scheduler]->issue(instruction, issue.now, issue.operand_overrun);
    issue.kernel_state.pipe_time[start.pipe] += instruction.pipe_time;
    return {start.cycle + whole(instruction.pipe_time), start.cycle + instruction.latency};
  }

  void host_prefetch() const;

 private:
  std::vector<Pipes> pipes_;
  std::array<Pipes*, kMostSchedulers> of_{};
};

}  // namespace warpsim
