#include "validate/profiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/tokenizer.hpp>
#include <charconv>
#include <map>
#include <regex>
#include <sstream>

#include "frontend/sass/toolchain.hpp"
#include "runtime/hardware/card.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Our keys, by the profiler's metrics.
using Metrics = std::map<std::string, std::string>;

Metrics time_metrics() { return {{"gpu__time_duration.sum", "duration_ns"}, {"sm__cycles_elapsed.max", "cycles"}}; }

Metrics counter_metrics() {
  Metrics metrics{
      {"sm__cycles_active.avg", "sm_active_cycles"},
      {"smsp__inst_executed.sum", "warp_instructions"},
      {"smsp__thread_inst_executed.sum", "thread_instructions"},
      {"launch__registers_per_thread", "registers_per_thread"},
      {"launch__shared_mem_config_size", "shared_config_bytes"},
      {"sm__maximum_warps_per_active_cycle_pct", "theoretical_occupancy_pct"},
      {"sm__warps_active.avg.pct_of_peak_sustained_active", "achieved_occupancy_pct"},
      {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", "global_load_sectors"},
      {"l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum", "global_store_sectors"},
      {"l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum", "local_load_sectors"},
      {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "shared_wavefronts"},
      {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "shared_bank_conflicts"},
      {"l1tex__t_sector_hit_rate.pct", "l1_hit_pct"},
      {"lts__t_sectors.sum", "l2_sectors"},
      {"lts__t_sectors_srcunit_tex_op_read.sum", "l2_read_sectors_from_l1"},
      {"lts__t_sectors_srcunit_tex_op_write.sum", "l2_write_sectors_from_l1"},
      {"lts__t_sectors_srcunit_ltcfabric.sum", "l2_sectors_from_fabric"},
      {"lts__t_sector_hit_rate.pct", "l2_hit_pct"},
      {"lts__cycles_elapsed.avg", "l2_cycles"},
      {"dram__bytes_read.sum", "dram_read_bytes"},
      {"dram__bytes_write.sum", "dram_write_bytes"},
  };
  for (const WarpState state : all_values<WarpState>()) {
    metrics[fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", kWarpStateNames[state])] =
        fmt::format("stall_cycles_per_instruction.{}", kWarpStateNames[state]);
  }
  return metrics;
}

std::vector<std::string> csv_cells(const std::string& line) {
  const boost::tokenizer cells(line, boost::escaped_list_separator<char>("", ",", "\""));
  return {cells.begin(), cells.end()};
}

/// Empty for a unit, and for the "n/a" of a metric that the card lacks.
std::optional<double> profiled_number(std::string cell) {
  // Tool::run asks for the C locale. Should numbers still come in another, 1.234,5 must not pass for 1.2345.
  if (std::regex_match(cell, std::regex(R"([\d.]*\.[\d.]*[.,]\d+|[\d,]*,(\d{1,2}|\d{4,}))"))) {
    throw ToolFailure(fmt::format("Nsight Compute wrote the number {} in a foreign style", cell));
  }
  std::erase(cell, ',');
  double number = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), number);
  return error == std::errc() && end == cell.data() + cell.size() ? std::optional(number) : std::nullopt;
}

std::string profiler_complaints(const ToolOutput& output) {
  std::string complaints;
  std::istringstream lines(output.out);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("==ERROR==")) complaints += line + '\n';
  }
  complaints += output.errors;
  return complaints.erase(complaints.find_last_not_of('\n') + 1);
}

}  // namespace

std::vector<Observation> parse_profile(std::string_view text) {
  Metrics keys = counter_metrics();
  keys.merge(time_metrics());
  std::vector<Observation> kernels;
  std::vector<std::string> headings;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("\"ID\",")) headings = csv_cells(line);
    if (headings.empty() || !line.starts_with('"')) continue;
    const std::vector<std::string> cells = csv_cells(line);
    if (cells.size() != headings.size() || !profiled_number(cells[0])) continue;
    Observation& kernel = kernels.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (headings[i] == "Kernel Name") kernel.name = cells[i];
      const auto key = keys.find(headings[i]);
      if (key == keys.end()) continue;
      if (const auto number = profiled_number(cells[i])) kernel.figures[key->second] = *number;
    }
  }
  return kernels;
}

std::vector<Observation> profile_kernels(const std::vector<std::string>& command, ProfileKind kind, bool cold_caches) {
  std::vector<std::string> metrics;
  for (const auto& [metric, key] : kind == ProfileKind::Times ? time_metrics() : counter_metrics()) {
    metrics.push_back(metric);
  }
  // A kernel that is replayed by itself would find its own data in the caches.
  const bool replays_all = !cold_caches && kind == ProfileKind::Counters;
  std::vector<std::string> arguments{"--csv",
                                     "--page=raw",
                                     "--print-units=base",
                                     "--print-kernel-base=mangled",
                                     "--clock-control=none",
                                     cold_caches ? "--cache-control=all" : "--cache-control=none",
                                     replays_all ? "--replay-mode=application" : "--replay-mode=kernel",
                                     "--target-processes=application-only",
                                     fmt::format("--kernel-name=regex:^(?!{}$)", Card::kEmptyingKernel),
                                     fmt::format("--metrics={}", fmt::join(metrics, ","))};
  arguments.insert(arguments.end(), command.begin(), command.end());
  const auto profiler = [] {
    try {
      return sass::Tool("ncu");
    } catch (const ToolFailure&) {
      throw ToolFailure("Nsight Compute (ncu) was not found on PATH or in CUDA_HOME");
    }
  };
  const ToolOutput output = profiler().run(arguments);
  if (!output.succeeded) throw ToolFailure("Nsight Compute failed:\n" + profiler_complaints(output));
  return parse_profile(output.out);
}

}  // namespace warpsim
