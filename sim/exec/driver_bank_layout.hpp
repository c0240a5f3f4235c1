#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "isa/architecture.hpp"

// Where code from CUDA 13.0 looks for each thing in constant bank 0, as its disassembly shows.
namespace warpsim::exec {

struct BankField {
  std::uint32_t offset;
  std::uint32_t bytes = 4;
};

namespace bank {
inline constexpr BankField kBlockSize{0x0, 12};
inline constexpr BankField kGridSize{0xc, 12};
inline constexpr BankField kSharedWindow{0x18, 8};
inline constexpr BankField kLocalWindow{0x20, 8};
inline constexpr BankField kStackTop{0x28};
inline constexpr BankField kDynamicSharedSize{0x2c};
inline constexpr BankField kGridId{0x30, 8};
inline constexpr BankField kSmCount{0x10c};
inline constexpr BankField kReservedSharedSize{0x114};
inline constexpr std::array kFields{kBlockSize,         kGridSize, kSharedWindow, kLocalWindow,       kStackTop,
                                    kDynamicSharedSize, kGridId,   kSmCount,      kReservedSharedSize};
}  // namespace bank

namespace bank::sm80 {
inline constexpr BankField kBankAddress{0x40, 8};
inline constexpr BankField kConstantVariables{0x50, 8};
inline constexpr BankField kGridBarrier{0x8c, 8};
inline constexpr BankField kDefaultDescriptor{0x118, 8};  ///< zero asks nothing of the caches
inline constexpr BankField kReservedSharedOffsets{0x120, 8};
inline constexpr BankField kParametersEnd{0x12c};
inline constexpr std::array kFields{kBankAddress,       kConstantVariables,     kGridBarrier,
                                    kDefaultDescriptor, kReservedSharedOffsets, kParametersEnd};
}  // namespace bank::sm80

namespace bank::sm90 {
inline constexpr BankField kGridBarrier{0x44, 8};
inline constexpr BankField kReservedSharedEnd{0x68};
inline constexpr BankField kConstantVariables{0xd0, 8};
inline constexpr BankField kAggregateSharedSize{0x13c};
inline constexpr BankField kIsExplicitCluster{0x140};
inline constexpr BankField kClusterSize{0x144, 12};
inline constexpr BankField kClusterSizeReciprocals{0x150, 12};
inline constexpr BankField kClusterCounts{0x15c, 12};
inline constexpr BankField kClusterBlocks{0x188};
inline constexpr BankField kHasAliases{0x18c};  ///< zero: fence.proxy.alias has nothing to do
inline constexpr BankField kParameterRange{0x198, 16};
inline constexpr BankField kDefaultDescriptor{0x208, 8};
inline constexpr std::array kFields{
    kGridBarrier,       kReservedSharedEnd, kConstantVariables,      kAggregateSharedSize,
    kIsExplicitCluster, kClusterSize,       kClusterSizeReciprocals, kClusterCounts,
    kClusterBlocks,     kHasAliases,        kParameterRange,         kDefaultDescriptor};
}  // namespace bank::sm90

/// Whether it is known what the driver puts at this offset, before the parameters.
constexpr bool is_filled(DriverBankLayout layout, std::int64_t offset) {
  const auto holds = [offset](const BankField& field) {
    return offset >= field.offset && offset < field.offset + field.bytes;
  };
  return std::ranges::any_of(bank::kFields, holds) ||
         (layout == DriverBankLayout::Sm90 ? std::ranges::any_of(bank::sm90::kFields, holds)
                                           : std::ranges::any_of(bank::sm80::kFields, holds));
}

}  // namespace warpsim::exec
