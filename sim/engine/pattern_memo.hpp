#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace warpsim {

/// Some words that say where a warp's lanes lie relative to one another, and two that say what else matters.
struct LanePattern {  // NOLINT(*-member-init): only the chunks that are in use are filled
  static constexpr int kChunkWords = 32;
  using Chunk = std::array<std::uint32_t, kChunkWords>;

  alignas(32) std::array<Chunk, 2> chunks;
  std::uint64_t lanes;
  std::uint32_t kind;
  int chunks_used;

  [[nodiscard]] std::uint32_t hash() const {
    static constexpr Chunk kFactors = [] {
      Chunk factors{};
      std::uint32_t factor = 1;
      for (std::uint32_t& one : factors) one = (factor = factor * 747'796'405U + 2'891'336'453U) | 1U;
      return factors;
    }();
    std::uint64_t mixed = lanes + kind;
    for (int chunk = 0; chunk < chunks_used; ++chunk) {
      std::uint32_t sum = 0;
      for (int word = 0; word < kChunkWords; ++word) sum += chunks[chunk][word] * kFactors[word];
      mixed = (mixed ^ sum) * 0x9e37'79b9'7f4a'7c15;
      mixed ^= mixed >> 32U;
    }
    return static_cast<std::uint32_t>(mixed);
  }

  [[nodiscard]] bool is_like(const LanePattern& other) const {
    if (lanes != other.lanes || kind != other.kind || chunks_used != other.chunks_used) return false;
    std::uint32_t difference = 0;
    for (int chunk = 0; chunk < chunks_used; ++chunk) {
      for (int word = 0; word < kChunkWords; ++word) difference |= chunks[chunk][word] ^ other.chunks[chunk][word];
    }
    return difference == 0;
  }
};

/// Remembers what was worked out for patterns that come again and again. One that is seen only once takes no room.
template <class Value>
class PatternMemo {
 public:
  /// Null if the pattern is not worth keeping yet. `fill(value)` works it out where it is.
  template <class Fill>
  const Value* find(const LanePattern& pattern, Fill fill) {
    if (slots_.empty()) slots_.resize(kSlots);
    const std::uint32_t hash = pattern.hash();
    Slot& slot = slots_[hash % kSlots];
    if (slot.kept_hash == hash && slot.kept && slot.kept->pattern.is_like(pattern)) return &slot.kept->value;
    if (std::exchange(slot.last_miss, hash) != hash) return nullptr;

    if (!slot.kept) slot.kept = std::make_unique<Entry>();
    slot.kept_hash = hash;
    slot.kept->pattern = pattern;
    fill(slot.kept->value);
    return &slot.kept->value;
  }

 private:
  static constexpr std::uint32_t kSlots = 512;

  struct Entry {
    Value value;
    LanePattern pattern;
  };
  struct Slot {
    std::uint32_t kept_hash = 0;
    std::uint32_t last_miss = 0;
    std::unique_ptr<Entry> kept;
  };

  std::vector<Slot> slots_;
};

}  // namespace warpsim
