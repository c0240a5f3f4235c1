#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace warpsim {

/// Variables as NAME=VALUE.
using Environment = std::vector<std::string>;

/// This process's, with `changes` in place of its own values.
Environment environment_with(const Environment& changes = {});

struct ChildSetup {
  std::filesystem::path directory{};  ///< empty for the current one
  Environment environment = environment_with();
  /// With none, it shares this process's standard streams. With one, it has no input.
  std::filesystem::path output{};
  std::filesystem::path errors{};  ///< empty to join its output
  bool leads_group = false;
};

/// Another program, started with no shell. It is killed if it outlasts this.
class ChildProcess {
 public:
  /// Throws a ToolFailure if it cannot start.
  ChildProcess(const std::filesystem::path& program, const std::vector<std::string>& arguments, ChildSetup setup);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  [[nodiscard]] int id() const;
  bool ends_within(std::chrono::milliseconds time);
  /// Once it has ended; as waitpid gives it.
  [[nodiscard]] int status() const;

 private:
  struct Child;
  std::unique_ptr<Child> child_;
};

}  // namespace warpsim
