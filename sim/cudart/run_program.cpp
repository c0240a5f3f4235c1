#include "cudart/run_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cudart/calls.hpp"
#include "cudart/linkage.hpp"
#include "exec/kernel_fault.hpp"
#include "frontend/sass/compiler.hpp"
#include "runtime/warning_list.hpp"
#include "support/input_file.hpp"
#include "support/subprocess.hpp"

namespace warpsim::cudart {
namespace {

std::string_view advice_for(std::string_view call) {
  constexpr std::string_view kTextures = "Textures and surfaces are not modelled; read global memory instead";
  constexpr std::string_view kGraphs = "CUDA graphs are not supported; launch the kernels into streams";
  constexpr std::string_view kDriver = "Give the kernel's .cu, .ptx or .cubin file to 'warpsim run' instead";
  constexpr auto kAdvice = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"Graphics", "There is no graphics interoperation; build the program without its display"},
       {"Graph", kGraphs},
       {"Capture", kGraphs},
       {"Texture", kTextures},
       {"Surface", kTextures},
       {"Array", kTextures},
       {"Library", kDriver},
       {"EntryPoint", kDriver},
       {"ExportTable", kDriver}});
  for (const auto& [word, advice] : kAdvice) {
    if (call.find(word) != std::string_view::npos) return advice;
  }
  return "docs/programs.md lists the calls that are";
}

Error error_of(const ProgramFault& fault) {
  const auto* of_thread = dynamic_cast<const KernelFault*>(&fault);
  switch (of_thread == nullptr ? FaultKind::Other : of_thread->kind()) {
    case FaultKind::OutOfBounds:
      return Error::IllegalAddress;
    case FaultKind::Misaligned:
      return Error::MisalignedAddress;
    case FaultKind::Assertion:
      return Error::Assert;
    default:
      return Error::LaunchFailure;
  }
}

/// Answers a program's calls until it ends.
class Server {
 public:
  Server(const ProgramRequest& request, const GpuConfig& gpu, const PolicyRegistry& policies, SimulationOptions options,
         const std::filesystem::path& executable, CommandFiles& files)
      : request_(request),
        warnings_(options.warn),
        print_(std::exchange(options.print, [this](std::string_view text) { printed_ += text; })),
        device_(std::make_unique<OpenDevice>(gpu, policies, asking_about_threads(std::move(options)))),
        process_(executable, request.arguments, request.directory, request.output),
        space_(device_->system().memory(), process_),
        saver_(request.save_workload.empty() ? nullptr
                                             : std::make_unique<WorkloadSaver>(request.save_workload, space_, files)),
        streams_(*device_, saver_.get()),
        code_(gpu, *device_, space_, saver_.get()),
        context_{gpu,          process_,         *device_,
                 space_,       streams_,         code_,
                 saver_.get(), request.is_timed, [this](const std::string& text) { warnings_.add(text, text); }} {
    for (const auto add : {add_copy_calls, add_device_calls, add_kernel_calls, add_memory_calls, add_stream_calls})
      add(calls_);
  }

  ProgramOutcome serve() {
    while (const std::optional<Request> request = await_request()) {
      const Error error = answer(*request);
      if (device_->stopped()) break;
      if (print_) print_("");
      process_.reply(static_cast<std::int32_t>(error), space_.take_mappings(), std::exchange(printed_, {}));
    }
    if (device_->stopped() || Interruption::requested()) process_.stop();
    ProgramOutcome outcome{process_.exit_status(), called_};
    RunResults run;
    run.workload = request_.program.stem();
    warnings_.move_into(run.warnings);
    // What the program left unfinished still belongs in the report.
    if (context_.fault == Error::None) watch_for_fault([&] { device_->finish(run); });
    if (context_.fault != Error::None) return outcome;
    if (saver_ && run.stopped_by.empty()) saver_->write(run.workload);
    outcome.run = std::move(run);
    return outcome;
  }

 private:
  SimulationOptions asking_about_threads(SimulationOptions options) {
    // The stand-in has a thread for host functions, which run only when the device calls them.
    options.host_may_write = [this] { return process_.threads() > (context_.has_callback_thread ? 2 : 1); };
    return options;
  }

