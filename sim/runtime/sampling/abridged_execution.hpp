#pragma once

#include <cstdint>
#include <vector>

#include "runtime/sampling/long_loops.hpp"
#include "runtime/sampling/wrapped_execution.hpp"

namespace warpsim {

/// By pc, whether an instruction counts as progress. One that may be in a loop that waits on an mbarrier does not,
/// since how often that issues depends on time.
std::vector<bool> find_work(const Program& program);

/// How often each long loop may go round.
struct LoopLimits {
  std::vector<std::int64_t> first;  ///< in the first visit of each block that is under way
  std::vector<std::int64_t> later;
};

/// A launch whose progress is counted, and whose long loops can be ended early. What follows a loop runs as ever, so
/// blocks end, and others start, as they do in the whole launch.
class AbridgedExecution final : public WrappedKernel {
 public:
  /// Trips and visits are the main loop's, for each warp.
  struct alignas(64) SmProgress {
    std::int64_t work = 0;
    int most_blocks = 0;  ///< that were resident at once
    std::int64_t blocks = 0;
    bool has_left_loop = false;
    std::vector<std::int64_t> most_trips;  ///< of any visit, by loop
    std::int64_t trips = 0;
    double left_out_trips = 0;
    double most_left_out_trips = 0;  ///< of one block
    Cycles first_trip_end;
    Cycles last_early_end;
    double last_trip_cycles = 0;  ///< in the second half of the latest visit
  };

  /// The arguments must outlive this.
  AbridgedExecution(KernelExecution& inner, const Program& program, const std::vector<LongLoop>& loops, int sms);

  /// For between windows. With `before_start`, the blocks that start from now on count as under way.
  void shorten(LoopLimits limits, bool before_start = false);
  [[nodiscard]] const std::vector<SmProgress>& sms() const { return sms_; }
  [[nodiscard]] std::int64_t resident_blocks() const;

 private:
  class Block;

  struct Role {
    std::int32_t work_before = 0;  ///< of the instructions at lower pcs
    bool is_work = false;
    std::int16_t loop = -1;  ///< the one that it ends
  };

  std::unique_ptr<WrappedBlock> make_block(int sm) override;

  const std::vector<LongLoop>& loops_;
  std::vector<Role> roles_;  ///< by pc, and one for the end
  LoopLimits limits_;
  bool starts_first_blocks_ = true;
  std::vector<SmProgress> sms_;
};

}  // namespace warpsim
