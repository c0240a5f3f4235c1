#include "driver/stream_operations.hpp"

#include <algorithm>
#include <utility>

#include "driver/capture.hpp"
#include "driver/issue.hpp"

namespace warpsim::driver {
namespace {

/// What every wait of the host's ends with.
std::function<void()> after_waiting(Driver& driver, std::function<void()> then) {
  return [&driver, then = std::move(then)] {
    driver.pools.release_excess();
    if (driver.device.system().scheduler().unfinished_tasks() == 0) driver.graphs.release_unused_memory();
    if (then) then();
  };
}

/// The default stream's turn comes after the work of all blocking streams.
std::vector<SharedEvent> ends_before_its_turn(const Caller& caller, const ProgramStream& stream) {
  Driver& driver = caller.driver;
  forbid_capture_of(stream);
  if (!stream.is_default) return {driver.streams.end_of(stream.queue)};
  if (Capture* const capture = capture_blocking(driver, stream)) break_capture(*capture, Error::CaptureImplicit);
  std::vector<SharedEvent> ends;
  for (const auto& [handle, other] : driver.streams.all()) {
    if (other.context == stream.context && other.is_blocking) ends.push_back(driver.streams.end_of(other.queue));
  }
  return ends;
}

const ProgramEvent& event_to_ask(const Caller& caller, Handle event) {
  const ProgramEvent& found = caller.driver.streams.events()[event];
  forbid_captured(found);
  forbid_unsafe_call(caller);
  return found;
}

/// A graph's memory from its last launch must have been freed.
void require_memory_free(Driver& driver, const ExecutableGraph& executable) {
  for (const auto& [handle, node] : executable.graph->nodes) {
    const auto* allocation = std::get_if<AllocateWork>(&node.work);
    if (allocation == nullptr || !allocation->memory->is_live) continue;
    require(executable.frees_on_launch());
    issue(driver, {}, FreeWork{allocation->memory}, 0);
  }
}

}  // namespace

void prepare_stream(const Caller& caller, ProgramStream& stream) {
  Driver& driver = caller.driver;
  forbid_capture_of(stream);
  if (Capture* const capture = capture_blocking(driver, stream)) break_capture(*capture, Error::CaptureImplicit);
  driver.streams.join_default(stream, driver.streams[driver.contexts[stream.context].default_stream]);
}

void submit(const Caller& caller, ProgramStream& stream, Work work) {
  Driver& driver = caller.driver;
  if (auto* launch = std::get_if<KernelWork>(&work)) launch->origin = driver.attribution.origin();
  if (stream.capture) return capture_work(driver, stream, std::move(work));
  prepare_stream(caller, stream);
  const auto* kernel = std::get_if<KernelWork>(&work);
  if (kernel != nullptr || std::holds_alternative<PrefetchWork>(work)) driver.managed.collect_touches();
  if (kernel != nullptr && stream.is_default) driver.time.spend(cost::kDefaultStream);
  issue(driver, stream.queue, work, kernel != nullptr ? kernel->priority.value_or(stream.priority) : stream.priority);
  driver.streams.note_queued(caller.thread, stream);
  if (kernel != nullptr && driver.launches_block) await_stream(caller, stream);
  driver.time.bring_gpu_up(caller.thread);
}

void record_event(const Caller& caller, ProgramStream& stream, Handle event, bool is_external) {
  ProgramEvent& recorded = caller.driver.streams.events()[event];
  require(!is_external || stream.capture, Error::IllegalState);
  require(caller.driver.contexts[recorded.context].gpu == stream.queue.gpu, Error::InvalidHandle);
  if (stream.capture && !is_external) return capture_event(recorded, stream);
  submit(caller, stream, EventRecord{event});
}

void wait_for_event(const Caller& caller, ProgramStream& stream, Handle event, bool is_external) {
  const ProgramEvent& awaited = caller.driver.streams.events()[event];
  require(!is_external || stream.capture, Error::IllegalState);
  if (!is_external && (stream.capture || awaited.is_captured)) return capture_wait(stream, awaited);
  caller.driver.time.spend(cost::kQuery);
  if (stream.capture) return submit(caller, stream, EventWait{event});
  prepare_stream(caller, stream);
  caller.driver.streams.wait(stream.queue, awaited.mark);
  ++stream.version;
}

void record_event_of_context(const Caller& caller, const Context& context, Handle event) {
  Driver& driver = caller.driver;
  forbid_captures_in(driver, context.handle);
  ProgramStream& joining = driver.streams.create(context, false, 0);
  for (const SharedEvent& end : driver.streams.ends_in(context.handle)) driver.streams.wait(joining.queue, end);
  record_event(caller, joining, event);
  driver.streams.destroy(joining.handle);
}

void wait_for_event_in_context(const Caller& caller, const Context& context, Handle event) {
  forbid_captures_in(caller.driver, context.handle);
  for (auto& [handle, stream] : caller.driver.streams.all()) {
    if (stream.context == context.handle) wait_for_event(caller, stream, event);
  }
}

void upload_graph(const Caller& caller, ExecutableGraph& executable) {
  if (std::exchange(executable.is_uploaded, true)) return;
  caller.driver.time.spend(cost::kUploadNode, 0, executable.graph->nodes.size());
}

void launch_graph(const Caller& caller, ProgramStream& stream, ExecutableGraph& executable) {
  // So that the queue bounds the simulator's memory, however large a graph is.
  constexpr std::size_t kNodesPerEntry = 32;
  constexpr std::size_t kMostEntries = 256;
  Driver& driver = caller.driver;
  prepare_stream(caller, stream);
  require_memory_free(driver, executable);
  driver.managed.collect_touches();
  upload_graph(caller, executable);
  const auto& nodes = executable.graph->nodes;
  driver.time.spend(cost::kLaunchGraph);
  const std::size_t issued = issue_graph(driver, stream.queue, executable, stream.priority);
  // The GPU has begun by the time that the host gets to these.
  const auto roots = std::ranges::count_if(nodes, [](const auto& entry) { return entry.second.edges.empty(); });
  driver.time.spend(cost::kLaunchFurtherRoot, 0, std::max<std::ptrdiff_t>(roots - 1, 0));
  driver.time.spend(cost::kLaunchNode, 0, issued);
  driver.streams.note_queued(caller.thread, stream, std::min(1 + issued / kNodesPerEntry, kMostEntries));
  if (driver.launches_block) await_stream(caller, stream);
  driver.time.bring_gpu_up(caller.thread);
}

void await_stream(const Caller& caller, ProgramStream& stream, std::function<void()> then) {
  Driver& driver = caller.driver;
  constexpr std::uint32_t kSynchronizationPolicy = 3;
  constexpr std::uint32_t kBlockingSync = 4;
  const auto policy = stream.attributes.find(kSynchronizationPolicy);
  const bool sleeps = policy != stream.attributes.end() ? policy->second[0] == kBlockingSync
                                                        : driver.contexts[stream.context].waits_asleep();
  driver.time.wait(caller.thread, ends_before_its_turn(caller, stream), sleeps, after_waiting(driver, std::move(then)));
}

void synchronize_stream(const Caller& caller, ProgramStream& stream) {
  forbid_capture_of(stream);
  forbid_unsafe_call(caller);
  await_stream(caller, stream);
}

void synchronize_event(const Caller& caller, Handle event) {
  const ProgramEvent& awaited = event_to_ask(caller, event);
  caller.driver.time.wait(caller.thread, {awaited.mark}, awaited.waits_asleep, after_waiting(caller.driver, {}));
}

void synchronize_context(const Caller& caller, const Context& context, std::function<void()> then) {
  Driver& driver = caller.driver;
  forbid_captures_in(driver, context.handle);
  driver.time.wait(caller.thread, driver.streams.ends_in(context.handle), context.waits_asleep(),
                   after_waiting(driver, std::move(then)));
}

void query_stream(const Caller& caller, ProgramStream& stream) {
  std::vector<SharedEvent> ends = ends_before_its_turn(caller, stream);
  forbid_unsafe_call(caller);
  caller.driver.time.poll(caller.thread, std::move(ends));
}

void query_event(const Caller& caller, Handle event) {
  caller.driver.time.poll(caller.thread, {event_to_ask(caller, event).mark});
}

void measure_events(const Caller& caller, Handle start, Handle end, std::function<void(Picoseconds)> then) {
  std::vector<SharedEvent> marks;
  for (const Handle handle : {start, end}) {
    const ProgramEvent& event = caller.driver.streams.events()[handle];
    forbid_captured(event);
    require(event.keeps_time && event.mark, Error::InvalidHandle);
    marks.push_back(event.mark);
  }
  const bool spans_work =
      caller.driver.streams.events()[start].work_before != caller.driver.streams.events()[end].work_before;
  caller.driver.time.poll(caller.thread, marks, [marks, spans_work, then = std::move(then)] {
    // With no work for the GPU between them, what they time is the host. Less than this is the computer's noise.
    constexpr Picoseconds kLeastComputing = nanoseconds(100'000);
    const Instant& first = dynamic_cast<const Task&>(*marks[0]).instant();
    const Instant& last = dynamic_cast<const Task&>(*marks[1]).instant();
    const bool times_host = !spans_work && last.clock - first.clock > last.time - first.time + kLeastComputing;
    then(times_host ? last.clock - first.clock : last.time - first.time);
  });
}

}  // namespace warpsim::driver
