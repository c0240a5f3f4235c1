#include "exec/tensor/aligned_sum.hpp"

#include <cmath>
#include <cstring>

#include "exec/tensor/aligned_loops.hpp"
#include "exec/tensor/floored_sum.hpp"

namespace warpsim::exec {
namespace aligned {
namespace {

/// What a sum keeps, as measured on an H100.
struct Precision {
  explicit Precision(const MatrixForm& form)
      : is_half(form.sum == MatrixType::F16),
        fraction_bits(fraction_bits_of(kMatrixTypeBits[form.a])),
        least_alignment(is_half ? -21 : -133),
        kept_bits(is_half ? ~0U : kept_bits_of(fraction_bits)) {}

  bool is_half;
  int fraction_bits;        ///< of each term, below the exponent that it is aligned to
  int least_alignment;      ///< however small the terms
  std::uint32_t kept_bits;  ///< of the result as a float
};

/// The sums of 16 rows by 8 columns, in the making.
template <class Host>
class TileSum {
 public:
  TileSum(const Precision& precision, const Rows& a, const Columns& b, int slots)
      : precision_(precision), a_(a), b_(b), slots_(slots) {}

  void add_to(const Warp& warp, const Accumulator& sums, int tile) {
    alignas(64) const Shorts addend_ranks =
        precision_.is_half ? read_halves(warp, sums.addend, tile) : read_floats(warp, sums.addend, tile);
    find_exponents(addend_ranks);
    if (!sum_in_floats()) sum_in_doubles();
    write_results(warp, sums.result, tile);
  }

 private:
  /// A number for each sum, in the order of RankPairs.
  using Shorts = std::array<std::int16_t, kTileSums>;

  // Between these exponents, floats hold every scale, every product that counts, and the result.
  static constexpr int kLeastInFloats = -100;
  static constexpr int kGreatestInFloats = 120;
  // No term but zero has an exponent below the first, and no finite one reaches the second.
  static constexpr int kLeastOfTerms = -256;
  static constexpr int kBeyondFinite = 256;

  /// Where a lane's sum is in a Tile.
  static int even_of(int half, int lane) { return 2 * half * kCoreWords + lane; }
  static int odd_of(int half, int lane) { return even_of(half, lane) + kCoreWords; }

  template <MatrixType Type>
  static Shorts ranks_of(const RankPairs& pairs) {
    alignas(64) auto ranks = std::bit_cast<Shorts>(pairs);
    for (std::int16_t& rank : ranks) rank = Element<Type>::rank_of_16_bits(rank);
    return ranks;
  }

  Shorts read_halves(const Warp& warp, RegisterBlock addend, int tile) {
    alignas(64) RankPairs pairs;
    for (int half = 0; half < 2; ++half) {
      store_lanes(pairs[half].data(), addend.read(warp, 2 * tile + half), ~0U);
      Host::widen_halves(pairs[half], &addends_[even_of(half, 0)], &addends_[odd_of(half, 0)]);
    }
    return ranks_of<MatrixType::F16>(pairs);
  }

  Shorts read_floats(const Warp& warp, RegisterBlock addend, int tile) {
    // A float ranks as its upper half does, if that is marked when the lower is not zero.
    const auto marked = [](std::uint32_t bits) { return bits | ((bits & 0xffff) + 0xffff); };
    alignas(64) RankPairs pairs;
    for (int half = 0; half < 2; ++half) {
      const std::uint32_t* even = addend.read(warp, 4 * tile + 2 * half);
      const std::uint32_t* odd = addend.read(warp, 4 * tile + 2 * half + 1);
      for (int lane = 0; lane < kCoreWords; ++lane) {
        addends_[even_of(half, lane)] = as_float(even[lane]);
        addends_[odd_of(half, lane)] = as_float(odd[lane]);
        pairs[half][lane] = marked(even[lane]) >> 16 | (marked(odd[lane]) & 0xffff0000);
      }
    }
    return ranks_of<MatrixType::Bf16>(pairs);
  }

  void find_exponents(const Shorts& addend_ranks) {
    alignas(64) RankPairs highest;
    Host::highest_ranks(a_, b_, slots_, highest);
    alignas(64) const auto product_ranks = std::bit_cast<Shorts>(highest);
    const auto least = static_cast<std::int16_t>(precision_.least_alignment);
    for (int i = 0; i < kTileSums; ++i) {
      const auto of_products = static_cast<std::int16_t>(product_ranks[i] - 2 * kRankOfOne);
      const auto of_addend = static_cast<std::int16_t>(addend_ranks[i] - kRankOfOne);
      const std::int16_t greatest = std::max(of_products, of_addend);
      exponents_[i] =
          static_cast<std::int16_t>(std::max(greatest, least) & all_if<std::int16_t>(greatest >= kLeastOfTerms));
    }
  }

