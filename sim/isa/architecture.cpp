#include "isa/architecture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <vector>

#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

const Architecture* look_up_architecture(std::string_view name) {
  for (const Architecture& architecture : kArchitectures) {
    if (name == architecture.name || name == fmt::format("sm_{}", architecture.number)) return &architecture;
  }
  return nullptr;
}

}  // namespace

const Architecture& find_architecture(std::string_view name) {
  if (name.empty()) return kArchitectures.front();
  if (const Architecture* known = look_up_architecture(name)) return *known;
  std::vector<std::string_view> names;
  names.reserve(kArchitectures.size());
  for (const Architecture& architecture : kArchitectures) names.push_back(architecture.name);
  throw InputError(fmt::format("code for {} cannot be run; the architectures are {}", name, fmt::join(names, ", ")));
}

Architecture describe_architecture(std::string_view name) {
  if (const Architecture* known = look_up_architecture(name)) return *known;
  constexpr std::string_view kPrefix = "sm_";
  Architecture other{.name = name};
  if (name.starts_with(kPrefix)) std::from_chars(name.data() + kPrefix.size(), name.data() + name.size(), other.number);
  return other;
}

}  // namespace warpsim
