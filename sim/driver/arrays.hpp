#pragma once

#include "driver/driver.hpp"

// CUDA arrays: device memory in tiles, whose address the program never learns. Failures are CallFailed.
namespace warpsim::driver {

Handle create_array(const Caller& caller, const ArrayShape& shape);
/// It has at least one level, and none after the first of a single texel.
Handle create_mipmapped_array(const Caller& caller, const ArrayShape& shape, unsigned levels);
// These wait for the work that may use it.
void destroy_array(const Caller& caller, Handle handle);
void destroy_mipmapped_array(const Caller& caller, Handle handle);

/// One end of a copy. Widths are in bytes.
Box box_in(const Array& array, const Extent& position, const Extent& extent);
/// The same for bytes that run on from the end of one row to the start of the next.
Box line_in(const Array& array, const Extent& position, std::uint64_t size);

}  // namespace warpsim::driver
