#include "gpu/gpu.hpp"

#include <algorithm>
#include <list>

#include "exec/spin_detector.hpp"
#include "gpu/block_dispatcher.hpp"
#include "gpu/deadlock.hpp"
#include "gpu/policy_counters.hpp"
#include "gpu/recording/activity_recorder.hpp"
#include "gpu/sm_array.hpp"
#include "support/error.hpp"

namespace warpsim {
namespace {

/// SM visits between two questions to `keep_going`: a few milliseconds' worth.
constexpr int kVisitsBetweenPolls = 256;

Hertz slowest_clock(const SmConfig& sm) {
  return sm.tensor_clock > Hertz(0) ? std::min(sm.clock, sm.tensor_clock) : sm.clock;
}

/// The whole cycles in a duration, and at least one.
Cycles cycles_within(Picoseconds duration, Hertz frequency) {
  return std::max(Cycles(1), Clock(frequency).cycle_at(duration + Picoseconds(1)) - Cycles(1));
}

}  // namespace

/// Runs the SMs and the memory system in turns, window by window, and follows each launch from start to end.
class Gpu::Machine {
 public:
  Machine(GpuConfig config, const PolicyRegistry& policies, int threads)
      : config_(std::move(config)),
        workers_(threads),
        window_end_(workers_),
        frequency_(config_.sm.clock),
        clock_(frequency_),
        memory_(make_memory_system(config_, policies, workers_)),
        window_(cycles_within(memory_->shortest_round_trip(), slowest_clock(config_.sm))),
        dispatcher_(config_, policies, policy_counters_),
        sms_({config_, policies, clock_, *memory_, window_}, workers_) {}

  LaunchId launch(KernelExecution& kernel, Picoseconds time, const std::optional<RecordingRequest>& recording,
                  LaunchSampler* sampler) {
    const Occupancy occupancy = check_launch(config_, kernel.program(), kernel.shape());
    const Picoseconds start = std::max(time, time_);
    const auto later = std::ranges::find_if(queued_, [&](const Queued& other) { return other.start > start; });
    queued_.insert(later, {next_id_, &kernel, occupancy, start, recording, sampler});
    return next_id_++;
  }

  std::vector<FinishedLaunch> advance(Picoseconds limit, const std::function<bool()>& keep_going) {
    while (busy()) {
      std::vector<FinishedLaunch> ended = take_ended();
      if (!ended.empty()) return ended;
      if (time_ >= limit) break;
      admit_queued();
      run_window(limit);
      if (endless_wait_.empty() && spin_detector_.is_due() && finds_endless_wait()) break;
      if (visits_ >= kVisitsBetweenPolls) {
        visits_ = 0;
        if (keep_going && !keep_going()) break;
      }
    }
    return {};
  }

  std::vector<FinishedLaunch> abandon() {
    for (Active& active : active_) active.running.merge_tallies();
    sms_.for_each([this](Sm& sm) { sm.abandon(cycle_); });
    std::vector<FinishedLaunch> stopped;
    for (Active& active : active_) stopped.push_back(conclude(active, true));
    active_.clear();
    for (const Queued& queued : queued_) {
      Active unstarted(queued, config_, 0, 1);
      unstarted.running.statistics.start = time_;
      unstarted.running.statistics.sm_clock = frequency_;
      unstarted.first_cycle = cycle_;
      stopped.push_back(conclude(unstarted, true));
    }
    queued_.clear();
    return stopped;
  }

  [[nodiscard]] const std::string& endless_wait() const { return endless_wait_; }

  void forget_spinning() {
    endless_wait_.clear();
    if (spin_detector_.is_watching()) spin_detector_.rest(sms_.resident_blocks());
  }

  void empty_caches() {
    if (active_.empty()) memory_->empty_caches();
  }

  [[nodiscard]] bool busy() const { return !active_.empty() || !queued_.empty(); }
  [[nodiscard]] Picoseconds now() const { return time_; }

  [[nodiscard]] LaunchProgress progress() const {
    LaunchProgress progress;
    for (const Active& active : active_) {
      progress.blocks_finished += active.running.statistics.blocks_finished;
      progress.blocks += active.running.kernel.shape().grid.volume();
    }
    return progress;
  }

 private:
  struct Queued {
    LaunchId id = 0;
    KernelExecution* kernel = nullptr;
    Occupancy occupancy;
    Picoseconds start;
    std::optional<RecordingRequest> recording;
    LaunchSampler* sampler = nullptr;
  };

