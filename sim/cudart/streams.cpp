#include "cudart/streams.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cudart/errors.hpp"
#include "cudart/workload_saver.hpp"

namespace warpsim::cudart {

Streams::Streams(Device& device, WorkloadSaver* saver) : device_(device), saver_(saver) {}

Address Streams::create_stream(bool is_blocking, int priority) {
  streams_[next_handle_] = {{.name = fmt::format("stream_{}", ++streams_made_)}, is_blocking, priority};
  return next_handle_++;
}

void Streams::destroy_stream(Address handle) {
  const auto found = streams_.find(handle);
  require(found != streams_.end() && !found->second.is_destroyed, Error::InvalidResourceHandle);
  // Its work goes on, and the default stream still waits for that.
  found->second.is_destroyed = true;
  std::erase_if(streams_, [](const auto& entry) { return entry.second.is_destroyed && entry.second.end.is_reached(); });
}

ProgramStream& Streams::stream(Address handle, int thread, bool per_thread_default) {
  constexpr Address kLegacy = 1;
  constexpr Address kPerThread = 2;
  if (handle == 0) handle = per_thread_default ? kPerThread : kLegacy;
  if (handle == kLegacy) return default_;
  if (handle == kPerThread) {
    if (!streams_of_threads_.contains(thread)) streams_of_threads_[thread] = create_stream(true, 0);
    handle = streams_of_threads_[thread];
  }
  const auto found = streams_.find(handle);
  require(found != streams_.end() && !found->second.is_destroyed, Error::InvalidResourceHandle);
  return found->second;
}

Address Streams::create_event(bool keeps_time) {
  events_[next_handle_] = {keeps_time};
  return next_handle_++;
}

void Streams::destroy_event(Address handle) { require(events_.erase(handle) == 1, Error::InvalidResourceHandle); }

ProgramEvent& Streams::event(Address handle) {
  require(events_.contains(handle), Error::InvalidResourceHandle);
  return events_[handle];
}

Mark Streams::enqueue(ProgramStream& stream, const std::function<void(const Stream&)>& issue) {
  if (&stream == &default_) {
    for (const auto& [handle, other] : streams_) {
      if (other.is_blocking) wait(stream, other.end);
    }
  } else if (stream.is_blocking) {
    wait(stream, default_.end);
  }
  if (issue) issue(stream.stream);
  stream.end = {device_.record(stream.stream), ++marks_};
  if (saver_ != nullptr) saver_->mark(stream.stream, marks_);
  return stream.end;
}

void Streams::wait(const ProgramStream& stream, const Mark& mark) {
  if (mark.is_reached()) return;
  device_.wait(stream.stream, mark.event);
  if (saver_ != nullptr) saver_->wait(stream.stream, mark.number);
}

bool Streams::is_idle() const {
  return default_.end.is_reached() &&
         std::ranges::all_of(streams_, [](const auto& entry) { return entry.second.end.is_reached(); });
}

void Streams::reset() {
  streams_.clear();
  streams_of_threads_.clear();
  events_.clear();
}

}  // namespace warpsim::cudart
