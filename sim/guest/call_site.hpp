#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "guest/protocol.hpp"

// What a call that gives the GPU work says of its place in the program.
namespace warpsim::guest {

/// Fields that do not fit are left out.
class SiteWriter {
 public:
  explicit SiteWriter(std::span<char> room) : room_(room) {}

  void add(SiteField field, const char* text = "") {
    const std::size_t length = std::strlen(text) + 1;
    if (size_ + 1 + length > room_.size()) return;
    room_[size_] = static_cast<char>(field);
    std::memcpy(&room_[size_ + 1], text, length);
    size_ += 1 + length;
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::span<char> room_;
  std::size_t size_ = 0;
};

/// Returns how many bytes of `room` it has filled.
std::size_t describe_call_site(Channel& connected, Api api, const char* name, std::span<char> room);

/// The NVTX ranges that are open. Those of `waiting_thread` count as this thread's own, since it works for that one.
void add_ranges(SiteWriter& site, int waiting_thread);

}  // namespace warpsim::guest
