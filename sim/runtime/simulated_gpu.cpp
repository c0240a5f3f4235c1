#include "runtime/simulated_gpu.hpp"

#include <algorithm>
#include <utility>

#include "frontend/accelsim/trace_writer.hpp"
#include "gpu/memory/memory_system.hpp"

namespace warpsim {

SimulatedGpu::SimulatedGpu(const GpuConfig& config, const PolicyRegistry& policies, const SimulationOptions& options,
                           WarningList& warnings, UnifiedMemory& memory, Surroundings surroundings)
    : config_(config),
      policies_(policies),
      options_(options),
      warnings_(warnings),
      memory_(memory),
      surroundings_(std::move(surroundings)) {}

Bytes SimulatedGpu::dram_traffic() const { return timing_ ? timing_->memory().dram_traffic() : Bytes(0); }

LoadedModule& SimulatedGpu::load(const std::shared_ptr<const Module>& module) {
  return modules_.try_emplace(module.get(), module, memory_.of_gpu(surroundings_.gpu)).first->second;
}

void SimulatedGpu::unload(const Module& module) {
  if (const auto loaded = modules_.extract(&module)) loaded.mapped().free_memory();
}

void SimulatedGpu::start(const Launch& launch, std::size_t number, Picoseconds time, OnFinish on_finish,
                         const std::function<bool()>& keep_going) {
  if (!timing_) {
    timing_ = std::make_unique<Gpu>(config_, policies_, options_.threads);
    timing_->memory().connect(surroundings_);
  }
  if (options_.cold_caches) timing_->empty_caches();
  Running running{launch.kernel, nullptr, nullptr, std::move(on_finish), number};
  // A trace is read once, from its start, so it has no parts to choose from.
  if (options_.sampling == Sampling::Off || launch.replay) {
    running.execution = prepare(launch, number);
  } else {
    if (busy() || time < skipped_until_) repeats_.note_overlap();
    time = std::max(time, skipped_until_);
    SampleSubject subject = subject_of(launch, number, keep_going);
    if (std::optional<LaunchStatistics> repeat = skip_repeat(repeats_, options_.sampling, subject)) {
      repeat->end += time - repeat->start;
      repeat->start = time;
      skipped_until_ = repeat->end;
      running.on_finish(std::move(*repeat));
      return;
    }
    running.sample = std::make_unique<Sample>(config_, options_.sampling, std::move(subject));
  }
  const LaunchId id = timing_->launch(running.sample ? running.sample->execution() : *running.execution, time,
                                      options_for(launch, running));
  running_.emplace(id, std::move(running));
}

LaunchOptions SimulatedGpu::options_for(const Launch& launch, Running& running) const {
  LaunchOptions options{.program = launch.kernel->program(),
                        .priority = launch.priority,
                        .carve_out_percent = launch.carve_out_percent,
                        .in_graph = launch.in_graph,
                        .access_window = launch.access_window,
                        .persisting = launch.persisting,
                        .profiled = options_.profiled || options_.cold_caches};
  for (const auto& [id, other] : running_) {
    if (launch.primary == other.number) options.primary = id;
  }
  if (running.sample && running.sample->sampler() != nullptr) options.observers.push_back(running.sample->sampler());
  if (const auto request = options_.record ? options_.record(running.number, launch.kernel->name) : std::nullopt) {
    running.recorder = std::make_unique<LaunchRecorder>(*request);
    options.observers.push_back(running.recorder.get());
  }
  return options;
}

SampleSubject SimulatedGpu::subject_of(const Launch& launch, std::size_t number,
                                       const std::function<bool()>& keep_going) {
  std::string why_whole;
  LoadedModule& module = load(launch.kernel->module);
  if (!module.can_be_undone(module.bind(launch.kernel->program()))) why_whole = "it may print or allocate";
  if (surroundings_.pages->table().has_managed_memory()) why_whole = "managed pages may migrate";
  if (memory_.has_registered()) why_whole = "what it stores in registered memory cannot be undone";
  if (launch.cooperative) why_whole = "it is cooperative";
  if (busy()) why_whole = "it shares the GPU";
  const Occupancy occupancy = check_launch(config_, *launch.kernel->program(), launch.shape, launch.carve_out_percent);
  return {Repeats::key_of(launch), untimed_options(occupancy, keep_going), std::move(why_whole),
          [this, launch, number](Journal* journal) { return prepare(launch, number, journal); }};
}

UntimedOptions SimulatedGpu::untimed_options(const Occupancy& occupancy, std::function<bool()> keep_going) const {
  return {occupancy.blocks_per_sm * config_.sm.count, config_.sm.count, options_.threads, std::move(keep_going)};
}

std::unique_ptr<UntimedLaunch> SimulatedGpu::start_untimed(const Launch& launch, std::size_t number, Picoseconds time) {
  LaunchStatistics statistics;
  statistics.start = time;
  statistics.end = time;
  statistics.sm_clock = config_.sm.clock;
  statistics.occupancy = check_launch(config_, *launch.kernel->program(), launch.shape, launch.carve_out_percent);
  return std::make_unique<UntimedLaunch>(prepare(launch, number), untimed_options(statistics.occupancy, {}),
                                         statistics);
}

void SimulatedGpu::advance(Picoseconds limit, const std::function<bool()>& keep_going) {
  retire(timing_->advance(limit, keep_going));
}

void SimulatedGpu::forget_spinning() {
  if (timing_) timing_->forget_spinning();
}

void SimulatedGpu::abandon() { retire(timing_->abandon()); }

void SimulatedGpu::add_progress(RunProgress& progress) const {
  if (!busy()) return;
  if (progress.kernel.empty()) progress.kernel = running_.begin()->second.kernel->name;
  const LaunchProgress blocks = timing_->progress();
  progress.blocks_finished += blocks.blocks_finished;
  progress.blocks += blocks.blocks;
  progress.time = std::max(progress.time, now());
}

std::unique_ptr<KernelExecution> SimulatedGpu::prepare(const Launch& launch, std::size_t number, Journal* journal) {
  if (launch.replay) return launch.replay();
  LoadedModule& module = load(launch.kernel->module);
  KernelLaunch prepared;
  prepared.program = module.bind(launch.kernel->program());
  prepared.shape = launch.shape;
  prepared.parameters = launch.parameters;
  prepared.sm_count = config_.sm.count;
  prepared.cooperative = launch.cooperative;
  prepared.checked = options_.checked;
  prepared.print = options_.print;
  prepared.warn = [this](const std::string& subject, const std::string& text) { warnings_.add(subject, text); };
  prepared.grid_id = number + 1;
  prepared.journal = journal;
  std::unique_ptr<KernelExecution> execution = prepare_launch(module, std::move(prepared));
  return options_.trace_writer ? options_.trace_writer->record(std::move(execution)) : std::move(execution);
}

void SimulatedGpu::retire(std::vector<FinishedLaunch> finished) {
  for (FinishedLaunch& launch : finished) {
    const Running running = std::move(running_.extract(launch.id).mapped());
    if (running.sample && !launch.statistics.partial) {
      running.sample->annotate(launch.statistics);
      repeats_.note_timed(running.sample->key(), launch.statistics);
      if (running.sample->leaves_stale_cache()) timing_->empty_caches();
    }
    running.on_finish(std::move(launch.statistics));
  }
}

}  // namespace warpsim
