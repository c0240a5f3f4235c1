#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/box.hpp"
#include "runtime/results.hpp"
#include "workload/operations.hpp"

namespace warpsim {

/// A point in a stream.
class Event {
 public:
  virtual ~Event() = default;
  /// When the stream got there; empty until it has.
  [[nodiscard]] virtual std::optional<Picoseconds> time() const = 0;
};

using SharedEvent = std::shared_ptr<const Event>;

/// A copy or a memset. Its addresses say between which memories.
struct Transfer {
  /// Repeated along each row.
  struct Pattern {
    std::vector<std::byte> bytes;
  };
  /// Taken from the host already, row after row.
  struct Staged {
    std::vector<std::byte> bytes;
    bool was_pageable = false;
  };

  std::string name;  ///< of the buffer, for reports
  Box to;
  std::variant<Box, Pattern, Staged> source;
  bool allow_nvlink = true;
};

/// Leaves the element-wise sum in every part. Each is on another GPU, and their order is the ring's.
struct Reduction {
  std::string name;
  std::vector<DeviceAddress> parts;
  ElementType type = ElementType::F32;
  std::int64_t count = 0;
  bool allow_nvlink = true;
};

/// A host with its GPUs, in one address space. It lives long: calls are incremental, and memory and caches persist
/// between them. Calls that take a stream only queue their work; a call that waits may throw its ProgramFault, after
/// which the device can only be destroyed. Callers keep ranges within their buffers.
class Device {
 public:
  virtual ~Device() = default;

  /// Throws InputError when the GPU's memory is full.
  virtual DeviceAddress allocate(const Allocation& allocation) = 0;
  /// These three act at once and take no time: synchronise first.
  virtual void free(DeviceAddress buffer) = 0;
  virtual void read(DeviceAddress from, std::span<std::byte> bytes) const = 0;
  virtual void write(DeviceAddress to, std::span<const std::byte> bytes) = 0;

  /// Optional, as first use loads a kernel too; this way an InputError for its code comes early.
  virtual void load(const Kernel& kernel, int gpu) = 0;
  /// Of a `__constant__` or `__device__` variable of the kernel's module.
  virtual DeviceAddress address_of(const Kernel& kernel, const std::string& variable, int gpu) = 0;

  /// Its parameters hold its pointers already. Throws InputError for a launch that the GPU refuses.
  virtual void launch(const Stream& stream, Launch launch) = 0;
  virtual void transfer(const Stream& stream, Transfer transfer) = 0;
  /// Takes its turn in the stream of this name on each part's GPU.
  virtual void all_reduce(const std::string& stream, const Reduction& reduction) = 0;

  virtual SharedEvent record(const Stream& stream) = 0;
  /// The stream's later work waits for an event of this device.
  virtual void wait(const Stream& stream, const SharedEvent& event) = 0;
  virtual void synchronize(const Event& event) = 0;
  virtual void synchronize() = 0;

  /// True once a limit or the user has ended the run. Nothing queued then, or later, will happen.
  [[nodiscard]] virtual bool stopped() const = 0;
  /// Waits for everything, and moves the device's account of the run into `results`. No call but `read` may follow.
  virtual void finish(RunResults& results) = 0;
};

}  // namespace warpsim
