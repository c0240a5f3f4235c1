#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "common/catch.hpp"
#include "exec/rig.hpp"
#include "exec/tensor/aligned_sum.hpp"
#include "exec/tensor/core_moves.hpp"
#include "exec/tensor/floored_sum.hpp"
#include "exec/tensor/wide_products.hpp"
#include "exec/tensor_definition.hpp"
#include "isa/assembler.hpp"

// Holds the code for every kind of host that this one can run to the definitions.
namespace warpsim::test {
namespace {

using exec::HostVectors;

enum class Numbers : std::uint8_t {
  Normal,  ///< as a network's weights are
  SmallIntegers,
  MostlyZeros,
  Scaled,         ///< normal, times a power of two for each matrix, from all of its type's range
  NearlyOneSize,  ///< positive, and so near to 2 that sums need 33 bits
  RarelyAnyBits,
  HugeAddends,
  AnyBits,
  Count,
};

/// Random operands, and what the definitions make of them.
class RandomProduct {
 public:
  RandomProduct(const std::string& name, Numbers numbers, unsigned seed) : numbers_(numbers), random_(seed) {
    form = matrix_form(parse_instruction(name + " R0, R0, R0, R0"));
    form.modifiers.clear();
    const int scale_of_a = fill(factors.a, form.a, any_exponent(form.a));
    const int scale_of_b = any_exponent(form.b);
    for (int tile = 0; tile < form.n / 8; ++tile) fill(factors.b[tile], form.b, scale_of_b);
    fill(addends_, form.sum, random_() % 2 == 0 ? any_exponent(form.sum) : scale_of_a + scale_of_b);
    if (!form.sparse) return;
    for (auto& row : factors.places.emplace()) {
      for (std::size_t stored = 0; stored < row.size(); ++stored)
        row[stored] = static_cast<std::uint8_t>(2 * stored + random_() % 2);
    }
  }

  /// D's registers, after `add(warp, sums)` has replaced C with it.
  template <class Add>
  [[nodiscard]] Values results_of(Add add, bool saturates = false) const {
    Values registers;
    for (int reg = 0; reg < form.sum_registers(); ++reg)
      registers.insert(registers.end(), addends_[reg].begin(), addends_[reg].end());
    exec::Warp warp;
    warp.registers = registers.data();
    add(warp, exec::Accumulator{.result = {0}, .addend = {0}, .type = form.sum, .saturates = saturates});
    return registers;
  }

  /// D's registers, if each of its elements is `sum(form, factors, addend)`.
  template <class Sum>
  [[nodiscard]] Values defined_by(Sum sum) const {
    Values registers(std::size_t{exec::kCoreWords} * form.sum_registers());
    const int bits = kMatrixTypeBits[form.sum];
    for (int row = 0; row < form.m; ++row) {
      for (int column = 0; column < form.n; ++column) {
        const int place = (column / 8 * 4 + row / 8 * 2 + column % 2) * bits;
        const int lane = row % 8 * 4 + column % 8 / 2;
        const std::uint32_t addend = addends_[place / 32][lane] >> place % 32 & ~0U >> (32 - bits);
        registers[place / 32 * exec::kCoreWords + lane] |= sum(form, factors_of(row, column), addend) << place % 32;
      }
    }
    return registers;
  }

  exec::WarpGroupFactors factors;
  MatrixForm form;

 private:
  [[nodiscard]] std::vector<FactorPair> factors_of(int row, int column) const {
    const int bits = kMatrixTypeBits[form.a];
    const int per_core = 128 / bits;
    const auto element = [bits](const exec::CoreMatrix& core, int line, int index) {
      return core[4 * line + index * bits / 32] >> index * bits % 32 & ~0U >> (32 - bits);
    };
    std::vector<FactorPair> pairs;
    for (int stored = 0; stored < form.stored_k(); ++stored) {
      const int k = factors.places ? (*factors.places)[row][stored] : stored;
      const std::uint32_t a = element(factors.a[stored / per_core * 2 + row / 8], row % 8, stored % per_core);
      const exec::CoreMatrix& b = factors.b[column / 8][k / per_core];
      pairs.push_back({factors.negates ? a ^ 1U << (bits - 1) : a, factors.b_is_transposed
                                                                       ? element(b, k % per_core, column % 8)
                                                                       : element(b, column % 8, k % per_core)});
    }
    return pairs;
  }

  int any_exponent(MatrixType type) {
    const int greatest = 1 << (format_of(type).exponent_bits - 1);
    return std::uniform_int_distribution(-greatest - 4, greatest - 3)(random_);
  }

