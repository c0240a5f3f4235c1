#pragma once

#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string_view>

#include "cli/command.hpp"
#include "warpsim/session.hpp"

// What the commands that simulate have in common, beside gpu_options.hpp and run_outputs.hpp.
namespace warpsim {

/// --cold-caches, --max-cycles and the other options that say how to simulate.
OptionGroup simulation_options();

/// What those options ask for. Throws InputError.
SessionOptions chosen_simulation(const Invocation& invocation);
/// What --max-cycles asks for, if it was given.
std::optional<Cycles> chosen_cycle_limit(const Arguments& arguments);

/// Throws an InputError if `option` is given with any of `others`. `reason` completes "--option, which ...".
void refuse_together(const Arguments& arguments, std::string_view option,
                     std::initializer_list<std::string_view> others, std::string_view reason);

/// Calls `simulate` with options that draw a progress bar, stop at an Interruption, log warnings, and send what kernels
/// print to `printed`.
std::optional<Run> simulate_attended(const Invocation& invocation, SessionOptions options, std::ostream& printed,
                                     const std::function<std::optional<Run>(const SessionOptions&)>& simulate);

/// Says why a run is partial, or which buffers are wrong.
ExitStatus conclude_run(const Run& run, const Invocation& invocation);

}  // namespace warpsim
