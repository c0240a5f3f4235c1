#pragma once

#include <cstdint>

// What calls take a host, as multiples of a launch (system.host.call_time), so that one setting gives its speed. They
// were measured beside an H100 with tools/system_probes.
namespace warpsim::driver {

struct HostCost {
  double launches = 0;
  double launches_per_mebibyte = 0;
};

namespace cost {

inline constexpr HostCost kQuery{0.065};
inline constexpr HostCost kSynchronize{0.13};
inline constexpr HostCost kTimedEvent{0.32};
inline constexpr HostCost kMakeEvent{0.1};
inline constexpr HostCost kMakeStream{1};
inline constexpr HostCost kHostFunction{0.4};
inline constexpr HostCost kSmallWork{0.35};
/// The legacy default stream's check of the others.
inline constexpr HostCost kDefaultStream{0.12};

inline constexpr HostCost kMakeContext{62'000};
inline constexpr HostCost kLoadModule{109};
inline constexpr HostCost kLoadKernel{3.4};

inline constexpr HostCost kCaptureNode{0.4};
inline constexpr HostCost kInstantiateNode{1.3};
inline constexpr HostCost kUploadNode{0.31};
inline constexpr HostCost kUpdateNode{0.01};
inline constexpr HostCost kLaunchGraph{0.44};
inline constexpr HostCost kLaunchNode{0.00065};
inline constexpr HostCost kLaunchFurtherRoot{0.36};

/// Up to this size, memory comes from a block that the driver has open.
inline constexpr std::uint64_t kLargestSuballocation = 1 << 20;
inline constexpr HostCost kSuballocate{0.7};
inline constexpr HostCost kAllocate{10.6, 0.038};
inline constexpr HostCost kFree{10, 0.1};
inline constexpr HostCost kAllocateManaged{3.3};
inline constexpr HostCost kPin{0, 149};
inline constexpr HostCost kUnpin{0, 33};
inline constexpr HostCost kRegister{11, 12};
inline constexpr HostCost kUnregister{9, 4.6};
inline constexpr HostCost kUsePool{0.2};
inline constexpr HostCost kGrowPool{6, 0.245};

}  // namespace cost
}  // namespace warpsim::driver
