#pragma once

#include <bit>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "support/expression.hpp"
#include "workload/byte_source.hpp"

namespace warpsim {

/// A buffer's initial contents, as an expression of the index sees them.
struct InitialArray {
  ElementType type = ElementType::F32;
  std::int64_t count = 0;
  SharedBytes bytes;
};

/// What the text of some values may refer to.
struct ValueScope {
  const Parameters& parameters;
  const std::filesystem::path& folder;
  /// Throws an InputError that gives the cause alone.
  std::function<InitialArray(const std::string& name)> find_array;
};

struct Values {
  SharedBytes bytes;
  /// Of a list or a file; formulas go on for ever.
  std::optional<std::int64_t> count{};
};

/// Reads any form of "init". A formula does no work until its bytes are read, and may then throw InputError.
Values parse_values(const JsonInput& input, ElementType type, const ValueScope& scope);

/// Refuses values that are not `count` in number, or that fail at the first or the last index.
void check_values(const Values& values, const JsonInput& input, ElementType type, std::int64_t first,
                  std::int64_t count);

/// The SplitMix64 sequence that "uniform" uses, from its number `first` on.
class SplitMix {
 public:
  constexpr SplitMix(std::uint64_t seed, std::uint64_t first) : state_(((seed << 32) + first) * kGamma) {}

  constexpr std::uint64_t next() {
    std::uint64_t z = state_ += kGamma;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  /// A number's top 24 bits, as a fraction of one. They are put in a double's place, as AVX2 cannot convert 64 bits.
  static constexpr double fraction_of(std::uint64_t number) {
    return std::bit_cast<double>(std::bit_cast<std::uint64_t>(0x1p28) | number >> 40) - 0x1p28;
  }

 private:
  static constexpr std::uint64_t kGamma = 0x9E3779B97F4A7C15;

  std::uint64_t state_;
};

}  // namespace warpsim
