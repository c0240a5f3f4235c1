#pragma once

#include <string>
#include <vector>

#include "runtime/results.hpp"

// Why a run's figures may not be what they seem, in sentences that all reports share.
namespace warpsim {

/// Why the run is partial; empty if it is whole.
std::string partial_text(const RunResults& run);

/// For a run that is folded: into how many records.
std::string folding_text(const RunResults& run);

/// For a run with repeats: how many.
std::string repeats_text(const RunResults& run);

/// Why it is partial, what sampling left out, and the warnings. Users' text in them is not yet made printable.
std::vector<std::string> caveats_of(const RunResults& run);

/// For the launches of a program that were not chosen for timing.
std::string untimed_launches_text(std::int64_t count);

}  // namespace warpsim
