#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "runtime/device.hpp"
#include "runtime/page_placement.hpp"
#include "runtime/registered_memory.hpp"
#include "runtime/simulated_buffer.hpp"

namespace warpsim {

struct MemoryPlace {
  MemoryKind kind = MemoryKind::PageableHost;
  int gpu = 0;

  [[nodiscard]] bool is_on_gpu() const { return kind == MemoryKind::Device || kind == MemoryKind::Managed; }
};

/// The contents of the one address space that a host and its GPUs share, and what each GPU can reach of it.
class UnifiedMemory {
 public:
  /// `placement` must outlive this.
  UnifiedMemory(Bytes capacity, int gpus, const AddressSource& addresses, PagePlacement& placement);

  /// Addresses in no buffer are this program's from now on. Null for none.
  void attach(const HostMemory* host) { host_ = host; }
  [[nodiscard]] DeviceMemory& of_gpu(int gpu) { return gpus_.at(static_cast<std::size_t>(gpu)); }

  /// A GPU's kernels reach its own buffers, and no other until `grant`. Throws InputError when the GPU is full.
  DeviceAddress allocate(const Allocation& allocation);
  /// Addresses with no memory.
  DeviceAddress reserve(std::uint64_t size, std::uint64_t alignment = 0) { return addresses_->take(size, alignment); }
  /// A buffer at reserved addresses. It takes none of a GPU's room, and no kernel reaches it yet.
  void place(const Allocation& allocation, DeviceAddress address);
  /// Its bytes become those of a file, as exec::Allocation::share says. It may be a module's variable.
  void share(DeviceAddress buffer, int file, std::uint64_t offset);
  void register_host(DeviceAddress address, std::uint64_t size);
  /// Of any buffer, or registered range.
  void grant(DeviceAddress buffer, int gpu, bool reaches = true);
  /// Lets a GPU reach the variable of another's module, until just before that is unloaded.
  void lend_variable(DeviceAddress variable, int gpu, bool reaches);
  void free(DeviceAddress buffer);

  [[nodiscard]] MemoryPlace place_of(DeviceAddress address) const;

  // A range may run on into an adjoining buffer. These two return false if it leaves all memory.
  bool read(DeviceAddress from, std::span<std::byte> bytes) const;
  bool write(DeviceAddress to, std::span<const std::byte> bytes);
  void carry_out(const Transfer& transfer);
  /// Whether a transfer has left it since this was last asked.
  bool take_failure() { return std::exchange(has_failed_, false); }

  /// Within one buffer.
  [[nodiscard]] Contents snapshot(DeviceAddress from, Bytes size) const;
  void overwrite(DeviceAddress to, const Contents& with);

  [[nodiscard]] bool has_registered() const { return !registered_.empty(); }
  [[nodiscard]] bool has_been_shared_by_gpus() const { return has_been_shared_by_gpus_; }
  /// See RegisteredMemory::exchange.
  void exchange_registered();

 private:
  struct Entry {
    SimulatedBuffer buffer;
    bool takes_room = false;
  };
  /// What lies at an address. With neither pointer, it is the program's.
  struct Stretch {
    const SimulatedBuffer* buffer = nullptr;
    exec::Allocation* pages = nullptr;  ///< a module's variable has only these
    Bytes offset;
    Bytes size;  ///< from there on, and no more than was asked for
  };

  [[nodiscard]] Stretch stretch_at(DeviceAddress address, Bytes size) const;
  [[nodiscard]] SimulatedBuffer& changed(const Stretch& stretch);
  [[nodiscard]] const std::shared_ptr<exec::Allocation>& pages_of(DeviceAddress buffer) const;
  void carry_out_with_tiles(const Transfer& transfer);
  void copy_row(DeviceAddress to, DeviceAddress from, Bytes size);
  void fill_row(DeviceAddress to, Bytes size, const std::vector<std::byte>& pattern);

  std::shared_ptr<AddressSource> addresses_;
  /// For buffers that no kernel will reach, which would only lengthen the GPUs' tables.
  AddressSource unreachable_addresses_{0x0100'0000'0000'0000};
  PagePlacement& placement_;
  const HostMemory* host_ = nullptr;
  std::deque<DeviceMemory> gpus_;
  std::map<DeviceAddress, Entry> buffers_;
  std::map<DeviceAddress, RegisteredMemory> registered_;
  bool has_failed_ = false;
  bool has_been_shared_by_gpus_ = false;
};

}  // namespace warpsim
