#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "exec/floating/lane_math.hpp"
#include "exec/tensor/warp_group_factors.hpp"

// The factors of an aligned sum, decoded and laid out so that each lane of a vector is a lane of the sum's registers.
// The order of a sum's terms does not matter, so k is replaced by a `slot`: whichever order B decodes into cheaply.
namespace warpsim::exec::aligned {

template <class T>
using Lanes = std::array<T, kCoreWords>;
/// As Products::registers: the even and odd columns of the upper rows, then of the lower.
inline constexpr int kTileSums = 4 * kCoreWords;
template <class T>
using Tile = std::array<T, kTileSums>;

inline constexpr int kMaxSlots = 64;

/// What a sum keeps of each term, below the exponent that it is aligned to.
constexpr int fraction_bits_of(int factor_bits) { return factor_bits == 8 ? 13 : 25; }
/// What it keeps of an fp32 result.
constexpr std::uint32_t kept_bits_of(int fraction_bits) { return ~0U << std::max(23 - fraction_bits, 0); }

// A rank is an exponent in 16 bits, offset so that the sum of two also tells what kind of product they make.
inline constexpr int kRankOfOne = 1024;
inline constexpr int kRankOfZero = 0;
inline constexpr int kRankOfNonFinite = 8192;
/// What a sparse A leaves out is not a zero: an infinity opposite it has no effect.
inline constexpr int kRankOfAbsent = -kRankOfNonFinite;

/// A subnormal number is not normalised, so it ranks as the least normal one does.
inline std::int32_t rank_of(float value, int least_exponent) {
  const auto size = static_cast<std::int32_t>(bits_of(value) & ~kFloatSign);
  const std::int32_t finite = std::max(size >> 23, least_exponent + 127) + (kRankOfOne - 127);
  return size == 0 ? kRankOfZero : size >= std::int32_t{kFloatInfinity} ? kRankOfNonFinite : finite;
}

inline std::uint32_t rank_pair(std::int32_t even, std::int32_t odd) {
  return (static_cast<std::uint32_t>(even) & 0xffff) | static_cast<std::uint32_t>(odd) << 16;
}

/// A, with each element in all four lanes of its row, and its rank in both halves of a word.
struct Rows {
  struct Slot {
    std::array<Lanes<float>, 2> values;  ///< the upper rows and the lower
    std::array<Lanes<std::uint32_t>, 2> ranks;
  };
  alignas(64) std::array<Slot, kMaxSlots> slots;
};

/// Eight columns of B, as four pairs for each slot.
struct Columns {
  alignas(64) std::array<std::array<float, std::size_t{4} * kMaxSlots>, 2> values;  ///< the even columns and the odd
  alignas(64) std::array<std::uint32_t, std::size_t{4} * kMaxSlots> ranks;
};

template <MatrixType Type>
struct Element {
  static constexpr MatrixType kType = Type;
  static constexpr int kBits = kMatrixTypeBits[Type];
  static constexpr int kPerWord = 32 / kBits;
  static constexpr int kPerCore = 4 * kPerWord;
  static constexpr int kLeastExponent = Type == MatrixType::E4M3                              ? -6
                                        : Type == MatrixType::F16 || Type == MatrixType::E5M2 ? -14
                                                                                              : -126;

  /// Narrower types are decoded as halves. Those of E4M3 are too small by this power of two.
  static constexpr int kHalfShortfall = Type == MatrixType::E4M3 ? 8 : 0;

  /// In the low 16 bits.
  static std::uint32_t as_16_bits(std::uint32_t word, int part) {
    const std::uint32_t bits = word >> (part * kBits);
    if constexpr (Type == MatrixType::E4M3) {
      return choose((bits & 0x7f) == 0x7f, kHalfNan, (bits & 0x7f) << 7 | (bits & 0x80) << 8);
    } else {
      return (Type == MatrixType::E5M2 ? bits << 8 : bits) & 0xffff;
    }
  }

  static float value(std::uint32_t word, int part) {
    if constexpr (Type == MatrixType::Tf32) {
      return as_float(word & 0xffffe000);
    } else if constexpr (Type == MatrixType::Bf16) {
      return Bfloat::widen(as_16_bits(word, part));
    } else {
      return Half::widen(as_16_bits(word, part)) * (1 << kHalfShortfall);
    }
  }

  /// As rank_of, for twice as many lanes at once.
  static std::int16_t rank_of_16_bits(std::int16_t bits) {
    constexpr bool kIsBfloat = Type == MatrixType::Bf16;
    constexpr std::int16_t kInfinity = kIsBfloat ? Bfloat::kInfinity : Half::kInfinity;
    const auto size = static_cast<std::int16_t>(bits & 0x7fff);
    const auto field = std::max<std::int16_t>(static_cast<std::int16_t>(size >> (kIsBfloat ? 7 : 10)), 1);
    const auto finite = static_cast<std::int16_t>(field + (kRankOfOne + kLeastExponent - 1));
    return size == 0 ? std::int16_t{kRankOfZero} : size >= kInfinity ? std::int16_t{kRankOfNonFinite} : finite;
  }

  static int slot_of(int k, bool b_is_transposed) {
    return b_is_transposed ? k : k / kPerCore * kPerCore + k % kPerWord * 4 + k % kPerCore / kPerWord;
  }
};

/// Calls `action` with the Element of a floating-point factor's type.
template <class Action>
void with_element(MatrixType type, Action action) {
  using enum MatrixType;
  if (type == F16) return action(Element<F16>());
  if (type == Bf16) return action(Element<Bf16>());
  if (type == Tf32) return action(Element<Tf32>());
  if (type == E4M3) return action(Element<E4M3>());
  action(Element<E5M2>());
}

/// One element from each word of a core matrix of A.
struct RowElements {
  alignas(64) Lanes<float> values;
  alignas(64) Lanes<std::uint32_t> ranks;

