#pragma once

#include <cstring>
#include <type_traits>

#include "exec/tensor/aligned_terms.hpp"
#include "exec/tensor/avx512.hpp"

// The factors of floored_sum.cpp. Every type is decoded by way of `slabs`: core matrices of 16-bit elements, whose k
// is in whichever order is cheap. A vector covers a `band` of four rows, with 128 bits for each.
namespace warpsim::exec::floored {

using namespace avx512;

inline constexpr int kBands = 4;
inline constexpr int kSlabDepth = 8;

/// A factor's rank is its exponent, in a signed byte whose sums saturate. A zero has the least.
inline constexpr int kRankOfZero = -128;
/// Only with a greater factor could a zero's product seem to count. No narrow type has one.
inline constexpr int kGreatestFactorRank = 27;

/// Part of a slab. Only tf32 has bits beyond the first 16.
struct Elements {
  Bits leading;
  Bits trailing;

  [[WARPSIM_AVX512]] Elements picked(const Elements& bottom, const Order<std::uint16_t>& order) const {
    return {pick(leading, bottom.leading, order), pick(trailing, bottom.trailing, order)};
  }
};

/// Which elements are below zero and which above: a byte for each row of a slab, and a bit for each k.
struct SlabSigns {
  std::array<std::uint32_t, 2> negative;
  std::array<std::uint32_t, 2> positive;
};
using Signs = std::array<SlabSigns, 4>;

/// How factors of some width are summed: in floats if those have the digits, and otherwise in doubles.
template <int FactorBits>
struct LayoutFor {
  static constexpr int kSlabs = 32 / FactorBits;
  static constexpr int kDepth = kSlabs * kSlabDepth;
  static constexpr int kFractionBits = aligned::fraction_bits_of(FactorBits);
  static constexpr bool kIsFloat = FactorBits == 8;
  using Real = std::conditional_t<kIsFloat, float, double>;
  using Reals = std::conditional_t<kIsFloat, Floats, Doubles>;
  /// A row's 128 bits hold a group of columns.
  static constexpr int kGroupColumns = 16 / sizeof(Real);
  static constexpr int kColumnGroups = kCoreRows / kGroupColumns;
};

template <MatrixType Type>
struct Factor : aligned::Element<Type> {
  using Element = aligned::Element<Type>;
  using Layout = LayoutFor<Element::kBits>;
  static constexpr bool kIsHalf = Element::kLeastExponent > -126;
  /// The least size that is left to the general code: one that is not finite, or whose rank is too great.
  static constexpr int kLeastDeclined = Type == MatrixType::E4M3 ? 0x3f80
                                        : kIsHalf                ? Half::kInfinity
                                                                 : (kGreatestFactorRank + 128) << 7;

  /// The top or bottom four rows of a slab, from the two core matrices along k.
  [[WARPSIM_AVX512]] static Elements read(const CoreMatrix& first, const CoreMatrix& second, int slab, int half) {
    const Bits early = load(&first[std::size_t{16} * half]);
    const Bits late = load(&second[std::size_t{16} * half]);
    if constexpr (Element::kBits == 32) {
      constexpr __mmask32 kOdd = 0xaaaaaaaa;
      return {_mm512_mask_blend_epi16(kOdd, _mm512_srli_epi32(early, 16), late),
              _mm512_mask_blend_epi16(kOdd, early, _mm512_slli_epi32(late, 16)) & shorts(0xe000)};
    } else if constexpr (Element::kBits == 16) {
      return {slab == 0 ? early : late, Bits{}};
    } else {
      const Bits pairs = slab < 2 ? early : late;
      const Bits bytes = slab % 2 == 0 ? _mm512_slli_epi16(pairs, 8) : pairs & shorts(0xff00);
      return {Type == MatrixType::E4M3 ? _mm512_srai_epi16(bytes, 1) & shorts(0xbf80) : bytes, Bits{}};
    }
  }

  /// 16 bits with each element's sign and exponent, that are a zero only if it is.
  [[WARPSIM_AVX512]] static Bits summaries(const Elements& elements) {
    if constexpr (Element::kBits == 32) return elements.leading | _mm512_min_epu16(elements.trailing, shorts(1));
    return elements.leading;
  }

