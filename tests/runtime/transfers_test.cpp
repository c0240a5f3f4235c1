#include <fmt/format.h>

#include "runtime/run_text.hpp"

namespace warpsim {
namespace {

/// A round trip of `bytes`.
RunResults round_trip(const GpuConfig& gpu, std::int64_t bytes, bool pinned) {
  return run_text(R"({
    "parameters": {"bytes": 1, "pinned": true},
    "buffers": {
      "in": {"type": "u8", "count": "bytes", "location": "host", "pinned": "pinned", "init": {"modulo": 251}},
      "x": {"type": "u8", "count": "bytes"},
      "out": {"type": "u8", "count": "bytes", "location": "host", "pinned": "pinned",
              "expect": {"values": "i % 251", "spot_checks": 50}}},
    "steps": [{"copy": "in", "to": "x"}, {"copy": "x", "to": "out"}]})",
                  gpu, with_parameters({fmt::format("bytes={}", bytes), fmt::format("pinned={}", pinned)}));
}

/// A textbook system with round figures: 10 GB/s of PCIe and 100 GB/s of NVLink, so 100 MB take 10 ms and 1 ms.
RunResults run_on_round_system(const std::string& steps, std::vector<std::string> overrides = {}) {
  overrides.insert(overrides.begin(), {"system.pcie.bandwidth=10 GB/s", "system.nvlink.bandwidth=100 GB/s"});
  return run_text(R"({"gpus": 4, "buffers": {
      "host": {"type": "u8", "count": 1e8, "location": "host"},
      "pageable": {"type": "u8", "count": 1e8, "location": "host", "pinned": false},
      "x": {"type": "u8", "count": 1e8, "gpu": "all"}, "y": {"type": "u8", "count": 1e8, "gpu": "all"}},
    "steps": [)" + steps +
                      "]}",
                  preset("textbook", overrides));
}

double milliseconds_on_round_system(const std::string& steps, const std::vector<std::string>& overrides = {}) {
  return microseconds(run_on_round_system(steps, overrides).end_to_end) / 1000;
}

// From tools/system_probes/h100/copies.tsv.
TEST_CASE("copies on the H100 take what the card's did") {
  const auto [size, pinned, in, out] = GENERATE(table<std::int64_t, bool, double, double>({{1, true, 27.8, 21.3},
                                                                                           {16, true, 398, 329},
                                                                                           {64, true, 1473, 1360},
                                                                                           {16, false, 2702, 1713},
                                                                                           {64, false, 11547, 6600}}));
  CAPTURE(size, pinned);
  const RunResults results = round_trip(preset("h100"), size << 20, pinned);
  CHECK(microseconds(results.transfers.at(0)) == Approx(in).epsilon(0.1));
  CHECK(microseconds(results.transfers.at(1)) == Approx(out).epsilon(0.1));
  CHECK(results.critical_path.at(0).waited_for.starts_with(pinned ? "pcie" : "pageable_staging"));
}

TEST_CASE("copies on other GPUs reach their published rates") {
  const auto [gpu, pinned, in, out] = GENERATE(table<std::string, bool, double, double>({{"a100", true, 26.8, 26.8},
                                                                                         {"h200", true, 55.4, 55.1},
                                                                                         {"rtx3090", true, 25, 25},
                                                                                         {"rtx3060ti", true, 25, 25},
                                                                                         {"gfx906", true, 15.9, 15.9},
                                                                                         {"fermi", false, 5.2, 4.5}}));
  const Bytes size = mebibytes(GENERATE(16, 256));
  CAPTURE(gpu, size.count());
  const RunResults results = round_trip(preset(gpu), size.count(), pinned);
  CHECK(size.real() / microseconds(results.transfers.at(0)) / 1000 == Approx(in).epsilon(0.1));
  CHECK(size.real() / microseconds(results.transfers.at(1)) / 1000 == Approx(out).epsilon(0.1));
}

