#include "runtime/task_scheduler.hpp"

#include <algorithm>
#include <utility>

namespace warpsim {

void Instant::wait_until(Picoseconds later, SystemResource resource) {
  if (later <= time) return;
  const Picoseconds waited = later - std::exchange(time, later);
  spent_on[resource] += waited;
  clock += waited;
}

void Instant::wait_for(const Instant& other) {
  const Picoseconds later_clock = std::max(clock, other.clock);
  if (other.time >= time) *this = other;
  clock = later_clock;
}

std::optional<Picoseconds> Task::time() const { return finished_ ? std::optional(instant_.time) : std::nullopt; }

std::shared_ptr<const Task> TaskScheduler::issue(std::span<const Stream> streams, TaskRequest request) {
  const auto task = std::make_shared<Task>(std::move(request));
  const TaskRequest& asked = task->request_;
  task->instant_ = host_;
  has_issued_work_ = has_issued_work_ || asked.start || asked.gap > Picoseconds(0);

  for (const Stream& stream : streams) {
    Queue& queue = queues_[stream];
    for (const auto& event : std::exchange(queue.awaited, {})) follow(*task, *event, queue_config_.hand_over);
    const std::shared_ptr<Task> last = std::exchange(queue.last, task);
    if (last && !asked.overlaps) {
      follow(*task, *last, {});
    } else if (last && !last->started_) {
      last->overlapping_ = task.get();
      ++task->unfinished_predecessors_;
    } else if (last) {
      task->instant_.wait_for(last->instant_);
    }
  }
  if (asked.start) {
    task->lane_ = streams.front();
    task->lane_->graph_branch = asked.overlaps ? -1 : std::max(streams.front().graph_branch, 1);
    if (work_by_lane_[*task->lane_]++ == 0 && work_by_lane_.size() > 1) ++lanes_opened_;
  }
  unfinished_.emplace(task.get(), task);
  if (task->unfinished_predecessors_ == 0) schedule(*task);
  return task;
}

void TaskScheduler::follow(Task& task, const Task& predecessor, Picoseconds hand_over) const {
  const Carrier own = task.request_.carrier;
  const Carrier before = predecessor.latest_carrier_;
  Picoseconds gap = task.request_.gap;
  if (own == Carrier::None) {
    if (before != Carrier::None) task.latest_carrier_ = before;
    // A copy engine stamps an event as it ends.
    if (before == Carrier::CopyEngine) gap = {};
  } else if (before != Carrier::None && (before == Carrier::CopyEngine) != (own == Carrier::CopyEngine)) {
    gap = queue_config_.engine_switch;
  } else {
    gap += hand_over;
  }
  if (predecessor.finished_) {
    Instant ready = predecessor.instant_;
    ready.wait_until(ready.time + gap, SystemResource::Host);
    task.instant_.wait_for(ready);
  } else {
    predecessor.successors_.push_back({&task, gap});
    ++task.unfinished_predecessors_;
  }
}

void TaskScheduler::await(const Stream& stream, std::shared_ptr<const Task> event) {
  Queue& queue = queues_[stream];
  if (event == queue.last || (!queue.awaited.empty() && queue.awaited.back() == event)) return;
  queue.awaited.push_back(std::move(event));
  constexpr std::size_t kMostUnjoined = 256;
  if (queue.awaited.size() == kMostUnjoined) end_of(stream);
}

void TaskScheduler::forget(const Stream& stream) {
  std::erase_if(queues_, [&](const auto& entry) { return entry.first.name == stream.name; });
}

std::shared_ptr<const Task> TaskScheduler::end_of(const Stream& stream) {
  Queue& queue = queues_[stream];
  if (queue.awaited.empty()) return queue.last;
  // The join is no call of the host's, so it does not wait for one.
  const Instant host = std::exchange(host_, {});
  std::shared_ptr<const Task> join = issue(std::span(&stream, 1), {});
  host_ = host;
  return join;
}

void TaskScheduler::finish(Task& task, Picoseconds clock) {
  // A mere point may lie in the past.
  if (task.started_) task.instant_.wait_until(now_, task.request_.resource);
  task.instant_.clock = std::max(task.instant_.clock, clock);
  task.finished_ = true;
  if (task.lane_ && --work_by_lane_[*task.lane_] == 0) work_by_lane_.erase(*task.lane_);
  last_end_.wait_for(task.instant_);
  if (std::erase(running_, &task) > 0) last_end_of_work_ = task.instant_;
  if (task.request_.engine) {
    Engine& engine = engines_[*task.request_.engine];
    engine.queue.pop_front();
    engine.free_since = task.instant_;
    if (!engine.queue.empty()) start_next(engine);
  }
  for (const auto& [successor, gap] : std::exchange(task.successors_, {})) release(*successor, task.instant_, gap);
  unfinished_.erase(&task);
}

void TaskScheduler::release(Task& task, Instant ready, Picoseconds gap) {
  ready.wait_until(ready.time + gap, SystemResource::Host);
  task.instant_.wait_for(ready);
  if (--task.unfinished_predecessors_ == 0) schedule(task);
}

void TaskScheduler::spend_host_time(Picoseconds time) {
  if (has_issued_work_) {
    host_.wait_until(host_.time + time, SystemResource::Host);
  } else {
    host_.clock += time;
  }
}

void TaskScheduler::resume_host(Instant end, Picoseconds latency) {
  end.wait_until(end.time + latency, SystemResource::Host);
  host_.wait_for(end);
}

void TaskScheduler::at(Picoseconds time, std::function<void()> action) {
  calendar_.emplace(std::max(time, now_), std::move(action));
}

Picoseconds TaskScheduler::next_action() const {
  return calendar_.empty() ? Picoseconds::never() : calendar_.begin()->first;
}

void TaskScheduler::run_actions() {
  while (next_action() <= now_) calendar_.extract(calendar_.begin()).mapped()();
}

Instant TaskScheduler::end_of_work() const {
  if (running_.empty()) return last_end_of_work_;
  Instant cut_short = running_.front()->instant_;
  cut_short.wait_until(now_, running_.front()->request_.resource);
  return cut_short;
}

void TaskScheduler::schedule(Task& task) {
  at(task.instant_.time, [this, &task] { become_ready(task); });
}

void TaskScheduler::become_ready(Task& task) {
  if (!task.request_.start) {
    finish(task);
  } else if (!task.request_.engine) {
    start(task);
  } else {
    Engine& engine = engines_[*task.request_.engine];
    engine.queue.push_back(&task);
    if (engine.queue.size() == 1) start_next(engine);
  }
}

void TaskScheduler::start(Task& task) {
  running_.push_back(&task);
  task.started_ = true;
  task.instant_.wait_until(now_, SystemResource::Host);
  if (task.overlapping_ != nullptr) release(*task.overlapping_, task.instant_, {});
  // The task may end, and be destroyed, before this returns.
  std::exchange(task.request_.start, {})(task);
}

void TaskScheduler::start_next(Engine& engine) {
  Task& task = *engine.queue.front();
  task.instant_.wait_for(engine.free_since);
  start(task);
}

}  // namespace warpsim
