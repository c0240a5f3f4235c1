#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "validate/measure.hpp"

// What the commands that use a real card have in common.
namespace warpsim {

/// How workloads and programs are measured.
OptionGroup measurement_options();

/// What --gpu names, or else the card's preset. Throws an InputError if there is none.
std::string gpu_for_card(const CardDescription& card, const Invocation& invocation);

/// For the options above, with `gpu` as --gpu takes it.
MeasureRequest measure_request(const std::vector<std::string>& workloads, const std::string& gpu,
                               const Invocation& invocation);

/// Whether operands name programs, not workloads: the first is a .cu file, an executable or a script.
bool names_programs(const std::vector<std::string>& operands);

/// Measures the workloads or programs that `operands` name on the card, which `check` is shown first.
Recording measure_operands(const std::vector<std::string>& operands, const Invocation& invocation,
                           const std::function<void(const CardDescription&)>& check = {});

/// What the paths in a recording at `file` are relative to. For standard output, the current folder.
std::filesystem::path folder_of_recording(const std::filesystem::path& file);

}  // namespace warpsim
