#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "frontend/accelsim/traced_run.hpp"
#include "runtime/run_workload.hpp"
#include "warpsim/workload.hpp"

namespace warpsim {

struct WorkloadSource::State {
  std::string name;
  std::variant<WorkloadFile, accelsim::TracedRun> work;
  std::vector<std::string> parameters{};  ///< NAME=VALUE

  /// Throws an InputError that refuses `option` if this is a trace.
  [[nodiscard]] const WorkloadFile& file(std::string_view option) const;
  [[nodiscard]] FileList input_files() const;
  /// Checks it whole and simulates nothing. They are in the order of their first launches.
  [[nodiscard]] std::vector<WorkloadProgram> programs(const GpuConfig& gpu) const;
};

/// `option` is without its dashes.
[[noreturn]] void refuse_with_trace(std::string_view option);

}  // namespace warpsim
