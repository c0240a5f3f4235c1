#include <deque>
#include <random>

#include "common/catch.hpp"
#include "engine/ring.hpp"
#include "gpu/sm/access_memo.hpp"
#include "support/arithmetic.hpp"
#include "support/host_vectors.hpp"

// Each short cut is held to the plain way that it stands in for.
namespace warpsim {
namespace {

TEST_CASE("A ring keeps the order of a deque as it wraps and grows") {
  std::mt19937 random(1);
  Ring<int> ring;
  std::deque<int> plain;
  for (int step = 0; step < 5000; ++step) {
    if (plain.empty() || random() % 100 < 55) {
      ring.push_back(step);
      plain.push_back(step);
    } else {
      REQUIRE(ring.front() == plain.front());
      ring.pop_front();
      plain.pop_front();
    }
    REQUIRE(ring.size() == plain.size());
  }
}

TEST_CASE("Words are matched, and bits counted, as one at a time") {
  std::mt19937 random(2);
  for (int count = 1; count <= 64; ++count) {
    std::array<std::uint32_t, 64> words{};
    std::uint64_t expected = 0;
    for (int index = 0; index < count; ++index) {
      // They differ from the wanted one in one bit, or in none.
      words[index] = ~0U ^ (random() % 2) << random() % 32;
      if (words[index] == ~0U) expected |= bit(index);
    }
    CHECK(matching_words(words.data(), count, ~0U) == expected);
    CHECK(count_bits(expected) == std::popcount(expected));
  }
}

/// Accesses of a few shapes, so that each comes again at other places, and beside others that differ in one lane.
class RepeatingAccesses {
 public:
  explicit RepeatingAccesses(unsigned seed) : random_(seed) {}

  IssuedInstruction next(MemoryUsage& usage) {
    usage.bytes_per_lane = pick<std::uint8_t>({2, 4, 16});
    usage.action = pick({MemoryAction::Load, MemoryAction::Store, MemoryAction::Atomic});
    const unsigned size = usage.bytes_per_lane;
    const auto stride = pick<DeviceAddress>({0, 1, 2, 1024, DeviceAddress{1} << 32U});
    const DeviceAddress base = 0x7f00'0000'0000 + random_() % 1000 * kLineBytes + pick({0, 0, 48});
    const std::uint32_t shared_base = random_() % 100 * kLineBytes + pick({0, 16});

    IssuedInstruction access;
    access.global_lanes = access.shared_lanes = pick<LaneMask>({0xffff'ffff, 0xffff'ffff, 0xfff0, ~LaneMask{0}});
    for (int lane = 0; lane < kMaxLanes; ++lane) {
      access.addresses[lane] = base + lane * stride * size;
      access.offsets[lane] = shared_base + static_cast<std::uint32_t>(lane * stride * size);
    }
    if (const int odd = pick({-1, -1, 3, 30, 40}); odd >= 0) {
      access.addresses[odd] += DeviceAddress{size} * kLineBytes;
      access.offsets[odd] += size * kLineBytes;
    }
    return access;
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::mt19937 random_;
};

auto fields_of(const LineAccess& access) {
  return std::tuple(line_number(access.line), access.sectors, access.partial_sectors, access.rounds,
                    std::array{access.bytes_of(0), access.bytes_of(1), access.bytes_of(2), access.bytes_of(3)});
}

TEST_CASE("An access that is remembered costs what it would if it were worked out") {
  RepeatingAccesses accesses(3);
  AccessMemo memo;
  const int banks = GENERATE(32, 24);
  for (int step = 0; step < 20000; ++step) {
    MemoryUsage usage;
    const IssuedInstruction access = accesses.next(usage);
    const SharedCost shared = memo.shared_cost(access.offsets, access.shared_lanes, usage, banks);
    const SharedCost plain_shared = shared_cost(access.offsets, access.shared_lanes, usage, banks);

    const bool splits_copy = usage.bytes_per_lane == 16 && step % 2 == 0;
    std::vector<LineAccess> lines;
    std::vector<LineAccess> plain_lines;
    const GlobalCost global = memo.global_cost(access, usage, splits_copy, lines);
    const GlobalCost plain = global_cost(access, usage, splits_copy, plain_lines);

    const bool is_same = std::tie(shared.wavefronts, shared.conflicts, shared.bytes) ==
                             std::tie(plain_shared.wavefronts, plain_shared.conflicts, plain_shared.bytes) &&
                         std::tie(global.totals.sectors, global.totals.bytes, global.data_passes) ==
                             std::tie(plain.totals.sectors, plain.totals.bytes, plain.data_passes) &&
                         std::ranges::equal(lines, plain_lines, {}, fields_of, fields_of);
    if (!is_same) FAIL("access " << step << " differs");
  }
  SUCCEED();
}

}  // namespace
}  // namespace warpsim
