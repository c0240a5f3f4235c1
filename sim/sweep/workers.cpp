#include "sweep/workers.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <list>
#include <map>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "engine/workers.hpp"
#include "support/quantity_text.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::sweep {
namespace {

constexpr int kWatchMilliseconds = 20;

/// What a process holds in memory, leaving out mapped files, which the system can drop.
Bytes private_memory_of(pid_t process) {
  std::int64_t size = 0;
  std::int64_t resident = 0;
  std::int64_t shared = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> size >> resident >> shared;
  return Bytes((resident - shared) * sysconf(_SC_PAGESIZE));
}

[[noreturn]] void refuse_worker(int error) {
  throw InputError(fmt::format("cannot start a worker: {}; try fewer --jobs", std::generic_category().message(error)));
}

/// The child's side. It runs no destructors, which are the parent's to run.
[[noreturn]] void work_and_exit(const WorkList& list, std::size_t index, pid_t parent, int pipe) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  // These may reach the whole process group, and are for the parent to act on.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  const std::string output = list.work(index);
  for (std::string_view rest = output; !rest.empty();) {
    const ssize_t written = write(pipe, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) _exit(1);
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
  _exit(0);
}

class Worker {
 public:
  Worker(const WorkList& list, std::size_t index, Bytes expected) : index_(index), expected_(expected) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse_worker(errno);
    const pid_t parent = getpid();
    inherited_ = private_memory_of(parent);
    process_ = fork();
    if (process_ == 0) work_and_exit(list, index, parent, ends[1]);
    const int error = errno;
    close(ends[1]);
    pipe_ = ends[0];
    if (process_ > 0) return;
    close(pipe_);
    refuse_worker(error);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(pipe_);
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] int pipe() const { return pipe_; }
  [[nodiscard]] Bytes peak() const { return peak_; }
  [[nodiscard]] Bytes reserved() const { return std::max(peak_, expected_); }

  Bytes measure() {
    const Bytes used = std::max(private_memory_of(process_) - inherited_, Bytes(0));
    peak_ = std::max(peak_, used);
    return used;
  }

  /// Returns false at the end of the output.
  bool read_some() {
    std::array<char, 65536> chunk{};
    const ssize_t count = read(pipe_, chunk.data(), chunk.size());
    if (count > 0) output_.append(chunk.data(), static_cast<std::size_t>(count));
    return count > 0 || (count < 0 && errno == EINTR);
  }

  WorkerEnd wait() {
    int status = 0;
    waitpid(std::exchange(process_, 0), &status, 0);
    if (WIFSIGNALED(status)) return {.failure = fmt::format("its process died: {}", strsignal(WTERMSIG(status)))};
    if (status != 0) return {.failure = fmt::format("its process ended with status {}", WEXITSTATUS(status))};
    return {.output = std::move(output_)};
  }

 private:
  std::size_t index_;
  Bytes expected_;
  Bytes inherited_;
  Bytes peak_;
  pid_t process_ = 0;
  int pipe_ = -1;
  std::string output_;
};

class WorkerPool {
 public:
  WorkerPool(const WorkList& list, const WorkerLimits& limits) : list_(list), limits_(limits) {
    for (std::size_t index = 0; index < list.count; ++index) waiting_.insert(waiting_.end(), index);
  }

  bool run() {
    while (!waiting_.empty() || !workers_.empty()) {
      if (!list_.keep_going()) return false;
      start_what_fits();
      collect();
      hold_to_memory_limit();
    }
    return true;
  }

 private:
  void start_what_fits() {
    while (!waiting_.empty() && std::ssize(workers_) < limits_.jobs) {
      const std::size_t index = *waiting_.begin();
      const Bytes expected = known_needs_.contains(index) ? known_needs_.at(index) : latest_peak_;
      Bytes reserved = expected;
      for (const Worker& worker : workers_) reserved += worker.reserved();
      if (!workers_.empty() && (crowded_ || reserved > limits_.memory)) return;
      workers_.emplace_back(list_, index, expected);
      waiting_.erase(index);
    }
  }

  void collect() {
    std::vector<pollfd> pipes;
    for (const Worker& worker : workers_) pipes.push_back({worker.pipe(), POLLIN, 0});
    if (poll(pipes.data(), pipes.size(), kWatchMilliseconds) <= 0) return;
    auto next = workers_.begin();
    for (const pollfd& pipe : pipes) {
      const auto worker = next++;
      if (pipe.revents != 0 && !worker->read_some()) finish(worker, worker->wait());
    }
  }

  void finish(std::list<Worker>::iterator worker, WorkerEnd end) {
    const std::size_t index = worker->index();
    latest_peak_ = worker->peak();
    crowded_ = false;
    workers_.erase(worker);
    list_.finished(index, std::move(end));
  }

  void hold_to_memory_limit() {
    while (!workers_.empty()) {
      Bytes used;
      for (Worker& worker : workers_) used += worker.measure();
      if (used <= limits_.memory) return;
      if (workers_.size() == 1) {
        finish(workers_.begin(),
               {.failure = fmt::format("it needs more memory than the budget of {}", rounded_text(limits_.memory))});
        return;
      }
      const Worker& newest = workers_.back();
      known_needs_[newest.index()] = newest.reserved() * 2;
      waiting_.insert(newest.index());
      workers_.pop_back();
      crowded_ = true;
    }
  }

  const WorkList& list_;
  WorkerLimits limits_;
  std::set<std::size_t> waiting_;
  std::list<Worker> workers_;  ///< oldest first
  /// Neighbouring items are alike, so one is expected to need what the last to finish did.
  Bytes latest_peak_;
  /// Of items that were ended for want of memory.
  std::map<std::size_t, Bytes> known_needs_;
  /// One was just ended so, and no other starts until one finishes.
  bool crowded_ = false;
};

}  // namespace

WorkerLimits default_worker_limits() {
  return {.jobs = available_cores(), .memory = Bytes(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 4 * 3};
}

bool run_in_workers(const WorkList& list, const WorkerLimits& limits) { return WorkerPool(list, limits).run(); }

}  // namespace warpsim::sweep
