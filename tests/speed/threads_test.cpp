#include <fmt/format.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "cli/run_warpsim.hpp"
#include "common/catch.hpp"
#include "common/temporary_folder.hpp"
#include "engine/workers.hpp"

namespace warpsim {
namespace {

/// What each buffer ends up holding depends on the order in which SMs reach memory.
constexpr std::string_view kRacingWorkload = R"json({
  "parameters": {"faulty": false},
  "buffers": {
    "next": {"type": "i32", "count": 1}, "order": {"type": "i32", "count": 65536},
    "sums": {"type": "f32", "count": 8}, "raced": {"type": "i32", "count": 512}
  },
  "kernels": {"race": {"parameters": ["int* next", "int* order", "float* sums", "volatile int* raced"], "body": [
    "int i = blockIdx.x * blockDim.x + threadIdx.x",
    "order[atomicAdd(next, 1) + (faulty && i % 4099 == 4098 ? 1 << 20 : 0)] = i",
    "atomicAdd(&sums[i % 8], 1.0f / (i + 1))",
    "raced[i * 7 % 512] = raced[i % 509] * 3 + i"
  ]}},
  "steps": [
    {"launch": "race", "grid": 128, "block": 256, "stream": 1},
    {"launch": "race", "grid": 128, "block": 256, "stream": 2}
  ]
})json";

/// Everything that a run leaves: its status, its reports and its buffers.
std::string traces_of(std::vector<std::string> words, int threads) {
  const TemporaryFolder folder;
  words.insert(words.begin(), "run");
  words.insert(words.end(), {"--threads", std::to_string(threads), "--json", "-", "--dump-buffers", folder.path()});
  const CommandOutcome outcome = run_warpsim(words);
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    files[entry.path().filename()] = folder.read(entry.path().filename());
  }
  std::string all = fmt::format("status {}\n{}{}", outcome.status, outcome.error, outcome.out);
  for (const auto& [name, bytes] : files) all += name + bytes;
  return all;
}

void check_threads_change_nothing(const std::vector<std::string>& words, int status,
                                  const std::vector<int>& counts = {2, 16}) {
  const std::string alone = traces_of(words, 1);
  CHECK(alone.starts_with(fmt::format("status {}\n", status)));
  for (const int threads : counts) {
    INFO(words.front() << " on " << threads << " threads");
    CHECK((traces_of(words, threads) == alone));
  }
}

TEST_CASE("Sixteen threads are sixteen, however few cores there are") {
  Workers workers(16);
  ParallelLoop loop(workers);
  // A loop is shared out once it has been seen to take a while.
  loop.run(2, [](std::size_t /*index*/, int /*thread*/) { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
  std::mutex mutex;
  std::condition_variable joined;
  std::set<std::thread::id> threads;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  loop.run(16, [&](std::size_t /*index*/, int /*thread*/) {
    std::unique_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    joined.notify_all();
    joined.wait_until(lock, deadline, [&] { return threads.size() == 16; });
  });
  CHECK(threads.size() == 16);
}

TEST_CASE("Atomics, races and overlapping kernels give the same bytes on any number of threads") {
  TemporaryFolder folder;
  check_threads_change_nothing({folder.write("race.json", kRacingWorkload), "--gpu", GENERATE("h100", "textbook"),
                                GENERATE("--instructions", "--untimed")},
                               0);
}

TEST_CASE("So do clusters with multicast, atomics between blocks and the TMA's reductions") {
  check_threads_change_nothing({"tests/data/sass/share_rows.json", "--param", "rows=100", "--param",
                                GENERATE("blocks=3", "blocks=8"), GENERATE("--instructions", "--untimed")},
                               0, {2, 3, 7});
}

TEST_CASE("Of several faults, the same one is reported on any number of threads") {
  TemporaryFolder folder;
  check_threads_change_nothing({folder.write("race.json", kRacingWorkload), "--gpu", "a100", "--param", "faulty=1"}, 1);
}

TEST_CASE("So it is with kernels that keep the L2 and DRAM busy") {
  check_threads_change_nothing({"transpose_naive", "--gpu", "rtx3090", "--param", "n=256"}, 0);
  check_threads_change_nothing({"vector_add", "--gpu", "a100", "--param", "n=2e5", "--set", "memory.l2.size=640KiB"},
                               0);
}

}  // namespace
}  // namespace warpsim
