#include "gpu/memory/surroundings.hpp"

#include "common/catch.hpp"
#include "gpu/cache/scramble.hpp"
#include "gpu/memory/tlb.hpp"
#include "gpu_memory/traffic.hpp"

// Figures "on the card" are an H100's, from tools/memory_probes/programs.
namespace warpsim {
namespace {

using Agent = Footprint::Agent;

constexpr std::uint64_t kMiB = 1 << 20;
constexpr std::uint64_t kLinesInMiB = kMiB / kLineBytes;
constexpr std::uint64_t kElsewhere = 1024 * kMiB;

/// GPU 0, and what surrounds it.
struct Machine {
  explicit Machine(GpuConfig config) : traffic(std::move(config)) { traffic.memory().connect(surroundings); }

  double nanoseconds_for(RequestKind kind, std::uint64_t address, SectorMask sectors = 1) {
    return in_nanoseconds(traffic.latency(0, request_for(kind, address / kLineBytes, sectors)));
  }

  /// Of the lines of a range, by reading them.
  double share_held(std::uint64_t address, std::uint64_t size) {
    traffic.take_counters();
    traffic.stream(RequestKind::Read, address / kLineBytes, static_cast<int>(size / kLineBytes));
    return 1 - traffic.take_counters().dram_read.real() / static_cast<double>(size);
  }

