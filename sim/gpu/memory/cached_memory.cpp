#include "gpu/memory/cached_memory.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "gpu/memory/cluster.hpp"
#include "gpu/memory/footprints.hpp"
#include "gpu/memory/hub.hpp"
#include "gpu/memory/unit_groups.hpp"
#include "gpu/policy_counters.hpp"

namespace warpsim::memory {
namespace {

/// Runs four stages in turn: requests, slices, channels and the hub, replies. Each runs ahead of those that feed it by
/// no more than the latency between them, and so has all its input. Within a stage the stations are independent.
class CachedMemory final : public MemorySystem {
 public:
  CachedMemory(const GpuConfig& config, const PolicyRegistry& policies, Workers& workers)
      : config_(config.memory),
        plan_(config_, config.sm.count),
        dram_lead_(std::max(Agenda::kTick, Agenda::start_of_tick(config_.dram.timings.column + config_.dram.latency))),
        reply_latency_(config_.l2.latency + config_.crossbar.latency),
        stations_(plan_.stations()),
        due_(plan_.stations(), Picoseconds::never()),
        requests_due_(plan_.clusters(), Picoseconds::never()),
        requests_(workers, 0, plan_.clusters()),
        slices_(workers, plan_.first_slice_group(), plan_.first_channel_group()),
        channels_(workers, plan_.first_channel_group(), plan_.stations()),
        replies_(workers, 0, plan_.clusters()) {
    ParallelLoop(workers).run(stations_.size(), [&](std::size_t index, int /*thread*/) {
      stations_[index] = make_station(config, policies, static_cast<int>(index));
    });
    for (int index = plan_.first_channel_group(); index < plan_.hub(); ++index) {
      const std::vector<DramChannel*>& own = static_cast<ChannelGroup&>(*stations_[index]).channels();
      dram_channels_.insert(dram_channels_.end(), own.begin(), own.end());
    }
  }

  void connect(Surroundings& surroundings) override {
    surroundings_ = &surroundings;
    for (const std::unique_ptr<Station>& station : stations_) station->connect(surroundings);
  }

  SmPort& port(int sm) override { return cluster(plan_.station_of_sm(sm)).port(sm); }

  // Each stage stops at a whole tick.
  [[nodiscard]] Picoseconds shortest_round_trip() const override {
    return unloaded_l2_round_trip(config_) - Agenda::kTick * 3;
  }

  void advance(Picoseconds horizon, const std::vector<int>& senders, std::vector<Delivery>& deliveries) override {
    if (surroundings_ != nullptr && !senders.empty()) catch_up_with_copies();
    for (const int sm : senders) requests_due_[plan_.station_of_sm(sm)] = Picoseconds(-1);
    send_requests(horizon);
    const Picoseconds reached = Agenda::start_of_tick(Agenda::start_of_tick(horizon) + config_.crossbar.latency);
    for (Picoseconds start = next_beyond_crossbar(); start < reached; start = next_beyond_crossbar()) {
      const Picoseconds end = std::min(reached, start + dram_lead_);
      run(slices_, end);
      run(channels_, end);
    }
    run(replies_, Agenda::start_of_tick(reached + reply_latency_));
    for (const int index : replies_.running) cluster(index).report_deliveries(deliveries);
  }

  [[nodiscard]] Picoseconds earliest_reply() const override {
    const Picoseconds request = std::ranges::min(requests_due_);
    const auto owes = [](const std::unique_ptr<Station>& one) { return static_cast<Cluster&>(*one).owes_replies(); };
    if (request == Picoseconds::never() && std::ranges::none_of(std::span(stations_).first(plan_.clusters()), owes)) {
      return Picoseconds::never();
    }
    const Picoseconds at_slice = std::min(request + config_.crossbar.latency, next_beyond_crossbar());
    return std::min(at_slice + reply_latency_, std::ranges::min(std::span(due_).first(plan_.clusters())));
  }

  void empty_caches() override {
    if (surroundings_ != nullptr) surroundings_->footprints.clear();
    is_l2_empty_ = true;
    for (const std::unique_ptr<Station>& station : stations_) {
      station->empty_caches();
      carry_mail_from(*station);
    }
  }

  [[nodiscard]] MemoryCounters counters(Account account) const override {
    MemoryCounters sum;
    for (const std::unique_ptr<Station>& station : stations_) sum += station->wiring().ledger.of(account);
    return sum;
  }

  MemoryCounters take_counters(Account account) override {
    const MemoryCounters sum = counters(account);
    for (const std::unique_ptr<Station>& station : stations_) station->wiring().ledger[account] = {};
    return sum;
  }

  [[nodiscard]] Bytes dram_traffic() const override {
    Bytes sum;
    for (const DramChannel* channel : dram_channels_) sum += channel->traffic();
    return sum;
  }

