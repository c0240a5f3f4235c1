#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/sm/global_path.hpp"
#include "gpu/sm/shared_path.hpp"

namespace warpsim {

/// A block on its way to an SM, or news of its end on the way back.
struct BlockEvent {
  Cycles cycle;
  int sm = 0;
  RunningLaunch* launch = nullptr;
  std::int64_t block = 0;
  Bytes carve_out{};  ///< that the SM must have for a block that arrives
};

/// One streaming multiprocessor. It meets the rest of the GPU only through its memory port and block events, so it can
/// run alone through a window.
///
/// sm.cpp has the cycle loop and the life of an instruction; sm_blocks.cpp has the life of a block, and
/// sm_dependent_launch.cpp what a block does for programmatic dependent launch.
class Sm final : private L1Listener {
 public:
  Sm(const GlobalPath::Context& context, const PolicyRegistry& policies);

  /// Blocks come in order of time, and only when there is room for them.
  void assign(const BlockEvent& arrival) {
    arrivals_.push_back(arrival);
    next_news_ = std::min(next_news_, arrival.cycle);
  }
  /// The primary of a launch here has ended, and its warps that wait for that go on at `at`.
  void expect_release(Cycles at) {
    next_release_ = std::min(next_release_, at);
    next_news_ = std::min(next_news_, at);
  }
  [[nodiscard]] Cycles next_event() const;

  /// Simulates the cycles before `end`, in a window that began at `window_start`.
  void run(Picoseconds window_start, Cycles end, std::vector<BlockEvent>& finished_blocks);

  /// Asks the host for what a `run` to `end` will need.
  void warm_host_cache(Cycles end);

  /// From now on it counts in this host thread's tallies.
  void move_to_thread(int thread);
  [[nodiscard]] PolicyCounters& policy_counters() { return policy_counters_; }

  /// Replaces the launch's blocks with their endings.
  void cut_short(const RunningLaunch& launch);
  /// Closes the books on the resident warps of a run that stops at `now`. The launches' tallies have been merged.
  void abandon(Cycles now);
  /// Adds the launch's resident warps to those of `sample`.
  void count_warps(const RunningLaunch& launch, ActivitySample& sample) const;
  void list_blocks(std::vector<BlockExecution*>& blocks) const;
  /// Appends a line for each group of warps that waits for the same thing.
  void describe_waits(std::vector<std::string>& lines) const;

 private:
  void step(SubCore& sub_core, std::vector<BlockEvent>& finished_blocks);
  void issue(Warp& warp, SubCore& sub_core);
  void start_operation(Warp& warp, SubCore& sub_core);
  void start_memory_access(Warp& warp, SubCore& sub_core);
  OperationTimes start_in_pipe(Warp& warp, SubCore& sub_core);
  static void finish_operation(Warp& warp, const OperationTimes& times);
  void advance(Warp& warp, const TimedInstruction& issued);
  [[nodiscard]] Cycles resolving_time(const TimedInstruction& branch, Pc from) const;
  void fetch(Warp& warp, bool new_line);
  void schedule(Warp& warp);
  static bool await_series(Warp& warp);
  void release_barrier(ResidentBlock& block, Cycles at);
  void resume_progressed_warps();
  void resume(Warp& warp);

  void control_grid(Warp& warp, GridControl control);
  void trigger_dependents(ResidentBlock& block) const;
  void acquire_primary(Tenancy& tenancy);
  void release_waiting_warps();

  void take_news();
  Tenancy& move_in(RunningLaunch& launch);
  void start_block(const BlockEvent& arrival);
  void start_warp(ResidentBlock& block, int index, Tenancy& tenancy);
  [[nodiscard]] WarpRecorder* recorder_of(const RunningLaunch& launch) const;
  void record_ready_warps(Cycles now) const;
  void retire(Warp& warp, std::vector<BlockEvent>& finished_blocks);
  void finish_block(ResidentBlock& block, std::vector<BlockEvent>& finished_blocks);

  void on_l1_read(const CacheAccess& access, bool hit) override;
  void on_l1_evict(const CacheAccess& inserted_by, bool reused) override;

  const GpuConfig& config_;
  int index_;
  int thread_ = 0;
  PolicyCounters policy_counters_;
  int recorded_warps_ = 0;
  Cycles commit_delay_;
  Moment now_;
  Cycles next_news_ = Cycles::never();  ///< the next arrival or release
  std::vector<std::unique_ptr<Pipes>> pipes_;
  std::vector<std::unique_ptr<SubCore>> sub_cores_;
  DataStage data_stage_;
  Server barrier_unit_;
  InstructionCache instruction_cache_;
  ConstantCache constant_cache_;
  SharedPath shared_path_;
  L1Cache l1_;
  GlobalPath global_path_;
  IssuedInstruction issued_;

  std::deque<BlockEvent> arrivals_;
  Cycles next_release_ = Cycles::never();
  std::list<ResidentBlock> blocks_;
  Server warp_starter_;
  std::int64_t warps_started_ = 0;
  int next_sub_core_ = 0;
  std::optional<Bytes> carve_out_;
};

}  // namespace warpsim