  Traffic traffic;
  PageMigrator pages{traffic.gpu(), [](int) { return gibibytes(1); }};
  Surroundings surroundings{0, &pages};
};

/// An L2 of 1 MiB, whose ways are 64 KiB each.
GpuConfig gpu_of_one_mib() {
  return memory_test_gpu("h100", {"sm.count=16", "memory.crossbar.clusters=4", "memory.l2.slices=8",
                                  "memory.l2.size=1 MiB", "memory.dram.channels=16", "memory.dram.bus_bits=512"});
}

constexpr std::uint64_t kWay = kMiB / 16;

TEST_CASE("A memset and a copy within the GPU leave their lines in the L2, and a large one nothing else") {
  Machine machine(gpu_of_one_mib());
  machine.surroundings.leave({Agent::Sms, {kElsewhere, 2 * kWay}, {0, 2 * kWay}});
  CHECK(machine.share_held(0, 2 * kWay) == 1);
  CHECK(machine.share_held(kElsewhere, 2 * kWay) == 1);

  SECTION("however large") {
    const std::uint64_t size = GENERATE(as<std::uint64_t>{}, kMiB, kMiB * kMiB);
    machine.surroundings.leave({Agent::Sms, {}, {kElsewhere, size}});
    CHECK(machine.share_held(kElsewhere + size - kWay, kWay) == 1);
    CHECK(machine.share_held(0, 2 * kWay) == 0);
  }
  SECTION("a small one that is repeated evicts no more for that") {
    for (int times = 0; times < 100; ++times) machine.surroundings.leave({Agent::Sms, {}, {2 * kElsewhere, kWay}});
    CHECK(machine.share_held(0, 2 * kWay) == 1);
  }
  SECTION("what it wrote is dirty") {
    machine.traffic.stream(RequestKind::Read, 3 * kElsewhere / kLineBytes, 8 * kLinesInMiB);
    // A channel keeps less than a batch of writes waiting.
    machine.surroundings.leave({Agent::Sms, {}, {0, kMiB}});
    machine.traffic.take_counters();
    machine.traffic.stream(RequestKind::Read, 3 * kElsewhere / kLineBytes, 8 * kLinesInMiB);
    CHECK(machine.traffic.take_counters().dram_written.real() == Approx(7 * kWay).margin(16 * 96 * kLineBytes));
  }
  SECTION("emptying the caches forgets what is still to be taken in") {
    machine.surroundings.leave({Agent::Sms, {}, {0, kWay}});
    machine.traffic.memory().empty_caches();
    CHECK(machine.share_held(0, kWay) == 0);
  }
}

TEST_CASE("A pitched memset leaves only its rows' sectors") {
  Machine machine(gpu_of_one_mib());
  machine.surroundings.leave({Agent::Sms, {}, {64, 64, 512, 128}});
  CHECK(machine.share_held(0, 512 * 128) == 64.0 / 512);
}

TEST_CASE("A program's first upload stays in the L2") {
  Machine machine(gpu_of_one_mib());
  machine.surroundings.leave({Agent::CopyEngine, {}, {0, 5 * kWay}});
  CHECK(machine.share_held(0, 5 * kWay) == 1);
}

TEST_CASE("A copy engine keeps one way of a full L2, and that is the first to go") {
  Machine machine(gpu_of_one_mib());
  const Rows copied{0, 8 * kMiB};
  machine.share_held(3 * kElsewhere, 4 * kMiB);
  machine.share_held(kElsewhere, 4 * kWay);
  machine.surroundings.leave(
      GENERATE_COPY(Footprint{Agent::CopyEngine, copied}, Footprint{Agent::CopyEngine, {}, copied}));

  SECTION("its last lines") {
    CHECK(machine.share_held(kElsewhere, 4 * kWay) == 1);
    // One SM's reads of other partitions' lines would evict some for their copies; an atomic makes none.
    machine.traffic.stream(RequestKind::Reduction, (copied.width - kWay) / kLineBytes, kWay / kLineBytes);
    CHECK(machine.traffic.take_counters().dram_read.count() == 0);
    CHECK(machine.share_held(copied.width - 2 * kWay, kWay) == 0);
  }
  SECTION("until a kernel wants the room") {
    machine.share_held(2 * kElsewhere, kWay);
    CHECK(machine.share_held(copied.width - kWay, kWay) == 0);
  }
}

TEST_CASE("An upload leaves cached lines at home alone, and a migration leaves none") {
  Machine machine(gpu_of_one_mib());
  const auto fabric_sectors = [&] {
    machine.traffic.take_counters();
    machine.traffic.stream(RequestKind::Read, 0, kWay / kLineBytes);
    const MemoryCounters counters = machine.traffic.take_counters();
    return std::pair(counters.l2_sectors_from_fabric, counters.dram_read.count());
  };
  const auto cold = fabric_sectors();
  CHECK(fabric_sectors() == std::pair<std::int64_t, std::int64_t>(0, 0));
  const Rows written{0, GENERATE(+kWay, 64 * kMiB)};
  machine.surroundings.leave({Agent::CopyEngine, {}, written});
  CHECK(fabric_sectors() == std::pair<std::int64_t, std::int64_t>(cold.first, 0));
  machine.surroundings.leave({Agent::Migration, {}, written});
  CHECK(fabric_sectors() == cold);
}

TEST_CASE("Kernels get the share of DRAM's bus that copies leave") {
  Machine machine(gpu_of_one_mib());
  const Picoseconds alone = machine.traffic.stream(RequestKind::Read, 0, 8 * kLinesInMiB);
  CHECK(machine.traffic.memory().dram_traffic() == mebibytes(8));
  machine.surroundings.copies_dram_share = 0.5;
  CHECK(machine.traffic.stream(RequestKind::Read, kElsewhere / kLineBytes, 8 * kLinesInMiB).real() ==
        Approx(2 * alone.real()).epsilon(0.03));
}

TEST_CASE("A TLB delays its misses, and the hits behind them") {
  const Hertz clock = megahertz(1000);
  memory::Tlb walker({4, mebibytes(2), nanoseconds(100), 64, 0.1}, clock, nullptr);
  memory::Tlb tlb({2, mebibytes(1), nanoseconds(10), 4, 1}, clock, &walker);
  const auto done = [&](std::uint64_t mib, int nanosecond) {
    return in_nanoseconds(tlb.translate(LineAddress(mib * kLinesInMiB), nanoseconds(nanosecond)));
  };
  CHECK(done(0, 0) == 0);
  CHECK(done(1, 0) == 0);
  CHECK(done(0, 0) == 0);
  CHECK(done(2, 0) == 10);  // evicts 1, the least recently used
  CHECK(done(0, 0) == 1);
  CHECK(done(0, 0) == 1.25);
  CHECK(done(1, 0) == 11.5);
  CHECK(done(1, 50) == 50);
  for (const int mib : {4, 6}) CHECK(done(mib, 100 * mib) == 100 * mib + 10);
  CHECK(done(8, 1000) == 1110);
  CHECK(done(10, 1000) == 1120);  // a walk every 10 ns
}

TEST_CASE("A gather that hits in the L2 slows as on the card when it outgrows the TLBs") {
  const auto gather = [](int mebibytes) {
    Traffic traffic(memory_test_gpu("h100"));
    const auto scattered = [=](int sm, int number) {
      const int line = hash_below(sm * 4096 + number, 16384);
      const std::uint64_t page = line % (mebibytes / 2);
      return request_for(RequestKind::Read, page * 2 * kLinesInMiB + (line / (mebibytes / 2) + page * 1237) % 16384, 1);
    };
    traffic.run(132, 512, 256, scattered);
    return in_nanoseconds(traffic.run(132, 4096, 512, scattered)) * 8e-3;
  };
  // Microseconds for 32,768 loads from each SM.
  CHECK(gather(512) == Approx(67.7).epsilon(0.1));
  CHECK(gather(4096) == Approx(95.9).epsilon(0.1));
}

TEST_CASE("The host's memory is read and written over PCIe, and not cached") {
  Machine machine(memory_test_gpu("h100", {"memory.crossbar.latency=45 ns", "memory.crossbar.latency_spread=0 ns"}));
  machine.pages.table().add({kElsewhere, mebibytes(64)}, std::nullopt);
  const double crossbar = 126;
  const double request = 28 / 63.0;
  const double read = crossbar + request + 1.6 + 1050;
  for (int lap = 0; lap < 2; ++lap) {
    CHECK(machine.nanoseconds_for(RequestKind::Read, kElsewhere) == Approx(read).margin(0.01));
  }
  CHECK(machine.nanoseconds_for(RequestKind::Write, kElsewhere) == Approx(crossbar + 60 / 63.0).margin(0.01));
  const MemoryCounters counters = machine.traffic.take_counters();
  CHECK(counters.host_memory == Bytes(96));
  CHECK(counters.l2_read_sectors_from_l1 + counters.l2_write_sectors_from_l1 == 0);
  CHECK(machine.surroundings.accessed == Crossings{{{std::nullopt, 0}, Bytes(64)}, {{0, std::nullopt}, Bytes(32)}});

  SECTION("at the card's rates") {
    const auto microseconds = [&](RequestKind kind) {
      return in_nanoseconds(machine.traffic.stream(kind, kElsewhere / kLineBytes, 4 * kLinesInMiB)) * 1e-3;
    };
    CHECK(microseconds(RequestKind::Read) == Approx(83.5).epsilon(0.03));
    CHECK(microseconds(RequestKind::Write) == Approx(81.3).epsilon(0.03));
  }
  SECTION("each atomic on one word makes the trip alone") {
    MemoryRequest atomic = request_for(RequestKind::Atomic, kElsewhere / kLineBytes, 1);
    atomic.atomic_rounds = 32;
    CHECK(in_nanoseconds(machine.traffic.run(4, 1, 1, [&](int, int) { return atomic; })) ==
          Approx(128 * 1050 + crossbar).margin(30));
  }
}

TEST_CASE("A peer's memory is reached over NVLink, or else over PCIe") {
  Machine machine(memory_test_gpu("h100", {"system.nvlink.gpus=2", "system.nvlink.latency=1.5 us",
                                           "memory.crossbar.latency=45 ns", "memory.crossbar.latency_spread=0 ns"}));
  for (const int owner : {0, 1, 2}) machine.pages.table().add({kElsewhere * (owner + 1), mebibytes(64)}, owner);
  CHECK(machine.nanoseconds_for(RequestKind::Read, kElsewhere) < 500);
  CHECK(machine.nanoseconds_for(RequestKind::Read, 2 * kElsewhere) == Approx(126 + 1500).margin(0.1));
  CHECK(machine.nanoseconds_for(RequestKind::Read, 3 * kElsewhere) == Approx(126 + 2 * 1050 + 2).margin(0.1));
  CHECK(machine.traffic.take_counters().peer_memory == Bytes(64));
  const int lines = 132 * 1000;
  CHECK(lines * 128 / in_nanoseconds(machine.traffic.stream(RequestKind::Write, 2 * kElsewhere / kLineBytes, lines)) ==
        Approx(450 * 0.818).epsilon(0.01));
}

TEST_CASE("A request waits for its page, and those that fault together share a batch") {
  Machine machine(memory_test_gpu("h100", {"memory.managed.map_rate=65.536 GB/s"}));
  machine.pages.table().add_managed({kElsewhere, mebibytes(8)});
  const auto each_its_block = [](int sm, int) {
    return request_for(RequestKind::Write, (kElsewhere + sm * 2 * kMiB) / 128);
  };
  // Less than a microsecond of it is spent in the GPU.
  CHECK(in_nanoseconds(machine.traffic.run(4, 1, 1, each_its_block)) ==
        Approx(18'000 + 4 * (300 + 8000 + 1000) + 500).margin(500));
  CHECK(machine.traffic.take_counters().page_faults == 4);
  CHECK(in_nanoseconds(machine.traffic.run(4, 1, 1, each_its_block)) < 500);
  CHECK(machine.traffic.take_counters().page_faults == 0);
}

}  // namespace
}  // namespace warpsim
