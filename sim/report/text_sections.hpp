#pragma once

#include <string>
#include <string_view>

#include "report/run_figures.hpp"
#include "report/terminal.hpp"

// The parts of the terminal report. Each is whole lines, and holds users' text only in printable form.
namespace warpsim {

using Align = TextTable::Align;

/// A bold label, then text that wraps beside it.
std::string labelled(std::string_view label, std::string_view text, const TerminalStyle& style);

/// A bar, then the percentage.
std::string share_bar(double share, const TerminalStyle& style, Ink ink = Ink::Accent);

/// Launch, occupancy, stalls, units and memory of one kernel.
std::string kernel_section(const KernelGroup& kernel, const GpuConfig& gpu, const TerminalStyle& style);

/// One row for each of the longest kernels.
std::string kernel_table(const RunResults& run, const RunFigures& figures, const TerminalStyle& style);

/// A program's time by operator, module, range and line.
std::vector<std::string> origin_tables(const RunResults& run, const TerminalStyle& style);

/// Copy time against kernel time, the links' use, and what the end-to-end time waited for.
std::string system_section(const RunResults& run, const RunFigures& figures, const TerminalStyle& style);

std::string line_table(const LaunchResult& launch, const GpuConfig& gpu, const TerminalStyle& style);
std::string instruction_table(const LaunchResult& launch, const GpuConfig& gpu, const TerminalStyle& style);

/// A program's instructions, under the source lines that they come from.
std::string program_listing(const std::string& kernel, const Program& program, const TerminalStyle& style);

}  // namespace warpsim
