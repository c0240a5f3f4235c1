#include "exec/tensor/floored_sum.hpp"

#ifdef __x86_64__

#include "exec/tensor/core_sequence.hpp"
#include "exec/tensor/floored_terms.hpp"

// An aligned sum in which one fused multiply-add aligns, truncates and adds a product.
//
// The sum is kept in a double so large that its last place is the unit that terms are truncated to. Rounding down then
// adds the floor of each product, and the double's low 32 bits count the units. A is made larger by a part in 2^30,
// which moves no positive product to another floor, and puts the floor of every negative one exactly one unit below
// its truncation. So adding the number of negative products, a count of sign bits, gives the sum of truncations.
namespace warpsim::exec {
namespace floored {
namespace {

constexpr double kEnlargement = 1 + 0x1p-30;

// Between these ranks, floats hold every scale and every result.
constexpr int kLeastRank = 127 - 100;
constexpr int kGreatestRank = 127 + 120;

/// The products fit 32 bits, but with C they can need one more. Such a total wraps to at least this size.
constexpr float kLeastWrapped = 0x1p31F - 0x1p26F;

/// Of each sum, in the order of Columns.
using BandRanks = std::array<Bits, kBands>;

/// The sums of 16 rows by 8 columns. Each of its vectors of words is a band's even or odd columns.
template <int Slabs>
class TileSum {
 public:
  using Step = typename Rows<Slabs>::Step;
  static constexpr int kDepth = Slabs * kSlabDepth;

  [[WARPSIM_AVX512]] static BandRanks no_ranks() {
    const Bits lowest = shorts(2 * kRankOfZero);
    return {lowest, lowest, lowest, lowest};
  }

  [[WARPSIM_AVX512]] static void rank_products(const Step& a, const Columns<Slabs>& b, int k, BandRanks& highest) {
    const Bits columns = _mm512_broadcast_i32x4(_mm_load_si128(reinterpret_cast<const __m128i*>(&b.ranks[k])));
#pragma GCC unroll 4
    for (int band = 0; band < kBands; ++band)
      highest[band] = _mm512_max_epi16(highest[band], _mm512_add_epi16(columns, a.ranks[band]));
  }

  /// Aligns the sums, and starts each with C and its count of negative products. False if one is out of range.
  [[WARPSIM_AVX512_POPCOUNT]] bool start(const Rows<Slabs>& a, const Columns<Slabs>& b, const BandRanks& of_products,
                                         CoreSequence registers) {
    static constexpr Order<std::uint16_t> kUpperHalves([](int i) { return i % 8 / 4 * 32 + i / 8 * 8 + i % 4 * 2 + 1; });
#pragma GCC unroll 4
    for (int band = 0; band < kBands; ++band) {
      const std::array<Bits, 2> addends{load(registers[register_of(band, 0)] + lane_of(band)),
                                        load(registers[register_of(band, 1)] + lane_of(band))};
      const Bits of_addends = _mm512_srli_epi16(pick(addends[0], addends[1], kUpperHalves), 7) & shorts(0xff);
      Bits ranks = _mm512_max_epi16(of_products[band], of_addends);
      const __mmask32 outside =
          _mm512_cmpgt_epu16_mask(_mm512_sub_epi16(ranks, shorts(kLeastRank)), shorts(kGreatestRank - kLeastRank));
      if (outside != 0) [[unlikely]] {
        if (!have_only_zeros(outside, of_products[band], addends)) return false;
        ranks = _mm512_max_epi16(ranks, shorts(kLeastRank));
      }
      // The leading 16 bits of a float that is the unit, and of a double that is 1.5 * 2^52 units.
      units_[band] = _mm512_slli_epi16(_mm512_sub_epi16(ranks, shorts(kFractionBits)), 7);
      const Bits bases = _mm512_add_epi16(_mm512_slli_epi16(ranks, 4), shorts((1023 - 127 + 52 - kFractionBits) << 4 | 8));
      const Bits scales = _mm512_sub_epi16(shorts(2 * 127 << 7), units_[band]);
#pragma GCC unroll 2
      for (int parity = 0; parity < 2; ++parity) {
        Bits counts = _mm512_cvttps_epi32(_mm512_castsi512_ps(addends[parity]) * _mm512_castsi512_ps(widened(scales, parity)));
        for (int pair = 0; pair < std::ssize(a.signs); ++pair)
          counts = _mm512_add_epi32(counts, _mm512_popcnt_epi32(a.signs[pair][band] & b.opposite_signs(pair, parity)));
        totals_[band][2 * parity] = _mm512_castsi512_pd(_mm512_unpacklo_epi32(counts, widened(bases, parity)));
        totals_[band][2 * parity + 1] = _mm512_castsi512_pd(_mm512_unpackhi_epi32(counts, widened(bases, parity)));
      }
    }
    return true;
  }

