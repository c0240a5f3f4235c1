#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"
#include "config/load_config.hpp"

namespace warpsim {
namespace {

struct OwnConfig {
  TemporaryFolder folder;

  GpuConfig load(const std::string& members, bool textbook = false, const std::vector<std::string>& overrides = {}) {
    return load_config({folder.write("mine.json", R"({"extends": "h100", )" + members + "}"), textbook, overrides},
                       builtin_policies());
  }

  static std::string of(const GpuConfig& gpu, const std::string& key) { return gpu.provenances.text_of(key, gpu.name); }
};

TEST_CASE_METHOD(OwnConfig, "A value's provenance is its file's, and the narrowest entry counts") {
  const GpuConfig gpu = load(R"("sm": {"count": 8, "l1": {"latency": 9}},
      "provenance": {"fitted": ["sm.l1.latency"], "measured": ["sm.l1"]})");
  CHECK(of(gpu, "sm.l1.latency") == "fitted");
  CHECK(of(gpu, "sm.l1.ways") == "measured");
  CHECK(of(gpu, "sm.count") == "assumed");
  CHECK(of(gpu, "sm.clock") == "datasheet (h100)");
  CHECK(of(gpu, "memory.dram.write_batch") == "fitted (h100)");
}

TEST_CASE_METHOD(OwnConfig, "What --set or --textbook changes is assumed") {
  const GpuConfig gpu = load(R"("name": "x")", true, {"sm.clock=1GHz", "memory.l2.replacement.candidates=2"});
  CHECK(of(gpu, "sm.clock") == "assumed");
  CHECK(of(gpu, "memory.l2.replacement") == "assumed");
  CHECK(of(gpu, "sm.shared_memory.latency") == "assumed");
  CHECK(of(gpu, "sm.count") == "datasheet (h100)");
}

TEST_CASE_METHOD(OwnConfig, "A mistake in a provenance is refused at its place") {
  CHECK_THROWS_WITH(load(R"("provenance": {"fitted": ["sm.cuont"]})"),
                    ContainsSubstring("mine.json:1:") && ContainsSubstring("did you mean 'sm.count'"));
  CHECK_THROWS_WITH(load(R"("provenance": {"fited": []})"), ContainsSubstring("did you mean 'fitted'"));
  CHECK_THROWS_WITH(load(R"("provenance": {"fitted": ["sm"], "assumed": ["sm"]})"), ContainsSubstring("listed twice"));
  CHECK_THROWS_WITH(load(R"("provenance": {"fitted": "sm"})"), ContainsSubstring("provenance.fitted"));
  CHECK_THROWS_WITH(load(R"("provenance": {"fitted": [""]})"), ContainsSubstring("unknown setting"));
}

TEST_CASE_METHOD(OwnConfig, "'settings' prints each provenance, and the config that it writes keeps them") {
  CHECK_THAT(run_warpsim({"settings", "--gpu", "h200", "memory.dram.latency"}).out, ContainsSubstring("fitted (h100)"));
  run_warpsim({"settings", "--gpu", "h100", "--json", folder / "whole.json"});
  const GpuConfig gpu = load_config({folder / "whole.json"}, builtin_policies());
  CHECK(of(gpu, "memory.dram.latency") == "fitted");
  CHECK(of(gpu, "sm.l1.ways") == "assumed");

  run_warpsim({"settings", "--gpu", "h200", "--json", folder / "other.json"});
  const GpuConfig other = load_config({folder / "other.json"}, builtin_policies());
  CHECK(of(other, "memory.capacity") == "datasheet");
  CHECK(of(other, "sm.l1.latency") == "assumed");
}

}  // namespace
}  // namespace warpsim
