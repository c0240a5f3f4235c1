#include "exec/tensor/floored_sum.hpp"

#ifdef __x86_64__

#include <limits>

#include "exec/tensor/core_sequence.hpp"
#include "exec/tensor/floored_terms.hpp"

// An aligned sum in which one fused multiply-add aligns, truncates and adds a product.
//
// The total is kept on top of a base so large that its last place is the unit that terms are truncated to. Rounding
// down then adds the floor of each product, and the total's low bits count the units. A is made slightly larger, which
// moves no positive product to another floor, and puts the floor of every negative one exactly a unit below its
// truncation. So adding the number of negative products, a count of sign bits, gives the sum of the truncations.
namespace warpsim::exec {
namespace floored {
namespace {

/// A product has at most 22 digits and is below 2^(fraction bits + 2) units. It grows by less than either's last.
template <class Layout>
constexpr double kEnlargement = 1 + 1.0 / (1 << (Layout::kFractionBits + 3));

// A sum is aligned to an exponent that is biased as a float's. Between these, floats hold its scale, base and result.
constexpr int kLeastExponent = 127 - 100;
constexpr int kGreatestExponent = 127 + 112;
static_assert(127 + kRankOfZero + kGreatestFactorRank < kLeastExponent);

/// The products fit 32 bits, but with C they can need one more. Such a total wraps to at least this size.
constexpr float kLeastWrapped = 0x1p31F - 0x1p26F;

/// 16 bits for each sum, in the order of Columns.
using Shorts = std::array<Bits, kBands>;

[[WARPSIM_AVX512]] Shorts lowest_ranks() {
  const Bits lowest = _mm512_set1_epi8(kRankOfZero);
  return {lowest, lowest, lowest, lowest};
}

template <class Layout>
[[WARPSIM_AVX512]] void rank_products(const Rows<Layout>& a, const Columns<Layout>& b, int pair, Shorts& highest) {
  const Bits columns = _mm512_castps_si512(in_each_row(&b.ranks[pair]));
#pragma GCC unroll 4
  for (int band = 0; band < kBands; ++band)
    highest[band] = _mm512_max_epi8(highest[band], _mm512_adds_epi8(columns, a.ranks[pair][band]));
}

/// The sums of 16 rows by 8 columns. Each of its vectors of words is a band's even or odd columns.
template <class Layout>
class TileSum {
 public:
  /// Aligns the sums, and starts each with C and its count of negative products. False if one is out of range.
  [[WARPSIM_AVX512_POPCOUNT]] bool start(const Rows<Layout>& a, const Columns<Layout>& b, const Shorts& rank_pairs,
                                         CoreSequence addends) {
    Shorts exponents;
    if (!align(rank_pairs, addends, exponents) && !align_zeros(a, b, addends, exponents)) return false;
#pragma GCC unroll 4
    for (int band = 0; band < kBands; ++band) {
      units_[band] = _mm512_slli_epi16(_mm512_sub_epi16(exponents[band], shorts(Layout::kFractionBits)), 7);
      const Bits scales = _mm512_sub_epi16(shorts(2 * 127 << 7), units_[band]);
#pragma GCC unroll 2
      for (int parity = 0; parity < 2; ++parity) {
        const Floats addend = _mm512_castsi512_ps(load(words_of(addends, band, parity)));
        Bits counts = _mm512_cvttps_epi32(addend * _mm512_castsi512_ps(widened(scales, parity)));
        for (int pair = 0; pair < std::ssize(a.signs); ++pair)
          counts =
              _mm512_add_epi32(counts, _mm512_popcnt_epi32(a.signs[pair][band] & b.sign_words(pair, parity, true)));
        set_total(band, parity, widened(bases_for(exponents[band]), parity), counts);
      }
    }
    return true;
  }

  [[WARPSIM_AVX512]] void add_products(const Rows<Layout>& a, const Columns<Layout>& b, int k) {
    constexpr int kDown = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
#pragma GCC unroll 4
    for (int group = 0; group < Layout::kColumnGroups; ++group) {
      const Floats columns = in_each_row(&b.values[k][group * Layout::kGroupColumns]);
#pragma GCC unroll 4
      for (int band = 0; band < kBands; ++band) {
        auto& total = totals_[band][group];
        if constexpr (Layout::kIsFloat) {
          total = _mm512_fmadd_round_ps(a.values[k][band], columns, total, kDown);
        } else {
          total = _mm512_fmadd_round_pd(a.values[k][band], _mm512_castps_pd(columns), total, kDown);
        }
      }
    }
  }

