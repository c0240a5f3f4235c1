#include "validate/reasons.hpp"

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"

namespace warpsim {
namespace {

Observation stalling(double on_memory, double at_barrier, double l1_hit_pct = 0) {
  return {"k",
          {{"stall_cycles_per_instruction.selected", 10},
           {"stall_cycles_per_instruction.long_scoreboard", on_memory},
           {"stall_cycles_per_instruction.barrier", at_barrier},
           {"l1_hit_pct", l1_hit_pct},
           {"l2_sectors", 1e6}}};
}

TEST_CASE("Stalls are compared by the largest, and by the share of time that is booked elsewhere") {
  const std::vector<WorkloadComparison> workloads{
      {.name = "w",
       .pairings = {
           {Subject::Kernel, "same", stalling(6, 4, 0), stalling(8, 2, 10)},
           {Subject::Kernel, "other", stalling(9, 1, 50), stalling(1, 9, 20)},
           {Subject::Kernel, "untold", {"k"}, stalling(1, 9)},
       }}};
  const StallAgreement stalls = compare_stalls(workloads);
  CHECK(stalls.count == 2);
  REQUIRE(stalls.differing.size() == 1);
  CHECK(stalls.differing[0]->label == "other");
  CHECK(stalls.misplaced.mean == Approx((0.1 + 0.4) / 2));
  CHECK(summarise_hit_rate(workloads, "l1_hit_pct").mean == Approx((0.1 + 0.3) / 2));
}

TEST_CASE("validate holds stalls and L2 traffic to their tolerances") {
  TemporaryFolder folder;
  folder.write("workloads/w.json", R"({"buffers": {"x": {"type": "i32", "count": 16384}},
    "kernels": {"k": {"parameters": ["int* x"], "body": "x[blockIdx.x * 256 + threadIdx.x] += 1"}},
    "steps": [{"launch": "k", "grid": 64, "block": 256}]})");
  const auto validate = [&](const std::string& figures, const std::string& option) {
    const std::string recording = R"({"card": "NVIDIA H100 80GB HBM3, 580", "workloads": {"w": {"launches": [
      {"kernel": "k", "duration_ns": 3000)" +
                                  figures + "}]}}}";
    return run_warpsim({"validate", folder.write("measured/card.json", recording), "--tolerance=1000", option});
  };
  CHECK(validate(R"(, "l2_read_sectors_from_l1": 2048)", "--l2-tolerance=0").status == 0);
  CHECK_THAT(validate(R"(, "l2_read_sectors_from_l1": 4096)", "--l2-tolerance=8").out,
             ContainsSubstring("50.00%, over"));
  CHECK(validate(R"(, "stall_cycles_per_instruction": {"long_scoreboard": 9})", "--stall-tolerance=0").status == 0);
  const CommandOutcome wrong = validate(R"(, "stall_cycles_per_instruction": {"membar": 9})", "--stall-tolerance=15");
  CHECK(wrong.status == 1);
  CHECK_THAT(wrong.out, ContainsSubstring("the card's in 0 of 1 kernel") && ContainsSubstring("membar"));
  // A tolerance that nothing can miss is no check.
  CHECK(validate("", "--stall-tolerance=15").status == 1);
  CHECK(validate("", "--l2-tolerance=8").status == 1);
}

}  // namespace
}  // namespace warpsim
