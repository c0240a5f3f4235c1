#include <boost/iostreams/device/back_inserter.hpp>
#include <boost/iostreams/filter/lzma.hpp>
#include <boost/iostreams/filtering_stream.hpp>
#include <random>
#include <regex>

#include "trace_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

std::string xz_of(const std::string& text) {
  std::string packed;
  boost::iostreams::filtering_ostream stream;
  stream.push(boost::iostreams::lzma_compressor(0));
  stream.push(boost::iostreams::back_inserter(packed));
  stream << text;
  stream.reset();
  return packed;
}

std::string with_replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

/// One line of most kinds.
std::string varied_trace() {
  const std::string warp = R"(0000 ffffffff 1 R1 S2R 0 0 0
0010 0000000f 1 R2 LDG.E.64 1 R4 8 0 0x7f1000000000 0x7f1000000100 0x7f1000000008 0x7f1000000400 0
0020 ffffffff 0 STS.128 2 R1 R8 16 1 0x7f0002000000 16 0
0030 ffffffff 0 BAR.SYNC 0 0 0
0040 00000013 1 R5 LD.E 1 R2 4 2 0x7f0002000040 -16777904 68702700208 0
0050 ffffffff 0 STL 2 R1 R5 4 1 0xfffd80 0 0
0060 ffffffff 0 LDGSTS.E.128 2 R1 R2 16 1 0x7f1000001000 16 0
0070 ffffffff 0 LDGDEPBAR 0 0 0
0080 ffffffff 0 DEPBAR.LE 0 0 0
0090 ffffffff 1 R8 LDSM.16.M88.4 1 R1 2 1 0x100 16 0
00a0 ffffffff 1 R12 HMMA.16816.F32 3 R8 R2 R12 0 0
00b0 00000001 0 ATOMG.E.ADD.STRONG.GPU 3 R0 R2 R5 4 2 0x7f1000002000 0
00c0 ffffffff 1 R6 LDC.64 0 0 0
00d0 ffffffff 0 NANOSLEEP 0 0 20
00e0 ffffffff 0 MEMBAR.SC.GPU 0 0 0
00f0 0000ffff 0 BRA 0 0 272
0110 ffffffff 0 EXIT 0 0 0
)";
  return trace_text({{warp, warp}, {warp, warp}});
}

constexpr int kVariedInstructions = 4 * 17;

