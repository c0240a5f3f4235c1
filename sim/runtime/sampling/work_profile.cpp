#include "runtime/sampling/work_profile.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "gpu/cache/scramble.hpp"

namespace warpsim {
namespace {

// These count clusters, in a launch that has them.
constexpr std::int64_t kFewestBlocks = 16;
constexpr std::int64_t kFewestProbes = 4;
constexpr std::int64_t kMostProbes = 512;

constexpr double kMostProbedEffort = 10e6;
constexpr double kProbedShare = 0.02;
constexpr double kFewestWaves = 5;
constexpr double kLargestError = 0.03;
constexpr double kLargestTrend = 0.1;

// In warp instructions' worth.
constexpr double kEffortOfLine = 4;
constexpr double kEffortOfTensorFlop = 1.0 / 4096;

/// Counts what some blocks of a launch do, on one thread.
class BlockCensus final : public WrappedKernel {
 public:
  BlockCensus(KernelExecution& inner, const Program& program)
      : WrappedKernel(inner, program),
        issues(program.instructions.size()),
        loops(program),
        is_work_(find_work(program)) {}

  Issues issues;
  LoopFinder loops;
  std::vector<bool> executed = std::vector<bool>(issues.size());  ///< by pc
  double effort = 0;
  std::int64_t instructions = 0;

 private:
  class Block final : public WrappedBlock {
   public:
    explicit Block(BlockCensus& census) : census_(census), visits_(warps_per_block(census)) {}

    void issue(int warp, const Moment& moment, IssuedInstruction& issued) override {
      const Pc pc = issue_inner(warp, moment, issued);
      const Usage& usage = census_.program().instructions[pc].usage;
      ++census_.instructions;
      if (issued.executed != 0) census_.executed[pc] = true;
      if (census_.is_work_[pc]) ++census_.issues[pc];
      census_.effort += effort_of(usage, issued);
      if (usage.kind == InstructionKind::Branch) census_.loops.note_branch(pc, warp, issued, visits_[warp]);
      if (issued.outcome == WarpOutcome::Exited) census_.loops.note_exit(visits_[warp]);
    }

   private:
    void on_ran_ahead(Pc first, Pc end) override {
      census_.instructions += end - first;
      for (Pc pc = first; pc < end; ++pc) {
        census_.executed[pc] = true;
        census_.issues[pc] += census_.is_work_[pc] ? 1 : 0;
        census_.effort += effort_of_arithmetic(census_.program().instructions[pc].usage);
      }
    }

    static double effort_of_arithmetic(const Usage& usage) {
      return 1 + (usage.tensor_columns > 0 ? usage.flops * kEffortOfTensorFlop : 0);
    }

    static double effort_of(const Usage& usage, const IssuedInstruction& issued) {
      if (issued.started) return 1 + kEffortOfLine * static_cast<double>(issued.started->pieces.size());
      if (issued.global_lanes != 0) return kEffortOfLine * std::max(1, usage.memory.bytes_per_lane / 4);
      return effort_of_arithmetic(usage);
    }

    BlockCensus& census_;
    std::vector<LoopFinder::OpenVisits> visits_;
  };

  std::unique_ptr<WrappedBlock> make_block(int /*sm*/) override { return std::make_unique<Block>(*this); }