  /// False, with nothing written, if a total may have wrapped.
  [[nodiscard, WARPSIM_AVX512]] bool finish(WritableCores results) const {
    constexpr int kGreaterSize = 0xb;
    std::array<Floats, std::size_t{2} * kBands> counts;
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kBands; ++i)
      counts[i] = _mm512_cvt_roundepi32_ps(total(i / 2, i % 2), _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
    if constexpr (!Layout::kIsFloat) {
      Floats greatest = counts[0];
#pragma GCC unroll 8
      for (int i = 1; i < 2 * kBands; ++i) greatest = _mm512_range_ps(greatest, counts[i], kGreaterSize);
      if (_mm512_cmp_ps_mask(greatest, _mm512_set1_ps(kLeastWrapped), _CMP_GE_OQ) != 0) return false;
    }
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kBands; ++i) {
      const Bits sums = _mm512_castps_si512(counts[i] * _mm512_castsi512_ps(widened(units_[i / 2], i % 2)));
      store(words_of(results, i / 2, i % 2), sums & words(aligned::kept_bits_of(Layout::kFractionBits)));
    }
    return true;
  }

 private:
  template <class Word>
  static Word* words_of(CoreSequenceOf<Word> registers, int band, int parity) {
    return registers[band / 2 * 2 + parity] + std::ptrdiff_t{16} * (band % 2);
  }

  /// The even or odd columns' 16 bits, leading a word each.
  [[WARPSIM_AVX512]] static Bits widened(Bits leading, int parity) {
    return parity == 0 ? _mm512_unpacklo_epi16(Bits{}, leading) : _mm512_unpackhi_epi16(Bits{}, leading);
  }

  /// Finds the exponent that each sum is aligned to. False if one is out of range.
  [[WARPSIM_AVX512]] static bool align(const Shorts& rank_pairs, CoreSequence addends, Shorts& exponents) {
    static constexpr Order<std::uint16_t> kLeading([](int i) { return i % 8 / 4 * 32 + i / 8 * 8 + i % 4 * 2 + 1; });
    Bits farthest{};
#pragma GCC unroll 4
    for (int band = 0; band < kBands; ++band) {
      const Bits rank = _mm512_srai_epi16(_mm512_max_epi8(rank_pairs[band], _mm512_slli_epi16(rank_pairs[band], 8)), 8);
      const Bits leading = pick(load(words_of(addends, band, 0)), load(words_of(addends, band, 1)), kLeading);
      const Bits of_addends = _mm512_srli_epi16(_mm512_slli_epi16(leading, 1), 8);
      exponents[band] = _mm512_max_epi16(_mm512_add_epi16(rank, shorts(127)), of_addends);
      farthest = _mm512_max_epu16(farthest, above_least(exponents[band]));
    }
    return beyond_range(farthest) == 0;
  }

  /// Sums of nothing but zeros may be aligned anywhere. False if any other is out of range.
  [[WARPSIM_AVX512_POPCOUNT]] static bool align_zeros(const Rows<Layout>& a, const Columns<Layout>& b,
                                                      CoreSequence addends, Shorts& exponents) {
#pragma GCC unroll 4
    for (int band = 0; band < kBands; ++band) {
      std::array<Bits, 2> terms;
      for (int parity = 0; parity < 2; ++parity) {
        terms[parity] = load(words_of(addends, band, parity)) & words(~kFloatSign);
        for (int pair = 0; pair < std::ssize(a.signs); ++pair)
          terms[parity] |= a.signs[pair][band] & (b.sign_words(pair, parity, false) | b.sign_words(pair, parity, true));
      }
      const Bits packed = _mm512_packs_epi32(terms[0], terms[1]);
      if (_mm512_mask_test_epi16_mask(beyond_range(above_least(exponents[band])), packed, packed) != 0) return false;
      exponents[band] = _mm512_max_epi16(exponents[band], shorts(kLeastExponent));
    }
    return true;
  }

  [[WARPSIM_AVX512]] static Bits above_least(Bits exponents) {
    return _mm512_sub_epi16(exponents, shorts(kLeastExponent));
  }
  [[WARPSIM_AVX512]] static __mmask32 beyond_range(Bits heights) {
    return _mm512_cmpgt_epu16_mask(heights, shorts(kGreatestExponent - kLeastExponent));
  }