  struct Active {
    Active(const Queued& queued, const GpuConfig& config, Account account, int threads)
        : id(queued.id), running(*queued.kernel, config, queued.occupancy, account, threads), sampler(queued.sampler) {
      if (!queued.recording) return;
      running.recorder = std::make_unique<WarpRecorder>(*queued.recording);
      activity.add({});
    }

    LaunchId id;
    RunningLaunch running;
    LaunchSampler* sampler;
    std::optional<LaunchStatistics> extrapolated;
    Cycles first_cycle;
    Cycles end = Cycles::never();  ///< known once it has drained
    ActivityRecorder activity;     ///< used if the launch has a recorder
  };

  [[nodiscard]] bool has_room_for_launch() const {
    // What is left of a launch that was cut short would fill the GPU.
    return std::ssize(active_) < config_.launch.max_concurrent_kernels &&
           (active_.empty() || !active_.front().running.is_cut_short());
  }
  [[nodiscard]] Cycles cycles_for(Picoseconds duration) const { return Clock(frequency_).cycle_at(duration); }
  [[nodiscard]] Cycles cycle_at(Picoseconds time) const {
    return time >= Picoseconds::never() ? Cycles::never() : clock_.cycle_at(time);
  }

  void admit_queued() {
    for (; !queued_.empty() && queued_.front().start <= clock_.time_of(cycle_) && has_room_for_launch();
         queued_.pop_front()) {
      Account account = 0;
      while (std::ranges::any_of(active_, [&](const Active& other) { return other.running.account == account; }))
        ++account;
      Active& active = active_.emplace_back(queued_.front(), config_, account, workers_.count());
      if (active_.size() == 1) {
        set_clock_for(active.running);
      } else {
        active.sampler = active_.front().sampler = nullptr;
      }
      active.first_cycle = cycle_;
      active.running.statistics.start = std::max(queued_.front().start, time_of_last_room_);
      active.running.statistics.sm_clock = frequency_;
      dispatcher_.add(active.running, cycle_ + cycles_for(config_.launch.start_overhead));
    }
  }

  /// Using the tensor cores lowers the clock, even for one warp. It changes only while the GPU is idle.
  void set_clock_for(const RunningLaunch& launch) {
    const bool limited = launch.plan.uses_tensor_cores();
    const Hertz frequency = limited ? slowest_clock(config_.sm) : config_.sm.clock;
    if (frequency == frequency_) return;
    frequency_ = frequency;
    clock_ = Clock(frequency, clock_.time_of(cycle_), cycle_);
  }

  /// The next cycle in which a launch starts or ends.
  [[nodiscard]] Cycles next_launch_event() const {
    Cycles next = queued_.empty() || !has_room_for_launch() ? Cycles::never() : cycle_at(queued_.front().start);
    for (const Active& active : active_) next = std::min(next, active.end);
    return next;
  }

  [[nodiscard]] Cycles window_length() const {
    const LaunchConfig& launch = config_.launch;
    // A block that ends in a window must not make room for another within it.
    if (dispatcher_.has_blocks()) return std::min(window_, launch.dispatch_latency);
    // A launch that overlaps another cannot end before the window does.
    if (active_.size() > 1)
      return std::min(window_, std::max(launch.dispatch_latency, cycles_for(launch.end_overhead)));
    return window_;
  }

  void run_window(Picoseconds limit) {
    const Cycles launch_event = next_launch_event();
    const Cycles first_event =
        std::min({sms_.next_event(), dispatcher_.next_event(), cycle_at(memory_->earliest_reply())});
    if (first_event == Cycles::never() && launch_event == Cycles::never()) {
      throw ProgramFault(explain("no warp can go on"));
    }

    const Cycles stop = std::max(cycle_, std::min(launch_event, cycle_at(limit)));
    const Cycles start = std::clamp(first_event, cycle_, stop);
    Cycles end = std::min(start + window_length(), stop);
    if (start > cycle_) {
      exchange_with_memory(start);
      record_activity(start);
    }
    if (end > start) {
      run_sms(start, end);
      end = note_drained_launches(start, end);
      end_window(end);
      record_activity(end);
    }
    cycle_ = end;
    time_ = std::max(time_, std::min(clock_.time_of(end), limit));
    ++visits_;
    consult_sampler();
  }

