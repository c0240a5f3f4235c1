#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "exec/executor.hpp"
#include "exec/journal.hpp"
#include "runtime/sampling/steering.hpp"
#include "warpsim/errors.hpp"
#include "workload/operations.hpp"

namespace warpsim {

/// In warp instructions.
inline constexpr std::int64_t kLongestProbe = 50'000'000;

/// What sampling knows of a kernel before any launch of it.
struct KernelFacts {
  std::shared_ptr<const Program> without_values;
  /// Leaves out more, for a launch that reads nothing that it stores. Null if it would be the same.
  std::shared_ptr<const Program> without_stored_values;
  Steering steering;
  std::vector<bool> words_that_decide_paths;  ///< of its parameters
  bool depends_on_occasion = false;
  bool uses_tma = false;
};

enum class Computing : std::uint8_t { Everything, WhatSteers };

/// A launch, as sampling has to see it.
struct SampleSubject {
  Launch launch;
  UntimedOptions untimed;
  std::string why_whole;  ///< empty if the launch can be rehearsed and undone
  bool is_checked = false;
  std::uint64_t constants_digest = 0;
  /// Makes another execution of the launch with this code, which writes to the journal if there is one.
  std::function<std::unique_ptr<KernelExecution>(const std::shared_ptr<const Program>&, Journal*)> prepare_code;
  const KernelFacts* facts = nullptr;
  std::shared_ptr<const Program> steering_code{};  ///< one of those in `facts`

  [[nodiscard]] const Program& program() const { return *launch.kernel->program(); }
  [[nodiscard]] std::unique_ptr<KernelExecution> prepare(Computing what, Journal* journal) const {
    return prepare_code(what == Computing::Everything ? launch.kernel->program() : steering_code, journal);
  }
};

/// An execution that leaves out the values, and leaves memory as it was.
class ProbeRun {
 public:
  explicit ProbeRun(const SampleSubject& subject) : execution_(subject.prepare(Computing::WhatSteers, &journal_)) {}
  ProbeRun(const ProbeRun&) = delete;
  ProbeRun& operator=(const ProbeRun&) = delete;
  ~ProbeRun() { journal_.undo(); }

  [[nodiscard]] KernelExecution& execution() const { return *execution_; }

 private:
  Journal journal_;
  std::unique_ptr<KernelExecution> execution_;
};

/// Runs the cluster or block that starts at `turn`, untimed. False if it faults or does not end, as one may that needs
/// the others.
inline bool run_alone(KernelExecution& kernel, std::int64_t turn, std::int64_t most_instructions = kLongestProbe) try {
  return run_block_alone(kernel, turn, most_instructions);
} catch (const ProgramFault&) {
  return false;
}

}  // namespace warpsim
