#include "workload/elements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "exec/branchless.hpp"
#include "support/host_vectors.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

constexpr int kHalfSign = 0x8000;
constexpr int kHalfInfinity = 0x7C00;
constexpr int kHalfQuietNan = 0x7E00;

std::uint16_t half_bits_of(float value) {
  using exec::choose;
  const int sign = std::signbit(value) ? kHalfSign : 0;
  const float magnitude = std::abs(value);
  const auto bits = std::bit_cast<std::uint32_t>(magnitude);
  const std::uint32_t normal = (bits - ((127U - 15U) << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13;
  // Adding 0.5 leaves the value in units of 2^-24, which are a subnormal half's.
  const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(magnitude + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  const std::uint32_t finite = choose(magnitude < 0x1p-14F, subnormal, normal);
  const std::uint32_t half = choose<std::uint32_t>(std::isnan(value), kHalfQuietNan,
                                                   choose<std::uint32_t>(magnitude >= 0x1p16F, kHalfInfinity, finite));
  return static_cast<std::uint16_t>(half | static_cast<std::uint32_t>(sign));
}

double value_of_half(std::uint16_t bits) {
  const int magnitude = bits & ~kHalfSign;
  double value = std::numeric_limits<double>::quiet_NaN();
  if (magnitude < kHalfInfinity) value = std::bit_cast<float>(magnitude << 13) * 0x1p112;
  if (magnitude == kHalfInfinity) value = std::numeric_limits<double>::infinity();
  return (bits & kHalfSign) != 0 ? -value : value;
}

std::uint16_t bfloat_bits_of(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  return static_cast<std::uint16_t>(std::isnan(value) ? 0x7FFF : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16);
}

std::uint64_t wrapped_bits(std::int64_t value) { return static_cast<std::uint64_t>(value); }

std::uint64_t wrapped_bits(double value) {
  if (value >= 0x1p64) return std::numeric_limits<std::uint64_t>::max();
  if (value >= 0x1p63) return static_cast<std::uint64_t>(value);
  const auto truncated = static_cast<std::int64_t>(std::max(-0x1p63, value));
  return wrapped_bits(truncated - (static_cast<double>(truncated) > value ? 1 : 0));
}

template <class Value, class Convert>
void store_converted(std::span<const Value> values, std::byte* bytes, Convert convert) {
  for (const Value value : values) {
    const auto stored = convert(value);
    std::memcpy(bytes, &stored, sizeof stored);
    bytes += sizeof stored;
  }
}

template <class Stored, class Value>
void store_wrapped(std::span<const Value> values, std::byte* bytes) {
  if constexpr (std::is_floating_point_v<Value>) {
    // Vector units convert only what fits 32 bits.
    std::uint64_t large = 0;
    for (const Value value : values) large |= exec::all_if<std::uint64_t>(!(std::abs(value) < 0x1p30));
    const auto floor = [](Value value) {
      const auto truncated = static_cast<std::int32_t>(value);
      return static_cast<Stored>(truncated - static_cast<std::int32_t>(exec::choose(truncated > value, 1.0, 0.0)));
    };
    if (large == 0) return store_converted(values, bytes, floor);
  }
  store_converted(values, bytes, [](Value value) { return static_cast<Stored>(wrapped_bits(value)); });
}

template <class Value>
void store_as(ElementType type, std::span<const Value> values, std::byte* bytes) {
  if (type == ElementType::F64) {
    store_converted(values, bytes, [](Value value) { return static_cast<double>(value); });
  } else if (type == ElementType::F32) {
    store_converted(values, bytes, [](Value value) { return static_cast<float>(value); });
  } else if (type == ElementType::F16) {
    store_converted(values, bytes, [](Value value) { return half_bits_of(static_cast<float>(value)); });
  } else if (type == ElementType::Bf16) {
    store_converted(values, bytes, [](Value value) { return bfloat_bits_of(static_cast<float>(value)); });
  } else if (kElementBytes[type] == 1) {
    store_wrapped<std::uint8_t>(values, bytes);
  } else if (kElementBytes[type] == 2) {
    store_wrapped<std::uint16_t>(values, bytes);
  } else if (kElementBytes[type] == 4) {
    store_wrapped<std::uint32_t>(values, bytes);
  } else {
    store_wrapped<std::uint64_t>(values, bytes);
  }
}

template <class Stored>
Stored load_as(const std::byte* bytes) {
  Stored value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

/// A JSON number from 2^63 to 2^64 - 1, which no expression can hold.
bool is_large_unsigned(const JsonInput& value) {
  return value.is_integer() && value.number() > 0 &&
         value.unsigned_integer() > static_cast<std::uint64_t>(std::numeric_limits<std::int64_t>::max());
}

}  // namespace

void store_elements(ElementType type, std::span<const double> values, std::byte* bytes) {
  with_host_vectors([=] { store_as(type, values, bytes); });
}

void store_elements(ElementType type, std::span<const std::int64_t> values, std::byte* bytes) {
  with_host_vectors([=] { store_as(type, values, bytes); });
}

void store_element(ElementType type, Number value, std::byte* bytes) {
  std::visit([&](const auto one) { store_as(type, std::span(&one, 1), bytes); }, value);
}

Number load_element(ElementType type, const std::byte* bytes) {
  switch (type) {
    case ElementType::U8:
      return std::int64_t{load_as<std::uint8_t>(bytes)};
    case ElementType::I8:
      return std::int64_t{load_as<std::int8_t>(bytes)};
    case ElementType::U16:
      return std::int64_t{load_as<std::uint16_t>(bytes)};
    case ElementType::I16:
      return std::int64_t{load_as<std::int16_t>(bytes)};
    case ElementType::U32:
      return std::int64_t{load_as<std::uint32_t>(bytes)};
    case ElementType::I32:
      return std::int64_t{load_as<std::int32_t>(bytes)};
    case ElementType::F16:
      return value_of_half(load_as<std::uint16_t>(bytes));
    case ElementType::Bf16:
      return double{std::bit_cast<float>(std::uint32_t{load_as<std::uint16_t>(bytes)} << 16)};
    case ElementType::F32:
      return double{load_as<float>(bytes)};
    case ElementType::F64:
      return load_as<double>(bytes);
    default:
      return load_as<std::int64_t>(bytes);
  }
}

long double real_element(ElementType type, const std::byte* bytes) {
  if (type == ElementType::U64) return load_as<std::uint64_t>(bytes);
  return std::visit([](auto value) { return static_cast<long double>(value); }, load_element(type, bytes));
}

std::string element_text(ElementType type, const std::byte* bytes) {
  if (type == ElementType::U64) return std::to_string(load_as<std::uint64_t>(bytes));
  const Number value = load_element(type, bytes);
  if (!is_floating(type)) return number_text(value);
  if (type == ElementType::F64) return fmt::format("{}", to_real(value));
  return fmt::format("{}", static_cast<float>(to_real(value)));
}

ElementType parse_element_type(const JsonInput& name) {
  return static_cast<ElementType>(name.one_of(kElementTypeNames.items));
}

std::vector<std::byte> evaluate_element(ElementType type, const JsonInput& value, const Parameters& parameters) {
  std::vector<std::byte> bytes(static_cast<std::size_t>(kElementBytes[type]));
  if (!is_large_unsigned(value)) {
    store_element(type, is_floating(type) ? evaluate_real(value, parameters) : evaluate(value, parameters),
                  bytes.data());
  } else if (is_floating(type)) {
    store_element(type, value.number(), bytes.data());
  } else {
    store_element(type, static_cast<std::int64_t>(value.unsigned_integer()), bytes.data());
  }
  return bytes;
}

std::vector<std::byte> evaluate_scalar(ElementType type, const JsonInput& value, const Parameters& parameters) {
  std::vector<std::byte> bytes = evaluate_element(type, value, parameters);
  if (type == ElementType::U64 && is_large_unsigned(value)) return bytes;
  const Number wanted = is_large_unsigned(value) ? Number(value.number()) : evaluate(value, parameters);
  const long double stored = real_element(type, bytes.data());
  const bool fits = is_floating(type)
                        ? std::isfinite(stored)
                        : std::visit([&](auto exact) { return stored == static_cast<long double>(exact); }, wanted);
  if (!fits) value.fail(fmt::format("{} cannot hold {}", kElementTypeNames[type], number_text(wanted)));
  return bytes;
}

}  // namespace warpsim
