// A bitonic sort of 65,536 keys, with a launch for each of its 136 stages.
#include "benchmark.cuh"

constexpr int kCount = 1 << 16;

__global__ void exchange(unsigned* keys, int distance, int run) {
  const int i = global_thread(), partner = i ^ distance;
  if (partner < i) return;
  const unsigned mine = keys[i], theirs = keys[partner];
  if ((mine > theirs) != ((i & run) == 0)) return;
  keys[i] = theirs;
  keys[partner] = mine;
}

int main() {
  std::vector<unsigned> values = tabulate(kCount, scramble);
  unsigned* keys = nullptr;
  const auto sort = [&] {
    for (int run = 2; run <= kCount; run *= 2) {
      for (int distance = run / 2; distance > 0; distance /= 2) exchange<<<kCount / 256, 256>>>(keys, distance, run);
    }
  };
  report_host_bound("sort", best_of(1, [&] {
                      keys = upload(values);
                      return event_time(sort);
                    }));
  std::sort(values.begin(), values.end());
  REQUIRE(download(keys, kCount) == values);
}
