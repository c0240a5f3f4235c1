#include "gpu/sm/eviction_hints.hpp"

#include "gpu/cache/scramble.hpp"

namespace warpsim {
namespace {

/// The same lines are chosen every time, or none would stay.
bool is_among_share(LineAddress line, double share) {
  constexpr int kParts = 1 << 10;
  return hash_below(line_number(line), kParts) < share * kParts;
}

DeviceAddress address_of(LineAddress line) { return line_number(line) * kLineBytes; }

}  // namespace

// The fields are those that compiled `createpolicy` fills.
EvictionPriority priority_by_policy(LineAddress line, std::uint32_t l2_policy) {
  const auto field = [l2_policy](int first, int width) { return l2_policy >> first & ((1U << width) - 1); };
  constexpr unsigned kSmallestGranuleBits = 12;
  constexpr unsigned kGranules = 128;
  const bool is_range = field(27, 1) != 0;
  const DeviceAddress granule = address_of(line) >> (kSmallestGranuleBits + field(20, 4));
  const bool is_primary =
      is_range ? (granule - field(12, 7)) % kGranules < field(5, 7) : is_among_share(line, (field(20, 4) + 1) / 16.0);
  return static_cast<EvictionPriority>(is_primary ? field(25, 2) : field(24, 1));
}

EvictionPriority priority_by_window(LineAddress line, const AccessWindow& window) {
  if (address_of(line) - window.base / kLineBytes * kLineBytes >= window.bytes) return EvictionPriority::Unchanged;
  return is_among_share(line, window.hit_ratio) ? window.hit : window.miss;
}

}  // namespace warpsim
