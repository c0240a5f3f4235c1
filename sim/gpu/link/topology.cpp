#include "gpu/link/topology.hpp"

#include <algorithm>
#include <limits>

namespace warpsim {
namespace {

constexpr int kEngineToDevice = 0;
constexpr int kEngineToHost = 1;
constexpr int kFirstPeerEngine = 2;

/// A host's limit of zero is none.
double as_rate_limit(BytesPerSecond rate) {
  return rate.count() > 0 ? rate.real() : std::numeric_limits<double>::infinity();
}

double limit_to_host(const HostConfig& host, Bytes bytes) {
  const Bytes burst = std::min(bytes, host.burst);
  const double seconds =
      burst.real() / as_rate_limit(host.burst_to_host) + (bytes - burst).real() / as_rate_limit(host.pinned_to_host);
  return seconds > 0 ? bytes.real() / seconds : std::numeric_limits<double>::infinity();
}

}  // namespace

Topology::Topology(const GpuConfig& config, int gpus, LinkNetwork& network)
    : system_(config.system),
      disk_(add_named(network, "disk", 0, system_.disk)),
      host_memory_(network.add_link(system_.host.memory_bandwidth.real())),
      staging_to_device_(network.add_link(system_.host.pageable_to_device.real())),
      staging_to_host_(network.add_link(system_.host.pageable_to_host.real())) {
  const double dram_rate = peak_dram_bandwidth(config.memory).real() * system_.device_copy_efficiency;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    gpus_.push_back({.to_device = add_named(network, "pcie_to_device", gpu, system_.pcie),
                     .to_host = add_named(network, "pcie_to_host", gpu, system_.pcie),
                     .nvlink_out = add_named(network, "nvlink_out", gpu, system_.nvlink),
                     .nvlink_in = add_named(network, "nvlink_in", gpu, system_.nvlink),
                     .dram = network.add_link(dram_rate)});
  }
}

TransferPath Topology::disk_to_host() const {
  return {{{disk_, host_memory_}}, system_.disk.latency, SystemResource::Disk};
}

TransferPath Topology::host_to_device(int gpu, bool pinned) const {
  TransferPath path{{{host_memory_, links_of(gpu).to_device}},
                    system_.pcie.latency + system_.queues.upload_start,
                    SystemResource::PcieToDevice,
                    engine(gpu, kEngineToDevice)};
  path.route.rate_limit = as_rate_limit(system_.host.pinned_to_device);
  if (!pinned) add_staging(path, staging_to_device_, system_.host.pageable_to_device);
  return path;
}

TransferPath Topology::device_to_host(int gpu, bool pinned, Bytes bytes) const {
  TransferPath path{{{links_of(gpu).to_host, host_memory_}},
                    system_.pcie.latency,
                    SystemResource::PcieToHost,
                    engine(gpu, kEngineToHost)};
  path.route.rate_limit = limit_to_host(system_.host, bytes);
  if (!pinned) add_staging(path, staging_to_host_, system_.host.pageable_to_host);
  return path;
}

TransferPath Topology::inline_to_device(int gpu) const {
  return {{{host_memory_, links_of(gpu).to_device}, system_.host.small_pageable_to_device.real()},
          system_.queues.inline_time,
          SystemResource::PcieToDevice,
          std::nullopt,
          Carrier::Inline};
}

TransferPath Topology::within(int gpu, bool is_inline) const {
  return {{{links_of(gpu).dram}},
          is_inline ? system_.queues.inline_time : system_.queues.device_copy_start,
          SystemResource::DeviceMemory,
          std::nullopt,
          is_inline ? Carrier::Inline : Carrier::Kernel};
}

TransferPath Topology::peer_to_peer(int from, int to, bool allow_nvlink) const {
  const NvlinkConfig& nvlink = system_.nvlink;
  const int peer_engine = engine(from, kFirstPeerEngine + to % std::max(1, system_.copy_engines - kFirstPeerEngine));
  if (allow_nvlink && nvlink_joins(system_, from, to)) {
    return {{{links_of(from).nvlink_out, links_of(to).nvlink_in}}, nvlink.latency, SystemResource::Nvlink, peer_engine};
  }
  return {
      {{links_of(from).to_host, links_of(to).to_device}}, system_.pcie.latency, SystemResource::PciePeer, peer_engine};
}

LinkId Topology::add_named(LinkNetwork& network, std::string_view name, int gpu, const LinkConfig& link) {
  return named_links_.emplace_back(NamedLink{name, gpu, link.bandwidth, network.add_link(data_rate(link))}).id;
}

int Topology::engine(int gpu, int preferred) const {
  return gpu * system_.copy_engines + std::min(preferred, system_.copy_engines - 1);
}

void Topology::add_staging(TransferPath& path, LinkId staging, BytesPerSecond rate) const {
  path.route.links.push_back(staging);
  if (rate.real() < std::min(data_rate(system_.pcie), path.route.rate_limit)) {
    path.slowest = SystemResource::PageableStaging;
  }
}

}  // namespace warpsim
