#include "workload/tensor_maps.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "warpsim/errors.hpp"
#include "workload/elements.hpp"
#include "workload/parameters.hpp"

namespace warpsim {
namespace {

class TensorMapParser {
 public:
  TensorMapParser(const JsonInput& input, const Buffer& buffer, const Parameters& parameters)
      : input_(input), buffer_(buffer), parameters_(parameters) {}

  TensorMap parse() {
    input_.allow_keys({"buffer", "offset", "type", "sizes", "strides", "box", "element_strides", "swizzle",
                       "interleave", "l2_promotion", "fill", "im2col"});
    map_.address = as_size(size_of(buffer_.type, integer_or(input_, "offset", parameters_, 0, buffer_.count, 0)));
    map_.type = type();
    const JsonInput sizes = input_.at("sizes");
    map_.rank = static_cast<int>(items_of(sizes).size());
    if (map_.rank < 1 || map_.rank > TensorMap::kMostDimensions) sizes.fail("expected one to five sizes");
    read_list(input_, "sizes", map_.rank, map_.sizes, 1, std::int64_t{1} << 32);
    map_.swizzle_bytes = choice("swizzle", {0, 32, 64, 128});
    map_.interleave_bytes = choice("interleave", {0, 16, 32});
    map_.promotion = static_cast<L2Promotion>(std::bit_width(choice("l2_promotion", {0, 64, 128, 256}) / 64));
    if (const auto fill = input_.find("fill"))
      map_.fills_with_nan = fill->one_of(std::to_array<std::string_view>({"zero", "nan"})) == 1;
    read_strides();
    read_box();
    try {
      map_.check();
    } catch (const InputError& error) {
      input_.fail(fmt::format("CUDA would refuse this tensor map: {}", error.what()));
    }
    return map_;
  }

 private:
  static std::vector<JsonInput> items_of(const JsonInput& list) {
    return list.is_array() ? list.elements() : std::vector{list};
  }

  template <class T, std::size_t Size>
  void read_list(const JsonInput& owner, std::string_view key, int count, std::array<T, Size>& into,
                 std::int64_t lowest, std::int64_t highest) const {
    const JsonInput list = owner.at(key);
    const std::vector<JsonInput> items = items_of(list);
    if (std::ssize(items) != count) {
      list.fail(fmt::format("'{}' needs {} number{} in this map of {} dimensions, but has {}", key, count,
                            count == 1 ? "" : "s", map_.rank, items.size()));
    }
    for (int index = 0; index < count; ++index)
      into[index] = static_cast<T>(evaluate_integer(items[index], parameters_, lowest, highest));
  }

  [[nodiscard]] std::uint32_t choice(std::string_view key, std::initializer_list<std::int64_t> sizes) const {
    const std::int64_t bytes = integer_or(input_, key, parameters_, 0, 256, 0);
    if (std::ranges::count(sizes, bytes) == 0)
      input_.at(key).fail(fmt::format("'{}' must be one of {} bytes", key, fmt::join(sizes, ", ")));
    return static_cast<std::uint32_t>(bytes);
  }

  /// By default the buffer's, or the unsigned type of its size where the TMA has no such type.
  [[nodiscard]] TensorType type() const {
    const std::vector<std::string_view> names(kTensorTypeNames.begin(), kTensorTypeNames.end());
    if (const auto given = input_.find("type")) return static_cast<TensorType>(given->one_of(names));
    const auto same = std::ranges::find(names, kElementTypeNames[buffer_.type]);
    if (same != names.end()) return static_cast<TensorType>(same - names.begin());
    return kElementBytes[buffer_.type] == 1 ? TensorType::U8 : TensorType::U16;
  }

  void read_strides() {
    constexpr std::uint64_t kLargestStride = std::uint64_t{1} << 40;
    if (input_.find("element_strides")) read_list(input_, "element_strides", map_.rank, map_.steps, 1, 8);
    if (input_.find("strides")) return read_list(input_, "strides", map_.rank - 1, map_.strides, 0, kLargestStride);
    std::uint64_t dense = map_.unit_bytes();
    for (int dimension = 0; dimension + 1 < map_.rank; ++dimension) {
      dense = map_.sizes[dimension] > kLargestStride / dense ? kLargestStride : dense * map_.sizes[dimension];
      map_.strides[dimension] = dense;
    }
  }

  void read_box() {
    constexpr std::int64_t kFar = 1 << 16;
    const auto im2col = input_.find("im2col");
    read_list(input_, "box", im2col ? 2 : map_.rank, map_.box, 1, kFar);
    if (!im2col) return;
    im2col->allow_keys({"lower", "upper"});
    if (map_.rank < 3) im2col->fail("im2col needs three dimensions or more");
    TensorMap::Im2col corners;
    read_list(*im2col, "lower", map_.rank - 2, corners.lower, -kFar, kFar);
    read_list(*im2col, "upper", map_.rank - 2, corners.upper, -kFar, kFar);
    map_.im2col = corners;
  }

  const JsonInput& input_;
  const Buffer& buffer_;
  const Parameters& parameters_;
  TensorMap map_;
};

}  // namespace

TensorMap parse_tensor_map(const JsonInput& input, const Buffer& buffer, const Parameters& parameters) {
  return TensorMapParser(input, buffer, parameters).parse();
}

}  // namespace warpsim
