#include "support/subprocess.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <boost/process/search_path.hpp>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "support/input_file.hpp"
#include "support/output_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// The child leads a process group, so that what it has started ends with it.
void await_tool(ChildProcess& child) {
  using namespace std::chrono_literals;
  while (!child.ends_within(2ms) && !Interruption::requested()) {
  }
  if (!Interruption::requested()) return;
  killpg(child.id(), SIGTERM);
  child.ends_within(500ms);
  killpg(child.id(), SIGKILL);
  throw Interrupted();
}

/// Compilers end with the same status for these as for a mistake in the source.
bool blames_the_host(const std::string& errors) {
  constexpr std::array kCauses{
      "No space left on device", "Disk quota exceeded",       "File size limit exceeded", "Cannot allocate memory",
      "out of memory",           "Memory allocation failure", "died due to signal",       "signal terminated program"};
  return errors.ends_with("Killed\n") ||
         std::ranges::any_of(kCauses, [&](const char* cause) { return errors.find(cause) != std::string::npos; });
}

void require_own_verdict(const std::string& tool, int status, const ToolOutput& output, const ScratchFolder& scratch) {
  // A shell passes on its command's signal as 128 and the number, and says 126 or 127 if it cannot start it.
  constexpr int kFirstOfShell = 126;
  constexpr int kLastOfShell = 128 + 31;
  if (WIFSIGNALED(status)) throw ToolFailure(fmt::format("{} died: {}", tool, strsignal(WTERMSIG(status))));
  std::error_code unknown;
  if (space(scratch.path(), unknown).available == 0) {
    throw ToolFailure(fmt::format("{} has no room in {}", tool, scratch.path().parent_path().string()));
  }
  const int code = WEXITSTATUS(status);
  if ((code >= kFirstOfShell && code <= kLastOfShell) || (code != 0 && blames_the_host(output.errors))) {
    throw ToolFailure(fmt::format("{} failed with status {}:\n{}", tool, code, output.errors));
  }
}

}  // namespace

std::filesystem::path find_program(const std::filesystem::path& program) {
  if (program.has_parent_path()) return program;
  std::string found = boost::process::search_path(program.string()).string();
  if (!found.empty()) return found;
  std::error_code absent;
  throw InputError(fmt::format("{} was not found on PATH{}", program.string(),
                               exists(program, absent) ? "; write ./" + program.string() : ""));
}

ProgramCall resolve_program(const std::filesystem::path& program, std::vector<std::string> arguments) {
  const bool is_executable = program.has_parent_path() && access(program.c_str(), X_OK) == 0;
  if (extension_of(program) != ".py" || is_executable || !is_ordinary_file(program))
    return {find_program(program), std::move(arguments)};
  arguments.insert(arguments.begin(), program.string().starts_with('-') ? "." / program : program);
  return {find_program("python3"), std::move(arguments)};
}

ToolOutput run_tool(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                    const std::filesystem::path& directory, Environment environment) {
  const std::string path = find_program(program);
  const ScratchFolder scratch;
  const std::string out = scratch / "out";
  const std::string errors = scratch / "errors";
  ChildProcess child(path, arguments, {directory, std::move(environment), out, errors, /*leads_group=*/true});
  await_tool(child);
  const int status = child.status();
  ToolOutput output{status == 0, read_binary_file(out, gibibytes(4)), read_binary_file(errors, gibibytes(1)),
                    WEXITSTATUS(status)};
  require_own_verdict(program.filename(), status, output, scratch);
  return output;
}

ScratchFolder::ScratchFolder() {
  const char* parent = std::getenv("TMPDIR");
  std::string name =
      std::filesystem::absolute(parent == nullptr || *parent == '\0' ? "/tmp" : parent) / "warpsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw ToolFailure(fmt::format("cannot make the folder {}: {}", name, std::generic_category().message(errno)));
  }
  path_ = name;
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const try {
  write_output_file(path_ / name, contents);
  return path_ / name;
} catch (const InputError& error) {
  throw ToolFailure(error.what());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace warpsim
