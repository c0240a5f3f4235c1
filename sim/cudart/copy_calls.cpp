#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "cudart/calls.hpp"
#include "runtime/box.hpp"

namespace warpsim::cudart {
namespace {

/// The stream of an Async call. The others use the default stream, and mostly wait.
using AsyncStream = std::optional<Address>;

bool is_empty(const Extent& extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

const Region* region_of(const Context& context, const Box& box) {
  const auto product = [](std::uint64_t a, std::uint64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
  require(product(box.extent.height, box.pitch) + product(box.extent.depth, box.slice_pitch) < 0x1p62);
  return context.space.checked(box.address, box.span());
}

void enqueue_change(Context& context, const Change& change, const Transfer& transfer, AsyncStream stream, bool waits) {
  const Mark end = context.streams.enqueue(context.stream(stream.value_or(0)), [&](const Stream& into) {
    const auto on_done = context.saver == nullptr ? nullptr : context.saver->add_change(into, change);
    context.device.transfer(into, transfer);
    if (on_done) context.device.call_host(into, on_done);
  });
  if (waits) context.wait_for(end);
}

void copy_box(Context& context, const Box& to, const Box& from, CopyKind kind, AsyncStream stream) {
  require(kind <= CopyKind::Inferred, Error::InvalidMemcpyDirection);
  if (is_empty(to.extent)) return;
  const Region* target = region_of(context, to);
  const Region* source = region_of(context, from);
  // The addresses decide the direction. CUDA minds the kind only where it calls pageable memory the device's.
  require(target != nullptr || (kind != CopyKind::HostToDevice && kind != CopyKind::DeviceToDevice));
  require(source != nullptr || (kind != CopyKind::DeviceToHost && kind != CopyKind::DeviceToDevice));

  const bool to_gpu = target != nullptr && target->is_on_gpu();
  const bool from_gpu = source != nullptr && source->is_on_gpu();
  const bool pinned = target != nullptr && source != nullptr;
  const bool movement = to_gpu || from_gpu;
  const bool host_sees_neither = to_gpu && from_gpu && !target->is_shared() && !source->is_shared();
  const bool waits = !pinned || !movement || (!stream && !host_sees_neither);
  enqueue_change(context, {to, from}, {movement ? (to_gpu ? target : source)->name : "", to, from}, stream, waits);
}

void fill_box(Context& context, const Box& to, int value, AsyncStream stream) {
  if (is_empty(to.extent)) return;
  const Region* target = region_of(context, to);
  require(target != nullptr && to.extent.width <= to.pitch);
  const auto byte = static_cast<std::byte>(value);
  const bool waits = !stream && (target->is_shared() || !target->is_on_gpu());
  enqueue_change(context, {to, std::nullopt, byte}, {target->name, to, Transfer::Pattern{{byte}}}, stream, waits);
}

Box box_at(const PitchedPointer& pointer, const Extent& extent, const Extent& position = {0, 0, 0}) {
  const std::uint64_t slice = pointer.pitch * pointer.height;
  return {pointer.address + position.depth * slice + position.height * pointer.pitch + position.width, extent,
          pointer.pitch, slice};
}

Box part_of_variable(Context& context, Address symbol, std::uint64_t size, std::uint64_t offset) {
  const Region& variable = context.code.variable(symbol);
  require(offset <= variable.size && size <= variable.size - offset);
  return line_at(variable.address + offset, size);
}

/// Each call comes in two forms, which differ by a last parameter.
template <bool kIsAsync>
struct Transfers {
  static AsyncStream in(Address stream) { return kIsAsync ? AsyncStream(stream) : std::nullopt; }

  static void copy(Context& context, Address to, Address from, std::uint64_t size, CopyKind kind, Address stream) {
    copy_box(context, line_at(to, size), line_at(from, size), kind, in(stream));
  }

  static void copy_peer(Context& context, Address to, int to_gpu, Address from, int from_gpu, std::uint64_t size,
                        Address stream) {
    require(to_gpu == 0 && from_gpu == 0, Error::InvalidDevice);
    copy(context, to, from, size, CopyKind::DeviceToDevice, stream);
  }

  static void copy_2d(Context& context, Address to, std::uint64_t to_pitch, Address from, std::uint64_t from_pitch,
                      std::uint64_t width, std::uint64_t height, CopyKind kind, Address stream) {
    require(width <= std::min(to_pitch, from_pitch), height > 1 ? Error::InvalidPitchValue : Error::InvalidValue);
    copy_box(context, {to, {width, height}, to_pitch}, {from, {width, height}, from_pitch}, kind, in(stream));
  }

  static void copy_3d(Context& context, Pointer<Copy3d> request, Address stream) {
    const auto [from, to, extent, kind] = request.read();
    require(from.array == 0 && to.array == 0);
    require(extent.width <= std::min(to.pointer.pitch, from.pointer.pitch), Error::InvalidPitchValue);
    copy_box(context, box_at(to.pointer, extent, to.position), box_at(from.pointer, extent, from.position), kind,
             in(stream));
  }

  static void copy_to_symbol(Context& context, Address symbol, Address from, std::uint64_t size, std::uint64_t offset,
                             CopyKind kind, Address stream) {
    const Box to = part_of_variable(context, symbol, size, offset);
    require(kind != CopyKind::DeviceToHost && kind != CopyKind::HostToHost, Error::InvalidMemcpyDirection);
    copy_box(context, to, line_at(from, size), kind, in(stream));
  }

  static void copy_from_symbol(Context& context, Address to, Address symbol, std::uint64_t size, std::uint64_t offset,
                               CopyKind kind, Address stream) {
    const Box from = part_of_variable(context, symbol, size, offset);
    require(kind != CopyKind::HostToDevice && kind != CopyKind::HostToHost, Error::InvalidMemcpyDirection);
    copy_box(context, line_at(to, size), from, kind, in(stream));
  }

  static void fill(Context& context, Address to, int value, std::uint64_t size, Address stream) {
    fill_box(context, line_at(to, size), value, in(stream));
  }

  static void fill_2d(Context& context, Address to, std::uint64_t pitch, int value, std::uint64_t width,
                      std::uint64_t height, Address stream) {
    fill_box(context, {to, {width, height}, pitch}, value, in(stream));
  }

  static void fill_3d(Context& context, Pointer<PitchedPointer> to, int value, Pointer<Extent> extent, Address stream) {
    fill_box(context, box_at(to.read(), extent.read()), value, in(stream));
  }

  static void add_to(CallTable& calls) {
    const auto add = [&](std::string_view name, auto function) {
      calls.add({std::string(name) + (kIsAsync ? "Async" : "")}, function);
    };
    add("cudaMemcpy", copy);
    add("cudaMemcpyPeer", copy_peer);
    add("cudaMemcpy2D", copy_2d);
    add("cudaMemcpy3D", copy_3d);
    add("cudaMemcpyToSymbol", copy_to_symbol);
    add("cudaMemcpyFromSymbol", copy_from_symbol);
    add("cudaMemset", fill);
    add("cudaMemset2D", fill_2d);
    add("cudaMemset3D", fill_3d);
  }
};

}  // namespace

void add_copy_calls(CallTable& calls) {
  Transfers<false>::add_to(calls);
  Transfers<true>::add_to(calls);
}

}  // namespace warpsim::cudart
