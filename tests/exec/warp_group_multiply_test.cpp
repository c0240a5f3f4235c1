#include <fmt/format.h>

#include <random>

#include "common/catch.hpp"
#include "exec/rig.hpp"
#include "exec/tensor/aligned_sum.hpp"
#include "isa/assembler.hpp"

// wgmma's values are checked in tests/exec_hardware. Here are other hosts, refusals, and what timing is told.
namespace warpsim::test {
namespace {

/// Random operands for 16 columns, each word of which is ANDed with `mask`.
class RandomProduct {
 public:
  RandomProduct(MatrixForm form, std::uint32_t mask, bool b_is_transposed) : form_(std::move(form)), mask_(mask) {
    fill(factors_.a);
    for (Cores& tile : b_) fill(tile);
    fill(addends_);
    factors_.read_b = [this](int tile, Cores& cores) { cores = b_.at(tile); };
    factors_.b_is_transposed = b_is_transposed;
    if (!form_.sparse) return;
    for (auto& row : factors_.places.emplace()) {
      for (std::size_t stored = 0; stored < row.size(); ++stored)
        row[stored] = static_cast<std::uint8_t>(2 * stored + random_() % 2);
    }
  }

  [[nodiscard]] Values results(exec::HostVectors vectors) const {
    Values registers;
    for (const exec::CoreMatrix& row : addends_) registers.insert(registers.end(), row.begin(), row.end());
    exec::Warp warp;
    warp.lanes = exec::kCoreWords;
    warp.registers = registers.data();
    exec::add_aligned_products(warp, form_, factors_, {.result = {0}, .addend = {0}, .type = form_.sum}, vectors);
    return registers;
  }

 private:
  using Cores = exec::WarpGroupFactors::Cores;

  void fill(std::span<exec::CoreMatrix> cores) {
    for (exec::CoreMatrix& core : cores) std::ranges::generate(core, [&] { return random_() & mask_; });
  }

  exec::WarpGroupFactors factors_;
  std::array<Cores, 2> b_{};
  std::array<exec::CoreMatrix, 8> addends_{};
  MatrixForm form_;
  std::uint32_t mask_;
  std::mt19937 random_{mask_};
};

}  // namespace

TEST_CASE("wgmma's sums are the same on every kind of host") {
  const std::string name =
      GENERATE("HGMMA.64x16x16.F32", "HGMMA.64x16x16.F16", "HGMMA.64x16x16.F32.BF16", "HGMMA.64x16x8.F32.TF32",
               "QGMMA.64x16x32.F32.E4M3.E5M2", "QGMMA.64x16x32.F16.E5M2.E4M3", "HGMMA.SP.64x16x32.F32",
               "HGMMA.SP.64x16x16.F32.TF32", "QGMMA.SP.64x16x64.F32.E4M3.E4M3");
  // Any bits, numbers below 2, and zeros.
  const std::uint32_t mask = GENERATE(0xffffffffU, 0xbfbfbfbfU, 0x80808080U);
  const bool b_is_transposed = GENERATE(false, true);
  CAPTURE(name, mask, b_is_transposed);
  const Instruction instruction = parse_instruction(name + " R0, gdesc[UR4], R0");
  const MatrixForm form = matrix_form(instruction);
  const RandomProduct product(form, mask, b_is_transposed && kMatrixTypeBits[form.b] == 16);
  const exec::HostVectors widest = exec::widest_host_vectors();
  const Values expected = product.results(widest);
  CHECK(product.results(exec::HostVectors::Plain) == expected);
  CHECK(product.results(std::min(widest, exec::HostVectors::Avx2)) == expected);
}

TEST_CASE("A wgmma that the card does not have is refused") {
  const auto [text, reason] = GENERATE(table<std::string, std::string>({
      {"HGMMA.SP.64x8x16.F32 R0, gdesc[UR4], R0, R8, 0x0", "unknown shape or types .SP.64x8x16.F32"},
      {"BGMMA.SP.64x8x512.AND.POPC R0, gdesc[UR4], R0, R8", "unknown shape or types .SP.64x8x512"},
      {"HGMMA.SP.64x8x32.F32 R0, gdesc[UR4], R0, R8, 0x2", "the selector must be below 2"},
      {"QGMMA.64x8x32.F32.E4M3.E4M3 R0, gdesc[UR4].tnspB, R0", "modifier .tnspB"},
      {"IGMMA.64x8x32.S8.S8 R0, gdesc[UR4].negA, R0", "integer matrices cannot be negated"},
  }));
  CHECK_THROWS_WITH(check_executable(parse_instruction(text)), ContainsSubstring(reason));
}

TEST_CASE("wgmma faults on a matrix that ends beyond shared memory") {
  // B is 8 swizzled rows of 128 bytes, after the reserved kibibyte.
  const std::string body = "UMOV UR6, 0x40; UMOV UR7, 0x40000000; HGMMA.64x8x16.F32 R4, R8, gdesc[UR4], RZ";
  CHECK_NOTHROW(results_of(body, {.threads = 128, .shared_bytes = 1024}));
  CHECK_THROWS_WITH(results_of(body, {.threads = 128, .shared_bytes = 896}), ContainsSubstring("shared memory"));
}

TEST_CASE("A sparse wgmma reads twice the B for the same arithmetic") {
  const Usage dense = parse_instruction("HGMMA.64x64x16.F32 R0, R40, gdesc[UR4], R0").usage;
  const Usage sparse = parse_instruction("HGMMA.SP.64x64x32.F32 R0, gdesc[UR4], R0, UP0, R50, 0x1, gsb0").usage;
  CHECK(sparse.flops == dense.flops);
  CHECK(sparse.tensor_columns == 64);
  CHECK((sparse.tensor_is_sparse && sparse.tensor_a_is_shared && sparse.commits_group));
  CHECK_FALSE((dense.tensor_is_sparse || dense.tensor_a_is_shared || dense.commits_group));
  // A warp brings a quarter of B, and 16 rows of A.
  CHECK(dense.tensor_shared_bytes == 64 * 32 / 4);
  CHECK(sparse.tensor_shared_bytes == 64 * 64 / 4 + 16 * 32);
  CHECK(std::ranges::any_of(sparse.reads, [](RegisterRange read) { return read.first == 50 && read.count == 1; }));
}

}  // namespace warpsim::test
