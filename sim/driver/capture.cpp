#include "driver/capture.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace warpsim::driver {
namespace {

/// Whether every stream that joined the capture has handed its work back to the one that began it.
bool is_joined(Driver& driver, const ProgramStream& origin) {
  const Graph& graph = *origin.capture->graph;
  std::set<Handle> reached;
  for (std::vector<Edge> unvisited = origin.capture_edges; !unvisited.empty();) {
    const Handle next = unvisited.back().from;
    unvisited.pop_back();
    if (!reached.insert(next).second || !graph.nodes.contains(next)) continue;
    unvisited.insert(unvisited.end(), graph.nodes.at(next).edges.begin(), graph.nodes.at(next).edges.end());
  }
  return std::ranges::all_of(driver.streams.all(), [&](const auto& entry) {
    return entry.second.capture != origin.capture ||
           std::ranges::all_of(entry.second.capture_edges,
                               [&](const Edge& edge) { return reached.contains(edge.from); });
  });
}

void close_capture(Driver& driver, const std::shared_ptr<Capture>& capture, bool keeps_graph) {
  for (auto& [handle, member] : driver.streams.all()) {
    if (member.capture == capture) member.capture.reset();
  }
  std::erase(driver.captures, capture);
  if (!keeps_graph && capture->owns_graph) driver.graphs.destroy(capture->graph->handle);
}

}  // namespace

void begin_capture(const Caller& caller, ProgramStream& stream, CaptureMode mode, std::shared_ptr<Graph> graph,
                   std::vector<Edge> edges) {
  Driver& driver = caller.driver;
  require(mode <= CaptureMode::Relaxed);
  require(!stream.is_default, Error::CaptureUnsupported);
  require(!stream.capture, Error::IllegalState);
  const bool is_new = !graph;
  if (is_new) graph = driver.graphs.shared(driver.graphs.create().handle);
  for (const Edge& edge : edges) require(graph->nodes.contains(edge.from));
  stream.capture = driver.captures.emplace_back(std::make_shared<Capture>(
      Capture{driver.handles.next(), std::move(graph), is_new, stream.handle, mode, caller.thread.id}));
  stream.capture_edges = std::move(edges);
}

Handle end_capture(const Caller& caller, ProgramStream& stream) {
  Driver& driver = caller.driver;
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, Error::IllegalState);
  if (capture->origin != stream.handle) break_capture(*capture, Error::CaptureUnmatched);
  const bool is_own = capture->mode == CaptureMode::Relaxed || capture->thread == caller.thread.id;
  const Error error = !is_own                     ? Error::CaptureWrongThread
                      : capture->is_invalid       ? Error::CaptureInvalidated
                      : is_joined(driver, stream) ? Error::None
                                                  : Error::CaptureUnjoined;
  close_capture(driver, capture, error == Error::None);
  require(error == Error::None, error);
  return capture->graph->handle;
}

void abandon_capture(Driver& driver, const ProgramStream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  if (capture && capture->origin == stream.handle) close_capture(driver, capture, false);
}

void capture_work(Driver& driver, ProgramStream& stream, Work work) {
  Capture& capture = *stream.capture;
  require(!capture.is_invalid, Error::CaptureInvalidated);
  if (std::holds_alternative<PrefetchWork>(work)) break_capture(capture, Error::CaptureUnsupported);
  std::vector<Edge> edges = stream.capture_edges;
  if (auto* kernel = std::get_if<KernelWork>(&work)) {
    kernel->priority = kernel->priority.value_or(stream.priority);
    const bool may_overlap = std::exchange(kernel->launch.may_overlap, false);
    for (Edge& edge : edges) {
      const bool follows_kernel = std::holds_alternative<KernelWork>(driver.graphs.node(edge.from).work);
      edge.is_programmatic = edge.is_programmatic || (may_overlap && follows_kernel);
    }
  }
  stream.capture_edges = {{driver.graphs.add_node(*capture.graph, std::move(work), std::move(edges)).handle}};
  driver.time.spend(cost::kCaptureNode);
}

void capture_event(ProgramEvent& event, const ProgramStream& stream) {
  require(!stream.capture->is_invalid, Error::CaptureInvalidated);
  event.is_captured = true;
  event.capture = stream.capture;
  event.capture_edges = stream.capture_edges;
}

void capture_wait(ProgramStream& stream, const ProgramEvent& event) {
  if (!event.is_captured) {
    if (event.mark) break_capture(*stream.capture, Error::CaptureIsolation);
    return;
  }
  const std::shared_ptr<Capture> capture = event.capture.lock();
  require(capture != nullptr);
  if (stream.is_default) break_capture(*capture, Error::CaptureImplicit);
  if (stream.capture && stream.capture != capture) {
    capture->is_invalid = true;
    break_capture(*stream.capture, Error::CaptureMerge);
  }
  require(!capture->is_invalid, Error::CaptureInvalidated);
  if (!std::exchange(stream.capture, capture)) stream.capture_edges.clear();
  for (const Edge& edge : event.capture_edges) {
    if (std::ranges::count(stream.capture_edges, edge.from, &Edge::from) == 0) stream.capture_edges.push_back(edge);
  }
}

void break_capture(Capture& capture, Error error) {
  capture.is_invalid = true;
  throw CallFailed(error);
}

void forbid_capture_of(const ProgramStream& stream) {
  if (stream.capture) break_capture(*stream.capture, Error::CaptureUnsupported);
}

void forbid_unsafe_call(const Caller& caller) {
  const HostThread& thread = caller.thread;
  if (thread.capture_mode == CaptureMode::Relaxed) return;
  bool is_forbidden = false;
  for (const std::shared_ptr<Capture>& capture : caller.driver.captures) {
    const bool forbids = capture->thread == thread.id
                             ? capture->mode != CaptureMode::Relaxed
                             : capture->mode == CaptureMode::Global && thread.capture_mode == CaptureMode::Global;
    capture->is_invalid = capture->is_invalid || forbids;
    is_forbidden = is_forbidden || forbids;
  }
  require(!is_forbidden, Error::CaptureUnsupported);
}

void forbid_captures_in(Driver& driver, Handle context) {
  for (const auto& [handle, stream] : driver.streams.all()) {
    if (stream.context == context) forbid_capture_of(stream);
  }
}

Capture* capture_blocking(Driver& driver, const ProgramStream& stream) {
  if (!stream.is_default || driver.captures.empty()) return nullptr;
  for (const auto& [handle, other] : driver.streams.all()) {
    if (other.capture && other.is_blocking && other.context == stream.context) return other.capture.get();
  }
  return nullptr;
}

void forbid_captured(const ProgramEvent& event) {
  if (!event.is_captured) return;
  const std::shared_ptr<Capture> capture = event.capture.lock();
  require(capture != nullptr);
  break_capture(*capture, Error::CapturedEvent);
}

}  // namespace warpsim::driver
