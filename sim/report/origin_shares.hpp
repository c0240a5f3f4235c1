#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/results.hpp"

// A program's time by where its work comes from.
namespace warpsim {

struct OriginShare {
  /// Empty for the work that has none of its kind.
  std::string name;
  std::string text{};  ///< of a line
  std::int64_t launches = 0;
  Picoseconds kernel_time{};
  Picoseconds copy_time{};
  std::string longest_kernel{};
};

struct Breakdown {
  std::string_view key;
  std::string_view heading;
  /// The most time first. A range has the time of those within it too.
  std::vector<OriginShare> shares;
};

/// By operator, module, range and line, leaving out those of which the program has told nothing.
std::vector<Breakdown> breakdowns_of(const RunResults& run);
/// The sum of all kernels' times, of which the shares are parts.
Picoseconds summed_kernel_time(const RunResults& run);

/// "step/forward"
std::string range_path(const Origin& origin);

/// Sentences on what ran in place of NVIDIA's closed libraries.
std::vector<std::string> substitutions_of(const RunResults& run);

}  // namespace warpsim