  std::vector<bool> is_work_;
};

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// From the differences between neighbours, which is fair to a sample with one from each stretch of the grid.
double scatter_of(std::span<const double> values) {
  double squares = 0;
  for (std::size_t index = 1; index < values.size(); ++index) squares += std::pow(values[index] - values[index - 1], 2);
  return std::sqrt(squares / (2 * static_cast<double>(values.size() - 1)));
}

/// At random within one of `count` equal stretches, or a pattern in the grid could hide from the probes.
std::int64_t turn_to_probe(std::int64_t stretch, std::int64_t count, std::int64_t clusters) {
  const double within = static_cast<double>(scramble(scramble(stretch + 1) >> 32U)) * 0x1p-64;
  const double place = (static_cast<double>(stretch) + within) / static_cast<double>(count);
  return std::min(static_cast<std::int64_t>(place * static_cast<double>(clusters)), clusters - 1);
}

/// Returns the work of one cluster from each of `count` equal stretches of the grid, or nothing if one did not end.
std::vector<double> probe_grid(BlockCensus& census, std::int64_t count, const std::function<bool()>& keep_going) {
  const std::int64_t clusters = census.shape().clusters().volume();
  std::vector<double> lengths;
  for (std::int64_t stretch = 0; stretch < count; ++stretch) {
    const double before = sum_of(census.issues);
    if (!keep_going() || !run_alone(census, turn_to_probe(stretch, count, clusters))) return {};
    lengths.push_back(sum_of(census.issues) - before);
  }
  return lengths;
}

/// The sample will come from the front of the grid, and must stand for the rest.
bool blocks_differ(std::span<const double> lengths, double error, double waves) {
  const double mean = mean_of(lengths);
  const double trend = std::abs(mean_of(lengths.first(lengths.size() / 4)) / mean - 1);
  // The mean of a quarter is twice as uncertain as that of all; allow two such errors.
  const bool has_trend = trend > kLargestTrend + 4 * error;
  const bool has_straggler = std::ranges::max(lengths) / mean - 1 > kLargestTrend * std::max(1.0, waves);
  return error > kLargestError || has_trend || has_straggler;
}

std::vector<LongLoop> loops_to_shorten(const BlockCensus& census, std::int64_t blocks_seen) {
  const Program& program = census.program();
  // A ring of mbarriers needs every warp to leave out just as much.
  const bool has_mbarriers = std::ranges::count(find_work(program), false) > 0;
  const std::vector<LongLoop> loops = census.loops.loops(blocks_seen, has_mbarriers ? 0 : 1);
  SteeringQuestion question{.executed = census.executed, .steered = std::vector(program.instructions.size(), false)};
  for (const LongLoop& loop : loops) question.steered[loop.branch] = true;
  // Data could make the loops of other blocks any length.
  return loops.empty() || find_steering(program, question).depends_on_data ? std::vector<LongLoop>() : loops;
}

}  // namespace

double sum_of(const Issues& issues) { return std::reduce(issues.begin(), issues.end()); }

WorkProfile profile_work(const SampleSubject& subject) {
  const LaunchShape& shape = subject.launch.shape;
  const std::int64_t clusters = shape.clusters().volume();
  if (clusters < kFewestBlocks) return {.why_whole = "it has too few blocks"};
  if (subject.facts->steering.depends_on_other_blocks) return {.why_whole = "its blocks may depend on one another"};
  const char* const endless = "a block did not end when run alone";

  const ProbeRun probe(subject);
  BlockCensus glance(probe.execution(), subject.program());
  if (probe_grid(glance, 1, subject.untimed.keep_going).empty()) return {.why_whole = endless};
  const double effort = glance.effort * static_cast<double>(clusters);
  if (effort < kSmallEffort) return {.effort = effort, .why_whole = "it is small"};
  const double waves = static_cast<double>(shape.grid.volume()) / subject.untimed.resident_blocks;
  const char* const shapeless = "it has few waves of blocks, and no long loop of a fixed length";
  if (waves < kFewestWaves && loops_to_shorten(glance, 1).empty()) return {.effort = effort, .why_whole = shapeless};

  BlockCensus census(probe.execution(), subject.program());
  const auto affordable = static_cast<std::int64_t>(std::min(kMostProbedEffort, effort * kProbedShare) / glance.effort);
  const std::vector<double> lengths =
      probe_grid(census, std::clamp(affordable, kFewestProbes, kMostProbes), subject.untimed.keep_going);
  if (lengths.empty() || mean_of(lengths) == 0) return {.why_whole = endless};

  const std::int64_t blocks_seen = std::ssize(lengths) * shape.cluster_blocks();
  WorkProfile profile{.issues = census.issues,
                      .error = scatter_of(lengths) / std::sqrt(static_cast<double>(lengths.size())) / mean_of(lengths),
                      .effort = census.effort / static_cast<double>(lengths.size()) * static_cast<double>(clusters),
                      .loops = loops_to_shorten(census, blocks_seen),
                      .reference = {turn_to_probe(0, 1, clusters), glance.issues, glance.instructions}};
  for (double& issues : profile.issues) issues /= static_cast<double>(blocks_seen);
  profile.has_like_blocks = !blocks_differ(lengths, profile.error, waves);
  profile.can_skip_blocks = profile.has_like_blocks && waves >= kFewestWaves;
  if (!profile.can_skip_blocks) profile.why_whole = waves < kFewestWaves ? shapeless : "its blocks differ too much";
  return profile;
}

std::optional<Issues> try_loop_limits(const SampleSubject& subject, const WorkProfile& profile,
                                      const LoopLimits& limits) {
  const ProbeRun probe(subject);
  AbridgedExecution abridged(probe.execution(), subject.program(), profile.loops, 1);
  abridged.shorten(limits, true);
  BlockCensus census(abridged, subject.program());
  const auto& [turn, whole, instructions] = profile.reference;
  if (!run_alone(census, turn, instructions)) return std::nullopt;
  const double trips = abridged.sms().front().left_out_trips;
  if (trips <= 0) return std::nullopt;
  Issues left_out;
  for (std::size_t pc = 0; pc < whole.size(); ++pc) {
    // A loop for the remainder would make up for what was left out; an exit in its place would lose the results.
    if (census.issues[pc] > whole[pc] || (census.issues[pc] == 0 && whole[pc] > 0)) return std::nullopt;
    left_out.push_back((whole[pc] - census.issues[pc]) / trips);
  }
  // The last block is the likeliest to be unlike the others.
  if (!run_alone(abridged, subject.launch.shape.clusters().volume() - 1, 2 * instructions)) return std::nullopt;
  return left_out;
}

}  // namespace warpsim
