#include "driver/code_image.hpp"

#include <cstring>
#include <random>

#include "common/catch.hpp"

namespace warpsim {
namespace {

struct FatEntry {
  bool is_cubin;
  int architecture;
  std::string code;
};

/// Laid out as nvcc's are.
std::string fat_binary_of(const std::vector<FatEntry>& entries) {
  const auto put = [](std::string& bytes, std::size_t at, auto value) {
    std::memcpy(&bytes[at], &value, sizeof value);
  };
  std::string whole(16, '\0');
  for (const auto& [is_cubin, architecture, code] : entries) {
    std::string header(64, '\0');
    put(header, 0, static_cast<std::uint16_t>(is_cubin ? 2 : 1));
    put(header, 4, std::uint32_t{64});
    put(header, 8, code.size());
    put(header, 28, architecture);
    whole += header + code;
  }
  put(whole, 0, std::uint32_t{0xba55ed50});
  put(whole, 8, whole.size() - 16);
  return whole;
}

std::string typical_fat_binary() {
  return fat_binary_of({{false, 75, "old PTX"}, {false, 89, "new PTX"}, {true, 80, "A100"}, {true, 86, "RTX 3090"}});
}

// The CUDA Programming Guide's rules of binary and PTX compatibility.
TEST_CASE("A GPU takes machine code of its generation, or else the newest PTX that is not too new") {
  CHECK(driver::choose_code(typical_fat_binary(), 80) == "A100");
  CHECK(driver::choose_code(typical_fat_binary(), 89) == "RTX 3090");
  CHECK(driver::choose_code(typical_fat_binary(), 90) == "new PTX");
  CHECK(driver::choose_code(typical_fat_binary(), 75) == "old PTX");
  CHECK_THROWS_AS(driver::choose_code(typical_fat_binary(), 70), driver::CallFailed);
}

TEST_CASE("A damaged fat binary gives some of its own bytes, or an error code") {
  std::mt19937 random(13);
  int refused = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string image = typical_fat_binary();
    for (int changes = 0; changes < 3; ++changes) image[random() % image.size()] = static_cast<char>(random());
    if (round % 4 == 0) image.resize(random() % image.size());
    try {
      const std::string code = driver::choose_code(image, 86);
      REQUIRE(image.find(code) != std::string::npos);
    } catch (const driver::CallFailed&) {
      ++refused;
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace warpsim
