#include "program/thread_watch.hpp"

#include <algorithm>
#include <utility>

namespace warpsim::program {
namespace {

using namespace std::chrono_literals;

constexpr IdleTime kPatienceWithCaller = 300ms;
/// One that has not called CUDA may be new, but is more likely a pool's, which spins.
constexpr IdleTime kPatienceWithStranger = 100ms;
constexpr IdleTime kPatienceWithFunction = 2s;
/// It may be waiting for another stream.
constexpr IdleTime kPatienceWithBlockedFunction = 50ms;

}  // namespace

bool ThreadWatch::has_other_threads(const std::set<int>& waiting) const {
  const bool has_idle_service = process_.service_thread() != 0 && !process_.has_calls_pending();
  const std::optional<ProcessView::Status> status = process_.view()->status();
  return status && status->threads > std::ssize(waiting) + (has_idle_service ? 1 : 0);
}

ThreadWatch::Awaited ThreadWatch::awaited(const std::set<int>& waiting, const std::function<std::set<int>()>& callers,
                                          IdleTime now) {
  for (const int thread : std::exchange(awaited_, {})) patience_left_[thread] -= now - last_look_;
  last_look_ = now;
  if (!has_other_threads(waiting)) return Awaited::Nobody;
  std::set<int> running;
  std::map<int, IdleTime> alive;
  for (const auto [thread, is_running] : process_.view()->threads()) {
    alive[thread] = patience_left_.try_emplace(thread, kPatienceWithStranger).first->second;
    if (is_running && !waiting.contains(thread)) running.insert(thread);
  }
  patience_left_ = std::move(alive);
  running.merge(callers());
  const bool is_function_running = running.erase(process_.service_thread()) > 0;

  if (process_.has_calls_pending()) {
    if (std::exchange(function_, process_.calls_returned() + 1) != function_) function_since_ = now;
    const IdleTime patience = is_function_running ? kPatienceWithFunction : kPatienceWithBlockedFunction;
    if (now - function_since_ < patience) return Awaited::HostFunction;
  }
  std::erase_if(running, [this](int thread) {
    return patience_left_.try_emplace(thread, kPatienceWithStranger).first->second <= 0ns;
  });
  awaited_ = std::move(running);
  return awaited_.empty() ? Awaited::Nobody : Awaited::Thread;
}

void ThreadWatch::renew(int thread) {
  patience_left_[thread] = kPatienceWithCaller;
  awaited_.erase(thread);
}

ThreadWatch::Prospect ThreadWatch::prospect(const std::set<int>& waiting) const {
  if (process_.has_calls_pending()) return Prospect::MayAct;
  if (!has_other_threads(waiting)) return Prospect::NoOtherThread;
  const auto may_act = [&](const ProcessView::Thread& thread) {
    return !waiting.contains(thread.id) && thread.id != process_.service_thread() &&
           !process_.view()->waits_for_others(thread.id);
  };
  return std::ranges::any_of(process_.view()->threads(), may_act) ? Prospect::MayAct : Prospect::AllBlocked;
}

}  // namespace warpsim::program
