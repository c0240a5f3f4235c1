#include "cuda/calls.hpp"

namespace warpsim::cuda {
namespace {

void create_physical(Call& call, Pointer<Handle> result, std::uint64_t size, Pointer<MemoryProperties> given) {
  constexpr std::uint64_t kCompression = 0xff;
  const MemoryProperties properties = given.read();
  require(properties.type == MemoryProperties::kPinned);
  if ((properties.size_or_flags & kCompression) != 0) refuse("asks for compressible memory");
  result.write(call.driver.virtual_memory.create(gpu_at(call, properties.location, "virtual memory"), size));
  call.driver.time.spend(driver::cost::kAllocate, size);
}

void unmap(Call& call, Address address, std::uint64_t size) {
  call.driver.time.wait(call.thread, call.driver.streams.ends_in(0), false,
                        [&memory = call.driver.virtual_memory, address, size] { memory.unmap(address, size); });
}

void set_mapping_access(Call& call, Address address, std::uint64_t size, Pointer<AccessDescription> descriptions,
                        std::uint64_t count) {
  for (const auto& [location, flags] : descriptions.read(count)) {
    call.driver.virtual_memory.set_access(address, size, gpu_at(call, location, "a user of virtual memory"), flags);
  }
}

void get_mapping_access(Call& call, Pointer<std::uint64_t> result, Pointer<Location> location, Address address) {
  const Processor asked = processor_at(call, location.read());
  result.write(asked ? call.driver.virtual_memory.access_to(address, *asked) : 0);
}

void retain_physical(Call& call, Pointer<Handle> result, Address address) {
  const driver::Region* const mapping = call.driver.regions.find(address);
  require(mapping != nullptr && mapping->kind == driver::RegionKind::Virtual);
  result.write(mapping->owner);
  ++call.driver.virtual_memory[mapping->owner].references;
}

void get_physical_properties(Call& call, Pointer<MemoryProperties> result, Handle physical) {
  result.write({.type = MemoryProperties::kPinned,
                .location = {Location::Type::Device, call.driver.virtual_memory[physical].gpu}});
}

}  // namespace

void add_virtual_memory_calls(CallTable& calls) {
  // The address that a program would like is a hint, which it must be ready to do without.
  calls.add({"cuMemAddressReserve"},
            [](Call& call, Pointer<Address> result, std::uint64_t size, std::uint64_t alignment) {
              result.write(call.driver.virtual_memory.reserve(size, alignment));
            });
  calls.add({"cuMemAddressFree"}, [](Call& call, Address address, std::uint64_t size) {
    call.driver.virtual_memory.unreserve(address, size);
  });
  calls.add({"cuMemCreate"}, create_physical);
  calls.add({"cuMemRelease"}, [](Call& call, Handle physical) { call.driver.virtual_memory.release(physical); });
  calls.add({"cuMemMap"}, [](Call& call, Address address, std::uint64_t size, std::uint64_t offset, Handle physical) {
    call.driver.virtual_memory.map(address, size, offset, physical);
  });
  calls.add({"cuMemUnmap"}, unmap);
  calls.add({"cuMemSetAccess"}, set_mapping_access);
  calls.add({"cuMemGetAccess"}, get_mapping_access);
  calls.add({"cuMemRetainAllocationHandle"}, retain_physical);
  calls.add({"cuMemGetAllocationPropertiesFromHandle"}, get_physical_properties);
  calls.add({"cuMemGetAllocationGranularity"},
            [](Call&, Pointer<std::uint64_t> result) { result.write(driver::VirtualMemory::kGranularity); });
}

}  // namespace warpsim::cuda
