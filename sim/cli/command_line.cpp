#include "warpsim/command_line.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <new>

#include "cli/command.hpp"
#include "cli/help.hpp"
#include "support/interruption.hpp"
#include "support/suggest.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const std::string_view locale = environment_value(name);
    if (!locale.empty()) return locale.find(".UTF") != locale.npos || locale.find(".utf") != locale.npos;
  }
  return false;
}

bool is_capable_terminal(int descriptor) { return isatty(descriptor) != 0 && environment_value("TERM") != "dumb"; }

int columns_of(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

TerminalStyle style_of(int descriptor) {
  return {.colour = is_capable_terminal(descriptor) && environment_value("NO_COLOR").empty(),
          .unicode = locale_is_utf8(),
          .columns = columns_of(descriptor)};
}

void apply_colour_choice(const std::string& choice, Console& console) {
  if (choice.empty() || choice == "auto") return;
  if (choice != "always" && choice != "never") {
    throw InputError(fmt::format("--color {}: expected auto, always or never", choice));
  }
  console.out_style.colour = console.error_style.colour = choice == "always";
}

Log::Level log_level(const Arguments& arguments) {
  if (arguments.has("verbose")) return Log::Level::Verbose;
  return arguments.has("quiet") ? Log::Level::Quiet : Log::Level::Normal;
}

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  if (found != commands.end()) return *found;
  std::vector<std::string> names{"help", "--help", "--version"};
  for (const Command& command : commands) names.push_back(command.name);
  std::string advice = nearest_word(name, names) ? did_you_mean(name, names) : "";
  if (std::filesystem::path(name).has_extension()) advice = fmt::format("; did you mean 'warpsim run {}'?", name);
  if (name.starts_with('-') && !nearest_word(name, {"--help", "--version"})) advice = "; options go after the command";
  throw InputError(fmt::format("unknown command {}{}\nSee 'warpsim --help'.", in_quotes(name), advice));
}

ExitStatus dispatch_command(std::span<const std::string> words, const PolicyRegistry& policies, Console& console) {
  std::vector<Command> commands = builtin_commands();
  std::ranges::stable_partition(commands, [](const Command& command) { return command.name == "run"; });
  if (words.empty()) {
    console.error << program_help(commands, console.error_style);
    return ExitStatus::BadInput;
  }
  const std::string& first = words.front();
  if (first == "--version") {
    console.out << "warpsim " << program_version() << '\n';
    return ExitStatus::Done;
  }
  if (first == "--help" || first == "-h" || first == "help") {
    console.out << (words.size() == 1 ? program_help(commands, console.out_style)
                                      : command_help(find_command(commands, words[1]), console.out_style));
    return ExitStatus::Done;
  }
  const Command& command = find_command(commands, first);
  const Arguments arguments = parse_arguments(command, words.subspan(1));
  apply_colour_choice(arguments.value("color"), console);
  if (arguments.has("help")) {
    console.out << command_help(command, console.out_style);
    return ExitStatus::Done;
  }
  const Log log(console.error, console.error_style, log_level(arguments));
  CommandFiles files;
  try {
    return command.run({arguments, policies, console, log, files});
  } catch (const Interrupted& interrupted) {
    log.warning("interrupted before there was anything to report");
    return status_after_signal(interrupted.signal);
  }
}

}  // namespace

ExitStatus run_command_line(std::span<const std::string> words, const PolicyRegistry& policies, Console console) {
  const auto fail = [&console](ExitStatus status, std::string_view message) {
    console.out.flush();
    Log(console.error, console.error_style, Log::Level::Quiet).error(message);
    return status;
  };
  try {
    const ExitStatus status = dispatch_command(words, policies, console);
    return console.out.flush() ? status : fail(ExitStatus::BadInput, "cannot write to standard output");
  } catch (const InputError& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const ToolFailure& error) {
    return fail(ExitStatus::BadInput, error.what());
  } catch (const ProgramFault& error) {
    return fail(ExitStatus::ProgramFailed, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ExitStatus::BadInput, fmt::format("{}: {}", error.path1().string(), error.code().message()));
  } catch (const std::bad_alloc&) {
    return fail(ExitStatus::BadInput, "this computer has too little memory for the run");
  } catch (const std::exception& error) {
    return fail(ExitStatus::InternalError, fmt::format("a fault in warpsim or a policy: {}", error.what()));
  }
}

int run_command_line(int argc, const char* const* argv, const PolicyRegistry& policies) {
  const std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
  const Console console{.out = std::cout,
                        .error = std::cerr,
                        .out_style = style_of(STDOUT_FILENO),
                        .error_style = style_of(STDERR_FILENO),
                        .error_is_terminal = is_capable_terminal(STDERR_FILENO)};
  return static_cast<int>(run_command_line(words, policies, console));
}

}  // namespace warpsim
