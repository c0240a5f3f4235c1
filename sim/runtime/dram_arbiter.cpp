#include "runtime/dram_arbiter.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/simulated_system.hpp"

namespace warpsim {
namespace {

constexpr double kFairShare = 0.5;
/// A copy within a GPU looks again at what kernels leave it after each of these: some microseconds.
constexpr Bytes kCopyInstalment = mebibytes(8);

}  // namespace

void DramArbiter::send(const TransferPath& path, Bytes size, Processor from, Processor to,
                       const std::function<void()>& on_arrival) {
  // A profiler runs each kernel alone.
  if (system_.options().cold_caches || (!from && !to)) return system_.send({{path, size}}, on_arrival);
  if (from == to) {
    ++demands_[*to].copies_within;
    return send_within(*to, path, size, 0, on_arrival);
  }
  // A link is so much slower than DRAM that kernels do not hold it up.
  const auto take = [this, from, to, rate = system_.network().lone_rate(path.route)](int times) {
    add_demand(from, times * rate);
    add_demand(to, times * rate * system_.config().memory.dram.upload_cost);
  };
  take(1);
  system_.send({{path, size}}, [take, on_arrival] {
    take(-1);
    on_arrival();
  });
}

void DramArbiter::send_within(int gpu, TransferPath path, Bytes left, double kernels_rate,
                              const std::function<void()>& on_arrival) {
  const double whole = system_.network().lone_rate(path.route);
  const double rate = std::max(whole * kFairShare, whole - kernels_rate) / demands_[gpu].copies_within;
  Message instalment{path, std::min(left, kCopyInstalment)};
  if (kernels_rate > 0) instalment.path.route.rate_limit = rate;
  const Picoseconds began = system_.scheduler().now();
  const Bytes before = system_.gpu(gpu).dram_traffic();
  path.latency = {};
  left -= instalment.size;
  add_demand(gpu, rate);
  system_.send({instalment}, [=, this] {
    add_demand(gpu, -rate);
    if (left > Bytes(0)) {
      const Bytes by_kernels = system_.gpu(gpu).dram_traffic() - before;
      return send_within(gpu, path, left, by_kernels.real() / in_seconds(system_.scheduler().now() - began),
                         on_arrival);
    }
    --demands_[gpu].copies_within;
    on_arrival();
  });
}

void DramArbiter::add_demand(Processor gpu, double bytes_per_second) {
  if (!gpu) return;
  BytesPerSecond& demand = demands_[*gpu].of_copies;
  demand += BytesPerSecond(std::llround(bytes_per_second));
  system_.gpu(*gpu).surroundings().copies_dram_share =
      std::min(kFairShare, demand.real() / peak_dram_bandwidth(system_.config().memory).real());
}

}  // namespace warpsim
