#pragma once

#include "gpu/sm/data_stage.hpp"
#include "gpu/sm/issue_queue.hpp"
#include "gpu/sm/warp.hpp"

namespace warpsim {

struct OperationTimes {
  Cycles operands_read;
  Cycles done;
};

/// Times the instructions that stay inside the SM: shared memory, shuffles and indexed constants. Nothing can hold
/// them up unforeseen, so their times are known as they issue.
class SharedPath {
 public:
  SharedPath(const SmConfig& sm, DataStage& stage, ConstantCache& constant_cache);

  OperationTimes access(Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now);
  OperationTimes shuffle(Warp& warp, IssueQueue& queue, Cycles now);
  OperationTimes reduce(const Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now);
  OperationTimes load_constant(Warp& warp, const IssuedInstruction& issued, IssueQueue& queue, Cycles now);
  /// When a tensor core has read this much of its operands.
  Cycles feed_tensor_core(Warp& warp, int bytes, Cycles now);
  /// Counts the shared lanes' wavefronts, and returns the time that they take.
  FineCycles count_wavefronts(Warp& warp, const IssuedInstruction& issued);

 private:
  static Cycles pass_through(IssueQueue& queue, Cycles unit_start, Cycles interval, Cycles now);

  const SmConfig& sm_;
  DataStage& stage_;
  ConstantCache& constant_cache_;
  Server constant_unit_;  ///< takes distinct values one at a time, for reductions and matches too
  FineCycles wavefront_time_;
  FineCycles address_time_;  ///< the least that any instruction takes
  FineCycles plain_time_;    ///< of a 4-byte access with no conflicts, which the latency covers
};

}  // namespace warpsim
