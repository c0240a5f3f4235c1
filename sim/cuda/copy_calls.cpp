#include <fmt/format.h>

#include "cuda/transfers.hpp"
#include "driver/arrays.hpp"
#include "driver/memory_operations.hpp"
#include "driver/stream_operations.hpp"

namespace warpsim::cuda {
namespace {

using Size = std::uint64_t;

/// Adds a call and its Async form, which takes a stream after the same parameters.
template <class Work, class... Parameters>
void add_both_forms(CallTable& calls, std::string_view name, std::string_view async_name,
                    Work (*describe)(Call&, Parameters...)) {
  const auto carry_out = [](Call& call, const Work& work, std::optional<Handle> stream) {
    if constexpr (std::is_same_v<Work, CopyWork>) {
      copy(call, work, stream);
    } else {
      fill(call, work, stream);
    }
  };
  calls.add({name}, [=](Call& call, Parameters... parameters) { carry_out(call, describe(call, parameters...), {}); });
  if (async_name.empty()) return;
  calls.add({async_name}, [=](Call& call, Parameters... parameters, Handle stream) {
    carry_out(call, describe(call, parameters...), stream);
  });
}

template <CopyKind kKind>
CopyWork copy_of_kind(Call& call, Address to, Address from, Size size) {
  return linear_copy(call, to, from, size, kKind);
}

CopyWork copy_between_gpus(Call& call, Address to, int to_gpu, Address from, int from_gpu, Size size) {
  require_gpu(call.driver, to_gpu);
  require_gpu(call.driver, from_gpu);
  return linear_copy(call, to, from, size, CopyKind::DeviceToDevice);
}

CopyWork copy_between_contexts(Call& call, Address to, Handle /*context*/, Address from, Handle /*context*/,
                               Size size) {
  return linear_copy(call, to, from, size, CopyKind::DeviceToDevice);
}

CopyWork copy_3d_between_gpus(Call& call, Pointer<RuntimePeerCopy3d> description) {
  const RuntimePeerCopy3d peer = description.read();
  require_gpu(call.driver, peer.to_gpu);
  require_gpu(call.driver, peer.from_gpu);
  return copy_of(call, RuntimeCopy3d{peer.from, peer.to, peer.extent, CopyKind::DeviceToDevice});
}

CopyWork copy_2d(Call& call, Pointer<DriverCopy2d> description) { return copy_of(call, description.read()); }

Box array_rows(Call& call, Handle array, Size x, Size y, Size width, Size height) {
  return box_in(call.driver.textures.arrays[array], {x, y, 0}, {width, height});
}

Box array_line(Call& call, Handle array, Size x, Size y, Size size) {
  return line_in(call.driver.textures.arrays[array], {x, y, 0}, size);
}

CopyWork rows_to_array(Call& call, Handle to, Size x, Size y, Address from, Size pitch, Size width, Size height,
                       CopyKind kind) {
  return copy_of_rows(call, array_rows(call, to, x, y, width, height), {from, {width, height}, pitch}, kind);
}

CopyWork rows_from_array(Call& call, Address to, Size pitch, Handle from, Size x, Size y, Size width, Size height,
                         CopyKind kind) {
  return copy_of_rows(call, {to, {width, height}, pitch}, array_rows(call, from, x, y, width, height), kind);
}

CopyWork rows_between_arrays(Call& call, Handle to, Size to_x, Size to_y, Handle from, Size x, Size y, Size width,
                             Size height, CopyKind kind) {
  return copy_of_rows(call, array_rows(call, to, to_x, to_y, width, height),
                      array_rows(call, from, x, y, width, height), kind);
}

CopyWork line_to_array(Call& call, Handle to, Size x, Size y, Address from, Size size, CopyKind kind) {
  return stated_copy(call, array_line(call, to, x, y, size), line_at(from, size), kind);
}

CopyWork line_from_array(Call& call, Address to, Handle from, Size x, Size y, Size size, CopyKind kind) {
  return stated_copy(call, line_at(to, size), array_line(call, from, x, y, size), kind);
}

CopyWork line_between_arrays(Call& call, Handle to, Size to_x, Size to_y, Handle from, Size x, Size y, Size size,
                             CopyKind kind) {
  return stated_copy(call, array_line(call, to, to_x, to_y, size), array_line(call, from, x, y, size), kind);
}

// The driver's forms stay within an array's first row.
template <CopyKind kKind>
CopyWork row_to_array(Call& call, Handle to, Size x, Address from, Size size) {
  return rows_to_array(call, to, x, 0, from, size, size, 1, kKind);
}

template <CopyKind kKind>
CopyWork row_from_array(Call& call, Address to, Handle from, Size x, Size size) {
  return rows_from_array(call, to, size, from, x, 0, size, 1, kKind);
}

CopyWork row_between_arrays(Call& call, Handle to, Size to_x, Handle from, Size x, Size size) {
  return rows_between_arrays(call, to, to_x, 0, from, x, 0, size, 1, CopyKind::DeviceToDevice);
}

void copy_batch(Call& call, Pointer<Address> targets, Pointer<Address> sources, Pointer<Size> sizes, Size count,
                Handle stream) {
  require(count > 0 && !call.stream(stream).is_default);
  const std::vector<Address> to = targets.read(count);
  const std::vector<Address> from = sources.read(count);
  const std::vector<Size> size = sizes.read(count);
  std::vector<CopyWork> copies;
  copies.reserve(count);
  for (Size i = 0; i < count; ++i) copies.push_back(linear_copy(call, to[i], from[i], size[i], CopyKind::Inferred));
  // Only one wait can stand, so any copy that must be waited for stands for the whole batch.
  bool must_wait = false;
  for (const CopyWork& work : copies) {
    copy(call, work, stream);
    must_wait = must_wait || (call.thread.wait && !call.thread.wait->brings_gpu_up);
  }
  if (must_wait) await_stream(call, call.stream(stream));
}

template <std::uint32_t kElementBytes>
FillWork fill_rows(Call& call, Address to, Size pitch, std::uint32_t value, Size width, Size height) {
  return fill_of(call, {to, pitch, value, kElementBytes, width, height});
}

template <std::uint32_t kElementBytes>
FillWork fill_line(Call& call, Address to, std::uint32_t value, Size count) {
  return fill_rows<kElementBytes>(call, to, count * kElementBytes, value, count, 1);
}

FillWork fill_3d(Call& call, Pointer<PitchedPointer> to, std::uint32_t value, Pointer<Extent> extent) {
  return checked_fill(call.driver, box_at(to.read(), extent.read()), value, 1);
}

template <std::uint32_t kElementBytes>
void add_driver_fills(CallTable& calls) {
  constexpr int kBits = 8 * kElementBytes;
  add_both_forms(calls, fmt::format("cuMemsetD{}_v2", kBits), fmt::format("cuMemsetD{}Async", kBits),
                 fill_line<kElementBytes>);
  add_both_forms(calls, fmt::format("cuMemsetD2D{}_v2", kBits), fmt::format("cuMemsetD2D{}Async", kBits),
                 fill_rows<kElementBytes>);
}

}  // namespace

void add_copy_calls(CallTable& calls) {
  const auto add = [&](std::string_view name, auto describe, std::string_view version = "") {
    add_both_forms(calls, fmt::format("{}{}", name, version), fmt::format("{}Async{}", name, version), describe);
  };
  add("cudaMemcpy", linear_copy);
  add("cudaMemcpy2D", pitched_copy);
  add("cudaMemcpy3D", read_copy_3d);
  add("cudaMemcpyPeer", copy_between_gpus);
  add("cudaMemcpy3DPeer", copy_3d_between_gpus);
  add("cudaMemcpyToSymbol", copy_to_symbol);
  add("cudaMemcpyFromSymbol", copy_from_symbol);
  add("cudaMemcpy2DToArray", rows_to_array);
  add("cudaMemcpy2DFromArray", rows_from_array);
  add_both_forms(calls, "cudaMemcpy2DArrayToArray", "", rows_between_arrays);
  add("cudaMemcpyToArray", line_to_array);
  add("cudaMemcpyFromArray", line_from_array);
  add_both_forms(calls, "cudaMemcpyArrayToArray", "", line_between_arrays);
  add("cudaMemset", fill_line<1>);
  add("cudaMemset2D", fill_rows<1>);
  add("cudaMemset3D", fill_3d);

  add("cuMemcpy", copy_of_kind<CopyKind::Inferred>);
  add("cuMemcpyHtoD", copy_of_kind<CopyKind::HostToDevice>, "_v2");
  add("cuMemcpyDtoH", copy_of_kind<CopyKind::DeviceToHost>, "_v2");
  add("cuMemcpyDtoD", copy_of_kind<CopyKind::DeviceToDevice>, "_v2");
  add("cuMemcpy2D", copy_2d, "_v2");
  add_both_forms(calls, "cuMemcpy2DUnaligned_v2", "", copy_2d);
  add("cuMemcpy3D", read_copy_3d, "_v2");
  add("cuMemcpyPeer", copy_between_contexts);
  add("cuMemcpy3DPeer", read_copy_3d);
  add("cuMemcpyHtoA", row_to_array<CopyKind::HostToDevice>, "_v2");
  add("cuMemcpyAtoH", row_from_array<CopyKind::DeviceToHost>, "_v2");
  add_both_forms(calls, "cuMemcpyDtoA_v2", "", row_to_array<CopyKind::DeviceToDevice>);
  add_both_forms(calls, "cuMemcpyAtoD_v2", "", row_from_array<CopyKind::DeviceToDevice>);
  add_both_forms(calls, "cuMemcpyAtoA_v2", "", row_between_arrays);
  add_driver_fills<1>(calls);
  add_driver_fills<2>(calls);
  add_driver_fills<4>(calls);

  // Their attributes only say when the sources may be read, and where they are likely to be.
  calls.add({"cudaMemcpyBatchAsync", "cuMemcpyBatchAsync_v2"},
            [](Call& call, Pointer<Address> to, Pointer<Address> from, Pointer<Size> sizes, Size count, Address,
               Address, Size, Handle stream) { copy_batch(call, to, from, sizes, count, stream); });
  calls.add({"cudaMemcpyBatchAsync@12", "cuMemcpyBatchAsync"},
            [](Call& call, Pointer<Address> to, Pointer<Address> from, Pointer<Size> sizes, Size count, Address,
               Address, Size, Address /*failed*/, Handle stream) { copy_batch(call, to, from, sizes, count, stream); });
}

}  // namespace warpsim::cuda
