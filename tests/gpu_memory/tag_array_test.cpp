#include "gpu/cache/tag_array.hpp"

#include <algorithm>
#include <deque>
#include <random>

#include "common/catch.hpp"

namespace warpsim {
namespace {

class OneSet {
 public:
  OneSet(const std::string& policy, int ways, const std::map<std::string, double>& settings = {})
      : tags_({1, ways},
              builtin_policies().create<CacheReplacement>({policy, settings}, {1, ways}, "test", counters_)) {}

  bool hits(std::uint64_t line) {
    const CacheAccess access{LineAddress(line)};
    const TagArray::Slot slot = tags_.find(0, access.line);
    if (slot == TagArray::kAbsent) {
      tags_.insert(0, access);
    } else {
      tags_.touch(0, slot, access);
    }
    return slot != TagArray::kAbsent;
  }

  void clear() { tags_.clear(); }

 private:
  PolicyCounters counters_;
  TagArray tags_;
};

TEST_CASE("LRU and FIFO sets behave as plain lists do, also once cleared") {
  const std::string policy = GENERATE("lru", "fifo");
  const int ways = GENERATE(1, 3, 8, 16, 17, 64);
  CAPTURE(policy, ways);
  std::mt19937 random(ways);
  OneSet set(policy, ways);
  std::deque<std::uint64_t> oldest_first;
  for (int step = 0; step < 3000; ++step) {
    if (step == 1500) {
      set.clear();
      oldest_first.clear();
    }
    // Some lie where buffers do, and some differ from those only in their upper bits.
    const std::uint64_t number = random() % (2 * ways + 1);
    const std::uint64_t line = 0x7f00'0000'0000 / kLineBytes + number / 3 + (number % 3 << 31U);
    const auto found = std::ranges::find(oldest_first, line);
    const bool present = found != oldest_first.end();
    REQUIRE(set.hits(line) == present);
    if (present && policy == "fifo") continue;
    if (present) oldest_first.erase(found);
    oldest_first.push_back(line);
    if (std::ssize(oldest_first) > ways) oldest_first.pop_front();
  }
}

TEST_CASE("LRU with several candidates spares the newer lines, and some of a loop that is too long") {
  const int ways = GENERATE(16, 20);
  OneSet set("lru", ways, {{"candidates", ways - 4}});
  int loop_hits = 0;
  for (int step = 4; step < 2000; ++step) {
    loop_hits += set.hits(step % (ways + 2)) ? 1 : 0;
    if (step >= 8) REQUIRE(set.hits((step - 2) % (ways + 2)));
  }
  CHECK(loop_hits > 500);
}

TEST_CASE("SRRIP keeps reused lines through a scan that flushes LRU") {
  const auto survives = [](const std::string& policy) {
    OneSet set(policy, 4);
    for (const int line : {0, 0, 1, 2, 3, 4, 5}) set.hits(line);
    return set.hits(0);
  };
  CHECK(survives("srrip"));
  CHECK_FALSE(survives("lru"));
}

TEST_CASE("Random replacement gets hits from a loop one line too long for LRU") {
  const auto hits = [](const std::string& policy) {
    OneSet set(policy, 8);
    int count = 0;
    for (int step = 0; step < 900; ++step) count += set.hits(step % 9) ? 1 : 0;
    return count;
  };
  CHECK(hits("lru") == 0);
  CHECK(hits("random") > 600);
}

TEST_CASE("A Divider divides") {
  std::mt19937_64 random(1);
  for (int step = 0; step < 2000; ++step) {
    const int divisor = 1 + static_cast<int>(random() % (step % 2 == 0 ? 100 : 1 << 24));
    const std::uint64_t value = random() >> (step % 64);
    const auto [quotient, remainder] = Divider(divisor).divide(value);
    REQUIRE((quotient == value / divisor && static_cast<std::uint64_t>(remainder) == value % divisor));
  }
}

}  // namespace
}  // namespace warpsim
