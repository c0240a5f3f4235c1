#pragma once

#include <chrono>
#include <map>
#include <set>

#include "program/attached_process.hpp"

namespace warpsim::program {

/// How long the program has been left to itself. Time that warpsim spends on its calls does not count.
using IdleTime = std::chrono::nanoseconds;

/// Follows the threads that are not waiting in a call, while others are.
class ThreadWatch {
 public:
  /// `process` must outlive this.
  explicit ThreadWatch(const AttachedProcess& process) : process_(process) {}

  enum class Awaited : std::uint8_t { Nobody, Thread, HostFunction };
  /// A host's computing takes no simulated time, so the GPU stands still for a thread that may be about to give it
  /// work, or that runs a host function; but not for ever. `callers` gives the threads whose calls have just come.
  Awaited awaited(const std::set<int>& waiting, const std::function<std::set<int>()>& callers, IdleTime now);
  /// It has made its first call, or its wait has ended, and the GPU will stand still for it again.
  void renew(int thread);

  enum class Prospect : std::uint8_t { MayAct, AllBlocked, NoOtherThread };
  /// Whether another thread could still give the GPU what it waits for.
  [[nodiscard]] Prospect prospect(const std::set<int>& waiting) const;

 private:
  [[nodiscard]] bool has_other_threads(const std::set<int>& waiting) const;

  const AttachedProcess& process_;
  std::map<int, IdleTime> patience_left_;
  std::set<int> awaited_;
  IdleTime last_look_{};
  std::uint64_t function_ = 0;  ///< the number of the host function that was last seen running
  IdleTime function_since_{};
};

}  // namespace warpsim::program
