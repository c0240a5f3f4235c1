#pragma once

#include <optional>

#include "driver/driver.hpp"

// Allocations, copies and memsets, with CUDA's rules for when each waits.
namespace warpsim::driver {

/// Device, managed or pinned memory of the current context.
Address allocate(const Caller& caller, RegionKind kind, std::uint64_t size, unsigned flags = 0);
void register_host(const Caller& caller, Address address, std::uint64_t size, unsigned flags);
/// Waits for the work that may use it.
void free(const Caller& caller, const Region& region);

Address allocate_in_stream(const Caller& caller, ProgramStream& stream, MemoryPool& pool, std::uint64_t size);
void free_in_stream(const Caller& caller, ProgramStream& stream, Address address);

/// These fail unless the boxes lie within memory. A copy's ends may be pageable.
CopyWork checked_copy(Driver& driver, const Box& to, const Box& from);
FillWork checked_fill(Driver& driver, const Box& to, std::uint32_t value, std::uint32_t element_bytes);

/// Without a stream, it is the synchronous form of the call.
void copy(const Caller& caller, const CopyWork& work, std::optional<Handle> stream);
void fill(const Caller& caller, const FillWork& work, std::optional<Handle> stream);

}  // namespace warpsim::driver
