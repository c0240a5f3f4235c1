#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gpu/link/topology.hpp"
#include "runtime/device.hpp"

namespace warpsim {

/// A time, with what it was spent on along the chain of tasks that led to it. Carrying this forward finds the critical
/// path without keeping finished tasks.
struct Instant {
  Picoseconds time;
  EnumArray<SystemResource, Picoseconds> spent_on;
  /// The same moment on a program's own clock, which also counts its computing. It decides nothing.
  Picoseconds clock;

  /// Moves on to `later`, if it is later.
  void wait_until(Picoseconds later, SystemResource resource);
  void wait_for(const Instant& other);
};

class Task;

/// Something that a stream does in its turn.
struct TaskRequest {
  /// Begins the work, which later calls TaskScheduler::finish. Empty for a mere point in a stream.
  std::function<void(Task&)> start{};
  SystemResource resource = SystemResource::Host;
  std::optional<int> engine{};
  Carrier carrier = Carrier::None;
  /// From the end of what it waits for to its start, unless that was another carrier's.
  Picoseconds gap{};
  /// It waits only for the start of the task before it.
  bool overlaps = false;
};

class Task final : public Event {
 public:
  explicit Task(TaskRequest request) : request_(std::move(request)) {}
  [[nodiscard]] std::optional<Picoseconds> time() const override;
  [[nodiscard]] const Instant& instant() const { return instant_; }

 private:
  friend class TaskScheduler;

  struct Successor {
    Task* task;
    Picoseconds gap;
  };

  TaskRequest request_;
  /// The earliest that it can start, as far as is known; at last, its end.
  Instant instant_;
  int unfinished_predecessors_ = 0;
  /// Its own, or else that of the work before it.
  Carrier latest_carrier_ = request_.carrier;
  std::optional<Stream> lane_;
  bool started_ = false;
  bool finished_ = false;
  mutable std::vector<Successor> successors_;  ///< waiting for an event does not change it
  Task* overlapping_ = nullptr;
};

/// Decides when tasks start: after the host has issued them, their streams' earlier tasks have ended, and their copy
/// engine is free. It keeps the system's clock and calendar, and the host's own place in time.
class TaskScheduler {
 public:
  explicit TaskScheduler(const QueueConfig& queues) : queue_config_(queues) {}

  /// Appends one task to all of `streams`.
  std::shared_ptr<const Task> issue(std::span<const Stream> streams, TaskRequest request);
  /// The stream's next task will also wait for `event`.
  void await(const Stream& stream, std::shared_ptr<const Task> event);
  /// What ends with all that the stream has been given so far; null if that is nothing.
  std::shared_ptr<const Task> end_of(const Stream& stream);
  /// With its graphs' branches.
  void forget(const Stream& stream);
  /// The task ends now, and on the program's clock no sooner than `clock`.
  void finish(Task& task, Picoseconds clock = {});

  /// When the next task that the host issues can begin. The clock starts when the first one does.
  [[nodiscard]] const Instant& host() const { return host_; }
  /// Before the first task, it passes only on the program's clock.
  void spend_host_time(Picoseconds time);
  /// The host has been waiting for `end`, and goes on `latency` later.
  void resume_host(Instant end, Picoseconds latency);
  void set_host_clock(Picoseconds clock) { host_.clock = clock; }
  /// Of the task that ended last.
  [[nodiscard]] const Instant& last_end() const { return last_end_; }

  void at(Picoseconds time, std::function<void()> action);
  [[nodiscard]] Picoseconds next_action() const;
  /// Moves the clock, to no later than `next_action()`.
  void advance_to(Picoseconds time) { now_ = time; }
  /// Runs what is due now.
  void run_actions();

  [[nodiscard]] Picoseconds now() const { return now_; }
  [[nodiscard]] std::size_t unfinished_tasks() const { return unfinished_.size(); }
  /// Nothing if there is unfinished work that could run side by side. Otherwise a number, which changes once there is.
  [[nodiscard]] std::optional<std::uint64_t> solitude() const {
    return work_by_lane_.size() > 1 ? std::nullopt : std::optional(lanes_opened_);
  }
  /// The end of the work that ended last; work that is still under way counts as ending now.
  [[nodiscard]] Instant end_of_work() const;

 private:
  struct Engine {
    std::deque<Task*> queue;  ///< the first is running
    Instant free_since;
  };

  struct Queue {
    std::shared_ptr<Task> last;
    std::vector<std::shared_ptr<const Task>> awaited;
  };

  void follow(Task& task, const Task& predecessor, Picoseconds hand_over) const;
  void release(Task& task, Instant ready, Picoseconds gap);
  void schedule(Task& task);
  void become_ready(Task& task);
  void start(Task& task);
  void start_next(Engine& engine);

  QueueConfig queue_config_;
  Picoseconds now_;
  std::multimap<Picoseconds, std::function<void()>> calendar_;
  Instant host_;
  bool has_issued_work_ = false;
  Instant last_end_;
  Instant last_end_of_work_;
  std::map<Stream, Queue> queues_;
  /// Unfinished work, by the queues in which it takes turns. A graph's first branch is one with its stream.
  std::map<Stream, int> work_by_lane_;
  std::uint64_t lanes_opened_ = 0;
  std::map<int, Engine> engines_;
  std::unordered_map<const Task*, std::shared_ptr<Task>> unfinished_;
  std::vector<const Task*> running_;  ///< in the order of their starts
};

}  // namespace warpsim
