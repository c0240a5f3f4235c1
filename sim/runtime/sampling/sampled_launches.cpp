#include "runtime/sampling/sampled_launches.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {

Sample::Sample(const GpuConfig& config, Sampling mode, SampleSubject subject) : subject_(std::move(subject)) {
  const bool computes = mode != Sampling::WaivingResults;
  if (subject_.why_whole.empty()) {
    const std::unique_ptr<KernelExecution> probed = subject_.prepare(&journal_);
    std::variant<WorkProfile, std::string> found =
        profile_work(*probed, subject_.untimed.resident_blocks, subject_.untimed.keep_going);
    journal_.undo();
    if (WorkProfile* const profile = std::get_if<WorkProfile>(&found)) {
      extrapolator_.emplace(
          config, *probed, std::move(*profile),
          [this, computes](WorkProfile& exact) {
            if (computes) compute_whole(exact);
          },
          [this](const std::vector<bool>& unseen) { return record_epilogue(unseen); });
      subject_.why_whole = "it reached no steady rate early enough, or shared the GPU";
    } else {
      subject_.why_whole = std::get<std::string>(found);
    }
  }
  execution_ = subject_.prepare(extrapolator_ && computes ? &journal_ : nullptr);
}

void Sample::compute_whole(WorkProfile& profile) {
  execution_->commit();
  journal_.undo();
  const auto [instructions, longest_block, blocks, digest] = run_untimed(*subject_.prepare(nullptr), subject_.untimed);
  if (!subject_.untimed.keep_going()) return;
  // Work that the probes missed may be unlike the rest.
  profile.error = std::abs(static_cast<double>(instructions) / profile.instructions - 1) / 2;
  profile.instructions = static_cast<double>(instructions);
  profile.longest_block = static_cast<double>(longest_block);
}

std::optional<Epilogue> Sample::record_epilogue(const std::vector<bool>& unseen) const {
  Journal journal;
  std::optional<Epilogue> epilogue = Epilogue::record(*subject_.prepare(&journal), unseen);
  journal.undo();
  return epilogue;
}

void Sample::annotate(LaunchStatistics& statistics) const {
  if (!statistics.sampling) statistics.sampling = {.why_whole = subject_.why_whole};
}

std::optional<LaunchStatistics> skip_repeat(Repeats& repeats, Sampling mode, const SampleSubject& subject) {
  const LaunchStatistics* const earlier = subject.why_whole.empty() ? repeats.stand_in(subject.key) : nullptr;
  if (earlier == nullptr) return std::nullopt;
  if (mode != Sampling::WaivingResults) {
    Journal journal;
    const std::int64_t instructions = run_untimed(*subject.prepare(&journal), subject.untimed).instructions;
    if (!Repeats::is_same_work(*earlier, instructions)) {
      journal.undo();
      return std::nullopt;
    }
  }
  repeats.note_skipped(subject.key);
  return *earlier;
}

}  // namespace warpsim