TEST_CASE("copy engines decide which copies overlap") {
  const std::string both_ways = R"({"copy": "host", "to": "x", "stream": 1}, {"copy": "y", "to": "host", "stream": 2})";
  CHECK(milliseconds_on_round_system(both_ways) == Approx(10));
  CHECK(milliseconds_on_round_system(both_ways, {"system.copy_engines=1"}) == Approx(20));

  const RunResults one_way =
      run_on_round_system(R"({"copy": "host", "to": "x", "stream": 1}, {"copy": "host", "to": "y", "stream": 2})");
  CHECK(microseconds(one_way.transfers.at(0).end) == Approx(10'000));
  CHECK(microseconds(one_way.transfers.at(1).start) == Approx(10'000));
  CHECK(microseconds_waited(one_way, "pcie_to_device") == Approx(20'000));
}

TEST_CASE("events and synchronisation order streams") {
  const std::string upload = R"({"copy": "host", "to": "x", "stream": 1}, {"record": "up", "stream": 1},)";
  const std::string download = R"({"copy": "y", "to": "host", "stream": 2})";
  CHECK(milliseconds_on_round_system(upload + download) == Approx(10));
  CHECK(milliseconds_on_round_system(upload + R"({"wait": "up", "stream": 2},)" + download) == Approx(20));
  CHECK(milliseconds_on_round_system(upload + R"({"synchronize": true},)" + download) == Approx(20));
  CHECK(milliseconds_on_round_system(upload + R"({"synchronize": true},)" + download,
                                     {"system.host.queue_latency=1 ms"}) == Approx(21));
  // A wait is for the record before it, whatever is recorded later.
  CHECK(milliseconds_on_round_system(R"({"record": "up"}, {"wait": "up", "stream": 2},)" + upload + download) ==
        Approx(10));
  // Pageable memory holds up the host.
  CHECK(milliseconds_on_round_system(R"({"copy": "pageable", "to": "x", "stream": 1},)" + download,
                                     {"system.host.pageable_to_device=5 GB/s"}) == Approx(30));
}

TEST_CASE("transfers contend for links") {
  const std::string to_all = R"({"repeat": 4, "index": "g", "steps": [{"copy": "host", "to": "x", "gpu": "g"}]})";
  CHECK(milliseconds_on_round_system(to_all) == Approx(10));
  CHECK(milliseconds_on_round_system(to_all, {"system.host.memory_bandwidth=20 GB/s"}) == Approx(20));

  const std::string gather =
      R"({"repeat": 3, "index": "g", "steps": [{"copy": "x", "from_gpu": "g + 1", "to": "y", "to_gpu": 0}]})";
  CHECK(milliseconds_on_round_system(gather) == Approx(3));
  CHECK(milliseconds_on_round_system(gather, {"system.nvlink.bandwidth=0 GB/s"}) == Approx(30));
  CHECK(milliseconds_on_round_system(gather, {"system.nvlink.gpus=2"}) == Approx(20));

  // The ring moves 150 MB into GPU 0, and the upload 100 MB.
  CHECK(milliseconds_on_round_system(
            R"({"all_reduce": "x", "nvlink": false}, {"copy": "host", "to": "y", "stream": 1})") == Approx(25));
}

TEST_CASE("a memset crosses DRAM once and a copy within a GPU twice") {
  const double once = 1e8 / peak_dram_bandwidth(preset("textbook").memory).real() * 1000;
  CHECK(milliseconds_on_round_system(R"({"memset": "x"})") == Approx(once));
  CHECK(milliseconds_on_round_system(R"({"copy": "x", "to": "y"})") == Approx(2 * once));
}

TEST_CASE("data moves in stream order, not in the order of issue") {
  const RunResults results = run_text(R"({"buffers": {
      "big": {"type": "u8", "count": 1e6, "location": "host"}, "delay": {"type": "u8", "count": 1e6},
      "x": {"type": "f16", "init": [1, 2, 3, 4], "expect": [1, 0.5, 0.5, 4]},
      "early": {"type": "f16", "count": 4, "location": "host", "expect": [1, 2, 3, 4]},
      "late": {"type": "f16", "count": 4, "location": "host", "expect": [0, 0, 0.5, 4]}},
    "steps": [
      {"copy": "big", "to": "delay"}, {"memset": "x", "value": 0.5, "offset": 1, "count": 2},
      {"copy": "x", "to": "late", "from_offset": 2, "to_offset": 2},
      {"copy": "x", "to": "early", "stream": "other"}]})",
                                      preset("textbook"));
  CHECK(results.expectations.size() == 3);
}

TEST_CASE("an all-reduce gives every GPU the sum, for any count") {
  const int gpus = GENERATE(1, 2, 3, 8);
  const int count = GENERATE(1, 7, 2'000'003);
  CAPTURE(gpus, count);
  const RunResults results =
      run_text(R"j({"parameters": {"n": 1, "count": 1}, "gpus": "n",
    "buffers": {"x": {"type": "i32", "count": "count + 1", "gpu": "all", "init": "i % 1000 * (gpu + 1) - 5",
      "expect": {"values": "i ? n * (i % 1000 * n * (n + 1) / 2 - 5 * n) : -5", "spot_checks": 100}}},
    "steps": [{"repeat": 2, "steps": [{"all_reduce": "x", "offset": 1}]}]})j",
               preset("a100"), with_parameters({fmt::format("n={}", gpus), fmt::format("count={}", count)}));
  CHECK(std::ssize(results.expectations) == gpus);
  Bytes sent;
  for (const LinkUse& link : results.links) sent += link.name == "nvlink_out" ? link.bytes : Bytes(0);
  CHECK(sent.count() == std::int64_t{count} * 4 * 2 * (gpus - 1) * 2);
}

TEST_CASE("a long loop of all-reduces, put off until it is read, gives the right sums") {
  // Each triples x, and 3^64 is 1 modulo 256. Element 0 is left out of every other one.
  const RunResults results = run_text(R"j({"gpus": 3,
    "buffers": {"x": {"type": "u8", "count": 5e6, "gpu": "all", "init": "i + gpu",
                      "expect": {"values": "i ? i + 1 : 129", "spot_checks": 10}}},
    "steps": [{"repeat": "32 * 33", "steps": [{"all_reduce": "x", "offset": 1}, {"all_reduce": "x"}]}]})j",
                                      preset("a100"));
  CHECK(results.expectations.size() == 3);
}

TEST_CASE("an all-reduce rounds at each hop, in the ring's order") {
  // In halves, 2048 + 1 is 2048. Element k is summed from GPU k onwards.
  const RunResults results = run_text(R"({"gpus": 3, "steps": [{"all_reduce": "x"}],
    "buffers": {"x": {"type": "f16", "count": 3, "gpu": "all", "init": "gpu ? 1 : 2048",
                      "expect": {"values": [2048, 2050, 2048], "tolerance": 0}}}})",
                                      preset("a100"));
  CHECK(results.expectations.size() == 3);
}

}  // namespace
}  // namespace warpsim