  void move_policy_counts(PolicyCounters& into) override {
    for (const std::unique_ptr<Station>& station : stations_) move_counts(station->wiring().policy_counters, into);
  }

 private:
  struct Stage {
    Stage(Workers& workers, int first_station, int end_station)
        : loop(workers), first(first_station), end(end_station) {}

    /// Lists the stations that have something due before `until`.
    void choose(const std::vector<Picoseconds>& due, Picoseconds until) {
      running.clear();
      for (int station = first; station < end; ++station) {
        if (due[station] < until) running.push_back(station);
      }
    }

    ParallelLoop loop;
    int first;
    int end;
    std::vector<int> running;
  };

  std::unique_ptr<Station> make_station(const GpuConfig& config, const PolicyRegistry& policies, int index) {
    if (index < plan_.first_slice_group()) return std::make_unique<Cluster>(config, policies, plan_, index);
    if (index < plan_.first_channel_group()) return std::make_unique<SliceGroup>(config_, policies, plan_, index);
    if (index < plan_.hub()) return std::make_unique<ChannelGroup>(config_, policies, plan_, index);
    return std::make_unique<Hub>(config, policies, plan_, dram_lead_);
  }

  void catch_up_with_copies() {
    if (const double share = surroundings_->copies_dram_share; std::exchange(copies_dram_share_, share) != share) {
      for (DramChannel* channel : dram_channels_) channel->yield_bus(share);
    }
    const bool was_empty = std::exchange(is_l2_empty_, false);
    if (surroundings_->footprints.empty()) return;
    std::vector<L2Slice*> slices;
    for (int index = plan_.first_slice_group(); index < plan_.first_channel_group(); ++index) {
      static_cast<SliceGroup&>(*stations_[index]).list_slices(slices);
    }
    FootprintReplay(config_, cluster(0).wiring().addresses, std::move(slices))
        .replay(surroundings_->footprints, was_empty);
    surroundings_->footprints.clear();
  }

  Cluster& cluster(int index) { return static_cast<Cluster&>(*stations_[index]); }

  [[nodiscard]] Picoseconds next_beyond_crossbar() const {
    return std::ranges::min(std::span(due_).subspan(plan_.first_slice_group()));
  }

  void send_requests(Picoseconds horizon) {
    requests_.choose(requests_due_, horizon);
    requests_.loop.run(requests_.running.size(), [this, horizon](std::size_t job, int /*thread*/) {
      const int index = requests_.running[job];
      requests_due_[index] = cluster(index).send_requests(horizon);
    });
    carry_mail_from(requests_);
  }

  void run(Stage& stage, Picoseconds until) {
    stage.choose(due_, until);
    if (stage.running.empty()) return;
    const auto run_station = [&](std::size_t job, int /*thread*/) {
      const int index = stage.running[job];
      Wiring& wiring = stations_[index]->wiring();
      warm_object(wiring);
      wiring.agenda.skip_to(due_[index]);
      wiring.agenda.warm_host_cache(until + reply_latency_);
      wiring.inbox.move_into(wiring.agenda);
      stations_[index]->run(until);
      due_[index] = wiring.agenda.next_time();
    };
    stage.loop.run(stage.running.size(), std::ref(run_station));
    carry_mail_from(stage);
  }

  void carry_mail_from(const Stage& stage) {
    for (const int index : stage.running) warm_object(stations_[index]->wiring().outbox);
    for (const int index : stage.running) stations_[index]->wiring().outbox.warm_notices();
    for (const int index : stage.running) carry_mail_from(*stations_[index]);
  }

  void carry_mail_from(Station& sender) {
    sender.wiring().outbox.hand_over([this](int receiver, MailBag& bag, Picoseconds earliest) {
      stations_[receiver]->wiring().inbox.add(bag);
      due_[receiver] = std::min(due_[receiver], Agenda::start_of_tick(earliest));
    });
  }

  const MemoryConfig& config_;
  Floorplan plan_;
  Picoseconds dram_lead_;  ///< no channel answers a slice sooner
  Picoseconds reply_latency_;
  std::vector<std::unique_ptr<Station>> stations_;
  std::vector<Picoseconds> due_;           ///< by station: the first tick with a packet, on its agenda or in its mail
  std::vector<Picoseconds> requests_due_;  ///< by cluster
  Stage requests_;
  Stage slices_;
  Stage channels_;
  Stage replies_;
  std::vector<DramChannel*> dram_channels_;
  Surroundings* surroundings_ = nullptr;
  double copies_dram_share_ = 0;
  bool is_l2_empty_ = true;
};

}  // namespace

std::unique_ptr<MemorySystem> make_cached_memory(const GpuConfig& config, const PolicyRegistry& policies,
                                                 Workers& workers) {
  return std::make_unique<CachedMemory>(config, policies, workers);
}

}  // namespace warpsim::memory
