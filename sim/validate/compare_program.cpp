#include "validate/compare_program.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/sass/kernel_name.hpp"
#include "program/run_program.hpp"
#include "support/input_file.hpp"
#include "support/subprocess.hpp"
#include "validate/program_times.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

ProgramTimes simulate_program(const RecordedProgram& recorded, const Recording& recording, const GpuConfig& config,
                              const PolicyRegistry& policies, const ComparisonOptions& options) {
  const ProgramCommand& command = recorded.command;
  const ScratchFolder scratch;
  std::string fault;
  const ExecCommand request{.program = command.file,
                            .arguments = command.arguments,
                            .compiler_flags = command.compiler_flags,
                            .on_fault = [&fault](std::string_view text) { fault = text; },
                            .directory = command.directory,
                            .output = scratch / "output"};
  const SimulationOptions simulation{.threads = options.jobs,
                                     .cold_caches = recording.cold_caches,
                                     .profiled = recording.is_profiled(),
                                     .keep_going = [](const RunProgress&) { return !Interruption::requested(); },
                                     .most_records = kAllRecords};
  // A failed run would discard the command's outputs, which here report the failure.
  CommandFiles files;
  const program::ProgramOutcome outcome = program::run_program(request, config, policies, simulation, files);
  if (Interruption::requested()) throw Interrupted();
  if (!outcome.run) throw ProgramFault(fault);
  const std::string output = read_binary_file(request.output, gibibytes(4));
  if (outcome.exit_status != 0) throw ProgramFault(program_failure_text(outcome.exit_status, output));
  if (!outcome.called_cuda) throw InputError("the program made no call to the shared CUDA runtime");

  ProgramTimes times{.printed = printed_times(output)};
  for (const LaunchResult& launch : outcome.run->launches) {
    add_launch(times, launch.program->symbol, in_nanoseconds(launch.statistics.end - launch.statistics.start));
    if (recorded.times.launches.empty()) continue;
    times.launches.emplace_back(simulated_launch(launch, *outcome.run)).name = sass::brief_name(launch.program->symbol);
  }
  for (const TransferResult& transfer : outcome.run->transfers) add_transfer(times, transfer);
  if (!std::ranges::equal(times.launches, recorded.times.launches, {}, &Observation::name, &Observation::name)) {
    throw InputError(fmt::format("the program's {} launches are not the {} of the recording", times.launches.size(),
                                 recorded.times.launches.size()));
  }
  return times;
}

}  // namespace

WorkloadComparison compare_program(const RecordedProgram& recorded, const Recording& recording, const GpuConfig& config,
                                   const PolicyRegistry& policies, const ComparisonOptions& options) {
  WorkloadComparison comparison{.name = recorded.name, .is_program = true};
  ProgramTimes simulated;
  try {
    simulated = simulate_program(recorded, recording, config, policies, options);
  } catch (const InputError& error) {
    comparison.fault = error.what();
  } catch (const ProgramFault& fault) {
    comparison.fault = fault.what();
  }
  comparison.pairings.push_back(
      {Subject::ProgramTotal, recorded.name, recorded.times.all_kernels, simulated.all_kernels});
  simulated.launches.resize(recorded.times.launches.size());
  for (std::size_t index = 0; index < simulated.launches.size(); ++index) {
    const Observation& launch = recorded.times.launches[index];
    comparison.pairings.push_back({Subject::Kernel, fmt::format("{} {}:{}", recorded.name, index + 1, launch.name),
                                   launch, simulated.launches[index]});
  }
  // By name, since a program with races may launch its kernels more or less often.
  const auto pair_up = [&](Subject subject, std::vector<Observation> ProgramTimes::* list) {
    for (const Observation& measured : recorded.times.*list) {
      const auto found = std::ranges::find(simulated.*list, measured.name, &Observation::name);
      comparison.pairings.push_back({subject, recorded.name + " " + measured.name, measured,
                                     found != (simulated.*list).end() ? *found : Observation()});
    }
  };
  pair_up(Subject::ProgramKernel, &ProgramTimes::kernels);
  pair_up(Subject::ProgramTransfer, &ProgramTimes::transfers);
  pair_up(Subject::PrintedTime, &ProgramTimes::printed);
  return comparison;
}

}  // namespace warpsim