  /// The GPU runs only while the program waits in a call, so that results do not depend on the host's speed. But a
  /// program may also wait by watching its memory, and a long silence is taken for that.
  std::optional<Request> await_request() {
    const auto may_be_watching = [this] {
      return (context_.callbacks_queued > 0 || space_.has_shared_memory()) && context_.fault == Error::None &&
             !streams_.is_idle();
    };
    for (std::chrono::milliseconds patience(1000); may_be_watching() && !process_.speaks_within(patience);
         patience = {}) {
      watch_for_fault([&] { context_.pass_time(nanoseconds(10'000)); });
      if (device_->stopped()) return std::nullopt;
    }
    return process_.next_request();
  }

  Error answer(const Request& request) {
    std::string_view name = request.name.data();
    context_.thread = request.thread;
    context_.per_thread_default_stream = name.ends_with("_ptsz") || name.ends_with("_ptds");
    if (context_.per_thread_default_stream) name = name.substr(0, name.rfind('_'));
    if (!name.starts_with("__cudaRegister") && !name.starts_with("__cudaUnregister") && !std::exchange(called_, true)) {
      check_loaded_libraries(request.process);
    }
    const Call* call = calls_.find(name);
    if (call == nullptr)
      throw InputError(fmt::format("the program calls {}, which is not supported. {}.", name, advice_for(name)));
    try {
      if (context_.fault == Error::None || !call->needs_gpu) {
        if (!watch_for_fault([&] { call->run(context_, request.arguments); })) return Error::None;
      }
      return context_.fault;
    } catch (const CallFailed& failure) {
      return failure.error;
    }
  }

  /// Returns whether a kernel faulted.
  bool watch_for_fault(const std::function<void()>& work) {
    try {
      work();
      return false;
    } catch (const ProgramFault& fault) {
      context_.fault = error_of(fault);
      if (print_) print_("");
      request_.on_fault(fault.what());
      return true;
    }
  }

  const ProgramRequest& request_;
  WarningList warnings_;
  std::string printed_;
  /// Given no text, it clears the terminal for the program's own.
  std::function<void(std::string_view)> print_;
  std::unique_ptr<OpenDevice> device_;
  Process process_;
  AddressSpace space_;
  std::unique_ptr<WorkloadSaver> saver_;
  Streams streams_;
  ProgramCode code_;
  Context context_;
  CallTable calls_;
  bool called_ = false;
};

std::filesystem::path build_program(const CompiledKernelSource& source, const ScratchFolder& scratch,
                                    CommandFiles& files) {
  const sass::Product built = sass::compile_cuda_program(source, {{"cudart", stand_in_library()}});
  files.note_inputs(built.input_files);
  std::filesystem::path executable = scratch.write(source.path.stem().string(), built.bytes);
  permissions(executable, std::filesystem::perms::owner_all);
  return executable;
}

/// What the program is likely to read, so that a clash is refused before it starts.
FileList files_named_by(const std::filesystem::path& executable, const std::vector<std::string>& arguments) {
  FileList named{executable, "/dev/stdin"};
  for (const std::string& word : arguments) named.insert(named.end(), {word, word.substr(word.find('=') + 1)});
  return named;
}

}  // namespace

ProgramOutcome run_program(const ProgramRequest& request, const GpuConfig& gpu, const PolicyRegistry& policies,
                           SimulationOptions options, CommandFiles& files) {
  const ScratchFolder scratch;
  const CompiledKernelSource source{.path = request.program,
                                    .architecture = gpu.architecture,
                                    .flags = request.compiler_flags,
                                    .directory = request.directory,
                                    .warn = options.warn};
  const std::filesystem::path executable =
      extension_of(request.program) == ".cu" ? build_program(source, scratch, files) : find_program(request.program);
  files.note_inputs(files_named_by(executable, request.arguments));
  check_linkage(executable);
  if (!request.save_workload.empty()) WorkloadSaver::claim_folder(request.save_workload, files);
  files.watch_outputs();
  try {
    ProgramOutcome outcome = Server(request, gpu, policies, std::move(options), executable, files).serve();
    if (!outcome.run || (!outcome.called_cuda && !Interruption::requested())) files.discard_earlier_outputs();
    return outcome;
  } catch (const std::runtime_error&) {
    files.discard_earlier_outputs();
    throw;
  }
}

}  // namespace warpsim::cudart
