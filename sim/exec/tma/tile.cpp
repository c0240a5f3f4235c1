#include "exec/tma/tile.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"
#include "warpsim/cache_policies.hpp"

namespace warpsim::exec {
namespace {

using Position = std::array<std::int64_t, TensorMap::kMostDimensions>;

/// Lays out a box, a row along dimension 0 at a time.
class TileBuilder {
 public:
  TileBuilder(const TensorMap& map, const TileRequest& request)
      : map_(map),
        writes_(request.writes),
        unit_(map.unit_bytes()),
        row_bytes_(map.taken_of(0) * unit_),
        pitch_(map.interleave_bytes == 0 ? std::max(row_bytes_, map.swizzle_bytes) : row_bytes_),
        next_row_(request.shared_offset) {
    tile_.extent.offset = request.shared_offset;
    tile_.swizzle_bytes = map.swizzle_bytes;
  }

  void add_row(const Position& position) {
    DeviceAddress row = map_.address;
    bool is_inside = true;
    for (int dimension = 1; dimension < map_.rank; ++dimension) {
      is_inside = is_inside && position[dimension] >= 0 && position[dimension] < size_of(dimension);
      row += position[dimension] * map_.strides[dimension - 1];
    }
    const std::size_t pieces_before = tile_.pieces.size();
    if (!is_inside) {
      tile_.outside.push_back({next_row_, row_bytes_});
    } else if (map_.interleave_bytes == 0 || map_.steps[0] == 1) {
      add_run(row, position[0], {next_row_, row_bytes_});
    } else {
      for (std::uint32_t taken = 0; taken < map_.taken_of(0); ++taken) {
        add_run(row, position[0] + std::int64_t{taken} * map_.steps[0], {next_row_ + taken * unit_, unit_});
      }
    }
    tile_.rows_outside += tile_.pieces.size() == pieces_before ? 1 : 0;
    tile_.bytes += row_bytes_;
    next_row_ += pitch_;
  }

  Tile finish() {
    tile_.extent.bytes = round_up(next_row_ - tile_.extent.offset, std::max(1U, map_.swizzle_bytes));
    return std::move(tile_);
  }

 private:
  [[nodiscard]] std::int64_t size_of(int dimension) const { return static_cast<std::int64_t>(map_.sizes[dimension]); }

  void add_run(DeviceAddress row, std::int64_t first, SharedSpan span) {
    // A write is cut off only at a whole chunk, and so can pass the row's end.
    const std::int64_t row_end = round_up<std::int64_t>(size_of(0) * unit_, writes_ ? Tile::kChunkBytes : 1);
    const std::int64_t from = first * unit_;
    const auto begin = static_cast<std::uint32_t>(std::clamp<std::int64_t>(-from, 0, span.bytes));
    const auto end = static_cast<std::uint32_t>(std::clamp<std::int64_t>(row_end - from, begin, span.bytes));
    if (begin > 0) tile_.outside.push_back({span.offset, begin});
    tile_.add(row + from + begin, {span.offset + begin, end - begin});
    if (end < span.bytes) tile_.outside.push_back({span.offset + end, span.bytes - end});
  }

  const TensorMap& map_;
  bool writes_;
  std::uint32_t unit_;
  std::uint32_t row_bytes_;
  std::uint32_t pitch_;
  std::uint32_t next_row_;
  Tile tile_;
};

void add_box(TileBuilder& builder, const TensorMap& map, const Position& start) {
  std::array<std::uint32_t, TensorMap::kMostDimensions> taken{};
  Position position = start;
  for (int carried = 0; carried < map.rank;) {
    builder.add_row(position);
    for (carried = 1; carried < map.rank && ++taken[carried] == map.taken_of(carried); ++carried) {
      taken[carried] = 0;
      position[carried] = start[carried];
    }
    if (carried < map.rank) position[carried] += map.steps[carried];
  }
}

/// The filter's corner walks between the map's corners, and on into the next image.
void add_pixels(TileBuilder& builder, const TensorMap& map, const TensorMap::Im2col& corners,
                const TileRequest& request) {
  Position corner = request.start;
  for (std::uint32_t pixel = 0; pixel < map.box[1]; ++pixel) {
    Position position = corner;
    for (int spatial = 0; spatial < map.rank - 2; ++spatial) position[spatial + 1] += request.filter_offsets[spatial];
    builder.add_row(position);
    for (int dimension = 1; dimension < map.rank; ++dimension) {
      corner[dimension] += map.steps[dimension];
      if (dimension == map.rank - 1 ||
          corner[dimension] < static_cast<std::int64_t>(map.sizes[dimension]) + corners.upper[dimension - 1]) {
        break;
      }
      corner[dimension] = corners.lower[dimension - 1];
    }
  }
}

}  // namespace

void Tile::add(DeviceAddress address, SharedSpan span) {
  while (span.bytes > 0) {
    const auto in_line =
        static_cast<std::uint32_t>(std::min<DeviceAddress>(span.bytes, kLineBytes - address % kLineBytes));
    pieces.push_back({address, in_line, span.offset});
    address += in_line;
    span = {span.offset + in_line, span.bytes - in_line};
  }
}

Tile plain_tile(DeviceAddress address, SharedSpan span) {
  Tile tile{.extent = span, .bytes = span.bytes};
  tile.add(address, span);
  return tile;
}

Tile tensor_tile(const TensorMap& map, const TileRequest& request) {
  TileBuilder builder(map, request);
  if (map.im2col) {
    add_pixels(builder, map, *map.im2col, request);
  } else {
    add_box(builder, map, request.start);
  }
  return builder.finish();
}

}  // namespace warpsim::exec