  /// Returns `scale`, the exponent for Numbers::Scaled.
  int fill(std::span<exec::CoreMatrix> cores, MatrixType type, int scale) {
    const int bits = kMatrixTypeBits[type];
    for (exec::CoreMatrix& core : cores) {
      for (std::uint32_t& word : core) {
        word = 0;
        for (int at = 0; at < 32; at += bits) word |= (number(type, scale) & ~0U >> (32 - bits)) << at;
      }
    }
    return scale;
  }

  std::uint32_t number(MatrixType type, int scale) {
    const auto any_bits = static_cast<std::uint32_t>(random_());
    if (type == MatrixType::S32) return 0x80000000 + any_bits % 0x40000 - 0x20000;  // near to overflow
    if (form.sum == MatrixType::S32 || numbers_ == Numbers::AnyBits) return any_bits;
    double value = normal_(random_);
    if (numbers_ == Numbers::SmallIntegers) value = std::round(2 * value);
    if (numbers_ == Numbers::MostlyZeros && any_bits % 5 != 0) value *= 0;
    if (numbers_ == Numbers::Scaled) value = std::ldexp(value, scale);
    if (numbers_ == Numbers::HugeAddends && type == MatrixType::F32) value = std::ldexp(value, 124);
    if (numbers_ == Numbers::NearlyOneSize) value = 1.99 - std::abs(value) / 256;
    if (numbers_ == Numbers::RarelyAnyBits && random_() % 512 == 0)
      return any_bits | (any_bits % 2 == 0 ? 0 : 0x7f807f7f);
    const auto bits = static_cast<std::uint32_t>(format_of(type).encode(value, exec::Rounding::Nearest));
    return type == MatrixType::Tf32 ? bits << 13 | any_bits >> 19 : bits;
  }