  void run_sms(Cycles start, Cycles end) {
    dispatcher_.dispatch(end, block_events_);
    for (const BlockEvent& arrival : block_events_) {
      if (arrival.launch->recorder) arrival.launch->recorder->note_dispatch(arrival.sm);
      sms_.assign(arrival);
    }
    block_events_.clear();

    const auto allows_threads = [](const Active& active) { return active.running.kernel.allows_concurrent_sms(); };
    try {
      visits_ += sms_.run(start, end, std::ranges::all_of(active_, allows_threads), block_events_, senders_);
    } catch (const ProgramFault&) {
      commit();  // what the kernel printed is often why it is being run
      throw;
    }
    for (const BlockEvent& finished : block_events_) ++finished.launch->statistics.blocks_finished;
    dispatcher_.collect(block_events_);
  }

  /// Returns where the window really ends: earlier, if the only launch ended inside it.
  Cycles note_drained_launches(Cycles start, Cycles end) {
    for (Active& active : active_) {
      const std::optional<Cycles> drained = active.end == Cycles::never() ? active.running.drained_at() : std::nullopt;
      if (!drained) continue;
      const Cycles last = active.running.is_cut_short() ? std::max(*drained, extrapolate(active, *drained)) : *drained;
      active.end = std::max(start, last + cycles_for(config_.launch.end_overhead));
      if (active_.size() == 1) return std::min(end, active.end);
      active.end = std::max(active.end, end);
    }
    return end;
  }

  /// The memory's contents and its timing have nothing in common, so they catch up side by side.
  void end_window(Cycles end) {
    window_end_.run(2,
                    [this, end](std::size_t job, int /*thread*/) { job == 0 ? exchange_with_memory(end) : commit(); });
  }

  void commit() {
    for (Active& active : active_) active.running.kernel.commit();
  }

  void exchange_with_memory(Cycles horizon) {
    memory_->advance(clock_.time_of(horizon), senders_, deliveries_);
    sms_.note_deliveries(deliveries_);
    senders_.clear();
    deliveries_.clear();
  }

  void consult_sampler() {
    if (active_.empty()) return;
    Active& active = active_.front();
    if (active.sampler == nullptr || active.running.is_cut_short() || active.end != Cycles::never() ||
        cycle_ - active.first_cycle < active.sampler->next_look()) {
      return;
    }
    if (!active.sampler->has_enough(counted_until(cycle_, active))) return;
    active.running.cut_short(dispatcher_.withdraw(active.running), *active.sampler);
    sms_.for_each([&](Sm& sm) { sm.cut_short(active.running); });
  }

  LaunchStatistics counted_until(Cycles now, const Active& active) {
    LaunchStatistics so_far = active.running.add_up();
    so_far.cycles = now - active.first_cycle;
    so_far.memory = memory_->counters(active.running.account);
    so_far.policy_counters = gather_policy_counts();
    return so_far;
  }

  /// Returns the cycle in which the whole launch's last block would have ended.
  Cycles extrapolate(Active& active, Cycles drained) {
    active.extrapolated = active.sampler->extrapolate(counted_until(drained, active));
    active.extrapolated->recording = take_recording(active, false);
    active.running.recorder.reset();
    return active.first_cycle + active.extrapolated->cycles;
  }

  /// Launches that overlap share the policies, so this is what was counted since the last one ended.
  const PolicyCounters& gather_policy_counts() {
    memory_->move_policy_counts(policy_counters_);
    sms_.for_each([this](Sm& sm) { move_counts(sm.policy_counters(), policy_counters_); });
    return policy_counters_;
  }

  void record_activity(Cycles now) {
    for (Active& active : active_) {
      if (active.running.recorder && active.activity.is_due(now - active.first_cycle)) sample_activity(active, now);
    }
  }

  void sample_activity(Active& active, Cycles now) {
    ActivitySample sample{now - active.first_cycle};
    sms_.for_each([&](const Sm& sm) { sm.count_warps(active.running, sample); });
    sample.warp_instructions = active.running.warp_instructions();
    const MemoryCounters memory = memory_->counters(active.running.account);
    sample.l2_sectors =
        memory.l2_read_sectors_from_l1 + memory.l2_write_sectors_from_l1 + memory.l2_atomic_sectors_from_l1;
    sample.dram_read = memory.dram_read;
    sample.dram_written = memory.dram_written;
    active.activity.add(sample);
  }

