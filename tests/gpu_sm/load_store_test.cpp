// The way from the schedulers to the crossbar, against what an H100 does with validation/mechanisms and
// tools/sm_probes/scheduling.cu.

#include <fmt/format.h>

#include "common/catch.hpp"
#include "gpu/sm/write_backlog.hpp"
#include "gpu_sm/h100_sass.hpp"

namespace warpsim {
namespace {

/// Leaves in R4 the address of the thread's record.
std::string records_of(int bytes) { return fmt::format("[s15] IMAD.WIDE R4, R0, {}, R2;", bytes); }

std::string store_fields(int fields, int stall = 1, std::string_view guard = "") {
  std::string code;
  for (int field = 0; field < fields; ++field)
    code += fmt::format("[s{}] {} STG.E [R4.64+{}], R0;", stall, guard, 4 * field);
  return code;
}

TEST_CASE_METHOD(H100Sass, "Stores merge while they are to at most 28 lines") {
  const int lanes = GENERATE(28, 30);
  const LaunchStatistics run = h100().run(sass(fmt::format("[s15] ISETP.LT.AND P0, PT, R0, {}, PT;", lanes) +
                                               records_of(128) + store_fields(8, 1, "@P0") + "EXIT"));
  CHECK(run.memory.l2_write_sectors_from_l1 == (lanes == 28 ? 28 : 240));
  CHECK(run.merged_write_sectors == 8 * lanes - run.memory.l2_write_sectors_from_l1);
  CHECK(run.l1_write_hit_sectors == 7 * lanes);
}

// On an H100, 778 thousand stores of streams.cu hit where only 297 thousand find their sector written.
TEST_CASE_METHOD(H100Sass, "A store hits if an earlier one took its line, whatever the sector") {
  const std::string stores = "[s1] STG.E [R2.64], RZ; [s1] STG.E [R2.64+64], RZ; [s1] STG.E [R2.64+128], RZ; EXIT";
  CHECK(h100().run(sass(stores)).l1_write_hit_sectors == 1);
}

// An H100 takes three wavefronts for each lap of atomicAdd's loop on a shared float, of which the load is one.
TEST_CASE_METHOD(H100Sass, "A compare-and-store takes two wavefronts, however many lanes want its word") {
  CHECK(h100().run(sass("[s1 w0] ATOMS.CAST.SPIN R7, [RZ], R4, R5; [s1 b0] EXIT")).total.shared_wavefronts == 2);
  CHECK(h100().run(sass("[s1 w0] ATOMS.ADD R7, [RZ], R4; [s1 b0] EXIT")).total.shared_wavefronts == 32);
}

TEST_CASE_METHOD(H100Sass, "The write buffer empties after a pause") {
  const int gap = GENERATE(2, 15);
  const std::string store = fmt::format("[s{}] STG.E [R4.64], R0; [s{}] NOP;", gap, gap);
  CHECK(h100().run(sass(records_of(4) + repeated(store, 8) + "EXIT")).memory.l2_write_sectors_from_l1 ==
        (gap == 2 ? 4 : 32));
}

TEST_CASE_METHOD(H100Sass, "A fence ends though another warp stores without a pause") {
  const std::string code = records_of(0) + "[s15] ISETP.GE.AND P0, PT, R0, 32, PT; [s1] STG.E [R4.64], R0;" +
                           "[s1] @!P0 MEMBAR.SC.GPU; [s1] @!P0 EXIT;" + repeated("[s1] STG.E [R4.64], R0;", 3000) +
                           "EXIT";
  const LaunchStatistics run = h100().run(sass(code, 2));
  CHECK(run.cycles > Cycles(6 * 3000));
  CHECK(run.total.states[WarpState::Membar] < 5000);
}

TEST_CASE_METHOD(H100Sass, "A load finds in the L1 the bytes that a store left there, and no others") {
  const int offset = GENERATE(0, 4);
  const std::string load = fmt::format("[s2 w1] LDG.E R6, [R4.64+{}]; [b1] EXIT", offset);
  CHECK(h100().run(sass(records_of(8) + store_fields(1) + load)).memory.l2_read_sectors_from_l1 ==
        (offset == 0 ? 0 : 8));
}

TEST_CASE_METHOD(H100Sass, "A load that misses does not pass the buffered stores to its line") {
  const std::string code = records_of(8) + "[s1] STG.E [R4.64], R0; [s2 w1] LDG.E R6, [R4.64+4]; [b1] EXIT";
  // The store would otherwise meet the load's fetch in the L2, and wait there.
  CHECK(h100().run(sass(code, 32)).cycles == h100({"memory.l2.stalled_slices=0"}).run(sass(code, 32)).cycles);
}

TEST_CASE_METHOD(H100Sass, "cp.async reads a sector twice if its halves go to different sectors of shared memory") {
  // Rows of 128 bytes: their pitch and offset in global memory, their pitch in shared memory, and the card's sectors.
  const auto [pitch, offset, shared_pitch, sectors] = GENERATE(table<int, int, int, int>(
      {{1024, 0, 128, 16}, {1024, 0, 144, 24}, {1040, 0, 144, 18}, {1024, 16, 128, 32}, {1024, 32, 128, 16}}));
  CAPTURE(pitch, offset, shared_pitch);
  const LaunchStatistics run = h100().run(sass(fmt::format(
      "[s15] SHF.R.U32.HI R8, RZ, 3, R0; [s15] LOP3.LUT R9, R0, 7, RZ, 0xc0, !PT; [s15] IMAD.SHL.U32 R9, R9, 16, RZ;"
      "[s15] IMAD R6, R8, {}, R9; [s15] IMAD R7, R8, {}, R9; [s15] IMAD.WIDE R4, R6, 1, R2;"
      "[s2] LDGSTS.E.BYPASS.128 [R7], [R4.64+{}]; EXIT",
      pitch, shared_pitch, offset)));
  CHECK(run.memory.l2_read_sectors_from_l1 == sectors);
  CHECK(run.total.shared_wavefronts == 4);
}

TEST_CASE_METHOD(H100Sass, "A store takes its scheduler two cycles for each register") {
  const auto [width, interval] = GENERATE(table<std::string, int>({{"", 4}, {".64", 6}, {".128", 10}}));
  const std::string fill =
      "[s15] IMAD.SHL.U32 R1, R0, 16, RZ;" + repeated(fmt::format("[s1] STS{} [R4], R8;", width), 40);
  CHECK(h100().cycles_per_step(sass(fill), fmt::format("[s1] STS{} [R4], R8;", width)) == interval);
}

TEST_CASE_METHOD(H100Sass, "A warp's accesses fill its own queue and the common one before it is held up") {
  const auto throttled = [](int accesses) {
    const std::string code = "[s15] IMAD.SHL.U32 R1, R0, 128, RZ;" + repeated("[s4] STS [R1], R0;", accesses) + "EXIT";
    return h100().run(sass(code)).total.states[WarpState::MioThrottle] > 0;
  };
  // The card takes 31.
  CHECK(!throttled(30));
  CHECK(throttled(34));
}

TEST_CASE_METHOD(H100Sass, "Shared accesses wait behind atomics that the L2 cannot take") {
  const auto waits = [](std::string_view access) {
    const std::string step = fmt::format("[s4] {} [R2.64], R0;", access);
    const std::string code = repeated(step, 200) + "[s2 w1] LDS R6, [RZ]; [b1] EXIT";
    return h100().run(sass(code)).total.states[WarpState::ShortScoreboard];
  };
  // Each atomic has 32 rounds of 1.25 cycles of the L2, and 20 are ahead in the common queue.
  CHECK(waits("RED.E.ADD.STRONG.GPU") > 20 * 40 / 2);
  CHECK(waits("STG.E") < 100);
}

TEST_CASE("Reads wait for the writes that have been held up beyond the crossbar's room") {
  const GpuConfig gpu = load_config({"h100"}, builtin_policies());
  const int room = gpu.memory.crossbar.queued_write_sectors;
  WriteBacklog backlog(gpu);
  backlog.note_sent(room + 10, Cycles(0));
  // Within a round trip they may merely be on their way.
  CHECK(backlog.has_reached(backlog.mark(Cycles(400))));
  const WriteBacklog::Mark mark = backlog.mark(Cycles(600));
  backlog.note_sent(100, Cycles(600));
  backlog.note_reply(9);
  CHECK(!backlog.has_reached(mark));
  backlog.note_reply(1);
  CHECK(backlog.has_reached(mark));
}

}  // namespace
}  // namespace warpsim
