#pragma once

#include <functional>

#include "driver/driver.hpp"

// What a program does with its streams, with CUDA's rules for capture, for the default stream, and for when a call
// returns. Those that wait only leave the thread waiting.
namespace warpsim::driver {

/// Captures it, or queues it.
void submit(const Caller& caller, ProgramStream& stream, Work work);
/// Makes the stream ready for work that cannot be captured.
void prepare_stream(const Caller& caller, ProgramStream& stream);

/// `is_external` makes it a node of a graph that is being captured, and not a mere edge.
void record_event(const Caller& caller, ProgramStream& stream, Handle event, bool is_external = false);
void wait_for_event(const Caller& caller, ProgramStream& stream, Handle event, bool is_external = false);
// Likewise, for all the streams that a context has.
void record_event_of_context(const Caller& caller, const Context& context, Handle event);
void wait_for_event_in_context(const Caller& caller, const Context& context, Handle event);

void upload_graph(const Caller& caller, ExecutableGraph& executable);
void launch_graph(const Caller& caller, ProgramStream& stream, ExecutableGraph& executable);

/// The calling thread waits for the stream, with no check of what is being captured elsewhere.
void await_stream(const Caller& caller, ProgramStream& stream, std::function<void()> then = {});
void synchronize_stream(const Caller& caller, ProgramStream& stream);
void synchronize_event(const Caller& caller, Handle event);
void synchronize_context(const Caller& caller, const Context& context, std::function<void()> then = {});
void query_stream(const Caller& caller, ProgramStream& stream);
void query_event(const Caller& caller, Handle event);
void measure_events(const Caller& caller, Handle start, Handle end, std::function<void(Picoseconds)> then);

}  // namespace warpsim::driver
