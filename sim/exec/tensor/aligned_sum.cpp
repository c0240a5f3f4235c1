#include "exec/tensor/aligned_sum.hpp"

#include <cmath>
#include <cstring>

#include "exec/operation.hpp"
#include "exec/tensor/aligned_loops.hpp"

namespace warpsim::exec {
namespace aligned {
namespace {

/// What a sum keeps, as measured on an H100.
struct Precision {
  explicit Precision(const MatrixForm& form)
      : is_half(form.sum == MatrixType::F16),
        fraction_bits(kMatrixTypeBits[form.a] == 8 ? 13 : 25),
        least_alignment(is_half ? -21 : -133),
        least_addend_exponent(is_half ? -14 : -126),
        kept_bits(is_half || fraction_bits > 23 ? ~0U : ~0U << (23 - fraction_bits)) {}

  bool is_half;
  int fraction_bits;  ///< of each term, below the exponent that it is aligned to
  int least_alignment;
  int least_addend_exponent;
  std::uint32_t kept_bits;  ///< of the result as a float
};

/// The sums of 16 rows by 8 columns, in the making.
template <class Host>
class TileSum {
 public:
  TileSum(const Precision& precision, const Rows& a, const Columns& b, int slots)
      : precision_(precision), a_(a), b_(b), slots_(slots) {}

  void add_to(const Warp& warp, const Accumulator& sums, int tile) {
    read_addends(warp, sums.addend, tile);
    find_exponents();
    if (!sum_in_floats()) sum_in_doubles();
    write_results(warp, sums.result, tile);
  }

 private:
  // Between these exponents, floats hold every scale, every product that counts, and the result.
  static constexpr int kLeastInFloats = -100;
  static constexpr int kGreatestInFloats = 120;
  // No term but zero has an exponent below the first, and no finite one reaches the second.
  static constexpr int kLeastOfTerms = -256;
  static constexpr int kBeyondFinite = 256;

  void read_addends(const Warp& warp, RegisterBlock addend, int tile) {
    for (int reg = 0; reg < 4; ++reg) {
      if (precision_.is_half) {
        const std::uint32_t* pairs = addend.read(warp, 2 * tile + reg / 2);
        for (int lane = 0; lane < kCoreWords; ++lane) addends_[reg][lane] = Half::widen(pairs[lane] >> (reg % 2 * 16));
      } else {
        const std::uint32_t* words = addend.read(warp, 4 * tile + reg);
        for (int lane = 0; lane < kCoreWords; ++lane) addends_[reg][lane] = as_float(words[lane]);
      }
    }
  }

  void find_exponents() {
    alignas(64) RankPairs highest;
    Host::highest_ranks(a_, b_, slots_, highest);
    for (int reg = 0; reg < 4; ++reg) {
      for (int lane = 0; lane < kCoreWords; ++lane) {
        const auto products = static_cast<std::int32_t>(highest[reg / 2][lane] >> (reg % 2 * 16) & 0xffff);
        const std::int32_t addend = rank_of(addends_[reg][lane], precision_.least_addend_exponent);
        const std::int32_t greatest = std::max(products - kRankOfOne, addend) - kRankOfOne;
        exponents_[reg][lane] = greatest < kLeastOfTerms ? 0 : std::max(greatest, precision_.least_alignment);
      }
    }
  }

  static float power_of_two(int exponent) { return as_float(static_cast<std::uint32_t>(exponent + 127) << 23); }

  /// The usual case. False if a sum is beyond it.
  bool sum_in_floats() {
    alignas(64) Tile<float> scales;
    std::uint32_t farthest = 0;
    for (int reg = 0; reg < 4; ++reg) {
      for (int lane = 0; lane < kCoreWords; ++lane) {
        farthest = std::max(farthest, static_cast<std::uint32_t>(exponents_[reg][lane] - kLeastInFloats));
        scales[reg][lane] = power_of_two(precision_.fraction_bits - exponents_[reg][lane]);
      }
    }
    if (farthest > kGreatestInFloats - kLeastInFloats) return false;

    alignas(64) Tile<std::int32_t> products;
    Host::sum_products(a_, b_, slots_, scales, products);
    // The products fit 32 bits, but with C they can need one more. Such a sum wraps to a size of more than 2^30.
    std::uint32_t sizes = 0;
    const std::uint32_t marks_inexact = precision_.is_half ? 1 : 0;
    for (int reg = 0; reg < 4; ++reg) {
      for (int lane = 0; lane < kCoreWords; ++lane) {
        const auto addend = static_cast<std::int32_t>(addends_[reg][lane] * scales[reg][lane]);
        const std::uint32_t total =
            static_cast<std::uint32_t>(products[reg][lane]) + static_cast<std::uint32_t>(addend);
        const std::uint32_t size = std::min(total, 0 - total);
        sizes |= size;
        // With its 25th digit cleared, an integer converts to the float below it.
        const auto truncated = static_cast<float>(static_cast<std::int32_t>(size & ~(size >> 24)));
        const bool is_inexact = static_cast<std::uint32_t>(static_cast<std::int32_t>(truncated)) != size;
        const std::uint32_t bits = bits_of(truncated * power_of_two(exponents_[reg][lane] - precision_.fraction_bits));
        results_[reg][lane] =
            (bits & precision_.kept_bits) | (total & kFloatSign) | (all_if(is_inexact) & marks_inexact);
      }
    }
    return sizes < 1U << 30;
  }

