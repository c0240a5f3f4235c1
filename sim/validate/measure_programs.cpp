#include "validate/measure_programs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/sass/compiler.hpp"
#include "frontend/sass/kernel_name.hpp"
#include "runtime/hardware/program_tracer.hpp"
#include "support/input_file.hpp"
#include "support/suggest.hpp"
#include "validate/measure.hpp"
#include "validate/profiler.hpp"
#include "validate/program_times.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// A program that is ready to run on the card, each time as a new process.
class CardProgram {
 public:
  CardProgram(const ProgramCommand& command, const CompiledKernelSource& source, CommandFiles& files)
      : command_(command), call_(resolve_program(command.file, command.arguments)) {
    if (extension_of(command.file) != ".cu") return;
    const sass::Product built = sass::compile_cuda_program(source, {});
    files.note_inputs(built.input_files);
    call_.executable = scratch_.write(command.file.stem().string(), built.bytes);
    permissions(call_.executable, std::filesystem::perms::owner_all);
  }

  /// Tracing slows the host's calls, so the times that a program prints come from further runs without it.
  [[nodiscard]] ProgramTimes trace() const {
    const ProgramTracer tracer;
    const bool prints_times = !printed_times(run(tracer.environment())).empty();
    const ProgramTrace trace = tracer.read();
    ProgramTimes times;
    for (const auto& [symbol, duration] : trace.kernels) add_launch(times, symbol, in_nanoseconds(duration));
    for (const TransferResult& transfer : trace.transfers) add_transfer(times, transfer);
    if (prints_times) times.printed = printed_times(run(environment_with()));
    return times;
  }

  [[nodiscard]] std::vector<Observation> profile(ProfileKind kind, bool cold_caches) const {
    std::vector<std::string> words{call_.executable};
    words.insert(words.end(), call_.arguments.begin(), call_.arguments.end());
    std::vector<Observation> launches = profile_kernels(words, kind, cold_caches);
    if (launches.empty()) throw InputError("Nsight Compute saw the program launch no kernel");
    return launches;
  }

 private:
  /// Returns what it printed.
  [[nodiscard]] std::string run(const Environment& environment) const {
    const ToolOutput output = run_tool(call_.executable, call_.arguments, command_.directory, environment);
    std::string printed = output.out + output.errors;
    if (output.succeeded) return printed;
    throw ProgramFault(fmt::format("{}: on the card, {}", command_.file.stem().string(),
                                   program_failure_text(output.exit_status, printed)));
  }

  const ProgramCommand& command_;
  ScratchFolder scratch_;
  ProgramCall call_;
};

/// Gives each launch, whose counters have been read, the median of its figures in the timed runs.
void add_times(std::vector<Observation>& launches, const std::vector<std::vector<Observation>>& runs,
               const std::string& program) {
  for (const std::vector<Observation>& run : runs) {
    if (std::ranges::equal(run, launches, {}, &Observation::name, &Observation::name)) continue;
    throw InputError(
        fmt::format("{} launches other kernels from run to run, so --each-launch cannot match them", program));
  }
  for (std::size_t index = 0; index < launches.size(); ++index) {
    std::vector<Observation> timed(runs.size());
    std::ranges::transform(runs, timed.begin(), [index](const auto& run) { return run[index]; });
    Observation launch = median_observation(timed);
    launch.figures.merge(launches[index].figures);
    launch.name = sass::brief_name(launch.name);
    launches[index] = std::move(launch);
  }
}

ProgramTimes profile_runs(const CardProgram& program, const std::string& name, const ProgramMeasureRequest& request) {
  std::vector<std::vector<Observation>> runs(request.repeats);
  std::vector<ProgramTimes> sums;
  for (std::vector<Observation>& run : runs) {
    run = program.profile(ProfileKind::Times, request.cold_caches);
    ProgramTimes& sum = sums.emplace_back();
    for (const Observation& launch : run) add_launch(sum, launch.name, launch.find(kDurationKey).value_or(0));
  }
  ProgramTimes times = median_of_runs(sums);
  if (!request.reads_counters) return times;
  times.launches = program.profile(ProfileKind::Counters, request.cold_caches);
  add_times(times.launches, runs, name);
  return times;
}

ProgramTimes trace_runs(const CardProgram& program, int repeats) {
  std::vector<ProgramTimes> runs(repeats);
  for (ProgramTimes& run : runs) run = program.trace();
  return median_of_runs(runs);
}

}  // namespace

Recording measure_programs(const CardDescription& card, const std::string& architecture,
                           const ProgramMeasureRequest& request, CommandFiles& files) {
  Recording recording{.card = card,
                      .cold_caches = request.cold_caches,
                      .timer = request.profiled ? "nsight_compute" : "cupti",
                      .repeats = request.repeats};
  for (const ProgramCommand& command : request.programs) {
    const std::string name = command.file.stem();
    if (std::ranges::count(recording.programs, name, &RecordedProgram::name) > 0) {
      throw InputError(fmt::format("two programs are called {}", in_quotes(name)));
    }
    recording.programs.push_back({name, command});
    if (extension_of(command.file) == ".cu" && recording.compiler.empty()) recording.compiler = compiler_version();
  }
  for (auto& [name, command, times] : recording.programs) {
    request.note(fmt::format("timing {}", name));
    const CardProgram program(
        command,
        {.path = command.file, .architecture = architecture, .flags = command.compiler_flags, .warn = request.warn},
        files);
    times = request.profiled ? profile_runs(program, name, request) : trace_runs(program, request.repeats);
  }
  return recording;
}

}  // namespace warpsim
