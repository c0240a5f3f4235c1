#include "runtime/page_placement.hpp"

#include <fmt/format.h>

#include "runtime/simulated_system.hpp"
#include "warpsim/errors.hpp"

namespace warpsim {
namespace {

TransferPath path_between(const Topology& topology, Processor from, Processor to, Bytes size) {
  if (from && to) return topology.peer_to_peer(*from, *to, true);
  return to ? topology.host_to_device(*to, true) : topology.device_to_host(from.value_or(0), true, size);
}

}  // namespace

PagePlacement::PagePlacement(SimulatedSystem& system)
    : system_(system),
      migrator_(system.config(), [&system](int gpu) { return system.memory().of_gpu(gpu).free_bytes(); }) {}

void PagePlacement::map(int gpu, AddressRange range, MemoryKind kind, int owner) {
  if (kind == MemoryKind::Managed && system_.gpus() > kMostManagedGpus) {
    throw InputError(fmt::format("managed memory is not modelled for more than {} GPUs", kMostManagedGpus));
  }
  mapped_by_[range.address].insert(gpu);
  if (kind == MemoryKind::Managed) {
    migrator_.table().add_managed(range);
  } else {
    migrator_.table().add(range, kind == MemoryKind::Device ? Processor(owner) : std::nullopt);
  }
}

void PagePlacement::unmap(int gpu, AddressRange range) {
  std::set<int>& gpus = mapped_by_[range.address];
  const bool was_mapped = gpus.erase(gpu) > 0;
  if (!gpus.empty()) return;
  mapped_by_.erase(range.address);
  if (was_mapped) migrator_.free(range.address);
}

void PagePlacement::advise(AddressRange range, Advice advice, Processor processor, bool holds) {
  migrator_.advise(range, advice, processor, holds);
}

void PagePlacement::prefetch(const Stream& stream, AddressRange range, Processor to,
                             const std::function<void()>& on_arrival) {
  const Picoseconds now = system_.scheduler().now();
  const Migration migration = migrator_.prefetch(range, to, now);
  std::vector<std::size_t> entries;
  for (const auto& [way, size] : migration.moved) {
    const SystemResource link = path_between(system_.topology(), way.first, way.second, size).slowest;
    entries.push_back(system_.log().add(TransferResult{.kind = TransferResult::Kind::Prefetch,
                                                       .buffer = "managed",
                                                       .bytes = size,
                                                       .gpu = stream.gpu,
                                                       .stream = stream.name,
                                                       .link = std::string(kSystemResourceNames[link])}));
  }
  if (to && !migration.moved.empty()) {
    system_.leave(*to, {Footprint::Agent::Migration, {}, {range.address, range.end() - range.address}});
  }
  system_.scheduler().at(now + migration.duration, [this, entries, now, on_arrival] {
    for (const std::size_t entry : entries) system_.log().finish_transfer(entry, now, system_.scheduler().now());
    on_arrival();
  });
}

Picoseconds PagePlacement::touch_from_host(AddressRange range) { return migrator_.touch_from_host(range).duration; }

std::vector<AddressRange> PagePlacement::absent_from_host(AddressRange allocation) {
  std::vector<AddressRange> runs;
  const Mapping& mapping = *migrator_.table().find(allocation);
  for (std::size_t index = 0; index < mapping.pages.size(); ++index) {
    if (!mapping.pages[index].serves(std::nullopt, false)) extend_runs(runs, mapping.page_range(index));
  }
  return runs;
}

void PagePlacement::count_link_use() {
  const auto count = [this](const Crossings& crossings) {
    for (const auto& [way, size] : crossings) {
      system_.network().count(path_between(system_.topology(), way.first, way.second, size).route, size);
    }
  };
  count(migrator_.moved());
  for (int gpu = 0; gpu < system_.gpus(); ++gpu) count(system_.gpu(gpu).surroundings().accessed);
}

}  // namespace warpsim
