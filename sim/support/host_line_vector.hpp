#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <vector>

#include "support/host_prefetch.hpp"

namespace warpsim {

/// Starts on a line of the host's cache, so that its groups of items take as few as they can.
template <class T>
using HostLineVector = std::vector<T, boost::alignment::aligned_allocator<T, kHostLineBytes>>;

}  // namespace warpsim
