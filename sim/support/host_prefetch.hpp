#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

// A GPU's state overflows the host's caches, so each unit finds its own gone at each turn. Asking for all of it first
// lets the host's misses overlap, where the work itself would take them one by one. None of this changes a result.
namespace warpsim {

inline constexpr std::size_t kHostLineBytes = 64;

/// Asks for the line at `address`, which may be null.
inline void host_prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");  // or GCC would drop the calls to a function that only prefetches
}

inline void host_prefetch_bytes(const void* first, std::size_t bytes) {
  const char* const start = static_cast<const char*>(first);
  for (std::size_t offset = 0; offset < bytes; offset += kHostLineBytes) host_prefetch_line(start + offset);
  if (bytes > 0) host_prefetch_line(start + bytes - 1);
}

inline void host_prefetch_between(const void* first, const void* end) {
  host_prefetch_bytes(first, static_cast<const char*>(end) - static_cast<const char*>(first));
}

template <class T>
void host_prefetch_object(const T& object) {
  host_prefetch_bytes(&object, sizeof object);
}

/// The first `most` items of a vector, or all.
template <class List>
void host_prefetch_items(const List& list, std::size_t most = SIZE_MAX) {
  const auto bytes = std::as_bytes(std::span(list).first(std::min(most, list.size())));
  host_prefetch_bytes(bytes.data(), bytes.size());
}

/// Where a vector's next few items will go.
template <class List>
void host_prefetch_end(const List& list, std::size_t items) {
  host_prefetch_items(std::span(list.data() + list.size(), list.capacity() - list.size()), items);
}

}  // namespace warpsim
