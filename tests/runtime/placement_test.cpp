#include <fmt/format.h>

#include <cstring>

#include "frontend/synthetic/synthetic.hpp"
#include "report/verdict.hpp"
#include "runtime/run_text.hpp"
#include "runtime/simulated_device.hpp"

// What kernels find after copies, and outside their GPU's own memory.
namespace warpsim {
namespace {

/// A tenth of an H100, with an L2 of 1 MiB.
GpuConfig tenth_of_h100() {
  return preset("h100", {"sm.count=16", "memory.crossbar.clusters=4", "memory.l2.slices=8", "memory.l2.size=1 MiB",
                         "memory.dram.channels=16", "memory.dram.bus_bits=512"});
}

struct Bench {
  explicit Bench(SimulationOptions options = {}, GpuConfig config = tenth_of_h100())
      : gpu(std::move(config)), device(gpu, test_policies(), 2, std::move(options)) {}

  /// For memory that the kernels of both GPUs reach.
  DeviceAddress shared(MemoryKind kind, Bytes size) {
    UnifiedMemory& memory = device.system().memory();
    const DeviceAddress address = memory.reserve(as_size(size));
    memory.place({"shared", size, kind}, address);
    for (const int index : {0, 1}) memory.grant(address, index);
    return address;
  }

  void read(DeviceAddress address, Bytes size, const Stream& stream = {}) {
    const std::string text = R"({"parameters": ["float4* x"], "body": [
        "float4 v = x[blockIdx.x * 256 + threadIdx.x]", "if (v.x + v.y + v.z + v.w == 7) x[0] = v"]})";
    const auto module = std::make_shared<Module>(
        lower_synthetic_kernel("read", JsonInput::parse(text, "test.json"), {}, {256, 1, 1}, gpu));
    Launch launch{std::make_shared<Kernel>(Kernel{"read", module}), {}, std::vector<std::byte>(sizeof address)};
    launch.shape.grid = {static_cast<std::uint32_t>(size / kibibytes(4)), 1, 1};
    launch.shape.block = {256, 1, 1};
    std::memcpy(launch.parameters.data(), &address, sizeof address);
    device.launch(stream, std::move(launch));
  }

  void set(DeviceAddress address, Bytes size, const Stream& stream = {}) {
    device.transfer(stream, {"set", line_at(address, as_size(size)), Transfer::Pattern{{std::byte{0}}}});
  }

  void copy(DeviceAddress to, DeviceAddress from, Bytes size, const Stream& stream = {}) {
    device.transfer(stream, {"copied", line_at(to, as_size(size)), line_at(from, as_size(size))});
  }

  void finish() { device.finish(results); }
  [[nodiscard]] const MemoryCounters& counters(std::size_t launch) const {
    return results.launches.at(launch).statistics.memory;
  }
  [[nodiscard]] double kernel_microseconds(std::size_t launch) const {
    return microseconds(results.launches.at(launch).statistics.end - results.launches.at(launch).statistics.start);
  }
  [[nodiscard]] Bottleneck bottleneck() const { return judge_run(results, derive_figures(results)).bottleneck; }
  [[nodiscard]] Bytes carried_by(const std::string& name) const {
    Bytes sum;
    for (const LinkUse& link : results.links) sum += link.name == name ? link.bytes : Bytes(0);
    return sum;
  }

  GpuConfig gpu;
  SimulatedDevice device;
  RunResults results;
};

SimulationOptions with_cold_caches(bool cold) {
  SimulationOptions options;
  options.cold_caches = cold;
  return options;
}

TEST_CASE("the first kernel finds a memset's lines in the L2, and a large memset evicts them") {
  const bool cold = GENERATE(false, true);
  Bench bench(with_cold_caches(cold));
  const Bytes size = kibibytes(128);
  const DeviceAddress data = bench.device.allocate({"data", size});
  const DeviceAddress flush = bench.device.allocate({"flush", gibibytes(16)});
  bench.set(data, size);
  bench.read(data, size);
  bench.set(flush, gibibytes(16));
  bench.read(data, size);
  bench.finish();
  CHECK(bench.counters(0).dram_read == (cold ? size : Bytes(0)));
  CHECK(bench.counters(1).dram_read == size);
}

