#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "driver/region.hpp"
#include "runtime/box.hpp"
#include "runtime/origin.hpp"

// What a stream can be given, or a graph's node hold.
namespace warpsim::driver {

struct Graph;

/// As the program gave them, by their numbers, for it to ask for again.
using Attributes = std::map<std::uint32_t, std::array<std::uint32_t, 16>>;

struct KernelWork {
  /// A host function, a kernel or a function, as the program named it.
  std::uint64_t name = 0;
  Handle context = 0;
  Launch launch;
  /// In place of its stream's.
  std::optional<int> priority{};
  Attributes attributes{};
  /// Of the call that a graph captured.
  SharedOrigin origin{};
};

struct CopyWork {
  Box to;
  Box from;
  std::uint32_t stated_kind = 0;  ///< the program's word for its direction
};

struct FillWork {
  Box to;
  std::uint32_t value = 0;
  std::uint32_t element_bytes = 1;
};

struct HostWork {
  HostFunction function;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct NoWork {};

struct EventWait {
  Handle event = 0;
};

struct EventRecord {
  Handle event = 0;
};

/// Memory whose address is fixed when its node is made. The program has it from a launch until a free.
struct GraphMemory {
  Region region;
  bool is_live = false;
  bool is_freed_by_its_graph = false;
  std::vector<int> peers{};
};

struct AllocateWork {
  std::shared_ptr<GraphMemory> memory;
};

struct FreeWork {
  std::shared_ptr<GraphMemory> memory;
};

/// Writes words of memory, or waits for them, in order.
struct ValueWork {
  enum class Action : std::uint8_t { AwaitAtLeast, AwaitEqual, AwaitAnd, AwaitNor, Write };
  struct Step {
    Action action = Action::Write;
    Address address = 0;
    std::uint64_t value = 0;
    std::size_t bytes = 4;
  };

  std::vector<Step> steps;
};

struct PrefetchWork {
  AddressRange range;
  Processor to;
};

using Work = std::variant<NoWork, KernelWork, CopyWork, FillWork, HostWork, ChildGraph, EventWait, EventRecord,
                          AllocateWork, FreeWork, ValueWork, PrefetchWork>;

}  // namespace warpsim::driver
