#include <array>
#include <random>

#include "runtime/run_text.hpp"
#include "runtime/simulated_buffer.hpp"
#include "runtime/simulated_device.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

/// Counts the bytes that are read of it.
class CountingSource final : public ByteSource {
 public:
  void read(Bytes offset, std::span<std::byte> bytes) const override {
    bytes_read += size_of(bytes);
    std::int64_t position = offset.count();
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(position++ % 251);
  }

  mutable Bytes bytes_read;
};

TEST_CASE("lazy buffers behave as plain arrays under random copies and kernel stores") {
  constexpr std::int64_t kSize = 300'000;
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const auto below = [&](std::int64_t limit) { return static_cast<std::int64_t>(random()) % limit; };
  const auto source = std::make_shared<CountingSource>();
  std::array buffers{SimulatedBuffer({"host", Bytes(kSize), MemoryKind::PinnedHost, 0, source}, 0),
                     SimulatedBuffer({"a", Bytes(kSize)}, 0), SimulatedBuffer({"b", Bytes(kSize)}, 0)};
  std::array plain{read_bytes(*source, Bytes(0), Bytes(kSize)), std::vector<std::byte>(kSize),
                   std::vector<std::byte>(kSize)};

  for (int round = 0; round < 100; ++round) {
    const auto from = static_cast<std::size_t>(below(3));
    const std::size_t to = (from + 1 + static_cast<std::size_t>(below(2))) % 3;
    const std::int64_t size = below(round % 2 == 0 ? 3 : kSize / 3);
    const std::int64_t at = below(kSize - size + 1);
    const std::int64_t target = below(kSize - size + 1);
    if (round % 3 == 0) {
      buffers[to].overwrite(Bytes(target), buffers[from].snapshot(Bytes(at), Bytes(size)));
    } else {
      buffers[to].copy_from(buffers[from], Bytes(at), Bytes(target), Bytes(size));
    }
    std::copy_n(plain[from].begin() + at, size, plain[to].begin() + target);
    if (to != 0 && round % 8 == 1) {
      const std::array stored{static_cast<std::byte>(round)};
      buffers[to].pages()->write(at, stored);
      plain[to][static_cast<std::size_t>(at)] = stored[0];
    }
    std::vector<std::byte> found(kSize);
    if (to == 0) {
      buffers[to].read(Bytes(0), found);
    } else {
      buffers[to].pages()->read(0, found);
    }
    REQUIRE((found == plain[to]));
  }
}

TEST_CASE("14 GB go from disk to a GPU without a byte being made") {
  const Bytes size(14'000'000'000);
  const auto weights = std::make_shared<CountingSource>();
  SimulatedDevice device(preset("a100"), test_policies(), 1);
  const DeviceAddress disk = device.allocate({"file", size, MemoryKind::Disk, 0, weights});
  const DeviceAddress host = device.allocate({"host", size, MemoryKind::PinnedHost});
  const DeviceAddress gpu = device.allocate({"weights", size});
  device.transfer({}, {"host", line_at(host, as_size(size)), line_at(disk, as_size(size))});
  const auto read_from_disk = device.record({});
  device.transfer({}, {"weights", line_at(gpu, as_size(size)), line_at(host, as_size(size))});
  const auto uploaded = device.record({});

  device.synchronize(*read_from_disk);
  CHECK_FALSE(uploaded->time());
  device.synchronize();
  CHECK(in_seconds(*uploaded->time() - *read_from_disk->time()) == Approx(0.52).epsilon(0.01));
  CHECK(weights->bytes_read.count() == 0);
  std::array<std::byte, 1> last{};
  device.read(gpu + as_size(size) - 1, last);
  CHECK(static_cast<int>(last[0]) == (size.count() - 1) % 251);
}

TEST_CASE("a device allocates, writes and frees between its work") {
  SimulatedDevice device(preset("a100", {"memory.capacity=1 GiB"}), test_policies(), 1);
  const DeviceAddress first = device.allocate({"first", mebibytes(600)});
  CHECK_THROWS_AS(device.allocate({"second", mebibytes(600)}), InputError);
  const DeviceAddress kept = device.allocate({"kept", Bytes(4)});
  CHECK(kept % 256 == 0);

  const std::array written{std::byte{1}, std::byte{2}, std::byte{3}};
  device.write(first + 77, written);
  device.transfer({}, {"kept", line_at(kept + 1, 3), line_at(first + 77, 3)});
  device.synchronize();
  device.free(first);
  CHECK_NOTHROW(device.allocate({"second", mebibytes(600)}));
  std::array<std::byte, 3> found{};
  device.read(kept + 1, found);
  CHECK(found == written);
}

}  // namespace
}  // namespace warpsim
