#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validate/recording.hpp"

// Adds up a run of a program in the same way, whether it was on a card or simulated.
namespace warpsim {

/// `symbol` is the kernel's mangled name.
void add_launch(ProgramTimes& times, const std::string& symbol, double nanoseconds);
void add_transfer(ProgramTimes& times, const TransferResult& transfer);

/// Finds the lines like "time NAME: 12.3 us". A name that comes several times gets the median.
std::vector<Observation> printed_times(std::string_view output);

/// Of observations of one thing.
Observation median_observation(const std::vector<Observation>& all);
/// The median of each figure over some runs, with the range of the durations.
ProgramTimes median_of_runs(const std::vector<ProgramTimes>& runs);

/// "ended with status 3", and its last lines.
std::string program_failure_text(int status, std::string_view output);

}  // namespace warpsim
