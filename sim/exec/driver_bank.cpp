#include "exec/driver_bank.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/arithmetic.hpp"
#include "warpsim/errors.hpp"

namespace warpsim::exec {
namespace {

// Where code from CUDA 13.0 looks for each thing, as its disassembly shows.
constexpr std::uint32_t kBlockSizeAt = 0x0;
constexpr std::uint32_t kGridSizeAt = 0xc;
constexpr std::uint32_t kSharedWindowAt = 0x18;
constexpr std::uint32_t kLocalWindowAt = 0x20;
constexpr std::uint32_t kStackTopAt = 0x28;
constexpr std::uint32_t kDynamicSharedSizeAt = 0x2c;
constexpr std::uint32_t kGridIdAt = 0x30;
constexpr std::uint32_t kSmCountAt = 0x10c;
constexpr std::uint32_t kReservedSharedSizeAt = 0x114;

namespace sm80 {
constexpr std::uint32_t kBankAddressAt = 0x40;
constexpr std::uint32_t kConstantVariablesAt = 0x50;
constexpr std::uint32_t kGridBarrierAt = 0x8c;
constexpr std::uint32_t kReservedSharedOffsetsAt = 0x120;
constexpr std::uint32_t kParametersEndAt = 0x12c;
}  // namespace sm80

namespace sm90 {
constexpr std::uint32_t kGridBarrierAt = 0x44;
constexpr std::uint32_t kReservedSharedEndAt = 0x68;
constexpr std::uint32_t kConstantVariablesAt = 0xd0;
constexpr std::uint32_t kAggregateSharedSizeAt = 0x13c;
constexpr std::uint32_t kClusterSizeAt = 0x144;
constexpr std::uint32_t kClusterSizeReciprocalAt = 0x150;
constexpr std::uint32_t kClusterCountAt = 0x15c;
constexpr std::uint32_t kClusterBlocksAt = 0x188;
constexpr std::uint32_t kParameterRangeAt = 0x198;
}  // namespace sm90

constexpr std::uint32_t kReservedSharedBytes = 1024;
constexpr std::uint32_t kSharedAllocationUnit = 128;

std::array<std::uint32_t, 3> as_words(const Dim3& size) {
  return {static_cast<std::uint32_t>(size.x), static_cast<std::uint32_t>(size.y), static_cast<std::uint32_t>(size.z)};
}

/// Compilers widen neighbouring accesses up to 16 bytes.
std::uint32_t padded(Bytes size) { return static_cast<std::uint32_t>(round_up<std::int64_t>(size.count(), 16)); }

}  // namespace

template <class T>
void DriverBank::put(std::uint32_t offset, const T& value) {
  std::memcpy(&bytes_[offset], &value, sizeof value);
}

DriverBank::DriverBank(const BoundProgram& code, const KernelLaunch& request, DeviceMemory& memory)
    : code_(code),
      request_(request),
      memory_(memory),
      bytes_(kConstantBankBytes),
      local_bytes_(padded(code.program->local_per_thread)),
      own_shared_begin_(padded(code.program->shared_base)),
      own_shared_end_(own_shared_begin_ + padded(code.program->static_shared) + padded(request.shape.dynamic_shared)),
      shared_bytes_(own_shared_end_) {
  const Program& program = *code.program;
  if (program.parameter_base + request.parameters.size() > bytes_.size()) {
    throw InputError(fmt::format("the parameters of kernel {} do not fit in constant memory", program.name));
  }
  std::ranges::copy(request.parameters, bytes_.begin() + program.parameter_base);
  put(kBlockSizeAt, as_words(request.shape.block));
  put(kGridSizeAt, as_words(request.shape.grid));
  put(kSharedWindowAt, kSharedWindow);
  put(kLocalWindowAt, kLocalWindow);
  put(kStackTopAt, local_bytes_);
  put(kDynamicSharedSizeAt, static_cast<std::uint32_t>(request.shape.dynamic_shared.count()));
  put(kGridIdAt, request.grid_id);
  put(kSmCountAt, request.sm_count);
  if (program.architecture.starts_with("sm_9")) {
    fill_for_sm90();
  } else {
    fill_for_sm80();
  }
  put(kReservedSharedSizeAt, kReservedSharedBytes);
}

std::uint32_t DriverBank::allocated_shared_bytes() const {
  return round_up(own_shared_end_ - own_shared_begin_, kSharedAllocationUnit) + kReservedSharedBytes;
}

// NOLINTNEXTLINE(bugprone-exception-escape): free throws only for an address that was never allocated
DriverBank::~DriverBank() {
  for (const DeviceAddress buffer : buffers_) memory_.free(buffer);
}

DeviceAddress DriverBank::allocate(std::string name, std::size_t size) {
  return buffers_.emplace_back(memory_.allocate(std::move(name), as_bytes(size)));
}

/// The high word comes first.
void DriverBank::put_grid_barrier(std::uint32_t offset) {
  if (!is_read(offset)) return;
  lacks_grid_barrier_ = !request_.cooperative;
  if (request_.cooperative) put(offset, std::rotl(allocate("of the grid's barrier", 8), 32));
}

/// For a kernel that takes the address of a `__grid_constant__` parameter.
DeviceAddress DriverBank::copy_of_parameters() {
  const std::size_t base = code_.program->parameter_base;
  const DeviceAddress address = allocate("of parameters", base + request_.parameters.size()) + base;
  memory_.write(address, request_.parameters);
  return address;
}

void DriverBank::fill_for_sm80() {
  const std::uint32_t base = code_.program->parameter_base;
  put(sm80::kConstantVariablesAt, code_.constant_variables);
  put_grid_barrier(sm80::kGridBarrierAt);
  if (is_read(sm80::kBankAddressAt)) put(sm80::kBankAddressAt, copy_of_parameters() - base);
  put(sm80::kParametersEndAt, static_cast<std::uint32_t>(base + request_.parameters.size()));
  // The reserved space follows the kernel's own. Without it, an access past the end is caught.
  if (is_read(sm80::kReservedSharedOffsetsAt) || is_read(sm80::kReservedSharedOffsetsAt + 4)) {
    shared_bytes_ = allocated_shared_bytes();
    put(sm80::kReservedSharedOffsetsAt,
        std::array{shared_bytes_ - kReservedSharedBytes, shared_bytes_ - kReservedSharedBytes});
  }
}

void DriverBank::fill_for_sm90() {
  put(sm90::kConstantVariablesAt, code_.constant_variables);
  // As an H100 gives them.
  const Bytes asked_for = code_.program->static_shared + request_.shape.dynamic_shared;
  put(sm90::kAggregateSharedSizeAt, static_cast<std::uint32_t>(asked_for.count()) + kReservedSharedBytes);
  put(sm90::kReservedSharedEndAt, kUsedReservedSharedBytes);
  put_grid_barrier(sm90::kGridBarrierAt);
  if (is_read(sm90::kParameterRangeAt)) {
    const DeviceAddress parameters = copy_of_parameters();
    put(sm90::kParameterRangeAt, std::array{parameters, parameters + request_.parameters.size()});
  }
  // Each block is a cluster of its own.
  put(sm90::kClusterSizeAt, as_words({}));
  put(sm90::kClusterSizeReciprocalAt, std::array{1.0F, 1.0F, 1.0F});
  put(sm90::kClusterCountAt, as_words(request_.shape.grid));
  put(sm90::kClusterBlocksAt, 1);
}

}  // namespace warpsim::exec
