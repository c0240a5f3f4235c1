#include <algorithm>

#include "common/catch.hpp"
#include "exec/rig.hpp"
#include "isa/assembler.hpp"

// wgmma's values are checked in tests/exec_hardware. Here are refusals, and what timing is told.
namespace warpsim::test {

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
