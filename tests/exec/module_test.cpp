#include <algorithm>
#include <array>

#include "common/catch.hpp"
#include "exec/memory/allocation.hpp"
#include "exec/rig.hpp"
#include "isa/assembler.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::test {
namespace {

template <class Range>
std::vector<std::byte> bytes_in(const Range& range) {
  const auto bytes = std::as_bytes(std::span(range));
  return {bytes.begin(), bytes.end()};
}

void add_string(Rig& rig, const std::string& name, const std::string& text) {
  rig.module.globals.push_back({name, Bytes(std::ssize(text) + 1), bytes_in(text)});
}

}  // namespace

TEST_CASE("Device memory takes room only where it is touched") {
  DeviceMemory memory(gibibytes(80));
  const DeviceAddress buffer = memory.allocate("big", gibibytes(14), [](Bytes offset, std::span<std::byte> bytes) {
    std::ranges::fill(bytes, static_cast<std::byte>(offset.count() / 4096));
  });
  const DeviceAddress far = buffer + gibibytes(13).count() + 8191;
  std::array<std::uint8_t, 3> seen{};
  memory.read(far - 1, std::as_writable_bytes(std::span(seen)));
  CHECK(seen == std::array<std::uint8_t, 3>{1, 1, 2});
  const auto resident_ranges = [&](DeviceAddress address, Bytes size) {
    return memory.near(buffer)->resident_ranges(address - buffer, size.count());
  };
  CHECK(resident_ranges(buffer, gibibytes(14)).empty());

  memory.write(far, bytes_in(std::string("ab")));
  memory.read(far - 1, std::as_writable_bytes(std::span(seen)));
  CHECK(seen == std::array<std::uint8_t, 3>{1, 'a', 'b'});
  CHECK(resident_ranges(far - 5000, Bytes(6000)) == std::vector{std::pair(Bytes(905), Bytes(5095))});
  CHECK(resident_ranges(far, Bytes(0)).empty());
  memory.write(buffer, bytes_in(std::string("d")));
  CHECK(resident_ranges(buffer + 96, gibibytes(14) - Bytes(96)) ==
        std::vector{std::pair(Bytes(0), Bytes(4000)), std::pair(gibibytes(13) + Bytes(4000), Bytes(8192))});

  memory.near(buffer)->drop_pages(0, gibibytes(14).count() / 4096);
  memory.write(far - 1, bytes_in(std::string("c")));
  memory.read(far - 1, std::as_writable_bytes(std::span(seen)));
  CHECK(seen == std::array<std::uint8_t, 3>{'c', 1, 2});
}

TEST_CASE("Device memory has a capacity, and never reuses an address") {
  DeviceMemory memory(Bytes(1000));
  const DeviceAddress first = memory.allocate("a", Bytes(600));
  CHECK_THROWS_WITH(memory.allocate("b", Bytes(600)), "b needs 600 bytes, but only 400 of the GPU's 1000 are free");
  CHECK_THROWS_AS(memory.write(first + 599, bytes_in(std::string("ab"))), InputError);
  memory.free(first);
  CHECK(memory.allocate("b", Bytes(600)) > first);
  CHECK_THROWS_AS(memory.write(first, bytes_in(std::string("ab"))), InputError);
}

TEST_CASE("Constant variables have initial values, can be set, and have generic addresses") {
  const std::string body = GENERATE("IMAD R5, R0, 0x4, RZ; LDC R4, c[0x3][R5+0x4]",
                                    "LDC.64 R6, c[0x0][0x50]; IMAD.WIDE R6, R0, 0x4, R6; LD.E R4, [R6.64+0x4]");
  Rig rig(body, {.threads = 2});
  rig.module.constant_banks[3] = bytes_in(Values{1, 2, 3});
  rig.module.constants.push_back({.name = "table", .offset = 4, .size = Bytes(8)});
  CHECK(rig.run() == Values{2, 3});
  rig.memory().write(rig.loaded().address_of("table"), bytes_in(Values{9}));
  CHECK(rig.run() == Values{9, 3});
}

