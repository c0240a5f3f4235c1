#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "exec/executor.hpp"
#include "exec/journal.hpp"
#include "runtime/sampling/extrapolator.hpp"
#include "runtime/sampling/repeats.hpp"
#include "runtime/simulation_options.hpp"

namespace warpsim {

/// A launch, as sampling has to see it.
struct SampleSubject {
  Repeats::Key key;
  UntimedOptions untimed;
  std::string why_whole;  ///< empty if the launch can be rehearsed and undone
  /// Makes another execution of the launch, which writes to the journal if there is one.
  std::function<std::unique_ptr<KernelExecution>(Journal*)> prepare;
};

/// A launch that is about to be timed, in part if that will do. The timed part is a rehearsal: it is undone, and then
/// the whole is computed.
class Sample {
 public:
  Sample(const GpuConfig& config, Sampling mode, SampleSubject subject);

  [[nodiscard]] const Repeats::Key& key() const { return subject_.key; }
  [[nodiscard]] KernelExecution& execution() const { return *execution_; }
  /// Null if the launch is to run whole.
  [[nodiscard]] LaunchObserver* sampler() { return extrapolator_ ? &*extrapolator_ : nullptr; }
  [[nodiscard]] bool leaves_stale_cache() const { return extrapolator_ && extrapolator_->leaves_stale_cache(); }
  /// Says why, if the launch ran whole.
  void annotate(LaunchStatistics& statistics) const;

 private:
  void compute_whole(WorkProfile& profile);
  [[nodiscard]] std::optional<Epilogue> record_epilogue(const std::vector<bool>& unseen) const;

  SampleSubject subject_;
  Journal journal_;
  std::unique_ptr<KernelExecution> execution_;
  std::optional<Extrapolator> extrapolator_;
};

/// Computes a launch in place of timing it, if an earlier one can stand for it, and returns that one's statistics.
std::optional<LaunchStatistics> skip_repeat(Repeats& repeats, Sampling mode, const SampleSubject& subject);

}  // namespace warpsim