TEST_CASE("an upload and a download leave their last lines in the L2") {
  // With two partitions, the copies that reads leave would evict some of those lines.
  GpuConfig gpu = tenth_of_h100();
  gpu.memory.l2.partitions = 1;
  Bench bench({}, gpu);
  const Bytes size = mebibytes(4);
  const DeviceAddress data = bench.device.allocate({"data", size});
  const DeviceAddress host = bench.device.allocate({"host", size, MemoryKind::PinnedHost});
  GENERATE(false, true) ? bench.copy(data, host, size) : bench.copy(host, data, size);
  bench.read(data + as_size(size - kibibytes(512)), kibibytes(512));
  bench.read(data, kibibytes(64));
  bench.finish();
  CHECK(bench.counters(0).dram_read.count() == 0);
  CHECK(bench.counters(1).dram_read == kibibytes(64));
}

TEST_CASE("a memset and a kernel that both could fill DRAM share it") {
  const auto times = [](bool with_kernel, bool with_memset) {
    Bench bench;
    const DeviceAddress data = bench.device.allocate({"data", mebibytes(32)});
    const DeviceAddress other = bench.device.allocate({"other", mebibytes(128)});
    if (with_memset) bench.set(other, mebibytes(128), {0, "other"});
    if (with_kernel) bench.read(data, mebibytes(32));
    bench.finish();
    return std::pair(with_kernel ? bench.kernel_microseconds(0) : 0,
                     with_memset ? microseconds(bench.results.transfers.at(0)) : 0);
  };
  const double kernel = times(true, false).first;
  const double memset = times(false, true).second;
  const auto together = times(true, true);
  CHECK(together.first == Approx(kernel / (1 - tenth_of_h100().system.device_copy_efficiency / 2)).epsilon(0.1));
  // On an H100, the two together took as long as one after the other.
  CHECK(together.second == Approx(kernel + memset).epsilon(0.05));
}

TEST_CASE("kernels' accesses to the host and to a peer show in the links' use") {
  Bench bench;
  const Bytes size = mebibytes(1);
  bench.read(bench.shared(MemoryKind::PinnedHost, size), size);
  bench.read(bench.shared(MemoryKind::Device, size), size, {1});
  bench.finish();
  CHECK(bench.counters(0).host_memory == size);
  CHECK(bench.counters(1).peer_memory == size);
  CHECK(bench.carried_by("pcie_to_device") == size);
  CHECK(bench.carried_by("nvlink_in") == size);
  CHECK(bench.kernel_microseconds(0) > size.real() / 63e3);
  CHECK(bench.bottleneck() == Bottleneck::RemoteMemory);
}

TEST_CASE("managed pages follow whoever touches them") {
  SimulationOptions options;
  options.threads = GENERATE(1, 3);
  Bench bench(options, preset("h100"));
  const Bytes size = mebibytes(4);
  const AddressRange range{bench.shared(MemoryKind::Managed, size), size};
  PagePlacement& placement = bench.device.system().placement();
  CHECK(placement.touch_from_host(range) == Picoseconds(0));

  SECTION("by faults") {
    bench.read(range.address, size);
    bench.read(range.address, size);
    bench.device.synchronize();
    bench.read(range.address, size, {1});
    bench.device.synchronize();
    // The times are an H100's, from the probe read_written_4m.
    CHECK(microseconds(placement.touch_from_host(range)) == Approx(615).epsilon(0.15));
    bench.finish();
    CHECK(bench.kernel_microseconds(0) == Approx(565).epsilon(0.15));
    CHECK(bench.counters(0).migrated == size);
    CHECK(bench.bottleneck() == Bottleneck::PageFaults);
    CHECK(bench.counters(1).page_faults == 0);
    for (const char* link : {"pcie_to_device", "nvlink_in", "pcie_to_host"}) CHECK(bench.carried_by(link) == size);
  }
  SECTION("by a prefetch") {
    const auto prefetch = [&](Task& task) {
      placement.prefetch({}, range, 0, [&] { bench.device.system().scheduler().finish(task); });
    };
    bench.device.issue({}, {prefetch});
    bench.read(range.address, size);
    bench.finish();
    CHECK(bench.results.transfers.at(0).kind == TransferResult::Kind::Prefetch);
    CHECK(microseconds(bench.results.transfers.at(0)) == Approx(18 + size.real() / (63e3 * 0.877)));
    CHECK(bench.counters(0).page_faults == 0);
  }
  SECTION("by a memset") {
    bench.set(range.address, size);
    bench.read(range.address, size);
    bench.finish();
    CHECK(bench.carried_by("pcie_to_device") == size);
    CHECK(bench.counters(0).page_faults == 0);
  }
}

}  // namespace
}  // namespace warpsim
