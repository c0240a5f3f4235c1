#include "gpu/sm/landing_queue.hpp"

#include <utility>

namespace warpsim {

void LandingQueue::post(Cycles at, Landing landing) {
  ++landing.sender->requests_in_flight;
  next_event_ = std::min(next_event_, at);
  landings_.emplace(at, std::move(landing));
}

void LandingQueue::advance(Cycles now) {
  while (!landings_.empty() && landings_.begin()->first <= now) {
    auto entry = landings_.extract(landings_.begin());
    Landing& landing = entry.mapped();
    entry.key() = take_in(landing);
    if (entry.key() > now) {
      landings_.insert(std::move(entry));
      continue;
    }
    landing.operation->land(landing.rank);
    landing.sender->note_reply(now);
    if (landing.ticket) completions_.push_back({Completion::Kind::Done, now, *landing.ticket});
  }
  next_event_ = landings_.empty() ? Cycles::never() : landings_.begin()->first;
}

/// Returns when a copy's last byte is in. Its bytes have been coming since `first_data`, so it takes its share of the
/// input from then on. An H100's GEMMs show no cost in the banks.
Cycles LandingQueue::take_in(Landing& landing) {
  const std::optional<Cycles> first_data = std::exchange(landing.first_data, std::nullopt);
  if (!first_data) return {};
  const double bytes = landing.operation->shared_bytes;
  const FineCycles time = fine_cycles(bytes / sm_.tma.load_bytes_per_cycle);
  return input_.reserve(*first_data, time) + whole(time);
}

}  // namespace warpsim
