#include <fmt/format.h>

#include "cuda/calls.hpp"
#include "exec/tma/tensor_map.hpp"
#include "isa/architecture.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::cuda {
namespace {

using EncodedMap = Pointer<TensorMap::Encoded>;

template <class T, std::size_t Size>
void read_first(Pointer<T> given, unsigned count, std::array<T, Size>& into) {
  if (count > 0) std::ranges::copy(given.read(count), into.begin());
}

/// What tiled and im2col maps have in common.
TensorMap map_of(unsigned type, unsigned rank, Address address, Pointer<std::uint64_t> sizes,
                 Pointer<std::uint64_t> strides, Pointer<std::uint32_t> steps, unsigned interleave, unsigned swizzle,
                 unsigned promotion, unsigned fill) {
  require(type < kCountOf<TensorType> && rank >= 1 && rank <= TensorMap::kMostDimensions && interleave <= 2 &&
          swizzle <= 3 && promotion <= 3 && fill <= 1);
  TensorMap map{.address = address,
                .type = static_cast<TensorType>(type),
                .rank = static_cast<int>(rank),
                .interleave_bytes = 16 * interleave,
                .swizzle_bytes = swizzle == 0 ? 0 : 16U << swizzle,
                .promotion = static_cast<L2Promotion>(promotion),
                .fills_with_nan = fill == 1};
  read_first(sizes, rank, map.sizes);
  read_first(strides, rank - 1, map.strides);
  read_first(steps, rank, map.steps);
  return map;
}

/// The driver gives one error for every cause, so the user is told which it is.
void write_map(Call& call, EncodedMap result, const TensorMap& map) {
  require(describe_architecture(call.driver.config.architecture).has_tma, Error::NotSupported);
  try {
    map.check();
  } catch (const InputError& error) {
    const std::string warning =
        fmt::format("a tensor map was not encoded (CUDA_ERROR_INVALID_VALUE): {}", error.what());
    call.driver.warnings.add(warning, warning);
    throw CallFailed(Error::InvalidValue);
  }
  result.write(map.encode());
}

void encode_tiled(Call& call, EncodedMap result, unsigned type, unsigned rank, Address address,
                  Pointer<std::uint64_t> sizes, Pointer<std::uint64_t> strides, Pointer<std::uint32_t> box,
                  Pointer<std::uint32_t> steps, unsigned interleave, unsigned swizzle, unsigned promotion,
                  unsigned fill) {
  TensorMap map = map_of(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
  read_first(box, rank, map.box);
  write_map(call, result, map);
}

void encode_im2col(Call& call, EncodedMap result, unsigned type, unsigned rank, Address address,
                   Pointer<std::uint64_t> sizes, Pointer<std::uint64_t> strides, Pointer<int> lower, Pointer<int> upper,
                   std::uint32_t channels, std::uint32_t pixels, Pointer<std::uint32_t> steps, unsigned interleave,
                   unsigned swizzle, unsigned promotion, unsigned fill) {
  TensorMap map = map_of(type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill);
  TensorMap::Im2col corners;
  read_first(lower, std::max(rank, 2U) - 2, corners.lower);
  read_first(upper, std::max(rank, 2U) - 2, corners.upper);
  map.im2col = corners;
  map.box = {channels, pixels};
  write_map(call, result, map);
}

void replace_address(Call& call, EncodedMap given, Address address) {
  std::optional<TensorMap> map = TensorMap::decode(given.read());
  if (!map || address == 0) throw CallFailed(Error::InvalidValue);
  map->address = address;
  write_map(call, given, *map);
}

}  // namespace

void add_tensor_map_calls(CallTable& calls) {
  calls.add({"cuTensorMapEncodeTiled"}, encode_tiled);
  calls.add({"cuTensorMapEncodeIm2col"}, encode_im2col);
  calls.add({"cuTensorMapReplaceAddress"}, replace_address);
}

}  // namespace warpsim::cuda
