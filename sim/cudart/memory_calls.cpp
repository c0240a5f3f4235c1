#include <algorithm>

#include "cudart/calls.hpp"
#include "support/arithmetic.hpp"
#include "support/error.hpp"

namespace warpsim::cudart {
namespace {

void allocate_into(Context& context, Pointer<Address> result, RegionKind kind, std::uint64_t size) {
  result.write(0);
  if (size == 0) return;
  const Region& region = context.space.allocate(kind, size);
  if (context.saver != nullptr) context.saver->add_buffer(region);
  result.write(region.address);
}

void allocate_device(Context& context, Pointer<Address> result, std::uint64_t size) {
  allocate_into(context, result, RegionKind::Device, size);
}

void allocate_pinned(Context& context, Pointer<Address> result, std::uint64_t size) {
  allocate_into(context, result, RegionKind::Pinned, size);
}

void allocate_pinned_with_flags(Context& context, Pointer<Address> result, std::uint64_t size, unsigned flags) {
  constexpr unsigned kPortableMappedOrWriteCombined = 7;
  require(flags <= kPortableMappedOrWriteCombined);
  allocate_pinned(context, result, size);
}

void allocate_managed(Context& context, Pointer<Address> result, std::uint64_t size, unsigned attachment) {
  require(attachment == 1 || attachment == 2);
  allocate_into(context, result, RegionKind::Managed, size);
}

/// Returns the pitch.
std::uint64_t allocate_rows(Context& context, Pointer<Address> result, const Extent& extent) {
  constexpr std::uint64_t kPitchUnit = 512;
  const double rough_size = (static_cast<double>(extent.width) + kPitchUnit) * static_cast<double>(extent.height) *
                            static_cast<double>(extent.depth);
  require(rough_size < 0x1p62, Error::MemoryAllocation);
  const std::uint64_t pitch = round_up(extent.width, kPitchUnit);
  allocate_device(context, result, pitch * extent.height * extent.depth);
  return pitch;
}

void allocate_pitched(Context& context, Pointer<Address> result, Pointer<std::uint64_t> pitch, std::uint64_t width,
                      std::uint64_t height) {
  pitch.write(allocate_rows(context, result, {width, height}));
}

void allocate_3d(Context& context, Pointer<PitchedPointer> result, Pointer<Extent> wanted) {
  const Extent extent = wanted.read();
  const std::uint64_t pitch = allocate_rows(context, {context.process, result.address}, extent);
  result.write({result.read().address, pitch, extent.width, extent.height});
}

void require_allocation(const Context& context, Address address, std::initializer_list<RegionKind> kinds,
                        Error otherwise = Error::InvalidValue) {
  const Region* region = context.space.find(address);
  require(region != nullptr && region->address == address && std::ranges::count(kinds, region->kind) > 0, otherwise);
}

void free_after_waiting(Context& context, Address address, std::initializer_list<RegionKind> kinds) {
  if (address == 0) return;
  require_allocation(context, address, kinds);
  context.wait_for_all();
  context.space.release(context.space.remove(address));
}

void free_device(Context& context, Address address) {
  free_after_waiting(context, address, {RegionKind::Device, RegionKind::Managed});
}

void free_pinned(Context& context, Address address) { free_after_waiting(context, address, {RegionKind::Pinned}); }

void free_in_stream(Context& context, Address address, Address stream) {
  if (address == 0) return;
  require_allocation(context, address, {RegionKind::Device});
  context.streams.enqueue(context.stream(stream), [&](const Stream& into) {
    context.device.call_host(
        into, [&space = context.space, region = context.space.remove(address)] { space.release(region); });
  });
}

void register_host(Context& context, Address address, std::uint64_t size) {
  require(address != 0 && size > 0 && !is_device_address(address));
  require(!context.space.overlaps(address, size), Error::HostMemoryAlreadyRegistered);
  context.space.add({address, size, RegionKind::Registered, "registered"});
}

void unregister_host(Context& context, Address address) {
  require_allocation(context, address, {RegionKind::Registered}, Error::HostMemoryNotRegistered);
  context.wait_for_all();
  context.space.remove(address);
}

void get_device_pointer(Context& context, Pointer<Address> result, Address host) {
  const Region* region = context.space.find(host);
  if (region != nullptr && region->kind == RegionKind::Registered) {
    throw InputError("kernels cannot reach memory from cudaHostRegister; allocate it with cudaHostAlloc");
  }
  require(region != nullptr && region->is_shared());
  result.write(host);
}

void get_pointer_attributes(Context& context, Pointer<PointerAttributes> result, Address address) {
  enum MemoryType : std::uint8_t { Unregistered, Host, Device, Managed };
  constexpr int kNoDevice = -2;
  const Region* region = context.space.find(address);
  if (region == nullptr) return result.write({Unregistered, kNoDevice, 0, address});
  const MemoryType type = region->kind == RegionKind::Managed ? Managed : region->is_on_gpu() ? Device : Host;
  result.write({type, 0, region->kind == RegionKind::Registered ? 0 : address, type == Device ? 0 : address});
}

void get_memory_info(Context& context, Pointer<std::int64_t> free, Pointer<std::int64_t> total) {
  if (free.address != 0) free.write(context.device.system().memory().of_gpu(0).free_bytes().count());
  if (total.address != 0) total.write(context.gpu.memory.capacity.count());
}

void advise_on_managed(Context& context, Address address, std::uint64_t size) {
  const Region* region = context.space.checked(address, size);
  require(region != nullptr && region->kind == RegionKind::Managed);
}

void get_memory_pool(Context& /*context*/, Pointer<Address> result) {
  constexpr Address kTheOnlyPool = 0x10;
  result.write(kTheOnlyPool);
}

}  // namespace

void add_memory_calls(CallTable& calls) {
  calls.add({"cudaMalloc", "cudaMallocAsync", "cudaMallocFromPoolAsync"}, allocate_device);
  calls.add({"cudaMallocHost"}, allocate_pinned);
  calls.add({"cudaHostAlloc"}, allocate_pinned_with_flags);
  calls.add({"cudaMallocManaged"}, allocate_managed);
  calls.add({"cudaMallocPitch"}, allocate_pitched);
  calls.add({"cudaMalloc3D"}, allocate_3d);
  calls.add({"cudaFree"}, free_device);
  calls.add({"cudaFreeHost"}, free_pinned);
  calls.add({"cudaFreeAsync"}, free_in_stream);
  calls.add({"cudaHostRegister"}, register_host);
  calls.add({"cudaHostUnregister"}, unregister_host);
  calls.add({"cudaHostGetDevicePointer"}, get_device_pointer);
  calls.add_host_only({"cudaPointerGetAttributes"}, get_pointer_attributes);
  calls.add({"cudaMemGetInfo"}, get_memory_info);
  calls.add({"cudaMemAdvise", "cudaMemPrefetchAsync"}, advise_on_managed);
  calls.add({"cudaDeviceGetDefaultMemPool", "cudaDeviceGetMemPool"}, get_memory_pool);
  calls.add({"cudaMemPoolSetAttribute", "cudaMemPoolTrimTo", "cudaStreamAttachMemAsync"}, accept);
}

}  // namespace warpsim::cudart
