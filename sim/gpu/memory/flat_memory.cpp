#include "gpu/memory/flat_memory.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <utility>
#include <vector>

#include "gpu/memory/counters_by_launch.hpp"
#include "gpu/memory/sectors.hpp"
#include "gpu/memory/sm_ports.hpp"

namespace warpsim::memory {
namespace {

class FlatMemory final : public MemorySystem {
 public:
  explicit FlatMemory(const GpuConfig& config)
      : ports_(config.sm.count),
        latency_(unloaded_dram_round_trip(config.memory, config.sm.clock)),
        sector_time_(static_cast<std::int64_t>(
            std::ceil(1e12 * kSectorBytes * kPartsOfPicosecond / peak_dram_bandwidth(config.memory).real()))) {}

  /// The classroom picture has one memory, and no copy disturbs it.
  void connect(Surroundings& /*surroundings*/) override {}
  SmPort& port(int sm) override { return ports_[sm]; }
  [[nodiscard]] Picoseconds shortest_round_trip() const override { return latency_; }

  void advance(Picoseconds horizon, const std::vector<int>& senders, std::vector<Delivery>& deliveries) override {
    ports_.note_senders(senders);
    const auto waiting = std::ssize(transfers_);
    ports_.take_requests([&](int sm, const MemoryRequest& request) {
      if (request.time >= horizon) return false;
      transfers_.push_back({request.time, request.tag, static_cast<std::uint16_t>(sm), request.kind, request.sectors,
                            request.launch_slot});
      return true;
    });
    std::stable_sort(transfers_.begin() + waiting, transfers_.end(),
                     [](const Transfer& a, const Transfer& b) { return a.time < b.time; });
    for (; !transfers_.empty() && free_at_ < horizon; transfers_.pop_front()) {
      const Transfer& transfer = transfers_.front();
      ports_.reply(transfer.sm, {start(transfer) + latency_, transfer.tag});
    }
    ports_.report_deliveries(deliveries);
  }

  [[nodiscard]] Picoseconds earliest_reply() const override {
    Picoseconds earliest = transfers_.empty() ? Picoseconds::never() : free_at_ + latency_;
    for (const int sm : ports_.waiting()) earliest = std::min(earliest, ports_[sm].requests.front().time + latency_);
    return earliest;
  }

  void empty_caches() override {}
  [[nodiscard]] MemoryCounters counters(LaunchSlot launch_slot) const override { return counters_.of(launch_slot); }
  MemoryCounters take_counters(LaunchSlot launch_slot) override { return std::exchange(counters_[launch_slot], {}); }
  [[nodiscard]] Bytes dram_traffic() const override { return {}; }
  void move_policy_counts(PolicyCounters& /*into*/) override {}

 private:
  /// A sector takes only some picoseconds, so whole ones would lose several percent of the bandwidth.
  static constexpr std::int64_t kPartsOfPicosecond = 1 << 20;

  struct Transfer {
    Picoseconds time;
    std::uint32_t tag;
    std::uint16_t sm;
    RequestKind kind;
    SectorMask sectors;
    LaunchSlot launch_slot;
  };

  /// Books the request's bytes and returns the sectors that it moves. An atomic both reads and writes.
  int count(const Transfer& request) {
    const int reads = request.kind == RequestKind::Write ? 0 : 1;
    const int writes = request.kind == RequestKind::Read || request.kind == RequestKind::CodeRead ? 0 : 1;
    counters_[request.launch_slot].dram_read += bytes_of(request.sectors) * reads;
    counters_[request.launch_slot].dram_written += bytes_of(request.sectors) * writes;
    return count_sectors(request.sectors) * (reads + writes);
  }

  Picoseconds start(const Transfer& transfer) {
    if (transfer.time > free_at_) {
      free_at_ = transfer.time;
      free_at_parts_ = 0;
    }
    const Picoseconds begins = free_at_;
    free_at_parts_ += count(transfer) * sector_time_;
    free_at_ += Picoseconds(free_at_parts_ / kPartsOfPicosecond);
    free_at_parts_ %= kPartsOfPicosecond;
    return begins;
  }

  SmPorts ports_;
  Picoseconds latency_;
  std::int64_t sector_time_;  ///< in parts of a picosecond
  Picoseconds free_at_;
  std::int64_t free_at_parts_ = 0;
  std::deque<Transfer> transfers_;  ///< that have yet to start
  CountersByLaunch counters_;
};

}  // namespace

std::unique_ptr<MemorySystem> make_flat_memory(const GpuConfig& config) { return std::make_unique<FlatMemory>(config); }

}  // namespace warpsim::memory