  /// False if an exponent is beyond what floats can do.
  bool find_scales(Tile<float>& scales) const {
    const auto offset = static_cast<std::int16_t>(127 + precision_.fraction_bits);
    alignas(64) Shorts upper_halves;
    alignas(64) Shorts margins;
    for (int i = 0; i < kTileSums; ++i) {
      margins[i] = static_cast<std::int16_t>((exponents_[i] - kLeastInFloats) | (kGreatestInFloats - exponents_[i]));
      upper_halves[i] = static_cast<std::int16_t>(static_cast<std::uint16_t>(offset - exponents_[i]) << 7);
    }
    alignas(64) const auto pairs = std::bit_cast<RankPairs>(upper_halves);
    for (int half = 0; half < 2; ++half) {
      for (int lane = 0; lane < kCoreWords; ++lane) {
        scales[even_of(half, lane)] = as_float(pairs[half][lane] << 16);
        scales[odd_of(half, lane)] = as_float(pairs[half][lane] & 0xffff0000);
      }
    }
    return !Host::any_has(std::bit_cast<std::array<std::uint32_t, kTileSums / 2>>(margins), 0x80008000);
  }

  /// The usual case. False if a sum is beyond it.
  bool sum_in_floats() {
    alignas(64) Tile<float> scales;
    if (!find_scales(scales)) return false;
    alignas(64) Tile<std::int32_t> totals;
    Host::sum_products(a_, b_, slots_, scales, totals);

    // The products fit 32 bits, but with C they can need one more. Such a sum wraps to a size of more than 2^30.
    alignas(64) Tile<std::uint32_t> raised;
    for (int i = 0; i < kTileSums; ++i) {
      const auto addend = static_cast<std::int32_t>(addends_[i] * scales[i]);
      const std::uint32_t total = static_cast<std::uint32_t>(totals[i]) + static_cast<std::uint32_t>(addend);
      totals[i] = static_cast<std::int32_t>(total);
      raised[i] = total + (1U << 30);
    }
    if (Host::any_has(raised, 1U << 31)) return false;

    alignas(64) Tile<float> truncated;
    Host::convert_towards_zero(totals, truncated);
    const std::uint32_t kept_bits = precision_.kept_bits;
    for (int i = 0; i < kTileSums; ++i) {
      const float reciprocal = as_float(2 * bits_of(1.0F) - bits_of(scales[i]));
      results_[i] = bits_of(truncated[i] * reciprocal) & kept_bits;
    }
    if (precision_.is_half) {
      for (int i = 0; i < kTileSums; ++i)
        results_[i] |= all_if(static_cast<std::int32_t>(truncated[i]) != totals[i]) & 1;
    }
    return true;
  }

  void sum_in_doubles() {
    for (int reg = 0; reg < 4; ++reg) {
      alignas(64) Lanes<double> scales;
      alignas(64) Lanes<double> totals;
      for (int lane = 0; lane < kCoreWords; ++lane) {
        const int exponent = exponents_[2 * (reg / 2 * kCoreWords + lane) + reg % 2];
        const int shift = precision_.fraction_bits - std::min(exponent, kBeyondFinite);
        scales[lane] = as_double(static_cast<std::uint64_t>(shift + 1023) << 52);
        totals[lane] = truncated_term(addends_[reg * kCoreWords + lane] * scales[lane]);
      }
      for (int slot = 0; slot < slots_; ++slot) add_slot(slot, reg, scales, totals);
      for (int lane = 0; lane < kCoreWords; ++lane)
        results_[reg * kCoreWords + lane] = result_of(totals[lane] / scales[lane]);
    }
  }

  void add_slot(std::size_t slot, int reg, const Lanes<double>& scales, Lanes<double>& totals) const {
    alignas(64) Lanes<float> columns;
    for (int lane = 0; lane < kCoreWords; lane += 4)
      std::memcpy(&columns[lane], &b_.values[reg % 2][4 * slot], 4 * sizeof(float));
    const Rows::Slot& rows = a_.slots[slot];
    for (int lane = 0; lane < kCoreWords; ++lane) {
      const bool is_absent = rows.ranks[reg / 2][lane] == rank_pair(kRankOfAbsent, kRankOfAbsent);
      const double column = choose(is_absent, 0.0F, columns[lane]);
      totals[lane] += truncated_term(column * rows.values[reg / 2][lane] * scales[lane]);
    }
  }

