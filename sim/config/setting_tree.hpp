#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "config/gpu_config.hpp"
#include "support/json_input.hpp"

namespace warpsim {

inline constexpr int kConfigFormatVersion = 1;

/// As a config file holds it: quantities are text with a unit.
using SettingValue =
    std::variant<bool, std::int64_t, double, std::string, std::vector<std::string>, std::vector<int>, PolicyChoice>;

/// One declaration made to `Settings`, bound to its field in a GpuConfig.
struct Setting {
  enum class Type : std::uint8_t {
    Group,
    Integer,
    IntegerList,
    Real,
    Quantity,
    QuantityList,
    Switch,
    Text,
    Choice,
    Policy
  };

  Type type = Type::Group;
  std::string key{};  ///< "sm.l1.size"; empty for the root
  std::string description{};
  std::string unit{};
  /// What it may be set to, in words: "1 to 4,096".
  std::string allowed{};
  Range<double> range{};  ///< of a bare number; 0 to 0 where a unit must be given
  std::string pattern{};  ///< of a quantity's text
  std::vector<std::string> choices{};
  std::vector<PolicyDescription> policies{};
  std::vector<Setting> members{};

  // Groups have neither.
  std::function<SettingValue()> get{};
  /// Throws InputError.
  std::function<void(const JsonInput&)> set{};
  PolicyChoice* policy = nullptr;  ///< the field, where the type is Policy

  /// The last part of the key.
  [[nodiscard]] std::string name() const { return key.substr(key.rfind('.') + 1); }
  /// A member, or a member's member, by its dotted key from here; null if there is none.
  [[nodiscard]] const Setting* find(std::string_view path) const;
  /// This and everything below it, in the order declared.
  [[nodiscard]] std::vector<const Setting*> flattened() const;
  /// The end of a complaint that this group has no member `path`.
  [[nodiscard]] std::string suggestion(std::string_view path) const;
};

/// The root group. `gpu` must outlive it.
Setting setting_tree(GpuConfig& gpu, const PolicyRegistry& policies);

/// As --set takes it; a policy's own settings are left out.
std::string value_text(const SettingValue& value);

}  // namespace warpsim
