#include "warpsim/session.hpp"

#include <fmt/format.h>

#include <utility>

#include "config/load_config.hpp"
#include "program/run_program.hpp"
#include "report/wording.hpp"
#include "runtime/replay_traces.hpp"
#include "session/option_rules.hpp"
#include "session/run_state.hpp"
#include "session/workload_state.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

void check_options_for_trace(const SessionOptions& options) {
  if (options.checked) refuse_with_trace("check");
  if (!options.dump_buffers.empty() || !options.kept_buffers.empty()) refuse_with_trace("dump-buffers");
  if (!options.write_traces.empty()) refuse_with_trace("write-traces");
  if (options.sampling != Sampling::Off) refuse_with_trace("sample");
}

void check_options_for_program(const ExecCommand& command, const SessionOptions& options) {
  if (options.sampling == Sampling::WaivingResults && !command.save_workload.empty()) {
    throw InputError("--save-workload cannot go with --waive-results, which leaves most of a kernel undone");
  }
  if (!options.dump_buffers.empty() || !options.kept_buffers.empty()) {
    throw InputError("a program's buffers are its own, and cannot be dumped or kept; save it as a workload first");
  }
  require_in_range("gpus", command.gpus, 1, kMostGpus);
  if (!command.compiler_flags.empty() && extension_of(command.program) != ".cu") {
    throw InputError(fmt::format("{} is compiled already, so {} would have no effect", command.program.string(),
                                 command.compiler_flags.front()));
  }
}

/// Launches that only computed would dilute every figure, so the reports leave them out.
void leave_out_untimed_launches(RunResults& results, std::int64_t count) {
  std::erase_if(results.launches, [](const LaunchResult& launch) { return launch.duration() == Picoseconds(0); });
  results.note_folding();
  results.warnings.push_back(counted(count, "launch", "launches") + " only computed, and took no time");
}

}  // namespace

Session::Session(ConfigRequest request, PolicyRegistry policies)
    : request_(std::move(request)),
      policies_(std::make_shared<const PolicyRegistry>(std::move(policies))),
      config_(std::make_shared<const GpuConfig>(load_config(request_, *policies_))) {}

void Session::set(const std::string& key, const std::string& value) {
  ConfigRequest changed = request_;
  changed.overrides.push_back(fmt::format("{}={}", key, value));
  config_ = std::make_shared<const GpuConfig>(load_config(changed, *policies_));
  request_ = std::move(changed);
}

std::string Session::config_json() const { return resolved_config_json(*config_, *policies_); }

Run Session::run(const WorkloadSource& workload, const SessionOptions& options) const {
  const WorkloadSource::State& source = workload.state();
  const auto* traces = std::get_if<accelsim::TracedRun>(&source.work);
  if (traces != nullptr) check_options_for_trace(options);
  check_options(options, *config_);
  CommandFiles own_files;
  CommandFiles& files = options.files != nullptr ? *options.files : own_files;
  files.note_inputs(config_->input_files);

  RunOptions chosen{simulation_of(options, files)};
  chosen.parameters = source.parameters;
  chosen.untimed = options.untimed;
  chosen.dump_buffers = options.dump_buffers;
  chosen.kept_buffers = options.kept_buffers;
  chosen.files = &files;
  RunResults results = traces != nullptr
                           ? replay_traces(source.name, *traces, *config_, *policies_, chosen)
                           : run_workload(std::get<WorkloadFile>(source.work), *config_, *policies_, chosen);
  results.textbook = request_.textbook;
  return Run({std::move(results), policies_, request_.overrides, options.checked});
}

ProgramRun Session::exec(const ExecCommand& command, const SessionOptions& options) const {
  check_options(options, *config_);
  check_options_for_program(command, options);
  CommandFiles own_files;
  CommandFiles& files = options.files != nullptr ? *options.files : own_files;
  files.note_inputs(config_->input_files);

  std::int64_t untimed_launches = 0;
  ExecCommand counting = command;
  counting.is_timed = [&](std::int64_t number, std::string_view kernel) {
    const bool is_timed = (!command.is_timed || command.is_timed(number, kernel)) && !options.untimed;
    if (!is_timed) ++untimed_launches;
    return is_timed;
  };
  program::ProgramOutcome outcome =
      program::run_program(counting, *config_, *policies_, simulation_of(options, files), files);

  ProgramRun ended{outcome.exit_status, outcome.called_cuda};
  if (!outcome.run) return ended;
  RunResults& results = *outcome.run;
  results.textbook = request_.textbook;
  results.untimed = options.untimed;
  if (!options.untimed && untimed_launches > 0) leave_out_untimed_launches(results, untimed_launches);
  ended.run = Run({std::move(results), policies_, request_.overrides, options.checked});
  return ended;
}

}  // namespace warpsim