  void sum_in_doubles() {
    for (int reg = 0; reg < 4; ++reg) {
      alignas(64) Lanes<double> scales;
      alignas(64) Lanes<double> totals;
      for (int lane = 0; lane < kCoreWords; ++lane) {
        const int shift = precision_.fraction_bits - std::min(exponents_[reg][lane], kBeyondFinite);
        scales[lane] = as_double(static_cast<std::uint64_t>(shift + 1023) << 52);
        totals[lane] = truncated_term(addends_[reg][lane] * scales[lane]);
      }
      for (int slot = 0; slot < slots_; ++slot) {
        alignas(64) Lanes<float> columns;
        for (int lane = 0; lane < kCoreWords; lane += 4)
          std::copy_n(&b_.values[reg % 2][std::size_t{4} * slot], 4, &columns[lane]);
        const Rows::Slot& rows = a_.slots[slot];
        for (int lane = 0; lane < kCoreWords; ++lane) {
          const bool is_absent = rows.ranks[reg / 2][lane] == rank_pair(kRankOfAbsent, kRankOfAbsent);
          const double column = choose(is_absent, 0.0F, columns[lane]);
          totals[lane] += truncated_term(column * rows.values[reg / 2][lane] * scales[lane]);
        }
      }
      for (int lane = 0; lane < kCoreWords; ++lane) results_[reg][lane] = result_of(totals[lane] / scales[lane]);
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
    const std::uint32_t kept =
        (below & precision_.kept_bits) |
        (all_if(nearest != size) & (precision_.is_half ? 1 : 0) & all_if(below < kFloatInfinity));
    return choose(std::isnan(sum), kFloatNan, kept | (all_if(sum < 0) & all_if(kept != 0) & kFloatSign));
  }

  static std::uint32_t half_of(std::uint32_t result) {
    const std::uint32_t half = Half::narrow(as_float(result));
    return choose(half == 0x8000, 0U, half);
  }

  void write_results(const Warp& warp, RegisterBlock result, int tile) const {
    if (!precision_.is_half) {
      for (int reg = 0; reg < 4; ++reg) store_lanes(result.write(warp, 4 * tile + reg), results_[reg].data(), ~0U);
      return;
    }
    for (std::size_t half = 0; half < 2; ++half) {
      std::uint32_t* pairs = result.write(warp, 2 * tile + static_cast<int>(half));
      for (int lane = 0; lane < kCoreWords; ++lane) {
        pairs[lane] = half_of(results_[2 * half][lane]) | half_of(results_[2 * half + 1][lane]) << 16;
      }
    }
  }

  alignas(64) Tile<float> addends_;
  alignas(64) Tile<std::int32_t> exponents_;  ///< that each sum's terms are aligned to
  /// Floats, rounded towards zero. Those that will be halves have their last bit set if inexact, so as to round once.
  alignas(64) Tile<std::uint32_t> results_;
  Precision precision_;
  const Rows& a_;
  const Columns& b_;
  int slots_;
};

template <class Host>
void add_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors, const Accumulator& sums) {
  Rows a;
  Columns b;
  TileSum<Host> sum(Precision(form), a, b, form.k);
  with_element(form.a, [&](auto type) { decode_rows<Host>(type, factors, a); });
  for (int tile = 0; tile < form.n / 8; ++tile) {
    with_element(form.b, [&](auto type) { decode_columns<Host>(type, factors, tile, b); });
    sum.add_to(warp, sums, tile);
  }
}

#ifdef __x86_64__
[[gnu::target("avx2"), gnu::flatten]] void add_products_with_avx2(const Warp& warp, const MatrixForm& form,
                                                                  const WarpGroupFactors& factors,
                                                                  const Accumulator& sums) {
  add_products<Avx2Loops>(warp, form, factors, sums);
}

[[gnu::target("avx512bw,avx512dq,avx512vl"), gnu::flatten]] void add_products_with_avx512(
    const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors, const Accumulator& sums) {
  add_products<Avx512Loops>(warp, form, factors, sums);
}
#endif

}  // namespace
}  // namespace aligned

HostVectors widest_host_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return HostVectors::Avx512;
  if (host_has_vector_units()) return HostVectors::Avx2;
#endif
  return HostVectors::Plain;
}

void add_aligned_products(const Warp& warp, const MatrixForm& form, const WarpGroupFactors& factors,
                          const Accumulator& sums, [[maybe_unused]] HostVectors vectors) {
#ifdef __x86_64__
  if (vectors == HostVectors::Avx512) return aligned::add_products_with_avx512(warp, form, factors, sums);
  if (vectors == HostVectors::Avx2) return aligned::add_products_with_avx2(warp, form, factors, sums);
#endif
  aligned::add_products<aligned::PlainLoops>(warp, form, factors, sums);
}

}  // namespace warpsim::exec
