#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "common/catch.hpp"
#include "gpu/cache/scramble.hpp"
#include "gpu/memory/address_map.hpp"
#include "gpu/memory/sectors.hpp"
#include "gpu_memory/traffic.hpp"

namespace warpsim {
namespace {

constexpr RequestKind kRead = RequestKind::Read;
constexpr RequestKind kWrite = RequestKind::Write;

double share_of_peak(Bytes bytes, Picoseconds time, BytesPerSecond peak) {
  return bytes.real() / in_seconds(time) / peak.real();
}

/// An H100 cut down to a tenth, so that its L2 fills quickly: 8,192 lines.
GpuConfig small_gpu(std::vector<std::string> overrides = {}) {
  overrides.insert(overrides.begin(), {"sm.count=16", "memory.crossbar.clusters=4", "memory.l2.slices=8",
                                       "memory.l2.size=1 MiB", "memory.dram.channels=16", "memory.dram.bus_bits=512"});
  return memory_test_gpu("h100", overrides);
}

TEST_CASE("The flat memory answers in exactly its latency, and at its bandwidth") {
  Traffic traffic(memory_test_gpu("textbook"));
  CHECK(traffic.latency(0, request_for(kRead, 5)).real() == Approx(600 / 1410e6 * 1e12).margin(1));
  traffic.take_counters();
  const Picoseconds time = traffic.stream(kRead, 0, 108 * 2000);
  const Bytes bytes = traffic.take_counters().dram_read;
  CHECK(bytes == Bytes(108 * 2000 * 128));
  CHECK(share_of_peak(bytes, time - traffic.memory().shortest_round_trip(),
                      peak_dram_bandwidth(traffic.gpu().memory)) == Approx(1).epsilon(0.001));
}

TEST_CASE("The flat memory counts bytes as they move, so a stopped run stays below the peak") {
  Traffic traffic(memory_test_gpu("textbook"));
  traffic.memory().port(0).requests.assign(10'000, request_for(kRead, 0));
  std::vector<Delivery> deliveries;
  traffic.memory().advance(nanoseconds(100), {0}, deliveries);
  CHECK(traffic.memory().take_counters(0).dram_read.real() == Approx(100 * 2039.04).margin(kLineBytes));
}

TEST_CASE("Unloaded latencies are the sums of their parts") {
  Traffic traffic(memory_test_gpu(
      "a100", {"memory.crossbar.latency=40 ns", "memory.l2.latency=30 ns", "memory.l2.fabric_latency=50 ns",
               "memory.dram.latency=100 ns", "memory.dram.timings.refresh=0 ns", "memory.address_hash=interleaved",
               "memory.dram.bank_group_share=1"}));
  // Line 0 is at home beside SM 0, and line 160, the first of slice 40, beside SM 1.
  const double sector_ns = 32 * 80 / 2039.04;
  const double dram_ns = 100 + 14 + 14 + 2 * sector_ns;
  const auto read_ns = [&](int sm, std::uint64_t line, SectorMask sectors) {
    return in_nanoseconds(traffic.latency(sm, request_for(kRead, line, sectors)));
  };
  CHECK(read_ns(0, 0, 1) == Approx(110 + dram_ns).margin(0.01));
  CHECK(read_ns(0, 0, 1) == 110);
  CHECK(read_ns(0, 0, 2) == 110);                                      // came with the first
  CHECK(read_ns(0, 0, 4) == Approx(110 + dram_ns - 14).margin(0.01));  // the row is open
  CHECK(read_ns(0, 160, 1) == Approx(110 + 100 + dram_ns + 1 / 1.41).margin(0.01));
  CHECK(read_ns(0, 160, 1) == 110);  // a copy
  CHECK(read_ns(1, 160, 1) == 110);
  CHECK(read_ns(1, 0, 1) == Approx(110 + 100 + 1 / 1.41).margin(0.01));

  SECTION("Writes and atomics go to the line's home") {
    CHECK(traffic.latency(0, request_for(kWrite, 1, 1)) == nanoseconds(110));
    CHECK(traffic.latency(0, request_for(kWrite, 160, 1)) == nanoseconds(210));
    CHECK(read_ns(0, 160, 1) == 110);
    CHECK(traffic.latency(0, request_for(RequestKind::Atomic, 160, 1)) == nanoseconds(210));
    CHECK(read_ns(0, 160, 1) >= 210);
  }
  SECTION("A write at home makes the other partition fetch again") {
    traffic.latency(0, request_for(kWrite, 0, 1));
    CHECK(read_ns(1, 0, 1) >= 210);
    CHECK(read_ns(1, 0, 1) == 110);
  }
  SECTION("Emptied caches miss again") {
    traffic.memory().empty_caches();
    CHECK(read_ns(0, 0, 1) > 210);
  }
}

TEST_CASE("The presets' latencies are those measured on the cards") {
  // Issue-to-use cycles of RRZE-HPC gpu-benches' pointer chase, on an A100, a GH200 and an A40.
  const auto [preset, megahertz, l2_cycles, dram_cycles] = GENERATE(table<std::string, double, double, double>(
      {{"a100", 1410, 206, 552}, {"h100", 1980, 280, 684}, {"rtx3090", 1740, 250, 552}}));
  Traffic traffic(memory_test_gpu(preset));
  constexpr int kSteps = 500;
  const auto cycles_a_step = [&, clock = megahertz] {
    const Picoseconds time =
        traffic.run(1, kSteps, 1, [](int, int step) { return request_for(kRead, step * 1031, 1); });
    return in_seconds(time) / kSteps * clock * 1e6 + traffic.gpu().sm.l1.latency.real();
  };
  CHECK(cycles_a_step() == Approx(dram_cycles).epsilon(0.04));
  CHECK(cycles_a_step() == Approx(l2_cycles).epsilon(0.04));
}

TEST_CASE("Streams approach DRAM's peak and never pass it", "[slow]") {
  const std::string preset = GENERATE("a100", "h100", "h200", "rtx3090", "rtx3060ti", "fermi", "gfx906");
  const RequestKind kind = GENERATE(kRead, kWrite);
  CAPTURE(preset, kind);
  Traffic traffic(memory_test_gpu(preset, {"memory.l2.size=768 KiB"}));
  const BytesPerSecond peak = peak_dram_bandwidth(traffic.gpu().memory);
  const auto lines_in_20_us = static_cast<int>(peak.real() * 20e-6 / kLineBytes);
  traffic.stream(kind, 1 << 24, 8192);
  traffic.take_counters();
  const Picoseconds time = traffic.stream(kind, 0, lines_in_20_us);
  const MemoryCounters counters = traffic.memory().take_counters(0);
  const double share = share_of_peak(counters.dram_read + counters.dram_written, time, peak);
  CHECK(share < 1);
  CHECK(share > 0.75);
}

TEST_CASE("Hits approach the narrowest link's peak and never pass it") {
  const auto [setting, bytes_per_cycle] =
      GENERATE(table<std::string, double>({{"l2.slice_bytes_per_cycle=16", 8 * 16},
                                           {"l2.lookups_per_cycle=0.1", 8 * 12.8},
                                           {"crossbar.cluster_reply_bytes_per_cycle=20", 4 * 20},
                                           {"crossbar.sm_reply_bytes_per_cycle=4", 16 * 4 * 1980.0 / 1710}}));
  CAPTURE(setting);
  Traffic traffic(small_gpu({"memory." + setting, "memory.l2.clock=1710 MHz"}));
  const auto pattern = [](int sm, int number) { return request_for(kRead, number % 128 * 16 + sm); };
  traffic.run(16, 128, 64, pattern);
  const Picoseconds time = traffic.run(16, 2048, 64, pattern);
  const double share = 16 * 2048 * 128 / (in_seconds(time) * 1710e6) / bytes_per_cycle;
  CHECK(share <= 1);
  CHECK(share > 0.9);
}

TEST_CASE("Half of all writes cross the fabric, at its rate") {
  Traffic traffic(small_gpu({"memory.l2.fabric_bytes_per_cycle=4", "memory.l2.clock=1000 MHz"}));
  const double nanoseconds_taken = in_nanoseconds(traffic.stream(kWrite, 0, 4096));
  const double share = 4096.0 / 2 * kLineBytes / nanoseconds_taken / (8 * 4);
  CHECK(share <= 1);
  CHECK(share > 0.85);
}

TEST_CASE("A write to part of a sector sends half a flit more over the fabric") {
  const auto time_of = [](SectorMask partial) {
    Traffic traffic(small_gpu({"memory.l2.fabric_bytes_per_cycle=1", "memory.l2.partial_write_cycles=0"}));
    return in_nanoseconds(traffic.run(16, 256, 64, [&](int sm, int number) {
      MemoryRequest write = request_for(kWrite, sm * 256 + number, 1);
      write.partial_sectors = partial;
      return write;
    }));
  };
  CHECK(time_of(1) / time_of(0) == Approx(1.5).epsilon(0.02));
}

TEST_CASE("Scattered reads are held to the rate at which rows open") {
  Traffic traffic(small_gpu({"memory.dram.timings.activate_interval=10 ns", "memory.dram.timings.refresh=0 ns"}));
  const Picoseconds time = traffic.run(
      16, 1500, 256, [](int sm, int number) { return request_for(kRead, scramble(number * 16 + sm) >> 36, 1); });
  CHECK(in_nanoseconds(time) == Approx(16 * 1500 * 10.0 / 16).epsilon(0.1));
  CHECK(traffic.take_counters().dram_read == Bytes(16 * 1500 * 64));
}

TEST_CASE("Few pending misses limit bandwidth by Little's law") {
  Traffic traffic(small_gpu({"memory.l2.pending_misses=2", "memory.l2.partitions=1", "memory.dram.latency=1000 ns"}));
  CHECK(in_nanoseconds(traffic.stream(kRead, 0, 1600)) == Approx(1600.0 / (8 * 2) * 1030).epsilon(0.03));
}

TEST_CASE("Data that both partitions read has half of the L2") {
  const auto second_lap_misses = [](int lines, int partitions) {
    Traffic traffic(
        small_gpu({fmt::format("memory.l2.partitions={}", partitions), "memory.l2.replacement.candidates=1"}));
    const auto lap = [&] { traffic.run(2, lines, 16, [](int, int line) { return request_for(kRead, line); }); };
    lap();
    CHECK(traffic.take_counters().dram_read == Bytes(kLineBytes) * lines);
    lap();
    return traffic.take_counters().dram_read / Bytes(kLineBytes);
  };
  CHECK(second_lap_misses(4096, 2) == 0);
  CHECK(second_lap_misses(6144, 2) > 5000);
  CHECK(second_lap_misses(8192, 1) == 0);
}

TEST_CASE("Writes fetch nothing, and leave the set share of the L2 dirty") {
  Traffic traffic(small_gpu({"memory.l2.dirty_share=0.5", "memory.dram.write_batch=1",
                             "memory.l2.replacement.candidates=1", "memory.l2.keeps_far_writes=false"}));
  traffic.stream(kWrite, 0, 4096);
  CHECK(traffic.take_counters().dram_written == Bytes(0));
  traffic.stream(kWrite, 4096, 16384);
  const MemoryCounters counters = traffic.take_counters();
  CHECK(counters.dram_written == Bytes(kLineBytes) * 16384);
  CHECK(counters.dram_read == Bytes(0));
}

TEST_CASE("A write can leave a copy on its own side of the L2") {
  const bool keeps = GENERATE(false, true);
  Traffic traffic(small_gpu({fmt::format("memory.l2.keeps_far_writes={}", keeps)}));
  const auto sectors_across = [&](RequestKind kind) {
    traffic.run(1, 512, 16, [=](int, int line) { return request_for(kind, line); });
    return traffic.take_counters().l2_sectors_from_fabric;
  };
  const auto written = sectors_across(kWrite);
  CHECK(written == 512 * kSectorsPerLine / 2);
  CHECK(sectors_across(kRead) == (keeps ? 0 : written));
}

TEST_CASE("Atomics on one word go one at a time") {
  const bool floating_point = GENERATE(false, true);
  Traffic traffic(small_gpu({"memory.l2.clock=1000 MHz"}));
  MemoryRequest add = request_for(RequestKind::Reduction, 7, 1);
  add.atomic_rounds = 32;
  add.hints.atomic_type = floating_point ? AtomicType::Float : AtomicType::Integer;
  const Picoseconds time = traffic.run(16, 100, 8, [&](int, int) { return add; });
  // On an H100, 33,792 of them take 1.25 and 3 L2 cycles each.
  CHECK(in_nanoseconds(time) == Approx(16 * 100 * 32 * (floating_point ? 3 : 1.25)).epsilon(0.01));
}

// Against tools/memory_probes/cold_atomics.tsv.
TEST_CASE("An atomic that misses holds up its slice's later ones, and its reads once their queue is full") {
  const auto [hits, last, waits] = GENERATE(table<int, RequestKind, bool>(
      {{0, RequestKind::Atomic, true}, {0, kRead, false}, {48, kRead, false}, {56, kRead, true}}));
  CAPTURE(hits, last);
  Traffic traffic(
      small_gpu({"memory.l2.partitions=1", "memory.dram.latency=1000 ns", "memory.dram.timings.refresh=0 ns"}));
  traffic.latency(0, request_for(kRead, 0));
  traffic.latency(0, request_for(kRead, 4));
  // The first reply is followed by a read from DRAM. That ends a second trip later if the first trip held them all up.
  const int together = hits + 2;
  const Picoseconds time = traffic.run(1, together + 1, together, [&](int, int number) {
    if (number == together) return request_for(kRead, 1000);
    if (number == together - 1) return request_for(last, 4, 1);
    return request_for(RequestKind::Atomic, number == 0 ? 1 : 0, 1);
  });
  CHECK(std::floor(in_nanoseconds(time) / 1100) == (waits ? 2 : 1));
}

TEST_CASE("Reads of one line by a cluster's SMs share a reply") {
  Traffic traffic(small_gpu({"memory.crossbar.reads_per_reply=2"}));
  traffic.run(16, 1, 1, [](int, int) { return request_for(kRead, 3); });
  const MemoryCounters counters = traffic.take_counters();
  CHECK(counters.merged_read_sectors == 8 * 4);
  CHECK(counters.l2_read_sectors_from_l1 == 8 * 4);
  CHECK(counters.dram_read == Bytes(kLineBytes));
}

TEST_CASE("A read shares a reply only until the data has left its slice") {
  Traffic traffic(small_gpu());
  traffic.run(1, 1, 1, [](int, int) { return request_for(kRead, 3); });
  traffic.run(1, 1, 1, [](int, int) { return request_for(kRead, 3); });
  CHECK(traffic.take_counters().merged_read_sectors == 0);
  // SMs 0 and 4 are of one GPC. Other sectors make another request.
  traffic.run(5, 1, 1, [](int sm, int) { return request_for(kRead, 3, sm == 4 ? 1 : 0xF); });
  CHECK(traffic.take_counters().merged_read_sectors == 0);
}

TEST_CASE("A read that was answered long ago takes no riders when its line is fetched again") {
  Traffic traffic(small_gpu());
  // Each of these SMs is in a GPC of its own.
  for (int launch = 0; launch < 3; ++launch) {
    traffic.memory().empty_caches();
    traffic.run(4, 1, 1, [](int, int) { return request_for(kRead, 3); });
    CHECK(traffic.take_counters().merged_read_sectors == 0);
  }
}

TEST_CASE("A last, smaller group of slices restarts its own requests") {
  Traffic traffic(small_gpu({"memory.l2.slices=10", "memory.l2.size=1280 KiB", "memory.l2.stalled_slices=3"}));
  traffic.run(16, 512, 64,
              [](int sm, int number) { return request_for(number % 2 == 0 ? kRead : kWrite, sm * 256 + number / 2); });
  CHECK(traffic.take_counters().l2_write_sectors_from_l1 == 16 * 256 * kSectorsPerLine);
}

TEST_CASE("Sums on different sectors fill one another's waits, and doubles take two cycles a sector") {
  const auto cycles_each = [](AtomicType type, SectorMask partial, int rounds) {
    Traffic traffic(small_gpu({"memory.l2.clock=1000 MHz", "memory.l2.partitions=1"}));
    const Picoseconds time = traffic.run(16, 400, 8, [&](int sm, int number) {
      const auto sector = static_cast<SectorMask>(1U << (scramble(number * 16 + sm + 1) >> 62));
      MemoryRequest add = request_for(RequestKind::Reduction, 7, partial != 0 ? sector : 0xF);
      add.partial_sectors = add.sectors & partial;
      add.atomic_rounds = static_cast<std::uint8_t>(rounds);
      add.hints.atomic_type = type;
      return add;
    });
    return in_nanoseconds(time) / (16 * 400 * rounds);
  };
  // An H100's figures: floats on the four sectors of a line, and whole lines of doubles.
  CHECK(cycles_each(AtomicType::Float, 0xF, 32) == Approx(1.67).epsilon(0.05));
  CHECK(cycles_each(AtomicType::Double, 0, 1) == Approx(8).epsilon(0.1));
}

TEST_CASE("A write waits for the fetch of its line, and holds up its own and the neighbouring slice") {
  // Lines 0 and 2 are in a pair of slices, and line 8 in another.
  const auto [victim, stalled, waits] =
      GENERATE(table<int, int, bool>({{1, 0, false}, {1, 1, true}, {2, 1, false}, {2, 2, true}, {8, 2, false}}));
  CAPTURE(victim, stalled);
  Traffic traffic(small_gpu({"memory.l2.partitions=1", "memory.address_hash=interleaved", "memory.dram.latency=1000 ns",
                             "memory.dram.timings.refresh=0 ns", fmt::format("memory.l2.stalled_slices={}", stalled)}));
  // The victim misses, so it takes a second trip to DRAM's time if it starts only after the first.
  const Picoseconds time = traffic.run(1, 3, 3, [victim](int, int number) {
    return number == 0   ? request_for(kRead, 0, 1)
           : number == 1 ? request_for(kWrite, 0, 8)
                         : request_for(kRead, victim);
  });
  CHECK(in_nanoseconds(time) == Approx(waits ? 2190 : 1160).margin(30));
}

TEST_CASE("Lines 0, 1, 4 and 5 share a slice, as on an H100") {
  const GpuConfig gpu = memory_test_gpu("h100");
  const PolicyRegistry policies = builtin_policies();
  PolicyCounters counters;
  const memory::AddressMap addresses(gpu.memory, policies, counters);
  const auto slice_of = [&](std::uint64_t line) {
    const memory::L2Place place = addresses.in_l2(LineAddress{line});
    return std::pair(place.home, place.slice);
  };
  for (std::uint64_t line = 0; line < 16; ++line) {
    CHECK((slice_of(line) == slice_of(0)) == (line == 0 || line == 1 || line == 4 || line == 5));
  }
}

TEST_CASE("Hits take from the nearest slice's time to that and the spread") {
  Traffic traffic(memory_test_gpu("h100", {"memory.l2.partitions=1"}));
  std::vector<double> times;
  for (std::uint64_t line = 0; line < 640; line += 2) {
    traffic.latency(0, request_for(kRead, line, 1));
    times.push_back(in_nanoseconds(traffic.latency(0, request_for(kRead, line, 1))));
  }
  const auto [least, most] = std::ranges::minmax(times);
  CHECK(least == Approx(in_nanoseconds(unloaded_l2_round_trip(traffic.gpu().memory))).margin(2));
  // On the card, 51 cycles from the 1st percentile to the 99th.
  CHECK(most - least == Approx(51 / 1.98).margin(3));
}

TEST_CASE("A write to part of a sector takes its home longer") {
  Traffic traffic(
      small_gpu({"memory.l2.clock=1000 MHz", "memory.l2.partitions=1", "memory.l2.partial_write_cycles=1.5"}));
  const Picoseconds time = traffic.run(16, 400, 16, [](int, int) {
    MemoryRequest write = request_for(kWrite, 5);
    write.partial_sectors = 0xF;
    return write;
  });
  CHECK(in_nanoseconds(time) == Approx(16 * 400 * (2 + 4 * 1.5)).epsilon(0.01));
}

TEST_CASE("The first bytes of a sector cost nothing more") {
  const auto time_with = [](const std::string& cycles) {
    Traffic traffic(small_gpu({"memory.l2.partitions=1", "memory.l2.partial_write_cycles=" + cycles}));
    return traffic.run(16, 16, 16, [](int sm, int number) {
      MemoryRequest write = request_for(kWrite, sm * 16 + number);
      write.partial_sectors = 0xF;
      return write;
    });
  };
  CHECK(time_with("50") == time_with("0"));
}

TEST_CASE("Writes to one sector take its slice two cycles each") {
  Traffic traffic(small_gpu());
  const Picoseconds time = traffic.run(16, 1024, 64, [](int, int) { return request_for(kWrite, 5, 1); });
  CHECK(in_seconds(time) * traffic.gpu().memory.l2.clock.real() == Approx(2 * 16 * 1024).epsilon(0.05));
}

GpuConfig random_memory(std::mt19937& random) {
  const auto between = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
  const auto one_of = [&](std::vector<std::string> names) { return names[random() % names.size()]; };
  GpuConfig gpu = small_gpu();
  MemoryConfig& memory = gpu.memory;
  gpu.sm.count = between(1, 13);
  memory.interleave = Bytes(kLineBytes) * between(1, 5);
  memory.address_hash = {one_of({"hashed", "interleaved"})};
  memory.l2.partitions = between(1, 3);
  memory.crossbar.clusters = between(3, 7);
  memory.crossbar.latency = Picoseconds(between(2000, 60000));
  memory.crossbar.reads_per_reply = between(1, 4);
  memory.crossbar.open_reads = between(1, 50);
  memory.l2.stalled_slices = between(0, 3);
  memory.l2.atomics.queue_depth = between(1, 3);
  memory.l2.slices = memory.l2.partitions * between(1, 5);
  memory.l2.ways = between(1, 21);
  memory.l2.size = Bytes(kLineBytes) * memory.l2.slices * memory.l2.ways * between(1, 7);
  memory.l2.latency = Picoseconds(between(2000, 9000));
  memory.l2.fabric_latency = Picoseconds(between(2000, 90000));
  memory.l2.fetch_sectors = 1 << between(0, 2);
  memory.l2.pending_misses = between(1, 40);
  memory.l2.dirty_share = between(0, 4) / 4.0;
  memory.l2.partly_written_ways = between(0, 3);
  memory.l2.replacement = {one_of({"lru", "fifo", "random", "srrip"})};
  memory.dram.channels = memory.l2.partitions * between(1, 3);
  memory.dram.banks = between(1, 7);
  memory.dram.bank_groups = between(1, 3);
  memory.dram.row_size = Bytes(kLineBytes) * between(1, 11);
  memory.dram.latency = Picoseconds(between(0, 200000));
  memory.dram.read_queue = between(1, 9);
  memory.dram.write_queue = between(1, 9);
  memory.dram.write_batch = between(1, 12);
  memory.dram.masked_writes = between(0, 1) == 1;
  memory.dram.scheduler = {one_of({"row_hit_first", "first_come_first_served"})};
  check(memory);
  return gpu;
}

TEST_CASE("Random machines answer every request once and in time, conserve sectors, and repeat themselves") {
  const int seed = GENERATE(range(0, 40));
  CAPTURE(seed);
  const auto run = [&] {
    std::mt19937 random(seed);
    GpuConfig gpu = random_memory(random);
    if (seed % 4 == 0) gpu.memory.l2.prefetcher = {"stride"};
    Traffic traffic(gpu);
    if (seed % 5 == 0) traffic.set_window(Picoseconds(700));
    std::array<std::int64_t, 4> sent{};
    const Picoseconds time = traffic.run(gpu.sm.count, 200, 1 + seed, [&](int, int number) {
      const auto kind = static_cast<RequestKind>(random() % 4);
      MemoryRequest request = request_for(kind, seed % 8 == 0 ? number : random() % 300, 1 + random() % 15);
      if (kind == kWrite) request.partial_sectors = request.sectors & random();
      request.written_bytes.fill(random() % 2 == 0 ? 0xFFFF : 0xFFFF0000);
      sent[static_cast<int>(kind)] += memory::count_sectors(request.sectors);
      return request;
    });
    const MemoryCounters counters = traffic.take_counters();
    CHECK(counters.l2_read_sectors_from_l1 + counters.merged_read_sectors == sent[0]);
    CHECK(counters.l2_write_sectors_from_l1 == sent[1]);
    CHECK(counters.l2_atomic_sectors_from_l1 == sent[2] + sent[3]);
    CHECK(counters.dram_written <= Bytes(kSectorBytes) * (sent[1] + sent[2] + sent[3]));
    CHECK((counters.l2_sectors_from_fabric == 0) == (gpu.memory.l2.partitions == 1));
    return std::tuple(time.count(), counters.dram_read.count(), counters.dram_written.count(), counters.l2_hit_sectors);
  };
  CHECK(run() == run());
}

TEST_CASE("On random machines, each sector that misses is read from DRAM once, and each dirty one written once") {
  const int seed = GENERATE(range(100, 120));
  CAPTURE(seed);
  std::mt19937 random(seed);
  GpuConfig gpu = random_memory(random);
  gpu.memory.l2.partitions = 1;
  gpu.memory.l2.fetch_sectors = 1;
  gpu.memory.l2.replacement = {"lru"};
  gpu.memory.dram.write_batch = 1;
  Traffic traffic(gpu);
  const int written_lines = 500 / gpu.sm.count * gpu.sm.count;
  traffic.stream(kWrite, 1 << 20, written_lines);
  traffic.run(gpu.sm.count, 300, 16, [&](int, int) { return request_for(kRead, random() % 500, 1 + random() % 15); });
  traffic.stream(kRead, 1 << 16, 4000);  // pushes the written lines out
  const MemoryCounters counters = traffic.take_counters();
  const std::int64_t lookups = counters.l2_read_sectors_from_l1 + counters.l2_write_sectors_from_l1;
  CHECK(counters.dram_read == Bytes(kSectorBytes) * (lookups - counters.l2_hit_sectors));
  CHECK(counters.dram_written == Bytes(kLineBytes) * written_lines);
}

TEST_CASE("Memory settings that do not fit together are refused by name") {
  const auto [setting, message] = GENERATE(table<std::string, std::string>(
      {{"l2.slices=81", "memory.l2.slices (81) must be a multiple of memory.l2.partitions (2)"},
       {"l2.fetch_sectors=3", "must be 1, 2 or 4"},
       {"l2.size=4 KiB", "too small for 80 slices"},
       {"interleave=200 B", "memory.interleave (200)"},
       {"crossbar.clusters=1", "must be at least memory.l2.partitions"},
       {"dram.timings.refresh=3000 ns", "at most half"}}));
  CHECK_THROWS_WITH(memory_test_gpu("a100", {"memory." + setting}), ContainsSubstring(message));
}

}  // namespace
}  // namespace warpsim