TEST_CASE("Device variables are found through relocations, and outlast a launch") {
  Rig rig("LDC.64 R6, c[0x4][0x8]; MOV R5, 0x1; ATOMG.E.ADD PT, R4, [R6.64], R5", {.threads = 1});
  rig.module.globals.push_back({"counters", Bytes(8), bytes_in(Values{0, 40})});
  rig.module.relocations.push_back({.offset = 8, .symbol = "counters", .addend = 4});
  CHECK(rig.run() == Values{40});
  CHECK(rig.run() == Values{41});
}

TEST_CASE("printf formats each thread's values") {
  Rig rig(R"(IADD3 R8, -R0, RZ, RZ; STL [RZ], R8; MOV R8, RZ; MOV R9, 0x3ff80000; STL.64 [0x8], R8
             MOV R8, 32@lo(word); MOV R9, 32@hi(word); STL.64 [0x10], R8
             MOV R4, 32@lo(format); MOV R5, 32@hi(format); LDC.64 R6, c[0x0][0x20]; CALL.ABS.NOINC `(vprintf))",
          {.threads = 2, .local_bytes = 32});
  add_string(rig, "format", "%3d|%.2f|%-4s|100%%\n%");
  add_string(rig, "word", "ok");
  rig.run();
  CHECK(rig.printed == "  0|1.50|ok  |100%\n% -1|1.50|ok  |100%\n%");
}

TEST_CASE("A failed assertion quotes itself") {
  Rig rig(R"(MOV R4, 32@lo(text); MOV R5, 32@hi(text); MOV R6, 32@lo(file); MOV R7, 32@hi(file); MOV R8, 0xc; MOV R9, RZ
             CALL.ABS.NOINC `(__assertfail))");
  add_string(rig, "text", "i < n");
  add_string(rig, "file", "a.cu");
  CHECK_THROWS_WITH(rig.run(), ContainsSubstring("assertion `i < n` failed at a.cu:12"));
}

TEST_CASE("malloc shares a heap of 8 MiB, and free returns to it") {
  const auto allocate = [](const std::string& size) {
    return "MOV R4, " + size + "; MOV R5, RZ; CALL.ABS.NOINC `(malloc);";
  };
  const std::string succeeded = "ISETP.NE.AND P0, PT, R5, RZ, PT; SEL R4, RZ, 0x1, !P0";
  const std::string free = "CALL.ABS.NOINC `(free);";
  CHECK(results_of(allocate("0x300000") + succeeded, {.threads = 3}) == Values{1, 1, 0});
  CHECK(results_of(allocate("0x100000") + free + allocate("0x800000") + succeeded, {.threads = 3}) == Values{1, 0, 0});
  CHECK_THROWS_WITH(results_of(allocate("0x10") + free + free), ContainsSubstring("already free"));
}

TEST_CASE("What cannot be executed is refused by name and line") {
  CHECK_THROWS_WITH(results_of("NOP\nLDG.E.SOON R4, [R2.64]"),
                    "kernel k, at k:2 (`LDG.E.SOON R4, [R2.64]`): unknown modifier .SOON of LDG");
  CHECK_THROWS_WITH(results_of("CALL.ABS.NOINC `(cudaLaunchDevice)"),
                    ContainsSubstring("undefined symbol cudaLaunchDevice"));
  const std::string text =
      GENERATE("S2R R0, SR_MOOD", "BSYNC B16", "BAR.SYNC 0x10", "EXIT R0", "LDS R0", "STS [R0.64], R1",
               "ATOMS.AND.F32 R0, [R1], R2", "RED.E.INC.64 [R2.64], R4", "LDG.E R0, [R2.X4]", "LDS.64.128 R0, [R1]",
               "SHFL PT, R0, R1, 0x1, 0x1f", "LDC.128 R0, c[0x0][0x0]");
  CAPTURE(text);
  CHECK_THROWS_AS(check_executable(parse_instruction(text)), InputError);
}

}  // namespace warpsim::test