  template <class Element>
  RowElements(Element /*type*/, const CoreMatrix& core, int part, bool negates) {
    const std::uint32_t sign = negates ? kFloatSign : 0;
    for (int lane = 0; lane < kCoreWords; ++lane) {
      values[lane] = as_float(bits_of(Element::value(core[lane], part)) ^ sign);
      const std::int32_t rank = rank_of(values[lane], Element::kLeastExponent);
      ranks[lane] = rank_pair(rank, rank);
    }
  }

  void place(int row, int word, int half, Rows::Slot& slot) const {
    std::fill_n(&slot.values[half][std::size_t{4} * row], 4, values[4 * row + word]);
    std::fill_n(&slot.ranks[half][std::size_t{4} * row], 4, ranks[4 * row + word]);
  }
};

template <class Host, class Element>
void decode_rows(Element type, const WarpGroupFactors& factors, Rows& rows) {
  if (factors.places) {
    for (int slot = 0; slot < factors.b_cores() * Element::kPerCore; ++slot) {
      for (int half = 0; half < 2; ++half) {
        rows.slots[slot].values[half].fill(0);
        rows.slots[slot].ranks[half].fill(rank_pair(kRankOfAbsent, kRankOfAbsent));
      }
    }
  }
  for (int core = 0; core < std::ssize(factors.a); ++core) {
    const int half = core % 2;
    for (int part = 0; part < Element::kPerWord; ++part) {
      const RowElements elements(type, factors.a[core], part, factors.negates);
      for (int word = 0; word < 4; ++word) {
        const int stored = core / 2 * Element::kPerCore + word * Element::kPerWord + part;
        if (factors.places) {
          for (int row = 0; row < kCoreRows; ++row) {
            const int k = (*factors.places)[half * kCoreRows + row][stored];
            elements.place(row, word, half, rows.slots[Element::slot_of(k, factors.b_is_transposed)]);
          }
        } else {
          Host::spread(elements, word, half, rows.slots[Element::slot_of(stored, factors.b_is_transposed)]);
        }
      }
    }
  }
}

/// A core matrix's words as [parity of the row][word][row / 2].
struct SplitCore {
  alignas(64) std::array<std::array<std::uint32_t, kCoreWords / 2>, 2> words;
};

/// Decodes eight slots, from words that hold an even column and an odd one in 16 bits each.
template <class Host, class Element>
void decode_pairs(const CoreMatrix& pairs, int first, Columns& columns) {
  float* even = &columns.values[0][first];
  float* odd = &columns.values[1][first];
  if constexpr (Element::kType == MatrixType::Bf16) {
    for (int i = 0; i < kCoreWords; ++i) {
      even[i] = Bfloat::widen(pairs[i]);
      odd[i] = Bfloat::widen(pairs[i] >> 16);
    }
  } else {
    Host::widen_halves(pairs, even, odd);
  }
  if constexpr (Element::kHalfShortfall != 0) {
    for (int i = 0; i < kCoreWords; ++i) {
      even[i] *= 1 << Element::kHalfShortfall;
      odd[i] *= 1 << Element::kHalfShortfall;
    }
  }
  using Ranks = std::array<std::int16_t, std::size_t{2} * kCoreWords>;
  alignas(64) auto ranks = std::bit_cast<Ranks>(pairs);
  for (std::int16_t& rank : ranks) rank = Element::rank_of_16_bits(rank);
  std::memcpy(&columns.ranks[first], ranks.data(), sizeof ranks);
}

template <class Host, class Element>
void decode_core(const CoreMatrix& core, int first, Columns& columns) {
  constexpr int kWords = kCoreWords / 2;
  SplitCore split;
  Host::split(core, split);
  const auto& [even, odd] = split.words;
  if constexpr (Element::kBits == 32) {
    for (int i = 0; i < kWords; ++i) {
      const float left = columns.values[0][first + i] = Element::value(even[i], 0);
      const float right = columns.values[1][first + i] = Element::value(odd[i], 0);
      columns.ranks[first + i] =
          rank_pair(rank_of(left, Element::kLeastExponent), rank_of(right, Element::kLeastExponent));
    }
  } else {
    for (int part = 0; part < Element::kPerWord; part += 2) {
      alignas(64) CoreMatrix pairs;
      for (int i = 0; i < kWords; ++i) {
        pairs[i] = Element::as_16_bits(even[i], part) | Element::as_16_bits(odd[i], part) << 16;
        pairs[kWords + i] = Element::as_16_bits(even[i], part + 1) | Element::as_16_bits(odd[i], part + 1) << 16;
      }
      decode_pairs<Host, Element>(pairs, first + part * kWords, columns);
    }
  }
}

template <class Host, class Element>
void decode_columns(Element /*type*/, const WarpGroupFactors& factors, const WarpGroupFactors::Cores& cores,
                    Columns& columns) {
  for (int deep = 0; deep < factors.b_cores(); ++deep) {
    const int first = 4 * deep * Element::kPerCore;
    if (Element::kBits == 16 && factors.b_is_transposed) {
      decode_pairs<Host, Element>(cores[deep], first, columns);
    } else {
      decode_core<Host, Element>(cores[deep], first, columns);
    }
  }
}

}  // namespace warpsim::exec::aligned
