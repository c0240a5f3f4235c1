#include "runtime/simulated_system.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "engine/clock.hpp"
#include "frontend/accelsim/trace_writer.hpp"
#include "support/error.hpp"

namespace warpsim {
namespace {

/// Busy GPUs take turns, and none gets further ahead of another than this. So a launch that waits for a kernel on
/// another GPU, and joins a kernel on its own, starts at most this late.
constexpr Picoseconds kLargestGpuLead = nanoseconds(500);

Picoseconds time_limit_of(Cycles limit, Hertz clock) {
  const bool is_reachable = limit.real() / clock.real() < in_seconds(Picoseconds::never());
  return is_reachable ? Clock(clock).duration_of(limit) : Picoseconds::never();
}

}  // namespace

SimulatedSystem::SimulatedSystem(GpuConfig config, const PolicyRegistry& policies, int gpus, SimulationOptions options)
    : config_(std::move(config)),
      options_(std::move(options)),
      time_limit_(time_limit_of(options_.cycle_limit, config_.sm.clock)),
      topology_(config_, gpus, network_),
      scheduler_(config_.system.host),
      log_(options_.most_records) {
  for (int i = 0; i < gpus; ++i) gpus_.emplace_back(config_, policies, options_, warnings_);
}

void SimulatedSystem::send(const std::vector<Message>& messages, const std::function<void()>& on_arrival) {
  const auto arrive = [under_way = std::make_shared<std::size_t>(messages.size()), on_arrival] {
    if (--*under_way == 0) on_arrival();
  };
  for (const Message& message : messages) {
    scheduler_.at(scheduler_.now() + message.path.latency,
                  [this, message, arrive] { network_.start(message.path.route, message.size, arrive); });
  }
}

void SimulatedSystem::note_upload(DeviceAddress address, Bytes size) const {
  if (options_.trace_writer) options_.trace_writer->record_copy_to_device(address, size);
}

void SimulatedSystem::run_until(const std::function<bool()>& done) {
  if (!keep_going() || done()) return;
  while (!done() && keep_going()) step();
  scheduler_.resume_host();
}

bool SimulatedSystem::keep_going() {
  if (!stopped() && options_.keep_going) {
    RunProgress progress{.time = scheduler_.now(), .launches_finished = log_.launches_finished()};
    for (const SimulatedGpu& one : gpus_) one.add_progress(progress);
    if (!options_.keep_going(progress)) stopped_by_ = "interrupted";
  }
  return !stopped();
}

void SimulatedSystem::step() {
  const Picoseconds due = std::min(scheduler_.next_action(), network_.next_finish());
  const Picoseconds time = std::min(due, time_limit_);
  if (time == Picoseconds::never()) stop_if_all_spin();
  if (advance_hindmost_gpu(time)) return;
  // What happens now may be what a kernel is waiting for.
  for (SimulatedGpu& one : gpus_) one.forget_spinning();
  scheduler_.advance_to(time);
  const std::vector<std::function<void()>> arrivals = network_.advance_to(time);
  if (time < due || time == Picoseconds::never()) {
    stopped_by_ = "cycle limit";
    return;
  }
  for (const auto& arrive : arrivals) arrive();
  scheduler_.run_actions();
}

void SimulatedSystem::stop_if_all_spin() const {
  std::string explanation;
  for (const SimulatedGpu& one : gpus_) {
    if (!one.busy()) continue;
    if (one.endless_wait().empty()) return;
    if (explanation.empty()) explanation = one.endless_wait();
  }
  if (!explanation.empty()) throw ProgramFault(explanation);
}

bool SimulatedSystem::advance_hindmost_gpu(Picoseconds time) {
  SimulatedGpu* hindmost = nullptr;
  for (SimulatedGpu& one : gpus_) {
    if (one.busy() && (hindmost == nullptr || time_of(one) < time_of(*hindmost))) hindmost = &one;
  }
  if (hindmost == nullptr || time_of(*hindmost) >= time) return false;
  for (const SimulatedGpu& other : gpus_) {
    if (other.busy() && &other != hindmost) time = std::min(time, time_of(other) + kLargestGpuLead);
  }
  hindmost->advance(time, [this] { return keep_going(); });
  return true;
}

// A GPU's own clock stands still while it is idle.
Picoseconds SimulatedSystem::time_of(const SimulatedGpu& gpu) const { return std::max(gpu.now(), scheduler_.now()); }

void SimulatedSystem::report(RunResults& results) {
  for (SimulatedGpu& one : gpus_) {
    if (one.busy()) one.abandon();
  }
  if (options_.trace_writer) options_.trace_writer->finish(stopped());
  warnings_.move_into(results.warnings);
  log_.move_into(results);
  Instant end = scheduler_.end_of_work();
  for (const LaunchResult& launch : results.launches) end.wait_until(launch.statistics.end, SystemResource::Kernels);

  results.config = config_;
  results.gpus = static_cast<int>(gpus_.size());
  results.cold_caches = options_.cold_caches;
  results.sampled = options_.sampling != Sampling::Off;
  results.results_waived = options_.sampling == Sampling::WaivingResults;
  results.stopped_by = stopped_by_;
  results.end_to_end = end.time;
  for (const SystemResource resource : all_values<SystemResource>()) {
    if (end.spent_on[resource] == Picoseconds(0)) continue;
    results.critical_path.push_back({std::string(kSystemResourceNames[resource]), end.spent_on[resource]});
  }
  std::ranges::stable_sort(results.critical_path, std::greater(), &CriticalPathShare::time);
  for (const NamedLink& link : topology_.named_links()) {
    const LinkTraffic& traffic = network_.traffic(link.id);
    if (traffic.bytes == 0) continue;
    results.links.push_back(
        {std::string(link.name), link.gpu, link.peak, Bytes(std::llround(traffic.bytes)), traffic.busy});
  }
}

}  // namespace warpsim