  std::shared_ptr<const LaunchRecording> take_recording(Active& active, bool partial) {
    if (!active.running.recorder) return nullptr;
    sample_activity(active, cycle_);
    const std::optional<Cycles> stopped_at = partial ? std::optional(cycle_) : std::nullopt;
    return std::make_shared<LaunchRecording>(LaunchRecording{
        active.running.recorder->take_history(active.first_cycle, stopped_at), active.activity.take_samples()});
  }

  std::vector<FinishedLaunch> take_ended() {
    std::vector<FinishedLaunch> ended;
    active_.remove_if([&](Active& active) {
      if (active.end > cycle_) return false;
      if (!has_room_for_launch()) time_of_last_room_ = clock_.time_of(cycle_);
      dispatcher_.forget(active.running, cycle_);
      endless_wait_.clear();
      ended.push_back(conclude(active, false));
      return true;
    });
    return ended;
  }

  FinishedLaunch conclude(Active& active, bool partial) {
    LaunchStatistics statistics = active.running.add_up();
    statistics.recording = take_recording(active, partial);
    statistics.memory = memory_->take_counters(active.running.account);
    statistics.policy_counters = gather_policy_counts();
    for (auto& [name, count] : policy_counters_) count = 0;
    if (active.extrapolated && !partial) statistics = std::move(*active.extrapolated);
    statistics.partial = partial;
    statistics.end = std::max(statistics.start, clock_.time_of(cycle_));
    statistics.cycles = cycle_ - active.first_cycle;
    const Picoseconds overhead =
        config_.launch.start_overhead + (partial ? Picoseconds(0) : config_.launch.end_overhead);
    statistics.overhead = std::min(overhead, statistics.end - statistics.start);
    return {active.id, std::move(statistics)};
  }

  bool finds_endless_wait() {
    const std::vector<BlockExecution*> blocks = sms_.resident_blocks();
    const auto is_ending = [](const Active& active) {
      return active.running.statistics.blocks_finished == active.running.blocks();
    };
    if (std::min(dispatcher_.next_event(), next_launch_event()) != Cycles::never() ||
        std::ranges::any_of(active_, is_ending)) {
      spin_detector_.rest(blocks);
    } else if (spin_detector_.look(blocks)) {
      endless_wait_ = explain("every warp spins or waits, and nothing is left to release them");
    }
    return !endless_wait_.empty();
  }

  [[nodiscard]] std::string explain(std::string_view deadlock) const {
    const auto [finished, blocks] = progress();
    return explain_deadlock(deadlock, cycle_, sms_, blocks - finished - std::ssize(sms_.resident_blocks()));
  }

  const GpuConfig config_;
  Workers workers_;
  ParallelLoop window_end_;
  PolicyCounters policy_counters_;
  Hertz frequency_;
  Clock clock_;
  std::unique_ptr<MemorySystem> memory_;
  Cycles window_;
  BlockDispatcher dispatcher_;
  SmArray sms_;
  SpinDetector spin_detector_;
  std::string endless_wait_;

  Cycles cycle_;  ///< every earlier cycle has been simulated
  Picoseconds time_;
  Picoseconds time_of_last_room_;  ///< when a launch last had to end before another could start
  std::list<Queued> queued_;
  std::list<Active> active_;
  LaunchId next_id_ = 0;
  int visits_ = 0;
  std::vector<BlockEvent> block_events_;
  std::vector<int> senders_;
  std::vector<Delivery> deliveries_;
};

Gpu::Gpu(const GpuConfig& config, const PolicyRegistry& policies, int threads)
    : machine_(std::make_unique<Machine>(config, policies, threads)) {}
Gpu::~Gpu() = default;

LaunchId Gpu::launch(KernelExecution& kernel, Picoseconds time, const std::optional<RecordingRequest>& recording,
                     LaunchSampler* sampler) {
  return machine_->launch(kernel, time, recording, sampler);
}
std::vector<FinishedLaunch> Gpu::advance(Picoseconds limit, const std::function<bool()>& keep_going) {
  return machine_->advance(limit, keep_going);
}
std::vector<FinishedLaunch> Gpu::abandon() { return machine_->abandon(); }
const std::string& Gpu::endless_wait() const { return machine_->endless_wait(); }
void Gpu::forget_spinning() { machine_->forget_spinning(); }
void Gpu::empty_caches() { machine_->empty_caches(); }
bool Gpu::busy() const { return machine_->busy(); }
Picoseconds Gpu::now() const { return machine_->now(); }
LaunchProgress Gpu::progress() const { return machine_->progress(); }

}  // namespace warpsim
