#include "driver/driver.hpp"

#include <algorithm>
#include <utility>

#include "driver/capture.hpp"

namespace warpsim::driver {
namespace {

/// Releases the regions that `is_chosen`. A module's variables have gone with it.
template <class Chosen>
void release_regions(Driver& driver, const Chosen& is_chosen) {
  std::vector<Address> chosen;
  for (const auto& [address, region] : driver.regions.all()) {
    if (is_chosen(region)) chosen.push_back(address);
  }
  for (const Address address : chosen) {
    const Region removed = driver.regions.remove(address);
    driver.managed.forget(removed.range());
    driver.regions.release(removed);
  }
}

void empty_context(Driver& driver, Context& context) {
  if (!context.is_active) return;
  for (auto& [handle, other] : driver.contexts) {
    if (other.peers.contains(context.handle)) set_peer_access(driver, other, context, false);
  }
  for (const Handle peer : std::set(context.peers)) set_peer_access(driver, context, driver.contexts[peer], false);
  driver.libraries.unload_modules_of(context.handle);
  driver.textures.remove_those_of(context.handle);
  release_regions(driver, [&](const Region& region) { return region.context == context.handle; });
  for (const auto& [handle, stream] : driver.streams.all()) {
    if (stream.context == context.handle) abandon_capture(driver, stream);
  }
  driver.streams.remove_those_of(context.handle);
  driver.regions.give_room(context.gpu, as_size(context.own_memory));
  context = {.handle = context.handle,
             .gpu = context.gpu,
             .is_primary = context.is_primary,
             .retains = context.retains,
             .is_held_by_runtime = context.is_held_by_runtime};
}

}  // namespace

Driver::Driver(SimulatedDevice& simulated, Host& program, Observer& follower, WarningList& warning_list,
               TimingChoice choice)
    : device(simulated),
      config(device.system().config()),
      gpus(device.system().gpus()),
      host(program),
      observer(follower),
      warnings(warning_list),
      attribution(device.system().log(), std::move(choice)),
      time(device, observer),
      regions(device.system().memory(), gpus, host, observer),
      managed(device.system().placement(), regions, host, time),
      pools(handles, regions, time),
      virtual_memory(handles, regions, host),
      libraries(handles, device.system(), regions, host, time, observer),
      graphs(handles, regions, host),
      streams(handles, device, time, observer),
      textures(handles),
      contexts(handles) {
  device.system().memory().attach(&host);
  for (int gpu = 0; gpu < gpus; ++gpu)
    primary_contexts.push_back(contexts.add({.gpu = gpu, .is_primary = true}).handle);
}

void Driver::clear() {
  linkers.clear();
  for (auto& [handle, context] : contexts) {
    empty_context(*this, context);
    context.retains = 0;
    context.is_held_by_runtime = false;
    context.flags = 0;
  }
  contexts.remove_if([](const Context& context) { return !context.is_primary; });
  graphs.clear();
  libraries.clear();
  release_regions(*this, [](const Region& /*region*/) { return true; });
  pools.clear();
  virtual_memory.clear();
  regions.clear();
  is_initialized = false;
}

void Driver::fail(Error error) {
  fault = error;
  for (HostFunction& callback : std::exchange(callbacks, {})) {
    callback.status = error;
    host.call(callback);
  }
}

Context& Caller::context() const {
  if (thread.contexts.empty()) {
    require(starts_context, Error::InvalidContext);
    thread.contexts.push_back(driver.primary_contexts.front());
  }
  Context* const current = driver.contexts.find(thread.contexts.back());
  if (current != nullptr && starts_context && current->is_primary) {
    activate(driver, *current);
    if (!std::exchange(current->is_held_by_runtime, true) || current->retains == 0) ++current->retains;
  }
  require(current != nullptr && current->is_active, Error::ContextIsDestroyed);
  return *current;
}

ProgramStream& Caller::stream(Handle handle) const {
  constexpr Handle kLegacy = 1;
  constexpr Handle kPerThread = 2;
  if (handle == 0) handle = has_own_default_stream ? kPerThread : kLegacy;
  if (handle == kLegacy) return driver.streams[context().default_stream];
  if (handle != kPerThread) return driver.streams[handle];
  Handle& own = thread.own_streams[context().handle];
  if (driver.streams.all().find(own) == nullptr) own = driver.streams.create(context(), true, 0).handle;
  return driver.streams[own];
}

void require_gpu(const Driver& driver, int gpu) { require(gpu >= 0 && gpu < driver.gpus, Error::InvalidDevice); }

Context& primary_context(Driver& driver, int gpu) {
  require_gpu(driver, gpu);
  return driver.contexts[driver.primary_contexts[gpu]];
}

void activate(Driver& driver, Context& context) {
  // An H100's context takes this much, most of it for the stacks of all the threads that could be resident.
  constexpr std::int64_t kBytesOnH100 = 552'402'944;
  constexpr std::int64_t kThreadsOnH100 = std::int64_t{132} * 2048;
  if (context.is_active) return;
  const SmConfig& sm = driver.config.sm;
  const Bytes scaled(kBytesOnH100 * sm.count * sm.max_warps * sm.warp_size / kThreadsOnH100);
  context.own_memory = std::min(scaled, driver.config.memory.capacity / 8);
  driver.regions.take_room(context.gpu, as_size(context.own_memory));
  driver.time.spend_on_start_up(cost::kMakeContext);
  context.default_stream = driver.streams.create_default(context).handle;
  context.is_active = true;
}

void deactivate(const Caller& caller, Context& context, std::function<void()> then) {
  Driver& driver = caller.driver;
  // Other contexts' kernels may be using its memory.
  driver.time.wait(caller.thread, driver.streams.ends_in(0), false,
                   [&driver, handle = context.handle, then = std::move(then)] {
                     empty_context(driver, driver.contexts[handle]);
                     if (then) then();
                   });
}

void set_peer_access(Driver& driver, Context& context, const Context& peer, bool reaches) {
  require(context.peers.contains(peer.handle) != reaches,
          reaches ? Error::PeerAccessAlreadyEnabled : Error::PeerAccessNotEnabled);
  require(peer.gpu != context.gpu, Error::InvalidDevice);
  reaches ? void(context.peers.insert(peer.handle)) : void(context.peers.erase(peer.handle));
  for (const auto& [address, region] : driver.regions.all()) {
    if (region.kind == RegionKind::Device && region.context == peer.handle) {
      driver.regions.grant(region, context.gpu, reaches);
    }
  }
}

}  // namespace warpsim::driver
