#include "warpsim/policy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "warpsim/errors.hpp"

namespace warpsim {

void PolicyRegistry::insert(Entry entry) {
  const bool taken = std::ranges::any_of(entries_, [&](const Entry& other) {
    return other.kind == entry.kind && other.description.name == entry.description.name;
  });
  if (taken) throw InputError(fmt::format("two {} policies are named '{}'", entry.kind, entry.description.name));
  entries_.push_back(std::move(entry));
}

const PolicyRegistry::Entry& PolicyRegistry::find(const std::string& kind, const std::string& name) const {
  for (const Entry& entry : entries_) {
    if (entry.kind == kind && entry.description.name == name) return entry;
  }
  throw InputError(fmt::format("there is no {} policy named '{}'", kind, name));
}

std::map<std::string, double> PolicyRegistry::with_defaults(const PolicyDescription& description,
                                                            const PolicyChoice& choice) {
  std::map<std::string, double> values = choice.settings;
  for (const PolicySetting& setting : description.settings) values.try_emplace(setting.name, setting.default_value);
  return values;
}

}  // namespace warpsim
