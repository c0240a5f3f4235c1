#pragma once

#include <memory>
#include <string>
#include <utility>

#include "exec/executor.hpp"
#include "gpu/launch_statistics.hpp"
#include "runtime/simulation_options.hpp"

namespace warpsim {

/// A launch that only computes. It runs in slices, so that it can wait for other work, and other work for it.
class UntimedLaunch {
 public:
  /// `statistics` has what is known before it starts.
  UntimedLaunch(std::unique_ptr<KernelExecution> execution, const UntimedOptions& options, LaunchStatistics statistics)
      : execution_(std::move(execution)), run_(*execution_, options), statistics_(std::move(statistics)) {}

  /// Runs a few milliseconds' worth, and returns whether any block ended.
  bool advance() {
    const std::int64_t before = run_.work().blocks;
    run_.advance();
    return run_.work().blocks > before || run_.is_done();
  }
  [[nodiscard]] bool is_done() const { return run_.is_done(); }
  [[nodiscard]] const std::string& endless_wait() const { return run_.endless_wait(); }
  void forget_spinning() { run_.forget_spinning(); }

  void add_progress(RunProgress& progress) const {
    if (progress.kernel.empty()) progress.kernel = execution_->program().name;
    progress.blocks_finished += run_.work().blocks;
    progress.blocks += execution_->shape().grid.volume();
  }

  [[nodiscard]] LaunchStatistics statistics() const {
    LaunchStatistics so_far = statistics_;
    so_far.total.states[WarpState::Selected] = run_.work().instructions;
    so_far.blocks_finished = run_.work().blocks;
    so_far.partial = !is_done();
    return so_far;
  }

 private:
  std::unique_ptr<KernelExecution> execution_;
  UntimedRun run_;
  LaunchStatistics statistics_;
};

}  // namespace warpsim
