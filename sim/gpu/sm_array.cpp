#include "gpu/sm_array.hpp"

#include <algorithm>
#include <functional>

namespace warpsim {
namespace {

constexpr std::size_t kSmsInHostCache = 4;

}  // namespace

SmArray::SmArray(const Context& context, Workers& workers)
    : context_(context),
      loop_(workers),
      seats_(context.config.sm.count),
      next_events_(context.config.sm.count, Cycles::never()) {}

void SmArray::assign(const BlockEvent& arrival) {
  seats_[arrival.sm].blocks.push_back(arrival);
  next_events_[arrival.sm] = std::min(next_events_[arrival.sm], arrival.cycle);
}

void SmArray::release_waiting_warps(const RunningLaunch& launch, Cycles at) {
  for (int index = 0; index < std::ssize(seats_); ++index) {
    if (!launch.has_used(index)) continue;
    seats_[index].sm->expect_release(at);
    next_events_[index] = std::min(next_events_[index], at);
  }
}

void SmArray::note_deliveries(const std::vector<Delivery>& deliveries) {
  for (const auto& [sm, first] : deliveries) {
    next_events_[sm] = std::min(next_events_[sm], context_.clock.cycle_at(first));
  }
}

int SmArray::run(Cycles start, Cycles end, bool concurrently, std::vector<BlockEvent>& finished_blocks,
                 std::vector<int>& senders) {
  running_.clear();
  for (int index = 0; index < std::ssize(seats_); ++index) {
    if (next_events_[index] < end) running_.push_back(index);
  }
  const Picoseconds window_start = context_.clock.time_of(start);
  const auto job = [&](std::size_t number, int thread) { run_one(running_[number], window_start, end, thread); };
  if (concurrently) {
    loop_.run(running_.size(), std::ref(job));
  } else {
    ParallelLoop::run_in_order(running_.size(), std::ref(job));
  }
  for (const int index : running_) {
    Seat& seat = seats_[index];
    next_events_[index] = seat.next_event;
    if (seat.has_requests) senders.push_back(index);
    finished_blocks.insert(finished_blocks.end(), seat.blocks.begin(), seat.blocks.end());
    seat.blocks.clear();
  }
  return static_cast<int>(running_.size());
}

void SmArray::run_one(int index, Picoseconds window_start, Cycles end, int thread) {
  Seat& seat = seats_[index];
  SmPort& port = context_.memory.port(index);
  if (!seat.sm) {
    seat.sm = std::make_unique<Sm>(
        GlobalPath::Context{context_.config, context_.clock, port, index, context_.longest_window}, context_.policies);
  }
  for (const BlockEvent& arrival : seat.blocks) seat.sm->assign(arrival);
  seat.blocks.clear();
  if (running_.size() > kSmsInHostCache) seat.sm->warm_host_cache(end);
  seat.sm->move_to_thread(thread);
  seat.sm->run(window_start, end, seat.blocks);
  seat.next_event = seat.sm->next_event();
  seat.has_requests = !port.requests.empty();
}

}  // namespace warpsim
