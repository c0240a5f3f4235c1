#pragma once

#include <iosfwd>
#include <optional>

#include "cli/command.hpp"
#include "warpsim/session.hpp"

namespace warpsim {

/// --json, --csv, --lines and the other options that say what to report.
OptionGroup report_options();

/// Where a run's reports go.
class RunOutputs {
 public:
  /// Throws InputError for a place that cannot be written, so that no run is wasted.
  explicit RunOutputs(const Invocation& invocation);

  /// Adds what --html and --perfetto need, if they are given. Throws InputError.
  void ask_for_recording(const GpuConfig& gpu, SessionOptions& simulation) const;

  /// For a program whose own output goes there.
  void leave_standard_output_alone() { text_on_standard_error_ = true; }

  /// Standard output, or standard error when a report has taken that.
  [[nodiscard]] std::ostream& terminal() const;
  void write(const Run& run) const;

 private:
  [[nodiscard]] bool is_visual() const;

  const Invocation& invocation_;
  std::optional<ReportFormat> on_standard_output_;
  bool text_on_standard_error_ = false;
  ReportDetail detail_;
};

}  // namespace warpsim
