#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>
#include <utility>
#include <variant>

#include "exec/warp.hpp"

// Operands bound to their places in a warp. Each can be used a lane at a time (`at`, `set`) or, by the loops in
// lanewise.hpp, a chunk of 32 lanes at a time (`Chunk`). T is bool, for predicates, or a type of 32 or 64 bits.
namespace warpsim::exec {

inline constexpr int kChunkLanes = 32;
using ChunkWords = std::array<std::uint32_t, kChunkLanes>;

/// A table, because vector units load faster than they shift.
alignas(64) inline constexpr ChunkWords kLaneBits = [] {
  ChunkWords bits{};
  for (int lane = 0; lane < kChunkLanes; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

/// Copies the lanes in `mask` of one chunk of a register.
inline void store_lanes(std::uint32_t* __restrict to, const std::uint32_t* __restrict from, std::uint32_t mask) {
  if (mask == ~0U) [[likely]] {
    for (int lane = 0; lane < kChunkLanes; ++lane) to[lane] = from[lane];
    return;
  }
  for (int lane = 0; lane < kChunkLanes; ++lane) {
    const std::uint32_t keep = (mask & kLaneBits[lane]) == 0 ? ~0U : 0U;
    to[lane] = (to[lane] & keep) | (from[lane] & ~keep);
  }
}

/// Where 32 bits are.
struct Word {
  /// Writing to an immediate discards the value, as writing to RZ does.
  enum class Place : std::uint8_t { Register, Uniform, Constant, Immediate };

  Place place = Place::Immediate;
  std::uint8_t bank = 0;
  /// The index of lane 0 in Warp::registers, a uniform register's number, a byte offset, or the value itself.
  std::uint32_t where = 0;

  /// Of anything but a register.
  [[nodiscard]] std::uint32_t scalar(const Warp& warp) const {
    if (place == Place::Immediate) return where;
    if (place == Place::Uniform) return warp.uniform[where];
    std::uint32_t value = 0;
    std::memcpy(&value, (*warp.constants)[bank] + where, sizeof value);
    return value;
  }

  [[nodiscard]] std::uint32_t at(const Warp& warp, int lane) const {
    return place == Place::Register ? warp.registers[where + lane] : scalar(warp);
  }

  /// The 32 lanes from `first`: a register's own, or `scratch` filled with the scalar.
  const std::uint32_t* chunk(const Warp& warp, int first, ChunkWords& scratch) const {
    if (place == Place::Register) [[likely]]
      return warp.registers + where + first;
    const std::uint32_t value = scalar(warp);
    for (std::uint32_t& word : scratch) word = value;
    return scratch.data();
  }

  void set(Warp& warp, int lane, std::uint32_t value) const {
    if (place == Place::Register) warp.registers[where + lane] = value;
    if (place == Place::Uniform) warp.uniform[where] = value;
  }

  void store(Warp& warp, int first, const ChunkWords& words, std::uint32_t mask) const {
    if (place == Place::Register) [[likely]]
      store_lanes(warp.registers + where + first, words.data(), mask);
  }
};

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
struct Source {
  using Bits = BitsOf<T>;
  static constexpr bool kWide = sizeof(T) == 8;

  Word low{};
  Word high{};  ///< of a 64-bit value
  /// Absolute values, negations and complements are all ((bits & keep) ^ flip) + add. Set `modified` with them.
  bool modified = false;
  Bits keep = ~Bits{0};
  Bits flip = 0;
  Bits add = 0;

  [[nodiscard]] Bits modify(Bits bits) const { return ((bits & keep) ^ flip) + add; }

  /// The value, if the instruction itself holds it.
  [[nodiscard]] std::optional<Bits> immediate() const
    requires(!kWide)
  {
    return low.place == Word::Place::Immediate ? std::optional(modify(low.where)) : std::nullopt;
  }

  [[nodiscard]] T at(const Warp& warp, int lane) const {
    Bits bits = low.at(warp, lane);
    if constexpr (kWide) bits |= Bits{high.at(warp, lane)} << 32;
    return std::bit_cast<T>(modify(bits));
  }

  class Chunk {
   public:
    Chunk(const Source& source, const Warp& warp, int first) : low_(source.low.chunk(warp, first, scratch_[0])) {
      if constexpr (kWide) high_ = source.high.chunk(warp, first, scratch_[1]);
      if (source.modified) [[unlikely]]
        modify(source);
    }
    Chunk(const Chunk&) = delete;
    Chunk& operator=(const Chunk&) = delete;

    T operator[](int lane) const { return std::bit_cast<T>(bits(lane)); }

   private:
    [[nodiscard]] Bits bits(int lane) const {
      if constexpr (kWide) {
        return Bits{high_[lane]} << 32 | low_[lane];
      } else {
        return low_[lane];
      }
    }
    void modify(const Source& source) {
      alignas(32) decltype(scratch_) changed;
      for (int lane = 0; lane < kChunkLanes; ++lane) {
        const Bits value = source.modify(bits(lane));
        changed[0][lane] = static_cast<std::uint32_t>(value);
        if constexpr (kWide) changed[1][lane] = static_cast<std::uint32_t>(value >> 32);
      }
      scratch_ = changed;
      low_ = scratch_.front().data();
      if constexpr (kWide) high_ = scratch_.back().data();
    }

    alignas(32) std::array<ChunkWords, kWide ? 2 : 1> scratch_;
    const std::uint32_t* low_;
    [[no_unique_address]] std::conditional_t<kWide, const std::uint32_t*, std::monostate> high_{};
  };
};

template <>
struct Source<bool> {
  std::uint8_t index = kTruePredicate;
  bool inverted = false;

  [[nodiscard]] LaneMask mask(const Warp& warp) const { return warp.predicates[index] ^ (0 - LaneMask{inverted}); }
  [[nodiscard]] bool at(const Warp& warp, int lane) const { return (mask(warp) >> lane & 1) != 0; }

  class Chunk {
   public:
    Chunk(const Source& source, const Warp& warp, int first)
        : mask_(static_cast<std::uint32_t>(source.mask(warp) >> first)) {}
    bool operator[](int lane) const { return (mask_ & kLaneBits[lane]) != 0; }

   private:
    std::uint32_t mask_;
  };
};

template <class T>
struct Destination {
  using Value = T;
  static constexpr bool kWide = sizeof(T) == 8;

  Word low{};
  Word high{};  ///< of a 64-bit value

  [[nodiscard]] bool is_uniform() const { return low.place == Word::Place::Uniform; }

  void set(Warp& warp, int lane, T value) const {
    const auto bits = std::bit_cast<BitsOf<T>>(value);
    low.set(warp, lane, static_cast<std::uint32_t>(bits));
    if constexpr (kWide) high.set(warp, lane, static_cast<std::uint32_t>(bits >> 32));
  }

  struct Chunk {
    alignas(32) std::array<ChunkWords, sizeof(T) / 4> words;

    void set(int lane, T value) {
      const auto bits = std::bit_cast<BitsOf<T>>(value);
      words[0][lane] = static_cast<std::uint32_t>(bits);
      if constexpr (kWide) words[1][lane] = static_cast<std::uint32_t>(bits >> 32);
    }
  };

  void store(Warp& warp, int first, const Chunk& chunk, std::uint32_t mask) const {
    low.store(warp, first, chunk.words[0], mask);
    if constexpr (kWide) high.store(warp, first, chunk.words[1], mask);
  }
};

template <>
struct Destination<bool> {
  using Value = bool;

  std::uint8_t index = kDiscardedPredicate;

  [[nodiscard]] bool is_discarded() const { return index == kDiscardedPredicate; }
  [[nodiscard]] bool is_uniform() const { return index >= kFirstUniformPredicate && !is_discarded(); }

  /// Sets `lanes` from `values`. A uniform predicate becomes true if any of them is.
  void assign(Warp& warp, LaneMask lanes, LaneMask values) const {
    LaneMask& predicate = warp.predicates[index];
    if (index >= kFirstUniformPredicate) {
      predicate = (values & lanes) != 0 ? ~LaneMask{0} : 0;
    } else {
      predicate = (predicate & ~lanes) | (values & lanes);
    }
  }

  void set(Warp& warp, int lane, bool value) const { assign(warp, LaneMask{1} << lane, 0 - LaneMask{value}); }

  /// A word for each lane, gathered afterwards: beside another result, a running mask would not vectorise.
  struct Chunk {
    alignas(32) ChunkWords words;

    void set(int lane, bool value) { words[lane] = 0U - std::uint32_t{value}; }
    [[nodiscard]] std::uint32_t bits() const {
      std::uint32_t all = 0;
      for (int lane = 0; lane < kChunkLanes; ++lane) all |= words[lane] & kLaneBits[lane];
      return all;
    }
  };

  void store(Warp& warp, int first, const Chunk& chunk, std::uint32_t mask) const {
    if (!is_discarded()) assign(warp, LaneMask{mask} << first, LaneMask{chunk.bits()} << first);
  }
};

/// Two destinations, for a function that returns a std::pair. They nest.
template <class First, class Second>
struct Both {
  using Value = std::pair<typename First::Value, typename Second::Value>;

  First first;
  Second second;

  [[nodiscard]] bool is_uniform() const { return first.is_uniform() || second.is_uniform(); }

  void set(Warp& warp, int lane, const Value& value) const {
    first.set(warp, lane, value.first);
    second.set(warp, lane, value.second);
  }

  struct Chunk {
    typename First::Chunk first;
    typename Second::Chunk second;

    void set(int lane, const Value& value) {
      first.set(lane, value.first);
      second.set(lane, value.second);
    }
  };

  void store(Warp& warp, int first_lane, const Chunk& chunk, std::uint32_t mask) const {
    first.store(warp, first_lane, chunk.first, mask);
    second.store(warp, first_lane, chunk.second, mask);
  }
};

template <class First, class Second>
Both<First, Second> both(First first, Second second) {
  return {first, second};
}

/// Consecutive general registers, such as a matrix fragment. From RZ on, all read as zero and none is written.
struct RegisterBlock {
  std::uint16_t first = kNoRegister;

  [[nodiscard]] const std::uint32_t* read(const Warp& warp, int position) const {
    alignas(64) static constexpr std::array<std::uint32_t, kMaxLanes> kZeros{};
    return first == kNoRegister ? kZeros.data() : warp.row(first + position);
  }
  /// RZ gives the spare row that lies before register 0.
  [[nodiscard]] std::uint32_t* write(const Warp& warp, int position) const {
    return warp.row(first == kNoRegister ? -1 : first + position);
  }
};

/// A 32-bit address in shared, local or constant memory.
struct Offset {
  Word base{};
  Word uniform{};
  std::uint32_t scale = 1;
  std::uint32_t displacement = 0;

  [[nodiscard]] std::uint32_t at(const Warp& warp, int lane) const {
    return base.at(warp, lane) * scale + uniform.scalar(warp) + displacement;
  }
};

}  // namespace warpsim::exec
