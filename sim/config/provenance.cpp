#include "config/provenance.hpp"

#include <fmt/format.h>

#include "config/setting_tree.hpp"
#include "support/suggest.hpp"

namespace warpsim {

void Provenances::read(const JsonInput& lists, const Setting& root, const std::string& config) {
  lists.allow_keys({kProvenanceNames.begin(), kProvenanceNames.end()});
  // In the order of their keys, so that a group comes before its members.
  std::map<std::string, Provenance> named;
  for (const Provenance provenance : all_values<Provenance>()) {
    const auto list = lists.find(kProvenanceNames[provenance]);
    if (!list) continue;
    for (const JsonInput& element : list->elements()) {
      const std::string& key = element.string();
      if (key.empty() || root.find(key) == nullptr) {
        element.fail(fmt::format("unknown setting {}{}", in_quotes(key), root.suggestion(key)));
      }
      if (!named.emplace(key, provenance).second) element.fail(fmt::format("{} is listed twice", in_quotes(key)));
    }
  }
  for (const auto& [key, provenance] : named) {
    for (const Setting* setting : root.find(key)->flattened()) claims_[setting->key] = {provenance, config};
  }
}

Provenance Provenances::own(const std::string& key, const std::string& config) const {
  const auto claim = claims_.find(key);
  return claim == claims_.end() || claim->second.config != config ? Provenance::Assumed : claim->second.provenance;
}

std::string Provenances::text_of(const std::string& key, const std::string& config) const {
  const auto claim = claims_.find(key);
  const Provenance provenance = claim == claims_.end() ? Provenance::Assumed : claim->second.provenance;
  std::string text(kProvenanceNames[provenance]);
  if (provenance == Provenance::Assumed || claim->second.config == config) return text;
  return fmt::format("{} ({})", text, claim->second.config);
}

}  // namespace warpsim
