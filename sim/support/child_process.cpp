#include "support/child_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/io.hpp>
#include <boost/process/start_dir.hpp>
#include <system_error>
#include <thread>

#include "warpsim/errors.hpp"

namespace warpsim {

Environment environment_with(const Environment& changes) {
  Environment variables = changes;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto replaces_it = [variable](std::string_view change) {
      return variable.starts_with(change.substr(0, change.find('=') + 1));
    };
    if (std::ranges::none_of(changes, replaces_it)) variables.emplace_back(variable);
  }
  return variables;
}

struct ChildProcess::Child {
  boost::process::child process;
};

ChildProcess::ChildProcess(const std::filesystem::path& program, const std::vector<std::string>& arguments,
                           ChildSetup setup)
    : child_(std::make_unique<Child>()) {
  namespace process = boost::process;
  std::vector<char*> variables(setup.environment.size() + 1);
  std::ranges::transform(setup.environment, variables.begin(), [](std::string& variable) { return variable.data(); });
  // Boost 1.74's own environment class reads past the end of short variables.
  auto use_variables = process::extend::on_setup([&](auto& executor) { executor.env = variables.data(); });
  auto lead_group = process::extend::on_exec_setup([&](auto& /*executor*/) {
    if (setup.leads_group) setpgid(0, 0);
  });
  std::error_code failure;
  const auto start = [&](auto&&... streams) {
    return process::child(process::exe = program.string(), process::args = arguments, use_variables, lead_group,
                          process::start_dir = setup.directory.empty() ? std::string(".") : setup.directory.string(),
                          streams..., failure);
  };
  if (setup.output.empty()) {
    child_->process = start();
  } else if (setup.errors.empty()) {
    child_->process =
        start((process::std_in < process::null), (process::std_out & process::std_err) > setup.output.string());
  } else {
    child_->process = start((process::std_in < process::null), (process::std_out > setup.output.string()),
                            (process::std_err > setup.errors.string()));
  }
  if (failure) throw ToolFailure(fmt::format("cannot run {}: {}", program.string(), failure.message()));
}

ChildProcess::~ChildProcess() = default;

int ChildProcess::id() const { return child_->process.id(); }

bool ChildProcess::ends_within(std::chrono::milliseconds time) {
  constexpr std::chrono::milliseconds kBetweenLooks(2);
  for (std::error_code gone; child_->process.running(gone); time -= kBetweenLooks) {
    if (time.count() <= 0) return false;
    std::this_thread::sleep_for(kBetweenLooks);
  }
  return true;
}

int ChildProcess::status() const { return child_->process.native_exit_code(); }

}  // namespace warpsim
