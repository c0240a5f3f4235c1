#include "frontend/sass/architecture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "warpsim/errors.hpp"

namespace warpsim::sass {

const Architecture& find_architecture(std::string_view name) {
  if (name.empty()) return kArchitectures.front();
  std::vector<std::string_view> names;
  for (const Architecture& architecture : kArchitectures) {
    if (name == architecture.name || name == fmt::format("sm_{}", architecture.number)) return architecture;
    names.push_back(architecture.name);
  }
  throw InputError(fmt::format("code for {} cannot be run; the architectures are {}", name, fmt::join(names, ", ")));
}

}  // namespace warpsim::sass