TEST_CASE_METHOD(TraceRig, "Versions 3 to 6 give the same run") {
  const std::string bare = "0000 ffffffff 1 R2 LDG.E 1 R4 4 1 0x1000 8 \n0010 ffffffff 0 EXIT 0 0 \n";
  const std::string numbered = "7 0000 ffffffff 1 R2 LDG.E 1 R4 4 1 0x1000 8\n9 0010 ffffffff 0 EXIT 0 0\n";
  const std::string newest = "0000 ffffffff 1 R2 LDG.E 2 R4 UR4 4 1 0x1000 8 0\n0010 ffffffff 0 EXIT 1 P0 0 0 0\n";
  const std::string with_values =
      "0000 ffffffff 1 R2 LDG.E 2 R4 UR255 4 1 0x1000 8 0 0 Val 1 00000008 2 1f 2f\n0010 ffffffff 0 EXIT 0 0 0 0 "
      "NoVal\n";
  for (const std::string& text :
       {one_warp_trace(with_values, 6), one_warp_trace(bare, 3), one_warp_trace(bare, 4),
        trace_text({BlockLines{numbered}}, 4, true),
        with_replaced(one_warp_trace(newest), "warp = 0", "cluster id = 0,0,0\ncluster rank = 0\nwarp = 0")}) {
    const LaunchResult launch = replay(text);
    CHECK(launch.kernel == "probe");
    CHECK(issued_in(launch.statistics) == 2);
    CHECK(launch.statistics.global_load_sectors == 8);
  }
  CHECK(replay(trace_text({BlockLines{numbered}}, 4, true)).program->instructions[1].source.line == 9);
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(TraceRig, "The three address modes give each lane its address") {
  const auto addresses_of = [&](const std::string& mask, const std::string& fields) {
    const accelsim::TracedRun run =
        survey(folder.write("k.traceg", one_warp_trace("0000 " + mask + " 1 R2 LDG.E 1 R4 4 " + fields + " 0\n")));
    IssuedInstruction issued;
    accelsim::start_replay(std::get<accelsim::TracedLaunch>(run.commands[0]))
        ->start_block(0, 0, {})
        ->issue(0, {}, issued);
    CHECK(issued.global_lanes == std::stoull(mask, nullptr, 16));
    return std::vector(issued.addresses.begin(), issued.addresses.begin() + 6);
  };
  using Addresses = std::vector<DeviceAddress>;
  CHECK(addresses_of("00000029", "0 0x100 0x40 0x900") == Addresses{0x100, 0, 0, 0x40, 0, 0x900});
  CHECK(addresses_of("0000001c", "1 0x100 -16") == Addresses{0, 0, 0x100, 0xf0, 0xe0, 0});
  CHECK(addresses_of("00000029", "2 0x100 -192 2240") == Addresses{0x100, 0, 0, 0x40, 0, 0x900});
  CHECK(addresses_of("00000010", "2 0x100") == Addresses{0, 0, 0, 0, 0x100, 0});
  CHECK(addresses_of("00000000", "1 0x0 0") == Addresses(6));
}

TEST_CASE_METHOD(TraceRig, "A trace reads alike however it was saved") {
  const std::string text = varied_trace();
  const Cycles cycles = replay(text).statistics.cycles;
  const std::size_t half = text.size() / 2;
  for (const auto& path :
       {folder.write("packed.traceg.xz", xz_of(text)),
        folder.write("joined.traceg.xz", xz_of(text.substr(0, half)) + xz_of(text.substr(half))),
        folder.write("windows.traceg", "\xEF\xBB\xBF" + std::regex_replace(text, std::regex("\n"), " \r\n")),
        folder.write("unended.traceg", text.substr(0, text.size() - 1))}) {
    const LaunchStatistics statistics = replay_file(path).launches.at(0).statistics;
    CHECK(issued_in(statistics) == kVariedInstructions);
    CHECK(statistics.cycles == cycles);
  }
  CHECK(warnings.empty());
}

TEST_CASE_METHOD(TraceRig, "A malformed trace names its line and the cause") {
  const std::string good = one_warp_trace("0000 00000003 1 R2 LDG.E 1 R4 4 2 0x1000 8 0\n0010 ffffffff 0 EXIT 0 0 0\n");
  const auto [from, to, message] = GENERATE(table<std::string, std::string, std::string>({
      {"(1,1,1)", "(1,0,1)", ":2: 'grid dim' is from 1,1,1 to"},
      {"(32,1,1)", "(1024,4,1)", ":3: a block has at most 2,048 threads"},
      {"nregs = 16", "nregs = many", ":5: 'nregs' is a number from 0 to 256, not 'many'"},
      {"version = 5", "version = 7", ":8: warpsim reads versions 3 to 6 of the format, not '7'"},
      {"-grid dim", "-grid", ":10: the header ends with no '-grid dim = ...'"},
      {"block = 0,0,0", "block = 1,0,0", ":12: 'thread block' is from 0,0,0 to 0,0,0, not '1,0,0'"},
      {"warp = 0", "warp = 1", ":13: 'warp' is a number from 0 to 0"},
      {"00000003", "100000003", ":15: expected a mask of 32 lanes"},
      {"R2 LDG", "R256 LDG", ":15: expected a register, not 'R256'"},
      {"1 R2 LDG", "0 3 LDG", ":15: expected an opcode, not '3'"},
      {"4 2 0x1000", "4 3 0x1000", ":15: expected an address mode, 0 to 2, not '3'"},
      {"0x1000 8 0", "0x1000", ":15: the line ends where a difference between addresses should be"},
      {"0x1000 8", "0x1000 -8192", ":15: address 0xfffffffffffff000 has more than 57 bits"},
      {"EXIT 0 0 0", "EXIT 0 0 0 0 0", ":16: expected the end of the line"},
      {"insts = 2", "insts = 1", ":16: expected 'warp = ...' or #END_TB"},
      {"insts = 2", "insts = 4000000000", ":18: the list ends after 2 of the warp's 4000000000 instructions"},
      {"#END_TB", "warp = 0", ":18: the block lists warp 0 twice"},
      {"#END_TB\n", "#END_TB\n#BEGIN_TB\n", ":19: the grid has only 1 blocks"},
      {"#legend", std::string(2 << 20, 'x'), ":10: the line is longer than the limit"},
  }));
  CHECK_THROWS_WITH(replay(with_replaced(good, from, to)), ContainsSubstring("k.traceg" + message));
}

TEST_CASE_METHOD(TraceRig, "A trace that is cut short anywhere says where") {
  const std::string text = varied_trace();
  for (std::size_t size = 0; size < text.size() - 1; size += 7) {
    const std::string start = text.substr(0, size);
    const auto line = std::max<std::ptrdiff_t>(1, std::ranges::count(start, '\n') + (start.ends_with('\n') ? 0 : 1));
    warnings.clear();
    try {
      survey(folder.write("k.traceg", start));
    } catch (const InputError& error) {
      warnings.emplace_back(error.what());
    }
    REQUIRE(warnings.size() == 1);
    CHECK_THAT(warnings[0], ContainsSubstring(fmt::format("k.traceg:{}: ", line)));
  }
  const std::string packed = xz_of(text);
  for (const std::string& damaged : {packed.substr(0, packed.size() / 2), packed.substr(0, packed.size() - 4), text}) {
    CHECK_THROWS_WITH(survey(folder.write("k.traceg.xz", damaged)), ContainsSubstring("xz data is damaged"));
  }
}

TEST_CASE_METHOD(TraceRig, "A block is read only when it starts") {
  const std::string text = trace_text(std::vector(2000, BlockLines{"0000 ffffffff 0 EXIT 0 0 0\n"}));
  const accelsim::TracedRun run = survey(folder.write("k.traceg", text));
  const auto execution = accelsim::start_replay(std::get<accelsim::TracedLaunch>(run.commands[0]));
  CHECK(execution->start_block(1, 0, {}) != nullptr);
  std::filesystem::resize_file(folder / "k.traceg", text.size() / 2);
  CHECK(execution->start_block(0, 0, {}) != nullptr);
  CHECK_THROWS_AS(execution->start_block(1999, 0, {}), InputError);
}

TEST_CASE_METHOD(TraceRig, "A list runs its copies and launches in order, and launches share their kernel's code") {
  folder.write("kernel-1.traceg", one_warp_trace("0000 ffffffff 0 EXIT 0 0 0\n"));
  folder.write("kernel-2.traceg.xz", xz_of(one_warp_trace("0000 00000000 0 EXIT 0 0 0\n0020 ffffffff 0 EXIT 0 0 0\n")));
  const RunResults run = replay_file(folder.write(
      "kernelslist.g", "MemcpyHtoD,0x7f00,4096\r\nkernel-1.traceg\r\n\r\ncudaFree,0x7f00\r\nkernel-2.traceg.xz"));
  REQUIRE(run.transfers.size() == 1);
  REQUIRE(run.launches.size() == 2);
  CHECK(run.transfers[0].bytes == Bytes(4096));
  CHECK(run.transfers[0].end <= run.launches[0].statistics.start);
  CHECK(run.launches[0].statistics.end <= run.launches[1].statistics.start);
  CHECK(run.launches[0].program == run.launches[1].program);
  CHECK(issued_in(run.launches[1].statistics) == 2);
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring("kernelslist.g:4: skipping 'cudaFree,0x7f00'"));

  folder.write("kernel-1.trace", "");
  folder.write("kernel-1.tracez", "");
  const auto [list, message] = GENERATE(table<std::string, std::string>({
      {"\nkernel-3.traceg", "kernelslist.g:2: there is no file 'kernel-3.traceg'"},
      {"MemcpyHtoD,0x7f00", "kernelslist.g:1: expected MemcpyHtoD,ADDRESS,BYTES"},
      {"MemcpyHtoD,0x7f00,1", "the list names no kernel's trace"},
      {"kernel-1.trace", "post-traces-processing"},
      {"kernel-1.tracez", "traceDsm"},
  }));
  CHECK_THROWS_WITH(survey(folder.write("kernelslist.g", list)), ContainsSubstring(message));
}