  [[WARPSIM_AVX512]] static Bits sizes(const Elements& elements) { return summaries(elements) & shorts(0x7fff); }

  [[WARPSIM_AVX512]] static bool are_in_range(Bits sizes) {
    return _mm512_cmpge_epu16_mask(sizes, shorts(kLeastDeclined)) == 0;
  }

  [[WARPSIM_AVX512]] static Bits ranks(Bits sizes) {
    const Bits fields = _mm512_max_epu16(_mm512_srli_epi16(sizes, kIsHalf ? 10 : 7), shorts(1));
    return _mm512_mask_add_epi16(shorts(kRankOfZero), _mm512_test_epi16_mask(sizes, sizes), fields,
                                 shorts(Element::kLeastExponent - 1));
  }

  [[WARPSIM_AVX512]] static void note_signs(const Elements& rows, int half, SlabSigns& signs) {
    signs.negative[half] = _mm512_cmpgt_epu16_mask(summaries(rows), shorts(0x8000));
    signs.positive[half] = _mm512_cmpgt_epi16_mask(summaries(rows), shorts(0));
  }

  /// Half of the values, short by Element::kHalfShortfall.
  [[WARPSIM_AVX512]] static Floats floats(const Elements& elements, int half) {
    static constexpr std::array kJoined{Order<std::uint16_t>([](int i) { return i / 2 + i % 2 * 32; }),
                                        Order<std::uint16_t>([](int i) { return i / 2 + i % 2 * 32 + 16; })};
    if (kIsHalf) return _mm512_cvtph_ps(half_of(elements.leading, half));
    return _mm512_castsi512_ps(
        pick(Element::kBits == 32 ? elements.trailing : Bits{}, elements.leading, kJoined[half]));
  }

  /// One of the kColumnGroups vectors that they fill.
  [[WARPSIM_AVX512]] static auto values(const Elements& elements, int part) {
    if constexpr (Layout::kIsFloat) {
      return floats(elements, part);
    } else {
      const Bits sixteen = _mm512_castps_si512(floats(elements, part / 2));
      return Doubles{_mm512_cvtps_pd(_mm256_castsi256_ps(half_of(sixteen, part % 2)))};
    }
  }
};

/// Fills each row's 128 bits with one of its values.
[[WARPSIM_AVX512]] inline Floats repeated(Floats values, int which) {
  return _mm512_permutevar_ps(values, words(which));
}
[[WARPSIM_AVX512]] inline Doubles repeated(Doubles values, int which) {
  return which == 0 ? _mm512_unpacklo_pd(values, values) : _mm512_unpackhi_pd(values, values);
}

/// A, with each element repeated across its row's part of a vector.
template <class Layout>
struct alignas(64) Rows {
  std::array<std::array<typename Layout::Reals, kBands>, Layout::kDepth> values;
  /// Each 16 bits have two: of a k in the first half of a slab, and of that in the second.
  std::array<std::array<Bits, kBands>, Layout::kDepth / 2> ranks;
  /// For each two slabs, words of SlabSigns' bytes: negative, positive, negative, positive.
  std::array<std::array<Bits, kBands>, (Layout::kSlabs + 1) / 2> signs;