  /// The leading 16 bits of 1.5 * 2^n units, where n is the length of a Real's fraction.
  [[WARPSIM_AVX512]] static Bits bases_for(Bits exponents) {
    using Limits = std::numeric_limits<typename Layout::Real>;
    constexpr int kFraction = Limits::digits - 1;
    constexpr int kRebias = Limits::max_exponent - 128 + kFraction - Layout::kFractionBits;
    constexpr int kShift = kFraction % 16;
    return _mm512_add_epi16(_mm512_slli_epi16(exponents, kShift), shorts((2 * kRebias + 1) << (kShift - 1)));
  }

  [[WARPSIM_AVX512]] void set_total(int band, int parity, Bits bases, Bits counts) {
    if constexpr (Layout::kIsFloat) {
      totals_[band][parity] = _mm512_castsi512_ps(_mm512_add_epi32(bases, counts));
    } else {
      totals_[band][2 * parity] = _mm512_castsi512_pd(_mm512_unpacklo_epi32(counts, bases));
      totals_[band][2 * parity + 1] = _mm512_castsi512_pd(_mm512_unpackhi_epi32(counts, bases));
    }
  }

  /// In units.
  [[nodiscard, WARPSIM_AVX512]] Bits total(int band, int parity) const {
    if constexpr (Layout::kIsFloat) {
      return _mm512_srai_epi32(_mm512_slli_epi32(_mm512_castps_si512(totals_[band][parity]), 10), 10);
    } else {
      constexpr int kLowWords = 0x88;
      return _mm512_castps_si512(_mm512_shuffle_ps(_mm512_castpd_ps(totals_[band][2 * parity]),
                                                   _mm512_castpd_ps(totals_[band][2 * parity + 1]), kLowWords));
    }
  }

  std::array<std::array<typename Layout::Reals, Layout::kColumnGroups>, kBands> totals_;
  std::array<Bits, kBands> units_;  ///< the leading 16 bits of each, as a float
};

template <MatrixType TypeOfA, MatrixType TypeOfB = TypeOfA>
[[WARPSIM_AVX512_POPCOUNT, gnu::flatten]] int add_tiles(const Warp& warp, int tiles, const WarpGroupFactors& factors,
                                                        const Accumulator& sums) {
  using A = Factor<TypeOfA>;
  using B = Factor<TypeOfB>;
  using Layout = typename A::Layout;
  Rows<Layout> a;
  std::array<Columns<Layout>, 2> columns;
  if (!a.template decode<A>(factors, kEnlargement<Layout> * (1 << (A::kHalfShortfall + B::kHalfShortfall)))) return 0;
  if (!columns[0].template decode<B>(factors.b[0], factors.b_is_transposed)) return 0;
  keep_in_memory(columns);
  Shorts ranks = lowest_ranks();
  for (int pair = 0; pair < Layout::kDepth / 2; ++pair) rank_products(a, columns[0], pair, ranks);

  const CoreSequence addends = cores_to_read(warp, sums.addend);
  const WritableCores results = cores_to_write(warp, sums.result);
  for (int tile = 0; tile < tiles; ++tile) {
    // The next tile is ranked while this one is summed, since the host has other units for that.
    const auto& b = columns[tile % 2];
    auto& next = columns[tile + 1 < tiles ? (tile + 1) % 2 : tile % 2];
    if (tile + 1 < tiles) {
      addends.from(4 * (tile + 1)).host_prefetch(4);
      if (!next.template decode<B>(factors.b[tile + 1], factors.b_is_transposed)) return tile;
    }
    TileSum<Layout> sum;
    if (!sum.start(a, b, ranks, addends.from(4 * tile))) return tile;
    ranks = lowest_ranks();
#pragma GCC unroll 1
    for (int pair = 0; pair < Layout::kDepth / 2; ++pair) {
      sum.add_products(a, b, 2 * pair);
      sum.add_products(a, b, 2 * pair + 1);
      rank_products(a, next, pair, ranks);
    }
    if (!sum.finish(results.from(4 * tile))) return tile;
  }
  return tiles;
}

}  // namespace
}  // namespace floored

int add_floored_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors,
                         const Accumulator& sums) {
  using enum MatrixType;
  using floored::add_tiles;
  const auto add = form.a == F16    ? &add_tiles<F16>
                   : form.a == Bf16 ? &add_tiles<Bf16>
                   : form.a == Tf32 ? &add_tiles<Tf32>
                   : form.a == E4M3 ? (form.b == E4M3 ? &add_tiles<E4M3> : &add_tiles<E4M3, E5M2>)
                                    : (form.b == E5M2 ? &add_tiles<E5M2> : &add_tiles<E5M2, E4M3>);
  return add(warp, form.n / 8, factors, sums);
}

}  // namespace warpsim::exec

#endif
