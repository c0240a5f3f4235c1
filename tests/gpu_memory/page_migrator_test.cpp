#include "gpu/paging/page_migrator.hpp"

#include "common/catch.hpp"
#include "gpu_memory/traffic.hpp"

namespace warpsim {
namespace {

constexpr Processor kHost;
constexpr AddressRange kManaged{std::uint64_t{1} << 32, mebibytes(4)};

/// A driver with round figures: a page takes 1 us to map, 2 us over PCIe, 4 us to the host and 0.5 us over NVLink.
struct Driver {
  Driver() { pages.table().add_managed(kManaged); }

  static LineAddress line_in(int page) { return line_of(kManaged.address + std::uint64_t{65536} * page); }
  Translation translate(int gpu, int page, bool writes = false) {
    return pages.table().translate(gpu, line_in(page), writes);
  }
  bool is_local(int gpu, int page) { return !translate(gpu, page).faults && translate(gpu, page).holder == gpu; }
  bool is_remote(int gpu, int page) { return !translate(gpu, page).faults && translate(gpu, page).holder != gpu; }
  /// Each comes long after the one before.
  Picoseconds later() { return now += nanoseconds(1'000'000'000); }
  Migration fault(int gpu, int page, bool writes = false) {
    return pages.serve(gpu, {{line_in(page), writes}}, later());
  }

  GpuConfig config = memory_test_gpu(
      "h100", {"memory.managed.map_rate=65.536 GB/s", "system.pcie.bandwidth=32.768 GB/s", "system.pcie.efficiency=1",
               "memory.managed.to_host_rate=16.384 GB/s", "system.nvlink.bandwidth=131.072 GB/s",
               "system.nvlink.efficiency=1", "memory.managed.fault_time=1 us"});
  Bytes room = gibibytes(1);
  PageMigrator pages{config, [this](int) { return room; }};
  Picoseconds now;
};

double microseconds_of(const Migration& migration) { return migration.duration.real() / 1e6; }

TEST_CASE("A walk through managed memory faults where it does on the card") {
  Driver driver;
  std::vector<int> faults;
  for (int page = 0; page < 64; ++page) {
    if (!driver.translate(0, page).faults) continue;
    faults.push_back(page * 16);
    driver.fault(0, page);
  }
  // The 4 KiB pages of the probe walk_fresh.
  CHECK(faults == std::vector{0, 16, 32, 64, 128, 256, 512, 528, 544, 576, 640, 768});
  CHECK(driver.pages.moved().empty());
  const Migration back = driver.pages.touch_from_host(kManaged);
  CHECK(back.faults == 12);
  CHECK(microseconds_of(back) == 12 * 18 + 64 * (1 + 4));
  CHECK(driver.pages.moved() == Crossings{{{0, kHost}, mebibytes(4)}});
  CHECK(driver.pages.touch_from_host(kManaged).duration == Picoseconds(0));
}

TEST_CASE("A batch pays for its faults, its blocks and its pages") {
  Driver driver;
  CHECK(microseconds_of(driver.fault(0, 0)) == 1 + 8 + 1);
  CHECK(driver.pages.touch_from_host({kManaged.address + (2 << 20), mebibytes(2)}).duration == Picoseconds(0));
  const LineAddress line = Driver::line_in(40);
  const auto near = [&](int lines) { return PageFault{LineAddress(line_number(line) + lines)}; };
  const Migration batch = driver.pages.serve(0, {near(0), near(31), near(32), near(0)}, driver.later());
  CHECK(batch.faults == 2);
  CHECK(microseconds_of(batch) == 2 + 2 * 8 + 1 + 2);
  CHECK(driver.translate(0, 40).ready == driver.now + batch.duration);
  CHECK(driver.pages.next_batch(0, driver.now) == driver.now + batch.duration + nanoseconds(18'000));

  const Migration to_peer = driver.fault(1, 40);
  CHECK(microseconds_of(to_peer) == 1 + 2 * 8 + 1 + 0.5);
  CHECK(to_peer.moved == Crossings{{{0, 1}, kibibytes(64)}});
  CHECK(driver.translate(0, 40).faults);
}

TEST_CASE("A prefetch moves what is not there yet, one at a time") {
  Driver driver;
  CHECK(microseconds_of(driver.pages.prefetch(kManaged, 0, driver.later())) == 18 + 2 * 8);
  CHECK(microseconds_of(driver.pages.prefetch(kManaged, 0, driver.later())) == 0);
  CHECK(microseconds_of(driver.pages.prefetch(kManaged, kHost, driver.later())) == 18 + 64 * 4);
  CHECK(microseconds_of(driver.pages.prefetch({kManaged.address, mebibytes(1)}, 0, driver.later())) == 18 + 16 * 2);
  CHECK(microseconds_of(driver.pages.prefetch(kManaged, 0, driver.now)) == 2 * 18 + 64 * 2);
  CHECK(driver.is_local(0, 63));
}

TEST_CASE("Advice changes where pages go") {
  Driver driver;
  driver.pages.touch_from_host({kManaged.address, mebibytes(2)});

  SECTION("Read-mostly pages are copied, until one is written") {
    driver.pages.advise(kManaged, Advice::ReadMostly, kHost, true);
    driver.fault(0, 0);
    driver.fault(1, 0);
    CHECK(driver.pages.touch_from_host({kManaged.address, Bytes(1)}).duration == Picoseconds(0));
    CHECK((driver.is_local(0, 0) && driver.is_local(1, 0)));
    CHECK(driver.translate(0, 0, true).faults);
    CHECK(microseconds_of(driver.fault(0, 0, true)) == 1 + 16 * 11);
    CHECK(driver.translate(1, 0).faults);
    driver.fault(1, 0);
    driver.pages.advise(kManaged, Advice::ReadMostly, kHost, false);
    CHECK(driver.is_local(0, 0) != driver.is_local(1, 0));
  }
  SECTION("Pages that prefer the host are mapped, after a fault") {
    driver.pages.advise(kManaged, Advice::PreferredLocation, kHost, true);
    for (const int page : {0, 40}) {
      CHECK(driver.translate(0, page).faults);
      CHECK(driver.fault(0, page, true).moved.empty());
      CHECK(driver.is_remote(0, page));
    }
    driver.pages.prefetch(kManaged, 0, driver.later());
    CHECK(driver.is_local(0, 0));
  }
  SECTION("The host takes even pages that prefer a GPU") {
    driver.pages.advise(kManaged, Advice::PreferredLocation, 0, true);
    driver.fault(0, 0);
    driver.fault(1, 0);
    CHECK((driver.is_local(0, 0) && driver.is_remote(1, 0)));
    driver.pages.touch_from_host(kManaged);
    CHECK((driver.translate(0, 0).faults && driver.translate(1, 0).faults));
  }
  SECTION("A GPU that is said to access pages faults only on fresh ones") {
    driver.pages.advise(kManaged, Advice::AccessedBy, 0, true);
    CHECK(driver.is_remote(0, 0));
    CHECK(driver.translate(1, 0).faults);
    driver.fault(0, 40);
    CHECK(driver.is_local(0, 40));
    driver.pages.advise(kManaged, Advice::AccessedBy, 0, false);
    CHECK(driver.translate(0, 0).faults);
  }
}

TEST_CASE("Blocks that do not fit are evicted, the oldest first") {
  Driver driver;
  driver.room = mebibytes(4);
  const AddressRange more{2 * kManaged.address, mebibytes(2)};
  driver.pages.table().add_managed(more);
  driver.pages.prefetch(kManaged, 0, driver.later());

  SECTION("to the host") {
    const Migration migration = driver.pages.prefetch(more, 0, driver.later());
    CHECK(migration.moved == Crossings{{{0, kHost}, mebibytes(2)}});
    CHECK(microseconds_of(migration) == 18 + 32 * 4);
    CHECK((driver.translate(0, 31).faults && driver.is_local(0, 32)));
  }
  SECTION("unless others have been freed") {
    driver.pages.free(kManaged.address);
    CHECK(driver.pages.prefetch(more, 0, driver.later()).moved.empty());
  }
}

}  // namespace
}  // namespace warpsim
