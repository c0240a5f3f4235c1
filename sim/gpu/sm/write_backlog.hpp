#pragma once

#include <cstdint>

#include "config/gpu_config.hpp"
#include "engine/clock.hpp"
#include "engine/ring.hpp"

namespace warpsim {

/// An SM's requests leave it in order, and the crossbar takes only so many of its writes and atomics that cannot go on.
/// Beyond those, its reads wait. The SM knows that a write is stuck when it is unanswered after a round trip.
class WriteBacklog {
 public:
  /// Sectors answered so far.
  using Mark = std::int64_t;

  explicit WriteBacklog(const GpuConfig& gpu)
      : room_(gpu.memory.flat ? 0 : gpu.memory.crossbar.queued_write_sectors),
        round_trip_(Clock(gpu.sm.clock).cycle_at(longest_l2_round_trip(gpu.memory))) {}

  [[nodiscard]] int unanswered() const { return static_cast<int>(sent_ - answered_); }
  void note_reply(int sectors) { answered_ += sectors; }

  void note_sent(int sectors, Cycles at) {
    sent_ += sectors;
    if (room_ == 0) return;
    age(at);
    recent_.push_back({at + round_trip_, sent_});
  }

  /// What a read that is made at `at` has to wait for.
  Mark mark(Cycles at) {
    age(at);
    return due_ - room_;
  }
  [[nodiscard]] bool has_reached(Mark mark) const { return answered_ >= mark; }
  void host_prefetch() const { recent_.host_prefetch(); }

 private:
  struct Sent {
    Cycles due;
    std::int64_t total = 0;
  };

  void age(Cycles now) {
    for (; !recent_.empty() && recent_.front().due <= now; recent_.pop_front()) due_ = recent_.front().total;
  }

  int room_;
  Cycles round_trip_;
  std::int64_t sent_ = 0;
  std::int64_t due_ = 0;
  std::int64_t answered_ = 0;
  Ring<Sent> recent_;
};

}  // namespace warpsim
