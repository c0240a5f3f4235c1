#include "runtime/sampling/work_profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "exec/executor.hpp"
#include "gpu/cache/scramble.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

// In warp instructions.
constexpr double kSmallestLaunch = 2e6;
constexpr double kLongWave = 30e6;
constexpr double kMostProbed = 30e6;

constexpr std::int64_t kFewestWaves = 5;
constexpr std::int64_t kFewestProbes = 8;
constexpr std::int64_t kMostProbes = 512;
constexpr double kProbedShare = 0.03;
constexpr double kLargestError = 0.03;
constexpr double kLargestTrend = 0.1;

/// Their work is not in the instructions that a sample counts.
bool has_async_units(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& instruction) {
    return instruction.usage.kind == InstructionKind::Tma || instruction.usage.memory.is_mbarrier;
  });
}

/// What such a block does depends on the blocks before it, so it cannot be judged alone.
bool has_returning_global_atomic(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& instruction) {
    return instruction.usage.memory.action == MemoryAction::Atomic &&
           instruction.usage.kind == InstructionKind::Memory && instruction.opcode != "ATOMS";
  });
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// From the differences between neighbours, which is fair to a sample with one from each stretch of the grid.
double scatter_of(std::span<const double> values) {
  double squares = 0;
  for (std::size_t index = 1; index < values.size(); ++index) squares += std::pow(values[index] - values[index - 1], 2);
  return std::sqrt(squares / (2 * static_cast<double>(values.size() - 1)));
}

class BlockProber {
 public:
  BlockProber(KernelExecution& kernel, const std::function<bool()>& keep_going)
      : kernel_(kernel), keep_going_(keep_going), issues_(kernel.program().instructions.size()) {}

  /// Replaces the lengths with those of one block from each of `count` equal stretches. False if one did not end.
  bool probe(std::int64_t count) {
    const std::int64_t blocks = kernel_.shape().grid.volume();
    lengths_.clear();
    std::ranges::fill(issues_, 0);
    for (std::int64_t stretch = 0; stretch < count; ++stretch) {
      // At random within it, or a pattern in the grid could hide from the probes.
      const double within = static_cast<double>(scramble(scramble(stretch + 1) >> 32U)) * 0x1p-64;
      const double place = (static_cast<double>(stretch) + within) / static_cast<double>(count);
      const auto block = std::min(static_cast<std::int64_t>(place * static_cast<double>(blocks)), blocks - 1);
      double& length = lengths_.emplace_back();
      const auto count_issue = [&](int /*warp*/, Pc pc, const IssuedInstruction& /*issued*/) {
        ++issues_[pc];
        ++length;
      };
      if (!keep_going_() || !observe_block(kernel_, block, kLongestProbedBlock, count_issue)) return false;
    }
    return true;
  }

  [[nodiscard]] std::span<const double> lengths() const { return lengths_; }

  [[nodiscard]] WorkProfile profile() const {
    const double mean = mean_of(lengths_);
    const auto count = static_cast<double>(lengths_.size());
    WorkProfile profile{.shares = {},
                        .instructions = mean * static_cast<double>(kernel_.shape().grid.volume()),
                        .error = scatter_of(lengths_) / std::sqrt(count) / mean,
                        .longest_block = std::ranges::max(lengths_)};
    for (const std::int64_t issues : issues_) profile.shares.push_back(static_cast<double>(issues) / (mean * count));
    return profile;
  }

 private:
  KernelExecution& kernel_;
  const std::function<bool()>& keep_going_;
  std::vector<std::int64_t> issues_;
  std::vector<double> lengths_;
};

/// The sample will come from the front of the grid, and must stand for the rest.
bool blocks_differ(const WorkProfile& profile, std::span<const double> lengths, double waves) {
  const double mean = mean_of(lengths);
  const double trend = std::abs(mean_of(lengths.first(lengths.size() / 4)) / mean - 1);
  // The mean of a quarter is twice as uncertain as that of all; allow two such errors.
  const bool has_trend = trend > kLargestTrend + 4 * profile.error;
  const bool has_straggler = profile.longest_block / mean - 1 > kLargestTrend * std::max(1.0, waves);
  return profile.error > kLargestError || has_trend || has_straggler;
}

}  // namespace

std::variant<WorkProfile, std::string> profile_work(KernelExecution& kernel, std::int64_t resident_blocks,
                                                    const std::function<bool()>& keep_going) try {
  const std::int64_t blocks = kernel.shape().grid.volume();
  if (blocks < 4 * kFewestProbes) return "it has too few blocks";
  if (kernel.shape().cluster) return "it runs in clusters";
  if (has_async_units(kernel.program())) return "it waits on mbarriers, or uses the TMA";
  if (has_returning_global_atomic(kernel.program())) return "its blocks depend on one another through atomics";
  const char* const endless = "a block did not end when run alone";

  BlockProber prober(kernel, keep_going);
  if (!prober.probe(2)) return endless;
  const double length = std::ranges::max(prober.lengths());
  const double work = length * static_cast<double>(blocks);
  if (work < kSmallestLaunch) return "it is small";
  if (blocks < kFewestWaves * resident_blocks &&
      length * static_cast<double>(std::min(blocks, resident_blocks)) < kLongWave) {
    return "it has too few waves of blocks";
  }

  const auto affordable = static_cast<std::int64_t>(std::min(kMostProbed, work * kProbedShare) / length);
  if (!prober.probe(std::clamp(affordable, kFewestProbes, kMostProbes))) return endless;
  WorkProfile profile = prober.profile();
  const double waves = static_cast<double>(blocks) / static_cast<double>(resident_blocks);
  if (blocks_differ(profile, prober.lengths(), waves)) return "its blocks differ too much";
  return profile;
} catch (const ProgramFault&) {
  return "a block faulted when run alone";
}

}  // namespace warpsim
