#pragma once

#include <optional>

#include "gpu/block_dispatcher.hpp"
#include "gpu/launch_queue.hpp"
#include "gpu/sm_array.hpp"

namespace warpsim {

/// A launch on the GPU, from its start to its end. It works out when that is, and keeps its observers informed.
class ActiveLaunch final : public ObservedLaunch {
 public:
  /// The GPU's parts.
  struct Context {
    const GpuConfig& config;
    SmArray& sms;
    MemorySystem& memory;
    BlockDispatcher& dispatcher;
    PolicyCounters& policy_counters;
    const Cycles& now;  ///< every earlier cycle has been simulated
    int threads = 1;
  };

  struct Beginning {
    Picoseconds time;
    Cycles cycle;
    Hertz sm_clock;
    LaunchSlot launch_slot = 0;
    ActiveLaunch* primary = nullptr;  ///< if it has one that has not ended
  };

  ActiveLaunch(const Context& context, QueuedLaunch queued, const Beginning& beginning);

  [[nodiscard]] LaunchId id() const { return id_; }
  [[nodiscard]] RunningLaunch& running() { return running_; }
  [[nodiscard]] const RunningLaunch& running() const { return running_; }
  /// `never()` until it, and any primary, has drained.
  [[nodiscard]] Cycles end() const { return end_; }
  [[nodiscard]] Cycles end_overhead() const { return cycles_for(end_overhead_); }
  /// Whether it will end, or go on, whatever the warps do.
  [[nodiscard]] bool has_event_coming() const;

  void note_sharing() { has_shared_gpu_ = true; }
  void note_progress();
  /// Finds its end if it has drained, but none before `earliest`.
  void look_for_end(Cycles earliest);
  /// From when its dependents may begin, if that is known. It must be asked whenever a launch has ended.
  std::optional<Cycles> dependents_may_begin();
  /// The other launch ends now.
  void note_end_of(const ActiveLaunch& other);
  /// Ends it now, which is at `time`.
  LaunchStatistics conclude(Picoseconds time, bool partial);

  [[nodiscard]] Cycles first_cycle() const override { return first_cycle_; }
  [[nodiscard]] Cycles age() const override { return context_.now - first_cycle_; }
  [[nodiscard]] Cycles start_overhead() const override { return cycles_for(start_overhead_); }
  [[nodiscard]] bool has_shared_gpu() const override { return has_shared_gpu_; }
  [[nodiscard]] bool is_cut_short() const override { return running_.is_cut_short(); }
  [[nodiscard]] std::int64_t waiting_blocks() const override { return context_.dispatcher.waiting_blocks(); }
  [[nodiscard]] LaunchStatistics counts() override;
  [[nodiscard]] ActivitySample activity() const override;
  void report_warps_to(WarpRecorder* recorder) override { running_.recorder = recorder; }
  void cut_short(std::int64_t skipped_blocks) override;

 private:
  [[nodiscard]] Cycles cycles_for(Picoseconds duration) const { return clock_.cycle_at(duration); }
  [[nodiscard]] MemoryCounters memory_counters() const;
  const PolicyCounters& gather_policy_counts();

  const Context& context_;
  LaunchId id_;
  LaunchOptions options_;
  RunningLaunch running_;
  Clock clock_;
  Picoseconds start_overhead_;
  Picoseconds end_overhead_;
  Picoseconds overlapped_;  ///< the part of the end overhead in which writes still landed
  Cycles first_cycle_;
  Cycles own_end_ = Cycles::never();
  Cycles end_ = Cycles::never();
  ActiveLaunch* primary_;
  std::optional<MemoryCounters> final_memory_counters_;
  bool chain_was_full_ = false;
  bool has_shared_gpu_ = false;
};

}  // namespace warpsim