  /// Multiplies the values by `scale`. False if one is out of range.
  template <class Type>
  [[WARPSIM_AVX512_POPCOUNT]] bool decode(const WarpGroupFactors& factors, typename Layout::Real scale) {
    constexpr int kGroup = Layout::kGroupColumns;
    static constexpr Order<std::uint16_t> kByGroupsOfK(
        [](int i) { return i / kGroup % 4 * 8 + i / (4 * kGroup) * kGroup + i % kGroup; });
    static constexpr Order<std::uint8_t> kSignsOfBand([](int i) { return i % 4 * 8 + i / 16; });
    alignas(64) std::array<Signs, 2> halves{};
    Bits greatest{};
    for (int band = 0; band < kBands; ++band) {
#pragma GCC unroll 4
      for (int slab = 0; slab < Layout::kSlabs; ++slab) {
        Elements rows = Type::read(factors.a[band / 2], factors.a[2 + band / 2], slab, band % 2);
        rows.leading ^= shorts(factors.negates ? 0x8000 : 0);
        Type::note_signs(rows, band % 2, halves[band / 2][slab]);
        greatest = _mm512_max_epu16(greatest, Type::sizes(rows));
        const Bits of_rows = Type::ranks(Type::sizes(rows));
        const Elements grouped = rows.picked(rows, kByGroupsOfK);
#pragma GCC unroll 8
        for (int k = 0; k < kSlabDepth; ++k) {
          values[slab * kSlabDepth + k][band] = repeated(Type::values(grouped, k / kGroup) * scale, k % kGroup);
        }
#pragma GCC unroll 4
        for (int k = 0; k < 4; ++k)
          ranks[4 * slab + k][band] = _mm512_shuffle_epi8(of_rows, shorts(0x0800 + 0x0202 * k));
      }
    }
    for (int pair = 0; pair < std::ssize(signs); ++pair) {
      for (int band = 0; band < kBands; ++band) {
        const Bits order = load(&kSignsOfBand) | shorts(0x0101 * (32 * pair + 4 * (band % 2)));
        signs[pair][band] = _mm512_permutexvar_epi8(order, load(&halves[band / 2]));
      }
    }
    return Type::are_in_range(greatest);
  }
};

/// Eight columns of B. For each k it has the even columns, then the odd.
template <class Layout>
struct alignas(64) Columns {
  std::array<std::array<typename Layout::Real, kCoreRows>, Layout::kDepth> values;
  std::array<std::array<std::int16_t, kCoreRows>, Layout::kDepth / 2> ranks;  ///< paired as in Rows
  Signs signs{};

  /// False if a value is out of range.
  template <class Type>
  [[WARPSIM_AVX512]] bool decode(const WarpGroupFactors::Cores& cores, bool is_transposed) {
    Bits greatest{};
#pragma GCC unroll 4
    for (int slab = 0; slab < Layout::kSlabs; ++slab) {
      const Elements top = Type::read(cores[0], cores[1], slab, 0);
      const Elements bottom = Type::read(cores[0], cores[1], slab, 1);
      std::array<Bits, 2> of_halves;
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const Orders& orders = kOrders[is_transposed ? 1 : 0][half];
        Type::note_signs(top.picked(bottom, orders.by_column), half, signs[slab]);
        const Elements by_k = top.picked(bottom, orders.by_k);
        const int first = slab * kSlabDepth + 4 * half;
        greatest = _mm512_max_epu16(greatest, Type::sizes(by_k));
        of_halves[half] = Type::ranks(Type::sizes(by_k));
#pragma GCC unroll 4
        for (int part = 0; part < Layout::kColumnGroups; ++part) {
          const auto vector = Type::values(by_k, part);
          std::memcpy(&values[first + part * 4 / Layout::kColumnGroups], &vector, sizeof vector);
        }
      }
      store(&ranks[4 * slab], (of_halves[0] & shorts(0xff)) | _mm512_slli_epi16(of_halves[1], 8));
    }
    return Type::are_in_range(greatest);
  }

  /// Of the even or odd columns, laid out as Rows::signs, or with negative and positive exchanged.
  [[nodiscard, WARPSIM_AVX512_POPCOUNT]] Bits sign_words(int pair, int parity, bool are_exchanged) const {
    static constexpr Order<std::uint8_t> kEvenColumns([](int i) { return i % 4 * 8 + i % 16 / 4 * 2; });
    const Bits order = load(&kEvenColumns) ^ shorts(0x0101 * (32 * pair + (are_exchanged ? 8 : 0) + parity));
    return _mm512_permutexvar_epi8(order, load(&signs));
  }

 private:
  /// Each picks half of a slab.
  struct Orders {
    Order<std::uint16_t> by_column;
    Order<std::uint16_t> by_k;

    constexpr Orders(int column_stride, int k_stride, int half)
        : by_column([=](int i) { return (4 * half + i / 8) * column_stride + i % 8 * k_stride; }),
          by_k([=](int i) { return (i % 4 * 2 + i % 8 / 4) * column_stride + (4 * half + i / 8) * k_stride; }) {}
  };
  static constexpr std::array kOrders{std::array{Orders(8, 1, 0), Orders(8, 1, 1)},
                                      std::array{Orders(1, 8, 0), Orders(1, 8, 1)}};
};

}  // namespace warpsim::exec::floored
