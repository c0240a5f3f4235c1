#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "config/load_config.hpp"
#include "config/setting_tree.hpp"
#include "config/settings_reference.hpp"

// The setting tree as JSON: its values, and its schema.
namespace warpsim {
namespace {

using ConfigJson = nlohmann::ordered_json;

/// 64 rather than 64.0.
ConfigJson plain_number(double value) {
  if (value == std::trunc(value) && std::abs(value) < 0x1p53) return static_cast<std::int64_t>(value);
  return value;
}

ConfigJson policy_json(const PolicyChoice& choice) {
  if (choice.settings.empty()) return choice.name;
  ConfigJson object{{"policy", choice.name}};
  for (const auto& [name, value] : choice.settings) object[name] = plain_number(value);
  return object;
}

ConfigJson values_json(const Setting& setting) {
  if (setting.type == Setting::Type::Group) {
    ConfigJson object = ConfigJson::object();
    for (const Setting& member : setting.members) object[member.name()] = values_json(member);
    return object;
  }
  return std::visit(
      []<class T>(const T& held) -> ConfigJson {
        if constexpr (std::is_same_v<T, PolicyChoice>) {
          return policy_json(held);
        } else if constexpr (std::is_same_v<T, double>) {
          return plain_number(held);
        } else {
          return held;
        }
      },
      setting.get());
}

ConfigJson number_schema(bool whole, Range<double> range) {
  return {{"type", whole ? "integer" : "number"},
          {"minimum", plain_number(range.minimum)},
          {"maximum", plain_number(range.maximum)}};
}

ConfigJson quantity_schema(const Setting& setting) {
  ConfigJson schema = number_schema(true, setting.range);
  schema["type"] = ConfigJson::array({"integer", "string"});
  schema["pattern"] = setting.pattern;
  return schema;
}

ConfigJson object_schema(const ConfigJson& properties) {
  return {{"type", "object"}, {"additionalProperties", false}, {"properties", properties}};
}

ConfigJson policy_schema(const Setting& setting) {
  ConfigJson forms = ConfigJson::array({ConfigJson{{"enum", setting.choices}}});
  for (const PolicyDescription& policy : setting.policies) {
    ConfigJson properties{{"policy", {{"const", policy.name}, {"description", policy.description}}}};
    for (const PolicySetting& own : policy.settings) {
      properties[own.name] = number_schema(own.whole, {own.minimum, own.maximum});
      properties[own.name]["description"] = own.description;
    }
    forms.push_back(object_schema(properties));
  }
  return {{"anyOf", forms}};
}

ConfigJson described_schema(const Setting& setting);

ConfigJson member_schemas(const Setting& group) {
  ConfigJson properties = ConfigJson::object();
  for (const Setting& member : group.members) properties[member.name()] = described_schema(member);
  return properties;
}

ConfigJson bare_schema(const Setting& setting) {
  switch (setting.type) {
    case Setting::Type::Group:
      return object_schema(member_schemas(setting));
    case Setting::Type::Integer:
      return number_schema(true, setting.range);
    case Setting::Type::IntegerList:
      return {{"type", "array"}, {"items", number_schema(true, setting.range)}};
    case Setting::Type::Real:
      return number_schema(false, setting.range);
    case Setting::Type::Quantity:
      return quantity_schema(setting);
    case Setting::Type::QuantityList:
      return {{"type", "array"}, {"items", quantity_schema(setting)}};
    case Setting::Type::Switch:
      return {{"type", "boolean"}};
    case Setting::Type::Choice:
      return {{"enum", setting.choices}};
    case Setting::Type::Policy:
      return policy_schema(setting);
    case Setting::Type::Text:
      break;
  }
  return {{"type", "string"}};
}

ConfigJson described_schema(const Setting& setting) {
  ConfigJson schema{
      {"description", setting.description + (setting.unit.empty() ? "" : fmt::format(" ({})", setting.unit))}};
  schema.update(bare_schema(setting));
  return schema;
}

std::string indented_json(const ConfigJson& json) {
  return json.dump(2, ' ', false, ConfigJson::error_handler_t::replace) + "\n";
}

ConfigJson config_json(const Setting& root) {
  ConfigJson json{{"format_version", kConfigFormatVersion}};
  json.update(values_json(root));
  return json;
}

ConfigJson provenance_schema() {
  ConfigJson lists;
  for (const std::string_view name : kProvenanceNames) {
    lists[std::string(name)] = {{"type", "array"}, {"items", {{"type", "string"}}}};
  }
  ConfigJson schema{{"description", "How the values are known: lists of settings or groups. The rest are assumed"}};
  schema.update(object_schema(lists));
  return schema;
}

}  // namespace

std::string resolved_config_json(const GpuConfig& config, const PolicyRegistry& policies) {
  GpuConfig bound = config;
  return indented_json(config_json(setting_tree(bound, policies)));
}

std::string config_file_json(const GpuConfig& config, const PolicyRegistry& policies) {
  GpuConfig bound = config;
  const Setting root = setting_tree(bound, policies);
  ConfigJson json = config_json(root);
  for (const Setting* setting : root.flattened()) {
    const Provenance provenance = config.provenances.own(setting->key, config.name);
    if (setting->type == Setting::Type::Group || provenance == Provenance::Assumed) continue;
    json["provenance"][std::string(kProvenanceNames[provenance])].push_back(setting->key);
  }
  return indented_json(json);
}

std::string config_schema_json(const PolicyRegistry& policies) {
  GpuConfig defaults;
  ConfigJson properties{
      {"$schema", {{"type", "string"}}},
      {"format_version", number_schema(true, {1, kConfigFormatVersion})},
      {"extends", {{"description", "A preset's name, or a path from this file, to start from"}, {"type", "string"}}}};
  properties["provenance"] = provenance_schema();
  properties.update(member_schemas(setting_tree(defaults, policies)));
  ConfigJson schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "A warpsim GPU config"},
                    {"$comment", "Generated by tools/update_settings_docs.sh from the settings' declarations"}};
  schema.update(object_schema(properties));
  return indented_json(schema);
}

}  // namespace warpsim
