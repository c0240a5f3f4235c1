#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/sampling/abridged_execution.hpp"
#include "runtime/sampling/subject.hpp"

namespace warpsim {

/// How often each instruction that counts as work issues, by pc.
using Issues = std::vector<double>;

/// One cluster or block that has run alone.
struct ProbedBlock {
  std::int64_t turn = 0;
  Issues issues{};
  std::int64_t instructions = 0;
};

/// What a launch's blocks do, from a few that have run alone.
struct WorkProfile {
  Issues issues{};   ///< in the mean block
  double error = 0;  ///< the standard error of their sum, as a share of it
  /// Of simulating the whole launch, in warp instructions. Copies and matrix products count for many.
  double effort = 0;
  std::vector<LongLoop> loops{};  ///< those whose length no data decides
  ProbedBlock reference{};
  bool has_like_blocks = false;
  bool can_skip_blocks = false;  ///< it has enough waves of them too
  std::string why_whole{};       ///< if it cannot
};

/// A launch of less effort than this is over in a second or so.
inline constexpr double kSmallEffort = 2e6;

WorkProfile profile_work(const SampleSubject& subject);

/// Tries the limits on two blocks. Returns what each trip of a warp round the main loop then leaves out; or nothing if
/// a block does not end, or does anything else differently.
std::optional<Issues> try_loop_limits(const SampleSubject& subject, const WorkProfile& profile,
                                      const LoopLimits& limits);

double sum_of(const Issues& issues);

}  // namespace warpsim