  /// As std::trunc, which does not vectorise, for a term that is small or not finite.
  static double truncated_term(double term) {
    const double size = std::abs(term);
    const double nearest = (size + 0x1p52) - 0x1p52;
    return std::copysign(nearest - choose(nearest > size, 1.0, 0.0), term);
  }

  /// Although it rounds towards zero, a sum overflows to infinity. No zero is negative.
  [[nodiscard]] std::uint32_t result_of(double sum) const {
    const double size = std::abs(sum);
    const auto nearest = static_cast<float>(size);
    const std::uint32_t below = bits_of(nearest) + (all_if(nearest > size) & all_if(size < 0x1p128));
    const std::uint32_t mark = all_if(nearest != size) & all_if(below < kFloatInfinity) & (precision_.is_half ? 1 : 0);
    const std::uint32_t kept = (below & precision_.kept_bits) | mark;
    return choose(std::isnan(sum), kFloatNan, kept | (all_if(sum < 0) & all_if(kept != 0) & kFloatSign));
  }

  static std::uint32_t half_of(std::uint32_t result) {
    const std::uint32_t half = Half::narrow(as_float(result));
    return choose(half == 0x8000, 0U, half);
  }

  void write_results(const Warp& warp, RegisterBlock result, int tile) const {
    for (int half = 0; half < 2; ++half) {
      if (precision_.is_half) {
        std::uint32_t* pairs = result.write(warp, 2 * tile + half);
        for (int lane = 0; lane < kCoreWords; ++lane) {
          pairs[lane] = half_of(results_[even_of(half, lane)]) | half_of(results_[odd_of(half, lane)]) << 16;
        }
      } else {
        store_lanes(result.write(warp, 4 * tile + 2 * half), &results_[even_of(half, 0)], ~0U);
        store_lanes(result.write(warp, 4 * tile + 2 * half + 1), &results_[odd_of(half, 0)], ~0U);
      }
    }
  }

  alignas(64) Tile<float> addends_;
  alignas(64) Shorts exponents_;  ///< that each sum's terms are aligned to
  /// Floats, rounded towards zero. Those that will be halves have their last bit set if inexact, so as to round once.
  alignas(64) Tile<std::uint32_t> results_;
  Precision precision_;
  const Rows& a_;
  const Columns& b_;
  int slots_;
};

template <class Host>
void add_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors, const Accumulator& sums,
                  int first_tile) {
  Rows a;
  Columns b;
  TileSum<Host> sum(Precision(form), a, b, form.k);
  with_element(form.a, [&](auto type) { decode_rows<Host>(type, factors, a); });
  for (int tile = first_tile; tile < form.n / 8; ++tile) {
    with_element(form.b, [&](auto type) { decode_columns<Host>(type, factors, factors.b[tile], b); });
    if (tile + 1 < form.n / 8) sums.host_prefetch(warp, tile + 1);
    sum.add_to(warp, sums, tile);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2,f16c"), gnu::flatten]] void add_products_with_avx2(const Warp& warp, const MatrixForm& form,
                                                                       const WarpGroupFactors& factors,
                                                                       const Accumulator& sums, int first_tile) {
  add_products<Avx2Loops>(warp, form, factors, sums, first_tile);
}

[[WARPSIM_AVX512, gnu::flatten]] void add_products_with_avx512(const Warp& warp, const MatrixForm& form,
                                                               const WarpGroupFactors& factors, const Accumulator& sums,
                                                               int first_tile) {
  add_products<Avx512Loops>(warp, form, factors, sums, first_tile);
}
#endif

}  // namespace
}  // namespace aligned

// Inlined into an instruction's body, the loops would compete with it for registers.
[[gnu::noinline]] void add_aligned_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors,
                                            const Accumulator& sums, [[maybe_unused]] HostVectors vectors) {
  sums.host_prefetch(warp, 0);
  int done = 0;
#ifdef __x86_64__
  if (vectors == HostVectors::Avx512Popcount && !form.sparse && form.sum == MatrixType::F32) {
    done = add_floored_products(warp, form, factors, sums);
    if (done == form.n / 8) return;
  }
  if (vectors >= HostVectors::Avx512) return aligned::add_products_with_avx512(warp, form, factors, sums, done);
  if (vectors == HostVectors::Avx2) return aligned::add_products_with_avx2(warp, form, factors, sums, done);
#endif
  aligned::add_products<aligned::PlainLoops>(warp, form, factors, sums, done);
}

}  // namespace warpsim::exec
