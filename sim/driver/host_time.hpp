#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "driver/handles.hpp"
#include "driver/host_costs.hpp"
#include "driver/observer.hpp"
#include "runtime/simulated_device.hpp"

namespace warpsim::driver {

/// A call that has yet to return. The driver never blocks: whoever serves the program runs the device meanwhile.
struct Wait {
  std::vector<SharedEvent> events;
  /// It ends by this simulated time anyway, or once nothing can happen without the host.
  Picoseconds deadline = Picoseconds::never();
  /// The rest of the call.
  std::function<void()> then{};
  /// The GPU must get to the deadline, though it only waits for the host.
  bool brings_gpu_up = false;

  [[nodiscard]] bool has_happened() const;
};

enum class CaptureMode : std::uint32_t { Global, ThreadLocal, Relaxed };

/// A thread's asking in vain, since it last queued work or waited.
struct Polls {
  Picoseconds time{};
  std::vector<SharedEvent> events{};  ///< that it last asked about
  /// How far the program's clock was ahead of simulated time at the start.
  Picoseconds clock_lead{};
};

/// One of the program's threads.
struct HostThread {
  std::uint64_t id = 0;
  std::vector<Handle> contexts{};          ///< the last is current
  std::map<Handle, Handle> own_streams{};  ///< by context
  CaptureMode capture_mode = CaptureMode::Global;
  bool has_queued_work = false;
  Polls polls{};
  std::optional<Wait> wait{};
};

/// The host's place in simulated time. It moves by what calls cost and by waits, never by the program's computing.
class HostTime {
 public:
  /// Both must outlive this.
  HostTime(SimulatedDevice& device, Observer& observer) : system_(device.system()), observer_(observer) {}

  void spend(const HostCost& cost, std::uint64_t bytes = 0, std::size_t times = 1);
  void spend(Picoseconds time) { system_.scheduler().spend_host_time(time); }
  /// It shows on the program's clock alone, as do all costs before the first work.
  void spend_on_start_up(const HostCost& cost) {
    system_.scheduler().set_host_clock(system_.scheduler().host().clock + time_of(cost));
  }
  void note_work(HostThread& thread);

  /// Whether the host can know by now that it has happened. A null event has.
  [[nodiscard]] bool has_seen(const SharedEvent& event) const;
  /// What a thread takes to wake, having slept so long.
  [[nodiscard]] Picoseconds wake_time(Picoseconds slept) const;

  // Each of these makes the thread wait, and calls `then` at the end. Events may be null.
  void wait(HostThread& thread, std::vector<SharedEvent> events, bool sleeps, std::function<void()> then = {});
  /// For room in a queue, which the host sees at once.
  void wait_for_room(HostThread& thread, const SharedEvent& event);
  /// Fails with Error::NotReady unless they have all happened. Asking takes time, so a loop that polls comes to an end.
  void poll(HostThread& thread, std::vector<SharedEvent> events, std::function<void()> then = {});
  /// `work` is all that is queued. It `is_alone` if no other thread gives the GPU any.
  void sleep(HostThread& thread, Picoseconds duration, std::vector<SharedEvent> work, bool is_alone);
  /// Work that reads the host's memory, which the host may be about to change: benchmarks hold a stream up with it
  /// while they queue more. Until it ends, the GPU must not lag behind the host, or it would see that change too soon.
  void note_gate(const SharedEvent& end) { gates_.push_back(end); }
  /// For the end of a call that has queued work.
  void bring_gpu_up(HostThread& thread);
  /// The GPU has run though no thread waited in a call, and the program may have seen what it did. The host's time
  /// catches up only if it `has_waited` for certain.
  void note_unasked_run(bool has_waited);

 private:
  [[nodiscard]] Picoseconds now() const { return system_.scheduler().host().time; }
  [[nodiscard]] Picoseconds latency() const { return system_.config().system.host.queue_latency; }
  [[nodiscard]] Picoseconds clock_lead() const { return system_.scheduler().host().clock - now(); }
  [[nodiscard]] Picoseconds time_of(const HostCost& cost) const;
  void restart_polls(HostThread& thread) const;
  /// Spends what has passed on the program's clock already, or will by itself.
  void catch_up(Picoseconds time);

  SimulatedSystem& system_;
  Observer& observer_;
  /// No question about what had happened by then may be answered with a no.
  Picoseconds seen_unasked_;
  std::vector<SharedEvent> gates_;
};

}  // namespace warpsim::driver
