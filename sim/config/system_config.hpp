#pragma once

#include <cstdint>

#include "config/settings.hpp"

// What each field means is in system_config.cpp, where it is declared as a setting. The defaults are an A100's.
namespace warpsim {

constexpr BytesPerSecond megabytes_per_second(std::int64_t count) { return BytesPerSecond(count * 1'000'000); }

struct LinkConfig {
  BytesPerSecond bandwidth;  ///< in each direction
  double efficiency = 1;
  Picoseconds latency;
};

struct NvlinkConfig : LinkConfig {
  int gpus = 8;
};

struct HostConfig {
  Picoseconds call_time = nanoseconds(2200);
  Picoseconds queue_latency = nanoseconds(4100);
  Picoseconds wake_time = nanoseconds(27'000);
  BytesPerSecond memory_bandwidth = megabytes_per_second(200'000);
  // Zero sets no limit.
  BytesPerSecond pinned_to_device;
  BytesPerSecond pinned_to_host;
  Bytes burst;
  BytesPerSecond burst_to_host;
  BytesPerSecond pageable_to_device = megabytes_per_second(10'000);
  BytesPerSecond pageable_to_host = megabytes_per_second(10'000);
  BytesPerSecond small_pageable_to_device = megabytes_per_second(12'000);
};

/// The times are an H100's.
struct QueueConfig {
  Picoseconds gap = nanoseconds(1000);
  Picoseconds graph_gap = nanoseconds(60);
  Picoseconds hand_over = nanoseconds(200);
  Picoseconds event_time = nanoseconds(1250);
  Picoseconds engine_switch = nanoseconds(6000);
  Picoseconds inline_time = nanoseconds(730);
  Picoseconds device_copy_start = nanoseconds(1100);
  Picoseconds upload_start = nanoseconds(1750);
  Picoseconds row_time = nanoseconds(3);
};

/// What lies outside the GPU: the host and the links.
struct SystemConfig {
  int copy_engines = 3;
  double device_copy_efficiency = 0.84;
  LinkConfig pcie{megabytes_per_second(31'500), 0.85, nanoseconds(1650)};
  NvlinkConfig nvlink{{megabytes_per_second(300'000), 0.783, nanoseconds(2000)}};
  LinkConfig disk{megabytes_per_second(7000), 1, nanoseconds(100'000)};
  HostConfig host;
  QueueConfig queues;
};

/// In bytes a second.
inline double data_rate(const LinkConfig& link) { return link.bandwidth.real() * link.efficiency; }

inline bool nvlink_joins(const SystemConfig& system, int gpu, int other) {
  return system.nvlink.bandwidth.count() > 0 && gpu / system.nvlink.gpus == other / system.nvlink.gpus;
}

void declare(Settings& settings, SystemConfig& system);

/// Throws InputError for settings that contradict one another.
void check(const SystemConfig& system);

}  // namespace warpsim
