#pragma once

#include "driver/driver.hpp"

// Stream capture: work becomes a graph's nodes, and waits for events its edges. A call that breaks its rules fails,
// and makes the capture invalid.
namespace warpsim::driver {

/// `graph` is null for a new one.
void begin_capture(const Caller& caller, ProgramStream& stream, CaptureMode mode, std::shared_ptr<Graph> graph = {},
                   std::vector<Edge> edges = {});
/// Returns the graph.
Handle end_capture(const Caller& caller, ProgramStream& stream);
/// Ends the one that the stream began, if any, since the stream is going.
void abandon_capture(Driver& driver, const ProgramStream& stream);

/// For a stream that is being captured.
void capture_work(Driver& driver, ProgramStream& stream, Work work);
void capture_event(ProgramEvent& event, const ProgramStream& stream);
/// For a stream that is being captured, or an event that was.
void capture_wait(ProgramStream& stream, const ProgramEvent& event);

[[noreturn]] void break_capture(Capture& capture, Error error);
/// For a call that cannot be captured in this stream.
void forbid_capture_of(const ProgramStream& stream);
/// For a call that a graph would silently leave out, such as an allocation or a wait.
void forbid_unsafe_call(const Caller& caller);
/// For a wait on a whole context.
void forbid_captures_in(Driver& driver, Handle context);
/// The default stream would have to wait for the blocking ones. Returns the capture that forbids that, or null.
Capture* capture_blocking(Driver& driver, const ProgramStream& stream);
/// For a question about an event.
void forbid_captured(const ProgramEvent& event);

}  // namespace warpsim::driver