/// Changes a byte, or puts a word from the text or an extreme number in place of one.
void mutate_trace(std::string& text, std::mt19937& random) {
  static const std::vector<std::string> kWords{"0",
                                               "1",
                                               "-1",
                                               "255",
                                               "R254",
                                               "UR62",
                                               "P6",
                                               "4294967295",
                                               "9223372036854775808",
                                               "ffffffff",
                                               "0x1fffffffffffff8",
                                               "BAR.ARV",
                                               "SYNCS",
                                               "CCTL.PF1",
                                               "REDUX",
                                               "R2P",
                                               "HGMMA.64x256x16.F32",
                                               "WARPGROUP.DEPBAR",
                                               "LDL.128",
                                               "ATOMS.64",
                                               "DFMA",
                                               "TEX",
                                               "Val",
                                               "64",
                                               "\n",
                                               ""};
  const auto word_at = [&](std::size_t at) {
    const std::size_t first = text.find_last_of(" \n", at) + 1;
    return std::pair(first, std::min(text.find_first_of(" \n", first), text.size()) - first);
  };
  const std::size_t at = random() % text.size();
  const auto [first, length] = word_at(at);
  const auto [other, other_length] = word_at(random() % text.size());
  switch (random() % 4) {
    case 0:
      text[at] = static_cast<char>(random());
      break;
    case 1:
      text.replace(first, length, text.substr(other, other_length));
      break;
    default:
      text.replace(first, length, kWords[random() % kWords.size()]);
  }
}

TEST_CASE_METHOD(TraceRig, "A damaged trace is refused or runs to its end, and does nothing else") {
  gpu = load_config({.gpu = "h100", .overrides = {"sm.count=2", "memory.l2.size=5 MiB"}}, policies);
  const std::string seed =
      GENERATE(varied_trace(), std::regex_replace(with_replaced(varied_trace(), "version = 5", "version = 6"),
                                                  std::regex("(\n0[^\n]*)"), "$1 64 Val 1 2a"));
  std::mt19937 random(6);
  int ran = 0;
  int refused = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string text = seed;
    for (int changes = 1 + static_cast<int>(random() % 2); changes > 0; --changes) mutate_trace(text, random);
    INFO(text);
    try {
      const LaunchStatistics statistics = replay(text).statistics;
      REQUIRE(statistics.blocks_finished == 2);
      REQUIRE(issued_in(statistics) >= kVariedInstructions);
      ++ran;
    } catch (const InputError& error) {
      REQUIRE_THAT(error.what(), ContainsSubstring("k.traceg:"));
      ++refused;
    }
  }
  CHECK(ran > 100);
  CHECK(refused > 100);
}

}  // namespace
}  // namespace warpsim