  std::array<exec::CoreMatrix, 12> addends_{};
  Numbers numbers_;
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

/// Calls `check` with products of every kind of number, and most often the scaled.
template <class Check>
void for_random_products(const std::string& name, Check check) {
  constexpr auto kKinds = static_cast<unsigned>(Numbers::Count);
  for (unsigned seed = 0; seed < 96; ++seed) {
    CAPTURE(name, seed);
    RandomProduct product(name, seed < 4 * kKinds ? static_cast<Numbers>(seed / 4) : Numbers::Scaled, seed);
    check(product, seed);
  }
}

std::vector<HostVectors> runnable_hosts() {
  std::vector hosts{HostVectors::Plain, HostVectors::Avx2, HostVectors::Avx512, HostVectors::Avx512Popcount};
  std::erase_if(hosts, [](HostVectors host) { return host > exec::widest_host_vectors(); });
  return hosts;
}

/// What the code for `host` makes of an mma.sync.
Values warp_results(const RandomProduct& product, HostVectors host, bool saturates) {
  const MatrixForm& form = product.form;
  const exec::CoreSequence a{product.factors.a[0].data(), exec::kCoreWords};
  const exec::CoreSequence b{product.factors.b[0][0].data(), exec::kCoreWords};
  const auto add = [&](const exec::Warp& warp, const exec::Accumulator& sums) {
    if (const exec::AddWideProducts wide = exec::find_wide_products(form, host)) return wide(warp, a, b, sums, 0);
    exec::RowPanels rows;
    exec::Panel columns;
    for (int i = 0; i < form.a_registers(); ++i) rows[i % 2].widen(i / 2, a[i], form.a);
    for (int i = 0; i < form.b_registers(); ++i) columns.widen(i, b[i], form.b);
    exec::Products products;
    (host == HostVectors::Plain ? exec::multiply_panels_plainly : exec::multiply_panels)(rows, columns, form.k,
                                                                                         products);
    sums.add(warp, 0, products);
  };
  return product.results_of(add, saturates);
}

template <class Moves>
void check_moves() {
  std::array<std::uint16_t, 256> shared{};
  std::iota(shared.begin(), shared.end(), 0);
  const std::array<std::uint32_t, exec::kCoreRows> offsets{48, 0, 496, 48, 160, 16, 320, 256};
  std::array<exec::CoreMatrix, 3> cores{};
  Moves::gather(std::as_bytes(std::span(shared)).data(), offsets.data(), false, cores[0].data());
  Moves::gather(std::as_bytes(std::span(shared)).data(), offsets.data(), true, cores[1].data());
  Moves::transpose(cores[0].data(), cores[2].data());
  const auto [plain, transposed, moved] = std::bit_cast<std::array<std::array<std::uint16_t, 64>, 3>>(cores);
  for (std::uint32_t i = 0; i < plain.size(); ++i) {
    REQUIRE(plain[i] == offsets[i / 8] / 2 + i % 8);
    REQUIRE(transposed[i] == plain[i % 8 * 8 + i / 8]);
  }
  CHECK(moved == transposed);
}

}  // namespace

TEST_CASE("wgmma's sums are as defined on every kind of host") {
  const std::string name =
      GENERATE("HGMMA.64x24x16.F32", "HGMMA.64x8x16.F32", "HGMMA.64x16x16.F16", "HGMMA.64x24x16.F32.BF16",
               "HGMMA.64x24x8.F32.TF32", "QGMMA.64x16x32.F32.E4M3.E4M3", "QGMMA.64x16x32.F32.E4M3.E5M2",
               "QGMMA.64x16x32.F32.E5M2.E4M3", "QGMMA.64x16x32.F32.E5M2.E5M2", "QGMMA.64x16x32.F16.E5M2.E4M3",
               "HGMMA.SP.64x16x32.F32", "HGMMA.SP.64x16x32.F32.BF16", "HGMMA.SP.64x16x16.F32.TF32",
               "QGMMA.SP.64x16x64.F32.E4M3.E4M3");
  for_random_products(name, [](RandomProduct& product, unsigned seed) {
    product.factors.negates = seed % 2 == 1;
    product.factors.b_is_transposed = seed % 4 >= 2 && kMatrixTypeBits[product.form.b] == 16;
    const Values expected = product.defined_by(aligned_sum);
    for (const HostVectors host : runnable_hosts()) {
      CAPTURE(host);
      REQUIRE(product.results_of([&](const exec::Warp& warp, const exec::Accumulator& sums) {
        exec::add_aligned_products(warp, product.form, product.factors, sums, host);
      }) == expected);
    }
  });
}

#ifdef __x86_64__
TEST_CASE("The floored sums decline no ordinary numbers") {
  if (exec::widest_host_vectors() < HostVectors::Avx512Popcount) return;
  const std::string name = GENERATE("HGMMA.64x24x16.F32", "HGMMA.64x24x16.F32.BF16", "HGMMA.64x24x8.F32.TF32",
                                    "QGMMA.64x24x32.F32.E4M3.E5M2");
  const RandomProduct product(name, GENERATE(Numbers::Normal, Numbers::SmallIntegers, Numbers::MostlyZeros), 1);
  std::ignore = product.results_of([&](const exec::Warp& warp, const exec::Accumulator& sums) {
    CHECK(exec::add_floored_products(warp, product.form, product.factors, sums) == 3);
  });
}
#endif

TEST_CASE("mma.sync's floating-point sums are as defined on every kind of host") {
  const std::string name = GENERATE("HMMA.16816.F32", "HMMA.1688.F32", "HMMA.16816.F16", "HMMA.1688.F16",
                                    "HMMA.16816.F32.BF16", "HMMA.1688.F32.BF16", "HMMA.1688.F32.TF32");
  for_random_products(name, [](const RandomProduct& product, unsigned /*seed*/) {
    const Values expected = product.defined_by(chained_sum);
    for (const HostVectors host : runnable_hosts()) {
      CAPTURE(host);
      REQUIRE(warp_results(product, host, false) == expected);
    }
  });
}

TEST_CASE("Integer matrix sums are as defined on every kind of host") {
  const std::string name =
      GENERATE("IMMA.16832.S8.S8", "IMMA.16832.S8.U8", "IMMA.16832.U8.S8", "IMMA.16832.U8.U8", "IMMA.16816.S8.U8");
  for_random_products(name, [](const RandomProduct& product, unsigned seed) {
    const bool saturates = seed % 2 == 1;
    const Values expected = product.defined_by([=](const auto&... terms) { return integer_sum(terms..., saturates); });
    for (const HostVectors host : runnable_hosts()) {
      CAPTURE(host);
      REQUIRE(warp_results(product, host, saturates) == expected);
    }
  });
}

TEST_CASE("Core matrices are gathered and transposed alike on every kind of host") {
  check_moves<exec::PlainMoves>();
#ifdef __x86_64__
  if (exec::widest_host_vectors() >= HostVectors::Avx2) check_moves<exec::Avx2Moves>();
  if (exec::widest_host_vectors() >= HostVectors::Avx512) check_moves<exec::WideMoves>();
#endif
}

TEST_CASE("ldmatrix checks the rows that it reads, and no others") {
  // Lane l's row is 16 * l bytes after the reserved kibibyte.
  const auto load = [](const std::string& instruction, int shared_bytes) {
    return results_of("SHF.L.U32 R8, R0, 0x4, RZ; " + instruction + " R4, [R8+0x400]", {.shared_bytes = shared_bytes});
  };
  CHECK_NOTHROW(load("LDSM.16.M88.4", 512));
  CHECK_NOTHROW(load("LDSM.16.M88.2", 256));
  CHECK_THROWS_WITH(load("LDSM.16.M88.4", 384), ContainsSubstring("shared memory"));
}

}  // namespace warpsim::test
