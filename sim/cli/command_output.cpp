#include "cli/command_output.hpp"

#include <fmt/format.h>

#include <cctype>
#include <ostream>

#include "support/output_file.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Operands are in capitals.
std::string spelling_of(std::string_view option) {
  return fmt::format("{}{}", std::isupper(static_cast<unsigned char>(option.front())) != 0 ? "" : "--", option);
}

}  // namespace

bool is_standard_output(const std::string& path) { return path == "-" || path == "/dev/stdout"; }

void claim_option_files(const Invocation& invocation, const std::vector<std::string_view>& options) {
  std::string_view on_standard_output;
  for (const std::string_view option : options) {
    if (!invocation.arguments.has(option)) continue;
    const std::string path = invocation.arguments.value(option);
    invocation.files.claim_output(path, spelling_of(option));
    if (!is_standard_output(path)) continue;
    if (!on_standard_output.empty()) {
      throw InputError(fmt::format("{} and {} cannot both write to standard output", spelling_of(on_standard_output),
                                   spelling_of(option)));
    }
    on_standard_output = option;
  }
}

bool write_option_file(const Invocation& invocation, std::string_view option,
                       const std::function<void(std::ostream&)>& write) {
  if (!invocation.arguments.has(option)) return false;
  const std::string path = invocation.arguments.value(option);
  if (is_standard_output(path)) {
    write(invocation.console.out);
    return true;
  }
  // So that a command that forgot to claim it still spares its inputs.
  invocation.files.claim_output(path, spelling_of(option));
  OutputFile file(invocation.files.place_for(path));
  write(file.stream());
  file.commit();
  return false;
}

bool write_option_file(const Invocation& invocation, std::string_view option, std::string_view contents) {
  return write_option_file(invocation, option, [contents](std::ostream& out) { out << contents; });
}

}  // namespace warpsim
