#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/child_process.hpp"
#include "support/interruption.hpp"

namespace warpsim {

struct ToolOutput {
  bool succeeded = false;
  std::string out;
  std::string errors;
  int exit_status = 0;
};

/// The program itself, or for a bare name the one on PATH. Throws an InputError if there is none.
std::filesystem::path find_program(const std::filesystem::path& program);

struct ProgramCall {
  std::filesystem::path executable;
  std::vector<std::string> arguments;
};

/// As `find_program`, but a .py file that is not named as an executable is run by the python3 on PATH.
ProgramCall resolve_program(const std::filesystem::path& program, std::vector<std::string> arguments);

/// Runs a program to its end, with no shell, in `directory` or else the current folder. A bare name is looked for on
/// PATH. Throws a ToolFailure if it cannot start, is killed, or finds no room; and Interrupted, having ended it.
ToolOutput run_tool(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                    const std::filesystem::path& directory = {}, Environment environment = environment_with());

/// A private folder for the files that tools read and write, removed with them. Its failures are ToolFailures.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }
  /// Returns the file's path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view contents) const;

 private:
  SignalHold hold_;
  std::filesystem::path path_;
};

}  // namespace warpsim
