#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "support/enum_array.hpp"
#include "support/json_input.hpp"

namespace warpsim {

struct Setting;

/// How a setting's value is known.
enum class Provenance : std::uint8_t {
  Datasheet,  ///< the maker or the driver states it
  Measured,   ///< a microbenchmark isolates it
  Fitted,     ///< it was chosen so that simulated times or counts match a card's
  Assumed,
  Count
};

inline constexpr EnumArray<Provenance, std::string_view> kProvenanceNames{
    {"datasheet", "measured", "fitted", "assumed"}};

/// The provenance of each of a config's values. One that nothing vouches for is assumed.
class Provenances {
 public:
  /// Takes a file's "provenance": for each kind, a list of settings or groups, of which the narrowest counts.
  void read(const JsonInput& lists, const Setting& root, const std::string& config);
  /// For a value that has changed.
  void forget(const std::string& key) { claims_.erase(key); }

  /// What `config` itself vouches for. To it, a value that it inherits is assumed.
  [[nodiscard]] Provenance own(const std::string& key, const std::string& config) const;
  /// "measured", or "measured (h100)" where `config` has that from one that it extends.
  [[nodiscard]] std::string text_of(const std::string& key, const std::string& config) const;

 private:
  struct Claim {
    Provenance provenance;
    std::string config;
  };

  std::map<std::string, Claim> claims_;
};

}  // namespace warpsim
