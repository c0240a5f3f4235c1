#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "config/gpu_config.hpp"
#include "gpu/link/link_network.hpp"
#include "support/enum_array.hpp"

namespace warpsim {

/// What the end-to-end time can be spent on.
enum class SystemResource : std::uint8_t {
  Kernels,
  Host,
  Disk,
  PcieToDevice,
  PcieToHost,
  PciePeer,
  PageableStaging,
  Nvlink,
  DeviceMemory,
  Count
};

inline constexpr EnumArray<SystemResource, std::string_view> kSystemResourceNames{
    {"kernels", "host", "disk", "pcie_to_device", "pcie_to_host", "pcie_peer", "pageable_staging", "nvlink",
     "device_memory"}};

/// What carries out a stream's operation. Kernels and inline work share one queue, and the copy engines have others.
enum class Carrier : std::uint8_t { None, Kernel, Inline, CopyEngine };

/// How a transfer gets from one memory to another.
struct TransferPath {
  Route route;
  Picoseconds latency;
  SystemResource slowest = SystemResource::Host;
  /// The copy engine that it holds throughout, numbered over all GPUs.
  std::optional<int> engine{};
  Carrier carrier = engine ? Carrier::CopyEngine : Carrier::None;
};

/// A link that reports list.
struct NamedLink {
  std::string_view name;
  int gpu = 0;
  BytesPerSecond peak;
  LinkId id = 0;
};

/// The wiring of a host, its disk and some equal GPUs.
class Topology {
 public:
  /// Adds the links to `network`.
  Topology(const GpuConfig& config, int gpus, LinkNetwork& network);

  [[nodiscard]] TransferPath disk_to_host() const;
  [[nodiscard]] TransferPath host_to_device(int gpu, bool pinned) const;
  [[nodiscard]] TransferPath device_to_host(int gpu, bool pinned, Bytes bytes) const;
  /// For an upload whose bytes travel with the commands.
  [[nodiscard]] TransferPath inline_to_device(int gpu) const;
  /// Through the GPU's DRAM, which a copy crosses twice. It is a kernel's work, unless it is a small memset.
  [[nodiscard]] TransferPath within(int gpu, bool is_inline = false) const;
  /// Over NVLink where it joins the two and is allowed, and otherwise over PCIe.
  [[nodiscard]] TransferPath peer_to_peer(int from, int to, bool allow_nvlink) const;

  [[nodiscard]] const std::vector<NamedLink>& named_links() const { return named_links_; }

 private:
  struct GpuLinks {
    LinkId to_device;
    LinkId to_host;
    LinkId nvlink_out;
    LinkId nvlink_in;
    LinkId dram;
  };

  LinkId add_named(LinkNetwork& network, std::string_view name, int gpu, const LinkConfig& link);
  [[nodiscard]] const GpuLinks& links_of(int gpu) const { return gpus_[static_cast<std::size_t>(gpu)]; }
  [[nodiscard]] int engine(int gpu, int preferred) const;
  void add_staging(TransferPath& path, LinkId staging, BytesPerSecond rate) const;

  SystemConfig system_;
  std::vector<NamedLink> named_links_;
  LinkId disk_;
  LinkId host_memory_;
  LinkId staging_to_device_;
  LinkId staging_to_host_;
  std::vector<GpuLinks> gpus_;
};

}  // namespace warpsim
