#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "driver/context.hpp"
#include "driver/graphs.hpp"
#include "driver/host_time.hpp"

namespace warpsim::driver {

/// Work that is being recorded as a graph, in place of being done.
struct Capture {
  std::uint64_t id = 0;
  std::shared_ptr<Graph> graph;
  bool owns_graph = true;
  Handle origin = 0;  ///< the stream that began it
  CaptureMode mode = CaptureMode::Global;
  std::uint64_t thread = 0;
  bool is_invalid = false;
};

struct ProgramStream {
  /// Work that the host has not seen end, and how much of the stream's queue it fills.
  struct Queued {
    SharedEvent end;
    std::size_t entries = 1;
  };

  Handle handle = 0;
  Handle context = 0;
  Stream queue;
  std::uint64_t id = 0;
  bool is_default = false;
  bool is_blocking = true;  ///< it takes turns with the default stream
  int priority = 0;
  Attributes attributes{};
  bool is_destroyed = false;

  /// Counts what it is given, so that the default stream and a blocking one join only when there is something new.
  std::uint64_t version = 0;
  std::uint64_t version_joined = 0;  ///< by the default stream
  std::uint64_t default_version_joined = 0;
  std::deque<Queued> queued{};
  std::size_t entries_queued = 0;

  std::shared_ptr<Capture> capture{};
  /// What the next work that is captured will depend on.
  std::vector<Edge> capture_edges{};
};

struct ProgramEvent {
  Handle handle = 0;
  Handle context = 0;
  bool keeps_time = true;
  bool waits_asleep = false;
  SharedEvent mark{};            ///< null until it is recorded
  std::int64_t work_before = 0;  ///< Driver::work_issued by then

  // If it was last recorded in a capture.
  bool is_captured = false;
  std::weak_ptr<Capture> capture{};
  std::vector<Edge> capture_edges{};
};

/// A program's streams and events, and CUDA's rules for the default stream.
class Streams {
 public:
  static constexpr int kGreatestPriority = -5;

  /// The arguments must outlive this.
  Streams(HandleSource& handles, SimulatedDevice& device, HostTime& time, Observer& observer);

  ProgramStream& create(const Context& context, bool is_blocking, int priority);
  ProgramStream& create_default(const Context& context);
  void destroy(Handle stream);
  ProgramStream& operator[](Handle stream);
  /// With those that were destroyed, but have work left.
  HandleTable<ProgramStream>& all() { return streams_; }
  HandleTable<ProgramEvent>& events() { return events_; }
  void remove_those_of(Handle context);

  /// Makes the stream wait for what CUDA puts before its next work. `first` is its context's default stream.
  void join_default(ProgramStream& stream, ProgramStream& first);
  /// The stream has been given work. The thread waits if its queue is full.
  void note_queued(HostThread& thread, ProgramStream& stream, std::size_t entries = 1);

  /// Null if it has had no work.
  SharedEvent end_of(const Stream& queue);
  /// Of all streams, for a `context` of 0.
  std::vector<SharedEvent> ends_in(Handle context);
  /// The event may be null.
  void wait(const Stream& queue, const SharedEvent& event);

 private:
  SimulatedDevice& device_;
  HostTime& time_;
  Observer& observer_;
  HandleTable<ProgramStream> streams_;
  HandleTable<ProgramEvent> events_;
  std::uint64_t streams_made_ = 0;
  std::uint64_t ids_ = 0;
};

}  // namespace warpsim::driver
