#include "runtime/hardware/hopper_launch.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "exec/tma/tensor_map.hpp"

namespace warpsim {
namespace {

template <class... Arguments>
void call_driver(const cuda::Driver& driver, const char* name, Arguments... arguments) {
  cuda::Driver::Call<Arguments...>(&driver, name)(arguments...);
}

std::array<unsigned, 3> as_dim3(const Dim3& size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

}  // namespace

void encode_for_card(const cuda::Driver& driver, std::span<std::byte> bytes) {
  alignas(TensorMap::kBytes) TensorMap::Encoded words{};
  std::memcpy(words.data(), bytes.data(), sizeof words);
  const TensorMap map = TensorMap::decode(words).value_or(TensorMap{});
  const auto encode = [&](const char* name, auto... box) {
    call_driver(driver, name, words.data(), static_cast<int>(map.type), map.rank, map.address, map.sizes.data(),
                map.strides.data(), box..., map.steps.data(), map.interleave_bytes / 16,
                static_cast<int>(std::bit_width(map.swizzle_bytes / 32)), static_cast<int>(map.promotion),
                map.fills_with_nan ? 1 : 0);
  };
  if (map.im2col) {
    encode("cuTensorMapEncodeIm2col", map.im2col->lower.data(), map.im2col->upper.data(), map.box[0], map.box[1]);
  } else {
    encode("cuTensorMapEncodeTiled", map.box.data());
  }
  std::memcpy(bytes.data(), words.data(), sizeof words);
}

void launch_in_clusters(const cuda::Driver& driver, cuda::Handle function, const Launch& launch, cuda::Handle queue,
                        void** arguments) {
  constexpr int kCooperative = 2;
  constexpr int kClusterSize = 4;
  struct Attribute {  // CUlaunchAttribute
    int id;
    alignas(8) std::array<unsigned, 16> value;
  };
  struct Configuration {  // CUlaunchConfig
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    unsigned shared;
    cuda::Handle stream;
    const Attribute* attributes;
    unsigned attribute_count;
  };
  const auto [x, y, z] = as_dim3(launch.shape.cluster.value_or(Dim3{}));
  const std::array attributes{Attribute{kClusterSize, {x, y, z}}, Attribute{kCooperative, {1}}};
  const Configuration configuration{as_dim3(launch.shape.grid),
                                    as_dim3(launch.shape.block),
                                    static_cast<unsigned>(launch.shape.dynamic_shared.count()),
                                    queue,
                                    attributes.data(),
                                    launch.cooperative ? 2U : 1U};
  call_driver(driver, "cuLaunchKernelEx", &configuration, function, arguments, static_cast<void**>(nullptr));
}

}  // namespace warpsim
