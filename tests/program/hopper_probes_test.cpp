// The probes of tools/hopper_probes, run as programs, against what they printed on an H100.

#include <map>
#include <sstream>

#include "program/exec_fixture.hpp"
#include "support/input_file.hpp"

namespace warpsim {
namespace {

std::map<std::string, double> figures_in(const std::string& text) {
  std::map<std::string, double> figures;
  std::istringstream lines(text);
  for (std::string name; lines >> name;) lines >> figures[name];
  return figures;
}

struct HopperProbes : ExecFixture {
  void check_within_a_tenth(const std::string& probe, const std::string& pattern, std::size_t count) const {
    const std::filesystem::path probes = std::filesystem::absolute("tools/hopper_probes");
    const ProcessOutcome outcome = warpsim({"exec", "--gpu", "h100", probes / (probe + ".cu"), pattern});
    INFO(outcome.error);
    const auto card = figures_in(read_text_file(probes / "h100" / (probe + ".tsv"), mebibytes(1)));
    const auto simulated = figures_in(outcome.out);
    CHECK(simulated.size() == count);
    for (const auto& [name, cycles] : simulated) {
      INFO(name);
      CHECK(cycles == Approx(card.at(name)).epsilon(0.1));
    }
  }
};

TEST_CASE_METHOD(HopperProbes, "The TMA, mbarriers and clusters take an H100's times", "[toolkit]") {
  check_within_a_tenth(
      "tma",
      "^(bulk_(load|store|reduce)_(16|65536)|tile_(load|store)_128_128|issue_64|first_use_of_map|gpu_own_stores)$", 11);
  check_within_a_tenth("mbarriers", "^(time_out|cp_async_arrival|ping_pong|trade_registers)$", 4);
  check_within_a_tenth("clusters", "^((relaxed_)?sync_4_(32|512)|(chase|stores|atomics)_4|multicast_4_98304)$", 8);
}

TEST_CASE_METHOD(HopperProbes, "Random writes between blocks are bound as on an H100", "[toolkit]") {
  check_within_a_tenth("cluster_traffic", "^(store_32768_2_next|atomic_512_2_next|gpu_atomic_128_8_any)$", 3);
}

TEST_CASE_METHOD(HopperProbes, "Neighbouring blocks share their reads as on an H100, and distant ones do not",
                 "[toolkit]") {
  check_within_a_tenth("sharing", "^read_(1_near|2_near|4_far)$", 3);
}

}  // namespace
}  // namespace warpsim
