// The executor does less where lanes share an operand, or their addresses lie in rows.
#include <fmt/format.h>

#include <bit>
#include <random>

#include "common/catch.hpp"
#include "exec/rig.hpp"

namespace warpsim::test {
namespace {

Values random_words(int count) {
  std::mt19937 random(count);
  return tabulated(count, [&](auto /*index*/) { return static_cast<std::uint32_t>(random()); });
}

/// R5 and R6 start with random words.
Values on_random_words(const std::string& body, int lanes) {
  Rig rig("IMAD.WIDE R8, R0, 0x8, R2; LDG.E R5, [R8.64]; LDG.E R6, [R8.64+0x4];" + body,
          {.threads = 72, .lanes = lanes});
  rig.set_data(random_words(1024));
  return rig.run();
}

/// `instruction` takes the operand for {}: as an immediate, and in a register.
void check_as_in_register(const std::string& instruction, std::uint32_t operand) {
  CAPTURE(instruction, operand);
  for (const int lanes : {32, 64}) {
    const std::string immediate = fmt::format("{:#x}", operand);
    REQUIRE(on_random_words(fmt::format(fmt::runtime(instruction), immediate), lanes) ==
            on_random_words("MOV R7, " + immediate + ";" + fmt::format(fmt::runtime(instruction), "R7"), lanes));
  }
}

struct Rows {
  std::uint32_t length;  ///< in lanes
  std::uint32_t stride;  ///< in elements, like the others
  std::uint32_t pitch;
  std::uint32_t first;

  [[nodiscard]] std::uint32_t element_of(std::uint32_t thread) const {
    return first + thread / length * pitch + thread % length * stride;
  }
  /// Leaves the thread's element in R5.
  [[nodiscard]] std::string code() const {
    return fmt::format(
        "SHF.R.U32.HI R5, RZ, {}, R0; LOP3.LUT R6, R0, {}, RZ, 0xc0, !PT; IMAD R5, R5, {}, RZ;"
        "IMAD R5, R6, {}, R5; IADD3 R5, R5, {}, RZ;",
        std::countr_zero(length), length - 1, pitch, stride, first);
  }
};

}  // namespace

TEST_CASE("A shift by an immediate is as one by a register") {
  const std::string direction = GENERATE("L", "R", "L.W", "R.W");
  const std::string type = GENERATE("U32", "S32", "U64", "S64", "U32.HI", "S32.HI", "U64.HI", "S64.HI");
  for (const std::uint32_t places : {0U, 1U, 31U, 32U, 33U, 63U, 64U, 200U})
    check_as_in_register(fmt::format("SHF.{}.{} R4, R5, {{}}, R6", direction, type), places);
}

TEST_CASE("A permutation by an immediate is as one by a register") {
  for (const std::uint32_t selector : {0x3210U, 0x7654U, 0x0437U, 0x9180U, 0xffff'5140U})
    check_as_in_register("PRMT R4, R5, {}, R6", selector);
}

TEST_CASE("A half is widened by adding RZ as by adding a register of zeros") {
  const std::string instruction =
      GENERATE("HADD2.F32 R4, -{}, R5.H0_H0", "HADD2.F32 R4, {}, -R5.H1_H1", "HADD2.F32.FTZ R4, -{}, R5.H1_H1");
  CHECK(on_random_words(fmt::format(fmt::runtime(instruction), "RZ"), 32) ==
        on_random_words("MOV R7, RZ;" + fmt::format(fmt::runtime(instruction), "R7"), 32));
}

TEST_CASE("A special function of one value for all lanes is as of that value among others") {
  const std::string function = GENERATE("RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH");
  for (const std::uint32_t value : {0U, 0x3f9d'70a4U, 0xc0490fdbU, 0x7f80'0000U, 0xffc0'0001U, 0x0000'0100U}) {
    const auto results = [&](const char* last_lane) {
      return results_of(fmt::format("ISETP.EQ.AND P0, PT, R0, 0x1f, PT; MOV R5, {:#x}; {} @!P0 MUFU.{} R4, R5", value,
                                    last_lane, function));
    };
    REQUIRE(results("") == results("@P0 IADD3 R5, R5, 0x1, RZ;"));
  }
}

TEST_CASE("Rows of lanes load their own elements from global and shared memory") {
  const int words = GENERATE(1, 2, 4);
  const Rows rows{GENERATE(4U, 8U, 16U, 32U), GENERATE(0U, 1U), GENERATE(0U, 1U, 40U), GENERATE(0U, 1021U)};
  CAPTURE(words, rows.length, rows.stride, rows.pitch, rows.first);
  constexpr int kThreads = 64;
  constexpr int kWords = 8192;
  const std::string size = words == 1 ? "" : fmt::format(".{}", 32 * words);
  const Values data = random_words(kWords);
  const Values expected =
      tabulated(kThreads, [&](auto thread) { return data[(rows.element_of(thread) + 1) * words - 1]; });
  const std::string load = fmt::format("IMAD.WIDE R6, R5, {}, R2; LDG.E{} R8, [R6.64];", 4 * words, size);
  const std::string through_shared =
      fmt::format("IMAD R5, R5, {0}, RZ; STS{1} [R5], R8; MOV R{2}, RZ; LDS{1} R8, [R5];", 4 * words, size, 7 + words);
  for (const std::string& body : {load, load + through_shared}) {
    Rig rig(rows.code() + body + fmt::format("MOV R4, R{}", 7 + words),
            {.threads = kThreads, .shared_bytes = 4 * kWords, .data_words = kWords});
    rig.set_data(data);
    REQUIRE(rig.run() == expected);
  }
}

TEST_CASE("A row that passes the end is caught") {
  const Rows rows{8, 1, 40, 1024 - 3 * 40 - 7};
  CHECK_THROWS_WITH(results_of(rows.code() + "IMAD.WIDE R6, R5, 0x4, R2; LDG.E R4, [R6.64]", {.check = true}),
                    ContainsSubstring("thread (31, 0, 0)") && ContainsSubstring("out-of-bounds read"));
  CHECK_THROWS_WITH(results_of(rows.code() + "IMAD R5, R5, 0x4, RZ; STS [R5], R0", {.shared_bytes = 4096}),
                    ContainsSubstring("thread (31, 0, 0)") && ContainsSubstring("out-of-bounds write"));
}

}  // namespace warpsim::test
