#pragma once

#include <vector>

#include "config/sm_config.hpp"
#include "gpu/sm/issue_queue.hpp"
#include "gpu/sm/unit.hpp"
#include "support/arithmetic.hpp"

namespace warpsim {

/// The way from the schedulers to the data stage. An instruction waits in its scheduler's queue until it has read its
/// registers, and then in one that all the schedulers share.
class AccessQueues {
 public:
  explicit AccessQueues(const SmConfig& sm)
      : replay_interval_(sm.load_store.replay_interval),
        own_(sm.schedulers, IssueQueue(sm.load_store.queue_depth)),
        common_(sm.load_store.common_queue_depth),
        replays_end_(round_up(sm.max_warps, sm.schedulers)) {}

  [[nodiscard]] const Gate& gate(int scheduler) const { return own_[scheduler].gate(); }
  void enter(int scheduler, Cycles now) { own_[scheduler].enter(now); }

  /// When the scheduler's oldest instruction could move on; `never()` while the common queue is full for an unknown
  /// time.
  [[nodiscard]] Cycles can_forward_at(int scheduler) const {
    return std::max(own_[scheduler].operands_free_at(), common_.gate().opens_at());
  }

  /// Returns when the scheduler's oldest instruction moves on to the common queue, which takes it `interval`.
  Cycles forward(int scheduler, Cycles now, Cycles earliest, Cycles interval) {
    const Cycles at = own_[scheduler].read_operands(std::max(earliest, common_.gate().opens_at()), interval);
    own_[scheduler].leave(at);
    common_.enter(now);
    return at;
  }

  /// When an access that is `ready` starts. One warp's accesses do not overlap their replays, though two warps' do.
  Cycles start(WarpSlot warp, Cycles ready, Cycles replays) {
    const Cycles at = std::max(ready, replays_end_[warp]);
    replays_end_[warp] = replays > Cycles(0) ? at + replays + replay_interval_ : at;
    return at;
  }

  /// The oldest instruction of the common queue.
  void leave(Cycles at) { common_.leave(at); }

  void host_prefetch() const;

 private:
  Cycles replay_interval_;
  std::vector<IssueQueue> own_;  ///< by scheduler
  IssueQueue common_;
  std::vector<Cycles> replays_end_;  ///< by warp slot
};

}  // namespace warpsim
