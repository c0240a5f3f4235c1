#pragma once

#include <array>
#include <cstdint>

#include "runtime/box.hpp"

// The layouts of CUDA 13's public structs, so that warpsim builds with no toolkit. Fields that it leaves zero are
// grouped.
namespace warpsim::cudart {

/// An address in the program: of its own memory, of the GPU's, or a handle.
using Address = std::uint64_t;

struct Size3 {  // dim3
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

struct PitchedPointer {  // cudaPitchedPtr
  Address address = 0;
  std::uint64_t pitch = 0;
  std::uint64_t width = 0;
  std::uint64_t height = 0;
};

enum class CopyKind : std::uint32_t { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Inferred };

struct Copy3d {  // cudaMemcpy3DParms
  struct End {
    Address array;
    Extent position;
    PitchedPointer pointer;
  };
  End from;
  End to;
  Extent extent;
  CopyKind kind;
};

struct LaunchConfiguration {  // cudaLaunchConfig_t
  Size3 grid;
  Size3 block;
  std::uint64_t shared = 0;
  Address stream = 0;
  Address attributes = 0;
  std::uint32_t attribute_count = 0;
};

struct LaunchAttribute {  // cudaLaunchAttribute
  std::uint32_t id;
  alignas(8) std::array<std::uint32_t, 16> value;
};

struct PointerAttributes {  // cudaPointerAttributes
  int type = 0;
  int device = 0;
  Address device_pointer = 0;
  Address host_pointer = 0;
  std::array<std::int64_t, 8> reserved{};
};

struct FunctionAttributes {  // cudaFuncAttributes
  std::int64_t static_shared = 0;
  std::int64_t constant = 0;
  std::int64_t local = 0;
  int max_threads = 0;
  int registers = 0;
  int ptx_version = 0;
  int binary_version = 0;
  int cache_mode = 0;
  int max_dynamic_shared = 0;
  int preferred_carve_out = 0;
  std::array<int, 22> clusters_and_reserved{};
};

struct DeviceProperties {  // cudaDeviceProp
  std::array<char, 256> name;
  std::array<char, 28> identifiers;
  std::int64_t total_memory;
  std::int64_t shared_per_block;
  int registers_per_block;
  int warp_size;
  std::int64_t max_pitch;
  int max_block_threads;
  std::array<int, 3> max_block;
  std::array<int, 3> max_grid;
  std::int64_t constant_memory;
  int major;
  int minor;
  std::int64_t texture_alignment;
  std::int64_t texture_pitch_alignment;
  int sm_count;
  int integrated;
  int maps_host_memory;
  std::array<int, 39> texture_and_surface_limits;
  std::int64_t surface_alignment;
  int concurrent_kernels;
  std::array<int, 5> ecc_pci_and_tcc;
  int copy_engines;
  int unified_addressing;
  int memory_bus_bits;
  int l2_size;
  int persisting_l2_size;
  int max_sm_threads;
  int stream_priorities;
  int caches_global_in_l1;
  int caches_local_in_l1;
  std::int64_t shared_per_sm;
  int registers_per_sm;
  int managed_memory;
  std::array<int, 4> boards_and_pageable_access;
  int concurrent_managed_access;
  int compute_preemption;
  int registered_memory_pointers;
  int cooperative_launch;
  std::int64_t shared_per_block_opt_in;
  std::array<int, 2> host_page_tables;
  int max_sm_blocks;
  int access_policy_window;
  std::int64_t reserved_shared_per_block;
  int host_register;
  std::array<int, 3> sparse_read_only_and_semaphores;
  int memory_pools;
  std::array<int, 71> interoperation_and_reserved;
};

static_assert(sizeof(DeviceProperties) == 1008 && sizeof(FunctionAttributes) == 144 &&
              sizeof(PointerAttributes) == 88 && sizeof(LaunchAttribute) == 72);

}  // namespace warpsim::cudart
