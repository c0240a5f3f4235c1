#include <bit>

#include "common/catch.hpp"
#include "gpu_sm/test_gpu.hpp"
#include "warpsim/errors.hpp"
#include "warpsim/warp_scheduler.hpp"

namespace warpsim {
namespace {

/// A built-in scheduler over four warps, of which warp 2 is the oldest and warp 1 the youngest.
class FourWarps {
 public:
  explicit FourWarps(const PolicyChoice& choice)
      : policy_(builtin_policies().create<WarpScheduler>(choice, {4}, "scheduler", counters_)) {
    for (int warp = 0; warp < 4; ++warp) policy_->on_warp_start(warp);
  }

  int pick(WarpSet eligible, WarpSet waiting_for_memory = 0) {
    return policy_->pick(
        {.resident = 0b1111, .eligible = eligible, .waiting_for_memory = waiting_for_memory, .warps = warps_});
  }

 private:
  std::vector<WarpInfo> warps_{{.arrival = 5}, {.arrival = 9}, {.arrival = 1}, {.arrival = 7}};
  PolicyCounters counters_;
  std::unique_ptr<WarpScheduler> policy_;
};

TEST_CASE("loose round-robin goes round, passing over warps that are not ready") {
  FourWarps warps({"loose_round_robin"});
  CHECK(warps.pick(0b1111) == 0);
  CHECK(warps.pick(0b1111) == 1);
  CHECK(warps.pick(0b1011) == 3);
  CHECK(warps.pick(0b1111) == 0);
}

TEST_CASE("greedy schedulers keep a warp until it stalls, then go by age") {
  FourWarps oldest({"greedy_then_oldest"});
  CHECK(oldest.pick(0b1111) == 2);
  CHECK(oldest.pick(0b1011) == 0);
  CHECK(oldest.pick(0b1111) == 0);
  FourWarps youngest({"greedy_then_youngest"});
  CHECK(youngest.pick(0b1111) == 1);
  CHECK(youngest.pick(0b1101) == 3);
  CHECK(youngest.pick(0b1111) == 3);
}

TEST_CASE("switch-on-stall keeps a warp until it stalls, then goes round") {
  FourWarps warps({"switch_on_stall"});
  CHECK(warps.pick(0b1110) == 1);
  CHECK(warps.pick(0b1111) == 1);
  CHECK(warps.pick(0b1001) == 3);
  CHECK(warps.pick(0b0111) == 0);
}

TEST_CASE("the two-level scheduler replaces an active warp only when it waits for memory") {
  FourWarps warps({"two_level", {{"active_warps", 2}}});
  WarpSet picked = 0;
  for (int turn = 0; turn < 6; ++turn) picked |= WarpSet{1} << warps.pick(0b1111);
  CHECK(picked == 0b0011);
  picked = 0;
  for (int turn = 0; turn < 6; ++turn) picked |= WarpSet{1} << warps.pick(0b1101, 0b0010);
  CHECK(picked == 0b0101);
}

template <int Choice>
class FixedChoice final : public WarpScheduler {
 public:
  FixedChoice(const Shape& /*shape*/, const PolicyContext& context) : picks_(context.counter("picks")) {}
  int pick(const SchedulerView& view) override {
    ++picks_;
    return Choice >= 0 ? Choice : std::countr_zero(view.eligible);
  }

 private:
  std::int64_t& picks_;
};

template <int Choice>
TestGpu with_scheduler() {
  PolicyRegistry policies = builtin_policies();
  policies.add<WarpScheduler, FixedChoice<Choice>>({"fixed", "For tests"});
  return TestGpu({.gpu = "textbook", .overrides = {"sm.scheduler=fixed"}}, std::move(policies));
}

TEST_CASE("a user's scheduler is asked for each issue, and its counters reach the statistics") {
  CHECK(with_scheduler<-1>().run({.code = "NOP; NOP; EXIT", .warps = 5}).policy_counters.at("scheduler.picks") == 15);
}

class ListensToL1 final : public WarpScheduler {
 public:
  ListensToL1(const Shape& /*shape*/, const PolicyContext& context)
      : misses_(context.counter("misses")), evictions_(context.counter("evictions_of_loaded_lines")) {}
  int pick(const SchedulerView& view) override { return std::countr_zero(view.eligible); }
  void on_l1_read(int /*warp*/, const CacheAccess& /*access*/, bool hit) override { misses_ += hit ? 0 : 1; }
  void on_l1_evict(int /*warp*/, const CacheAccess& inserted_by, bool reused) override {
    evictions_ += inserted_by.pc == 6 && !reused ? 1 : 0;
  }

 private:
  std::int64_t& misses_;
  std::int64_t& evictions_;
};

TEST_CASE("a user's scheduler hears of each read of the L1, and of each line that leaves it") {
  PolicyRegistry policies = builtin_policies();
  policies.add<WarpScheduler, ListensToL1>({"listens", "For tests"});
  TestGpu gpu(
      {.gpu = "h100", .overrides = {"sm.scheduler=listens", "sm.l1.includes_shared_memory=false", "sm.l1.size=2KiB"}},
      std::move(policies));
  // 64 lines pass through a cache of 16.
  const LaunchStatistics statistics =
      gpu.run({.code = kPrologue + std::string("IMAD.WIDE R2, R0, 0x80, R2; LDG.E R4, [R2.64]; EXIT"), .warps = 2});
  CHECK(statistics.policy_counters.at("scheduler.misses") == 64);
  CHECK(statistics.policy_counters.at("scheduler.evictions_of_loaded_lines") == 48);
}

TEST_CASE("a scheduler that picks a warp that is not ready is refused") {
  CHECK_THROWS_WITH(with_scheduler<7>().run({"EXIT"}), ContainsSubstring("picked warp 7, which is not eligible"));
}

TEST_CASE("a spinning warp cannot starve the warp that it waits for") {
  // Warps 0 to 30 always have something to issue, and the policy always prefers them.
  const LaunchStatistics statistics = with_scheduler<-1>().run(
      {.code = "S2R R0, SR_TID.X; ISETP.GE.AND P0, PT, R0, 0x3e0, PT; MOV R5, 0x1; @P0 STS [RZ], R5;"
               "spin: LDS R4, [RZ]; ISETP.NE.AND P1, PT, R4, 0x1, PT; @P1 BRA `(spin); EXIT",
       .warps = 32});
  CHECK(statistics.blocks_finished == 1);
}

}  // namespace
}  // namespace warpsim
