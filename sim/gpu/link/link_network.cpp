#include "gpu/link/link_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/throughput.hpp"

namespace warpsim {

LinkId LinkNetwork::add_link(double bytes_per_second) {
  links_.push_back({.capacity = bytes_per_second});
  return links_.size() - 1;
}

void LinkNetwork::start(Route route, Bytes bytes, std::function<void()> on_finish) {
  for (const LinkId link : route.links) ++links_[link].flows;
  flows_.push_back({.route = std::move(route), .bytes_left = bytes.real(), .on_finish = std::move(on_finish)});
  shares_are_stale_ = true;
}

Picoseconds LinkNetwork::next_finish() {
  if (shares_are_stale_) share_links();
  Picoseconds earliest = Picoseconds::never();
  for (const Flow& flow : flows_) earliest = std::min(earliest, flow.finish);
  return earliest;
}

std::vector<std::function<void()>> LinkNetwork::advance_to(Picoseconds time) {
  if (shares_are_stale_) share_links();
  const Picoseconds elapsed = time - std::exchange(now_, time);
  for (Link& link : links_) {
    if (link.flows > 0) link.traffic.busy += elapsed;
  }
  std::vector<std::function<void()>> finished;
  for (Flow& flow : flows_) {
    const bool ends = flow.finish <= time;
    const double moved = ends ? flow.bytes_left : std::min(flow.bytes_left, flow.rate * in_seconds(elapsed));
    flow.bytes_left -= moved;
    for (const LinkId link : flow.route.links) {
      links_[link].traffic.bytes += moved;
      if (ends) --links_[link].flows;
    }
    if (ends) finished.push_back(std::move(flow.on_finish));
  }
  std::erase_if(flows_, [&](const Flow& flow) { return flow.finish <= time; });
  shares_are_stale_ = !finished.empty();
  return finished;
}

double LinkNetwork::lone_rate(const Route& route) const {
  double rate = route.rate_limit;
  for (const LinkId link : route.links) rate = std::min(rate, links_[link].capacity);
  return rate;
}

void LinkNetwork::count(const Route& route, Bytes bytes) {
  for (const LinkId link : route.links) {
    links_[link].traffic.bytes += bytes.real();
    links_[link].traffic.busy += time_to_move(bytes, links_[link].capacity);
  }
}

// Progressive filling: the flow that can get least is settled first, and the others divide what it leaves.
void LinkNetwork::share_links() {
  std::vector<Link> spare = links_;
  const auto fair_rate = [&](const Flow* flow) {
    double rate = flow->route.rate_limit;
    for (const LinkId link : flow->route.links) rate = std::min(rate, spare[link].capacity / spare[link].flows);
    return rate;
  };
  std::vector<Flow*> unsettled;
  unsettled.reserve(flows_.size());
  for (Flow& flow : flows_) unsettled.push_back(&flow);

  while (!unsettled.empty()) {
    const double lowest = fair_rate(*std::ranges::min_element(unsettled, {}, fair_rate));
    // All that tie are settled in one round, or n flows on one link would take n rounds.
    const auto tied =
        std::ranges::partition(unsettled, [&](const Flow* flow) { return fair_rate(flow) > lowest * (1 + 1e-12); });
    for (Flow* flow : tied) {
      flow->rate = lowest;
      const double picoseconds = std::ceil(flow->bytes_left / lowest * 1e12);
      flow->finish = picoseconds < (Picoseconds::never() - now_).real()
                         ? now_ + Picoseconds(static_cast<std::int64_t>(picoseconds))
                         : Picoseconds::never();
      for (const LinkId link : flow->route.links) {
        spare[link].capacity -= lowest;
        --spare[link].flows;
      }
    }
    unsettled.erase(tied.begin(), tied.end());
  }
  shares_are_stale_ = false;
}

}  // namespace warpsim
