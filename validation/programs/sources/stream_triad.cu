// A stream benchmark on arrays of 32 MB, with each kernel timed by the host's clock.
#include "benchmark.cuh"

constexpr int kCount = 4 << 20;
constexpr int kPairs = kCount / 2;

__global__ void copy(double2* to, const double2* from) { to[global_thread()] = from[global_thread()]; }

__global__ void triad(double2* a, const double2* b, const double2* c) {
  const int i = global_thread();
  a[i] = {b[i].x + 0.5 * c[i].x, b[i].y + 0.5 * c[i].y};
}

int main() {
  double2* a = upload(std::vector<double2>(kPairs, {1, 1}));
  double2* b = upload(std::vector<double2>(kPairs, {2, 2}));
  double2* c = device_zeros<double2>(kPairs);
  double copy_time = 1e30, triad_time = 1e30, expected = 1;
  for (int round = 0; round < 3; ++round) {
    copy_time = std::min(copy_time, wall_time([&] { copy<<<kPairs / 512, 512>>>(c, a); }));
    triad_time = std::min(triad_time, wall_time([&] { triad<<<kPairs / 512, 512>>>(a, b, c); }));
    expected = 2 + 0.5 * expected;
  }
  for (const double2 pair : download(a, kPairs)) REQUIRE(pair.x == expected && pair.y == expected);
  report("copy", copy_time);
  report("triad", triad_time);
}
