#include "workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "support/quantity_text.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"
#include "warpsim/run_options.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

/// Each is checked before the run starts, and a run keeps when each ran.
constexpr std::int64_t kMaxSteps = 10'000'000;

/// Goes through a workload's steps, following its repeats.
class StepWalker {
 public:
  /// `passes` is how many steps of the run this one stands for.
  using Visitor = std::function<bool(Step step, const JsonInput& input, std::int64_t passes)>;
  enum class Purpose : std::uint8_t {
    Run,
    Check,  ///< the passes of a repeat without an index are all alike, so one is enough
  };

  StepWalker(const StepScope& scope, Purpose purpose, Visitor visit)
      : parameters_(scope.parameters),
        scope_{parameters_, scope.buffers, scope.kernels, scope.config, scope.gpus, scope.on_mismatch},
        purpose_(purpose),
        visit_(std::move(visit)) {}

  void walk(const WorkloadFile& file) {
    if (is_bare_trace(file.document)) {
      visit_(parse_trace_launch(file, scope_), file.document, 1);
    } else {
      walk(file.document.at("steps").elements(), 1);
    }
  }

 private:
  bool walk(const std::vector<JsonInput>& steps, std::int64_t passes) {
    return std::ranges::all_of(steps, [&](const JsonInput& input) {
      check_room(input, passes);
      steps_seen_ += passes;
      if (!flag_or(input, "if", parameters_, true)) return true;
      return input.find("repeat") ? repeat(input, passes) : visit_(parse_step(input, scope_), input, passes);
    });
  }

  void check_room(const JsonInput& input, std::int64_t steps) const {
    if (steps > kMaxSteps - steps_seen_) {
      input.fail(fmt::format("with its repeats unrolled, the workload has over {} steps", with_commas(kMaxSteps)));
    }
  }

  bool repeat(const JsonInput& input, std::int64_t passes) {
    input.allow_keys({"repeat", "index", "steps", "if"});
    const std::int64_t count = evaluate_integer(input.at("repeat"), parameters_, 0, kMaxSteps);
    const std::vector<JsonInput> steps = input.at("steps").elements();
    if (count == 0 || steps.empty()) return true;
    check_room(input, passes * count * std::ssize(steps));
    if (const auto index = input.find("index")) return repeat_with_index(*index, count, steps, passes);
    if (purpose_ == Purpose::Check) return walk(steps, passes * count);
    for (std::int64_t pass = 0; pass < count; ++pass) {
      if (!walk(steps, passes)) return false;
    }
    return true;
  }

  bool repeat_with_index(const JsonInput& index, std::int64_t count, const std::vector<JsonInput>& steps,
                         std::int64_t passes) {
    const std::string& name = index.string();
    check_new_name(name, index, parameters_);
    for (std::int64_t pass = 0; pass < count; ++pass) {
      parameters_[name] = pass;
      try {
        if (!walk(steps, passes)) return false;
      } catch (const InputError& error) {
        if (purpose_ == Purpose::Run) throw;
        throw InputError(fmt::format("{} (when {} = {})", error.what(), name, pass));
      }
    }
    parameters_.erase(name);
    return true;
  }

  Parameters parameters_;
  StepScope scope_;
  Purpose purpose_;
  Visitor visit_;
  std::int64_t steps_seen_ = 0;
};

}  // namespace

Workload::Workload(WorkloadFile file, const GpuConfig& config, const std::vector<std::string>& overrides,
                   const Warn& warn)
    : file_(std::move(file)),
      config_(config),
      parameters_(resolve_parameters(file_, config, overrides)),
      gpus_(static_cast<int>(integer_or(file_.document, "gpus", parameters_, 1, kMostGpus, 1))),
      buffers_(file_.document.find("buffers"), parameters_, file_.folder, gpus_, config, file_.contents),
      kernels_(file_, parameters_, config, warn) {
  check_steps();
  if (warn) std::ranges::for_each(warnings_, warn);
  for (BufferId id = 0; id < buffers().size(); ++id) {
    if (buffers_[id].declaration.find("expect")) expectations_.emplace_back(buffers_, id);
  }
}

Parameters Workload::parameters() const {
  Parameters declared;
  for (const DeclaredParameter& parameter : declared_parameters(file_)) {
    declared.emplace(parameter.name, parameters_.at(parameter.name));
  }
  return declared;
}

std::vector<std::filesystem::path> Workload::input_files() const {
  std::vector<std::filesystem::path> paths = files_named_by(file_);
  kernels_.add_input_files(paths);
  return paths;
}

void Workload::for_each_step(const std::function<bool(Step)>& visit) {
  StepWalker({parameters_, buffers_, kernels_, config_, gpus_}, StepWalker::Purpose::Run,
             [&](Step step, const JsonInput&, std::int64_t) { return visit(std::move(step)); })
      .walk(file_);
}

void Workload::check_steps() {
  std::set<std::string> recorded;
  std::set<std::pair<const Kernel*, int>> used;
  const auto check = [&](const Step& step, const JsonInput& input, std::int64_t passes) {
    if (const auto* launch = std::get_if<Launch>(&step.action)) {
      launch_count_ += passes;
      if (used.emplace(launch->kernel.get(), step.stream.gpu).second) {
        kernel_uses_.push_back({launch->kernel, launch->shape, step.stream.gpu});
      }
    } else if (const auto* record = std::get_if<RecordEvent>(&step.action)) {
      recorded.insert(record->event);
    } else if (const auto* wait = std::get_if<WaitForEvent>(&step.action);
               wait != nullptr && !recorded.contains(wait->event)) {
      input.fail(
          fmt::format("no earlier step records {}{}", in_quotes(wait->event), did_you_mean(wait->event, recorded)));
    }
    return true;
  };
  const auto on_mismatch = [this](const JsonInput& argument, const TypeMismatch& mismatch) {
    // A file may be an old one that reinterprets its buffer on purpose, and must still open.
    const bool is_typed_in = file_.path.empty();
    if (is_typed_in && mismatch.is_surely_wrong) argument.fail(mismatch.cause + "; use u8 to pass raw bytes");
    std::string warning = is_typed_in ? mismatch.cause : fmt::format("{}: {}", argument.place(), mismatch.cause);
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  };
  StepWalker({parameters_, buffers_, kernels_, config_, gpus_, on_mismatch}, StepWalker::Purpose::Check, check)
      .walk(file_);
}

}  // namespace warpsim
