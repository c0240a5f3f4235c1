#pragma once

#include <string>

#include "report/reports.hpp"

namespace warpsim {

/// A page of less than 5 MB, however long the run. `baseline` is empty, or from `read_baseline`.
std::string html_report(const RunResults& run, const ReportOptions& options, const std::string& baseline = {});

}  // namespace warpsim
