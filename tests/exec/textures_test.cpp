#include <set>

#include "common/catch.hpp"
#include "exec/rig.hpp"

namespace warpsim::test {
namespace {

/// Lane i of a warp fetches from (i % 8 + 0.75, i / 8 + 0.75), with the handle 1.
constexpr const char* kPatch = R"(
  LOP3.LUT R8, R0, 0x7, RZ, 0xc0, !PT
  SHF.R.U32.HI R9, RZ, 0x3, R0
  I2F R8, R8
  I2F R9, R9
  FADD R8, R8, 0.75
  FADD R9, R9, 0.75
  UMOV UR4, 0x1
  TEX.LL RZ, R4, R8, RZ, UR4, 0x0, 2D, 0x1
)";

/// Of 16 x 16 texels.
DeviceAddress add_texture(Rig& rig, int channels, bool is_linear) {
  Texture texture{.format = {TexelFormat::Number::Float, 32, channels},
                  .sampler = {.address_modes = {AddressMode::Clamp, AddressMode::Clamp}, .blends_texels = is_linear}};
  TiledImage& image = texture.levels.emplace_back(TiledImage{0, std::uint64_t{16} * texture.format.bytes(), 16});
  image.address = rig.memory().allocate("array", as_bytes(image.size()));
  rig.memory().textures().add(texture);
  return image.address;
}

IssuedInstruction fetch_of(Rig& rig) {
  IssuedInstruction fetch;
  const std::unique_ptr<KernelExecution> kernel = rig.launch();
  const std::unique_ptr<BlockExecution> block = kernel->start_block(0, 0, nullptr);
  for (Pc pc = 0;; pc = fetch.next_pc) {
    block->issue(0, {}, fetch);
    if (kernel->program().instructions[pc].usage.kind == InstructionKind::Texture) break;
  }
  return fetch;
}

std::size_t distinct(const std::vector<DeviceAddress>& addresses, std::uint64_t unit) {
  std::set<DeviceAddress> units;
  for (const DeviceAddress address : addresses) units.insert(address / unit);
  return units.size();
}

TEST_CASE("Each byte of a tiled image has a place of its own") {
  const TiledImage image{4096, 150, 19, 3};
  std::set<DeviceAddress> places;
  for (DeviceAddress packed = image.address; packed < image.address + image.row_bytes * 19 * 3; ++packed) {
    const auto [x, y, z] = image.place_of(packed);
    places.insert(image.at(x, y, z));
  }
  CHECK(places.size() == image.row_bytes * 19 * 3);
  CHECK(*places.begin() == image.address);
  CHECK(*places.rbegin() < image.address + image.size());
}

TEST_CASE("A patch of 8 x 4 floats is one line of an array") {
  Rig rig(kPatch);
  add_texture(rig, 1, false);
  const IssuedInstruction fetch = fetch_of(rig);
  CHECK(fetch.texels.size() == 32);
  CHECK(distinct(fetch.texels, 32) == 4);
  CHECK(distinct(fetch.texels, 128) == 1);
  CHECK(fetch.rounds == 1);
}

// Of an 8 MiB array, an H100 reads half from DRAM for every other 16 bytes, and all for every other pair of rows.
TEST_CASE("Half a line of an array is 16 bytes of 4 rows") {
  const TiledImage image{4096, 64, 8, 1};
  CHECK(image.at(15, 3, 0) / 64 == image.at(0, 0, 0) / 64);
  CHECK(image.at(16, 0, 0) / 64 == image.at(0, 0, 0) / 64 + 1);
}

TEST_CASE("A linear fetch reads four texels a lane, in a round for each 32 bits") {
  const int channels = GENERATE(1, 2, 4);
  Rig rig(kPatch);
  add_texture(rig, channels, true);
  const IssuedInstruction fetch = fetch_of(rig);
  CHECK(fetch.texels.size() == std::size_t{4} * 32);
  CHECK(distinct(fetch.texels, 1) == std::size_t{9} * 5);
  CHECK(fetch.rounds == channels);
}

TEST_CASE("A fetch faults if there is no such texture, or its memory has been freed") {
  Rig rig(kPatch);
  CHECK_THROWS_WITH(rig.run(), ContainsSubstring("0x1 is not a texture or surface object"));
  rig.memory().free(add_texture(rig, 1, false));
  CHECK_THROWS_WITH(rig.run(), ContainsSubstring("out-of-bounds read of 4 bytes"));
}

TEST_CASE("Forms of fetch that are not modelled are refused") {
  CHECK_THROWS_WITH(results_of("TEX.LL.DC RZ, R4, R8, R10, UR4, 0x0, 2D, 0x1"), ContainsSubstring(".DC"));
  CHECK_THROWS_WITH(results_of("TLD4.R R6, R4, R8, UR4, 0x0, CUBE"), ContainsSubstring("gather from a cubemap"));
  CHECK_THROWS_WITH(results_of("SUST.P.2D [R8], R4, UR4, 0x0"), ContainsSubstring("converts its format"));
}

}  // namespace
}  // namespace warpsim::test
