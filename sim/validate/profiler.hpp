#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validate/recording.hpp"

// Nsight Compute, run as a program.
namespace warpsim {

enum class ProfileKind : std::uint8_t {
  Times,  ///< durations and cycles, which need one pass
  Counters,
};

/// The symbol and figures of each kernel that `command` launches, in order. Clocks are left free. Throws an InputError
/// with the profiler's own words where it is missing or not allowed.
std::vector<Observation> profile_kernels(const std::vector<std::string>& command, ProfileKind kind, bool cold_caches);

/// Reads what `ncu --csv --page raw --print-units base` prints.
std::vector<Observation> parse_profile(std::string_view text);

}  // namespace warpsim
