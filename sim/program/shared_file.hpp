#pragma once

#include <chrono>
#include <cstdint>

#include "guest/protocol.hpp"
#include "program/descriptor.hpp"
#include "warpsim/units.hpp"

namespace warpsim::program {

/// The file in memory that warpsim and a program both map: their channel, and then pinned and managed memory.
class SharedFile {
 public:
  SharedFile();
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  [[nodiscard]] guest::Channel& channel() const { return *channel_; }
  [[nodiscard]] const Descriptor& descriptor() const { return file_; }
  /// It takes no memory until it is touched. Returns false if it may not be so long.
  bool grow_to(std::uint64_t size);
  /// Tells the program's threads that no call will be answered.
  void close() const;

  /// CLOCK_MONOTONIC, from the channel's origin.
  [[nodiscard]] std::chrono::nanoseconds real_time() const;

  // The clock that the program reads.
  [[nodiscard]] Picoseconds clock() const;
  void advance_clock_to(Picoseconds time) const;
  void rewind_clock_to(Picoseconds time) const;
  /// It stands while anyone holds it. Negative to let go.
  void hold_clock(int holds) const;

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
  guest::Channel* channel_ = nullptr;
};

}  // namespace warpsim::program
