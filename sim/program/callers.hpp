#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>

#include "driver/attribution.hpp"
#include "driver/host_time.hpp"
#include "guest/protocol.hpp"

namespace warpsim::program {

/// A thread of the program's that has called CUDA.
struct CallingThread {
  guest::Slot& slot;
  int id = 0;
  driver::HostThread state{};
  driver::CallSite site{};  ///< of its latest call
  bool is_new = true;
  /// What did not fit into the slot waits for the thread to ask for more.
  std::deque<guest::Order> orders{};
  std::string printed{};
  std::size_t printed_sent = 0;

  [[nodiscard]] bool is_waiting() const { return state.wait.has_value(); }
  /// Lets its call return.
  void answer(driver::Error error);
};

/// The threads behind a channel's slots.
class Callers {
 public:
  /// `channel` must outlive this. `on_end` hears of a thread once another has its slot.
  Callers(guest::Channel& channel, std::function<void(const driver::HostThread&)> on_end)
      : channel_(channel), on_end_(std::move(on_end)) {}

  /// Those whose calls have come, and have not been taken.
  std::vector<CallingThread*> asking();
  std::vector<CallingThread*> waiting();
  /// Those that are alive, and have given the GPU work.
  [[nodiscard]] int working() const;
  /// Frees the slots of a process that has ended, but for that of `newcomer`.
  void clear(const guest::Slot* newcomer = nullptr);

 private:
  guest::Channel& channel_;
  std::function<void(const driver::HostThread&)> on_end_;
  std::map<std::size_t, CallingThread> threads_;  ///< by slot
  std::uint64_t threads_seen_ = 0;
};

std::set<int> ids_of(const std::vector<CallingThread*>& threads);

}  // namespace warpsim::program
