#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "exec/execution.hpp"

// What an Accel-Sim trace holds. docs/accel-sim.md describes the text.
namespace warpsim::accelsim {

inline constexpr int kTraceLanes = 32;
inline constexpr std::uint16_t kTracedZeroRegister = 255;
/// A generic address is shared or local if it lies less than this far above that space's base.
inline constexpr DeviceAddress kSpaceWindowBytes = 1 << 24;

/// A line of a list that warpsim wrote. Accel-Sim passes over it.
inline constexpr std::string_view kPartialListMark = "# partial: the run was stopped before its end";

struct TraceHeader {
  std::string symbol;
  Dim3 grid;
  Dim3 block;
  Bytes shared;
  int registers = 0;
  int binary_version = 0;         ///< 80 for sm_80
  DeviceAddress shared_base = 0;  ///< 0 where unknown
  DeviceAddress local_base = 0;
  int version = 0;
  bool has_source_lines = false;

  [[nodiscard]] int warps_per_block() const { return static_cast<int>((block.volume() - 1) / kTraceLanes + 1); }

  [[nodiscard]] MemorySpace space_of(DeviceAddress generic) const {
    if (shared_base != 0 && generic - shared_base < kSpaceWindowBytes) return MemorySpace::Shared;
    return local_base != 0 && generic - local_base < kSpaceWindowBytes ? MemorySpace::Local : MemorySpace::Global;
  }
  [[nodiscard]] bool is_shared(DeviceAddress address) const {
    return address < kSpaceWindowBytes || space_of(address) == MemorySpace::Shared;
  }
  /// The tracer gives a shared or local address either in its window or from zero.
  [[nodiscard]] std::uint32_t offset_of(DeviceAddress address) const {
    const MemorySpace space = space_of(address);
    const DeviceAddress base = space == MemorySpace::Shared  ? shared_base
                               : space == MemorySpace::Local ? local_base
                                                             : 0;
    return static_cast<std::uint32_t>((address - base) % kSpaceWindowBytes);
  }
};

/// The part of an instruction's line that is the same each time it runs. The views are into that line.
struct TracedInstruction {
  std::uint64_t offset = 0;  ///< in its function, in bytes
  int source_line = 0;
  std::string_view mnemonic;  ///< "LDG.E.64"
  /// A zero register or a true predicate is kNoRegister.
  std::vector<RegisterRange> results;
  std::vector<RegisterRange> sources;
  std::string_view operation;  ///< the text of those three
  bool closes_group = false;   ///< of warp-group multiplies
  bool has_addresses = false;
  std::int64_t immediate = 0;
  std::int64_t second_immediate = 0;
};

/// One instruction that a warp issued.
struct TraceStep {
  enum class Addresses : std::uint8_t { None, Strided, Listed };

  std::uint32_t instruction = 0;  ///< its number in TracedCode
  std::uint32_t lanes = 0;        ///< active, and with a true guard
  Addresses addresses = Addresses::None;
};

struct WarpTrace {
  std::vector<TraceStep> steps;
  /// For each step that has any: a base and a stride, or one for each lane.
  std::vector<DeviceAddress> addresses;
};

/// By warp.
using BlockTrace = std::vector<WarpTrace>;

using TracedAddresses = std::array<DeviceAddress, kMaxLanes>;

/// The format has no room for what the TMA copies, what blocks send one another, or texels.
constexpr bool fits_in_trace(InstructionKind kind) {
  return kind != InstructionKind::Tma && kind != InstructionKind::BulkCommit && kind != InstructionKind::RemoteStore &&
         kind != InstructionKind::Texture;
}

}  // namespace warpsim::accelsim
