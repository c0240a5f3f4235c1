#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "warpsim/errors.hpp"
#include "warpsim/policy.hpp"
#include "warpsim/run.hpp"
#include "warpsim/run_options.hpp"
#include "warpsim/workload.hpp"

namespace warpsim {

struct GpuConfig;

struct ProgramRun {
  int exit_status = 0;
  bool called_cuda = false;
  /// Nothing after a kernel's fault.
  std::optional<Run> run{};
  /// Launches that only computed, because the command did not choose them for timing.
  std::int64_t untimed_launches = 0;
};

/// A described GPU on which to simulate. Each run starts on a new one, with empty memory and caches. docs/library.md
/// has examples. Failures are the exceptions of errors.hpp, with the command line's messages.
class Session {
 public:
  explicit Session(ConfigRequest request, PolicyRegistry policies = builtin_policies());

  /// As --set KEY=VALUE. If it is refused, nothing changes; so settings that must change together go in the request.
  void set(const std::string& key, const std::string& value);
  /// Every setting, as the text of a config file.
  [[nodiscard]] std::string config_json() const;
  /// Defined within warpsim only.
  [[nodiscard]] const GpuConfig& config() const { return *config_; }

  /// As `warpsim run`. A kernel's fault is a ProgramFault.
  [[nodiscard]] Run run(const WorkloadSource& workload, const SessionOptions& options = {}) const;
  /// As `warpsim exec`. The program is a child process, by default with this one's standard streams.
  [[nodiscard]] ProgramRun exec(const ExecCommand& command, const SessionOptions& options = {}) const;

 private:
  ConfigRequest request_;
  std::shared_ptr<const PolicyRegistry> policies_;
  std::shared_ptr<const GpuConfig> config_;
};

}  // namespace warpsim
