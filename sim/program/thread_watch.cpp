#include "program/thread_watch.hpp"

#include <algorithm>
#include <utility>

namespace warpsim::program {
namespace {

using namespace std::chrono_literals;

constexpr IdleTime kPatienceWithThread = 300ms;
constexpr IdleTime kPatienceWithFunction = 2s;
/// It may be waiting for another stream.
constexpr IdleTime kPatienceWithBlockedFunction = 50ms;

}  // namespace

bool ThreadWatch::has_other_threads(const std::set<int>& waiting) const {
  const bool has_idle_service = process_.service_thread() != 0 && process_.calls_queued() == process_.calls_returned();
  const std::optional<ProcessView::Status> status = process_.view()->status();
  return status && status->threads > std::ssize(waiting) + (has_idle_service ? 1 : 0);
}

bool ThreadWatch::must_gpu_wait(const std::set<int>& waiting, const std::function<std::set<int>()>& callers,
                                IdleTime now) {
  if (!has_other_threads(waiting)) return false;
  std::set<int> running;
  for (const auto [thread, is_running] : process_.view()->threads()) {
    if (is_running && !waiting.contains(thread)) running.insert(thread);
  }
  running.merge(callers());
  const bool is_function_running = running.erase(process_.service_thread()) > 0;
  std::erase_if(running_since_, [&](const auto& entry) { return !running.contains(entry.first); });
  for (const int thread : running) running_since_.try_emplace(thread, now);

  if (process_.calls_queued() > process_.calls_returned()) {
    if (std::exchange(function_, process_.calls_returned() + 1) != function_) function_since_ = now;
    if (now - function_since_ < (is_function_running ? kPatienceWithFunction : kPatienceWithBlockedFunction))
      return true;
  }
  return std::ranges::any_of(running_since_,
                             [now](const auto& entry) { return now - entry.second < kPatienceWithThread; });
}

ThreadWatch::Prospect ThreadWatch::prospect(const std::set<int>& waiting) const {
  if (process_.calls_queued() > process_.calls_returned()) return Prospect::MayAct;
  if (!has_other_threads(waiting)) return Prospect::NoOtherThread;
  const auto may_act = [&](const ProcessView::Thread& thread) {
    return !waiting.contains(thread.id) && thread.id != process_.service_thread() &&
           !process_.view()->waits_for_others(thread.id);
  };
  return std::ranges::any_of(process_.view()->threads(), may_act) ? Prospect::MayAct : Prospect::AllBlocked;
}

}  // namespace warpsim::program
