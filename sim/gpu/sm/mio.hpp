#pragma once

#include "gpu/sm/access_queues.hpp"
#include "gpu/sm/data_stage.hpp"
#include "gpu/sm/fetch_unit.hpp"
#include "gpu/sm/unit.hpp"

namespace warpsim {

/// The memory input/output unit times the instructions that stay inside the SM: shared memory, shuffles, indexed
/// constants and special registers. Nothing can hold them up unforeseen, so their times are known as they issue.
class Mio : public FixedTimeUnit {
 public:
  Mio(const SmConfig& sm, DataStage& stage, FetchUnit& fetch);

  [[nodiscard]] Entrance entrance(int scheduler) const { return {&queues_.gate(scheduler), WarpState::MioThrottle}; }
  OperationTimes issue(const Issue& issue);

  // For the units that share its queues or its banks.
  /// For a unit that takes the instruction from `unit_start` on. Its `done` is when it starts there.
  OperationTimes pass_through(const Issue& issue, Cycles unit_start, Cycles replays = {});
  /// When a tensor core has read the instruction's operands.
  Cycles feed_tensor_core(const Issue& issue);
  /// Counts the shared lanes' wavefronts, and returns the time that they take.
  FineCycles count_wavefronts(const Issue& issue);

  void host_prefetch() const;

 private:
  OperationTimes access(const Issue& issue);
  OperationTimes shuffle(const Issue& issue);
  OperationTimes reduce(const Issue& issue);
  OperationTimes read_special_register(const Issue& issue);
  OperationTimes load_constant(const Issue& issue);

  const SmConfig& sm_;
  DataStage& stage_;
  FetchUnit& fetch_;
  AccessQueues queues_;
  Server constant_unit_;  ///< takes distinct values one at a time, for reductions and matches too
  FineCycles wavefront_time_;
  FineCycles address_time_;  ///< the least that any instruction takes
  FineCycles plain_time_;    ///< of a 4-byte access with no conflicts, which the latency covers
};

}  // namespace warpsim
