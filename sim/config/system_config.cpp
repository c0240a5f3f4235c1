#include "config/system_config.hpp"

#include <string>

#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

constexpr Range<BytesPerSecond> kLinkRates{megabytes_per_second(1), megabytes_per_second(1'000'000'000)};
constexpr Range<BytesPerSecond> kLinkRatesOrNone{BytesPerSecond(0), kLinkRates.maximum};
constexpr Range<Picoseconds> kSystemDelays{Picoseconds(0), nanoseconds(1'000'000'000)};
constexpr Range<double> kLinkEfficiencies{0.01, 1};

void declare_link(Settings& settings, LinkConfig& link, Range<BytesPerSecond> rates) {
  settings.add("bandwidth", link.bandwidth, rates, "The link's peak rate in each direction");
  settings.add("efficiency", link.efficiency, kLinkEfficiencies, "of the peak",
               "The share left for data after packet headers and flow control");
  settings.add("latency", link.latency, kSystemDelays, "What a transfer takes before its data flows");
}

void declare_host(Settings& settings, HostConfig& host) {
  settings.add("call_time", host.call_time, kSystemDelays,
               "The host's time to issue a launch; other calls take fixed multiples of it");
  settings.add("queue_latency", host.queue_latency, kSystemDelays,
               "For work to reach an idle GPU, and for news of its end to come back, together");
  settings.add("wake_time", host.wake_time, kSystemDelays,
               "The least that a sleeping thread takes to wake, for a host function or a blocking wait");
  settings.add("memory_bandwidth", host.memory_bandwidth, kLinkRates,
               "What the host's memory gives to all copies and disk reads together");
  settings.add("pinned_to_device", host.pinned_to_device, kLinkRatesOrNone,
               "The host's limit on one pinned copy to a GPU; 0 where only the link limits it");
  settings.add("pinned_to_host", host.pinned_to_host, kLinkRatesOrNone, "Likewise from a GPU");
  settings.add("burst", host.burst, {Bytes(0), gibibytes(1024)},
               "The leading bytes of a pinned copy to the host that it absorbs at burst_to_host");
  settings.add("burst_to_host", host.burst_to_host, kLinkRatesOrNone, "The host's limit during the burst");
  settings.add("pageable_to_device", host.pageable_to_device, kLinkRates,
               "The rate at which the driver stages pageable memory on its way to a GPU");
  settings.add("pageable_to_host", host.pageable_to_host, kLinkRates, "Likewise from a GPU");
  settings.add("small_pageable_to_device", host.small_pageable_to_device, kLinkRates,
               "The rate at which it stages a program's uploads of up to 1 MiB, which stay in the host's caches");
}

void declare_queues(Settings& settings, QueueConfig& queues) {
  settings.add("gap", queues.gap, kSystemDelays, "From the end of a stream's work to the start of its next kernel");
  settings.add("graph_gap", queues.graph_gap, kSystemDelays, "Likewise between the nodes of a graph");
  settings.add("hand_over", queues.hand_over, kSystemDelays, "What waiting for another stream adds to a gap");
  settings.add("event_time", queues.event_time, kSystemDelays, "What an event that keeps time takes of its stream");
  settings.add("engine_switch", queues.engine_switch, kSystemDelays,
               "From a kernel's end to the start of a copy engine's work that waits for it, or the other way");
  settings.add("inline_time", queues.inline_time, kSystemDelays,
               "What a small upload or memset takes, which travels with the commands and needs no engine");
  settings.add("device_copy_start", queues.device_copy_start, kSystemDelays,
               "What a larger memset, or a copy within a GPU, takes before its data flows");
  settings.add("upload_start", queues.upload_start, kSystemDelays,
               "What an upload takes beyond pcie.latency, since the engine must ask for its data");
  settings.add("row_time", queues.row_time, kSystemDelays, "The least that a copy engine takes for a row of a 2D copy");
}

}  // namespace

void declare(Settings& settings, SystemConfig& system) {
  settings.add("copy_engines", system.copy_engines, {1, 64}, "engines",
               "A GPU's copy engines: one serves both directions, two serve one each, and more serve peer copies");
  settings.add("device_copy_efficiency", system.device_copy_efficiency, kLinkEfficiencies, "of the peak",
               "The share of DRAM's bandwidth that memsets and copies within a GPU reach");
  settings.group("pcie", "Each GPU's link to the host", [&] { declare_link(settings, system.pcie, kLinkRates); });
  settings.group("nvlink", "Each GPU's link to its peers; a bandwidth of 0 where there is none", [&] {
    declare_link(settings, system.nvlink, kLinkRatesOrNone);
    settings.add("gpus", system.nvlink.gpus, {2, 1024}, "GPUs",
                 "GPUs are joined in groups of this many; between groups, data goes over PCIe");
  });
  settings.group("disk", "The host's disk", [&] { declare_link(settings, system.disk, kLinkRates); });
  settings.group("host", "The host's own limits, apart from the links'", [&] { declare_host(settings, system.host); });
  settings.group("queues", "What lies between a stream's operations on the GPU",
                 [&] { declare_queues(settings, system.queues); });
}

void check(const SystemConfig& system) {
  const auto require_usable = [](BytesPerSecond rate, const std::string& key) {
    if (rate > BytesPerSecond(0) && rate < kLinkRates.minimum) {
      throw InputError("system." + key + " must be 0 or at least 1 MB/s");
    }
  };
  require_usable(system.nvlink.bandwidth, "nvlink.bandwidth");
  require_usable(system.host.pinned_to_device, "host.pinned_to_device");
  require_usable(system.host.pinned_to_host, "host.pinned_to_host");
  require_usable(system.host.burst_to_host, "host.burst_to_host");
}

}  // namespace warpsim