  [[WARPSIM_AVX512]] void add_products(const Step& a, const Columns<Slabs>& b, int k) {
#pragma GCC unroll 4
    for (std::size_t pair = 0; pair < 4; ++pair) {
      const Doubles columns = _mm512_broadcast_f64x2(_mm_load_pd(&b.values[k][2 * pair]));
#pragma GCC unroll 4
      for (int band = 0; band < kBands; ++band) {
        Doubles& total = totals_[band][pair];
        total = _mm512_fmadd_round_pd(a.values[band], columns, total, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
      }
    }
  }

  /// False, with nothing written, if a total may have wrapped.
  [[WARPSIM_AVX512]] bool finish(WritableCores registers) const {
    constexpr int kLowWords = 0x88;
    constexpr int kGreaterSize = 0xb;
    std::array<Floats, std::size_t{2} * kBands> counts;
    Floats greatest{};
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kBands; ++i) {
      const Floats low_words = _mm512_shuffle_ps(_mm512_castpd_ps(totals_[i / 2][i % 2 * 2]),
                                                 _mm512_castpd_ps(totals_[i / 2][i % 2 * 2 + 1]), kLowWords);
      counts[i] = _mm512_cvt_roundepi32_ps(_mm512_castps_si512(low_words), _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
      greatest = _mm512_range_ps(greatest, counts[i], kGreaterSize);
    }
    if (_mm512_cmp_ps_mask(greatest, _mm512_set1_ps(kLeastWrapped), _CMP_GE_OQ) != 0) return false;
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kBands; ++i) {
      const Floats results = counts[i] * _mm512_castsi512_ps(widened(units_[i / 2], i % 2));
      store(registers[register_of(i / 2, i % 2)] + lane_of(i / 2), _mm512_castps_si512(results) & words(kKeptBits));
    }
    return true;
  }

 private:
  static constexpr int kFractionBits = aligned::fraction_bits_of(32 / Slabs);
  static constexpr std::uint32_t kKeptBits = aligned::kept_bits_of(kFractionBits);

  static int register_of(int band, int parity) { return band / 2 * 2 + parity; }
  static int lane_of(int band) { return band % 2 * 16; }

  /// The even or odd columns' 16 bits, leading a word each.
  [[WARPSIM_AVX512]] static Bits widened(Bits leading, int parity) {
    return parity == 0 ? _mm512_unpacklo_epi16(Bits{}, leading) : _mm512_unpackhi_epi16(Bits{}, leading);
  }

  /// Sums of nothing but zeros may be aligned anywhere.
  [[WARPSIM_AVX512]] static bool have_only_zeros(__mmask32 sums, Bits of_products, const std::array<Bits, 2>& addends) {
    const Bits sizes = _mm512_packs_epi32(addends[0] & words(~kFloatSign), addends[1] & words(~kFloatSign));
    const __mmask32 have_products = _mm512_cmpgt_epi16_mask(of_products, shorts(kRankOfZero / 2));
    return (sums & (have_products | _mm512_test_epi16_mask(sizes, sizes))) == 0;
  }

  std::array<std::array<Doubles, 4>, kBands> totals_;  ///< two columns each
  std::array<Bits, kBands> units_;
};

template <MatrixType TypeOfA, MatrixType TypeOfB = TypeOfA>
[[WARPSIM_AVX512_POPCOUNT, gnu::flatten]] int add_tiles(const Warp& warp, int tiles, const WarpGroupFactors& factors,
                                                        const Accumulator& sums) {
  using A = Factor<TypeOfA>;
  using B = Factor<TypeOfB>;
  using Sum = TileSum<A::kSlabs>;
  Rows<A::kSlabs> a;
  std::array<Columns<A::kSlabs>, 2> columns;
  if (!a.template decode<A>(factors, kEnlargement * (1 << (A::kHalfShortfall + B::kHalfShortfall)))) return 0;
  if (!columns[0].template decode<B>(factors.b[0], factors.b_is_transposed)) return 0;
  keep_in_memory(columns);
  BandRanks ranks = Sum::no_ranks();
  for (int k = 0; k < Sum::kDepth; ++k) Sum::rank_products(a.steps[k], columns[0], k, ranks);

  const CoreSequence addends = cores_to_read(warp, sums.addend);
  const WritableCores results = cores_to_write(warp, sums.result);
  for (int tile = 0; tile < tiles; ++tile) {
    // The next tile is ranked while this one is summed, since the host has other units for that.
    const auto& b = columns[tile % 2];
    auto& next = columns[tile + 1 < tiles ? (tile + 1) % 2 : tile % 2];
    if (tile + 1 < tiles) {
      for (int i = 0; i < 8; ++i) host_prefetch_line(addends[4 * (tile + 1) + i / 2] + i % 2 * 16);
      if (!next.template decode<B>(factors.b[tile + 1], factors.b_is_transposed)) return tile;
    }
    Sum sum;
    if (!sum.start(a, b, ranks, addends.from(4 * tile))) return tile;
    ranks = Sum::no_ranks();
#pragma GCC unroll 16
    for (int k = 0; k < Sum::kDepth; ++k) {
      sum.add_products(a.steps[k], b, k);
      Sum::rank_products(a.steps[k], next, k, ranks);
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
